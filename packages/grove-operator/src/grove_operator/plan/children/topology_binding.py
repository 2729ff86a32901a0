"""The topology objects that schedulers need for a ClusterTopologyBinding."""

from grove_operator.backends.topologies import Topologies, Unmappable
from grove_operator.model.actions import Action, Blocked, Cause, Delete, Plan
from grove_operator.model.records import Object
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.children.converge import DesiredObject, converge, nothing
from grove_operator.plan.children.optional_kinds import is_served
from grove_operator.plan.layout import topology


def plan_binding(plan: Plan, snapshot: Snapshot, binding: Object) -> None:
    """Converges each topology-aware scheduler's own object.

    One that the binding only refers to is left to the administrator who manages it.
    """
    for name, topologies in topology.topology_aware_schedulers(snapshot).items():
        cause = Cause(binding, name)
        if is_served(plan, snapshot, topologies.resource, cause) and name not in topology.references(binding):
            plan.add(_converge(snapshot, binding, topologies, cause))


def _converge(snapshot: Snapshot, binding: Object, topologies: Topologies, cause: Cause) -> Action | None:
    resource, keys = topologies.resource, list(topology.levels(binding).values())
    try:
        spec = topologies.spec(keys)
    except Unmappable as error:  # This is checked first, so that a working topology is not deleted in vain.
        return Blocked(resource=resource, cause=cause, name=binding.name, description=str(error))
    live = snapshot.cache[resource].child(binding, binding.name)
    if live and topologies.keys(live.spec) != keys:
        return Delete(resource=resource, cause=cause, record=live)  # Its levels are immutable.
    remedy = "delete it, or name it in spec.schedulerTopologyBindings"
    desired = DesiredObject(
        resource=resource, name=binding.name, labels={}, initial={"spec": spec}, strips_label=nothing
    )
    existing = snapshot.cache[resource].get("", binding.name)
    if existing and (existing.owner_kind, existing.owner_name) != (binding.resource.kind, binding.name):
        description = (
            f"{resource.kind} {binding.name} exists already and does not belong to this binding: {remedy}"
        )
        return Blocked(resource=resource, cause=cause, name=binding.name, description=description)
    return converge(snapshot, desired, cause)
