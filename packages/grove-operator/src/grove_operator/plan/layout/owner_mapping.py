"""From an object to the unit that writes it, and from a unit to its place in the layout."""

from grove_api import kinds
from grove_operator.model.cache import ORPHANS
from grove_operator.model.keys import BindingKey, Key, ReplicaKey, ScaledGangKey, SetKey
from grove_operator.model.records import Object, PodCliqueSet, TopologyBinding
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.layout.components import Gang, Group
from grove_operator.plan.layout.gangs import anchors, scaled_gang
from grove_operator.plan.layout.indices import is_wanted
from grove_operator.plan.layout.replica import Replica

_PARENTS = {resource.kind: resource for resource in (kinds.CLIQUE, kinds.GROUP, kinds.GANG)}


def key_for(snapshot: Snapshot, record: Object) -> Key | None:
    """The unit whose plan has this object's name, whether or not the object is ours."""
    namespace, resource = record.namespace, record.resource
    if resource is kinds.SET:
        return SetKey(namespace, record.name)
    if resource is kinds.TOPOLOGY_BINDING:
        return BindingKey("", record.name)
    if record.owner_kind == kinds.SET.kind:
        return _key_for_child_of_set(snapshot, record)
    parent_kind = _PARENTS.get(record.owner_kind)
    parent = snapshot.cache[parent_kind].get(namespace, record.owner_name) if parent_kind else None
    if parent is None or len(parent.name) > len(record.name) or parent.resource is resource:
        return None
    unit = key_for(snapshot, parent)
    if parent.resource is kinds.GROUP and isinstance(unit, ReplicaKey):
        replica = replica_of(snapshot, namespace, unit.name, unit.replica)
        for group in replica.groups.values() if replica else ():
            if (
                replica
                and group.name == parent.name
                and record.index >= 0
                and replica.entry_of(group, record.index).is_scaled
            ):
                return scaled_gang_key(replica, group, record.index)
    return unit


def _key_for_child_of_set(snapshot: Snapshot, child: Object) -> Key | None:
    if child.resource in kinds.OF_A_SET or child.index < 0:
        return SetKey(child.namespace, child.owner_name)
    replica = replica_of(snapshot, child.namespace, child.owner_name, child.index)
    place = replica.assignment.parse(child.name) if replica and child.resource is kinds.GANG else None
    if replica and place and place.group:
        return scaled_gang_key(replica, replica.groups[place.group], place.group_replica)
    return ReplicaKey(child.namespace, child.owner_name, child.index) if replica else None


def replica_of(snapshot: Snapshot, namespace: str, set_name: str, index: int) -> Replica | None:
    pcs = snapshot.cache.sets.get(namespace, set_name)
    return Replica(snapshot, pcs, pcs.template, index) if pcs and pcs.template and index >= 0 else None


def live_set(snapshot: Snapshot, unit: Key) -> PodCliqueSet | None:
    pcs = snapshot.cache.sets.get(unit.namespace, unit.name)
    return pcs if pcs and not pcs.terminating else None


def locate(snapshot: Snapshot, unit: ReplicaKey | ScaledGangKey) -> tuple[Replica, list[Gang]] | None:
    pcs = live_set(snapshot, unit)
    if pcs is None or pcs.template is None or is_adopting(snapshot, pcs):
        return None
    replica = Replica(snapshot, pcs, pcs.template, unit.replica)
    if not is_wanted(replica):
        return None
    if isinstance(unit, ReplicaKey):
        return replica, anchors(replica)
    group, index = replica.groups.get(unit.group), unit.group_replica
    if group is None or not group.is_desired(index) or not replica.entry_of(group, index).is_scaled:
        return None
    return replica, [scaled_gang(replica, group, index)]


def scaled_gang_key(replica: Replica, group: Group, group_replica: int) -> ScaledGangKey:
    return ScaledGangKey(
        replica.pcs.namespace, replica.pcs.name, replica.index, group.template.name, group_replica
    )


def is_adopting(snapshot: Snapshot, pcs: PodCliqueSet) -> bool:
    """Whether it is a new set that has yet to look at what an earlier one of its name left."""
    return not pcs.status.current_generation_hash and any(
        snapshot.cache[kind].find(ORPHANS, (pcs.namespace, pcs.name))
        for kind in (*kinds.OF_A_SET, *kinds.OF_A_REPLICA)
    )


def live_binding(snapshot: Snapshot, key: BindingKey) -> TopologyBinding | None:
    """Returns the key's binding, unless it is gone or terminating."""
    binding = snapshot.cache.bindings.get(key.namespace, key.name)
    return binding if binding and not binding.terminating else None
