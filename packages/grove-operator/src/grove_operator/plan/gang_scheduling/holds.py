"""Free room that is held for a gang which cannot take it yet. A hold lasts for one pass and needs no write.

A node that has just arrived is held against new sets and against pods beyond a minimum. The room between younger
gangs is held only against new sets. No hold stops a replacement, a gang of a set that is available, or a pod that is
not Grove's.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from grove_operator.model.actions import Plan
from grove_operator.model.capacity import Capacity, key_of, node_of, scarcest_of
from grove_operator.model.records import Pod
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.gang_scheduling.containment import contained
from grove_operator.plan.gang_scheduling.pending_gangs import PendingGang
from grove_operator.plan.gang_scheduling.reservations import freed_by
from grove_operator.scheduling.amounts import precedence
from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.fit import AssumedPod, Placement, find
from grove_operator.scheduling.node_filters import failed_filter_when_empty, has_room
from grove_operator.scheduling.requests import Request, branches


def assume(cluster: ClusterSnapshot, pods: Iterable[AssumedPod]) -> None:
    """Counts the pods on their nodes until the trial ends."""
    for each in pods:
        cluster.add_pod(object(), each.node, each.info)


class Hold(NamedTuple):
    gang: PendingGang
    pods: list[AssumedPod]
    is_on_new_nodes: bool


class Holds:
    """Keeps smaller gangs, and pods beyond a minimum, from starving a gang whose minimum does not fit.

    It gets the nodes that have just arrived. If only gangs that came after it are in its way, it also gets the room
    between those. Either hold ends once nothing has come free for a while, so no GPU stays idle for long.
    """

    def __init__(self, plan: Plan, snapshot: Snapshot, capacity: Capacity, now: float) -> None:
        self._plan, self._snapshot, self._capacity, self._now = plan, snapshot, capacity, now
        self._cluster = capacity.cluster
        self._passed: dict[tuple[str, str], tuple[PendingGang, Request]] = {}
        self._holds: list[Hold] = []

    def note_passed(self, pending: PendingGang, request: Request) -> None:
        self._passed[pending.key] = pending, request

    def current(self) -> list[Hold]:
        """Returns the holds of the gangs that have been passed so far. On a full cluster nobody asks for them."""
        capacity, now = self._capacity, self._now
        by_resource: dict[str, dict[str, float]] = {}
        for pending, request in self._passed.values():
            resource = min(
                (scarcest_of(pod) for branch in branches(request) for pod in branch.pods), key=precedence
            )
            if resource not in by_resource:
                by_resource[resource] = self._freeing(resource)
            arrived, freeing = capacity.arrived.at(now, after=pending.waiting_since), by_resource[resource]
            if not arrived and not freeing:
                continue
            with contained(self._plan, pending.live), self._cluster.trial():
                assume(self._cluster, (each for hold in self._holds for each in hold.pods))
                if pods := self._on_new_nodes(request, arrived):
                    self._add(Hold(pending, pods, is_on_new_nodes=True), arrived)
                elif freeing and (placement := self._without_overtakers(pending, request)):
                    self._add(Hold(pending, placement.pods, is_on_new_nodes=False), freeing)
        self._passed.clear()
        return self._holds

    def _freeing(self, resource: str) -> dict[str, float]:
        """Returns the nodes on which that resource is coming free or just has, each with the end of a hold there."""
        capacity, now = self._capacity, self._now
        found = capacity.freed.at(now, of=resource)
        for pod in (capacity.pods[key] for key in capacity.terminating):
            if pod.scheduling and scarcest_of(pod.scheduling.info) == resource and now < freed_by(pod):
                found[node_of(pod)] = max(freed_by(pod), found.get(node_of(pod), now))
        return found

    def _add(self, hold: Hold, until: dict[str, float]) -> None:
        if ends := [until[each.node] for each in hold.pods if each.node in until]:
            self._holds.append(hold)
            self._plan.requeue_at(min(ends) if min(ends) < math.inf else None)

    def _on_new_nodes(self, request: Request, names: Iterable[str]) -> list[AssumedPod]:
        cluster, found = self._cluster, []
        nodes = [cluster.nodes[name] for name in sorted(names) if name in cluster.nodes]
        for branch in branches(request) if nodes else ():
            for info in branch.pods:
                own = info.constraints
                fitting = (
                    n
                    for n in nodes
                    if has_room(own, n, cluster.node_info(n.name)) and not failed_filter_when_empty(own, n)
                )
                if (node := next(fitting, None)) is None:
                    break
                found.append(AssumedPod(info, node.name))
                assume(cluster, found[-1:])
        return found

    def _without_overtakers(self, pending: PendingGang, request: Request) -> Placement | None:
        since, gangs = pending.waiting_since, self._snapshot.cache.gangs
        has_any = False
        for pod in self._capacity.pods.values():
            if isinstance(pod, Pod) and pod.scheduling and pod.scheduling.priority <= pending.priority:
                # A deleted gang's pods outlast it, and the room must stay held while they end.
                gang = gangs.get(pod.namespace, pod.gang)
                if gang is not pending.live and (gang or pod).created > since:
                    self._cluster.remove_pod(key_of(pod))
                    has_any = True
        return find(self._cluster, request) if has_any else None
