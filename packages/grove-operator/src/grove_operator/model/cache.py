"""The operator's cache: one indexed store for each watched kind.

The indexes let a plan find an object's children without a look at anything else, so that its cost does not grow with
the cluster.
"""

import re
from collections.abc import Callable, Collection, Hashable
from typing import Any, TypeVar

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.model import statuses, watched
from grove_operator.model.overrides import Overrides
from grove_operator.model.records import (
    DisruptionBudget,
    LiveComponent,
    Object,
    Owned,
    Pod,
    PodClique,
    PodCliqueSet,
    PodGang,
    ResourceQuota,
    ScalingGroup,
    TopologyBinding,
    Workload,
)
from grove_operator.model.statuses import CliqueStatus, Recreation
from grove_operator.runtime.store import Store

OWNER = "owner"
"""By the UID of the controller."""


REPLICA = "replica"
"""By the UID of the controller and the index of the controller's replica."""


SET = "set"
"""By namespace and the set that the labels name."""


GANG = "gang"
"""Cliques, by namespace and the gang that their label names."""


CLIQUE = "clique"
"""Pods, by namespace and the name of their clique, even if an earlier PodClique of that name controls them."""


USERS = "users"
"""Pods that use a claim or the old token Secret, by namespace, set and set replica."""


UNBOUND = "unbound"
"""While gang scheduling is on, the active pods without a node, by namespace and the name of their clique."""


BOUND = "bound"
"""While gang scheduling is on, the active pods with a node, by namespace and template hash."""
EPOCHS = "epochs"
"""The gangs that are named after an epoch, and their cliques and pods, by namespace and base gang name."""


ORPHANS = "orphans"
"""Objects that have our labels and no controller, by namespace and set. Pods are indexed by their clique instead."""
ORPHAN_PODS = "orphan pods"
"""Those pods, by namespace and set."""


TERMINATED = "terminated"
"""The sets and groups that have `status.recentTerminations`, all under the key True."""


FAILING = "failing"
"""The cliques and groups whose status has an error, a countdown or a failed rank, by namespace and the UID of their
controller.
"""


ROLLING_BACK = "rolling back"
"""The gangs whose placement is being rolled back, all under the key True."""
PLACEHOLDERS = "placeholders"
"""The placeholder pods of gang scheduling, by their namespace."""
WITH_PLACEMENT_FINALIZER = "finalized"
"""The pods that have the finalizer of gang scheduling, all under the key True."""
NAMESPACE = "namespace"
"""ResourceQuotas, and the Workloads of pod groups, by their namespace."""
GATED = "gated"
"""The active pods that have our scheduling gate, by namespace and the name of their clique."""


LEADER = "leader"
"""The active pods that are labelled as a set replica's leader, by namespace and subdomain."""


VOLUMES = "volumes"
"""The PersistentVolumeClaims that we have made, by namespace, set and set replica. They may have no owner."""

_EPOCH_GANG = re.compile(r"(.+?-\d+)-\d{19}(?:-|$)")


def _by_owner(record: Owned) -> Hashable | None:
    return record.owner or None


def _by_replica(record: Owned) -> Hashable | None:
    return (record.owner, record.index) if record.owner else None


def _by_clique(pod: Pod) -> Hashable | None:
    return (pod.namespace, pod.clique) if pod.owner else None


def _by_use(pod: Pod) -> Hashable | None:
    return (pod.namespace, *pod.user_of) if pod.user_of else None


def _by_unbound(pod: Pod) -> Hashable | None:
    return (
        (pod.namespace, pod.owner_name)
        if pod.scheduling and pod.active and not pod.scheduled and pod.owner
        else None
    )


def _by_bound(pod: Pod) -> Hashable | None:
    return (pod.namespace, pod.template_hash) if pod.scheduling and pod.active and pod.scheduled else None


def _by_rollback(gang: PodGang) -> Hashable | None:
    return True if gang.status.placement and gang.status.placement.phase == statuses.ROLLING_BACK else None


