"""A set replica's PodCliqueScalingGroups, and scaling them."""

from collections.abc import Collection
from functools import lru_cache
from operator import attrgetter

from grove_api import kinds, labels, names
from grove_operator.model.actions import BATCH, Cause, Delete, Plan
from grove_operator.model.cache import PLACE
from grove_operator.model.keys import ScaledGangKey
from grove_operator.model.records import Object
from grove_operator.plan.children.claims import plan_claims, plan_surplus_claims
from grove_operator.plan.children.converge import DesiredObject, converge, everything, identity
from grove_operator.plan.layout.indices import replica_indices
from grove_operator.plan.layout.limits import not_created
from grove_operator.plan.layout.replica import Group, Replica
from grove_operator.plan.layout.sizes import apply_size, scale_in_awaits_status


def plan_groups(plan: Plan, replica: Replica, now: float) -> None:
    for group in replica.groups.values():
        _converge(plan, replica, group)
        _scale(plan, replica, group)
        if group.live and group.template.shared_claims:
            snapshot, pcs = replica.snapshot, replica.pcs
            plan_claims(plan, snapshot, pcs, group.live, group.template.shared_claims, [None])
            staying = {*range(group.size), *group.spares}
            plan_surplus_claims(plan, snapshot, pcs.name, group.live, staying, replica.index, now)


def scaled_gang_key(replica: Replica, group: Group, group_replica: int) -> ScaledGangKey:
    return ScaledGangKey(
        replica.pcs.namespace, replica.pcs.name, replica.index, group.template.name, group_replica
    )


def gang_names(replica: Replica) -> frozenset[str]:
    """Of the replica's PodGangs, terminating ones too."""
    gangs = replica.cache.gangs
    return gangs.derive(PLACE, (replica.pcs.uid, replica.index), _names, lasting=True)


def predictable_names(replica: Replica, group: Group) -> frozenset[str]:
    """Of the scaled gangs that the group wants, to check thousands at once. Empty where a map has the say."""
    return (
        frozenset()
        if replica.gang_map
        else _scaled_names(group.name, group.template.min_available, group.size)
    )


def _names(gangs: Collection[Object]) -> frozenset[str]:
    return frozenset(map(attrgetter("name"), gangs))


@lru_cache(maxsize=64)
def _scaled_names(group: str, minimum: int, size: int) -> frozenset[str]:
    return frozenset(names.scaled_gang(group, index, minimum) for index in range(minimum, size))


def _converge(plan: Plan, replica: Replica, group: Group) -> None:
    if group.live is None and group.refusal:
        plan.add(not_created(kinds.GROUP, group.name, replica.pcs, group.refusal))
        return
    template = group.template
    inherited = {key: value for key, value in replica.pcs.annotations.items() if key == labels.MNNVL_GROUP}
    wanted = DesiredObject(
        resource=kinds.GROUP,
        name=group.name,
        labels=identity(replica.pcs.name, labels.Component.GROUP, group.name, replica.index),
        annotations=inherited | template.annotations,
        finalizer=labels.GROUP_FINALIZER,
        spec={"minAvailable": template.min_available, "cliqueNames": [c.name for c in template.cliques]},
        strips_annotation=everything,
    )
    apply_size(wanted, template, group.live, template.replicas)
    event = "PodCliqueScalingGroupCreateOrUpdate" if group.live else "PodCliqueScalingGroupCreate"
    plan.add(converge(replica.snapshot, wanted, Cause(replica.pcs, "ERR_SYNC_PODCLIQUESCALINGGROUP", event)))


def _scale(plan: Plan, replica: Replica, group: Group) -> None:
    if group.live is None or scale_in_awaits_status(replica, group):
        return
    snapshot = replica.snapshot
    begun = replica_indices(snapshot, group.live, kinds.CLIQUE)
    cause = Cause(group.live, "ERR_DELETE_PODCLIQUE", "PodCliqueScalingGroupReplicaDelete")
    for index in sorted(begun.difference(range(group.size), group.spares), reverse=True)[:BATCH]:
        members = snapshot.cache.cliques.children(group.live, index)
        plan.add(*(Delete(resource=kinds.CLIQUE, cause=cause, record=member) for member in members))
    new = sorted(set(range(group.size)) - begun)[: BATCH + group.needed]
    new += [index for index in group.spares if index not in begun]
    plan.enqueue += [
        scaled_gang_key(replica, group, index) for index in new if replica.is_scaled(group, index)
    ]
