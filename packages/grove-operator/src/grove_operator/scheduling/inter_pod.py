"""The filters and scores that depend on the pods of other nodes: topology spread, pod affinity and anti-affinity.

Each pod that is placed changes them for whole domains, so the search asks again for every pod. Preferred node affinity
and soft taints are scored here too. A nominated pod skips kube-scheduler's scoring, which the fit has to do for it.
"""

import math
from collections.abc import Callable, Collection, Hashable
from functools import partial

from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot, NodeInfo
from grove_operator.scheduling.filters import HOSTNAME, AffinityTerm, SpreadConstraint
from grove_operator.scheduling.node_filters import selects, tolerates
from grove_operator.scheduling.nodes import Node
from grove_operator.scheduling.requests import PodClass

_STRONGEST = 100
"""The highest weight that a preference can have. Soft spread and soft taints count as that."""


class _DomainCounts:
    """A count of pods for each value of one node label, which follows the cluster snapshot."""

    def __init__(
        self, cluster: ClusterSnapshot, key: str, count: Callable[[Node, NodeInfo], int | None]
    ) -> None:
        """`count` returns None for a node that is in no domain."""
        self._cluster, self._key, self._count = cluster, key, count
        self._by_node: dict[str, tuple[str, int]] = {}
        self._nodes: dict[str, int] = {}
        self._pods: dict[str, int] = {}
        self._revision = cluster.revision
        for name in cluster.nodes:
            self._update(name)

    def current(self) -> dict[str, int]:
        """Returns the count of every domain that has a node."""
        for name in self._cluster.changed_since(self._revision):
            self._update(name)
        self._revision = self._cluster.revision
        return self._pods

    def _update(self, name: str) -> None:
        if old := self._by_node.pop(name, None):
            self._add(old[0], -1, -old[1])
        node = self._cluster.nodes.get(name)
        if node is None or (value := node.labels.get(self._key)) is None:
            return
        if (count := self._count(node, self._cluster.node_info(name))) is not None:
            self._by_node[name] = value, count
            self._add(value, 1, count)

    def _add(self, value: str, nodes: int, pods: int) -> None:
        self._nodes[value] = self._nodes.get(value, 0) + nodes
        self._pods[value] = self._pods.get(value, 0) + pods
        if not self._nodes[value]:
            del self._nodes[value], self._pods[value]


class InterPodRules:
    """The rules for one kind of pod. `kinds` are all the kinds that are placed with it."""

    def __init__(self, cluster: ClusterSnapshot, kind: PodClass, kinds: Collection[PodClass]) -> None:
        self._cluster, self._kind, own = cluster, kind, kind.constraints
        self._counts: dict[Hashable, _DomainCounts] = {}
        self._apart = [term for term in own.anti_affinity if term.topology_key != HOSTNAME]
        self._repelled_by = [
            term
            for term in kind.selected_by
            if term.topology_key != HOSTNAME
            and (
                term in cluster.anti_affinity or any(term in each.constraints.anti_affinity for each in kinds)
            )
        ]
        # The pods that a term asks for may be placed after this one, so such a term can only be a preference here.
        mutual = [term for term in own.affinity if any(term in each.selected_by for each in kinds)]
        self._near = [term for term in own.affinity if term not in mutual]
        self._preferences = [*own.pod_preferences, *((_STRONGEST, term) for term in mutual)]
        self._hard = [each for each in own.spread if each.is_required]
        self._soft = [each for each in own.spread if not each.is_required]
        self.has_filters = bool(self._apart or self._repelled_by or self._near or self._hard)
        self.has_scores = bool(
            self._preferences or self._soft or own.node_preferences or cluster.soft_tainted
        )

    def filter(self, *, with_spread: bool = True) -> Callable[[Node], bool]:
        """Returns a test of whether a node may take the next such pod, as the cluster is now."""
        ranges = [(term.topology_key, self._selected(term), 0, 0.0, True) for term in self._apart]
        ranges += [(term.topology_key, self._owners(term), 0, 0.0, True) for term in self._repelled_by]
        ranges += [(term.topology_key, self._selected(term), 1, math.inf, False) for term in self._near]
        for each in self._hard if with_spread else ():
            counts = self._spread(each)
            least = _fewest(counts) if len(counts) >= max(1, each.min_domains) else 0
            most = least + each.max_skew - (each.term in self._kind.selected_by)
            ranges.append((each.term.topology_key, counts, 0, most, False))

        def allows(node: Node) -> bool:
            for key, counts, least, most, may_lack_label in ranges:
                value = node.labels.get(key)
                if not (may_lack_label if value is None else least <= counts.get(value, 0) <= most):
                    return False
            return True

        return allows

    def penalty(self) -> Callable[[Node], int]:
        """Returns a score of how badly a node meets the pod's preferences. No node can do better than 0."""
        own = self._kind.constraints
        by_domain = [(weight, term.topology_key, self._selected(term)) for weight, term in self._preferences]
        by_domain += [(-_STRONGEST, each.term.topology_key, self._spread(each)) for each in self._soft]
        scales = [
            (weight, key, counts, max(counts.values(), default=0) if weight > 0 else _fewest(counts))
            for weight, key, counts in by_domain
        ]

        def penalty_of(node: Node) -> int:
            total = 0
            for weight, key, counts, best in scales:
                total += weight * (best - counts.get(node.labels.get(key, ""), 0 if weight > 0 else best))
            for each in own.node_preferences:
                total += 0 if each.preference.selects(node) else each.weight
            for taint in node.soft_taints:
                total += 0 if tolerates(own, taint) else _STRONGEST
            return total

        return penalty_of

    def _selected(self, term: AffinityTerm) -> dict[str, int]:
        def count(_: Node, node_info: NodeInfo) -> int:
            return sum(term.selects(pod.namespace, pod.labels) for pod in node_info.pods.values())

        return self._current(("selected", term), term, count)

    def _owners(self, term: AffinityTerm) -> dict[str, int]:
        return self._current(
            ("owners", term), term, lambda _, node_info: node_info.anti_affinity.get(term, 0)
        )

    def _spread(self, spread: SpreadConstraint) -> dict[str, int]:
        """Counts as kube-scheduler does: only on eligible nodes, and without terminating pods."""
        own, term = self._kind.constraints, spread.term
        keys = {each.term.topology_key for each in (self._hard if spread.is_required else self._soft)}

        def count(node: Node, node_info: NodeInfo) -> int | None:
            if (
                not keys <= node.labels.keys()
                or (spread.honours_affinity and not selects(own, node))
                or (spread.honours_taints and not all(tolerates(own, taint) for taint in node.taints))
            ):
                return None
            return sum(
                term.selects(p.namespace, p.labels) and not p.terminating for p in node_info.pods.values()
            )

        return self._current((spread, own), term, count)

    def _current(
        self, key: Hashable, term: AffinityTerm, count: Callable[[Node, NodeInfo], int | None]
    ) -> dict[str, int]:
        if key not in self._counts:
            build = partial(_DomainCounts, self._cluster, term.topology_key, count)
            self._counts[key] = self._cluster.view(key, build)
        return self._counts[key].current()


def _fewest(counts: dict[str, int]) -> int:
    """Returns the lowest count. Among thousands of hosts one is soon found with none, which ends the search."""
    return 0 if 0 in counts.values() else min(counts.values(), default=0)
