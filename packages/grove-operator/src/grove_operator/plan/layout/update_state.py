"""Whose turn it is, as the statuses record it."""

from grove_operator.model.records import Object, PodCliqueSet
from grove_operator.plan.disruption.rate_limit import holds_updates
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.policies.rolling_update.step import Turn


def selected_replica(pcs: PodCliqueSet) -> int | None:
    if pcs.updates_on_delete or not pcs.is_updating:
        return None
    index: int | None = next(
        (entry["replicaIndex"] for entry in pcs.progress.get("currentlyUpdating") or ()), None
    )
    return index


def turn_of(replica: Replica, child: Object, revision: Revision) -> Turn:
    """A child takes no step before its open progress is on record: that is what suspends gang termination."""
    if selected_replica(replica.pcs) != replica.index:
        return Turn.NONE
    is_on_record = (
        child.is_updating and child.progress.get("podCliqueSetGenerationHash") == revision.generation_hash
    )
    is_held = holds_updates(replica.snapshot, replica.pcs) or replica.pcs.is_suspended or replica.recreation
    return Turn.GO if is_on_record and not is_held else Turn.WAIT


def own_turn_of(replica: Replica, child: Object, revision: Revision) -> Turn:
    """For the steps that a child takes by itself. A Coherent update has none."""
    return Turn.NONE if replica.pcs.is_coherent else turn_of(replica, child, revision)
