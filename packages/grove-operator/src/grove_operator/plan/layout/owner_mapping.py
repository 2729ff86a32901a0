"""Maps an object to the reconcile key that writes it, and a key to its replica and gangs."""

from collections.abc import Iterable

from grove_api import kinds
from grove_operator.model.actions import Plan
from grove_operator.model.cache import ORPHAN_PODS, ORPHANS, OWNER
from grove_operator.model.keys import BindingKey, Key, ReplicaKey, ScaledGangKey, SetKey
from grove_operator.model.records import Object, PodClique, PodCliqueSet, TopologyBinding
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.layout.components import Gang, Group
from grove_operator.plan.layout.gangs import anchors, scaled_gang
from grove_operator.plan.layout.indices import is_wanted
from grove_operator.plan.layout.replica import Replica

_PARENTS = {resource.kind: resource for resource in (kinds.CLIQUE, kinds.GROUP, kinds.GANG)}


def key_for(snapshot: Snapshot, record: Object) -> Key | None:
    """Returns the key whose plan has an object of this name, whether or not we control the object that exists."""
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
    key = key_for(snapshot, parent)
    if parent.resource is kinds.GROUP and isinstance(key, ReplicaKey):
        replica = replica_of(snapshot, namespace, key.name, key.replica)
        for group in replica.groups.values() if replica else ():
            if (
                replica
                and group.name == parent.name
                and record.index >= 0
                and replica.entry_of(group, record.index).is_scaled
            ):
                return scaled_gang_key(replica, group, record.index)
    return key


def _key_for_child_of_set(snapshot: Snapshot, child: Object) -> Key | None:
    if child.resource in kinds.OF_A_SET or child.index < 0:
        return SetKey(child.namespace, child.owner_name)
    replica = replica_of(snapshot, child.namespace, child.owner_name, child.index)
    gang = replica.assignment.parse(child.name) if replica and child.resource is kinds.GANG else None
    if replica and gang and gang.group:
        return scaled_gang_key(replica, replica.groups[gang.group], gang.group_replica)
    return ReplicaKey(child.namespace, child.owner_name, child.index) if replica else None


def replica_of(snapshot: Snapshot, namespace: str, set_name: str, index: int) -> Replica | None:
    pcs = snapshot.cache.sets.get(namespace, set_name)
    return Replica(snapshot, pcs, pcs.template, index) if pcs and pcs.template and index >= 0 else None


def live_set(snapshot: Snapshot, key: Key) -> PodCliqueSet | None:
    """Returns the key's set, unless it is gone or terminating."""
    pcs = snapshot.cache.sets.get(key.namespace, key.name)
    return pcs if pcs and not pcs.terminating else None


def locate(snapshot: Snapshot, key: ReplicaKey | ScaledGangKey) -> tuple[Replica, list[Gang]] | None:
    """Returns the key's replica and its gangs: all anchors, or one scaled gang.

    It returns None if the key has nothing to reconcile, as after a scale-in.
    """
    pcs = live_set(snapshot, key)
    if pcs is None or pcs.template is None or is_adopting(snapshot, pcs):
        return None
    replica = Replica(snapshot, pcs, pcs.template, key.replica)
    if not is_wanted(replica):
        return None
    if isinstance(key, ReplicaKey):
        return replica, anchors(replica)
    group, index = replica.groups.get(key.group), key.group_replica
    if group is None or not group.is_desired(index) or not replica.entry_of(group, index).is_scaled:
        return None
    return replica, [scaled_gang(replica, group, index)]


def unwanted_replica(snapshot: Snapshot, key: ReplicaKey) -> Replica | None:
    """Returns the key's replica if its set lives on, and a scale-in has removed the replica."""
    pcs, replica = live_set(snapshot, key), replica_of(snapshot, key.namespace, key.name, key.replica)
    if pcs is None or replica is None or is_adopting(snapshot, pcs) or is_wanted(replica):
        return None
    return replica


def scaled_gang_key(replica: Replica, group: Group, group_replica: int) -> ScaledGangKey:
    return ScaledGangKey(
        replica.pcs.namespace, replica.pcs.name, replica.index, group.template.name, group_replica
    )


def is_adopting(snapshot: Snapshot, pcs: PodCliqueSet) -> bool:
    """Says whether this is a new set that has yet to look at what an earlier set of its name has left.

    The pods are adopted last. Until then all replicas look alike, and a scale-in could remove one that serves.
    """
    kinds_of_children, key = (*kinds.OF_A_SET, *kinds.OF_A_REPLICA), (pcs.namespace, pcs.name)
    return not pcs.status.current_generation_hash and (
        any(snapshot.cache[kind].find(ORPHANS, key) for kind in kinds_of_children)
        or bool(cliques_with_orphans(snapshot, pcs))
    )


def cliques_with_orphans(snapshot: Snapshot, pcs: PodCliqueSet) -> list[PodClique]:
    """Returns the set's PodCliques that a pod without an owner names as its own."""
    cache = snapshot.cache
    names = sorted({pod.clique for pod in cache.pods.find(ORPHAN_PODS, (pcs.namespace, pcs.name))})
    found = [
        each for name in names if (each := cache.cliques.get(pcs.namespace, name)) and not each.terminating
    ]
    owners = {pcs.uid, *(group.uid for group in cache.groups.find(OWNER, pcs.uid))} if found else ()
    return [clique for clique in found if clique.owner in owners]


def live_binding(snapshot: Snapshot, key: BindingKey) -> TopologyBinding | None:
    """Returns the key's binding, unless it is gone or terminating."""
    binding = snapshot.cache.bindings.get(key.namespace, key.name)
    return binding if binding and not binding.terminating else None


def enqueue_group_replicas(plan: Plan, replica: Replica, group: Group, indices: Iterable[int]) -> None:
    """Enqueues the keys of those group replicas that are scaled gangs. The others belong to the set replica's key."""
    plan.enqueue += [
        scaled_gang_key(replica, group, index)
        for index in indices
        if replica.entry_of(group, index).is_scaled
    ]
