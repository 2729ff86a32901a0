"""`rollingUpdate.partition`: how many units of a standalone clique or a group an update leaves on the old revision."""

from __future__ import annotations

from itertools import takewhile
from typing import TYPE_CHECKING

from grove_operator.plan.layout.components import Clique, Component, Group
from grove_operator.plan.layout.revisions import (
    Revision,
    history,
    read_revision,
    revision_named,
    stable_revision,
)
from grove_operator.plan.layout.update_state import remembers_revisions

if TYPE_CHECKING:
    from grove_operator.plan.layout.replica import Replica


def partition_of(replica: Replica, component: Component) -> int:
    """Returns how many old units the running update keeps. A percentage of no units counts as of one.

    It keeps none where it leads back to what the component began with, so that an undo takes the canary away. A group
    keeps all while a role that takes over one of its members is at a canary.
    """
    if component.is_removed or not remembers_revisions(replica):
        return 0
    if isinstance(component, Group) and any(
        _own_partition(replica, each) for each in receivers(replica, component)
    ):
        return max(1, component.size)
    return _own_partition(replica, component)


def stable_revision_of(replica: Replica, component: Component) -> Revision | None:
    """Returns the revision on which a partition keeps units. For a role that the update has added, it is its first."""
    stable = stable_revision(replica.snapshot, replica.pcs)
    if stable is None or component.role not in replica.roles.added:
        return stable
    latest_first = (
        (each.created, read_revision(each)) for each in reversed(history(replica.snapshot, replica.pcs))
    )
    later = [*takewhile(lambda each: each[1].generation_hash != stable.generation_hash, latest_first)]
    with_role = (each for each in reversed(later) if each[1].shape and component.role in each[1].shape.roles)
    return min(with_role, key=lambda each: each[0], default=(0, None))[1]


def stable_labels(replica: Replica, clique: Clique) -> list[str]:
    """Returns the template hashes of the clique's pods on the revision that a partition keeps."""
    stable = stable_revision_of(replica, clique)
    return stable.labels_of(clique.template.name) if stable else []


def receivers(replica: Replica, group: Group) -> list[Component]:
    """Returns the roles that may take over the members which the running update drops from a group.

    Those are the added roles, and the groups that gain such a member and drop none, so that no two wait for each other.
    """
    stable = stable_revision(replica.snapshot, replica.pcs)
    before = stable.shape.members if stable and stable.shape else {}

    def dropped_from(each: Group) -> set[str]:
        return set(before.get(each.template.name, ())).difference(each.template.member_names)

    if not (dropped := dropped_from(group)):
        return []
    return [
        each
        for each in replica.components()
        if each.role in replica.roles.added
        or (
            isinstance(each, Group)
            and dropped.intersection(each.template.member_names)
            and not dropped_from(each)
        )
    ]


def _own_partition(replica: Replica, component: Component) -> int:
    spec, pcs = component.template.rolling_update, replica.pcs
    if spec.partition is None:
        return 0
    stable = stable_revision_of(replica, component)
    target = revision_named(replica.snapshot, pcs, pcs.status.current_generation_hash)
    if stable and target and not _differs(component, stable, target):
        return 0
    return component.rolling_update.partition or int(spec.has_partition)


def _differs(component: Component, stable: Revision, target: Revision) -> bool:
    """Says whether the component may have to be replaced to get from one revision to the other."""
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
        if after.required_since(before).keys() & set(scopes):
            return True
    return any(
        not stable.labels_of(each.name) or stable.current(each)[-1] not in target.current(each)
        for each in cliques
    )
