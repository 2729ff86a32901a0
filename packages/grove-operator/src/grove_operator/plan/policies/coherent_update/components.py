"""How far each standalone clique and each group of a replica has come in a Coherent update."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grove_operator.plan.children.podgangmap import Entries, is_moving
from grove_operator.plan.layout.anchor_shares import displaced, holders
from grove_operator.plan.layout.components import Clique, Component, Group
from grove_operator.plan.layout.health import health_of, pods_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.update_state import is_fresh, is_stillborn
from grove_operator.plan.policies.rolling_update.scaling_group import parts_of_group
from grove_operator.plan.policies.rolling_update.standalone_clique import parts_of_clique
from grove_operator.plan.policies.rolling_update.step import Part, proven_at


class Piece(NamedTuple):
    """A group replica, or the place of one standalone pod."""

    epoch: int
    group_replica: int
    part: Part[Any]
    holds_room: bool
    is_stillborn: bool = False

    @property
    def is_serving(self) -> bool:
        return self.part.ready_since is not None


@dataclass(slots=True)
class ComponentState:
    place: Component
    old: list[Piece] = field(default_factory=list)
    rolled: int = 0
    in_flight: set[int] = field(default_factory=set)
    """The epochs of this update in which some of it is not available yet."""
    allowance: int = 0
    """How many that serve may go now."""
    deadline: float | None = None
    """When one will have been ready for long enough."""

    @property
    def minimum(self) -> int:
        return self.place.template.min_available

    @property
    def total(self) -> int:
        return len(self.old) + self.rolled

    def next_pieces(self, count: int) -> list[Piece]:
        """As many as the allowance permits. What has no room goes last: it would free none for its successor."""
        chosen: list[Piece] = []
        allowance = self.allowance
        for piece in sorted(self.old, key=_order):
            if len(chosen) < count and (allowance or not piece.is_serving):
                chosen.append(piece)
                allowance -= piece.is_serving
        return chosen


def components(replica: Replica, entries: Entries, revision: Revision, now: float) -> list[ComponentState]:
    """Those that the update has touched, or has yet to."""
    found = [_of_clique(replica, clique, entries, revision, now) for clique in replica.standalones()]
    found += [_of_group(replica, group, entries, revision, now) for group in replica.groups.values()]
    return [component for component in found if component.total]


def _of_clique(
    replica: Replica, clique: Clique, entries: Entries, revision: Revision, now: float
) -> ComponentState:
    leaving = {pod.uid for pod in displaced(replica, clique)}
    pods = [pod for pod in pods_of(replica, clique) if pod.active and pod.uid not in leaving]
    parts = {part.key.uid: part for part in parts_of_clique(replica, clique, pods, revision)}
    is_unpatched = clique.live is not None and clique.live.template_hash not in revision.current(
        clique.template
    )
    held, placed = holders(replica, clique), []
    for epoch, entry in entries.items():
        own = [parts[pod.uid] for pod in held.get(epoch, ()) if pod.uid in parts]
        own.sort(
            key=lambda part: (not part.is_old, part.key.created, part.key.index)
        )  # As they will be displaced.
        placed += [Piece(epoch, 0, part, part.key.scheduled) for part in own]
        vacant = Piece(
            epoch, 0, Part(None, is_unpatched and not is_fresh(replica, entry), None), holds_room=False
        )
        placed += [vacant] * (entry.pods.get(clique.template.name, 0) - len(own))
    spares = [part for part in parts.values() if part.is_spare]
    return _sum_up(replica, clique, entries, placed, spares, now)


def _of_group(
    replica: Replica, group: Group, entries: Entries, revision: Revision, now: float
) -> ComponentState:
    parts = (
        {part.key: part for part in parts_of_group(replica, group, group.live, revision)}
        if group.live
        else {}
    )
    placed = []
    for epoch, entry in entries.items():
        for index in entry.indices.get(group.template.name, ()):
            if index < group.size:
                members = replica.members(group, index)
                is_there = index in parts and not is_moving(replica, group, members, revision)
                part = parts[index] if is_there else Part(index, is_old=False, ready_since=None)
                holds_room = any(health_of(replica, member).scheduled for member in members)
                placed.append(Piece(epoch, index, part, holds_room))
    return _sum_up(replica, group, entries, placed, [part for part in parts.values() if part.is_spare], now)


def _sum_up(
    replica: Replica,
    place: Component,
    entries: Entries,
    placed: list[Piece],
    spares: list[Part[Any]],
    now: float,
) -> ComponentState:
    component, pace = ComponentState(place), place.template.rolling_update
    is_changed = any(piece.part.is_old for piece in placed)
    for piece in placed:
        entry = entries[piece.epoch]
        if is_changed and is_stillborn(replica, entry.id):
            component.old.append(piece._replace(is_stillborn=True))
        elif piece.part.is_old:
            component.old.append(piece)
        elif is_fresh(replica, entry):
            component.rolled += 1
            if proven_at(piece.part, pace) > now:
                component.in_flight.add(piece.epoch)
    moments = [proven_at(part, pace) for part in (*(piece.part for piece in placed), *spares)]
    available = sum(moment <= now for moment in moments)
    component.allowance = max(0, max(pace.max_unavailable, component.minimum) + available - place.size)
    component.deadline = min((moment for moment in moments if now < moment < float("inf")), default=None)
    return component


def _order(piece: Piece) -> tuple[bool, bool, bool, int, int]:
    return not piece.is_stillborn, not piece.holds_room, piece.is_serving, piece.group_replica, piece.epoch
