"""A PodCliqueScalingGroup's status, summed up from the statuses of its member cliques."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import NamedTuple

from msgspec import structs

from grove_api import kinds
from grove_operator.model.actions import StatusPatch, StatusPlan
from grove_operator.model.records import ScalingGroup
from grove_operator.model.statuses import GroupProgress, GroupStatus
from grove_operator.model.tally import Tally
from grove_operator.plan.children.leaders import group_selector
from grove_operator.plan.disruption.recreation import TERMINATING
from grove_operator.plan.layout.components import Group
from grove_operator.plan.layout.health import is_serving, started_pods
from grove_operator.plan.layout.indices import replica_indices
from grove_operator.plan.layout.misplaced import knows_nodes, new_constraints, target_domains
from grove_operator.plan.layout.partition import partition_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.replica_revisions import ReplicaRevision, replica_revisions
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.sizes import applied_size
from grove_operator.plan.layout.unit_revisions import is_old, live_revision
from grove_operator.plan.layout.update_state import UPDATING
from grove_operator.plan.policies.gang_termination import BREACHED, track_group
from grove_operator.plan.policies.rolling_update.progress import ComponentUpdate, update_of
from grove_operator.plan.status.availability import first_unavailable, is_available, is_current, is_updated
from grove_operator.plan.status.blockers import SCALED_BELOW_MINIMUM
from grove_operator.plan.status.conditions import NewCondition, NewConditions
from grove_operator.plan.status.errors import errors_of, last_errors, limit_errors
from grove_operator.plan.status.patch import all_lost_event, status_patch
from grove_operator.plan.status.podclique import SCHEDULED, mark_unreached, with_countdown
from grove_operator.plan.status.update import component_update_condition


class _Summary(NamedTuple):
    """One group replica: what holds for all of its members, or for how many."""

    exists: bool
    is_scheduled: bool
    is_ready: bool
    is_unbreached: bool
    updated_members: int
    current_members: int
    is_old: bool
    revision: ReplicaRevision | None
    is_volatile: bool

    @property
    def is_available(self) -> bool:
        return self.is_scheduled and self.is_ready


def group_status(
    plan: StatusPlan, replica: Replica, group: Group, revision: Revision | None, now: float
) -> StatusPatch | None:
    """Returns the change to a group's status, and leaves the group's new tally in `plan`."""
    snapshot, live, is_suspended = replica.snapshot, group.live, replica.pcs.is_suspended
    if live is None:
        return None
    status, conditions = copy(live.status), NewConditions()
    indices, summarise = (
        replica_indices(snapshot, live, kinds.CLIQUE),
        partial(_summarise, replica, group, revision),
    )
    before: Tally[_Summary] = replica.state.tallies.get(live.uid) or Tally()
    basis = group.template, revision, is_suspended, replica.recreation, _misplacement(replica)
    tally = plan.tallies[live.uid] = before.updated(
        live, indices.intersection(group.indices), basis, summarise
    )
    surge = {index: summarise(index) for index in group.surge_indices}

    def count(holds: Callable[[_Summary], bool]) -> int:
        return tally.sum(holds) + sum(map(holds, surge.values()))

    # Surge replicas stand in for the others, and never add to them.
    most = 0 if is_suspended else group.size
    status.replicas = status.accepted_replicas = group.size
    status.scheduled_replicas = min(most, count(lambda each: each.is_scheduled))
    status.available_replicas = min(most, count(lambda each: each.is_available))
    status.selector = group_selector(replica.pcs.name, live.name)
    status.template_replicas = applied_size(live)
    own_errors = last_errors(snapshot, live, limit_errors(group.limit_error, now))
    failing = (
        member for member in replica.cache.cliques.failing_children(live) if group.is_desired(member.index)
    )
    status.last_errors = last_errors(snapshot, live, [*own_errors, *errors_of(failing)])

    unready = tally.where(lambda each: not each.is_ready) | {
        i for i, each in surge.items() if not each.is_ready
    }
    members = replica.members(group, min(unready)) if unready else []
    # A member that only waits for the others to open its readiness gate is not the cause.
    why = first_unavailable(sorted(members, key=lambda each: is_serving(replica, [each], started_pods)))
    why = why and f"; {why}"
    is_updating = live.is_updating
    if revision:
        update = _report_update(status, replica, group, live, revision, tally, now)
        conditions[UPDATING] = component_update_condition(replica, group, revision, update, why, now)
        is_updating = update.step is not None
    is_complete = tally.sum(lambda each: each.exists) == group.size
    if not own_errors and is_complete and not indices.difference(group.indices, group.surge_indices):
        status.observed_generation = live.generation
    track_group(status, replica, group, live, now=now)

    breach = _breach(group, status, count(lambda each: each.is_unbreached), why, is_updating=is_updating)
    conditions[BREACHED] = breach._replace(message="Its set is suspended") if is_suspended else breach
    if replica.recreation:
        conditions[TERMINATING] = NewCondition(True, "GangTerminationActive", replica.recreation.reason)
    elif breach.status is False:
        conditions[TERMINATING] = None
    is_settled = status.available_replicas == group.size or bool(replica.recreation) or is_suspended
    return status_patch(
        live, status, conditions, now, is_settled=is_settled, event=all_lost_event(replica, live, status)
    )


def _misplacement(replica: Replica) -> object:
    """Returns what decides, besides its own pods, whether a group replica has to move."""
    return (
        (constraints, knows_nodes(replica), target_domains(replica))
        if (constraints := new_constraints(replica))
        else None
    )


def _summarise(replica: Replica, group: Group, revision: Revision | None, index: int) -> _Summary:
    members = replica.members(group, index)
    has_old = revision is not None and any(is_old(replica, member, revision) for member in members)
    return _Summary(
        exists=all(member.live for member in members),
        is_scheduled=all(m.live and (m.size == 0 or m.live.status.is_true(SCHEDULED)) for m in members),
        is_ready=all(map(is_available, members)),
        # A member that has not reported yet is no evidence of health.
        is_unbreached=all(
            m.live and m.live.status.condition(BREACHED).status in ("False", "Unknown") for m in members
        ),
        updated_members=sum(is_updated(member, revision) for member in members) if revision else 0,
        current_members=sum(is_current(member, revision) for member in members) if revision else 0,
        is_old=has_old,
        revision=live_revision(members),
        # An old pod can go without a trace in its clique's status.
        is_volatile=has_old or bool(members[0].recreations),
    )


def _report_update(
    status: GroupStatus,
    replica: Replica,
    group: Group,
    live: ScalingGroup,
    revision: Revision,
    tally: Tally[_Summary],
    now: float,
) -> ComponentUpdate:
    members, has_old = len(group.template.cliques), tally.sum(lambda each: each.is_old) > 0
    status.updated_replicas = tally.sum(lambda each: each.updated_members == members)
    update = update_of(
        replica, group, live, revision, has_old=has_old, updated=status.updated_replicas, now=now
    )
    if update.step or has_old or (not group.size and partition_of(replica, group)):
        mark_unreached(status, revision)
    elif tally.sum(lambda each: each.current_members) == group.size * members:
        status.current_pod_clique_set_generation_hash = revision.generation_hash
    if status.current_pod_clique_set_generation_hash == revision.generation_hash:
        status.replica_revisions = {}
    else:
        known = (
            {index: each.revision for index, each in tally.summaries.items() if each.revision}
            if replica.pcs.is_updating
            else {}
        )
        status.replica_revisions = replica_revisions(replica, group, known)
    if update.progress:
        status.update_progress = GroupProgress(
            **structs.asdict(update.progress),
            updated_pod_cliques_count=tally.sum(lambda each: each.updated_members),
            total_pod_cliques_count=group.size * members,
        )
    return update


def _breach(
    group: Group, status: GroupStatus, unbreached: int, why: str, *, is_updating: bool
) -> NewCondition:
    minimum = group.template.min_available
    why = f"; {SCALED_BELOW_MINIMUM}" if 0 < group.size < minimum else with_countdown(why, status)
    message = f"{status.available_replicas} of {group.size} replicas are available, and the minimum is {minimum}{why}"
    if is_updating:
        return NewCondition(None, UPDATING, message)
    if group.size and unbreached < minimum:
        return NewCondition(True, "InsufficientAvailablePodCliqueScalingGroupReplicas", message)
    message = message if group.size else "It is scaled to 0, and idle"
    return NewCondition(False, "SufficientAvailablePodCliqueScalingGroupReplicas", message)
