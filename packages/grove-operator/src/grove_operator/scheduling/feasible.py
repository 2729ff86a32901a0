"""How many pods of one kind each node and each domain has room for, kept in step with the cluster snapshot.

This is the only scan of all nodes that a successful fit needs, and it is made once for a kind of pod.
"""

from bisect import bisect_left, insort
from collections.abc import Mapping
from functools import lru_cache

from grove_operator.scheduling.amounts import is_device, precedence
from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.filters import HOSTNAME
from grove_operator.scheduling.node_filters import Filter, failed_filter
from grove_operator.scheduling.nodes import Node
from grove_operator.scheduling.requests import PodClass
from grove_operator.scheduling.topology import Domain, Topology

Rank = tuple[int, float, int, str]
"""Sorts the nodes that a pod should take first to the front. It ends in the node's name."""


class FeasibleNodes:
    """Call `refresh` after the snapshot has changed. The lists that it hands out change with it."""

    def __init__(self, cluster: ClusterSnapshot, topology: Topology, kind: PodClass) -> None:
        self._cluster, self._topology, self._kind = cluster, topology, kind
        constraints = kind.constraints
        self._requests = tuple(constraints.requests.items())
        self._lead = min(constraints.requests, key=precedence)
        self._wants_device = is_device(self._lead)
        self._has_node_filters = bool(
            constraints.node_selector
            or constraints.node_terms is not None
            or constraints.volume_terms
            or constraints.anti_affinity
        )
        self.one_per_node = bool(constraints.ports) or any(
            term.topology_key == HOSTNAME and term in kind.selected_by for term in constraints.anti_affinity
        )
        """Whether two such pods cannot share a node."""
        self.filtered_out: dict[str, Filter] = {}
        self.slots: dict[Domain, int] = {}
        self._open: dict[str, tuple[int, Rank, tuple[Domain, ...]]] = {}
        self._nodes: dict[Domain, list[Rank]] = {}
        self._domains: dict[tuple[Domain, int], list[tuple[int, Domain]]] = {}
        self._revision = cluster.revision
        slots = self.slots
        for name in cluster.nodes:
            if entry := self._assess(name):
                self._open[name] = entry
                slots[entry[2][-1]] = slots.get(entry[2][-1], 0) + entry[0]
        # Each domain is added to its parent once, the innermost first, and not each node to all of its domains.
        for depth in range(len(topology.keys), 0, -1):
            for domain in [domain for domain in slots if len(domain) == depth]:
                slots[domain[:-1]] = slots.get(domain[:-1], 0) + slots[domain]

    def refresh(self) -> "FeasibleNodes":
        if self._revision != self._cluster.revision:
            for name in self._cluster.changed_since(self._revision):
                self._update(name)
            self._revision = self._cluster.revision
        return self

    def has_room(self, name: str) -> bool:
        return name in self._open

    def nodes(self, scope: Domain) -> list[Rank]:
        """Returns the nodes in `scope` that have room for a pod, in the order in which to fill them."""
        if (ranks := self._nodes.get(scope)) is None:
            entries = map(self._open.get, self._topology.members.get(scope, ()))
            ranks = self._nodes[scope] = sorted(entry[1] for entry in entries if entry)
        return ranks

    def domains(self, scope: Domain, depth: int, at_least: int) -> list[tuple[int, Domain]]:
        """Returns the domains of that depth in `scope` that have room for `at_least` pods, the tightest first."""
        if (ranked := self._domains.get((scope, depth))) is None:
            inside = self._topology.within(scope, depth)
            ranked = sorted((self.slots[domain], domain) for domain in inside if domain in self.slots)
            self._domains[scope, depth] = ranked
        return ranked[bisect_left(ranked, (at_least, ())) :]

    def _update(self, name: str) -> None:
        self.filtered_out.pop(name, None)
        old, new = self._open.pop(name, None), self._assess(name)
        if new:
            self._open[name] = new
        if old == new:
            return
        changes: dict[Domain, int] = {}
        if old:
            for domain in old[2]:
                changes[domain] = -old[0]
                if (ranks := self._nodes.get(domain)) is not None:
                    del ranks[bisect_left(ranks, old[1])]
        if new:
            for domain in new[2]:
                changes[domain] = changes.get(domain, 0) + new[0]
                if (ranks := self._nodes.get(domain)) is not None:
                    insort(ranks, new[1])
        for domain, change in changes.items():
            if change:
                self._recount(domain, change)

    def _recount(self, domain: Domain, change: int) -> None:
        before = self.slots.pop(domain, 0)
        if after := before + change:
            self.slots[domain] = after
        depth = len(domain)
        for outer in range(depth + 1):
            if (ranked := self._domains.get((domain[:outer], depth))) is not None:
                if before:
                    del ranked[bisect_left(ranked, (before, domain))]
                if after:
                    insort(ranked, (after, domain))

    def _assess(self, name: str) -> tuple[int, Rank, tuple[Domain, ...]] | None:
        if (node := self._cluster.nodes.get(name)) is None:
            return None
        node_info = self._cluster.node_info(name)
        ordinary = node.ready and not (
            node.cordoned or node.taints or node_info.ports or node_info.anti_affinity
        )
        if (self._has_node_filters or not ordinary) and (
            reason := failed_filter(self._kind, node, node_info)
        ):
            self.filtered_out[name] = reason
            return None
        has, used = node.allocatable, node_info.used
        slots = 1 if self.one_per_node else has.get("pods", 0)
        for resource, wanted in self._requests:
            if (fitting := (has.get(resource, 0) - used.get(resource, 0)) // wanted) < slots:
                slots = fitting
        if slots <= 0:
            return None
        free = has[self._lead] - used.get(self._lead, 0)
        rank = (0, free, slots, name) if self._wants_device else self._rank_without_device(node, used, free)
        return slots, rank, self._topology.around[name]

    def _rank_without_device(self, node: Node, used: Mapping[str, int], free: int) -> Rank:
        """Nodes without idle devices, then those that keep their idle devices' share of everything, then the rest.

        Among equals the emptiest comes first. Such pods need not be packed, and so do not all fail with one node.
        """
        has, idle = node.allocatable, 0.0
        for resource in _devices(*has):
            if (total := has[resource]) and (share := 1 - used.get(resource, 0) / total) > idle:
                idle = share
        if not idle:
            return 0, 0, -free, node.name
        left = 1.0
        for resource, wanted in self._requests:
            if (share := 1 - (used.get(resource, 0) + wanted) / has[resource]) < left:
                left = share
        if left >= idle:
            return 1, idle, -free, node.name
        # Each pod goes where most is left for each idle device, so that no one node is drained.
        return 2, -left / idle, free, node.name


@lru_cache(maxsize=256)
def _devices(*resources: str) -> tuple[str, ...]:
    return tuple(filter(is_device, resources))
