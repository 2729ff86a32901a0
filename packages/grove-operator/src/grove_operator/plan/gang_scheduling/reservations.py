"""Room that is free now, and meant for a gang that cannot take it yet."""

from collections.abc import Hashable, Iterable

from grove_operator.model.actions import Plan
from grove_operator.model.capacity import key_of
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.gang_scheduling.containment import contained
from grove_operator.plan.gang_scheduling.pending_gangs import Applicant
from grove_operator.plan.gang_scheduling.requests import anchors_of, is_packed, rest_of_replica
from grove_operator.plan.layout.owner_mapping import replica_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.scheduling.cluster_snapshot import Room
from grove_operator.scheduling.fit import Placement, Spot, place
from grove_operator.scheduling.requests import Request


def hold(room: Room, spots: Iterable[Spot]) -> None:
    """Until the trial ends."""
    for spot in spots:
        room.occupy(object(), spot.node, spot.tenant)


class Seniority:
    """Keeps small gangs from starving a large one.

    Room is kept for a gang only if nothing but gangs that came after it are in its way. So one that can never
    fit, or that waits for an older gang to end, leaves no GPU idle; and those that overtake it are finite.
    """

    def __init__(self, plan: Plan, snapshot: Snapshot, room: Room) -> None:
        self._plan, self._snapshot, self._room = plan, snapshot, room
        self._passed: list[tuple[Applicant, Request]] = []
        self._kept: list[tuple[Applicant, list[Spot]]] = []

    def note_passed(self, applicant: Applicant, request: Request) -> None:
        self._passed.append((applicant, request))

    def kept(self) -> list[tuple[Applicant, list[Spot]]]:
        """Worked out only when a later gang fits, so a full cluster costs nothing here."""
        for applicant, request in self._passed:
            with contained(self._plan, applicant.live), self._room.trial():
                hold(self._room, (spot for _, spots in self._kept for spot in spots))
                if self._vacate_overtakers(applicant):
                    verdict = place(self._room, request)
                    if isinstance(verdict, Placement):
                        self._kept.append((applicant, verdict.spots))
        self._passed.clear()
        return self._kept

    def _vacate_overtakers(self, applicant: Applicant) -> bool:
        since, priority = applicant.waiting_since, applicant.priority
        born = {(gang.namespace, gang.name): gang.created for gang in self._snapshot.cache.gangs}
        born[applicant.live.namespace, applicant.live.name] = since
        keys = [
            key_of(pod)
            for pod in self._snapshot.cache.pods
            if pod.seat
            and pod.seat.node
            # A deleted gang's pods outlast it, and the room must stay kept while they end.
            and born.get((pod.namespace, pod.gang), pod.created) > since
            and pod.seat.priority <= priority
        ]
        for key in keys:
            self._room.vacate(key)
        return bool(keys)


class Promises:
    """A set replica's domain was chosen for all its gangs, and the scaled ones follow only once the base is bound.

    Meanwhile other gangs go elsewhere if they can.
    """

    def __init__(self, plan: Plan, snapshot: Snapshot, room: Room) -> None:
        self._plan, self._snapshot, self._room = plan, snapshot, room
        self._anchors: dict[Hashable, list[str]] = {}
        self._due: dict[Hashable, Replica] | None = None
        self._spots: dict[Hashable, list[Spot]] = {}

    def anchors(self, replica: Replica) -> list[str]:
        """Empty unless a constraint spans its gangs."""
        key = _key(replica)
        if key not in self._anchors:
            self._anchors[key] = anchors_of(replica) if is_packed(replica) else []
        return self._anchors[key]

    def note_released(self, applicant: Applicant, nodes: list[str]) -> None:
        replica = applicant.replica
        if is_packed(replica) and not self.anchors(replica):
            self._anchors[_key(replica)] = nodes
            self._unsettled()[_key(replica)] = replica

    def spots(self) -> list[Spot]:
        due = self._unsettled()
        if due:
            with self._room.trial():
                hold(self._room, (spot for spots in self._spots.values() for spot in spots))
                for key, replica in due.items():
                    with contained(self._plan, replica.pcs):
                        if anchors := self.anchors(replica):
                            verdict = place(self._room, rest_of_replica(replica, anchors))
                            self._spots[key] = verdict.spots if isinstance(verdict, Placement) else []
                            hold(self._room, self._spots[key])
            due.clear()
        return [spot for spots in self._spots.values() for spot in spots]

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
