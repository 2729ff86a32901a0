"""The pieces in which a set is planned. Each object has one unit that writes it, so units never contend."""

from dataclasses import dataclass

from grove_api.kube.resource import APIResource


@dataclass(frozen=True, slots=True)
class SetKey:
    """A set's finalizer, revisions, access objects and status, and which of its replicas exist."""

    namespace: str
    name: str


@dataclass(frozen=True, slots=True)
class ReplicaKey:
    """One set replica: its Service, autoscalers, budgets, groups and map, and its anchors with their pods."""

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
class BindingKey:
    """A ClusterTopologyBinding, with the schedulers' topologies that it owns."""

    namespace: str
    name: str


@dataclass(frozen=True, slots=True)
class GangSchedulingKey:
    """Gang admission. There is one, so that no room is given out twice. It lifts gates for the gangs' units."""

    namespace: str = ""
    name: str = ""


Key = SetKey | ReplicaKey | ScaledGangKey | FinalizerKey | BindingKey | GangSchedulingKey


def turn_of(unit: Key) -> tuple[str, ...]:
    """Whose turn it takes: its set's. A set can leave thousands of finalizers, so those share one beside it."""
    if isinstance(unit, FinalizerKey):
        return unit.namespace, unit.set_name, "finalizers"
    return unit.namespace, unit.name
