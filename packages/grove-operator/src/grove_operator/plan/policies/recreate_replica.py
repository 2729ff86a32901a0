"""`recovery.policy: RecreateReplica`: a group replica is recreated when one of its ranks is lost or restarts.

A member notices that with `ranks`, and reports it in `status.rankFailure`. The set replica's key acts on the report.
"""

import math

import msgspec

from grove_api import kinds
from grove_operator.model.actions import Cause, Patch, Plan
from grove_operator.model.decoding.metadata import number
from grove_operator.model.records import ScalingGroup
from grove_operator.model.recreate_backoff import BACKOFF_RESET_SECONDS, RECREATE_BACKOFF
from grove_operator.model.statuses import CliqueStatus, Recovery
from grove_operator.model.times import parse_time, timestamp
from grove_operator.plan.disruption.gate import Disruption, Gate, Reason
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import active_pods, health_of, is_serving, pods_of
from grove_operator.plan.layout.owner_mapping import enqueue_group_replicas
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import announced_revision
from grove_operator.plan.policies.ranks import (
    EVICTED,
    counted_restarts,
    failure_of_member,
    failure_of_replica,
    recorded_ranks,
    updated_ranks,
)

RECOVERED = "ReplicaRecreated"
LIMIT_REACHED = "ERR_RECOVERY_LIMIT"

_STALE_AFTER = 120.0
"""A replica that has been fully ready again for this long after a failure is left serving."""


def plan_replica_recovery(plan: Plan, gate: Gate, replica: Replica, group: Group, now: float) -> bool:
    """Asks the gate to recreate the replicas that report a failure, and returns whether it has begun to for any."""
    live, policy = group.live, group.template.recovery
    if live is None or (policy is None and not live.status.recoveries):
        return False
    _reset_counts(plan, replica, group, live, now)
    reporting = {m.index for m in replica.cache.cliques.failing_children(live) if m.status.rank_failure}
    disruptions = []
    for index in sorted(reporting) if policy else ():
        failure = failure_of_replica(replica, group, index) if group.is_desired(index) else ""
        if not failure:
            continue
        disruption = Disruption(index, f"{failure}, so group replica {index} is recreated")
        if _has_healed(replica, group, index, now):
            enqueue_group_replicas(plan, replica, group, [index])
        elif failure.endswith(EVICTED):  # An eviction is not the replica's fault, so it is not counted.
            disruptions.append(disruption)
        elif _is_at_limit(replica, group, index):
            continue
        elif now >= (moment := _backs_off_until(replica, group, index)):
            disruptions.append(disruption._replace(then=_count(replica, group, live, index, failure, now)))
        else:
            plan.requeue_at(moment)
    if (
        live.uid in replica.state.failures
    ):  # Their lost pods have been waiting for a recreation that may not come.
        enqueue_group_replicas(plan, replica, group, (each.replica_index for each in disruptions))
    return gate.recreate_group_replicas(group, disruptions, Reason.RECOVERY, RECOVERED)


def track_ranks(status: CliqueStatus, replica: Replica, clique: Clique, now: float) -> None:
    """Fills in `readyRanks` and `rankFailure` in a clique's next status."""
    status.ready_ranks, status.rank_failure = (), ""
    group = clique.group
    if group is None or group.template.recovery is None or not clique.size:
        return
    index, ranks = clique.group_replica, recorded_ranks(clique)
    if is_serving(replica, replica.members(group, index)):
        ranks = updated_ranks(replica, clique, [] if _has_healed(replica, group, index, now) else ranks)
    status.ready_ranks, status.rank_failure = tuple(ranks), failure_of_member(replica, clique, ranks)


def is_about_to_be_recreated(replica: Replica, clique: Clique) -> bool:
    """Says whether a new pod of this clique would only be deleted again, together with its whole group replica.

    A lost pod is still replaced wherever the recreation may not come: at the limit, under a brake, after a failed
    write, until an edit's revision is stored, or while the replica serves and so needs the disruption budget.
    """
    group, index = clique.group, clique.group_replica
    if group is None or group.live is None or clique.recreations:
        return False
    if str(index) in group.live.status.recreations:
        return True  # The gate is beginning it.
    failure = failure_of_replica(replica, group, index) if group.template.recovery else ""
    return (
        bool(failure)
        and (failure.endswith(EVICTED) or not _is_at_limit(replica, group, index))
        and not (replica.snapshot.config.brakes.halt or group.live.uid in replica.state.failures)
        and announced_revision(replica.snapshot, replica.pcs, replica.template) is not None
        and not is_serving(replica, replica.members(group, index))
    )


