"""A PodGang's status."""

from grove_operator.model.actions import StatusPatch
from grove_operator.model.capacity import NO_ROOM, NOT_READY, Wait
from grove_operator.plan.gang_scheduling import retries
from grove_operator.plan.layout.health import health_in_gang
from grove_operator.plan.layout.replica import Clique, Gang, Replica
from grove_operator.plan.status.fields import Condition, is_true, report, turned_true


def report_gang(replica: Replica, gang: Gang, now: float) -> StatusPatch | None:
    live = gang.live
    if live is None:
        return None
    if replica.pcs.is_suspended:
        suspended = dict.fromkeys(
            ("Scheduled", "Ready"), Condition(False, "Suspended", "Its set is suspended")
        )
        return report(
            live, {"phase": "Pending", **dict.fromkeys(retries.FIELDS)}, suspended, now, settled=True
        )
    cliques = [(clique, health_in_gang(replica, clique)) for clique in gang.cliques]
    initialized = is_true(live, "Initialized") or all(c.live and h.active >= c.size for c, h in cliques)
    unplaced = next((c for c, health in cliques if health.scheduled < c.needed), None)
    unready = next((c for c, health in cliques if health.ready < c.needed), None)

    conditions = {
        "Initialized": Condition(True, "PodGangPodsCreated", "All its pods have been created")
        if initialized
        else Condition(False, "PodGangPodsCreationPending", "Some of its pods are yet to be created"),
        "Scheduled": _scheduled(unplaced, replica.wait_of(gang.name)),
        "Ready": Condition(False, "PodGangNotReady", f"Too few pods of PodClique {unready.name} are ready")
        if unready
        else Condition(True, "PodGangReady", "Every clique has its minimum of pods ready"),
    }
    fields = {
        "phase": "Pending" if unplaced else "Starting" if unready else "Running",
        **turned_true(live, "lastScheduled", "Scheduled", not unplaced, now),
        **turned_true(live, "lastReady", "Ready", not unready, now),
    }
    if all(health.scheduled >= clique.size for clique, health in cliques):
        fields |= dict.fromkeys(retries.FIELDS)
    return report(live, fields, conditions, now, settled=initialized and not unready)


def _scheduled(unplaced: Clique | None, wait: Wait | None) -> Condition:
    if unplaced is None:
        message = "Every clique has its minimum of pods scheduled"
        if wait and wait.reason == NO_ROOM:
            message += f"; the next pod {wait.message}"
        return Condition(True, "PodGangScheduled", message)
    if wait:
        return Condition(False, wait.reason, f"The gang {wait.message}")
    return Condition(False, NOT_READY, f"Too few pods of PodClique {unplaced.name} are scheduled")
