"""The event handlers: which keys have to be reconciled after an object has changed.

A change enqueues a few keys, unless the whole set depends on it.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.model import watched
from grove_operator.model.cache import ORPHANS, PLACEHOLDERS, ROLLING_BACK, UNBOUND, WITH_PLACEMENT_FINALIZER
from grove_operator.model.decoding.metadata import number
from grove_operator.model.keys import BindingKey, FinalizerKey, Key, ReplicaKey, ScaledGangKey, SetKey
from grove_operator.model.records import Object, Pod, PodClique, PodCliqueSet, ScalingGroup, Workload
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import ComponentStatus, GroupStatus, SetStatus
from grove_operator.model.template import Template
from grove_operator.model.unreadable import is_part_of
from grove_operator.plan.layout.indices import replica_indices
from grove_operator.plan.layout.owner_mapping import key_for, replica_of, scaled_gang_key
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import announced_revision
from grove_operator.plan.layout.update_state import selected_replica
from grove_operator.runtime.store import Record, Unreadable

_COMPONENT_KINDS = (kinds.CLIQUE, kinds.GROUP)
_ADOPTED = (kinds.COMPUTE_DOMAIN, kinds.CLAIM, *kinds.POD_GROUPS)


def after_pod_change(snapshot: Snapshot, old: Pod | None, new: Pod | None) -> Iterator[Key]:
    """Yields the keys to reconcile after one of our pods has been added, changed or removed."""
    if old and new and replace(old, version=new.version) == new:
        return
    for pod in filter(None, (new, old if old and (new is None or old.owner != new.owner) else None)):
        clique = snapshot.cache.cliques.get(pod.namespace, pod.owner_name)
        if clique and (key := key_for(snapshot, clique)):
            yield key
            if isinstance(key, ScaledGangKey) and _concerns_budget(snapshot, clique, old, new):
                yield ReplicaKey(key.namespace, key.name, key.replica)
        if not pod.owner and pod.set_name:  # The set deletes an orphan that no clique is going to adopt.
            yield SetKey(pod.namespace, pod.set_name)
        if pod.queueing and (workload := snapshot.cache.workloads.get(pod.namespace, pod.queueing.workload)):
            is_awaited = not (new and new.active) or not workload.has_been_ready
            yield from filter(None, [key_for(snapshot, workload) if is_awaited else None])
        # A claim or Secret that the pod used may have been waiting for it before being deleted.
        if pod.user_of and not (new and new.active):
            set_name, replica = pod.user_of
            yield from (SetKey(pod.namespace, set_name), ReplicaKey(pod.namespace, set_name, replica))


def _concerns_budget(snapshot: Snapshot, member: Object, old: Pod | None, new: Pod | None) -> bool:
    """Says whether the group's PDB has to follow this change. That must not wait for the member's status, which is
    debounced.
    """
    facts = [pod and (pod.active, pod.ready, pod.is_uncounted) for pod in (old, new)]
    return facts[0] != facts[1] and snapshot.cache.pdbs.get(member.namespace, member.owner_name) is not None


def after_object_change(snapshot: Snapshot, old: Object | None, new: Object | None) -> Iterator[Key]:
    """Yields the key that writes this object, and the keys that count it or wait for it."""
    if new and new.finalizing and new.finalizers and new.resource in _COMPONENT_KINDS:
        yield FinalizerKey(new.namespace, new.name, new.resource, new.labels.get(labels.PART_OF, ""))
    if isinstance(old, PodCliqueSet) and isinstance(new, PodCliqueSet):
        selected = selected_replica(old), selected_replica(new)
        if selected[0] != selected[1]:
            yield from (ReplicaKey(new.namespace, new.name, index) for index in selected if index is not None)
    came_or_went = _came_or_went(old, new)
    for record in filter(None, (new, old if came_or_went else None)):
        if record.resource in kinds.TOPOLOGIES:
            yield from bindings(snapshot)
        # The set's key removes a domain's finalizer even if the set is gone, and it adopts orphans.
        is_orphan = not record.owner and record.labels.get(labels.COMPONENT) in watched.COMPONENTS
        has_orphans = came_or_went and snapshot.cache.pods.find(ORPHANS, (record.namespace, record.name))
        if record.resource is kinds.COMPUTE_DOMAIN or is_orphan or has_orphans:
            yield SetKey(record.namespace, record.labels.get(labels.PART_OF, ""))
        if isinstance(record, Workload):
            cliques = (
                snapshot.cache.cliques.get(record.namespace, each.clique) for each in record.pod_sets.values()
            )
            yield from filter(None, (key_for(snapshot, each) for each in (record, *cliques) if each))
        elif record.resource is kinds.VOLUME_CLAIM:
            yield from _users_of_volume(snapshot, record)
        elif key := key_for(snapshot, record):
            yield key
            yield from _parent_keys(snapshot, key, record, came_or_went=came_or_went)
            if _concerns_scaled_gangs(old, record, came_or_went=came_or_went) and isinstance(key, ReplicaKey):
                yield from _scaled_gangs(replica_of(snapshot, key.namespace, key.name, key.replica))


def changed_components(snapshot: Snapshot, old: Object | None, new: Object | None) -> Iterator[Object]:
    """Yields the cliques and groups whose owner has to summarise their replica again after this change."""
    yield from (record for record in (old, new) if record and record.resource in _COMPONENT_KINDS)
    if isinstance(new, PodClique) and new.is_member:
        before = old.status.pods_once_ready if isinstance(old, PodClique) else None
        # The set records the templates of these pods as served.
        if before != new.status.pods_once_ready and (
            group := snapshot.cache.groups.get(new.namespace, new.owner_name)
        ):
            yield group


def affected_sets(snapshot: Snapshot, old: Object | None, new: Object | None) -> list[PodCliqueSet]:
    """Returns the sets for which this change can matter to every clique, so that all of their keys have to be
    reconciled.
    """
    if isinstance(new, PodCliqueSet):
        return (
            [new] if not isinstance(old, PodCliqueSet) or _shared_inputs(old) != _shared_inputs(new) else []
        )
    record = new or old
    is_same = old and new and (old.fields, old.annotations) == (new.fields, new.annotations)
    # Which pods a claim is reserved for matters only to the key that writes the claim.
    is_same = is_same or (new and new.resource is kinds.CLAIM)
    if record is None or (is_same and not _came_or_went(old, new)):
        return []
    if record.resource in (kinds.TOPOLOGY_BINDING, kinds.CLAIM_TEMPLATE):
        return _sets_referring_to(snapshot, record.resource, record)
    if record.resource in watched.FOR_KUEUE and not isinstance(record, Workload):
        sets = snapshot.cache.sets
        return [
            pcs for pcs in sets if labels.QUEUE_NAME in pcs.labels and record.namespace in ("", pcs.namespace)
        ]
    if record.resource in kinds.QUEUES:
        return _sets_in_queue(snapshot, record)
    if new is None and record.terminating and not record.owner and record.resource in _ADOPTED:
        # An orphan has no owner that leads to the key which waits for its name.
        named = snapshot.cache.sets.get(record.namespace, record.labels.get(labels.PART_OF, ""))
        return [named] if named else []
    pcs = snapshot.cache.sets.get(record.namespace, record.owner_name)
    if pcs and pcs.is_updating and record.resource is kinds.REVISION:
        return [pcs]  # Its old pods may have come from that revision.
    return [pcs] if new and pcs and pcs.template and _is_awaited(snapshot, pcs, pcs.template, new) else []


def sets_using(snapshot: Snapshot, resource: APIResource, record: Unreadable) -> list[PodCliqueSet]:
    """Returns the sets that control an unreadable object or refer to it."""
    if resource in (kinds.TOPOLOGY_BINDING, kinds.CLAIM_TEMPLATE):
        return _sets_referring_to(snapshot, resource, record)
    return [pcs for pcs in snapshot.cache.sets if is_part_of(snapshot.cache, record, pcs)]


def concerns_gang_scheduling(old: Pod | Object | None, new: Pod | Object | None) -> bool:
    """Says whether gang scheduling reads something that has changed. `Capacity` reports changes of free room by
    itself.
    """

    def facts(record: Pod | Object | None) -> object:
        if isinstance(record, Pod):
            return (
                record.uid,
                record.active,
                record.has_our_gate,
                record.gated,
                record.has_foreign_gate,
                record.scheduled,
                record.is_unschedulable,
                record.has_placement_finalizer,
                record.scheduling and (record.scheduling.is_nominated, record.scheduling.mark),
            )
        if record is None or record.resource not in (*watched.WITH_OUR_STATUS, kinds.SERVICE, kinds.GANG_MAP):
            return None
        status = record.status
        return (
            record.uid,
            record.generation,
            record.terminating,
            record.annotations.get(labels.REPLICA_INDICES),
            record.annotations.get(labels.TOPOLOGY_LEVELS),
            record.annotations.get(labels.SCALED_GANG_OFFSET),
            isinstance(status, SetStatus) and status.available_replicas > 0,
            isinstance(status, ComponentStatus) and bool(status.established_at),
            selected_replica(record) if isinstance(record, PodCliqueSet) else None,
            status.recreations if isinstance(status, SetStatus | GroupStatus) else None,
            status.spare_replica_indices if isinstance(status, GroupStatus) else None,
        )

    return facts(old) != facts(new)


def gang_scheduling_has_work(snapshot: Snapshot) -> bool:
    """Says whether a pass could do anything. While gang scheduling is off, it only removes what it has left."""
    capacity, pods = snapshot.capacity, snapshot.cache.pods
    if pods.keys(WITH_PLACEMENT_FINALIZER) or pods.find(PLACEHOLDERS, snapshot.own_namespace):
        return True
    return capacity is not None and any(
        (
            pods.keys(UNBOUND),
            capacity.waits,
            capacity.reservations,
            capacity.deleted_unbound,
            snapshot.cache.gangs.keys(ROLLING_BACK),
        )
    )


def keys_of_set(snapshot: Snapshot, pcs: PodCliqueSet) -> Iterator[Key]:
    """Yields the keys of a set's existing replicas and scaled gangs."""
    for index in sorted(replica_indices(snapshot, pcs, *kinds.OF_A_REPLICA)):
        if replica := replica_of(snapshot, pcs.namespace, pcs.name, index):
            yield ReplicaKey(pcs.namespace, pcs.name, index)
            yield from _scaled_gangs(replica)


