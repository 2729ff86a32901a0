"""A PodClique's status."""

from collections.abc import Iterator
from copy import copy

from msgspec import structs

from grove_api import labels
from grove_operator.model.actions import StatusPatch
from grove_operator.model.records import PodClique
from grove_operator.model.statuses import CliqueProgress, CliqueStatus, ComponentStatus, LastError
from grove_operator.plan.children.pod_manifest import NO_WAITER_IMAGE, why_waiter_is_missing
from grove_operator.plan.gang_scheduling.placement import placed_cliques
from grove_operator.plan.layout.breach import is_breached
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.gangs import cliques_of
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.misplaced import misplaced_pods
from grove_operator.plan.layout.partition import partition_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, template_with_hash
from grove_operator.plan.layout.scheduler import uses_gang_scheduling
from grove_operator.plan.layout.sizes import applied_size
from grove_operator.plan.layout.unit_revisions import is_old, pod_hashes
from grove_operator.plan.layout.update_state import UPDATING
from grove_operator.plan.layout.workloads import is_queued
from grove_operator.plan.policies.gang_termination import BREACHED, track_clique
from grove_operator.plan.policies.recreate_replica import LIMIT_REACHED, left_for_inspection, track_ranks
from grove_operator.plan.policies.rolling_update.progress import ComponentUpdate, update_of
from grove_operator.plan.status.blockers import blockers_of_clique
from grove_operator.plan.status.conditions import NewCondition, NewConditions, last_became_true
from grove_operator.plan.status.errors import error, has_blocking_error, last_errors, limit_errors
from grove_operator.plan.status.patch import all_lost_event, status_patch
from grove_operator.plan.status.update import component_update_condition

SCHEDULED = "PodCliqueScheduled"


def clique_statuses(
    replica: Replica, gangs: list[Gang], revision: Revision | None, now: float
) -> Iterator[StatusPatch | None]:
    """Yields the status changes of the cliques in one scaled gang, or in all anchors of a replica."""
    placed = {name: is_placed for gang in gangs for name, is_placed in placed_cliques(replica, gang).items()}
    by_name = {gang.name: gang for gang in gangs}
    for clique in cliques_of(replica, gangs):
        yield _status(
            replica, by_name.get(clique.gang), clique, revision, now, is_placed=placed.get(clique.name)
        )


def _status(
    replica: Replica,
    gang: Gang | None,
    clique: Clique,
    revision: Revision | None,
    now: float,
    *,
    is_placed: bool | None,
) -> StatusPatch | None:
    """Returns the change to a clique's status. `is_placed` is what its gang's placement says, if anything."""
    live = clique.live
    if live is None:
        return None
    status, conditions = copy(live.status), NewConditions()
    health, minimum = health_of(replica, clique), clique.min_available
    status.last_errors = errors_of_clique(replica, clique, live, now)
    why = next(
        (
            f"; {blocker.message}"
            for blocker in blockers_of_clique(replica, gang, clique, status.last_errors, now)
        ),
        "",
    )

    # Surge pods stand in for the others, and never add to them.
    most = clique.size if health.surge else health.active
    is_scheduled = health.scheduled >= minimum
    status.replicas = health.active
    status.ready_replicas = min(health.ready, most)
    status.scheduled_replicas = min(health.scheduled, most)
    status.schedule_gated_replicas = health.gated
    status.template_replicas = applied_size(live)
    status.accepted_replicas = clique.unsuspended_size
    status.last_scheduled = last_became_true(
        live.status, SCHEDULED, status.last_scheduled, is_true=is_scheduled, now=now
    )
    if clique.group is None:
        status.hpa_pod_selector = labels.selector(replica.pcs.name, {labels.CLIQUE: live.name})

    is_updating = live.is_updating
    if revision:
        update = _report_update(status, replica, clique, live, revision, now)
        conditions[UPDATING] = component_update_condition(replica, clique, revision, update, why, now)
        conditions["OldTemplateMissing"] = _old_template_missing(replica, clique, status, revision)
        is_updating = update.step is not None
    if (
        not has_blocking_error(status.last_errors)
        # Pods that wait for room are all that was asked for, and clients tell a shortage from the counts.
        and (not health.with_our_gate or (gang is not None and uses_gang_scheduling(replica, gang)))
        and (health.active == clique.size or (health.active < clique.size and is_queued(replica, clique)))
        and not is_updating
    ):
        status.observed_generation = live.generation
    track_ranks(status, replica, clique, now)
    track_clique(status, replica, clique, live, is_placed=is_placed, now=now)

    reason = "SufficientScheduledPods" if is_scheduled else "InsufficientScheduledPods"
    message = f"{status.scheduled_replicas} of {clique.size} pods are scheduled, and the minimum is {minimum}"
    conditions[SCHEDULED] = NewCondition(is_scheduled, reason, message + ("" if is_scheduled else why))
    message = f"{status.ready_replicas} of {clique.size} pods are ready, and the minimum is {minimum}"
    message += with_countdown(why, status)
    conditions[BREACHED] = _breach(replica, clique, status, message, is_updating=is_updating)
    is_settled = status.ready_replicas == health.active == clique.size
    return status_patch(
        live, status, conditions, now, is_settled=is_settled, event=all_lost_event(replica, live, status)
    )


