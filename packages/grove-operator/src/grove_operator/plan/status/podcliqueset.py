"""A PodCliqueSet's status, summed up from the statuses of its standalone cliques and groups.

Pods are read only while one of their templates is missing from `status.servedTemplates`.
"""

from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import NamedTuple

from grove_api import kinds
from grove_operator.model.actions import StatusPatch, StatusPlan
from grove_operator.model.cache import OWNER
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import LastError, SetProgress, SetStatus
from grove_operator.model.tally import Tally
from grove_operator.plan.children.leaders import set_selector
from grove_operator.plan.layout.components import Clique, Component
from grove_operator.plan.layout.go_takeover import unverified_cliques
from grove_operator.plan.layout.indices import DesiredReplicas, replica_indices
from grove_operator.plan.layout.owner_mapping import cliques_with_orphans
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.scheduler import missing_priority_class
from grove_operator.plan.layout.served import newly_served, next_record
from grove_operator.plan.layout.unit_revisions import has_old
from grove_operator.plan.layout.update_state import UPDATING, has_reconciled_edit, pause_reason
from grove_operator.plan.layout.workloads import is_queued
from grove_operator.plan.policies.leftovers import LEFTOVER_PODS
from grove_operator.plan.status.availability import is_current, is_updated, why_unavailable
from grove_operator.plan.status.conditions import NewCondition, NewConditions
from grove_operator.plan.status.errors import (
    NO_PRIORITY_CLASS,
    error,
    errors_of,
    failed_writes,
    has_blocking_error,
    last_errors,
    limit_errors,
    unreadable_errors,
)
from grove_operator.plan.status.patch import status_patch
from grove_operator.plan.status.scaled_to_zero import is_scaled_to_zero, models_of
from grove_operator.plan.status.topology import UNAVAILABLE, topology_condition, topology_event
from grove_operator.plan.status.update import coherent_scope, coherent_step, set_update_condition

SCALED_TO_ZERO = "ScaledToZero"
_AVAILABLE = "Available"
_SUSPENDED = NewCondition(True, "Suspended", "It is suspended, and has no pods; `grove resume` starts them")


class _Summary(NamedTuple):
    """One set replica."""

    is_available: bool
    updated_cliques: int
    updated_groups: int
    is_updated: bool
    is_scaled_to_zero: bool
    newly_served: frozenset[str]
    is_volatile: bool


def invalid_set_status(snapshot: Snapshot, pcs: PodCliqueSet, now: float) -> StatusPatch | None:
    """Returns the change to the status of a set whose template cannot be read."""
    status, message = copy(pcs.status), f"The set is left as it is until its spec is corrected: {pcs.problem}"
    status.last_errors = last_errors(snapshot, pcs, [error("ERR_INVALID_SPEC", message, now)])
    unknown = NewCondition(None, "InvalidSpec", message, pcs.generation)
    return status_patch(pcs, status, {_AVAILABLE: unknown}, now, is_settled=True)


def set_status(
    plan: StatusPlan,
    replicas: DesiredReplicas,
    revision: Revision | None,
    progress: SetProgress | None,
    now: float,
) -> StatusPatch | None:
    """Returns the change to a set's status, and leaves the set's new tally in `plan`.

    `progress` is what the update policy has decided. `revision` is None until the template's revision is stored.
    """
    snapshot, pcs, template = replicas.snapshot, replicas.pcs, replicas.template
    status = copy(pcs.status)
    before: Tally[_Summary] = snapshot.state.tallies.get(pcs.uid) or Tally()
    inputs = pcs.is_suspended, pcs.is_updating, pcs.held_replicas, pcs.status.served_templates
    basis, summarise = (template, revision, inputs), partial(_summarise, replicas, revision)
    tally = plan.tallies[pcs.uid] = before.updated(pcs, replicas.indices, basis, summarise)
    status.replicas = replicas.size.replicas
    status.available_replicas = 0 if pcs.is_suspended else tally.sum(lambda each: each.is_available)
    status.hpa_pod_selector = set_selector(pcs.name)
    status.last_errors = _errors(replicas, now)

    topology = topology_condition(snapshot, pcs, template)
    conditions: NewConditions = {UNAVAILABLE: topology}
    if revision:
        status.current_generation_hash = revision.generation_hash
        served = {each for summary in tally.indices for each in summary.newly_served}
        status.served_templates = next_record(replicas, served)
        status.updated_replicas = (
            _count_updated(replicas, revision, tally) if status.available_replicas else 0
        )
        conditions[UPDATING] = updating = _report_update(status, replicas, revision, progress, tally, now)
        conditions["TemplateUnverified"] = _unverified(unverified_cliques(snapshot, pcs, template, revision))
        is_due = (
            status.observed_generation != pcs.generation
            and not has_blocking_error(status.last_errors)
            and updating.status is False
        )
        if is_due and has_reconciled_edit(snapshot, pcs, revision) and _has_desired_sizes(replicas):
            status.observed_generation = pcs.generation

    available = _availability(status, replicas, tally)
    conditions[SCALED_TO_ZERO] = at_zero = _scaled_to_zero(replicas, tally)
    if at_zero and available.status:
        available = available._replace(message=f"{available.message}. {at_zero.message}")
    conditions[_AVAILABLE] = available._replace(generation=pcs.generation)
    conditions["Suspended"] = _SUSPENDED._replace(generation=pcs.generation) if pcs.is_suspended else None
    is_done = (available.status or pcs.is_suspended) and status.observed_generation == pcs.generation
    # The replica that is selected for the update waits for this very write.
    is_settled = is_done or _selected(status) != _selected(pcs.status)
    return status_patch(
        pcs, status, conditions, now, is_settled=is_settled, event=topology_event(pcs, topology)
    )