def bindings(snapshot: Snapshot) -> list[Key]:
    return [BindingKey("", binding.name) for binding in snapshot.cache.bindings]


def _users_of_volume(snapshot: Snapshot, claim: Object) -> Iterator[Key]:
    """Yields the keys that create and delete a PersistentVolumeClaim of ours."""
    if claim.labels.get(labels.COMPONENT) != labels.Component.VOLUME_CLAIM:
        return
    set_name, index = (
        claim.labels.get(labels.PART_OF, ""),
        number(claim.labels.get(labels.SET_REPLICA_INDEX, "")),
    )
    yield SetKey(claim.namespace, set_name)
    yield from [ReplicaKey(claim.namespace, set_name, index)] if index >= 0 else ()
    clique = snapshot.cache.cliques.get(claim.namespace, claim.labels.get(labels.CLIQUE, ""))
    yield from filter(None, [clique and key_for(snapshot, clique)])


def _came_or_went(old: Object | None, new: Object | None) -> bool:
    return old is None or new is None or (old.owner, old.terminating) != (new.owner, new.terminating)


def _parent_keys(snapshot: Snapshot, key: Key, record: Object, *, came_or_went: bool) -> Iterator[Key]:
    """Yields the keys that count or sum up what `key` writes."""
    if not isinstance(key, ReplicaKey | ScaledGangKey):
        return
    is_member = isinstance(record, PodClique) and record.is_member
    if is_member or came_or_went:
        yield ReplicaKey(key.namespace, key.name, key.replica)
    if is_member:
        pcs = snapshot.cache.sets.get(key.namespace, key.name)
        # Under OnDelete a member can be the first to serve with a template after the update has ended.
        concerns_set = pcs is not None and (
            pcs.status.observed_generation != pcs.generation or pcs.updates_on_delete
        )
    else:
        concerns_set = came_or_went or record.resource in (*_COMPONENT_KINDS, kinds.GANG_MAP)
    if concerns_set:
        yield SetKey(key.namespace, key.name)


