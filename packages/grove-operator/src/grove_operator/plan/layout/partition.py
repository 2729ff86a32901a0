"""`rollingUpdate.partition`: how many units of a standalone clique or a group an update leaves on the old revision."""

from __future__ import annotations

from typing import TYPE_CHECKING

from grove_operator.plan.layout.components import Component, Group
from grove_operator.plan.layout.revisions import Revision, revision_named, stable_revision
from grove_operator.plan.layout.update_state import remembers_revisions

if TYPE_CHECKING:
    from grove_operator.plan.layout.replica import Replica


def partition_of(replica: Replica, component: Component) -> int:
    """Returns how many old units the running update keeps. A percentage of no units counts as of one.

    It keeps none where it leads back to what the component began with, so that an undo takes the canary away.
    """
    spec = component.template.rolling_update
    if spec.partition is None or component.is_removed or not remembers_revisions(replica):
        return 0
    snapshot, pcs = replica.snapshot, replica.pcs
    stable, target = (
        stable_revision(snapshot, pcs),
        revision_named(snapshot, pcs, pcs.status.current_generation_hash),
    )
    if stable and target and not _differs(component, stable, target):
        return 0
    return component.rolling_update.partition or int(spec.has_partition)


def _differs(component: Component, stable: Revision, target: Revision) -> bool:
    """Says whether the component is in both revisions, and may have to be replaced to get from one to the other."""
    cliques = component.template.cliques if isinstance(component, Group) else (component.template,)
    if stable.shape and target.shape:
        if component.role not in stable.shape.roles:
            return False
        key, before, after = component.template.name, stable.shape, target.shape
        if component.role.is_group and [*before.members[key].items()] != [
            *after.members.get(key, {}).items()
        ]:
            return True
        scopes = (None, component.role, *(each.role for each in cliques))
        if any(after.required.get(scope) not in (None, before.required.get(scope)) for scope in scopes):
            return True
    return any(stable.current(each)[-1] not in target.current(each) for each in cliques)
