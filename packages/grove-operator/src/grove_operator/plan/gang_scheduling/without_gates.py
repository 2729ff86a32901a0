"""Places a new gang before its pods exist, where it is certain to fit. The pods then need no gate.

Lifting a gate is a write for every pod. It is not worth that for more pods of a kind that already runs, in a cluster
with plenty of room where nobody waits. The placement is recorded all the same, and rolled back like any other.
"""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from grove_api import labels
from grove_operator.model import watched
from grove_operator.model.cache import BOUND
from grove_operator.model.capacity import RELEASED, Capacity
from grove_operator.model.records import Pod
from grove_operator.model.statuses import RESERVED, PlacementRecord
from grove_operator.model.times import timestamp
from grove_operator.plan.children import gates
from grove_operator.plan.children.pods import DesiredPods, EarlyPlacement
from grove_operator.plan.gang_scheduling.pending_gangs import scheduling_of
from grove_operator.plan.layout.child_labels import position_labels
from grove_operator.plan.layout.components import Gang
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import quota_of, uses_gang_scheduling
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
        or quota_of(replica)
        or gates.awaited_anchor(replica, gang)
    ):
        return None
    infos: list[PodInfo] = []
    for pods in (each for each in cliques if each.clique.size):
        clique, sibling = pods.clique, _bound_sibling(replica, pods)
        is_minimum = not pods.kept and len(pods.new) == clique.size == clique.needed
        if sibling is None or not is_minimum or gates.predecessors(replica, clique, now):
            return None
        info = scheduling_of(sibling).info
        own = {**info.labels, **position_labels(replica, clique), labels.CLIQUE: clique.name}
        infos += (replace(info, name=name, labels=own) for name in pods.new)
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
    return EarlyPlacement(msgspec.json.encode(record).decode(), nodes)


def _is_quiet(replica: Replica, capacity: Capacity, now: float) -> bool:
    """Says whether nobody waits for room, and nothing is known that could refuse or reject a pod."""
    return (
        all(replica.cache.served.get(kind) == "" for kind in watched.FOR_GANG_SCHEDULING)
        and not (capacity.pending_others or capacity.reservations or capacity.rejecting.at(now))
        and not replica.cache.quotas_in(replica.pcs.namespace)
        and all(wait.reason == RELEASED for wait in capacity.waits.values())
    )


def _bound_sibling(replica: Replica, pods: DesiredPods) -> Pod | None:
    """Returns a bound pod of the same template in the same namespace, if the fit knows all that it needs.

    It shows what admission makes of the template, and that the API server and kube-scheduler accept such pods.
    """
    pod = next(iter(replica.cache.pods.find(BOUND, (replica.pcs.namespace, pods.live.template_hash))), None)
    if pod is None or any(free.template_hash for free in pods.new.values()):
        return None
    info, spec = scheduling_of(pod).info, pods.live.spec["podSpec"]
    has_claims = replica.template.all_shared_claims or spec.get("resourceClaims") or info.volume_claims
    return None if has_claims or any(info.constraints.terms()) or spec.get("schedulingGates") else pod
