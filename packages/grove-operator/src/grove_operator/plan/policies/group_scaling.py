"""Scales a scaling group.

The set replica's key deletes the surplus replicas. A missing replica is created under the key of its gang.
"""

from grove_api import kinds
from grove_operator.model.actions import BATCH, Cause, Plan
from grove_operator.plan.disruption import gate
from grove_operator.plan.disruption.gate import Reason
from grove_operator.plan.layout.components import Group
from grove_operator.plan.layout.indices import replica_indices
from grove_operator.plan.layout.owner_mapping import enqueue_group_replicas
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.sizes import scale_in_awaits_status


def plan_group_scale(plan: Plan, replica: Replica, group: Group) -> None:
    """Deletes the members of surplus replicas, the highest index first, and enqueues the gangs of missing replicas."""
    if group.live is None or scale_in_awaits_status(replica, group):
        return
    snapshot = replica.snapshot
    begun = replica_indices(snapshot, group.live, kinds.CLIQUE)
    cause = Cause(group.live, "ERR_DELETE_PODCLIQUE", "PodCliqueScalingGroupReplicaDelete")
    for index in sorted(begun.difference(group.indices, group.surge_indices), reverse=True)[:BATCH]:
        members = snapshot.cache.cliques.children(group.live, index)
        plan.add(*(gate.delete(member, Reason.NOT_DESIRED, cause) for member in members))
    new = sorted(set(group.indices) - begun)[: BATCH + group.needed]
    new += [index for index in group.surge_indices if index not in begun]
    enqueue_group_replicas(plan, replica, group, new)
