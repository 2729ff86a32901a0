"""The Workloads that hold quota for a replica's cliques under Kueue.

Quota belongs to a PodClique's name and not to a pod or a gang. So a pod that is updated, recovered or moved to another
gang leaves its quota to its successor, and nothing that waits in the queue can take it in between.
"""

from collections.abc import Collection, Sequence

from grove_api import kinds
from grove_operator.model.cache import CLIQUE, NAMESPACE
from grove_operator.model.records import Pod, Workload
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.joining import is_joining
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import quota_of


def any_workloads_of(replica: Replica, clique: str) -> Sequence[Workload]:
    """Returns the Workloads with a pod set for this PodClique, whoever owns them. The admitted come first."""
    return replica.cache.workloads.derive(NAMESPACE, replica.pcs.namespace, _by_pod_set).get(clique, ())


def workloads_of(replica: Replica, clique: str) -> list[Workload]:
    """Returns those of `any_workloads_of` that are the set's."""
    return [each for each in any_workloads_of(replica, clique) if each.owner == replica.pcs.uid]


def is_admitted(replica: Replica, workload: Workload) -> bool:
    """Says whether the Workload's pods may be created. No Kueue answers a dry run, which assumes that it would."""
    return workload.is_admitted or replica.snapshot.is_dry_run


def admitted_pods(replica: Replica, clique: str) -> int:
    """Counts the PodClique's pods for which quota is admitted."""
    admitted = (each for each in workloads_of(replica, clique) if is_admitted(replica, each))
    return sum(each.pod_sets[clique].size for each in admitted)


def pods_under(replica: Replica, workload: Workload, clique: str) -> list[Pod]:
    """Returns the unfinished pods of one pod set, including those of an earlier PodClique of that name."""
    pods = replica.cache.pods.derive(CLIQUE, (workload.namespace, clique), _by_workload)
    return pods.get(workload.name, [])


def awaits_quota(replica: Replica, clique: Clique) -> bool:
    """Says whether a clique is under Kueue, and has no quota for its minimum."""
    return (
        replica.cache.served.get(kinds.KUEUE_WORKLOAD) == ""
        and not replica.snapshot.is_dry_run
        and quota_of(replica) is not None
        and admitted_pods(replica, clique.name) < min(clique.needed, clique.established_minimum)
    )


def awaited_workload(replica: Replica, clique: str) -> Workload | None:
    """Returns the oldest of the PodClique's Workloads that is not admitted."""
    return next((each for each in workloads_of(replica, clique) if not each.is_admitted), None)


def is_queued(replica: Replica, clique: Clique) -> bool:
    """Says whether the pods that a clique lacks wait for Kueue. Grove has then done all that was asked of it."""
    return awaits_quota(replica, clique) or awaited_workload(replica, clique.name) is not None


def cliques_ahead(replica: Replica, gang: Gang) -> list[Clique]:
    """Returns the cliques that get their quota before a scaled gang may ask for its own. It is of no use alone."""
    group = gang.cliques[0].group if gang.is_scaled and gang.cliques and not gang.is_surge else None
    if group is None:
        return []
    members = (member for index in group.minimum_indices for member in replica.members(group, index))
    return [
        each
        for each in (*replica.standalones(), *members)
        if not (each.is_scaled or each.is_removed) and (each.group or not is_joining(replica, each))
    ]


def _by_pod_set(workloads: Collection[Workload]) -> dict[str, list[Workload]]:
    found: dict[str, list[Workload]] = {}
    for workload in sorted(workloads, key=lambda each: (not each.is_admitted, each.created, each.name)):
        for name, pod_set in () if workload.finalizing else workload.pod_sets.items():
            found.setdefault(name, []).extend([workload] if pod_set.size > 0 else ())
    return found


def _by_workload(pods: Collection[Pod]) -> dict[str, list[Pod]]:
    found: dict[str, list[Pod]] = {}
    for pod in pods:
        if pod.queueing and not pod.finished:
            found.setdefault(pod.queueing.workload, []).append(pod)
    return found
