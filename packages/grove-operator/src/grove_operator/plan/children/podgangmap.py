"""Keeps a replica's PodGangMap in step with its gangs. A replica whose gangs all have the default names has no map."""

from dataclasses import replace

from grove_api import kinds, labels
from grove_operator.model.actions import Action, Cause, Delete
from grove_operator.plan.children.converge import DesiredObject, converge, nothing
from grove_operator.plan.layout.anchor_shares import pods_by_epoch, shares_of
from grove_operator.plan.layout.child_labels import identity
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.gang_assignment import ANCHOR, BASE, SCALE_OUT, SCALED, TAIL, Entry, EntryId
from grove_operator.plan.layout.health import is_serving, reported_ready_pods
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.unit_revisions import has_old, is_old
from grove_operator.plan.layout.update_state import is_abandoned_anchor, is_of_this_update

Entries = dict[int, Entry]

MAP_ERROR = "ERR_SYNC_PODGANGMAP"


def current_entries(replica: Replica, revision: Revision, *, without: int | None = None) -> Entries:
    """Returns entries that say which gang each part of the replica is in, or is moving to.

    The caller may change them. What is moving to the epoch `without` is listed where it is now.
    """
    assignment = replica.assignment
    entries: Entries = {}

    def entry_for(entry_id: EntryId, gang: str = "") -> Entry:
        if entry_id.epoch not in entries:
            listed = assignment.entries.get(entry_id.epoch)
            entries[entry_id.epoch] = (
                replace(listed, pods={}, indices={})
                if listed and listed.id == entry_id
                else _found(replica, revision, entry_id, gang)
            )
        return entries[entry_id.epoch]

    for clique in replica.standalones():
        for epoch, size in _shares_without(replica, clique, without).items():
            if size:
                gang = f"{replica.base_name}-{epoch}"
                entry_for(EntryId(epoch, is_scaled=False), gang).pods[clique.template.name] = size
    for key, group in replica.groups.items():
        for index in (*group.indices, *group.surge_indices):
            members = replica.members(group, index)
            entry_id = (
                replica.assignment.intended(group.template, index).entry
                if is_moving(replica, group, members, revision)
                else members[0].entry
            )
            entry_id = members[0].entry if entry_id.epoch == without else entry_id
            entry_for(entry_id, members[0].gang).indices.setdefault(key, set()).add(index)
    newest = [epoch for epoch, entry in sorted(entries.items()) if entry.role == ANCHOR][-1:]
    if newest and assignment.scale_out.epoch > SCALED:
        entry_for(assignment.scale_out)
    if not has_old(replica, revision):
        for entry in entries.values():
            entry.generation_hash = revision.generation_hash
            if entry.role == SCALE_OUT and not entries.keys() >= set(entry.depends_on):
                entry.depends_on = newest
    return entries


def _shares_without(replica: Replica, clique: Clique, without: int | None) -> dict[int, int]:
    """Returns the clique's shares by epoch. If one is in the anchor `without`, they follow the pods that exist."""
    shares = shares_of(replica, clique)
    if without not in shares:
        return shares
    return {epoch: len(pods) for epoch, pods in pods_by_epoch(replica, clique).items()}


def is_moving(replica: Replica, group: Group, members: list[Clique], revision: Revision) -> bool:
    """Says whether a step has moved this group replica to another gang, and its recreation has not begun yet."""
    first = members[0]
    entry = replica.assignment.listing(group.template, first.group_replica)
    return (
        is_of_this_update(replica, entry)
        and replica.assignment.intended(group.template, first.group_replica).entry != first.entry
        and (
            is_abandoned_anchor(replica, first.entry)
            or any(is_old(replica, member, revision) for member in members)
            or not is_serving(replica, members, reported_ready_pods)
        )
    )


def write_map(replica: Replica, entries: Entries) -> Action | None:
    """Returns the write that stores these entries, or that deletes a map which is not needed any more."""
    snapshot, pcs = replica.snapshot, replica.pcs
    cause, live = Cause(pcs, MAP_ERROR), snapshot.cache[kinds.GANG_MAP].child(pcs, replica.base_name)
    if not any(epoch > SCALED and (entry.pods or entry.indices) for epoch, entry in entries.items()):
        return Delete(resource=kinds.GANG_MAP, cause=cause, record=live) if live else None
    desired = DesiredObject(
        resource=kinds.GANG_MAP,
        name=replica.base_name,
        labels=identity(pcs.name, labels.Component.POD_GANG_MAP, replica.base_name, replica.index),
        spec={"podCliqueSetReplicaIndex": replica.index},
        strips_label=nothing,
    )
    # An inherited map may spell the same entries differently.
    if live is None or entries != replica.assignment.entries:
        desired.spec["entries"] = [entry.as_json() for _, entry in sorted(entries.items())]
    return converge(snapshot, desired, cause)


def _found(replica: Replica, revision: Revision, entry_id: EntryId, gang: str) -> Entry:
    """Makes an entry for a gang that the map lacks: one with a default name, or one from a map that was lost."""
    live = replica.live_gang(gang)
    marks = live.labels if live else {}
    role = (
        ANCHOR if not entry_id.is_scaled else SCALE_OUT if marks.get(labels.GANG_ROLE) == SCALE_OUT else TAIL
    )
    depends_on = [BASE] if entry_id.epoch == SCALED else []
    return Entry(
        entry_id.epoch,
        role,
        marks.get(labels.GENERATION_HASH) or _earlier_hash(replica, revision),
        depends_on,
    )


def _earlier_hash(replica: Replica, revision: Revision) -> str:
    children = (
        *(clique.live for clique in replica.standalones()),
        *(g.live for g in replica.groups.values()),
    )
    reached = (live.status.current_pod_clique_set_generation_hash for live in children if live)
    return next((found for found in reached if found and found != revision.generation_hash), "unknown")
