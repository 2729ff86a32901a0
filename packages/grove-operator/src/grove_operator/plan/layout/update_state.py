"""Whose turn it is, as the statuses record it."""

from grove_operator.model.keys import SetKey
from grove_operator.model.records import LiveComponent, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.policies.rolling_update.step import Turn

UPDATING = "UpdateInProgress"
"""The type of the condition that describes an update."""
PAUSED, HALTED = "Paused", "Halted"


def selected_replica(pcs: PodCliqueSet) -> int | None:
    progress = pcs.status.update_progress
    return progress.replica_index if progress and pcs.is_updating and not pcs.updates_on_delete else None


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


def update_hold(snapshot: Snapshot, pcs: PodCliqueSet) -> str:
    """Returns `PAUSED` or `HALTED` if that keeps the set's update from deleting anything, and else nothing."""
    return PAUSED if pcs.is_paused else HALTED if snapshot.config.brakes.halt else ""


def turn_of(replica: Replica, child: LiveComponent, revision: Revision) -> Turn:
    """A child takes no step before its open progress is on record: that is what suspends gang termination."""
    if selected_replica(replica.pcs) != replica.index:
        return Turn.NONE
    is_on_record = is_updating_to(child, revision)
    is_held = update_hold(replica.snapshot, replica.pcs) or replica.pcs.is_suspended or replica.recreation
    return Turn.GO if is_on_record and not is_held else Turn.WAIT


def own_turn_of(replica: Replica, child: LiveComponent, revision: Revision) -> Turn:
    """For the steps that a child takes by itself. A Coherent update has none."""
    return Turn.NONE if replica.pcs.is_coherent else turn_of(replica, child, revision)
