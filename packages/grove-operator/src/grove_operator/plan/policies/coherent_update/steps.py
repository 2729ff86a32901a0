"""Coherent updates: new capacity arrives in anchors that can serve by themselves, and grows in proportion.

A step is one write of the PodGangMap. It is carried out to the end, even if the update is paused meanwhile.
"""

from copy import deepcopy
from dataclasses import dataclass, field
from random import Random

from grove_api import kinds
from grove_operator.model.actions import BATCH, Action, Blocked, Cause, Plan
from grove_operator.model.records import Pod
from grove_operator.model.statuses import Recreation
from grove_operator.plan.children.podgangmap import MAP_ERROR, Entries, is_moving, true_entries, write_map
from grove_operator.plan.disruption import recreation
from grove_operator.plan.disruption.pdb import representative_pods, within_budget
from grove_operator.plan.layout.components import Group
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
from grove_operator.plan.layout.update_state import Turn, first_epoch, is_fresh, turn_of
from grove_operator.plan.policies.coherent_update.components import ComponentState, Piece, components


@dataclass(slots=True)
class Step:
    takes: list[tuple[ComponentState, list[Piece]]] = field(default_factory=list)
    is_anchor: bool = False
    in_flight: list[int] = field(default_factory=list)
    waits_for: str = ""
    deadline: float | None = None


def plan_map(plan: Plan, replica: Replica, revision: Revision, now: float, *, may_step: bool) -> bool:
    """Keeps the map true, with the next step if one is due. Returns whether it is about to change."""
    has_turn = first_epoch(replica) is not None
    if replica.assignment.is_default and not has_turn and not replica.recreation:
        return False
    entries = {} if replica.recreation else true_entries(replica, revision)
    writes: list[Action] = []
    if has_turn and may_step:
        step = next_step(replica, entries, revision, now)
        plan.requeue_at(step.deadline)
        if step.takes and (
            write := write_map(replica, _after(plan, replica, deepcopy(entries), step, revision, now))
        ):
            writes = [write]
            for component, pieces in step.takes:
                writes = within_budget(
                    replica, component.place, _victims(replica, component, pieces), writes, now
                )
    writes = writes or list(filter(None, [write_map(replica, entries)]))
    plan.add(*writes)
    # A step whose map cannot be written must not keep the anchors from being looked after.
    is_failing = replica.state.is_failing(Cause(replica.pcs, MAP_ERROR).scope(replica.base_name))
    return any(write.resource is kinds.GANG_MAP for write in writes) and not is_failing


def _victims(replica: Replica, component: ComponentState, pieces: list[Piece]) -> list[Pod]:
    if isinstance(component.place, Group):
        return representative_pods(replica, component.place, [piece.group_replica for piece in pieces])
    return [piece.part.key for piece in pieces if piece.part.key]


def plan_moves(plan: Plan, replica: Replica, group: Group, revision: Revision, random: Random) -> None:
    """Begins the recreation of the group replicas that a step has taken."""
    if group.live is None:
        return
    entries: dict[int, Recreation] = {}
    for entry in replica.assignment.entries.values():
        for index in sorted(entry.indices.get(group.template.name, ())) if is_fresh(replica, entry) else ():
            is_free = group.is_desired(index) and str(index) not in group.live.status.recreations
            if is_free and len(entries) + len(group.live.status.recreations) < BATCH:
                members = replica.members(group, index)
                if is_moving(replica, group, members, revision):
                    entries[index] = recreation.begin("The template has changed", members, random)
    plan.add(recreation.record(group.live, entries))