def left_for_inspection(replica: Replica, clique: Clique) -> str:
    """Says why nothing of this member's replica is deleted any more. Empty unless it has reached `recovery.limit`."""
    group, index = clique.group, clique.group_replica
    if group is None or not _is_at_limit(replica, group, index):
        return ""
    failure = failure_of_replica(replica, group, index)
    count = _record(replica, group, index).count
    if not failure or failure.endswith(EVICTED):
        return ""
    return (
        f"{failure}, and replica {index} of {group.name} has reached recovery.limit ({count} recreations), so its "
        "pods are left for inspection: raise the limit, change the template, or delete its PodCliques"
    )


def backoff_of(replica: Replica, group: Group, index: int) -> tuple[int, float]:
    """Returns how often a group replica has been recreated, and the earliest time for the next recreation."""
    return _record(replica, group, index).count, _backs_off_until(replica, group, index)


def _has_healed(replica: Replica, group: Group, index: int, now: float) -> bool:
    """Says whether the replica is fully ready again after a failure that was not, or could not be, acted on in time."""
    members, failure = replica.members(group, index), failure_of_replica(replica, group, index)
    if not failure or not all(m.live and health_of(replica, m).ready >= m.size for m in members):
        return False
    if (
        replica.snapshot.config.brakes.halt
        or group.template.disruption_budget == 0
        or _is_at_limit(replica, group, index)
    ):
        return True
    pods = [(member, pod) for member in members for pod in active_pods(replica, member)]
    moments = [pod.created for _, pod in pods]
    moments += (restart.last_at or now for each in pods for restart in counted_restarts(*each))
    return now - max(moments, default=now) > _STALE_AFTER


def _record(replica: Replica, group: Group, index: int) -> Recovery:
    """Returns the replica's past recoveries. Those of another template say nothing about this one, and are ignored."""
    found = group.live.status.recoveries.get(str(index)) if group.live else None
    is_current = found and found.pod_clique_set_generation_hash == replica.pcs.status.current_generation_hash
    return found if found and is_current else Recovery()


def _count(replica: Replica, group: Group, live: ScalingGroup, index: int, failure: str, now: float) -> Patch:
    """Returns the status patch that counts one more recreation of the replica."""
    recovery = Recovery(
        count=_record(replica, group, index).count + 1,
        last_recreated_at=timestamp(now),
        reason=failure,
        pod_clique_set_generation_hash=replica.pcs.status.current_generation_hash,
    )
    body = {"status": {"recoveries": {str(index): msgspec.to_builtins(recovery)}}}
    cause = Cause(live, "ERR_RECORD_RECOVERY")
    return Patch(
        resource=kinds.GROUP, cause=cause, record=live, body=body, subresource="status", outlives_spec=True
    )


def _is_at_limit(replica: Replica, group: Group, index: int) -> bool:
    policy = group.template.recovery
    return (
        policy is not None
        and policy.limit is not None
        and _record(replica, group, index).count >= policy.limit
    )


def _backs_off_until(replica: Replica, group: Group, index: int) -> float:
    record = _record(replica, group, index)
    if record.last_recreated_at:
        return parse_time(record.last_recreated_at) + RECREATE_BACKOFF.delay(record.count)
    return -math.inf


def _reset_counts(plan: Plan, replica: Replica, group: Group, live: ScalingGroup, now: float) -> None:
    """Removes the recovery counts of replicas that are gone, or that have run without a failure for long enough."""
    expired = []
    for key in live.status.recoveries:
        index = number(key)
        if (
            group.template.recovery is None
            or index < 0
            or not group.is_desired(index)
            or now >= (moment := _healthy_since(replica, group, index) + BACKOFF_RESET_SECONDS)
        ):
            expired.append(key)
        elif moment < math.inf:
            plan.requeue_at(moment)
    if expired:
        cause, body = Cause(live, "ERR_RECORD_RECOVERY"), {"status": {"recoveries": dict.fromkeys(expired)}}
        plan.add(
            Patch(
                resource=kinds.GROUP,
                cause=cause,
                record=live,
                body=body,
                subresource="status",
                require_version=True,
            )
        )


def _healthy_since(replica: Replica, group: Group, index: int) -> float:
    members = replica.members(group, index)
    if not is_serving(replica, replica.members(group, index)) or failure_of_replica(replica, group, index):
        return math.inf
    return max(
        (pod.ready_since for m in members for pod in pods_of(replica, m) if pod.active), default=-math.inf
    )
