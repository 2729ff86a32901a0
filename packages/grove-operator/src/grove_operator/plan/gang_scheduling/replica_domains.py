"""Keeps the gangs of one set replica in the topology domain that the set requires."""

from collections.abc import Hashable

from grove_operator.model.actions import Plan
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.gang_scheduling.containment import contained
from grove_operator.plan.gang_scheduling.holds import assume
from grove_operator.plan.gang_scheduling.pending_gangs import PendingGang
from grove_operator.plan.gang_scheduling.requests import is_packed, nodes_in_domain, rest_of_replica
from grove_operator.plan.layout.owner_mapping import replica_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.fit import AssumedPod, Placement, place


class ReplicaDomains:
    """The room that scaled gangs will need in their set replica's domain.

    That domain was chosen for all gangs of the replica, but the scaled ones follow only once the base gang is bound.
    Meanwhile other gangs go elsewhere if they can.
    """

    def __init__(self, plan: Plan, snapshot: Snapshot, cluster: ClusterSnapshot) -> None:
        self._plan, self._snapshot, self._cluster = plan, snapshot, cluster
        self._nodes: dict[Hashable, list[str]] = {}
        self._due: dict[Hashable, Replica] | None = None
        self._assumed: dict[Hashable, list[AssumedPod]] = {}

    def nodes_of(self, replica: Replica) -> list[str]:
        """Returns nodes that show the replica's domain. It has none unless a constraint spans its gangs."""
        key = _key(replica)
        if key not in self._nodes:
            self._nodes[key] = nodes_in_domain(replica) if is_packed(replica) else []
        return self._nodes[key]

    def note_placed(self, pending: PendingGang, nodes: list[str]) -> None:
        replica = pending.replica
        if is_packed(replica) and not self.nodes_of(replica):
            self._nodes[_key(replica)] = nodes
            self._unsettled()[_key(replica)] = replica

    def pods(self) -> list[AssumedPod]:
        due = self._unsettled()
        if due:
            with self._cluster.trial():
                assume(self._cluster, (assumed for pods in self._assumed.values() for assumed in pods))
                for key, replica in due.items():
                    with contained(self._plan, replica.pcs):
                        if nodes_of := self.nodes_of(replica):
                            verdict = place(self._cluster, rest_of_replica(replica, nodes_of))
                            self._assumed[key] = verdict.pods if isinstance(verdict, Placement) else []
                            assume(self._cluster, self._assumed[key])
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