def errors_of_clique(replica: Replica, clique: Clique, live: PodClique, now: float) -> tuple[LastError, ...]:
    """Returns the clique's next `lastErrors`: its failed writes, and what stops it without any write failing."""
    errors = limit_errors(clique.limit_error, now)
    if left := left_for_inspection(replica, clique):
        errors.append(error(LIMIT_REACHED, left, now))
    if (
        health_of(replica, clique).active < clique.size
        and why_waiter_is_missing(replica, live) == NO_WAITER_IMAGE
    ):
        errors.append(error("ERR_BUILD_POD_RESOURCE", NO_WAITER_IMAGE, now))
    return last_errors(replica.snapshot, live, errors)


def with_countdown(message: str, status: ComponentStatus) -> str:
    """Returns the message with the time of gang termination, if that is due.

    A group's message may quote a member's. The group's time replaces the member's, since it is the one that counts.
    """
    due, announcement = status.termination_due_at, "; unless it recovers, gang termination is due at "
    return message.partition(announcement)[0] + announcement + due if due else message


def mark_unreached(status: ComponentStatus, revision: Revision) -> None:
    """Keeps the status from naming the revision as reached, as it would after the template is reverted."""
    if status.current_pod_clique_set_generation_hash == revision.generation_hash:
        status.current_pod_clique_set_generation_hash = ""


def _report_update(
    status: CliqueStatus, replica: Replica, clique: Clique, live: PodClique, revision: Revision, now: float
) -> ComponentUpdate:
    current, has_old = revision.current(clique.template), is_old(replica, clique, revision)
    status.updated_replicas = max(
        0, health_of(replica, clique).having(current) - len(misplaced_pods(replica, clique))
    )
    update = update_of(
        replica, clique, live, revision, has_old=has_old, updated=status.updated_replicas, now=now
    )
    if update.step or has_old or (not clique.size and partition_of(replica, clique)):
        mark_unreached(status, revision)
        status.pod_template_hashes = {} if clique.group else pod_hashes(replica, clique)
    else:
        # A clique that has been updated goes on counting its pods until its set is, or a lost one would pass for a
        # scale-out and get the old template during a pause.
        has_counted = live.status.pod_template_hashes or labels.RECREATED_FROM in live.annotations
        status.pod_template_hashes = pod_hashes(replica, clique) if has_counted else {}
        status.current_pod_template_hash = live.template_hash
        status.current_pod_clique_set_generation_hash = revision.generation_hash
    if update.progress:
        status.update_progress = progress = CliqueProgress(**structs.asdict(update.progress))
        if progress.pod_clique_set_generation_hash == revision.generation_hash:
            pods = (pod for pod in replica.cache.pods_of(live) if pod.active and not pod.is_surge)
            progress.pod_template_hash = current[-1]
            progress.updated_scheduled_replicas = sum(
                pod.scheduled and pod.template_hash in current for pod in pods
            )
        elif before := live.status.update_progress:
            progress.pod_template_hash = before.pod_template_hash
            progress.updated_scheduled_replicas = before.updated_scheduled_replicas
    return update


def _old_template_missing(
    replica: Replica, clique: Clique, status: CliqueStatus, revision: Revision
) -> NewCondition | None:
    old = (each for each in status.pod_template_hashes if each not in revision.current(clique.template))
    if clique.is_removed or all(template_with_hash(replica, clique.template, each) for each in old):
        return None
    message = "The template of its old pods is not stored, so a lost pod is replaced from the newest template"
    return NewCondition(True, "RevisionNotStored", message)


def _breach(
    replica: Replica, clique: Clique, status: CliqueStatus, message: str, *, is_updating: bool
) -> NewCondition:
    if is_updating:
        return NewCondition(None, UPDATING, message)
    if clique.size == 0:
        idle = "Its set is suspended" if replica.pcs.is_suspended else "It is scaled to 0, and idle"
        return NewCondition(False, "SufficientReadyPods", idle)
    if health_of(replica, clique).scheduled < clique.min_available:
        return NewCondition(True, "ScheduledReplicasBelowMinAvailable", message)
    if status.failing_since or is_breached(replica, clique):
        return NewCondition(True, "InsufficientReadyPods", message)
    return NewCondition(False, "SufficientReadyPods", message)