def _shared_inputs(pcs: PodCliqueSet) -> tuple[object, ...]:
    """Returns what all keys of a set depend on."""
    strategy, generation_hash = pcs.spec.get("updateStrategy"), pcs.status.current_generation_hash
    progress = pcs.status.update_progress
    return (
        pcs.uid,
        pcs.template,
        pcs.labels,
        pcs.annotations,
        strategy,
        generation_hash,
        pcs.is_suspended,
        pcs.is_updating,
        pcs.held_replicas,
        progress.target_domains if progress else {},
    )


def _sets_referring_to(snapshot: Snapshot, resource: APIResource, record: Record) -> list[PodCliqueSet]:
    sets = snapshot.cache.sets
    return [pcs for pcs in sets if pcs.template and _refers_to(pcs, pcs.template, resource, record)]


def _sets_in_queue(snapshot: Snapshot, queue: Object) -> list[PodCliqueSet]:
    """Returns the sets that have a PodGroup in the queue, and those whose next Coherent step may create one."""
    names = {
        (group.namespace, group.labels.get(labels.PART_OF, ""))
        for resource in kinds.POD_GROUPS
        if resource.group == queue.resource.group
        for group in snapshot.cache[resource]
        if group.spec.get("queue") == queue.name
    }
    sets = snapshot.cache.sets
    return [
        pcs for pcs in sets if (pcs.namespace, pcs.name) in names or (pcs.is_coherent and pcs.is_updating)
    ]


