"""A removed role waits for the roles that the same edit has added, so that a rename loses no service."""

import math
from heapq import nsmallest
from typing import NamedTuple

from grove_operator.model.shape import Role, Shape
from grove_operator.plan.layout.components import Clique, Component, Group
from grove_operator.plan.layout.loads import serving_since
from grove_operator.plan.layout.partition import partition_of, receivers
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, history, read_revision
from grove_operator.plan.layout.units import cannot_create_pods, units_of

_LONGEST_WAIT_FOR_THE_REST = 600.0
"""Once a new role has its minimum, its other units have this long to load before the old role goes anyway."""


class Awaited(NamedTuple):
    role: Role
    until: float
    """When it will have taken over if nothing changes. Infinite while it lacks its minimum."""


def awaited_successor(replica: Replica, removed: Role, revision: Revision, now: float) -> Awaited | None:
    """Returns a role that has yet to take over from a removed one."""
    by_role = {each.role: each for each in replica.components()}
    for role in sorted(_successors(replica, removed)):
        component = by_role.get(role)
        if now < (until := _takes_over_at(replica, component, revision, now) if component else math.inf):
            return Awaited(role, until)
    return None


def awaits_promotion(replica: Replica, removed: Role, revision: Revision) -> bool:
    """Says whether a partition holds units of a role that takes over from a removed one."""
    successors = _successors(replica, removed)
    return any(
        unit.is_held
        for each in replica.components()
        if each.role in successors and partition_of(replica, each)
        for unit in units_of(replica, each, revision)
    )


def awaited_by_members(replica: Replica, group: Group, revision: Revision, now: float) -> Awaited | None:
    """Returns a role for which the group's update waits, because that update drops a member.

    Under Coherent another group gains the member in the very step that drops it, so only added roles are waited for.
    """
    found = (
        Awaited(each.role, _takes_over_at(replica, each, revision, now))
        for each in receivers(replica, group)
        if each.role in replica.roles.added or not replica.pcs.is_coherent
    )
    return next((each for each in found if now < each.until), None)


def _successors(replica: Replica, removed: Role) -> set[Role]:
    """Returns the roles that the edit has added, and the groups that it has given a new member.

    If there are none, or a later edit has removed one again, all that has been added since counts. So does an earlier
    edit's role that a pause or a partition has held back until the removal.
    """
    stored = ((each.created, read_revision(each).shape) for each in history(replica.snapshot, replica.pcs))
    shapes, newest = [(created, shape) for created, shape in stored if shape], replica.template.shape
    last = max((place for place, (_, shape) in enumerate(shapes) if removed in shape.roles), default=None)
    if last is None:
        return {each.role for each in replica.components() if not each.is_removed}
    (_, before), (removed_at, after) = [*shapes, (math.inf, newest)][last : last + 2]
    same_edit = _gained(before, after)
    held_back = (
        each.role
        for each in replica.components()
        if each.role in replica.roles.added & before.roles
        and (each.live is None or each.live.created >= removed_at)
    )
    return (same_edit if same_edit and same_edit <= newest.roles else _gained(before, newest)).union(
        held_back
    )


def _gained(before: Shape, after: Shape) -> set[Role]:
    grown = (
        name
        for name, members in after.members.items()
        if members.keys() - before.members.get(name, {}).keys()
    )
    return {*(after.roles - before.roles), *(Role(name, is_group=True) for name in grown)}


def _takes_over_at(replica: Replica, component: Component, revision: Revision, now: float) -> float:
    """Returns when the component has its minimum available, and no more of its units are about to be."""
    if component.live is None or component.limit_error:
        return math.inf
    config, units = component.rolling_update, units_of(replica, component, revision)
    current = [unit for unit in units if not unit.is_old and not unit.is_held]
    available_at = max(
        nsmallest(component.needed, (unit.available_at(config) for unit in current)), default=-math.inf
    )
    if len(current) < component.needed or now < available_at:
        return available_at if len(current) >= component.needed else math.inf
    is_refused = isinstance(component, Clique) and cannot_create_pods(replica, component)
    is_starting = (len(units) < component.size and not is_refused) or any(
        unit.ready_since is None and not (unit.is_unschedulable or unit.was_ready or unit.has_failed)
        for unit in current
    )
    return _serving_since(replica, component) + _LONGEST_WAIT_FOR_THE_REST if is_starting else available_at


def _serving_since(replica: Replica, component: Component) -> float:
    if isinstance(component, Clique):
        return serving_since(replica, [component])
    times = (serving_since(replica, replica.members(component, index)) for index in component.indices)
    return max(nsmallest(component.needed, times))
