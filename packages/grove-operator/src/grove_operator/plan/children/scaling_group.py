"""The PodCliqueScalingGroups of a set replica."""

from grove_api import kinds, labels
from grove_operator.model.actions import BATCH, Cause, Plan
from grove_operator.plan.children.claims import plan_claims, plan_surplus_claims
from grove_operator.plan.children.converge import DesiredObject, converge
from grove_operator.plan.disruption import gate
from grove_operator.plan.disruption.gate import Reason
from grove_operator.plan.layout.child_labels import identity
from grove_operator.plan.layout.components import Group
from grove_operator.plan.layout.indices import replica_indices
from grove_operator.plan.layout.limits import not_created
from grove_operator.plan.layout.owner_mapping import enqueue_group_replicas
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.sizes import replicas_to_write, scale_in_awaits_status, size_annotation


def plan_groups(plan: Plan, replica: Replica, now: float) -> None:
    """Converges each group and its claims, and scales it."""
    for group in replica.groups.values():
        _converge(plan, replica, group)
        _scale(plan, replica, group)
        if group.live and group.template.shared_claims:
            snapshot, pcs = replica.snapshot, replica.pcs
            plan_claims(plan, snapshot, pcs, group.live, group.template.shared_claims, [None], now)
            staying = {*group.indices, *group.surge_indices}
            plan_surplus_claims(plan, snapshot, pcs.name, group.live, staying, replica.index, now)


def _converge(plan: Plan, replica: Replica, group: Group) -> None:
    if group.live is None and group.limit_error:
        plan.add(not_created(kinds.GROUP, group.name, replica.pcs, group.limit_error))
        return
    template = group.template
    annotations = {key: value for key, value in template.annotations.items() if key != labels.REPLICA_INDICES}
    inherited = {key: value for key, value in replica.pcs.annotations.items() if key == labels.MNNVL_GROUP}
    desired = DesiredObject(
        resource=kinds.GROUP,
        name=group.name,
        labels=identity(replica.pcs.name, labels.Component.GROUP, group.name, replica.index),
        annotations=inherited | annotations | size_annotation(template),
        finalizer=labels.GROUP_FINALIZER,
        spec={"minAvailable": template.min_available, "cliqueNames": [c.name for c in template.cliques]},
        strips_annotation=lambda key: key != labels.REPLICA_INDICES,
    )
    desired.spec |= replicas_to_write(template, group.live, template.replicas)
    event = "PodCliqueScalingGroupCreateOrUpdate" if group.live else "PodCliqueScalingGroupCreate"
    plan.add(converge(replica.snapshot, desired, Cause(replica.pcs, "ERR_SYNC_PODCLIQUESCALINGGROUP", event)))


def _scale(plan: Plan, replica: Replica, group: Group) -> None:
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
