"""Which of a clique's pods stay, which go, and at which indices new ones come."""

from collections.abc import Collection, Set
from dataclasses import dataclass, field

from grove_operator.model.actions import BATCH
from grove_operator.model.records import Pod
from grove_operator.model.times import BACKOFF_RESET_SECONDS, RECREATE_BACKOFF
from grove_operator.plan.children.pod_manifest import FreeIndex
from grove_operator.plan.layout.indices import lowest_free

_LARGEST_BATCH = 4 * BATCH


@dataclass(slots=True)
class Turnover:
    keep: list[Pod]
    remove: list[Pod] = field(default_factory=list)
    fill: list[FreeIndex] = field(default_factory=list)
    deadline: float | None = None


def turnover(
    pods: Collection[Pod],
    size: int,
    *,
    ranked: bool,
    template_hash: str,
    now: float,
    reserved: Set[int] = frozenset(),
) -> Turnover:
    """`ranked` pods are the ranks of one model, so their indices must have no holes. New pods avoid `reserved`."""

    def worth(pod: Pod) -> tuple[bool, int, bool, bool, float, int, str]:
        phase = {"Running": 2, "Unknown": 1}.get(pod.phase, 0)
        current = pod.template_hash == template_hash
        return pod.scheduled, phase, pod.ready, current, -pod.created, -pod.index, pod.name

    result = Turnover(keep=[])
    holders: dict[int, Pod] = {}
    finished = []
    for pod in pods:
        if pod.terminating:
            continue
        if pod.finished:
            finished.append(pod)
        elif ranked and pod.index >= size and pod.attempt:
            # An inherited pod above a hole is spared: nothing but a template change may restart it.
            result.remove.append(pod)
        elif rival := holders.get(pod.index):
            loser, holders[pod.index] = sorted((pod, rival), key=worth)
            result.remove.append(loser)
        else:
            holders[pod.index] = pod

    result.keep = list(holders.values())
    if len(holders) > size:
        result.keep.sort(key=(lambda pod: -pod.index) if ranked else worth)
        excess = len(holders) - size
        result.remove, result.keep = result.remove + result.keep[:excess], result.keep[excess:]

    # Each batch rewrites the gang's references, so batches grow with the clique.
    batch = min(max(BATCH, len(holders)), _LARGEST_BATCH)
    missing = size - len(holders)
    free = lowest_free(holders.keys() | reserved, min(missing, batch + len(finished))) if missing > 0 else []
    _fill(result, free, finished, template_hash, now)
    return result


def _fill(result: Turnover, free: list[int], finished: list[Pod], template_hash: str, now: float) -> None:
    """A pod that ended soon after its creation stays, and keeps its index empty, until its back-off is over."""
    latest = {pod.index: pod for pod in sorted(finished, key=lambda pod: (pod.created, pod.attempt))}
    waiting = set()
    for index in free:
        before = latest.get(index)
        if (
            before is None
            or before.template_hash != template_hash
            or now - before.created > BACKOFF_RESET_SECONDS
        ):
            result.fill.append(FreeIndex(index, 1))
        elif before.attempt > 1 and now < (due := before.created + RECREATE_BACKOFF.delay(before.attempt)):
            waiting.add(before.uid)
            result.deadline = min(due, result.deadline or due)
        else:
            result.fill.append(FreeIndex(index, max(1, before.attempt) + 1))
    result.remove += [pod for pod in finished if pod.uid not in waiting]
