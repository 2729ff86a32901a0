"""A PodCliqueSet as the rules see it: the set, its groups and its cliques, however malformed they are."""

import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from grove_api.percentages import count_of
from grove_api.validation._facts import Facts
from grove_api.validation._metadata import object_name
from grove_api.validation._node import Node, quote


class Part:
    """What a clique and a scaling group have in common."""

    noun: str

    def __init__(self, node: Node, counts: Node, scaling: str) -> None:
        self.node, self.name = node, node["name"].text
        self.replicas, self.min_available = counts["replicas"], counts["minAvailable"]
        self.scaling = counts[scaling]
        # `largest` is the field that declares the greatest size. `most` is that size plus the surge of an
        # update.
        self.largest = max(self.replicas, self.scaling["maxReplicas"], key=lambda size: size.count or 0)
        declared = max(self.largest.count or 0, 0)
        # A surge takes the indices above the declared size, and at most doubles that size.
        surge = count_of(node["rollingUpdate"]["maxSurge"].value, declared, round_up=True)
        self.most = declared + min(surge, declared)

    def __str__(self) -> str:
        return f"{self.noun} {quote(self.name)}"


class Clique(Part):
    noun = "clique"

    def __init__(self, node: Node) -> None:
        self.spec = node["spec"]
        super().__init__(node, self.spec, "autoScalingConfig")
        self.pod_spec = self.spec["podSpec"]
        self.containers = self.pod_spec["containers"].entries + self.pod_spec["initContainers"].entries
        self._group: weakref.ref[Group] | None = None

    @property
    def group(self) -> "Group | None":
        return self._group() if self._group else None

    def join(self, group: "Group") -> None:
        # A reference cycle would keep the whole manifest in memory until the garbage collector paused a later
        # request.
        self._group = weakref.ref(group)
        group.members.append(self)


class Group(Part):
    noun = "group"

    def __init__(self, node: Node) -> None:
        super().__init__(node, node, "scaleConfig")
        self.members: list[Clique] = []


class Workload:
    def __init__(self, manifest: Any) -> None:
        self.root = Node(manifest)
        self.metadata, self.spec = self.root["metadata"], self.root["spec"]
        self.name_field, self.name = object_name(self.metadata)
        self.namespace = self.metadata["namespace"].text
        self.replicas, self.template = self.spec["replicas"], self.spec["template"]
        self.is_coherent = self.spec["updateStrategy"]["type"].text == "Coherent"
        self.cliques = [Clique(node) for node in self.template["cliques"].entries]
        self.groups = [Group(node) for node in self.template["podCliqueScalingGroups"].entries]
        self.parts: list[Part] = [*self.groups, *self.cliques]
        self.clique_named = {clique.name: clique for clique in self.cliques}
        # Go in name order, so that a clique which two groups list has the same owner however they are
        # ordered.
        for group in sorted(self.groups, key=lambda group: group.name):
            for entry in group.node["cliqueNames"].entries:
                if (clique := self.clique_named.get(entry.text)) and clique.group is None:
                    clique.join(group)
        self.standalones = [clique for clique in self.cliques if clique.group is None]


@dataclass(frozen=True, slots=True)
class Context:
    facts: Facts
    stored: Workload | None
    """The stored set, or None when the set is being created."""


_P = TypeVar("_P", bound=Part)


def paired(new: Sequence[_P], old: Sequence[_P]) -> Iterator[tuple[_P, _P]]:
    """Yield each clique or group with the stored one of the same name, if any. Repeated names pair up in
    order.
    """
    namesakes: dict[str, list[_P]] = {}
    for part in reversed(old):
        namesakes.setdefault(part.name, []).append(part)
    for part in new:
        if namesakes.get(part.name):
            yield part, namesakes[part.name].pop()