def next_step(replica: Replica, entries: Entries, revision: Revision, now: float) -> Step:
    scope = components(replica, entries, revision, now)
    step = Step(deadline=min(filter(None, (c.deadline for c in scope)), default=None))
    step.in_flight = sorted(set().union(*(component.in_flight for component in scope)))
    opened = _opened(replica, entries)
    anchors = anchor_count(scope)
    if step.in_flight:
        late = ", ".join(component.place.template.name for component in scope if component.in_flight)
        step.waits_for = f"Step {len(opened)} of {max(anchors, len(opened))} waits for {late} to be available"
        return step
    rest = [component for component in scope if component.old]
    if not all(c.place.live and turn_of(replica, c.place.live, revision) is Turn.GO for c in rest):
        return step

    owed = [len(opened) * (c.total // anchors) - c.rolled for c in rest]
    if not any(count > 0 for count in owed):
        owed = [len(component.old) for component in rest]
        step.is_anchor = not opened or (len(opened) < anchors and all(len(c.old) >= c.minimum for c in scope))
    # A standalone pod that is old in the newest anchor can only be replaced by leaving it.
    step.is_anchor |= any(
        piece.epoch in opened[-1:] for c in rest if not isinstance(c.place, Group) for piece in c.old
    )
    for component, count in zip(rest, owed, strict=True):
        wanted = min(len(component.old), component.minimum if step.is_anchor else min(count, BATCH))
        pieces = component.next_pieces(wanted)
        if len(pieces) < wanted and (step.is_anchor or not pieces):
            name = component.place.template.name
            step.waits_for = f"The next step waits for {name}, of which maxUnavailable lets no more go"
            if step.is_anchor:
                step.takes = []
                break
        if pieces:
            step.takes.append((component, pieces))
    return step


def anchor_count(scope: list[ComponentState]) -> int:
    """As many as the smallest component can fill. Without a group, every pod can join the one anchor."""
    has_group = any(isinstance(component.place, Group) for component in scope)
    return max(1, min(c.total // c.minimum for c in scope)) if has_group else 1


def _opened(replica: Replica, entries: Entries) -> list[int]:
    return sorted(
        epoch for epoch, entry in entries.items() if entry.role == ANCHOR and is_fresh(replica, entry)
    )


def _after(
    plan: Plan, replica: Replica, entries: Entries, step: Step, revision: Revision, now: float
) -> Entries:
    known = (*entries, *replica.assignment.entries)
    epoch = max(int(now * 1e9), first_epoch(replica) or 0, max(known, default=0) + 1)
    if step.is_anchor:
        anchor = tail = Entry(epoch, ANCHOR, revision.generation_hash)
    else:
        anchor = entries[_opened(replica, entries)[-1]]
        left = {piece.epoch for _, pieces in step.takes for piece in pieces}
        tails = (e for e in entries.values() if e.depends_on == [anchor.epoch] and is_fresh(replica, e))
        new = Entry(epoch, TAIL, revision.generation_hash, [anchor.epoch])
        tail = next((entry for entry in tails if entry.role == TAIL and entry.epoch not in left), new)
    if name := _overlong(replica, step, tail):
        description = f"the gang {name} would be too long a name: update by RollingRecreate instead"
        cause = Cause(replica.pcs, MAP_ERROR)
        plan.add(Blocked(resource=kinds.GANG_MAP, cause=cause, name="names", description=description))
        return entries

    if replica.groups and not any(entry.role == SCALE_OUT for entry in entries.values()):
        served = [epoch for epoch, entry in sorted(entries.items()) if entry.role == ANCHOR][-1:]
        entries[epoch + 1] = Entry(epoch + 1, SCALE_OUT, revision.generation_hash, served)
    for component, pieces in step.takes:
        name = component.place.template.name
        for piece in pieces:
            source = entries[piece.epoch]
            if isinstance(component.place, Group):
                source.indices[name].remove(piece.group_replica)
                tail.indices.setdefault(name, set()).add(piece.group_replica)
            else:
                source.pods[name] -= 1
                anchor.pods[name] = anchor.pods.get(name, 0) + 1
    entries |= {anchor.epoch: anchor, tail.epoch: tail}
    for entry in entries.values():
        entry.pods = {name: count for name, count in entry.pods.items() if count}
        entry.indices = {name: indices for name, indices in entry.indices.items() if indices}
    return {epoch: e for epoch, e in entries.items() if e.pods or e.indices or e.role == SCALE_OUT}


def _overlong(replica: Replica, step: Step, target: Entry) -> str:
    names = (
        replica.assignment.name_of(
            GangId(
                target.id, c.place.template.name if isinstance(c.place, Group) else "", piece.group_replica
            )
        )
        for c, pieces in step.takes
        for piece in pieces
    )
    return next((name for name in names if len(name) > LONGEST_GANG_NAME), "")
