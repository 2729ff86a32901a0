"""Whether a clique or group may take a step of an update now."""

from enum import Enum, auto

from grove_operator.model.records import LiveComponent
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.update_state import is_updating_to, pause_reason, selected_replica


class UpdateMode(Enum):
    """Whether a clique or group may take a step of an update now."""

    NONE = auto()
    """No update is running in its replica. Surge units that an earlier one left are still removed."""
    WAITING = auto()
    """The update is paused or halted, or the component's own progress is not stored yet."""
    RUNNING = auto()


def update_mode(replica: Replica, child: LiveComponent, revision: Revision) -> UpdateMode:
    """Says whether a clique or group may take a step now.

    It takes none before its own status records the running update, so that gang termination knows of it.
    """
    if selected_replica(replica.pcs) != replica.index:
        return UpdateMode.NONE
    is_on_record = is_updating_to(child, revision)
    is_blocked = pause_reason(replica.snapshot, replica.pcs) or replica.pcs.is_suspended or replica.recreation
    return UpdateMode.RUNNING if is_on_record and not is_blocked else UpdateMode.WAITING


def rolling_update_mode(replica: Replica, child: LiveComponent, revision: Revision) -> UpdateMode:
    """Is like `update_mode`, for the steps that a component takes by itself. Under Coherent it takes none."""
    return UpdateMode.NONE if replica.pcs.is_coherent else update_mode(replica, child, revision)
