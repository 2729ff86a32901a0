"""Reads from the statuses which replica is being updated, and how far its update has come."""

from __future__ import annotations

from typing import TYPE_CHECKING

from grove_operator.model.keys import SetKey
from grove_operator.model.records import LiveComponent, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.times import parse_time
from grove_operator.plan.layout.gang_assignment import BASE, SCALE_OUT, Entry, EntryId, GangId
from grove_operator.plan.layout.index_ranges import index_set
from grove_operator.plan.layout.revisions import Revision, revision_named

if TYPE_CHECKING:
    from grove_operator.plan.layout.replica import Replica


UPDATING = "UpdateInProgress"
"""The type of the condition that describes an update."""
PAUSED, HALTED, STALLED = "Paused", "Halted", "ProgressDeadlineExceeded"


def selected_replica(pcs: PodCliqueSet) -> int | None:
    """Returns the index of the set replica that is being updated, if one is."""
    progress = pcs.status.update_progress
    return progress.replica_index if progress and pcs.is_updating and not pcs.updates_on_delete else None


def is_held(pcs: PodCliqueSet, index: int) -> bool:
    """Says whether the set's partition, or a pause, keeps this whole replica on the old revision."""
    return bool(pcs.held_replicas) and index in index_set(pcs.held_replicas)


def remembers_revisions(replica: Replica) -> bool:
    """Says whether a unit that is lost now comes back with the revision that it had."""
    return replica.pcs.is_updating and not replica.pcs.updates_on_delete


def is_updating_to(live: LiveComponent, revision: Revision) -> bool:
    """Says whether the status of a clique or group records a running update to this revision."""
    progress = live.status.update_progress
    return (
        progress is not None
        and live.is_updating
        and progress.pod_clique_set_generation_hash == revision.generation_hash
    )


def has_reconciled_edit(snapshot: Snapshot, pcs: PodCliqueSet, revision: Revision) -> bool:
    """Says whether every key of the set has been reconciled since the set's latest edit.

    Clients trust the children's statuses once the set reports that it is done, so it must not report that earlier.
    """
    is_announced = pcs.status.current_generation_hash == revision.generation_hash
    return is_announced and SetKey(pcs.namespace, pcs.name) not in snapshot.state.unreconciled


def pause_reason(snapshot: Snapshot, pcs: PodCliqueSet) -> str:
    """Returns `PAUSED` or `HALTED` if that keeps the set's update from deleting anything, and else nothing."""
    return PAUSED if pcs.is_paused else HALTED if snapshot.config.brakes.halt else ""


def first_epoch(replica: Replica) -> int | None:
    """Returns the lowest epoch that a step of the running update can have.

    It is None unless a Coherent update has selected this replica.
    """
    pcs = replica.pcs
    if not pcs.is_coherent or selected_replica(pcs) != replica.index:
        return None
    started = pcs.status.update_progress and pcs.status.update_progress.update_started_at
    return int(parse_time(started) if started else pcs.created) * 10**9


def is_of_this_update(replica: Replica, entry: Entry | None) -> bool:
    """Says whether a step of the running Coherent update created this entry."""
    if entry is None or entry.role == SCALE_OUT or (first := first_epoch(replica)) is None:
        return False
    return entry.epoch >= first and entry.generation_hash == replica.pcs.status.current_generation_hash


def is_unfinished_anchor(replica: Replica, entry_id: EntryId) -> bool:
    """Says whether this is an anchor of an earlier edit that has never been ready."""
    entry = replica.assignment.entries.get(entry_id.epoch)
    if entry_id.is_scaled or entry_id.epoch == BASE or is_of_this_update(replica, entry):
        return False
    live = replica.live_gang(replica.assignment.name_of(GangId(entry_id)))
    return live is not None and not live.status.last_ready


def is_abandoned_anchor(replica: Replica, entry_id: EntryId) -> bool:
    """Says whether the anchor is unfinished, and a later edit has changed pods and not only added or removed roles.

    The next anchor replaces all of its units, whether or not they are the broken ones. Otherwise each broken edit would
    cost the healthy roles more of their old units.
    """
    if not is_unfinished_anchor(replica, entry_id):
        return False
    snapshot, pcs, entry = replica.snapshot, replica.pcs, replica.assignment.entries.get(entry_id.epoch)
    earlier = revision_named(snapshot, pcs, entry.generation_hash) if entry else None
    current = revision_named(snapshot, pcs, pcs.status.current_generation_hash)
    if not (earlier and current and current.keeps_pods_of(earlier)):
        return True
    # A removed role may be why it does not fit, and that role's successor may wait for the others in it.
    live = replica.live_gang(replica.assignment.name_of(GangId(entry_id)))
    return not (live and live.status.last_scheduled) and bool(earlier.hashes.keys() - current.hashes.keys())
