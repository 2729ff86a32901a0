"""Deletes all cliques of a set replica or a group replica, and creates them again at their live sizes.

That takes many writes, so it begins with a single one: an entry in the owner's `status.recreations`, which has a
random token. From then on each clique of that replica without the token is marked for deletion, and each new clique
gets the token. So a restart at any point neither spares a clique nor deletes one twice.
"""

from collections.abc import Iterable, Mapping
from random import Random

import msgspec

from grove_api import kinds
from grove_operator.model.actions import Blocked, Cause, Delete, Event, Patch, Plan, merge_patch
from grove_operator.model.records import Object, ScalingGroup
from grove_operator.model.statuses import Recreation, RetainedSize
from grove_operator.model.template import Json
from grove_operator.plan.layout.components import Clique, Gang, Group
from grove_operator.plan.layout.gangs import newest_anchor
from grove_operator.plan.layout.limits import LIMIT_EXCEEDED
from grove_operator.plan.layout.owner_mapping import scaled_gang_key
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import scheduler_of
from grove_operator.plan.layout.sizes import applied_size

TERMINATING = "GangTerminationInProgress"
"""The type of the condition that a group has while its set replica is recreated."""


def can_recreate(plan: Plan, replica: Replica, anchors: list[Gang]) -> bool:
    """Says whether the replica's scheduler is enabled and the limits allow its template. If not, the plan says so."""
    if why := replica.limiter.why_unbuildable:
        cause, description = Cause(replica.pcs, LIMIT_EXCEEDED), f"no replica is recreated: {why}"
        plan.add(Blocked(resource=kinds.SET, cause=cause, name="template", description=description))
        return False
    return scheduler_of(replica, newest_anchor(replica, anchors)).is_enabled


def begin(reason: str, cliques: Iterable[Clique], random: Random) -> Recreation:
    """Returns a new entry for these cliques. The recreation starts once `record` has stored it."""
    sizes = {clique.name: size for clique in cliques if (size := _retained(clique))}
    return Recreation(token=f"{random.getrandbits(48):012x}", reason=reason, sizes=sizes)


def record(
    owner: Object, entries: Mapping[int, Recreation | Json | None], event: Event | None = None
) -> Patch | None:
    """Returns the status patch that adds, amends or removes entries, by replica index.

    Only the replica's own key writes its entry, so the patch needs no resourceVersion precondition.
    """
    if not entries:
        return None
    body = {
        "status": {
            "recreations": {str(index): msgspec.to_builtins(entry) for index, entry in entries.items()}
        }
    }
    cause = Cause(owner, "ERR_RECORD_RECREATION")
    return Patch(
        resource=owner.resource, cause=cause, record=owner, body=body, subresource="status", event=event
    )


def delete_marked(replica: Replica, clique: Clique) -> Delete | None:
    """Returns the delete of a clique that is marked for deletion, once the entries have its present size."""
    if not clique.marked_for_deletion or any(
        entry.sizes.get(clique.name) != _retained(clique) for entry in clique.recreations
    ):
        return None
    if replica.recreation is None and clique.group and clique.group.live:
        cause = Cause(clique.group.live, "ERR_DELETE_PODCLIQUE", "PodCliqueScalingGroupReplicaDelete")
    else:
        cause = Cause(replica.pcs, "ERR_DELETE_PCS_REPLICA", "PodCliqueSetReplicaDelete")
    return Delete(resource=kinds.CLIQUE, cause=cause, record=clique.marked_for_deletion)


def plan_recreations(plan: Plan, replica: Replica) -> None:
    """Keeps the sizes in the replica's entries up to date, and removes each entry once all its cliques are new."""
    if replica.recreation:
        # The entry stays until each group has shown the termination in its own status.
        noted = all(group.live and _has_noted(group.live) for group in replica.groups.values())
        may_end = noted and not replica.cache[kinds.GANG_MAP].child(replica.pcs, replica.base_name)
        change = _follow(plan, replica, replica.recreation, list(replica.cliques()), may_end=may_end)
        if change != {}:
            plan.add(record(replica.pcs, {replica.index: change}))
    for group in replica.groups.values():
        if group.live and group.live.status.recreations:
            plan.add(record(group.live, _follow_group(plan, replica, group, group.live)))


def _has_noted(group: ScalingGroup) -> bool:
    return bool(group.status.condition(TERMINATING).status) and not group.status.established_at


def _follow_group(plan: Plan, replica: Replica, group: Group, live: ScalingGroup) -> dict[int, Json | None]:
    changes = {}
    for key, entry in live.status.recreations.items():
        index = int(key)
        if group.is_desired(index):
            changes[index] = _follow(plan, replica, entry, replica.members(group, index), may_end=True)
        elif not replica.cache.cliques.children(live, index):
            changes[index] = None
    return {index: change for index, change in changes.items() if change != {}}


def _follow(
    plan: Plan, replica: Replica, entry: Recreation, cliques: list[Clique], *, may_end: bool
) -> Json | None:
    """Returns the merge patch for one entry. None removes the entry, and an empty patch leaves it as it is."""
    pending = [clique for clique in cliques if clique.live is None]
    plan.enqueue += [
        scaled_gang_key(replica, c.group, c.group_replica) for c in pending if c.group and c.is_scaled
    ]
    if may_end and not pending:
        return None
    retained = {clique.name: _retained(clique) for clique in pending if clique.marked_for_deletion}
    sizes = merge_patch(msgspec.to_builtins(entry.sizes), msgspec.to_builtins(retained))
    return {"sizes": sizes} if sizes else {}


def _retained(clique: Clique) -> RetainedSize | None:
    """Returns the size at which the clique should come back, or None if that is the template's size."""
    stored, in_template = clique.live or clique.marked_for_deletion, clique.template.replicas
    if clique.unsuspended_size == in_template:
        return None
    applied = applied_size(stored) if stored else None
    return RetainedSize(
        replicas=clique.unsuspended_size, template_replicas=in_template if applied is None else applied
    )
