"""Room that is free now, and meant for a gang that cannot take it yet."""

from collections.abc import Hashable, Iterable

from grove_operator.model.actions import Plan
from grove_operator.model.capacity import key_of
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.gang_scheduling.containment import contained
from grove_operator.plan.gang_scheduling.pending_gangs import PendingGang
from grove_operator.plan.gang_scheduling.requests import anchors_of, is_packed, rest_of_replica
from grove_operator.plan.layout.owner_mapping import replica_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.fit import AssumedPod, Placement, place
from grove_operator.scheduling.requests import Request


def hold(cluster: ClusterSnapshot, pods: Iterable[AssumedPod]) -> None:
    """Until the trial ends."""
    for assumed in pods:
        cluster.add_pod(object(), assumed.node, assumed.info)


class Holds:
    """Keeps small gangs from starving a large one.

    Room is kept for a gang only if nothing but gangs that came after it are in its way. So one that can never
    fit, or that waits for an older gang to end, leaves no GPU idle; and those that overtake it are finite.
    """

    def __init__(self, plan: Plan, snapshot: Snapshot, cluster: ClusterSnapshot) -> None:
        self._plan, self._snapshot, self._cluster = plan, snapshot, cluster
        self._passed: list[tuple[PendingGang, Request]] = []
        self._kept: list[tuple[PendingGang, list[AssumedPod]]] = []

    def note_passed(self, pending: PendingGang, request: Request) -> None:
        self._passed.append((pending, request))

    def kept(self) -> list[tuple[PendingGang, list[AssumedPod]]]:
        """Worked out only when a later gang fits, so a full cluster costs nothing here."""
        for pending, request in self._passed:
            with contained(self._plan, pending.live), self._cluster.trial():
                hold(self._cluster, (assumed for _, pods in self._kept for assumed in pods))
                if self._vacate_overtakers(pending):
                    verdict = place(self._cluster, request)
                    if isinstance(verdict, Placement):
                        self._kept.append((pending, verdict.pods))
        self._passed.clear()
        return self._kept

    def _vacate_overtakers(self, pending: PendingGang) -> bool:
        since, priority = pending.waiting_since, pending.priority
        born = {(gang.namespace, gang.name): gang.created for gang in self._snapshot.cache.gangs}
        born[pending.live.namespace, pending.live.name] = since
        keys = [
            key_of(pod)
            for pod in self._snapshot.cache.pods
            if pod.scheduling
            and pod.scheduling.node
            # A deleted gang's pods outlast it, and the room must stay kept while they end.
            and born.get((pod.namespace, pod.gang), pod.created) > since
            and pod.scheduling.priority <= priority
        ]
        for key in keys:
            self._cluster.remove_pod(key)
        return bool(keys)


class ReplicaDomains:
    """A set replica's domain was chosen for all its gangs, and the scaled ones follow only once the base is bound.

    Meanwhile other gangs go elsewhere if they can.
    """

    def __init__(self, plan: Plan, snapshot: Snapshot, cluster: ClusterSnapshot) -> None:
        self._plan, self._snapshot, self._cluster = plan, snapshot, cluster
        self._anchors: dict[Hashable, list[str]] = {}
        self._due: dict[Hashable, Replica] | None = None
        self._assumed: dict[Hashable, list[AssumedPod]] = {}

    def anchors(self, replica: Replica) -> list[str]:
        """Empty unless a constraint spans its gangs."""
        key = _key(replica)
        if key not in self._anchors:
            self._anchors[key] = anchors_of(replica) if is_packed(replica) else []
        return self._anchors[key]

    def note_released(self, pending: PendingGang, nodes: list[str]) -> None:
        replica = pending.replica
        if is_packed(replica) and not self.anchors(replica):
            self._anchors[_key(replica)] = nodes
            self._unsettled()[_key(replica)] = replica

    def pods(self) -> list[AssumedPod]:
        due = self._unsettled()
        if due:
            with self._cluster.trial():
                hold(self._cluster, (assumed for pods in self._assumed.values() for assumed in pods))
                for key, replica in due.items():
                    with contained(self._plan, replica.pcs):
                        if anchors := self.anchors(replica):
                            verdict = place(self._cluster, rest_of_replica(replica, anchors))
                            self._assumed[key] = verdict.pods if isinstance(verdict, Placement) else []
                            hold(self._cluster, self._assumed[key])
            due.clear()
        return [assumed for pods in self._assumed.values() for assumed in pods]

    def _unsettled(self) -> dict[Hashable, Replica]:
        if self._due is None:
            self._due = {}
            for group in self._snapshot.cache.groups:
                if group.status.scheduled_replicas < group.replicas:
                    with contained(self._plan, group):
                        replica = replica_of(self._snapshot, group.namespace, group.owner_name, group.index)
                        if replica and is_packed(replica):
                            self._due[_key(replica)] = replica
        return self._due


def _key(replica: Replica) -> Hashable:
    return replica.pcs.uid, replica.index