def _by_gate(pod: Pod) -> Hashable | None:
    return (pod.namespace, pod.owner_name) if pod.has_our_gate and pod.active else None


def _by_failure(record: LiveComponent) -> Hashable | None:
    status = record.status
    is_failing = (
        status.last_errors
        or status.failing_since
        or (isinstance(status, CliqueStatus) and status.rank_failure)
    )
    return (record.namespace, record.owner) if is_failing and not record.terminating else None


def _by_label(key: str) -> Callable[[Object], Hashable | None]:
    return lambda record: (record.namespace, record.labels.get(key))


def _by_epoch(namespace: str, gang: str) -> Hashable | None:
    match = _EPOCH_GANG.match(gang)
    return (namespace, match[1]) if match else None


def _by_terminations(record: PodCliqueSet | ScalingGroup) -> Hashable | None:
    return True if record.status.recent_terminations else None


def _orphan_of_set(record: Object) -> Hashable | None:
    if record.owner or record.terminating or record.labels.get(labels.COMPONENT) not in watched.COMPONENTS:
        return None
    return record.namespace, record.labels.get(labels.PART_OF)


def _orphan_of_clique(pod: Pod) -> Hashable | None:
    return None if pod.owner or pod.terminating else (pod.namespace, pod.clique)


def _volume_of_replica(claim: Object) -> Hashable | None:
    if claim.terminating or claim.labels.get(labels.COMPONENT) != labels.Component.VOLUME_CLAIM:
        return None
    return claim.namespace, claim.labels.get(labels.PART_OF), claim.labels.get(labels.SET_REPLICA_INDEX)


def _pod_store() -> Store[Pod]:
    indexes = {
        OWNER: _by_owner,
        CLIQUE: _by_clique,
        USERS: _by_use,
        UNBOUND: _by_unbound,
        BOUND: _by_bound,
        GATED: _by_gate,
        PLACEHOLDERS: lambda pod: pod.namespace if pod.reserved_for and not pod.terminating else None,
        WITH_PLACEMENT_FINALIZER: lambda pod: pod.has_placement_finalizer or None,
        LEADER: lambda pod: (pod.namespace, pod.leader_of) if pod.leader_of and pod.active else None,
        ORPHANS: _orphan_of_clique,
        ORPHAN_PODS: lambda pod: _orphan_of_clique(pod) and (pod.namespace, pod.set_name),
    }
    return Store(indexes | {EPOCHS: lambda pod: _by_epoch(pod.namespace, pod.gang) if pod.active else None})


def _store(resource: APIResource) -> "ObjectStore[Any]":
    indexes: dict[str, Callable[[Any], Hashable | None]] = {
        OWNER: _by_owner,
        REPLICA: _by_replica,
        ORPHANS: _orphan_of_set,
    }
    if resource in (kinds.CLIQUE, kinds.GROUP, kinds.COMPUTE_DOMAIN):
        indexes[SET] = _by_label(labels.PART_OF)
    if resource in (kinds.CLIQUE, kinds.GROUP):
        indexes[FAILING] = _by_failure
    if resource is kinds.CLIQUE:
        indexes[GANG] = _by_label(labels.POD_GANG)
        indexes[EPOCHS] = lambda clique: _by_epoch(clique.namespace, clique.labels.get(labels.POD_GANG, ""))
    if resource is kinds.GROUP:
        indexes[TERMINATED] = _by_terminations
    if resource is kinds.VOLUME_CLAIM:
        indexes[VOLUMES] = _volume_of_replica
        indexes[SET] = lambda claim: (
            _volume_of_replica(claim) and (claim.namespace, claim.labels.get(labels.PART_OF))
        )
    if resource is kinds.QUOTA:
        indexes[NAMESPACE] = lambda quota: quota.namespace
    if resource is kinds.KUEUE_WORKLOAD:
        indexes[NAMESPACE] = lambda workload: workload.namespace if workload.pod_sets else None
    if resource is kinds.GANG:
        indexes[EPOCHS] = lambda gang: _by_epoch(gang.namespace, gang.name)
        indexes[ROLLING_BACK] = _by_rollback
    return ObjectStore(indexes)