def unavailable_indices(snapshot: Snapshot, pcs: PodCliqueSet) -> set[int]:
    """Returns the replicas that the set's latest status has counted as unavailable. A new leader knows none yet."""
    tally: Tally[_Summary] = snapshot.state.tallies.get(pcs.uid) or Tally()
    return tally.where(lambda each: not each.is_available)


def _summarise(replicas: DesiredReplicas, revision: Revision | None, index: int) -> _Summary:
    replica, cliques, groups = replicas.at(index), 0, 0
    if revision:
        cliques = sum(
            is_updated(clique, revision) for clique in replica.standalones() if not clique.is_removed
        )
        groups = sum(is_current(group, revision) for group in replica.groups.values() if not group.is_removed)
    is_all = cliques + groups == len(replica.template.shape.roles) == len(replica.components())
    served = newly_served(replica, revision) if revision else frozenset()
    return _Summary(
        not why_unavailable(replica),
        cliques,
        groups,
        is_all,
        is_scaled_to_zero(replica),
        served,
        is_volatile=bool(replica.recreation or served),  # A lost pod does not mark the replica as changed.
    )


def _errors(replicas: DesiredReplicas, now: float) -> tuple[LastError, ...]:
    """Returns the set's own errors and its children's. A PodGang has no `lastErrors`, so its errors show here."""
    snapshot, pcs = replicas.snapshot, replicas.pcs
    cache, failures = snapshot.cache, snapshot.state.failures
    errors = limit_errors(replicas.size.limit_error, now) + unreadable_errors(snapshot, pcs, now)
    errors += errors_of([*cache.cliques.failing_children(pcs), *cache.groups.failing_children(pcs)])
    for gang in cache.gangs.find(OWNER, pcs.uid) if failures else ():
        if gang.uid in failures and not gang.terminating:
            errors += failed_writes(snapshot, gang)
    if failures and not pcs.status.current_generation_hash:
        # No clique or group gets a status yet, so the set shows why their adoptions fail.
        owners = (*cache.groups.children(pcs), *cliques_with_orphans(snapshot, pcs))
        errors += (each for owner in owners for each in failed_writes(snapshot, owner))
    if why := missing_priority_class(snapshot, replicas.template):
        errors.append(error(NO_PRIORITY_CLASS, why, now))
    return last_errors(snapshot, pcs, errors)


def _count_updated(replicas: DesiredReplicas, revision: Revision, tally: Tally[_Summary]) -> int:
    updated = tally.where(lambda each: each.is_available and each.is_updated)
    if has_reconciled_edit(replicas.snapshot, replicas.pcs, revision):
        return len(updated)
    # After a revert, statuses from before the edit name this very revision, so the pods have to be checked.
    return sum(not has_old(replicas.at(index), revision) for index in updated)


