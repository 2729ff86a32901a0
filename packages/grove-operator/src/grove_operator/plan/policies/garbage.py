"""Deletes what Kubernetes' garbage collector has left of a deleted set, group, clique or gang.

The collector misses a deletion if it lists again and finds a new object of the same name, as after a restart of the API
server. Grove recreates cliques under their names, so their old pods would keep their GPUs for good, and the new ones
would wait for them.
"""

from grove_api import kinds
from grove_operator.model.actions import BATCH, WORKLOAD_KINDS, Cause, Delete, Plan
from grove_operator.model.cache import OWNER, Cache
from grove_operator.model.keys import DeletedOwnerKey
from grove_operator.model.records import Object, Pod, as_subject
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.disruption import gate

COLLECTOR_SECONDS = 30.0
"""How long the garbage collector gets to delete an owner's dependents."""

_DEPENDENTS = {
    kinds.SET: (*kinds.OF_A_SET, *kinds.OF_A_REPLICA, kinds.CLAIM),
    kinds.GROUP: (kinds.CLIQUE, kinds.CLAIM),
    kinds.CLIQUE: (kinds.CLAIM,),
    kinds.GANG: kinds.POD_GROUPS,
}
"""The kinds that each owner has, besides a clique's pods. Volumes hold data, and so are left to the collector."""
OWNERS = {each.kind: each for each in _DEPENDENTS}


def plan_garbage(plan: Plan, snapshot: Snapshot, key: DeletedOwnerKey) -> None:
    """Deletes the owner's dependents, unless they have changed: `--cascade=orphan` may just have freed them."""
    for each in left_behind(snapshot.cache, key)[:BATCH]:
        subject = as_subject(each) if isinstance(each, Pod) else each
        cause = Cause(subject, "ERR_DELETE_DEPENDENT")
        if subject.resource in WORKLOAD_KINDS:
            plan.add(gate.delete_orphan(snapshot, each, cause))
        elif not snapshot.config.brakes.halt:
            plan.add(Delete(resource=subject.resource, cause=cause, record=each, require_version=True))


def left_behind(cache: Cache, key: DeletedOwnerKey) -> list[Pod | Object]:
    """Returns the objects that the owner controls and that are not terminating, if the cache lacks the owner."""
    owners = cache.sets if key.resource is kinds.SET else cache[key.resource]
    live = owners.get(key.namespace, key.name)
    if (live and live.uid == key.uid) or (key.namespace, key.name) in owners.unreadable:
        return []
    found: list[Pod | Object] = [*cache.pods.find(OWNER, key.uid)]
    found += (each for resource in _DEPENDENTS[key.resource] for each in cache[resource].find(OWNER, key.uid))
    return [each for each in found if not each.terminating and _owner_key(each) == key]


def deleted_owners(cache: Cache) -> list[DeletedOwnerKey]:
    """Returns the owners that have left dependents behind. This reads the whole cache, so call it seldom."""
    records: list[Pod | Object] = [
        *cache.pods,
        *(each for store in cache.object_stores() for each in store),
    ]
    keys = dict.fromkeys(filter(None, map(_owner_key, records)))
    return [key for key in keys if left_behind(cache, key)]


def _owner_key(record: Pod | Object) -> DeletedOwnerKey | None:
    """Returns the key of the record's owner. None if the record has a second owner, or Grove did not create it."""
    resource = kinds.CLIQUE if isinstance(record, Pod) else OWNERS.get(record.owner_kind)
    if (
        resource is None
        or not record.has_only_grove_owner
        or (isinstance(record, Pod) and record.clique != record.owner_name)
    ):
        return None
    return DeletedOwnerKey(record.namespace, record.owner_name, resource, record.owner)