_O = TypeVar("_O", bound=Object)


class ObjectStore(Store[_O]):
    """The cached objects of one kind, with lookups by their controller."""

    def child(self, owner: Object | None, name: str) -> _O | None:
        """Returns the object of that name if `owner` controls it and it is not terminating."""
        found = self.get(owner.namespace, name) if owner else None
        return found if found and owner and found.owner == owner.uid and not found.terminating else None

    def children(self, owner: Object, index: int | None = None) -> list[_O]:
        """Returns the objects that `owner` controls and that are not terminating.

        With `index`, it returns only those of that replica of the owner.
        """
        found = self.find(OWNER, owner.uid) if index is None else self.find(REPLICA, (owner.uid, index))
        return [child for child in found if not child.terminating and child.namespace == owner.namespace]

    def failing_children(self, owner: Object) -> Collection[_O]:
        """Returns the owner's cliques or groups whose status reports a failure, without a look at the others."""
        return self.find(FAILING, (owner.namespace, owner.uid))


class Cache:
    """One store for each watched kind. `cache[kind]` gives the store of any kind that a set or a binding needs."""

    def __init__(self) -> None:
        self._objects = {
            resource: _store(resource)
            for resource in (*kinds.OF_A_SET, *kinds.OF_A_REPLICA, kinds.TOPOLOGY_BINDING, *watched.OPTIONAL)
        }
        self.sets: Store[PodCliqueSet] = Store({TERMINATED: _by_terminations})
        self.groups: ObjectStore[ScalingGroup] = self._objects[kinds.GROUP]
        self.cliques: ObjectStore[PodClique] = self._objects[kinds.CLIQUE]
        self.gangs: ObjectStore[PodGang] = self._objects[kinds.GANG]
        self.pdbs: ObjectStore[DisruptionBudget] = self._objects[kinds.PDB]
        self.bindings: ObjectStore[TopologyBinding] = self._objects[kinds.TOPOLOGY_BINDING]
        self.quotas: ObjectStore[ResourceQuota] = self._objects[kinds.QUOTA]
        self.workloads: ObjectStore[Workload] = self._objects[kinds.KUEUE_WORKLOAD]
        self.pods = _pod_store()
        self.overrides: dict[str, Overrides] = {}
        """By an object's UID, what the API server stored in place of the values in our last patch of it."""
        self.served: dict[APIResource, str] = {}
        """For each optional kind that the cluster has been asked about: empty if it is cached, or else why not."""

    def __getitem__(self, resource: APIResource) -> ObjectStore[Object]:
        return self._objects[resource]

    def stores(self) -> dict[APIResource, Store[Any]]:
        """Returns every store by its kind, for the informers and the executor that fill them."""
        return {kinds.SET: self.sets, kinds.POD: self.pods, **self._objects}

    def object_stores(self) -> Collection[ObjectStore[Object]]:
        """Returns the stores of all kinds but sets and pods."""
        return self._objects.values()

    def recreation(self, owner: PodCliqueSet | ScalingGroup, index: int) -> Recreation | None:
        """Returns the recreation of one of the owner's replicas, if one has begun.

        An entry counts only once its first clique is deleted. So a decision that was recorded and then not carried
        out, as when the operator died in between, can never delete anything later.
        """
        entry = owner.status.recreations.get(str(index))
        if entry is None:
            return None
        name, _, uid = entry.first_clique.partition("/")
        first = self.cliques.get(owner.namespace, name)
        return None if first and first.uid == uid and not first.terminating else entry

    def quotas_in(self, namespace: str) -> Collection[ResourceQuota]:
        return self.quotas.find(NAMESPACE, namespace)

    def pods_of(self, clique: Object) -> Collection[Pod]:
        """Returns the pods that a PodClique controls, including terminating and finished ones."""
        return self.pods.find(OWNER, clique.uid)
