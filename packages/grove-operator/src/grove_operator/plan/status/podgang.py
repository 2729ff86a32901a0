"""A PodGang's status."""

from copy import copy

from grove_operator.model.actions import StatusPatch
from grove_operator.model.capacity import NO_ROOM, NOT_READY, Wait
from grove_operator.plan.gang_scheduling.placement import track_placement
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import health_of, is_serving
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import scheduling_wait
from grove_operator.plan.layout.workloads import awaits_quota
from grove_operator.plan.status.blockers import queued
from grove_operator.plan.status.conditions import NewCondition, NewConditions, last_became_true
from grove_operator.plan.status.patch import status_patch


def gang_status(replica: Replica, gang: Gang, now: float) -> StatusPatch | None:
    """Returns the change to a PodGang's status."""
    live = gang.live
    if live is None:
        return None
    status = copy(live.status)
    track_placement(status, replica, gang)
    if replica.pcs.is_suspended:
        status.phase = "Pending"
        suspended = NewCondition(False, "Suspended", "Its set is suspended")
        return status_patch(live, status, {"Scheduled": suspended, "Ready": suspended}, now, is_settled=True)

    cliques = [(clique, health_of(replica, clique)) for clique in gang.cliques]
    is_initialized = status.is_true("Initialized") or all(
        c.live and health.active >= c.size for c, health in cliques
    )
    unscheduled = next((clique for clique, health in cliques if health.scheduled < clique.needed), None)
    unready = next((c for c in gang.cliques if c.needed and not is_serving(replica, [c])), None)
    wait = scheduling_wait(replica, gang.name)
    if unscheduled and awaits_quota(replica, unscheduled) and (blocker := queued(replica, gang, unscheduled)):
        wait = Wait(blocker.reason, blocker.message)
    conditions: NewConditions = {
        "Initialized": _initialized(is_initialized=is_initialized),
        "Scheduled": _scheduled(unscheduled, wait),
        "Ready": _ready(unready),
    }
    status.phase = "Pending" if unscheduled else "Starting" if unready else "Running"
    status.last_scheduled = last_became_true(
        status, "Scheduled", status.last_scheduled, is_true=not unscheduled, now=now
    )
    status.last_ready = last_became_true(status, "Ready", status.last_ready, is_true=not unready, now=now)
    return status_patch(live, status, conditions, now, is_settled=is_initialized and not unready)


def _initialized(*, is_initialized: bool) -> NewCondition:
    if is_initialized:
        return NewCondition(True, "PodGangPodsCreated", "All its pods have been created")
    return NewCondition(False, "PodGangPodsCreationPending", "Some of its pods are yet to be created")


def _scheduled(unscheduled: Clique | None, wait: Wait | None) -> NewCondition:
    if unscheduled is None:
        message = "Every clique has its minimum of pods scheduled"
        if wait and wait.reason == NO_ROOM:
            message += f"; the next pod {wait.message}"
        return NewCondition(True, "PodGangScheduled", message)
    if wait:
        return NewCondition(False, wait.reason, f"The gang {wait.message}")
    return NewCondition(False, NOT_READY, f"Too few pods of PodClique {unscheduled.name} are scheduled")


def _ready(unready: Clique | None) -> NewCondition:
    if unready:
        return NewCondition(False, "PodGangNotReady", f"Too few pods of PodClique {unready.name} are ready")
    return NewCondition(True, "PodGangReady", "Every clique has its minimum of pods ready")
