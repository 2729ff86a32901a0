"""A PodGang's status."""

from grove_operator.plan.actions import Report
from grove_operator.plan.health import health_of
from grove_operator.plan.layout import Gang, Replica
from grove_operator.plan.status.fields import Condition, is_true, report, turned_true


def report_gang(replica: Replica, gang: Gang, now: float) -> Report | None:
    live = gang.live
    if live is None:
        return None
    cliques = [(clique, health_of(replica.snapshot, clique.live)) for clique in gang.cliques]
    initialized = is_true(live, "Initialized") or all(c.live and h.active >= c.size for c, h in cliques)
    unplaced = next((c for c, health in cliques if health.scheduled < c.needed), None)
    unready = next((c for c, health in cliques if health.ready < c.needed), None)

    conditions = {
        "Initialized": Condition(True, "PodGangPodsCreated", "All its pods have been created")
        if initialized
        else Condition(False, "PodGangPodsCreationPending", "Some of its pods are yet to be created"),
        "Scheduled": Condition(
            False, "PodGangNotReady", f"Too few pods of PodClique {unplaced.name} are scheduled"
        )
        if unplaced
        else Condition(True, "PodGangScheduled", "Every clique has its minimum of pods scheduled"),
        "Ready": Condition(False, "PodGangNotReady", f"Too few pods of PodClique {unready.name} are ready")
        if unready
        else Condition(True, "PodGangReady", "Every clique has its minimum of pods ready"),
    }
    fields = {
        "phase": "Pending" if unplaced else "Starting" if unready else "Running",
        **turned_true(live, "lastScheduled", "Scheduled", not unplaced, now),
        **turned_true(live, "lastReady", "Ready", not unready, now),
    }
    return report(live, fields, conditions, now, settled=initialized and not unready)
