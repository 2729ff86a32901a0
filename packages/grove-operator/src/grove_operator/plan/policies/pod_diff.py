"""Compares a clique's pods with its size: which pods stay, which are deleted, and at which indices new ones come.

The back-off of finished pods is counted in an annotation that only the finished pod has. So the count also starts
again if its successor cannot be created at once.
"""

from collections.abc import Collection, Set
from dataclasses import dataclass, field
from functools import partial

from grove_operator.model.actions import BATCH
from grove_operator.model.records import Pod
from grove_operator.model.recreate_backoff import BACKOFF_RESET_SECONDS, RECREATE_BACKOFF
from grove_operator.plan.children.pod_manifest import FreeIndex
from grove_operator.plan.layout.indices import lowest_free
from grove_operator.plan.policies.scale_in import surplus_pods, usefulness

_LARGEST_BATCH = 4 * BATCH


@dataclass(slots=True)
class PodDiff:
    keep: list[Pod] = field(default_factory=list)
    delete: list[Pod] = field(default_factory=list)
    create: list[FreeIndex] = field(default_factory=list)
    requeue_time: float | None = None
    """When the first back-off of a failed pod ends."""


def diff_pods(
    pods: Collection[Pod],
    size: int,
    *,
    are_ranks: bool,
    template_hash: str,
    now: float,
    reserved: Set[int] = frozenset(),
    kept_hashes: Collection[str] = (),
    partition: int = 0,
    stable_hashes: Collection[str] = (),
    preferred: Set[int] = frozenset(),
) -> PodDiff:
    """Returns what brings `pods` to `size` active pods, each with an index of its own.

    `are_ranks` says that the indices must have no holes. New pods take the lowest free indices that are not `reserved`.
    Those that are `preferred` come first. `kept_hashes` are the other revisions that lost pods come back with, and
    `partition` is how many old pods a scale-in spares. Pods with one of the `stable_hashes` are spared first.
    """
    diff = PodDiff()
    by_index: dict[int, Pod] = {}
    finished = []
    for pod in pods:
        if pod.terminating:
            continue
        if pod.finished:
            finished.append(pod)
        elif are_ranks and pod.index >= size and pod.attempt:
            # A pod without an attempt is the Go operator's. It stays even above a hole, because only a template
            # change may restart it.
            diff.delete.append(pod)
        elif other := by_index.get(pod.index):
            duplicate, by_index[pod.index] = sorted((pod, other), key=partial(usefulness, template_hash))
            diff.delete.append(duplicate)
        else:
            by_index[pod.index] = pod

    surplus, diff.keep = surplus_pods(
        by_index.values(),
        size,
        are_ranks=are_ranks,
        template_hash=template_hash,
        partition=partition,
        stable_hashes=stable_hashes,
    )
    diff.delete += surplus
    # Each batch rewrites the PodGang's whole list of pods, so batches grow with the clique.
    batch = min(max(BATCH, len(by_index)), _LARGEST_BATCH)
    missing = size - len(by_index)
    free = []
    if missing > 0:
        taken, wanted = by_index.keys() | reserved, min(missing, batch + len(finished))
        free = sorted(preferred - taken)[:wanted]
        free += lowest_free(taken.union(free), wanted - len(free))
    _fill(diff, free, finished, {template_hash, *kept_hashes}, now)
    return diff


def _fill(diff: PodDiff, free: list[int], finished: list[Pod], hashes: Set[str], now: float) -> None:
    """Creates a pod at each free index, and deletes the finished pods.

    A pod that ended soon after its creation stays, and keeps its index empty, until its back-off is over. It has
    none if its replacement has another template, so `hashes` are those that new pods may have.
    """
    latest = {pod.index: pod for pod in sorted(finished, key=lambda pod: (pod.created, pod.attempt))}
    backing_off = set()
    for index in free:
        before = latest.get(index)
        if (
            before is None
            or before.template_hash not in hashes
            or now - before.created > BACKOFF_RESET_SECONDS
        ):
            diff.create.append(FreeIndex(index, attempt=1))
        elif before.attempt > 1 and now < (due := before.created + RECREATE_BACKOFF.delay(before.attempt)):
            backing_off.add(before.uid)
            diff.requeue_time = min(due, diff.requeue_time or due)
        else:
            diff.create.append(FreeIndex(index, attempt=max(1, before.attempt) + 1))
    diff.delete += [pod for pod in finished if pod.uid not in backing_off]