def _refers_to(pcs: PodCliqueSet, template: Template, resource: APIResource, record: Record) -> bool:
    """Says whether the template refers to this binding or claim template."""
    if resource is kinds.TOPOLOGY_BINDING:
        return template.topology_name == record.name
    wanted = ((shared.namespace or pcs.namespace, shared.name) for shared in template.all_shared_claims)
    is_in_pod_spec = record.namespace == pcs.namespace and any(
        record.name in clique.claim_templates for clique in template.cliques.values()
    )
    return is_in_pod_spec or (record.namespace, record.name) in wanted


def _is_awaited(snapshot: Snapshot, pcs: PodCliqueSet, template: Template, child: Object) -> bool:
    """Says whether cliques or pods of any replica may have been waiting for this child of the set."""
    if child.resource is kinds.SECRET:
        return child.fields["hasToken"] and any(clique.starts_after for clique in template.cliques.values())
    if child.resource is kinds.REVISION:
        return announced_revision(snapshot, pcs, template) is not None
    return child.resource is kinds.CLAIM and child.owner == pcs.uid and child.index < 0


def _concerns_scaled_gangs(old: Object | None, record: Object, *, came_or_went: bool) -> bool:
    """Says whether the replica's scaled gangs may have work again.

    They wait for the claims above them, and for the base gang's PodGroup. They are also ignored during a scale-in,
    which can be called off.
    """
    if isinstance(record, ScalingGroup):
        return isinstance(old, ScalingGroup) and (
            old.replicas < record.replicas
            or old.annotations.get(labels.REPLICA_INDICES) != record.annotations.get(labels.REPLICA_INDICES)
            or old.annotations.get(labels.SCALED_GANG_OFFSET)
            != record.annotations.get(labels.SCALED_GANG_OFFSET)
            or old.spec.get("minAvailable") != record.spec.get("minAvailable")
            or old.owner != record.owner
            or old.is_updating != record.is_updating
            or old.status.spare_replica_indices != record.status.spare_replica_indices
        )
    if record.resource is kinds.GANG_MAP:  # The gangs' labels and what they wait for come from their entries.
        known, now = _epoch_facts(old), _epoch_facts(record)
        return came_or_went or any(known.get(epoch, facts) != facts for epoch, facts in now.items())
    if record.resource is kinds.CLAIM:
        is_above = record.owner_kind == kinds.SET.kind or (
            record.owner_kind == kinds.GROUP.kind and record.index < 0
        )
        return came_or_went and is_above
    return old is None and (record.resource is kinds.SERVICE or record.resource in kinds.POD_GROUPS)


def _epoch_facts(gang_map: Object | None) -> dict[str, object]:
    entries = gang_map.spec.get("entries") or () if gang_map else ()
    fields = ("podCliqueSetGenerationHash", "role", "dependsOn")
    return {entry.get("epoch"): [entry.get(name) for name in fields] for entry in entries}


def _scaled_gangs(replica: Replica | None) -> Iterator[Key]:
    for group in replica.groups.values() if replica else ():
        if replica and group.live:
            indices = sorted(replica_indices(replica.snapshot, group.live, kinds.CLIQUE))
            yield from (
                scaled_gang_key(replica, group, i) for i in indices if replica.entry_of(group, i).is_scaled
            )
