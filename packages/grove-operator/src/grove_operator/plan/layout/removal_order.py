"""Which replicas of a set or a group a scale-in removes first: the least healthy, then the cheapest to delete."""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum, auto
from heapq import nlargest
from typing import NamedTuple

from grove_api import kinds, names
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import active_pods, health_of, is_serving
from grove_operator.plan.layout.replica import Replica


class _State(IntEnum):
    """How healthy a replica or a part of it is, the worst first."""

    HALF_REMOVED = auto()
    """A scale-in has deleted a set replica's Service, which goes first, and one of its roles."""
    UNSCHEDULED = auto()
    FAILING = auto()
    STARTING = auto()
    IDLE = auto()
    DEGRADED = auto()
    """It serves, although some of its pods have failed."""
    SERVING = auto()


class Usefulness(NamedTuple):
    """A sort key that puts the replica to remove first."""

    state: _State
    lowest_cost: int
    highest_cost: int
    """A replica costs as much as its cheapest pod. This breaks a tie, so that a cost on the leader alone counts."""


def of_group_replica(replica: Replica, group: Group, index: int) -> Usefulness:
    members = replica.members(group, index)
    return _usefulness(replica, members, (_state(replica, member) for member in members))


def of_set_replica(replica: Replica) -> Usefulness:
    states = [_state(replica, clique) for clique in replica.standalones()]
    states += (_state_of_group(replica, group) for group in replica.groups.values())
    service = replica.cache[kinds.SERVICE].child(
        replica.pcs, names.headless_service(replica.pcs.name, replica.index)
    )
    if _State.UNSCHEDULED in states and not (service or all(each.live for each in replica.components())):
        states.append(_State.HALF_REMOVED)
    return _usefulness(replica, list(replica.cliques()), states)


def _usefulness(replica: Replica, cliques: Sequence[Clique], states: Iterable[_State]) -> Usefulness:
    costs = [pod.deletion_cost for clique in cliques for pod in active_pods(replica, clique)]
    return Usefulness(_worst(states), min(costs, default=0), max(costs, default=0))


def _worst(states: Iterable[_State]) -> _State:
    """An idle part holds nothing up, so the whole is idle only if all of its parts are."""
    return min((state for state in states if state is not _State.IDLE), default=_State.IDLE)


def _state(replica: Replica, clique: Clique) -> _State:
    health = health_of(replica, clique)
    if clique.live is None or health.scheduled < clique.needed:
        return _State.UNSCHEDULED
    if not clique.size:
        return _State.IDLE
    if is_serving(replica, [clique]):
        return _State.DEGRADED if health.unhealthy else _State.SERVING
    return _State.FAILING if health.unhealthy else _State.STARTING


def _state_of_group(replica: Replica, group: Group) -> _State:
    """A group is as healthy as the worst of the replicas that it needs for its minimum."""
    states = sorted(
        (_worst(_state(replica, each) for each in replica.members(group, index)) for index in group.indices),
        reverse=True,
    )
    state = _worst(states[: group.needed])
    has_failures = _State.FAILING in states or _State.DEGRADED in states
    return _State.DEGRADED if state is _State.SERVING and has_failures else state


def most_useful(
    size: int, ranks: Mapping[int, Usefulness], old: Mapping[int, int], partition: int
) -> list[int]:
    """Returns the replicas that a scale-in keeps. Among equals it keeps those that come first in `ranks`.

    `old` has the replicas that the partition may keep, each with the number of its roles that an earlier edit has
    updated. Fewer is better, so that the canary of that edit does not take the place of the old revision.
    """
    held = nlargest(partition, old, lambda index: (ranks[index].state, -old[index], ranks[index]))
    preference = {index: len(held) - place for place, index in enumerate(held)}
    return nlargest(size, ranks, lambda index: (ranks[index].state, preference.get(index, 0), ranks[index]))
