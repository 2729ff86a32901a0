"""The cluster as the fit sees it: the nodes, and the pods that take room on each.

It also remembers which nodes changed last, so that what was worked out for all nodes is brought up to date by
looking at those alone.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from grove_operator.scheduling.filters import AffinityTerm, HostPort
from grove_operator.scheduling.nodes import Node
from grove_operator.scheduling.pod_info import PodInfo
from grove_operator.scheduling.topology import Topology

T = TypeVar("T")

_KEPT_VIEWS = 32
_KEPT_TOPOLOGIES = 16
_KEPT_DEPARTURES = 1024


class NodeInfo:
    """The pods of one node, and what they hold between them."""

    __slots__ = ("anti_affinity", "pods", "ports", "used")

    def __init__(self) -> None:
        self.pods: dict[Hashable, PodInfo] = {}
        self.used: dict[str, int] = {}
        self.ports: dict[HostPort, int] = {}
        self.anti_affinity: dict[AffinityTerm, int] = {}


_EMPTY = NodeInfo()


class ClusterSnapshot:
    def __init__(self) -> None:
        self._nodes: dict[str, Node] = {}
        self.nodes: Mapping[str, Node] = self._nodes
        self._anti_affinity: dict[AffinityTerm, int] = {}
        self.anti_affinity: Mapping[AffinityTerm, int] = self._anti_affinity
        """The required anti-affinity terms of all pods."""
        self.soft_tainted: set[str] = set()
        """The nodes that have a PreferNoSchedule taint."""
        self.revision = 0
        """Grows with each change, undone ones included."""
        self._node_infos: dict[str, NodeInfo] = {}
        self._held: dict[Hashable, tuple[str, PodInfo]] = {}
        self._journal: list[tuple[Hashable, tuple[str, PodInfo] | None]] = []
        self._trials = 0
        self._changed: dict[str, int] = {}
        self._topologies: dict[tuple[str, ...], Topology] = {}
        self._views: dict[Hashable, Any] = {}

    def set_node(self, node: Node) -> None:
        old = self._nodes.get(node.name)
        self._nodes[node.name] = node
        (self.soft_tainted.add if node.soft_taints else self.soft_tainted.discard)(node.name)
        if old is None or old.labels != node.labels:
            for topology in self._topologies.values():
                topology.remove(node.name)
                topology.add(node)
        self._touch(node.name)

    def remove_node(self, name: str) -> None:
        """Removes a node. Its pods stay until they are removed too, and count again if the node returns."""
        if self._nodes.pop(name, None) is None:
            return
        self.soft_tainted.discard(name)
        for topology in self._topologies.values():
            topology.remove(name)
        self._touch(name)
        if len(self._changed) > len(self._nodes) + _KEPT_DEPARTURES:
            self._changed.clear()
            self._views.clear()

    def add_pod(self, key: Hashable, node_name: str, info: PodInfo) -> None:
        """Puts a pod on a node, in place of any pod under `key`. The node may be full, or not known yet."""
        if self._trials:
            self._journal.append((key, self._held.get(key)))
        self._hold(key, (node_name, info))

    def remove_pod(self, key: Hashable) -> None:
        if self._trials:
            self._journal.append((key, self._held.get(key)))
        self._hold(key, None)

    def pod(self, key: Hashable) -> tuple[str, PodInfo] | None:
        """Returns the node and the pod that were added under `key`."""
        return self._held.get(key)

    def used(self, node_name: str) -> Mapping[str, int]:
        """Returns a live view of what the node's pods request. Unused resources are left out."""
        return self._node_infos.get(node_name, _EMPTY).used

    def node_info(self, node_name: str) -> NodeInfo:
        return self._node_infos.get(node_name, _EMPTY)

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Undoes every `add_pod` and `remove_pod` made inside it. Trials nest."""
        start = len(self._journal)
        self._trials += 1
        try:
            yield
        finally:
            self._trials -= 1
            while len(self._journal) > start:
                self._hold(*self._journal.pop())

    def topology(self, keys: tuple[str, ...]) -> Topology:
        if (topology := self._topologies.get(keys)) is None:
            if len(self._topologies) >= _KEPT_TOPOLOGIES:
                self._topologies.clear()
                self._views.clear()
            topology = self._topologies[keys] = Topology(keys)
            for node in self._nodes.values():
                topology.add(node)
        return topology

    def view(self, key: Hashable, build: Callable[[], T]) -> T:
        """Keeps the views that were used last. Each follows the snapshot through `changed_since`."""
        view: T = self._views.pop(key, None) or build()
        self._views[key] = view
        if len(self._views) > _KEPT_VIEWS:
            del self._views[next(iter(self._views))]
        return view

    def changed_since(self, revision: int) -> Iterator[str]:
        for name, changed in reversed(self._changed.items()):
            if changed <= revision:
                return
            yield name

    def _touch(self, name: str) -> None:
        self.revision += 1
        self._changed.pop(name, None)
        self._changed[name] = self.revision

    def _hold(self, key: Hashable, new: tuple[str, PodInfo] | None) -> None:
        old = self._held.get(key)
        if old == new:
            return
        if old is not None:
            del self._held[key]
            self._count(key, *old, -1)
        if new is not None:
            self._held[key] = new
            self._count(key, *new, 1)

    def _count(self, key: Hashable, name: str, info: PodInfo, sign: int) -> None:
        if (node_info := self._node_infos.get(name)) is None:
            node_info = self._node_infos[name] = NodeInfo()
        for resource, wanted in info.constraints.requests.items():
            _add(node_info.used, resource, sign * wanted)
        for port in info.constraints.ports:
            _add(node_info.ports, port, sign)
        for term in info.constraints.anti_affinity:
            _add(node_info.anti_affinity, term, sign)
            _add(self._anti_affinity, term, sign)
        if sign > 0:
            node_info.pods[key] = info
        else:
            del node_info.pods[key]
            if not node_info.pods:
                del self._node_infos[name]
        if name in self._nodes:
            self._touch(name)


def _add(counts: dict[T, int], key: T, change: int) -> None:
    if total := counts.get(key, 0) + change:
        counts[key] = total
    else:
        counts.pop(key, None)
