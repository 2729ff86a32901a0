"""Updates a scaling group replica by replica. Ranks of two versions must never meet, so a replica is replaced whole."""

from random import Random

from grove_operator.model.actions import BATCH, Plan
from grove_operator.model.records import ScalingGroup
from grove_operator.plan.disruption import recreation
from grove_operator.plan.disruption.pdb import allowed_replicas, representative_pods, within_budget
from grove_operator.plan.disruption.update_budget import update_budget
from grove_operator.plan.layout.components import Group
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.units import units_of_group
from grove_operator.plan.layout.update_state import rolling_update_mode
from grove_operator.plan.policies.rolling_update.step import Step, next_step
from grove_operator.plan.policies.rolling_update.surge import record_surge_replicas


def plan_group_update(
    plan: Plan, replica: Replica, group: Group, revision: Revision, now: float, random: Random
) -> None:
    """Begins to recreate the replicas of the next step, or else adds and removes surge replicas."""
    live = group.live
    if live is None or not (live.is_updating or live.status.spare_replica_indices):
        return
    step = step_of_group(replica, group, live, revision, now)
    plan.requeue_at(step.requeue_time)
    running = live.status.recreations
    entries = {
        index: recreation.begin("The template has changed", replica.members(group, index), random)
        for index in allowed_replicas(replica, group, step.replace[: max(0, BATCH - len(running))])
        if str(index) not in running
    }
    if write := recreation.record(live, entries) or record_surge_replicas(
        group, live, step.remove_surge, step.add_surge
    ):
        pods = representative_pods(replica, group, entries or step.remove_surge)
        plan.add(*within_budget(replica, group, pods, [write], now))


def step_of_group(
    replica: Replica, group: Group, live: ScalingGroup, revision: Revision, now: float
) -> Step[int]:
    units, mode = units_of_group(replica, group, live, revision), rolling_update_mode(replica, live, revision)
    return next_step(units, update_budget(replica, group), mode, now)
