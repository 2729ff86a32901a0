"""Deletes all cliques of a set replica or a group replica, and creates them again at their live sizes.

That takes many writes. The gate first stores an entry with a random token in the owner's `status.recreations`, and
then deletes the entry's first clique. From then on each clique of that replica without the token is marked for
deletion, and each new clique gets the token. So a restart at any point neither spares a clique nor deletes one twice.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from random import Random

import msgspec

from grove_api import kinds
from grove_operator.model.actions import Cause, Event, Patch, Plan, merge_patch
from grove_operator.model.records import Object, PodClique, PodCliqueSet, ScalingGroup
from grove_operator.model.statuses import Recreation, RetainedSize
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.owner_mapping import scaled_gang_key
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.roles import dropped_members
from grove_operator.plan.layout.sizes import applied_size
from grove_operator.plan.layout.unit_revisions import pod_hashes
from grove_operator.runtime.json_types import Json

TERMINATING = "GangTerminationInProgress"
"""The type of the condition that a group has while its set replica is recreated."""


def new_entry(
    replica: Replica, reason: str, cliques: Collection[Clique], first: PodClique | None, random: Random
) -> Recreation:
    """Returns the entry for a recreation of these cliques, which begins when `first` is deleted."""
    sizes = {clique.name: size for clique in cliques if (size := _retained(clique))}
    # The hashes are recorded outside an update too, since one may begin before the new pods exist.
    hashes = {
        clique.name: pod_hashes(replica, clique) or {clique.live.template_hash: clique.size}
        for clique in cliques
        if not clique.group and clique.live and clique.size
    }
    first_clique = f"{first.name}/{first.uid}" if first else ""
    return Recreation(
        token=f"{random.getrandbits(48):012x}",
        reason=reason,
        sizes=sizes,
        pod_template_hashes=hashes,
        first_clique=first_clique,
    )


def record_new(
    owner: PodCliqueSet | ScalingGroup, entries: Mapping[int, Recreation], event: Event | None, more: Json
) -> Patch:
    """Returns the status patch that stores new entries, in place of any at these indices that never began.

    `more` is patched into the status by the same write.
    """
    stored = msgspec.to_builtins(owner.status.recreations)
    changes = merge_patch(
        stored, {str(index): msgspec.to_builtins(entry) for index, entry in entries.items()}
    )
    return replace(_patch(owner, {"recreations": changes} | _uncounted(owner, entries) | more), event=event)


def discard(owner: PodCliqueSet | ScalingGroup, indices: Collection[int]) -> Patch | None:
    """Returns the status patch that removes entries which never began."""
    if not indices:
        return None
    return _patch(owner, {"recreations": dict.fromkeys(map(str, indices))} | _uncounted(owner, indices))


def has_size_on_record(clique: Clique) -> bool:
    """Says whether the entries have the clique's present size, so that it can be deleted without losing that."""
    return all(entry.sizes.get(clique.name) == _retained(clique) for entry in clique.recreations)


def record(owner: Object, changes: Mapping[int, Json | None]) -> Patch | None:
    """Returns the status patch that amends or removes entries, by replica index."""
    return (
        _patch(owner, {"recreations": {str(index): change for index, change in changes.items()}})
        if changes
        else None
    )


def plan_recreations(plan: Plan, replica: Replica) -> None:
    """Keeps the sizes in the replica's entries up to date, and removes each entry once all its cliques are new."""
    if replica.recreation:
        # The entry stays until each group has shown the termination in its own status.
        noted = all(group.live and _has_noted(group.live) for group in replica.groups.values())
        has_map = replica.cache[kinds.GANG_MAP].child(replica.pcs, replica.base_name)
        may_end = noted and not (has_map and replica.assignment.is_reset)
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
        if replica.cache.recreation(live, index) is None:
            continue
        if group.is_desired(index):
            changes[index] = _follow(plan, replica, entry, replica.members(group, index), may_end=True)
        elif not replica.cache.cliques.children(live, index):
            changes[index] = None
    return {index: change for index, change in changes.items() if change != {}}


def _follow(
    plan: Plan, replica: Replica, entry: Recreation, cliques: list[Clique], *, may_end: bool
) -> Json | None:
    """Returns the merge patch for one entry. None removes the entry, and an empty patch leaves it as it is."""
    pending = [clique for clique in cliques if clique.live is None or _has_dropped_members(replica, clique)]
    plan.enqueue += [
        scaled_gang_key(replica, c.group, c.group_replica) for c in pending if c.group and c.is_scaled
    ]
    if may_end and not pending:
        return None
    retained = {clique.name: _retained(clique) for clique in pending if clique.marked_for_deletion}
    sizes = merge_patch(msgspec.to_builtins(entry.sizes), msgspec.to_builtins(retained))
    return {"sizes": sizes} if sizes else {}


def _has_dropped_members(replica: Replica, clique: Clique) -> bool:
    group = clique.group
    return group is not None and bool(
        dropped_members(replica, group, replica.members(group, clique.group_replica))
    )


def _retained(clique: Clique) -> RetainedSize | None:
    """Returns the size at which the clique should come back, or None if that is the template's size."""
    stored, in_template = clique.live or clique.marked_for_deletion, clique.template.replicas
    applied = applied_size(stored) if stored else None
    retained = RetainedSize(
        replicas=clique.unsuspended_size, template_replicas=in_template if applied is None else applied
    )
    return None if retained.replicas == retained.template_replicas == in_template else retained


def _patch(owner: Object, status: Json) -> Patch:
    """Returns a patch of the owner's status.

    Only a replica's own key writes its entry, so the patch needs no resourceVersion precondition.
    """
    cause = Cause(owner, "ERR_RECORD_RECREATION")
    return Patch(
        resource=owner.resource, cause=cause, record=owner, body={"status": status}, subresource="status"
    )


def _uncounted(owner: PodCliqueSet | ScalingGroup, indices: Iterable[int]) -> Json:
    """Returns the part of a patch that takes the stored entries at these indices off the rate limit's count."""
    tokens = (entry.token for index in indices if (entry := owner.status.recreations.get(str(index))))
    counted = [token for token in tokens if token in owner.status.recent_terminations]
    return {"recentTerminations": dict.fromkeys(counted)} if counted else {}
