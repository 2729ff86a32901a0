"""Updates a scaling group replica by replica. Ranks of two versions must never meet, so a replica is replaced whole."""

import math
from functools import partial

from grove_operator.model.actions import Plan
from grove_operator.model.records import ScalingGroup
from grove_operator.plan.disruption.gate import Disruption, Gate, Reason
from grove_operator.plan.disruption.update_budget import update_budget
from grove_operator.plan.layout.components import Group
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.successors import awaited_by_members
from grove_operator.plan.layout.units import units_of
from grove_operator.plan.layout.update_mode import UpdateMode, rolling_update_mode
from grove_operator.plan.policies.rolling_update.step import Step, next_step
from grove_operator.plan.policies.rolling_update.surge import record_surge_replicas

TEMPLATE_CHANGED = "The template has changed"


def plan_group_update(
    plan: Plan, gate: Gate, replica: Replica, group: Group, revision: Revision, now: float
) -> None:
    """Asks the gate to recreate the replicas of the next step, and adds and removes surge replicas."""
    live = group.live
    if live is None or not (live.is_updating or live.status.spare_replica_indices):
        return
    step = step_of_group(replica, group, live, revision, now)
    plan.requeue_at(step.requeue_time)
    gate.recreate_group_replicas(
        group, [Disruption(index, TEMPLATE_CHANGED) for index in step.replace], Reason.UPDATE
    )
    gate.remove_surge_replicas(
        group, live, step.remove_surge, partial(record_surge_replicas, group, live, step.add_surge)
    )


def step_of_group(
    replica: Replica, group: Group, live: ScalingGroup, revision: Revision, now: float
) -> Step[int]:
    mode, awaited = (
        rolling_update_mode(replica, live, revision),
        awaited_by_members(replica, group, revision, now),
    )
    mode = UpdateMode.WAITING if awaited and mode is UpdateMode.RUNNING else mode
    step: Step[int] = next_step(units_of(replica, group, revision), update_budget(replica, group), mode, now)
    if awaited and not step.is_finished:
        step.waits_for += (
            f"; it loses a clique, and so waits until {awaited.role.name} is updated and available"
        )
        step.requeue_time = awaited.until if awaited.until < math.inf else step.requeue_time
    return step
