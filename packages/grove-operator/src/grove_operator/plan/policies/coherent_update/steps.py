"""Decides the next step of a Coherent update, and writes it into the PodGangMap.

New capacity arrives in anchors, each of which has the minimum of every changed component and so can serve by itself.
Between two anchors the components grow in proportion. A step is one write of the map, and the cliques and pods then
follow the map. So a step is carried out to its end even if the update is paused meanwhile. Each of its deletes still
passes the gate; see `moves`.
"""

import math
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field

from grove_api import kinds
from grove_operator.model.actions import BATCH, Action, Blocked, Cause, Plan, in_sending_order
from grove_operator.model.records import Pod
from grove_operator.model.times import parse_time
from grove_operator.plan.children.podgangmap import MAP_ERROR, Entries, current_entries, write_map
from grove_operator.plan.disruption import pdb
from grove_operator.plan.disruption.gate import Gate
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.gang_assignment import (
    ANCHOR,
    LONGEST_GANG_NAME,
    SCALE_OUT,
    TAIL,
    Entry,
    GangId,
)
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.successors import awaited_by_members
from grove_operator.plan.layout.update_mode import UpdateMode, update_mode
from grove_operator.plan.layout.update_state import first_epoch, is_of_this_update
from grove_operator.plan.policies.coherent_update.components import (
    ComponentState,
    PlacedUnit,
    component_states,
)
from grove_operator.plan.policies.coherent_update.moves import anchor_to_withdraw

_RECOVERY_SECONDS = 60.0
"""How long a role that is below its minimum may still recover by itself, as from a failed probe."""


@dataclass(slots=True)
class CoherentStep:
    moves: list[tuple[ComponentState, list[PlacedUnit]]] = field(default_factory=list)
    """The old units that are replaced now."""
    is_anchor: bool = False
    """Their replacements form a new anchor."""
    in_flight: list[int] = field(default_factory=list)
    """The epochs of earlier steps that are not available yet."""
    states: list[ComponentState] = field(default_factory=list)
    """How far each component had come before the step."""
    waits_for: str = ""
    requeue_time: float | None = None


def plan_map(
    plan: Plan, gate: Gate, replica: Replica, revision: Revision, now: float, *, may_step: bool
) -> bool:
    """Keeps the PodGangMap up to date, with the next step if one is due. Returns whether it is about to change."""
    is_updating = first_epoch(replica) is not None
    if replica.assignment.is_default and not is_updating and not replica.recreation:
        return False
    entries = {} if replica.assignment.is_reset else current_entries(replica, revision)
    writes: list[Action] = []
    if is_updating and may_step:
        step = next_coherent_step(replica, entries, revision, now)
        plan.requeue_at(step.requeue_time)
        if step.in_flight and (epoch := anchor_to_withdraw(gate, replica, revision, step.states)):
            entries = current_entries(replica, revision, without=epoch)
        elif step.moves and all(_is_within_disruption_budget(replica, *move) for move in step.moves):
            write = write_map(replica, _after(plan, replica, deepcopy(entries), step, revision, now))
            writes = gate.replacements.if_replaceable(
                replica.pcs, list(_leaving(replica, step)), [write] if write else []
            )
    writes = writes or list(filter(None, [write_map(replica, entries)]))
    plan.add(*writes)
    # A map that cannot be written must not keep the anchors from being reconciled.
    return bool(writes) and not any(
        replica.state.is_failing(write.scope) for write in in_sending_order(writes)
    )


