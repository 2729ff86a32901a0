"""Measures how far each standalone clique and each group of a replica has come in a Coherent update."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grove_operator.model.records import Pod
from grove_operator.plan.children.podgangmap import Entries, is_moving
from grove_operator.plan.disruption.update_budget import update_budget
from grove_operator.plan.layout.anchor_shares import displaced, pods_by_epoch
from grove_operator.plan.layout.components import Clique, Component, Group
from grove_operator.plan.layout.health import active_pods, health_of
from grove_operator.plan.layout.joining import awaits_room
from grove_operator.plan.layout.partition import stable_labels
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.unit_revisions import missing_pod_hashes
from grove_operator.plan.layout.units import Unit, units_of_clique, units_of_group, with_partition
from grove_operator.plan.layout.update_state import (
    is_abandoned_anchor,
    is_of_this_update,
    is_unfinished_anchor,
)


class PlacedUnit(NamedTuple):
    """A unit, with the entry of the PodGangMap that holds it. A missing standalone pod is a unit without a key."""

    epoch: int
    group_replica: int
    unit: Unit[Any]
    is_scheduled: bool
    lacks_room: bool
    """Too few of its pods have a node, so that deleting it would not free the room for its replacement."""
    in_abandoned_anchor: bool = False

    @property
    def is_ready(self) -> bool:
        return self.unit.ready_since is not None


@dataclass(slots=True)
class ComponentState:
    component: Component
    old: list[PlacedUnit] = field(default_factory=list)
    moved: int = 0
    """How many units are in entries of this update."""
    in_flight: set[int] = field(default_factory=set)
    """The epochs of this update, or of an anchor that it has kept, in which some of its units are not available yet."""
    ready: int = 0
    """How many units are ready, of any revision."""
    may_delete: int = 0
    """How many ready units may be deleted now."""
    may_delete_unready: int = 0
    """How many units that have been ready, and are not now, may be deleted."""
    has_unready_new_units: bool = False
    """New units that no step has made, as after a change of strategy, have started and are not available yet."""
    requeue_time: float | None = None
    """When the next unit will have been ready for `minReadySeconds`."""

    @property
    def minimum(self) -> int:
        return self.component.template.min_available

    @property
    def total(self) -> int:
        return len(self.old) + self.moved

    def next_units(self, count: int) -> list[PlacedUnit]:
        """Returns up to `count` old units to replace next, with no more than the budget lets go."""
        # Old units that fail a probe must not get a template that may be broken. Those that never served may.
        is_stalled = self.has_unready_new_units and not self.may_delete
        old = [placed for placed in self.old if placed.in_abandoned_anchor or not is_stalled]
        chosen: list[PlacedUnit] = []
        may_delete, may_delete_unready = self.may_delete, self.may_delete_unready
        for placed in sorted(old, key=_replacement_order):
            is_counted = placed.unit.was_ready and not placed.is_ready and not placed.in_abandoned_anchor
            if len(chosen) < count and (
                may_delete if placed.is_ready else may_delete_unready or not is_counted
            ):
                chosen.append(placed)
                may_delete -= placed.is_ready
                may_delete_unready -= is_counted
        return chosen


def component_states(
    replica: Replica, entries: Entries, revision: Revision, now: float
) -> list[ComponentState]:
    """Returns the state of each component that the update has changed or has yet to change."""
    found = [_of_clique(replica, clique, entries, revision, now) for clique in replica.standalones()]
    found += [_of_group(replica, group, entries, revision, now) for group in replica.groups.values()]
    # An added role may be in an anchor of this update without any step having put it there.
    return [
        state
        for state in found
        if (state.total or state.in_flight) and (state.old or not awaits_room(replica, state.component))
    ]


def _of_clique(
    replica: Replica, clique: Clique, entries: Entries, revision: Revision, now: float
) -> ComponentState:
    leaving = {pod.uid for pod in displaced(replica, clique)}
    pods = [pod for pod in active_pods(replica, clique) if pod.uid not in leaving]
    units = {unit.key.uid: unit for unit in units_of_clique(replica, clique, pods, revision)}
    lost, stable = missing_pod_hashes(replica, clique), stable_labels(replica, clique)
    hashes = (clique.live.template_hash, *lost) if clique.live else ()
    comes_back_old = not clique.is_removed and any(
        each not in revision.current(clique.template) for each in hashes
    )
    by_epoch, placed = pods_by_epoch(replica, clique), []
    # Nothing records a lost pod's anchor, so those of the stable revision are taken to be from the oldest anchors.
    lost_stable = sum(each in stable for each in lost)
    for epoch, entry in sorted(entries.items()):
        own = [units[pod.uid] for pod in by_epoch.get(epoch, ()) if pod.uid in units]
        # This is the order in which they will be displaced.
        own.sort(key=lambda unit: (not unit.is_old, unit.key.created, unit.key.index))
        placed += [PlacedUnit(epoch, 0, unit, unit.key.scheduled, not unit.key.scheduled) for unit in own]
        is_old = comes_back_old and not is_of_this_update(replica, entry)
        for _ in range(entry.pods.get(clique.template.name, 0) - len(own)):
            missing = Unit(None, is_old=is_old, ready_since=None, is_stable=is_old and lost_stable > 0)
            lost_stable -= missing.is_stable
            placed.append(PlacedUnit(epoch, 0, missing, is_scheduled=False, lacks_room=True))
    return _state(replica, clique, entries, placed, [unit for unit in units.values() if unit.is_surge], now)


def _of_group(
    replica: Replica, group: Group, entries: Entries, revision: Revision, now: float
) -> ComponentState:
    units = (
        {unit.key: unit for unit in units_of_group(replica, group, group.live, revision)}
        if group.live
        else {}
    )
    placed = []
    for epoch, entry in entries.items():
        for index in entry.indices.get(group.template.name, ()):
            if index in group.indices:
                members = replica.members(group, index)
                is_there = index in units and not is_moving(replica, group, members, revision)
                unit = units[index] if is_there else Unit(index, is_old=False, ready_since=None)
                is_scheduled = any(health_of(replica, member).scheduled for member in members)
                lacks_room = any(health_of(replica, member).scheduled < member.needed for member in members)
                placed.append(PlacedUnit(epoch, index, unit, is_scheduled, lacks_room))
    return _state(replica, group, entries, placed, [unit for unit in units.values() if unit.is_surge], now)


def _state(
    replica: Replica,
    component: Component,
    entries: Entries,
    placed: list[PlacedUnit],
    surge: list[Unit[Any]],
    now: float,
) -> ComponentState:
    state, config = ComponentState(component), component.rolling_update
    placed = _with_partition(replica, component, placed)
    has_old = any(each.unit.is_old for each in placed)
    for each in placed:
        entry = entries[each.epoch]
        if has_old and is_abandoned_anchor(replica, entry.id):
            state.old.append(each._replace(in_abandoned_anchor=True))
        elif each.unit.is_held:
            continue
        elif each.unit.is_old:
            state.old.append(each)
        elif is_of_this_update(replica, entry):
            state.moved += 1
            if each.unit.available_at(config) > now:
                state.in_flight.add(each.epoch)
        elif is_unfinished_anchor(replica, entry.id) and not is_abandoned_anchor(replica, entry.id):
            if each.unit.available_at(config) > now:
                state.in_flight.add(each.epoch)
        elif each.is_scheduled and not each.is_ready:
            state.has_unready_new_units = True
    units, budget = [*(each.unit for each in placed), *surge], update_budget(replica, component)
    state.may_delete, state.requeue_time = budget.ready_allowance(units, now), budget.next_change(units, now)
    state.ready = sum(unit.ready_since is not None for unit in units)
    state.may_delete_unready = budget.unready_allowance(units, now)
    return state


def _with_partition(replica: Replica, component: Component, placed: list[PlacedUnit]) -> list[PlacedUnit]:
    """Holds the units that a rolling update would hold, whichever entries they are in."""

    def position(place: int) -> tuple[int, float, int]:
        key = placed[place].unit.key
        return (0, key.created, key.index) if isinstance(key, Pod) else (placed[place].group_replica, 0, 0)

    order = sorted(range(len(placed)), key=position)
    units = dict(
        zip(order, with_partition(replica, component, [placed[place].unit for place in order]), strict=True)
    )
    return [each._replace(unit=units[place]) for place, each in enumerate(placed)]


def _replacement_order(placed: PlacedUnit) -> tuple[bool, bool, bool, int, int]:
    """Units that lack room go last, because their replacements would lack it too."""
    return (
        not placed.in_abandoned_anchor,
        placed.lacks_room,
        placed.is_ready,
        placed.group_replica,
        placed.epoch,
    )
