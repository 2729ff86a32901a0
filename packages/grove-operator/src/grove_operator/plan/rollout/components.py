"""How far each standalone clique and each group of a replica has come in a Coherent update."""

from dataclasses import dataclass, field
from typing import NamedTuple

from grove_operator.plan.anchors import displaced, holders, is_fresh
from grove_operator.plan.gang_map import ANCHOR, SCALED
from grove_operator.plan.layout import Clique, GangPlace, Group, Replica
from grove_operator.plan.membership import Entries, is_moving
from grove_operator.plan.revisions import Revision
from grove_operator.plan.rollout.budget import Part, proven_at
from grove_operator.plan.rollout.cliques import parts_of_clique
from grove_operator.plan.rollout.groups import parts_of_group


class Piece(NamedTuple):
    """A group replica, or the place of one standalone pod."""

    is_serving: bool
    group_replica: int
    epoch: int


@dataclass(slots=True)
class Component:
    place: Clique | Group
    old: list[Piece] = field(default_factory=list)
    """In the order in which they go."""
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


def components(replica: Replica, entries: Entries, revision: Revision, now: float) -> list[Component]:
    """Those that the update has touched, or has yet to."""
    found = [_of_clique(replica, clique, entries, revision, now) for clique in replica.standalones()]
    found += [_of_group(replica, group, entries, revision, now) for group in replica.groups.values()]
    return [component for component in found if component.total]


def _of_clique(
    replica: Replica, clique: Clique, entries: Entries, revision: Revision, now: float
) -> Component:
    leaving = {pod.uid for pod in displaced(replica, clique)}
    pods = [pod for pod in replica.pods_of(clique) if pod.active and pod.uid not in leaving]
    parts = {part.key.uid: part for part in parts_of_clique(replica, clique, pods, revision)}
    is_unpatched = clique.live is not None and clique.live.template_hash not in revision.current(
        clique.template
    )
    held, placed = holders(replica, clique), []
    for epoch, entry in entries.items():
        own = [parts[pod.uid] for pod in held.get(epoch, ()) if pod.uid in parts]
        placed += [(epoch, Part(0, part.is_old, part.ready_since)) for part in own]
        vacant = Part(0, is_unpatched and not is_fresh(replica, entry), None)
        placed += [(epoch, vacant)] * (entry.pods.get(clique.template.name, 0) - len(own))
    spares = [Part(0, part.is_old, part.ready_since) for part in parts.values() if part.is_spare]
    return _sum_up(replica, clique, entries, placed, spares, now)


def _of_group(replica: Replica, group: Group, entries: Entries, revision: Revision, now: float) -> Component:
    parts = (
        {part.key: part for part in parts_of_group(replica, group, group.live, revision)}
        if group.live
        else {}
    )
    placed = []
    for epoch, entry in entries.items():
        for index in entry.indices.get(group.template.name, ()):
            if index < group.size:
                is_there = index in parts and not is_moving(
                    replica, group, replica.members(group, index), revision
                )
                placed.append(
                    (epoch, parts[index] if is_there else Part(index, is_old=False, ready_since=None))
                )
    return _sum_up(replica, group, entries, placed, [part for part in parts.values() if part.is_spare], now)


def _sum_up(
    replica: Replica,
    place: Clique | Group,
    entries: Entries,
    placed: list[tuple[int, Part[int]]],
    spares: list[Part[int]],
    now: float,
) -> Component:
    component, pace = Component(place), place.template.pace
    is_changed = any(part.is_old for _, part in placed)
    for epoch, part in placed:
        is_serving, is_ours = part.ready_since is not None, is_fresh(replica, entries[epoch])
        if part.is_old or (
            is_changed and not is_ours and not is_serving and _is_stillborn(replica, entries, epoch)
        ):
            component.old.append(Piece(is_serving, part.key, epoch))
        elif is_ours:
            component.rolled += 1
            if proven_at(part, pace) > now:
                component.in_flight.add(epoch)
    component.old.sort()
    moments = [proven_at(part, pace) for part in (*(part for _, part in placed), *spares)]
    available = sum(moment <= now for moment in moments)
    component.allowance = max(0, max(pace.max_unavailable, component.minimum) + available - place.size)
    component.deadline = min((moment for moment in moments if now < moment < float("inf")), default=None)
    return component


def _is_stillborn(replica: Replica, entries: Entries, epoch: int) -> bool:
    """An anchor of an earlier edit that never served. What waits in it for a broken peer would block the correction."""
    entry = entries[epoch]
    if entry.role != ANCHOR or epoch <= SCALED:
        return False
    live = replica.live_gang(replica.gang_name(GangPlace(entry.slot)))
    return live is not None and "lastReady" not in live.status