def next_coherent_step(replica: Replica, entries: Entries, revision: Revision, now: float) -> CoherentStep:
    """Returns the next step. It moves nothing until everything from the earlier steps is available."""
    states = component_states(replica, entries, revision, now)
    step = CoherentStep(
        states=states, requeue_time=min(filter(None, (state.requeue_time for state in states)), default=None)
    )
    step.in_flight = sorted(set().union(*(state.in_flight for state in states)))
    created, planned = _new_anchors(replica, entries), anchor_count(states)
    if step.in_flight:
        late = ", ".join(state.component.template.name for state in states if state.in_flight)
        number = max(1, len(created))
        step.waits_for = f"Step {number} of {max(planned, number)} waits for {late} to be available"
        return step
    unfinished = [state for state in states if state.old]
    lives = (state.component.live for state in unfinished)
    if not all(live and update_mode(replica, live, revision) is UpdateMode.RUNNING for live in lives):
        return step
    for group in (state.component for state in unfinished if isinstance(state.component, Group)):
        if awaited := awaited_by_members(replica, group, revision, now):
            step.waits_for = (
                f"The next step removes a group's clique, and waits for {awaited.role.name} to be available"
            )
            step.requeue_time = awaited.until if awaited.until < math.inf else step.requeue_time
            return step

    # Each anchor is followed by its part of every component. After that comes the next anchor, or all that is left.
    due = [len(created) * (state.total // planned) - state.moved for state in unfinished]
    if not any(count > 0 for count in due):
        due = [len(state.old) for state in unfinished]
        can_fill_anchor = all(len(state.old) >= state.minimum for state in states)
        step.is_anchor = not created or (len(created) < planned and can_fill_anchor)
    # An old standalone pod in the newest anchor can be replaced only by leaving that anchor for a newer one.
    step.is_anchor |= any(
        placed.epoch in created[-1:]
        for state in unfinished
        if isinstance(state.component, Clique)
        for placed in state.old
    )
    for state, count in zip(unfinished, due, strict=True):
        wanted = min(len(state.old), state.minimum if step.is_anchor else min(count, BATCH))
        units = state.next_units(wanted)
        if len(units) < wanted and (step.is_anchor or not units):
            name = state.component.template.name
            step.waits_for = (
                f"The next step waits for more of {name} to become available, because of maxUnavailable"
            )
            if step.is_anchor:
                step.moves = []
                break
        if units:
            step.moves.append((state, units))
    if step.is_anchor and (why := _why_anchor_waits_for_room(step, now)):
        moments = (step.requeue_time, *(_broken_at(*move) for move in step.moves))
        step.requeue_time = min((each for each in moments if each and now < each < math.inf), default=None)
        step.moves, step.waits_for = [], why
    return step


def _why_anchor_waits_for_room(step: CoherentStep, now: float) -> str:
    """Returns why the anchor must wait, if it might not fit and a role would be below its minimum until it does.

    An anchor is placed whole, and an unscheduled unit frees no room for its replacement. There is nothing to lose if
    that unit's role is below its minimum already, or if the other role is broken anyway.
    """
    lacking = [state for state, units in step.moves if any(_frees_no_room(state, each) for each in units)]
    down = [
        state
        for state, units in step.moves
        if state.ready - sum(each.is_ready for each in units) < state.minimum
        and now < _broken_at(state, units)
    ]
    if not lacking or not down or any(state.ready < state.minimum for state in lacking):
        return ""
    name = lacking[0].component.template.name
    return (
        f"The next step waits until all of {name} is scheduled, because {down[0].component.template.name} would be "
        f"down until then: add room, or scale {name} in"
    )


def _broken_at(state: ComponentState, units: list[PlacedUnit]) -> float:
    """Returns the time from which a role is not expected to serve again with these units."""
    if all(each.in_abandoned_anchor or not (each.is_ready or each.unit.was_ready) for each in units):
        return -math.inf
    since = state.component.live.status.failing_since if state.component.live else ""
    return parse_time(since) + _RECOVERY_SECONDS if since else math.inf


def _frees_no_room(state: ComponentState, placed: PlacedUnit) -> bool:
    """Says whether deleting this unit would leave its replacement without room.

    A changed unit of an abandoned anchor does not count, since the edit may be what makes it fit.
    """
    if placed.in_abandoned_anchor and placed.unit.is_old:
        return False
    if isinstance(state.component, Group):
        return placed.lacks_room
    # The map only counts a clique's pods, and those that are not ready leave an anchor first.
    return any(each.lacks_room for each in state.old if each.epoch == placed.epoch)


def anchor_count(states: list[ComponentState]) -> int:
    """Returns how many anchors the update creates: as many as the smallest component can fill.

    Without a group one is enough, because any number of standalone pods can join an anchor.
    """
    has_group = any(isinstance(state.component, Group) for state in states)
    return max(1, min(state.total // state.minimum for state in states)) if has_group else 1


def _is_within_disruption_budget(replica: Replica, state: ComponentState, units: list[PlacedUnit]) -> bool:
    """Says whether the gate would let all these units go now. A step that it stopped halfway would help nobody."""
    component = state.component
    if isinstance(component, Group):
        return len(
            pdb.allowed_replicas(replica, component, [placed.group_replica for placed in units])
        ) == len(units)
    pods = [placed.unit.key for placed in units if placed.unit.key]
    return not component.template.disruption_budget or len(pdb.allowed_pods(replica, component, pods)) == len(
        pods
    )


def _leaving(replica: Replica, step: CoherentStep) -> Iterator[tuple[Clique, list[Pod] | None]]:
    for state, units in step.moves:
        if isinstance(state.component, Group):
            yield from (
                (member, None)
                for placed in units
                for member in replica.members(state.component, placed.group_replica)
            )
        else:
            yield state.component, [placed.unit.key for placed in units if placed.unit.key]


def _new_anchors(replica: Replica, entries: Entries) -> list[int]:
    """Returns the epochs of the anchors that this update has created, the oldest first."""
    return sorted(
        epoch
        for epoch, entry in entries.items()
        if entry.role == ANCHOR and is_of_this_update(replica, entry)
    )


def _after(
    plan: Plan, replica: Replica, entries: Entries, step: CoherentStep, revision: Revision, now: float
) -> Entries:
    """Applies the step to `entries`. Standalone pods move to the newest anchor, and group replicas to `target`."""
    known = (*entries, *replica.assignment.entries)
    epoch = max(int(now * 1e9), first_epoch(replica) or 0, max(known, default=0) + 1)
    if step.is_anchor:
        anchor = target = Entry(epoch, ANCHOR, revision.generation_hash)
    else:
        anchor = entries[_new_anchors(replica, entries)[-1]]
        sources = {placed.epoch for _, units in step.moves for placed in units}
        tails = (
            e for e in entries.values() if e.depends_on == [anchor.epoch] and is_of_this_update(replica, e)
        )
        new = Entry(epoch, TAIL, revision.generation_hash, [anchor.epoch])
        target = next((entry for entry in tails if entry.role == TAIL and entry.epoch not in sources), new)
    if name := _overlong_name(replica, step, target):
        description = f"the gang {name} would have a name of over 63 characters: use RollingRecreate instead"
        cause = Cause(replica.pcs, MAP_ERROR)
        plan.add(Blocked(resource=kinds.GANG_MAP, cause=cause, name="names", description=description))
        return entries
    if replica.groups and not any(entry.role == SCALE_OUT for entry in entries.values()):
        newest = [epoch for epoch, entry in sorted(entries.items()) if entry.role == ANCHOR][-1:]
        entries[epoch + 1] = Entry(epoch + 1, SCALE_OUT, revision.generation_hash, newest)
    for state, units in step.moves:
        name = state.component.template.name
        for placed in units:
            source = entries[placed.epoch]
            if isinstance(state.component, Group):
                source.indices[name].remove(placed.group_replica)
                target.indices.setdefault(name, set()).add(placed.group_replica)
            else:
                source.pods[name] -= 1
                anchor.pods[name] = anchor.pods.get(name, 0) + 1
    entries |= {anchor.epoch: anchor, target.epoch: target}
    for entry in entries.values():
        entry.pods = {name: count for name, count in entry.pods.items() if count}
        entry.indices = {name: indices for name, indices in entry.indices.items() if indices}
    return {epoch: e for epoch, e in entries.items() if e.pods or e.indices or e.role == SCALE_OUT}


def _overlong_name(replica: Replica, step: CoherentStep, target: Entry) -> str:
    """Returns the name of a gang that the step would create and that no label can hold, if there is one."""
    for state, units in step.moves:
        group = state.component.template.name if isinstance(state.component, Group) else ""
        for placed in units:
            if (
                len(name := replica.assignment.name_of(GangId(target.id, group, placed.group_replica)))
                > LONGEST_GANG_NAME
            ):
                return name
    return ""
