"""Which set replicas an update leaves on the old revision, and why an update with nothing to do has not ended."""

from itertools import chain, islice

from grove_operator.model.statuses import SetProgress
from grove_operator.model.template import CliqueTemplate, GroupTemplate, Template
from grove_operator.plan.layout.components import Component
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.index_ranges import index_set
from grove_operator.plan.layout.indices import DesiredReplicas, live_indices
from grove_operator.plan.layout.joining import awaits_room
from grove_operator.plan.layout.partition import partition_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, revision_named
from grove_operator.plan.layout.roles import live_roles
from grove_operator.plan.layout.successors import awaited_successor, awaits_promotion
from grove_operator.plan.layout.unit_revisions import has_old, roles_updated_since
from grove_operator.plan.layout.units import is_at_partition, units_of
from grove_operator.plan.layout.update_state import is_held
from grove_operator.plan.policies.removed_roles import removed_roles


def replicas_to_hold(replicas: DesiredReplicas, revision: Revision, progress: SetProgress) -> list[int]:
    """Returns the replicas that `updateStrategy.partition` or a pause keeps as they are, roles included.

    Those that are held already stay so. Next come those that the update has yet to reach, and then those that a
    scale-out is about to add. Where there is a choice, those that an earlier edit has changed least come first, and
    then the lowest. The one being updated is never held, and an undo holds none.
    """
    snapshot, pcs = replicas.snapshot, replicas.pcs
    count = len(replicas) if pcs.is_paused else pcs.partition
    if not count or progress.from_generation_hash == revision.generation_hash:
        return []
    stable, before = (
        revision_named(snapshot, pcs, progress.from_generation_hash),
        index_set(progress.held_replicas),
    )
    roles = stable.shape.roles if stable and stable.shape else replicas.template.shape.roles
    held = sorted(before & replicas.indices)

    def is_unreached(replica: Replica) -> bool:
        has_old_roles = live_roles(snapshot, pcs, replica.index) == roles != replicas.template.shape.roles
        return has_old_roles or has_old(replica, revision) or _is_idle(replica)

    def updated_roles(index: int) -> int:
        return roles_updated_since(replicas.at(index), stable)

    if len(held) == count:
        return held
    if len(held) > count:
        return sorted(sorted(held, key=updated_roles)[:count])
    others = sorted(replicas.indices - before - {progress.replica_index})
    existing = live_indices(snapshot, pcs)
    unreached = (index for index in others if index in existing and is_unreached(replicas.at(index)))
    new = (index for index in others if index not in existing)
    return sorted((*held, *islice(chain(sorted(unreached, key=updated_roles), new), count - len(held))))


def why_held(replicas: DesiredReplicas, revision: Revision, progress: SetProgress) -> str:
    """Says which partition holds the update, if one does.

    That includes one of something that is scaled to 0, or what wakes up would all get the new revision.
    """
    pcs = replicas.pcs
    if progress.from_generation_hash == revision.generation_hash:
        return ""
    if pcs.partition and (progress.held_replicas or not pcs.replicas):
        count = len(index_set(progress.held_replicas))
        return f"updateStrategy.partition keeps {count} of {pcs.replicas} replicas on the old revision"
    if not has_partitions(replicas.template):
        return ""
    for replica in replicas if replicas else [replicas.at(0)]:
        for component in replica.components():
            if why := why_component_is_held(replica, component, revision):
                return f"in {component.name} {why}"
    return ""


def has_partitions(template: Template) -> bool:
    parts: list[CliqueTemplate | GroupTemplate] = [*template.standalones, *template.groups.values()]
    return any(each.rolling_update.has_partition for each in parts)


def why_component_is_held(replica: Replica, component: Component, revision: Revision) -> str:
    """Says that a standalone clique or a group has been updated as far as its partition allows, if it has."""
    if not partition_of(replica, component):
        return ""
    if not component.size or replica.pcs.is_suspended or not replica.pcs.replicas:
        return "rollingUpdate.partition will keep pods on the old revision once there are pods again"
    if not is_at_partition(replica, component, revision):
        return ""
    held = sum(unit.is_held for unit in units_of(replica, component, revision))
    noun = "replicas" if component.role.is_group else "pods"
    return f"rollingUpdate.partition keeps {held} of {component.size} {noun} on the old revision"


def why_roles_change(replicas: DesiredReplicas, revision: Revision, now: float) -> str:
    """Says which added role is not scheduled yet, or which removed one is still there, if any is."""
    for replica in replicas:
        if is_held(replicas.pcs, replica.index):
            continue
        for role in removed_roles(replica):
            if awaits_promotion(replica, role, revision):
                continue
            name = f"{replica.base_name}-{role.name}"
            if awaited := awaited_successor(replica, role, revision, now):
                return (
                    f"{name} is removed once {replica.base_name}-{awaited.role.name} is available "
                    "(if both do not fit, scale the old one down or delete it)"
                )
            return f"{name} is being removed"
        for component in replica.components() if replica.roles.added else ():
            if component.size and not replica.pcs.is_suspended and awaits_room(replica, component):
                return f"{component.name} has been added, and is not scheduled yet"
    return ""


def _is_idle(replica: Replica) -> bool:
    return not any(health_of(replica, clique).active for clique in replica.cliques())
