"""The reconcile keys: the pieces in which a set is reconciled.

Each object is kept up to date under one key, so reconciles that run at the same time seldom contend.
"""

from dataclasses import dataclass

from grove_api.kube.resource import APIResource


@dataclass(frozen=True, slots=True)
class SetKey:
    """A set's finalizer, revisions, RBAC objects and status, and which of its replicas exist."""

    namespace: str
    name: str


@dataclass(frozen=True, slots=True)
class ReplicaKey:
    """One set replica: its Service, autoscalers, PDBs, groups and PodGangMap, and its anchor gangs with their pods."""

    namespace: str
    name: str
    replica: int


@dataclass(frozen=True, slots=True)
class ScaledGangKey:
    """One scaled gang, with its cliques and pods."""

    namespace: str
    name: str
    replica: int
    group: str
    group_replica: int


@dataclass(frozen=True, slots=True)
class FinalizerKey:
    """The finalizer of one terminating group or clique, whoever owns it."""

    namespace: str
    name: str
    resource: APIResource
    set_name: str


@dataclass(frozen=True, slots=True)
class DeletedOwnerKey:
    """The dependents of one deleted set, group, clique or gang, if the garbage collector has left any."""

    namespace: str
    name: str
    resource: APIResource
    uid: str


@dataclass(frozen=True, slots=True)
class BindingKey:
    """A ClusterTopologyBinding, with the schedulers' topology objects that it owns."""

    namespace: str
    name: str


@dataclass(frozen=True, slots=True)
class GangSchedulingKey:
    """Gang scheduling for the whole cluster. There is only one such key, so that no room is given out twice.

    It lifts the gates of pods that other keys create.
    """

    namespace: str = ""
    name: str = ""


Key = SetKey | ReplicaKey | ScaledGangKey | FinalizerKey | DeletedOwnerKey | BindingKey | GangSchedulingKey


def queue_group(key: Key) -> tuple[str, ...]:
    """Returns the group of keys with which a key shares its part of the work queue. That is its set.

    A deleted set can leave thousands of finalizers, so those form a group of their own. So do the deleted owners.
    """
    if isinstance(key, DeletedOwnerKey):
        return key.namespace, "", "deleted owners"
    if isinstance(key, FinalizerKey):
        return key.namespace, key.set_name, "finalizers"
    return key.namespace, key.name
