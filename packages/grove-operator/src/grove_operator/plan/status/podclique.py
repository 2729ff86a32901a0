"""A PodClique's status, and what its parents read from it."""

from grove_api import labels
from grove_operator.model.actions import StatusPatch
from grove_operator.model.records import Object
from grove_operator.model.template import Json
from grove_operator.plan.children import gates
from grove_operator.plan.children.claims import missing_claim
from grove_operator.plan.children.pod_manifest import NO_WAITER_IMAGE, why_unbuildable
from grove_operator.plan.disruption.pdb import hindrance
from grove_operator.plan.layout.health import Health, health_of
from grove_operator.plan.layout.replica import Clique, Gang, Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.sizes import applied_size
from grove_operator.plan.policies.gang_termination import clique_facts, is_breached
from grove_operator.plan.policies.recreate_replica import LIMIT_REACHED, left_for_inspection, rank_facts
from grove_operator.plan.policies.rolling_update.standalone_clique import is_old, step_of_clique
from grove_operator.plan.status import progress
from grove_operator.plan.status.fields import (
    Condition,
    error,
    is_true,
    last_errors,
    refusal_error,
    report,
    turned_true,
)

SCHEDULED = "PodCliqueScheduled"
BREACHED = "MinAvailableBreached"


def report_clique(
    replica: Replica,
    gang: Gang | None,
    clique: Clique,
    revision: Revision | None,
    now: float,
    *,
    is_forming: bool,
) -> StatusPatch | None:
    live = clique.live
    if live is None:
        return None
    health, minimum = health_of(replica.snapshot, live), clique.template.min_available
    errors = last_errors(replica.snapshot, live, _standing_errors(replica, clique, live, health, now))
    obstacle = _obstacle(replica, gang, clique, health, errors, now)
    is_scheduled = health.scheduled >= minimum
    # Spares stand in for real pods, and never add to them.
    most = clique.size if health.spares else health.active
    ready, scheduled = min(health.ready, most), min(health.scheduled, most)
    fields: Json = {
        "replicas": health.active or None,
        "readyReplicas": ready,
        "scheduledReplicas": scheduled,
        "scheduleGatedReplicas": health.gated,
        "templateReplicas": applied_size(live),
        "acceptedReplicas": clique.kept_size,
        **rank_facts(replica, clique, now),
        "lastErrors": errors,
        **turned_true(live, "lastScheduled", SCHEDULED, is_scheduled, now),
    }
    conditions, is_updating = {}, live.is_updating
    if clique.group is None:
        fields["hpaPodSelector"] = labels.selector(replica.pcs.name, {labels.CLIQUE: live.name})
    if revision:
        update = _update(replica, clique, live, revision, obstacle, now)
        fields |= _revision_fields(replica, clique, live, revision, update)
        conditions[progress.UPDATING], is_updating = update.condition, update.is_open
    if not errors and not health.with_our_gate and health.active == clique.size and not is_updating:
        fields["observedGeneration"] = live.generation
    fields |= clique_facts(replica, clique, live, is_updating=is_updating, is_forming=is_forming, now=now)

    reason = "SufficientScheduledPods" if is_scheduled else "InsufficientScheduledPods"
    message = f"{scheduled} of {clique.size} pods are scheduled, and {minimum} are needed"
    conditions[SCHEDULED] = Condition(is_scheduled, reason, message + ("" if is_scheduled else obstacle))
    message = (
        f"{ready} of {clique.size} pods are ready, and {minimum} are needed{obstacle}{countdown(fields)}"
    )
    conditions[BREACHED] = _breach(replica, clique, health, message, is_updating=is_updating)
    is_settled = ready == health.active == clique.size
    return report(live, fields, conditions, now, settled=is_settled, is_suspended=replica.pcs.is_suspended)


def unreached(live: Object, revision: Revision) -> Json:
    """After a revert, the revision that it had reached is the target again, and must not read as reached."""
    key = "currentPodCliqueSetGenerationHash"
    return {key: None} if live.status.get(key) == revision.generation_hash else {}


def countdown(fields: Json) -> str:
    due = fields["terminationDueAt"]
    return f"; unless it recovers, gang termination is due at {due}" if due else ""


