"""Which units a change concerns. Only an edit of a set concerns more than a few."""

from collections.abc import Iterator

from msgspec.structs import replace

from grove_operator.plan import kinds
from grove_operator.plan.groups import gang_unit
from grove_operator.plan.layout import Replica, replica_indices
from grove_operator.plan.records import Object, Pod, PodCliqueSet
from grove_operator.plan.revisions import announced_revision
from grove_operator.plan.rollout.turns import selected_replica
from grove_operator.plan.snapshot import Snapshot
from grove_operator.plan.units import ReleaseUnit, ReplicaUnit, SetUnit, Unit


def after_pod_change(snapshot: Snapshot, old: Pod | None, new: Pod | None) -> Iterator[Unit]:
    if old and new and replace(old, version=new.version) == new:
        return
    for pod in filter(None, (new, old if old and (new is None or old.owner != new.owner) else None)):
        clique = snapshot.objects[kinds.CLIQUE].get(pod.namespace, pod.owner_name)
        if clique and (unit := _writer(snapshot, clique)):
            yield unit
            if pod.mounts_old_token and new is None:
                yield SetUnit(unit.namespace, unit.name)


def after_object_change(snapshot: Snapshot, old: Object | None, new: Object | None) -> Iterator[Unit]:
    if new and new.finalizing and new.finalizers and new.resource in (kinds.SET, kinds.GROUP, kinds.CLIQUE):
        yield ReleaseUnit(new.namespace, new.name, new.resource)
    if isinstance(old, PodCliqueSet) and isinstance(new, PodCliqueSet):
        turns = {selected_replica(old), selected_replica(new)}
        if len(turns) == 2:
            yield from (ReplicaUnit(new.namespace, new.name, index) for index in turns if index is not None)
    came_or_went = old is None or new is None or (old.owner, old.terminating) != (new.owner, new.terminating)
    for record in filter(None, (new, old if came_or_went else None)):
        unit = _writer(snapshot, record)
        if unit is None:
            continue
        yield unit
        if isinstance(unit, SetUnit | ReleaseUnit):
            continue
        if record.is_member or came_or_went:
            yield ReplicaUnit(unit.namespace, unit.name, unit.replica)
        is_summed_up = record.resource in (kinds.CLIQUE, kinds.GROUP)
        if _is_unobserved(snapshot, unit) if record.is_member else came_or_went or is_summed_up:
            yield SetUnit(unit.namespace, unit.name)
    if (
        new
        and _revives_gangs(old, new)
        and (replica := _replica(snapshot, new.namespace, new.owner_name, new.index))
    ):
        yield from _scaled_gangs(replica)


def edited_set(snapshot: Snapshot, old: Object | None, new: Object | None) -> PodCliqueSet | None:
    """The set, if this change can matter to every one of its cliques."""
    if isinstance(new, PodCliqueSet):
        return new if not isinstance(old, PodCliqueSet) or _shared(old) != _shared(new) else None
    if (
        new
        and new.resource is kinds.SECRET
        and new.fields["hasToken"]
        and not (old and old.fields["hasToken"])
    ):
        owner = snapshot.sets.get(new.namespace, new.owner_name)
        has_order = owner and owner.template and any(c.starts_after for c in owner.template.cliques.values())
        return owner if has_order else None
    if new and new.resource is kinds.REVISION:
        owner = snapshot.sets.get(new.namespace, new.owner_name)
        return (
            owner
            if owner and owner.template and announced_revision(snapshot, owner, owner.template)
            else None
        )
    return None


def units_of_set(snapshot: Snapshot, owner: PodCliqueSet) -> Iterator[Unit]:
    for index in sorted(replica_indices(snapshot, owner, *kinds.OF_A_REPLICA)):
        if replica := _replica(snapshot, owner.namespace, owner.name, index):
            yield ReplicaUnit(owner.namespace, owner.name, index)
            yield from _scaled_gangs(replica)


def _shared(owner: PodCliqueSet) -> tuple[object, ...]:
    generation_hash = owner.status.get("currentGenerationHash")
    return (
        owner.uid,
        owner.template,
        owner.labels,
        owner.annotations,
        owner.spec.get("updateStrategy"),
        generation_hash,
    )


def _is_unobserved(snapshot: Snapshot, unit: Unit) -> bool:
    owner = snapshot.sets.get(unit.namespace, unit.name)
    return owner is not None and owner.status.get("observedGeneration") != owner.generation


def _revives_gangs(old: Object | None, new: Object) -> bool:
    """Changes in scaled gangs are ignored while they are on their way out, which can be called off."""
    if new.resource is kinds.GROUP:
        return old is not None and (
            old.replicas < new.replicas or old.owner != new.owner or old.spares != new.spares
        )
    return new.resource is kinds.SERVICE and old is None


def _replica(snapshot: Snapshot, namespace: str, set_name: str, index: int) -> Replica | None:
    owner = snapshot.sets.get(namespace, set_name)
    return (
        Replica(snapshot, owner, owner.template, index) if owner and owner.template and index >= 0 else None
    )


def _scaled_gangs(replica: Replica) -> Iterator[Unit]:
    for group in replica.groups.values():
        for index in (
            sorted(replica_indices(replica.snapshot, group.live, kinds.CLIQUE)) if group.live else ()
        ):
            if index >= group.template.min_available:
                yield gang_unit(replica, group, index)


def _writer(snapshot: Snapshot, record: Object) -> Unit | None:
    """The unit whose plan has this object's name, whether or not the object is ours."""
    namespace, resource = record.namespace, record.resource
    if resource is kinds.SET:
        return SetUnit(namespace, record.name)
    if resource in kinds.OF_A_SET:
        return SetUnit(namespace, record.owner_name) if record.owner else None
    parent = snapshot.objects[kinds.GROUP].get(namespace, record.owner_name) if record.is_member else record
    replica = _replica(snapshot, namespace, parent.owner_name, parent.index) if parent else None
    if replica is None:
        return None
    if record.is_member:
        group = next((group for group in replica.groups.values() if group.name == record.owner_name), None)
        if group and record.index >= group.template.min_available:
            return gang_unit(replica, group, record.index)
    elif resource is kinds.GANG and (place := replica.place_of_scaled_gang(record.name)):
        return gang_unit(replica, *place)
    return ReplicaUnit(namespace, replica.owner.name, replica.index)
