"""Turns an object's next status into a patch of what has changed, and says whether that patch may wait."""

import msgspec

from grove_operator.model.actions import Cause, Event, Patch, StatusPatch, merge_patch
from grove_operator.model.records import LiveComponent, Object
from grove_operator.model.statuses import CliqueStatus, ComponentStatus, GroupStatus, SetStatus, Status
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.status.conditions import NewConditions, merged_conditions

STATUS_ERROR = "ERR_UPDATE_STATUS"
_GOOD_CONDITIONS = ("Available", "Scheduled", "Ready")


def status_patch(
    record: Object,
    status: Status,
    conditions: NewConditions,
    now: float,
    *,
    is_settled: bool,
    event: Event | None = None,
) -> StatusPatch | None:
    """Returns the patch that gives `record` this status and these conditions, or None if it has them already.

    `status` is a changed copy of the record's own. `is_settled` says that no further change is expected, so there
    is nothing to gain by waiting.
    """
    before = record.status
    status.conditions = merged_conditions(before, conditions, now)
    stored = msgspec.to_builtins(before)
    change = merge_patch(stored, dict.fromkeys(stored) | msgspec.to_builtins(status))
    if not change:
        return None
    patch = Patch(
        resource=record.resource,
        cause=Cause(record, STATUS_ERROR),
        record=record,
        body={"status": change},
        subresource="status",
        require_version=True,
        event=event,
        new_status=status,
    )
    is_urgent = (
        is_settled or bool(event) or _is_worse(before, status) or _decisive(before) != _decisive(status)
    )
    return StatusPatch(patch, is_urgent)


def all_lost_event(replica: Replica, live: LiveComponent, status: ComponentStatus) -> Event | None:
    """Returns the warning for a clique or group whose next `status` has lost its last scheduled replica."""
    has_lost_all = live.status.scheduled_replicas > 0 and status.scheduled_replicas == 0
    if not has_lost_all or not live.replicas or replica.pcs.is_suspended:
        return None
    return Event("AllScheduledReplicasLost", f"None of the {live.replicas} replicas is scheduled any more")


def _is_worse(before: Status, after: Status) -> bool:
    if (
        isinstance(before, ComponentStatus)
        and isinstance(after, ComponentStatus)
        and before.established_at
        and not after.established_at
    ):
        return True
    has_fallen = any(new < old for old, new in zip(_counts(before), _counts(after), strict=True))
    return has_fallen or any(before.is_true(name) and not after.is_true(name) for name in _GOOD_CONDITIONS)


def _counts(status: Status) -> tuple[int, ...]:
    if isinstance(status, CliqueStatus):
        return status.ready_replicas, status.scheduled_replicas, status.updated_replicas
    if isinstance(status, GroupStatus):
        return status.available_replicas, status.scheduled_replicas, status.updated_replicas
    return (status.available_replicas, status.updated_replicas) if isinstance(status, SetStatus) else ()


def _decisive(status: Status) -> list[object]:
    """Returns the fields on whose change a decision or a user is waiting."""
    fields: list[object] = [status.last_errors]
    if isinstance(status, CliqueStatus):
        fields += status.scaled_down, status.ready_ranks, status.rank_failure, status.pod_template_hashes
    if isinstance(status, ComponentStatus):
        fields += (
            status.failing_since,
            status.update_progress and status.update_progress.pod_clique_set_generation_hash,
        )
    if isinstance(status, ComponentStatus | SetStatus) and (progress := status.update_progress):
        fields += progress.update_started_at, progress.update_ended_at
    if isinstance(status, SetStatus) and status.update_progress:
        fields.append(status.served_templates)
    return fields