def _update(
    replica: Replica, clique: Clique, live: Object, revision: Revision, why: str, now: float
) -> progress.Progress:
    if clique.group is None and progress.has_turn(replica):
        begins = is_old(replica, clique, revision) and not progress.hold_of(replica.snapshot, replica.pcs)
        if begins or live.is_updating:
            pods = [pod for pod in replica.cache.pods_of(live) if pod.active]
            step = step_of_clique(replica, clique, live, pods, revision, now)
            if not step.is_finished:
                updated = health_of(replica.snapshot, live).having(revision.current(clique.template))
                pace = clique.template.rolling_update
                return progress.under_way(
                    replica,
                    live,
                    revision,
                    pace,
                    step,
                    updated=updated,
                    why=why + hindrance(replica, clique),
                    now=now,
                )
    return progress.at_rest(replica, live, revision, now)


def _revision_fields(
    replica: Replica, clique: Clique, live: Object, revision: Revision, update: progress.Progress
) -> Json:
    current, health = revision.current(clique.template), health_of(replica.snapshot, live)
    fields: Json = {"updatedReplicas": health.having(current)}
    if not update.is_open and not is_old(replica, clique, revision):
        fields["currentPodTemplateHash"] = live.template_hash
        fields["currentPodCliqueSetGenerationHash"] = revision.generation_hash
    else:
        fields |= unreached(live, revision)
    if update.times:
        is_latest = update.times.get("podCliqueSetGenerationHash") == revision.generation_hash
        pods = replica.cache.pods_of(live)
        placed = sum(p.active and p.scheduled and not p.is_surge and p.template_hash in current for p in pods)
        own = {"podTemplateHash": current[-1], "updatedScheduledReplicas": placed}
        fields["updateProgress"] = update.times | (
            own if is_latest else {k: live.progress.get(k) for k in own}
        )
    return fields


def _standing_errors(
    replica: Replica, clique: Clique, live: Object, health: Health, now: float
) -> list[Json]:
    errors = refusal_error(clique.refusal, now)
    if left := left_for_inspection(replica, clique):
        errors.append(error(LIMIT_REACHED, left, now))
    if health.active < clique.size and why_unbuildable(replica, live) == NO_WAITER_IMAGE:
        errors.append(error("ERR_BUILD_POD_RESOURCE", NO_WAITER_IMAGE, now))
    return errors


def _obstacle(
    replica: Replica, gang: Gang | None, clique: Clique, health: Health, errors: list[Json] | None, now: float
) -> str:
    if 0 < clique.size < clique.template.min_available:
        return "; it was scaled below minAvailable: scale it up, or to 0"
    if errors:
        return f"; {errors[0]['description']}"
    if health.problem:
        return f"; {health.problem}"
    if clique.live and health.active < clique.size and (lack := why_unbuildable(replica, clique.live)):
        return f"; {lack}"
    if health.active < clique.size and (claim := missing_claim(replica, clique, health.active)):
        return f"; its pods wait for the ResourceClaim {claim}"
    if health.with_our_gate and (dying := gates.predecessors(replica, clique, now)):
        return f"; its pods wait until those that they replace, such as {min(pod.name for pod in dying)}, are gone"
    if health.scheduled < health.active + health.spares and (wait := replica.wait_of(clique.gang)):
        return f"; its gang {wait.message}"
    if health.with_our_gate and gang and (anchor := gates.awaited_anchor(replica, gang)):
        return (
            f"; its pods wait until the {'gang' if replica.gang_map else 'base gang'} {anchor} is scheduled"
        )
    return ""


def _breach(
    replica: Replica, clique: Clique, health: Health, message: str, *, is_updating: bool
) -> Condition:
    if is_updating:
        return Condition(None, progress.UPDATING, message)
    if clique.size == 0:
        idle = "Its set is suspended" if replica.pcs.is_suspended else "It is scaled to 0, and idle"
        return Condition(False, "SufficientReadyPods", idle)
    if health.scheduled < clique.template.min_available:
        return Condition(True, "ScheduledReplicasBelowMinAvailable", message)
    if is_breached(replica, clique):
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
