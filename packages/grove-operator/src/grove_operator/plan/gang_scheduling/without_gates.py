"""Places a new gang before its pods exist, where it is certain to fit. The pods then need no gate.

Lifting a gate is a write for every pod. It is not worth that for a further replica of a running set in a cluster with
plenty of room, where nobody waits. The placement is recorded all the same, and rolled back like any other.
"""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from grove_api import names
from grove_operator.model import watched
from grove_operator.model.capacity import RELEASED, Capacity
from grove_operator.model.records import Pod
from grove_operator.model.statuses import RESERVED, PlacementRecord
from grove_operator.model.times import timestamp
from grove_operator.plan.children import gates
from grove_operator.plan.children.pods import DesiredPods, EarlyPlacement
from grove_operator.plan.gang_scheduling.pending_gangs import scheduling_of
from grove_operator.plan.layout.components import Gang
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import uses_gang_scheduling
from grove_operator.scheduling.fit import find
from grove_operator.scheduling.pod_info import PodInfo
from grove_operator.scheduling.requests import Request
from grove_operator.scheduling.tightness import depends_on_nodes


def early_placement(
    replica: Replica, gang: Gang, cliques: Sequence[DesiredPods], now: float
) -> EarlyPlacement | None:
    """Returns the placement of a gang that is about to be created, unless it has to go through the queue."""
    capacity = replica.snapshot.capacity
    if gang.live or capacity is None or not _is_quiet(replica, capacity, now) or replica.template.domains:
        return None
    if (
        len(cliques) < len(gang.cliques)
        or not uses_gang_scheduling(replica, gang)
        or gates.awaited_anchor(replica, gang)
    ):
        return None
    infos: list[PodInfo] = []
    for pods in (each for each in cliques if each.clique.size):
        clique, sibling = pods.clique, _bound_sibling(replica, pods)
        is_minimum = not pods.kept and len(pods.new) == clique.size == clique.needed
        if sibling is None or not is_minimum or gates.predecessors(replica, clique, now):
            return None
        infos += (replace(scheduling_of(sibling).info, name=name) for name in pods.new)
    request = Request(tuple(infos))
    found = find(capacity.cluster, request) if infos else None
    # Every worker may be creating a gang that the snapshot lacks. All of them together must stay far from tight.
    share = 1 / (2 * replica.snapshot.config.controllers.workers)
    if found is None or depends_on_nodes(capacity.cluster, request, found, share):
        return None
    nodes = {each.info.name: each.node for each in found.pods}
    record = PlacementRecord(
        attempt=1,
        phase=RESERVED,
        reserved_at=timestamp(now),
        pod_cliques=tuple(each.clique.name for each in cliques if each.new),
        pods=tuple(nodes),
    )
    return EarlyPlacement({"placement": msgspec.to_builtins(record)}, nodes)


def _is_quiet(replica: Replica, capacity: Capacity, now: float) -> bool:
    """Says whether nobody waits for room, and nothing is known that could refuse or reject a pod."""
    return (
        all(replica.cache.served.get(kind) == "" for kind in watched.FOR_GANG_SCHEDULING)
        and not (capacity.pending_others or capacity.reservations or capacity.rejecting.at(now))
        and not replica.cache.quotas_in(replica.pcs.namespace)
        and all(wait.reason == RELEASED for wait in capacity.waits.values())
    )


def _bound_sibling(replica: Replica, pods: DesiredPods) -> Pod | None:
    """Returns a bound pod of the same template in the first replica, if the fit knows all that it needs.

    It shows what admission makes of the template, and that the API server and kube-scheduler accept such pods.
    """
    clique, pcs, key = pods.clique, replica.pcs, pods.clique.template.name
    if clique.group is None:
        name = names.standalone_clique(pcs.name, 0, key)
    else:
        group = names.group(pcs.name, replica.index if clique.is_scaled else 0, clique.group.template.name)
        name = names.member_clique(group, 0, key)
    live = replica.cache.cliques.get(pcs.namespace, name)
    pod = next(iter(replica.cache.pods_of(live)), None) if live else None
    if pod is None or not (pod.active and pod.scheduled) or pod.template_hash != pods.live.template_hash:
        return None
    info, has_own_revision = scheduling_of(pod).info, any(free.template_hash for free in pods.new.values())
    is_special = pod.claims or info.volume_claims or any(info.constraints.terms())
    return None if is_special or has_own_revision or pods.live.spec["podSpec"].get("schedulingGates") else pod