def _report_update(
    status: SetStatus,
    replicas: DesiredReplicas,
    revision: Revision,
    decided: SetProgress | None,
    tally: Tally[_Summary],
    now: float,
) -> NewCondition:
    """Adds counts and messages to the progress that was `decided`, and returns the condition `UpdateInProgress`."""
    snapshot, pcs, template = replicas.snapshot, replicas.pcs, replicas.template
    replica = replicas.get(decided.replica_index) if decided else None
    condition = set_update_condition(replicas, replica, revision, decided, now)._replace(
        generation=pcs.generation
    )
    if decided is None:
        return condition

    status.update_progress = progress = copy(decided)
    is_coherent = pcs.is_coherent and not progress.update_ended_at
    scope = coherent_scope(replicas, revision, decided) if is_coherent else ((), ())
    progress.in_scope_standalone_pod_cliques, progress.in_scope_pod_clique_scaling_groups = scope
    step = coherent_step(replica, revision, now) if is_coherent and replica else None
    if step and step.waits_for and not pause_reason(snapshot, pcs):
        condition = condition._replace(message=f"{step.waits_for}; {condition.message}")
    progress.currently_updating = tuple(map(copy, decided.currently_updating))
    for entry in progress.currently_updating:
        entry.message, entry.in_flight_epochs = (
            condition.message,
            tuple(map(str, step.in_flight)) if step else (),
        )
    progress.updated_pod_cliques_count = tally.sum(lambda each: each.updated_cliques)
    progress.total_pod_cliques_count = len(replicas) * len(template.standalones)
    progress.updated_pod_clique_scaling_groups_count = tally.sum(lambda each: each.updated_groups)
    progress.total_pod_clique_scaling_groups_count = len(replicas) * len(template.groups)
    return condition


def _selected(status: SetStatus) -> object:
    """Returns what the replicas act on: which one is being updated, where its pods go, and which are held."""
    if (progress := status.update_progress) is None:
        return None
    return progress.replica_index, progress.target_domains, progress.held_replicas


def _unverified(cliques: list[str]) -> NewCondition | None:
    if not cliques:
        return None
    listing = ", ".join(cliques[:3]) + (f" and {len(cliques) - 3} more" if cliques[3:] else "")
    message = f"Inherited PodCliques differ from the template, and are left as they are: {listing}"
    return NewCondition(True, "InheritedSpecDiffers", f"{message}; `grove rollout restart` replaces them")


def _availability(status: SetStatus, replicas: DesiredReplicas, tally: Tally[_Summary]) -> NewCondition:
    pcs = replicas.pcs
    if pcs.is_suspended:
        return _SUSPENDED._replace(status=False)
    message = f"{status.available_replicas} of {pcs.replicas} replicas are available"
    if status.available_replicas == pcs.replicas:
        return NewCondition(True, "AllReplicasAvailable", message)
    if errors := [each for each in status.last_errors if each.code != LEFTOVER_PODS]:
        why = errors[0].description
    elif first := replicas.get(min(tally.where(lambda each: not each.is_available), default=None)):
        why = why_unavailable(first)
    else:
        why = "more are starting"
    return NewCondition(False, "ReplicasUnavailable", f"{message}; {why}")


def _scaled_to_zero(replicas: DesiredReplicas, tally: Tally[_Summary]) -> NewCondition | None:
    pcs = replicas.pcs
    if pcs.is_suspended:
        return None
    if not pcs.replicas:
        return NewCondition(True, "NoReplicas", "The set is scaled to 0", pcs.generation)
    if tally.sum(lambda each: each.is_scaled_to_zero) < pcs.replicas:
        return None
    models = ", ".join(sorted(role.name for role in models_of(replicas.template)))
    return NewCondition(True, "NoModelReplicas", f"Every model is scaled to 0: {models}", pcs.generation)


def _has_desired_sizes(replicas: DesiredReplicas) -> bool:
    """Says whether exactly the desired replicas exist, and every clique and group reports its desired size."""
    pcs = replicas.pcs
    if not len(replica_indices(replicas.snapshot, pcs, *kinds.OF_A_REPLICA)) == len(replicas) == pcs.replicas:
        return False
    return all(
        each.live
        and (
            each.live.status.replicas == each.size
            or (
                isinstance(each, Clique)
                and each.live.status.replicas < each.size
                and is_queued(replica, each)
            )
        )
        for replica, each in _last_first(replicas)
    )


def _last_first(replicas: DesiredReplicas) -> Iterator[tuple[Replica, Component]]:
    """Yields every component. What is created last is unfinished longest, so a search for it ends at once."""
    for replica in map(replicas.at, sorted(replicas.indices, reverse=True)):
        for group in replica.groups.values():
            yield replica, group
            for index in reversed(group.indices):
                yield from ((replica, member) for member in replica.members(group, index))
        yield from ((replica, clique) for clique in replica.standalones())
