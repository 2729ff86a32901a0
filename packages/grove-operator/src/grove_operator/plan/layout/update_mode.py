"""Whether a clique or group may take a step of an update now."""

from enum import Enum, auto

from grove_operator.model.records import LiveComponent
from grove_operator.plan.layout.health import health_of, is_serving
from grove_operator.plan.layout.index_ranges import index_set
from grove_operator.plan.layout.misplaced import new_constraints
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, stable_revision
from grove_operator.plan.layout.unit_revisions import has_old, roles_updated_since
from grove_operator.plan.layout.update_state import (
    is_of_this_update,
    is_updating_to,
    pause_reason,
    selected_replica,
)


class UpdateMode(Enum):
    """Whether a clique or group may take a step of an update now."""

    NONE = auto()
    """No update is running in its replica. Surge units that an earlier one left are still removed."""
    WAITING = auto()
    """The update is paused or halted, the partition may yet hold the replica, or the progress is not stored yet."""
    RUNNING = auto()


def update_mode(replica: Replica, child: LiveComponent, revision: Revision) -> UpdateMode:
    """Says whether a clique or group may take a step now.

    It takes none before its own status records the running update, so that gang termination knows of it.
    """
    if selected_replica(replica.pcs) != replica.index:
        return UpdateMode.NONE
    is_on_record = is_updating_to(child, revision)
    is_blocked = pause_reason(replica.snapshot, replica.pcs) or replica.pcs.is_suspended or replica.recreation
    return (
        UpdateMode.RUNNING
        if is_on_record and not (is_blocked or awaits_hold(replica, revision))
        else UpdateMode.WAITING
    )


def rolling_update_mode(replica: Replica, child: LiveComponent, revision: Revision) -> UpdateMode:
    """Is like `update_mode`, for the steps that a component takes by itself. Under Coherent it takes none."""
    return UpdateMode.NONE if replica.pcs.is_coherent else update_mode(replica, child, revision)


def awaits_hold(replica: Replica, revision: Revision) -> bool:
    """Says whether the set holds fewer replicas than its partition, and may yet hold this one although it is selected.

    The replica takes no first step meanwhile, or it could be held with half of its pods replaced.
    """
    pcs = replica.pcs

    def compute() -> bool:
        stable = stable_revision(replica.snapshot, pcs)
        return (
            stable is not None
            and stable.generation_hash != revision.generation_hash
            and not any(is_of_this_update(replica, entry) for entry in replica.assignment.entries.values())
            and is_undisturbed(replica)
            and has_old(replica, revision)
        )

    return len(index_set(pcs.held_replicas)) < pcs.partition and replica.memoized(awaits_hold, compute)


def is_undisturbed(replica: Replica) -> bool:
    """Says whether the replica serves with all of its pods, and has only the revision from which the update began.

    Roles that the edit adds or removes do not count, since every replica gets those changes without waiting its turn.
    Nothing shows whether a pod has moved for a new topology constraint, so such an update may have begun.
    """
    stable, added = stable_revision(replica.snapshot, replica.pcs), replica.roles.added
    cliques = [each for each in replica.cliques() if each.role not in added and not each.is_removed]
    return (
        stable is not None
        and all(health_of(replica, clique).active >= clique.size for clique in cliques)
        and is_serving(replica, cliques)
        and not roles_updated_since(replica, stable, added)
        and not new_constraints(replica)
    )
