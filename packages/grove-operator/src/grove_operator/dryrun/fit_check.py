"""Whether a set's pending gangs fit the cluster as it is now, whichever scheduler and operator run the set."""

from typing import cast

from grove_api import kinds, labels
from grove_api.configuration import DEFAULT_SCHEDULER, parse_configuration
from grove_api.parts import parts_selector
from grove_operator.dryrun.fake_cluster import FakeCluster, ListObjects
from grove_operator.model import watched
from grove_operator.model.actions import Plan
from grove_operator.model.capacity import Capacity
from grove_operator.model.records import PodGang
from grove_operator.plan.gang_scheduling.pending_gangs import (
    PendingGang,
    PodGroup,
    nodes_of,
    scheduling_of,
    unsettled_gangs,
)
from grove_operator.plan.gang_scheduling.requests import is_packed, nodes_in_domain, request_for
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.status.blockers import Blocker
from grove_operator.scheduling.fit import place
from grove_operator.scheduling.fit_errors import FitError, FitErrorKind
from grove_operator.scheduling.requests import Request, shape

_GANG_SCHEDULING = {
    "scheduler": {"profiles": [{"name": DEFAULT_SCHEDULER, "config": {"gangScheduling": True}}]}
}
_OF_THE_SET = (kinds.SERVICE, kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.GANG_MAP)
_OF_THE_CLUSTER = (kinds.TOPOLOGY_BINDING, kinds.NODE, kinds.POD, watched.OTHER_POD)
_REASONS = {
    FitErrorKind.ROOM: "NoRoom",
    FitErrorKind.NO_DOMAIN: "NoSuchDomain",
    FitErrorKind.NO_NODE: "NoSuitableNode",
}


def check_fit(list_objects: ListObjects, namespace: str, set_name: str) -> dict[str, Blocker]:
    """Returns, by name, the set's gangs for whose missing minimum, or else for whose next pod, there is no place."""
    cluster = FakeCluster(parse_configuration(_GANG_SCHEDULING), now=0)
    for resource in _OF_THE_SET:
        cluster.load(resource, list_objects(resource, namespace, parts_selector(resource, set_name)))
    cluster.load(kinds.SET, list_objects(kinds.SET, namespace, ""))
    for resource in _OF_THE_CLUSTER:
        cluster.load(resource, list_objects(resource, "", watched.selector(resource)))
    snapshot, capacity = cluster.snapshot, cast(Capacity, cluster.snapshot.capacity)

    # Gangs of one shape fit alike, so the search runs once for each shape.
    found, verdicts = {}, {}
    for replica, gang in unsettled_gangs(Plan(), snapshot):
        if gang.live and (request := _request(replica, gang, gang.live)):
            key = shape(request, capacity.cluster)
            if key not in verdicts:
                verdicts[key] = place(capacity.cluster, request)
            if isinstance(verdict := verdicts[key], FitError):
                reason, detail = _REASONS[verdict.kind], f"gang {gang.name} does not fit: {verdict.message}"
                found[gang.name] = Blocker(
                    reason, kinds.GANG.kind, gang.name, verdict.message, verdict.remedy, detail
                )
    return found


def _request(replica: Replica, gang: Gang, live: PodGang) -> Request | None:
    """Returns what the gang asks for next, or None if all its pods have a node."""
    pod_groups = [_pod_group(replica, clique) for clique in gang.cliques]
    chosen = {p.clique.name: p.waiting[: p.missing] for p in pod_groups if p.missing and p.waiting}
    chosen = chosen or next(({p.clique.name: p.waiting[:1]} for p in pod_groups if p.waiting), {})
    if not chosen:
        return None
    is_default_scheduler = (
        live.annotations.get(labels.UNDERLYING_SCHEDULER)
        or live.labels.get(labels.SCHEDULER_NAME, DEFAULT_SCHEDULER)
    ) == DEFAULT_SCHEDULER
    # Without gang scheduling, kube-scheduler is given ungated pods and never hears of a constraint.
    is_packing = not is_default_scheduler or all(pod.has_our_gate for pods in chosen.values() for pod in pods)
    replica.snapshot.config.topology_aware_scheduling.enabled = (
        is_packing and labels.TOPOLOGY_NAME in live.annotations
    )
    domain_nodes = nodes_in_domain(replica) if is_default_scheduler and is_packed(replica) else []
    return request_for(PendingGang(replica, gang, live, pod_groups), chosen, domain_nodes)


def _pod_group(replica: Replica, clique: Clique) -> PodGroup:
    pods = active_pods(replica, clique)
    placed = [pod for pod in pods if scheduling_of(pod).node]
    return PodGroup(clique, placed, [pod for pod in pods if not scheduling_of(pod).node], nodes_of(placed))
