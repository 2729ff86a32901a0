"""The Workloads that hold quota for a replica's cliques under Kueue.

Quota belongs to a PodClique's name and not to a pod or a gang. So a pod that is updated, recovered or moved to another
gang leaves its quota to its successor, and nothing that waits in the queue can take it in between.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from grove_api import kinds
from grove_operator.model.cache import CLIQUE, NAMESPACE
from grove_operator.model.records import Pod, Workload
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.gangs import holds_up_step
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.joining import is_joining
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import quota_of


class PodSetOf(NamedTuple):
    """One pod set, with the Workload that it is in."""

    workload: Workload
    name: str
    size: int
    digest: str

    @property
    def key(self) -> tuple[str, str]:
        return self.workload.name, self.name


def any_pod_sets_of(replica: Replica, clique: str) -> Sequence[PodSetOf]:
    """Returns the pod sets for this PodClique, whoever owns their Workloads. The admitted come first."""
    return replica.cache.workloads.derive(NAMESPACE, replica.pcs.namespace, _by_clique).get(clique, ())


def pod_sets_of(replica: Replica, clique: str) -> list[PodSetOf]:
    """Returns those of `any_pod_sets_of` that are the set's."""
    return [each for each in any_pod_sets_of(replica, clique) if each.workload.owner == replica.pcs.uid]


def is_admitted(replica: Replica, workload: Workload) -> bool:
    """Says whether the Workload's pods may be created. No Kueue answers a dry run, which assumes that it would."""
    return workload.is_admitted or replica.snapshot.is_dry_run


def admitted_pods(replica: Replica, clique: str) -> int:
    """Counts the PodClique's pods for which quota is admitted."""
    return sum(each.size for each in pod_sets_of(replica, clique) if is_admitted(replica, each.workload))


def pods_under(replica: Replica, workload: Workload, pod_set: str) -> list[Pod]:
    """Returns the unfinished pods of one pod set, including those of an earlier PodClique of the same name."""
    clique = (workload.namespace, workload.pod_sets[pod_set].clique)
    return replica.cache.pods.derive(CLIQUE, clique, _by_pod_set).get((workload.name, pod_set), [])


def awaits_quota(replica: Replica, clique: Clique) -> bool:
    """Says whether a clique is under Kueue, and has no quota for its minimum."""
    return (
        replica.cache.served.get(kinds.KUEUE_WORKLOAD) == ""
        and not replica.snapshot.is_dry_run
        and quota_of(replica) is not None
        and admitted_pods(replica, clique.name) < min(clique.needed, clique.established_minimum)
    )


def is_starting_over(replica: Replica, clique: Clique) -> bool:
    """Says whether a clique that has lost its quota still waits for more, or for nodes. That is no failure."""
    if awaits_quota(replica, clique):
        return True
    admitted = [each.workload for each in pod_sets_of(replica, clique.name) if each.workload.is_admitted]
    return bool(admitted) and not (
        health_of(replica, clique).scheduled or any(each.has_been_ready for each in admitted)
    )


def awaited_workload(replica: Replica, clique: str) -> Workload | None:
    """Returns the oldest of the PodClique's Workloads that is not admitted."""
    return next(
        (each.workload for each in pod_sets_of(replica, clique) if not each.workload.is_admitted), None
    )


def is_queued(replica: Replica, clique: Clique) -> bool:
    """Says whether the pods that a clique lacks wait for Kueue. Grove has then done all that was asked of it."""
    return awaits_quota(replica, clique) or awaited_workload(replica, clique.name) is not None


def cliques_ahead(replica: Replica, gang: Gang) -> list[Clique]:
    """Returns the cliques that get their quota before a scaled gang may ask for its own. It is of no use alone."""
    group = gang.cliques[0].group if gang.is_scaled and gang.cliques and not gang.is_surge else None
    if group is None:
        return []
    members = (member for index in group.minimum_indices for member in replica.members(group, index))
    ahead = [
        each
        for each in (*replica.standalones(), *members)
        if not (each.is_scaled or each.is_removed) and (each.group or not is_joining(replica, each))
    ]
    # A Coherent step's anchor asks for quota only after deletes that may need this gang to be available.
    return (
        [] if any(awaits_quota(replica, each) for each in ahead) and holds_up_step(replica, gang) else ahead
    )


def _by_clique(workloads: Collection[Workload]) -> dict[str, list[PodSetOf]]:
    found: dict[str, list[PodSetOf]] = {}
    for workload in sorted(workloads, key=lambda each: (not each.is_admitted, each.created, each.name)):
        for name, (clique, size, digest) in workload.pod_sets.items():
            if size > 0 and not workload.finalizing:
                found.setdefault(clique, []).append(PodSetOf(workload, name, size, digest))
    return found


def _by_pod_set(pods: Collection[Pod]) -> dict[tuple[str, str], list[Pod]]:
    found: dict[tuple[str, str], list[Pod]] = {}
    for pod in pods:
        if pod.queueing and not pod.finished:
            found.setdefault((pod.queueing.workload, pod.queueing.pod_set), []).append(pod)
    return found
