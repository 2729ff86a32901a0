"""A PodClique's status, and what its parents read from it."""

from grove_api import labels
from grove_operator.plan.actions import Report
from grove_operator.plan.health import Health, health_of
from grove_operator.plan.layout import Clique, Replica
from grove_operator.plan.records import Object
from grove_operator.plan.revisions import Revision
from grove_operator.plan.sizes import applied_size
from grove_operator.plan.status.fields import (
    Condition,
    is_true,
    last_errors,
    refusal_error,
    report,
    turned_true,
)
from grove_operator.plan.template import Json

SCHEDULED = "PodCliqueScheduled"
BREACHED = "MinAvailableBreached"


def report_clique(replica: Replica, clique: Clique, revision: Revision | None, now: float) -> Report | None:
    live = clique.live
    if live is None:
        return None
    health, minimum = health_of(replica.snapshot, live), clique.template.min_available
    errors = last_errors(replica.snapshot, live, refusal_error(clique.refusal, now))
    is_scheduled = health.scheduled >= minimum
    fields: Json = {
        "replicas": health.active or None,
        "readyReplicas": health.ready,
        "scheduledReplicas": health.scheduled,
        "scheduleGatedReplicas": health.gated,
        "templateReplicas": applied_size(live),
        "acceptedReplicas": clique.size,
        "lastErrors": errors,
        **turned_true(live, "lastScheduled", SCHEDULED, is_scheduled, now),
    }
    if clique.group is None:
        fields["hpaPodSelector"] = labels.selector(replica.owner.name, {labels.CLIQUE: live.name})
    if revision:
        current = revision.current(clique.template)
        fields["updatedReplicas"] = health.having(current)
        if live.template_hash in current and fields["updatedReplicas"] == health.active:
            fields["currentPodTemplateHash"] = live.template_hash
            fields["currentPodCliqueSetGenerationHash"] = revision.generation_hash
    if not errors and not health.held and health.active == clique.size:
        fields["observedGeneration"] = live.generation

    obstacle = _obstacle(replica, clique, health, errors)
    reason = "SufficientScheduledPods" if is_scheduled else "InsufficientScheduledPods"
    message = f"{health.scheduled} of {clique.size} pods are scheduled, and {minimum} are needed"
    conditions = {
        SCHEDULED: Condition(is_scheduled, reason, message + ("" if is_scheduled else obstacle)),
        BREACHED: _breach(clique, health, obstacle),
    }
    return report(live, fields, conditions, now, settled=health.ready == health.active == clique.size)


def _obstacle(replica: Replica, clique: Clique, health: Health, errors: list[Json] | None) -> str:
    if 0 < clique.size < clique.template.min_available:
        return "; it was scaled below minAvailable: scale it up, or to 0"
    if errors:
        return f"; {errors[0]['description']}"
    if health.trouble:
        return f"; {health.trouble}"
    if health.held and clique.is_scaled:
        return f"; its pods wait until the base gang {replica.base_name} is scheduled"
    return ""


def _breach(clique: Clique, health: Health, obstacle: str) -> Condition:
    minimum = clique.template.min_available
    if clique.size == 0:
        return Condition(False, "SufficientReadyPods", "It is scaled to 0, and idle")
    message = f"{health.ready} of {clique.size} pods are ready, and {minimum} are needed{obstacle}"
    if health.scheduled < minimum:
        return Condition(True, "ScheduledReplicasBelowMinAvailable", message)
    if health.scheduled - health.unhealthy < minimum:
        return Condition(True, "InsufficientReadyPods", message)
    return Condition(False, "SufficientReadyPods", message)


def _enough(clique: Clique, live: Object, counter: str) -> bool:
    return clique.size == 0 or live.count(counter) >= clique.template.min_available


def is_scheduled(clique: Clique) -> bool:
    return clique.live is not None and (clique.size == 0 or is_true(clique.live, SCHEDULED))


def is_available(clique: Clique) -> bool:
    return clique.live is not None and _enough(clique, clique.live, "readyReplicas")


def is_unbreached(clique: Clique) -> bool:
    """Only a reported status is evidence of health."""
    return clique.live is not None and clique.live.condition(BREACHED).get("status") in ("False", "Unknown")


def is_current(clique: Clique, revision: Revision) -> bool:
    live = clique.live
    return (
        live is not None
        and live.template_hash in revision.current(clique.template)
        and live.status.get("currentPodTemplateHash") == live.template_hash
        and live.status.get("currentPodCliqueSetGenerationHash") == revision.generation_hash
    )


def is_converged(clique: Clique, revision: Revision) -> bool:
    live = clique.live
    return (
        live is not None
        and is_current(clique, revision)
        and is_available(clique)
        and _enough(clique, live, "updatedReplicas")
    )


def explain(kind: str, name: str, live: Object | None) -> str:
    """Why a clique or group is not available, in the words of its own status."""
    if live is None:
        return f"{kind} {name} is not there yet, or is being deleted"
    return f"{kind} {name}: {live.condition(BREACHED).get('message') or 'it is starting'}"
