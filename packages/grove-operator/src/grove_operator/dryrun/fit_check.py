"""Gang admission's arithmetic on a cluster as it is now, for a set of any back end and any operator."""

import msgspec

from grove_api import OperatorConfiguration, kinds, labels
from grove_api.configuration import DEFAULT_SCHEDULER
from grove_operator.dryrun.fake_cluster import ListObjects
from grove_operator.model import watched
from grove_operator.model.actions import Plan
from grove_operator.model.capacity import Capacity
from grove_operator.model.decoding import decoder
from grove_operator.model.records import PodGang
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.gang_scheduling.pending_gangs import (
    Applicant,
    Party,
    nodes_of,
    seat_of,
    unsettled_gangs,
)
from grove_operator.plan.gang_scheduling.requests import anchors_of, is_packed, request_for
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.replica import Replica
from grove_operator.scheduling.fit import place
from grove_operator.scheduling.fit_errors import Shortfall
from grove_operator.scheduling.requests import Request, shape

_LAYOUT = (kinds.SERVICE, kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.GANG_MAP)


def check_fit(list_objects: ListObjects, namespace: str, set_name: str) -> dict[str, Shortfall]:
    """By name, the set's gangs whose missing minimum, or else whose next pod, does not fit."""
    capacity = Capacity()
    snapshot = Snapshot(OperatorConfiguration(), capacity=capacity)
    snapshot.cache.pods.on_change = capacity.pod_changed
    stores = snapshot.cache.stores() | capacity.stores()
    wanted = [(resource, namespace, labels.selector(set_name)) for resource in _LAYOUT]
    wanted += [(kinds.SET, namespace, "")]
    wanted += [
        (r, "", watched.selector(r))
        for r in (kinds.TOPOLOGY_BINDING, kinds.NODE, kinds.POD, watched.OTHER_POD)
    ]
    for resource, scope, selector in wanted:
        decode = decoder(resource, with_seats=True)
        for item in list_objects(resource, scope, selector) or ():
            stores[resource].read(decode(msgspec.json.encode(item)))

    found, verdicts = {}, {}
    for replica, gang in unsettled_gangs(Plan(), snapshot):
        if gang.live and (request := _request(replica, gang, gang.live)):
            key = shape(request, capacity.room)
            if key not in verdicts:
                verdicts[key] = place(capacity.room, request)
            if isinstance(verdict := verdicts[key], Shortfall):
                found[gang.name] = verdict
    return found


def _request(replica: Replica, gang: Gang, live: PodGang) -> Request | None:
    parties = [_party(replica, clique) for clique in gang.cliques]
    chosen = {p.clique.name: p.waiting[: p.missing] for p in parties if p.missing and p.waiting}
    chosen = chosen or next(({p.clique.name: p.waiting[:1]} for p in parties if p.waiting), {})
    if not chosen:
        return None
    is_stock = live.labels.get(labels.SCHEDULER_NAME, DEFAULT_SCHEDULER) == DEFAULT_SCHEDULER
    # Without gang admission, kube-scheduler is given ungated pods and never hears of a constraint.
    is_packing = not is_stock or all(pod.has_our_gate for pods in chosen.values() for pod in pods)
    replica.snapshot.config.topology_aware_scheduling.enabled = (
        is_packing and labels.TOPOLOGY_NAME in live.annotations
    )
    anchors = anchors_of(replica) if is_stock and is_packed(replica) else []
    return request_for(Applicant(replica, gang, live, parties), chosen, anchors)


def _party(replica: Replica, clique: Clique) -> Party:
    pods = active_pods(replica, clique)
    placed = [pod for pod in pods if seat_of(pod).node]
    return Party(clique, placed, [pod for pod in pods if not seat_of(pod).node], nodes_of(placed))
