"""Updating a scaling group, replica by replica. Ranks of two versions must never meet, so a replica goes whole."""

import math
from random import Random

from grove_api import kinds
from grove_operator.model.actions import BATCH, Cause, Patch, Plan
from grove_operator.model.records import ScalingGroup
from grove_operator.plan.disruption import recreation
from grove_operator.plan.disruption.pdb import allowed_replicas, representative_pods, within_budget
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import health_of, is_serving, reported_ready_pods
from grove_operator.plan.layout.indices import lowest_free, replica_indices
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, is_old
from grove_operator.plan.layout.update_state import own_turn_of
from grove_operator.plan.policies.rolling_update.standalone_clique import is_held_for_room, is_refused
from grove_operator.plan.policies.rolling_update.step import Part, Step, next_step


def plan_group_update(
    plan: Plan, replica: Replica, group: Group, revision: Revision, now: float, random: Random
) -> None:
    live = group.live
    if live is None or not (live.is_updating or live.status.spare_replica_indices):
        return
    step = step_of_group(replica, group, live, revision, now)
    plan.requeue_at(step.deadline)
    entries = {
        index: recreation.begin("The template has changed", replica.members(group, index), random)
        for index in allowed_replicas(
            replica, group, step.replace[: max(0, BATCH - len(live.status.recreations))]
        )
        if str(index) not in live.status.recreations
    }
    if write := recreation.record(live, entries) or _record_spares(replica, group, live, step):
        plan.add(
            *within_budget(
                replica, group, representative_pods(replica, group, entries or step.dismiss), [write], now
            )
        )


def step_of_group(
    replica: Replica, group: Group, live: ScalingGroup, revision: Revision, now: float
) -> Step[int]:
    parts = parts_of_group(replica, group, live, revision)
    return next_step(
        parts, group.size, group.template.rolling_update, own_turn_of(replica, live, revision), now
    )


def parts_of_group(replica: Replica, group: Group, live: ScalingGroup, revision: Revision) -> list[Part[int]]:
    begun = sorted(
        index for index in replica_indices(replica.snapshot, live, kinds.CLIQUE) if index < group.size
    )
    parts = []
    for index in (*begun, *group.surge_indices):
        members = replica.members(group, index)
        parts.append(
            Part(
                index,
                is_old=any(is_old(replica, member, revision) for member in members),
                ready_since=_ready_since(replica, group, members),
                is_spare=index >= group.size,
                is_unschedulable=any(
                    health_of(replica, m).is_unschedulable
                    or is_refused(replica, m)
                    or is_held_for_room(replica, m)
                    for m in members
                ),
            )
        )
    return parts


def _ready_since(replica: Replica, group: Group, members: list[Clique]) -> float | None:
    if not is_serving(replica, members):
        return None
    if not is_serving(replica, members, reported_ready_pods):
        return math.inf
    since = 0.0
    for member in members if group.template.rolling_update.min_ready_seconds else ():
        pods = replica.cache.pods_of(member.live) if member.live else ()
        since = max(
            [since, *sorted(pod.ready_since for pod in pods if pod.active and pod.ready)[: member.needed]]
        )
    return since


def _record_spares(replica: Replica, group: Group, live: ScalingGroup, step: Step[int]) -> Patch | None:
    spares = [index for index in group.surge_indices if index not in step.dismiss]
    if step.more_spares:
        # Below `minAvailable` a spare would join the base gang.
        taken = {*range(max(group.size, group.template.min_available)), *spares}
        spares += lowest_free(taken, min(BATCH, step.more_spares))
    if tuple(spares) == live.status.spare_replica_indices:
        return None
    body = {"status": {"spareReplicaIndices": spares or None}}
    return Patch(
        resource=kinds.GROUP,
        cause=Cause(live, "ERR_RECORD_SPARES"),
        record=live,
        body=body,
        subresource="status",
    )
