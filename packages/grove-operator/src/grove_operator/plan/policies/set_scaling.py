"""Scales a set.

The set's key creates and deletes the Services. Once a replica has one, the replica's own key creates the rest.
"""

from dataclasses import replace

from grove_api import kinds
from grove_operator.model.actions import BATCH, Action, Cause, Plan
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Template
from grove_operator.plan.children.adoption import delays_scale_in
from grove_operator.plan.children.claims import plan_surplus_claims
from grove_operator.plan.children.compute_domain import plan_departed_domains
from grove_operator.plan.children.service import converge_service
from grove_operator.plan.children.volume_claims import plan_departed_claims
from grove_operator.plan.disruption import gate, recreation
from grove_operator.plan.disruption.gate import Reason
from grove_operator.plan.layout.indices import DesiredReplicas, live_indices, replica_indices

_DELETE_EVENTS = {
    kinds.CLIQUE: "PodCliqueDelete",
    kinds.GROUP: "PodCliqueScalingGroupDelete",
    kinds.GANG: "PodGangDelete",
}


def plan_scale(plan: Plan, snapshot: Snapshot, pcs: PodCliqueSet, template: Template, now: float) -> None:
    """Creates a Service for each missing replica, and deletes the surplus replicas."""
    keeps_all = delays_scale_in(snapshot, pcs, template)
    desired = live_indices(snapshot, pcs) if keeps_all else DesiredReplicas(snapshot, pcs, template).indices
    for index in sorted(desired - replica_indices(snapshot, pcs, kinds.SERVICE))[:BATCH]:
        plan.add(converge_service(snapshot, pcs, template, index))
    if keeps_all:
        return
    surplus = replica_indices(snapshot, pcs, *kinds.OF_A_REPLICA) - desired
    # During a scale-out, a free index below the size is desired even if it is not in this batch.
    lowest = pcs.replicas if len(desired) < pcs.replicas else 0
    for index in sorted((index for index in surplus if index >= lowest), reverse=True)[:BATCH]:
        plan.add(*_remove(snapshot, pcs, index))
    plan_departed_domains(plan, snapshot, pcs, desired, now)
    plan_surplus_claims(plan, snapshot, pcs.name, pcs, desired, None, now)
    if len(desired) == pcs.replicas:
        plan_departed_claims(plan, snapshot, pcs, template, desired)
    gone = {int(key) for key in pcs.status.recreations} - desired - surplus
    plan.add(recreation.record(pcs, dict.fromkeys(gone)))


def _remove(snapshot: Snapshot, pcs: PodCliqueSet, index: int) -> list[Action]:
    deletes: list[Action] = [
        gate.delete(child, Reason.NOT_DESIRED, Cause(pcs, "ERR_DELETE_PCS_REPLICA", event))
        for resource in kinds.OF_A_REPLICA
        for event in [_DELETE_EVENTS.get(resource, "")]
        for child in snapshot.cache[resource].children(pcs, index)
    ]
    # While the Service is there, the replica's own key would create the rest again.
    if deletes and deletes[0].resource is kinds.SERVICE:
        return [replace(deletes[0], then=tuple(deletes[1:]))]
    return deletes
