"""`grove rollout restart` for single group replicas, which a user asks for in an annotation of the set.

An entry names one PodClique of the replica by its UID, so it has no effect once the replica has been recreated.
"""

from grove_api import labels
from grove_operator.model.actions import Plan
from grove_operator.plan.disruption.gate import Disruption, Gate, Reason
from grove_operator.plan.disruption.update_budget import update_budget
from grove_operator.plan.layout.components import Group
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.units import units_of_group
from grove_operator.plan.layout.update_mode import UpdateMode
from grove_operator.plan.policies.rolling_update.step import next_step
from grove_operator.plan.policies.rolling_update.surge import record_surge_replicas


def plan_restarts(
    plan: Plan, gate: Gate, replica: Replica, group: Group, revision: Revision, now: float
) -> bool:
    """Replaces the group's replicas that are asked for as an update would, and returns whether any is asked for.

    An update of the group goes first, because each of the two would otherwise spend the same budget.
    """
    live, asked = group.live, _asked_for(replica, group)
    if live is None or not asked or replica.snapshot.config.brakes.halt:
        return False
    if live.is_updating and not replica.pcs.is_paused:
        return False
    units = [
        unit._replace(is_old=unit.key in asked) for unit in units_of_group(replica, group, live, revision)
    ]
    step = next_step(units, update_budget(replica, group), UpdateMode.RUNNING, now)
    plan.requeue_at(step.requeue_time)
    disruptions = [Disruption(index, f"Replica {index} is restarted on request") for index in step.replace]
    gate.recreate_group_replicas(group, disruptions, Reason.RESTART, "ReplicaRestarted")
    plan.add(record_surge_replicas(group, live, step.add_surge, ()))
    return True


def _asked_for(replica: Replica, group: Group) -> set[int]:
    pairs = (
        entry.partition("/") for entry in replica.pcs.annotations.get(labels.RESTART_REPLICAS, "").split(",")
    )
    return {
        member.index
        for name, _, uid in pairs
        if name and (member := replica.cache.cliques.child(group.live, name)) and member.uid == uid
        if member.index in group.indices
    }
