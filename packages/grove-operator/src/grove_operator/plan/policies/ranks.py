"""Notices that a rank of a group replica has been lost or has restarted, for `recreate_replica`.

Once a replica serves, each member records its pods in `status.readyRanks`. Any later difference from that record is a
failure, however late it is noticed. An entry is the random end of the pod's name, a slash, and the restart counts of
its containers, as in `x7k2p/engine=1,logs=3`. The counts are `0` if no container has restarted. Version 0.1.0 stored
only their sum.
"""

from collections.abc import Mapping

from grove_api import labels
from grove_operator.backends import BACKENDS
from grove_operator.model.containers import containers_of, uses_accelerator
from grove_operator.model.decoding.metadata import number
from grove_operator.model.records import Pod, Restart
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import active_pods, pods_of, suffix_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.runtime.json_types import Json

EVICTED = "was evicted"
_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"


def recorded_ranks(clique: Clique) -> list[str]:
    """Returns the member's `readyRanks`. A rank that has been scaled away is left out, because it is not lost."""
    return list(clique.live.status.ready_ranks[: clique.size]) if clique.live else []


def updated_ranks(replica: Replica, clique: Clique, ranks: list[str]) -> list[str]:
    """Returns `ranks` with an entry for each pod that has become ready, and with the restarts that are no failure.

    Those are recorded so that they do not count later, when `recovery.containers` comes to name their container.
    """
    pods, updated = _by_index(replica, clique), []
    for index, rank in enumerate(ranks + [""] * (clique.size - len(ranks))):
        pod = pods.get(index)
        is_sound = pod and (
            _is_same(pod, rank) and not _has_restarted(clique, pod, rank) if rank else pod.ready
        )
        updated.append(_entry(pod) if pod and is_sound else rank)
    return updated


def failure_of_member(replica: Replica, clique: Clique, ranks: list[str]) -> str:
    """Describes the first difference between the member's pods and the recorded `ranks`. Empty if there is none."""
    pods = _by_index(replica, clique) if ranks else {}
    for index, rank in enumerate(ranks):
        pod = pods.get(index)
        if rank and (pod is None or not _is_same(pod, rank)):
            return f"pod {clique.name}-{index} {EVICTED if _was_evicted(replica, clique, index, rank) else 'was lost'}"
        if rank and pod and _has_restarted(clique, pod, rank):
            return f"a container of pod {clique.name}-{index} has restarted"
    return ""


def failure_of_replica(replica: Replica, group: Group, index: int) -> str:
    """Describes the first failure of any member of a group replica. Empty if there is none."""
    failures = (
        failure_of_member(replica, member, recorded_ranks(member)) for member in replica.members(group, index)
    )
    return next(filter(None, failures), "")


def awaits_report(replica: Replica, clique: Clique) -> bool:
    """Says whether a finished pod has to stay until the member's status has its failure.

    Once it is gone, an evicted pod would look lost, and under KAI a failed one would look preempted.
    """
    if clique.live is None or clique.live.status.rank_failure:
        return False
    failure = failure_of_member(replica, clique, recorded_ranks(clique))
    return bool(failure) and (failure.endswith(EVICTED) or not _are_victims_marked(replica, clique))


def counted_restarts(clique: Clique, pod: Pod) -> list[Restart]:
    """Returns the restarts of those containers in the pod that are a part of the model, unlike a log shipper."""
    if (
        not pod.restarts
        or clique.live is None
        or clique.group is None
        or clique.group.template.recovery is None
    ):
        return []
    spec = clique.live.spec["podSpec"]
    counted = (
        clique.group.template.recovery.containers.intersection(each["name"] for each in containers_of(spec))
        or {each["name"] for each in spec["containers"] if uses_accelerator(each)}
        or {_default_container(clique.live.annotations, spec)}
    )
    return [restart for restart in pod.restarts if restart.container in counted]


def _was_evicted(replica: Replica, clique: Clique, index: int, rank: str) -> bool:
    """Says whether a lost rank has ended through no fault of its own.

    KAI leaves no mark on a pod that it preempts. So there every pod counts that was deleted before anything failed.
    """
    known = clique.live.status.rank_failure if clique.live else ""
    pod = next((each for each in pods_of(replica, clique) if _is_same(each, rank)), None)
    if known == f"pod {clique.name}-{index} {EVICTED}" or (pod and pod.is_evicted):
        return True
    is_deleted = (pod is None or pod.terminating) and (not known or known.endswith(EVICTED))
    return is_deleted and not _are_victims_marked(replica, clique)


def _are_victims_marked(replica: Replica, clique: Clique) -> bool:
    gang = replica.live_gang(clique.gang)
    backend = BACKENDS.get(gang.labels.get(labels.SCHEDULER_NAME, "")) if gang else None
    return backend is None or backend.marks_victims


def _default_container(annotations: Mapping[str, str], spec: Json) -> str:
    """Returns the container that `kubectl logs` would choose."""
    containers: list[str] = [each["name"] for each in spec["containers"]]
    chosen = annotations.get(_DEFAULT_CONTAINER, "")
    return chosen if chosen in containers else containers[0]


def _entry(pod: Pod) -> str:
    return f"{suffix_of(pod)}/{','.join(f'{each.container}={each.times}' for each in pod.restarts) or 0}"


def _is_same(pod: Pod, rank: str) -> bool:
    return pod.name.endswith(rank.partition("/")[0])


def _has_restarted(clique: Clique, pod: Pod, rank: str) -> bool:
    counted, recorded = counted_restarts(clique, pod), rank.partition("/")[2]
    if counted and number(recorded) > 0:
        # A mere sum does not say which container has restarted since. The one that did so last surely has.
        has_grown = sum(each.times for each in pod.restarts) > number(recorded)
        return has_grown and max(pod.restarts, key=lambda each: each.last_at) in counted
    before = {name: number(times) for name, _, times in (pair.partition("=") for pair in recorded.split(","))}
    return any(each.times > before.get(each.container, 0) for each in counted)


def _by_index(replica: Replica, clique: Clique) -> dict[int, Pod]:
    """Returns the member's active pods by index. Of two pods with one index it takes the ready one."""
    return {pod.index: pod for pod in sorted(active_pods(replica, clique), key=lambda pod: pod.ready)}
