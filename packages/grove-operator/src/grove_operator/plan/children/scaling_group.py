"""The PodCliqueScalingGroups of a set replica."""

from itertools import islice

from grove_api import kinds, labels
from grove_operator.model.actions import Cause, Plan
from grove_operator.model.cache import OWNER
from grove_operator.plan.children.claims import plan_claims, plan_surplus_claims
from grove_operator.plan.children.converge import DesiredObject, converge
from grove_operator.plan.layout.child_labels import identity
from grove_operator.plan.layout.components import Group
from grove_operator.plan.layout.health import is_serving
from grove_operator.plan.layout.limits import not_created
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.roles import lists_old_members
from grove_operator.plan.layout.sizes import replicas_to_write, size_annotation

_OWN_ANNOTATIONS = (labels.REPLICA_INDICES, labels.RAISED_FROM, labels.SCALED_GANG_OFFSET)


def plan_group(plan: Plan, replica: Replica, group: Group, now: float) -> None:
    """Converges a group and its claims."""
    if not (group.live and group.is_removed):
        _converge(plan, replica, group)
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
    annotations = {key: value for key, value in template.annotations.items() if key not in _OWN_ANNOTATIONS}
    inherited = {key: value for key, value in replica.pcs.annotations.items() if key == labels.MNNVL_GROUP}
    desired = DesiredObject(
        resource=kinds.GROUP,
        name=group.name,
        labels=identity(replica.pcs.name, labels.Component.GROUP, group.name, replica.index),
        annotations=inherited | annotations | size_annotation(template) | _earlier_minimums(replica, group),
        finalizer=labels.GROUP_FINALIZER,
        spec={
            "minAvailable": template.min_available,
        },
        strips_annotation=lambda key: key != labels.REPLICA_INDICES,
    )
    # A member without a record of its replica's members goes by this list, so it changes only once each has one.
    members = replica.cache.cliques.children(group.live) if group.live and lists_old_members(group) else ()
    if all(labels.MEMBERS in member.annotations for member in members):
        desired.spec["cliqueNames"] = list(template.member_names)
    desired.spec |= replicas_to_write(template, group.live, template.replicas)
    event = "PodCliqueScalingGroupCreateOrUpdate" if group.live else "PodCliqueScalingGroupCreate"
    plan.add(converge(replica.snapshot, desired, Cause(replica.pcs, "ERR_SYNC_PODCLIQUESCALINGGROUP", event)))


def _earlier_minimums(replica: Replica, group: Group) -> dict[str, str]:
    """Returns the annotations that keep what depends on an earlier `minAvailable`, for as long as anything does."""
    found, assignment = {}, replica.assignment
    if group.established_minimum < group.min_available:
        serving = (index for index in group.indices if is_serving(replica, replica.members(group, index)))
        if len(list(islice(serving, group.min_available))) < group.min_available:
            found[labels.RAISED_FROM] = str(group.established_minimum)
    if group.live and (offset := assignment.offsets.get(group.template.name)) is not None:
        members = replica.cache.cliques.find(OWNER, group.live.uid)
        pods = (pod for member in members for pod in replica.cache.pods_of(member))
        if not assignment.is_default or any(pod.active and pod.scheduled for pod in pods):
            found[labels.SCALED_GANG_OFFSET] = str(offset)
    return found
