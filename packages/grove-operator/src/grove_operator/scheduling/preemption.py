"""Finds the cheapest victims that make room for a whole request.

Victims are taken away in the caller's order until the request fits. Then each is put back, the dearest first, unless
the request needs its room.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from grove_operator.scheduling.amounts import precedence
from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.filters import HOSTNAME
from grove_operator.scheduling.fit import AssumedPod, Placement, fits_at
from grove_operator.scheduling.groups import Problem
from grove_operator.scheduling.node_filters import failed_filter_when_empty
from grove_operator.scheduling.pod_info import PodInfo
from grove_operator.scheduling.requests import Request

V = TypeVar("V")

_MOST_SEARCHED_AGAIN = 16
"""With no more victims than this, the whole search is repeated without each of them."""


class Preemption(NamedTuple, Generic[V]):
    placement: Placement
    victims: list[V]


def useful_nodes(cluster: ClusterSnapshot, request: Request) -> dict[str, int]:
    """Returns a rank for each node that could take one of the request's pods if it were empty.

    The nodes that lack least come first, one required domain after another, so that victims are not spent all over.
    """
    problem = Problem(cluster, request)
    constraints = [kind.constraints for kind in problem.root.demand(False)]
    scarcest = min((key for each in constraints for key in each.requests), key=precedence)
    depth = max(group.required for group in (problem.root, *problem.root.below()))
    free = {
        name: node.allocatable.get(scarcest, 0) - cluster.used(name).get(scarcest, 0)
        for name, node in cluster.nodes.items()
        if any(
            all(wanted <= node.allocatable.get(key, 0) for key, wanted in each.requests.items())
            and not failed_filter_when_empty(each, node)
            for each in constraints
        )
    }
    around, by_domain = problem.topology.around, Counter[tuple[str, ...]]()
    for name, amount in free.items():
        for domain in around[name][1 : depth + 1]:
            by_domain[domain] += amount

    def rank(name: str) -> tuple[list[tuple[int, tuple[str, ...]]], int, int, str]:
        domains = [(-by_domain[domain], domain) for domain in around[name][1 : depth + 1]]
        return domains, -free[name], len(cluster.node_info(name).pods), name

    return {name: position for position, name in enumerate(sorted(free, key=rank))}


def preempt(
    cluster: ClusterSnapshot,
    search: Callable[[], Placement | None],
    candidates: Iterable[V],
    keys_of: Callable[[V], Sequence[Hashable]],
) -> Preemption[V] | None:
    """Returns a placement with the victims that it needs, or None if not even all `candidates` would make room.

    `search` looks for a placement in `cluster`. The candidates come cheapest first, and are read only
    as far as needed. `keys_of` gives the pods that go with one of them. `cluster` is left as it was.
    """
    with cluster.trial():
        removal = _Removal(cluster, keys_of)
        found = _shortest_prefix(removal, search, candidates)
        if found is None:
            return None
        victims = _reprieve(cluster, removal, found)
        placement = found.placement
        for victim in reversed(victims[:]) if 1 < len(victims) <= _MOST_SEARCHED_AGAIN else ():
            removal.put_back(victim)
            if other := search():
                victims.remove(victim)
                placement = other
            else:
                removal.take(victim)
        # Putting pods back can break a spread constraint, which only the search checks.
        has_spread = any(each.info.constraints.spread for each in placement.pods)
        checked = search() if has_spread else placement
        return Preemption(checked, victims) if checked else None


class _Removal(Generic[V]):
    """Takes victims out of the snapshot and puts them back. A pod that two victims share is out while either is."""

    def __init__(self, cluster: ClusterSnapshot, keys_of: Callable[[V], Sequence[Hashable]]) -> None:
        self._cluster, self._keys_of = cluster, keys_of
        self._counts: dict[Hashable, int] = {}
        self._pods: dict[Hashable, tuple[str, PodInfo]] = {}

    def take(self, victim: V) -> None:
        for key in self._keys_of(victim):
            self._counts[key] = self._counts.get(key, 0) + 1
            if held := self._cluster.pod(key):
                self._pods[key] = held
                self._cluster.remove_pod(key)

    def put_back(self, victim: V) -> None:
        for key in self._keys_of(victim):
            self._counts[key] -= 1
            if not self._counts[key] and key in self._pods:
                self._cluster.add_pod(key, *self._pods[key])

    def pods(self, victim: V) -> list[tuple[str, PodInfo]]:
        return [self._pods[key] for key in self._keys_of(victim) if key in self._pods]


def _shortest_prefix(
    removal: _Removal[V], search: Callable[[], Placement | None], candidates: Iterable[V]
) -> Preemption[V] | None:
    """Takes away the fewest leading candidates with which there is a placement, by doubling and then halving."""
    taken, rest, too_few, placement = list[V](), iter(candidates), 0, None
    while placement is None:
        too_few = len(taken)
        if not (more := list(islice(rest, len(taken) + 1))):
            return None
        for victim in more:
            removal.take(victim)
        taken += more
        placement = search()
    while len(taken) - too_few > 1:
        middle = (too_few + len(taken)) // 2
        for victim in taken[middle:]:
            removal.put_back(victim)
        if found := search():
            placement = found
            del taken[middle:]
        else:
            too_few = middle
            for victim in taken[middle:]:
                removal.take(victim)
    return Preemption(placement, taken)


def _reprieve(cluster: ClusterSnapshot, removal: _Removal[V], found: Preemption[V]) -> list[V]:
    """Puts back every victim without which the placement still holds, and returns the others."""
    pods = found.placement.pods
    own = {term for each in pods for term in each.info.constraints.anti_affinity}
    has_wide_terms = any(term.topology_key != HOSTNAME for term in own)
    by_node: dict[str, list[AssumedPod]] = {}
    for each in pods:
        by_node.setdefault(each.node, []).append(each)
    needed = []
    for victim in reversed(found.victims):
        removal.put_back(victim)
        nodes = dict.fromkeys(node for node, _ in removal.pods(victim))
        beside = [each for node in nodes for each in by_node.get(node, ())]
        reaches_beyond_node = has_wide_terms or any(
            term.topology_key != HOSTNAME
            for _, info in removal.pods(victim)
            for term in info.constraints.anti_affinity
        )
        if (affected := pods if reaches_beyond_node else beside) and not fits_at(cluster, affected):
            removal.take(victim)
            needed.append(victim)
    return needed[::-1]
