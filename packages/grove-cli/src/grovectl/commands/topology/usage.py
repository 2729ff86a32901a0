"""Measures what each node and gang uses of one resource, and gives the result as data."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from grove_api import labels
from grovectl.objects import Object, active, condition, label, name_of, namespace_of, namespaced_name
from grovectl.output import natural

if TYPE_CHECKING:
    from grove_operator.dryrun import NodeUsage

# Kubernetes adds these taints to a node that is cordoned or not ready, which the tree says already.
_IMPLIED_TAINTS = {f"node.kubernetes.io/{name}" for name in ("unschedulable", "not-ready", "unreachable")}

_Path = tuple[str, ...]
"""A domain, given by the value of each level's label from the top down. The empty path is the cluster."""


class Level(NamedTuple):
    domain: str
    key: str


class Figures(NamedTuple):
    total: int = 0
    used: int = 0
    free: int = 0
    unavailable: int = 0
    """Unused, but on a node that is cordoned or not ready."""


@dataclass(frozen=True)
class Node:
    name: str
    path: _Path
    figures: Figures
    cordoned: bool
    ready: bool
    taints: tuple[str, ...]
    gangs: dict[str, int]
    """How many pods each gang has here, by its `namespace/name`."""


@dataclass(frozen=True)
class Gang:
    name: str
    """Its `namespace/name`."""
    nodes: list[str]
    path: _Path
    """The narrowest domain that holds all those nodes."""
    used: int
    pods: int
    bound: int
    waiting: str
    """Why the gang waits, or "" if it does not."""


@dataclass(frozen=True)
class Usage:
    binding: str | None
    levels: list[Level]
    resource: str
    resources: list[str]
    """Every resource that some node lists."""
    nodes: list[Node]
    """In the order of the tree."""
    gangs: list[Gang]


def measure(
    binding: Object | None, resource: str, *, nodes: list[Object], pods: list[Object], gangs: list[Object]
) -> Usage:
    """Work out what each node and each gang uses of one resource."""
    from grove_operator.dryrun import measure_nodes, precedence

    levels = [Level(each["domain"], each["key"]) for each in binding["spec"]["levels"]] if binding else []
    usages = measure_nodes(nodes, pods, tuple(level.key for level in levels))
    gang_objects = {namespaced_name(gang): gang for gang in gangs}
    members: dict[str, list[Object]] = {name: [] for name in gang_objects}
    gang_of: dict[tuple[str, str], str] = {}
    for pod in pods:
        if label(pod, labels.POD_GANG):
            name = f"{namespace_of(pod)}/{label(pod, labels.POD_GANG)}"
            gang_of[namespace_of(pod), name_of(pod)] = name
            members.setdefault(name, []).append(pod)

    used: Counter[str] = Counter()
    nodes_of: defaultdict[str, list[Node]] = defaultdict(list)
    measured = []
    for usage in usages:
        here: Counter[str] = Counter()
        for key in usage.pods.keys() & gang_of.keys():
            here[gang_of[key]] += 1
            used[gang_of[key]] += usage.pods[key].get(resource, 0)
        measured.append(node := _measure_node(usage, resource, here))
        for name in here:
            nodes_of[name].append(node)
    return Usage(
        name_of(binding) if binding else None,
        levels,
        resource,
        sorted({name for usage in usages for name in usage.node.allocatable}, key=precedence),
        sorted(measured, key=lambda node: (tuple(map(natural, node.path)), natural(node.name))),
        [
            _measure_gang(name, gang_objects.get(name, {}), members[name], nodes_of[name], used[name])
            for name in sorted(members, key=natural)
        ],
    )


def _measure_node(usage: NodeUsage, resource: str, gangs: Counter[str]) -> Node:
    node, used = usage.node, usage.requested.get(resource, 0)
    total = node.allocatable.get(resource, 0)
    # A node that has lost a device may hold more than it has, which takes nothing from its neighbours.
    unused = max(total - used, 0)
    free = unused if node.ready and not node.cordoned else 0
    figures = Figures(total, used, free, unused - free)
    taints = tuple(sorted({taint.key for taint in node.taints} - _IMPLIED_TAINTS))
    ordered = {name: gangs[name] for name in sorted(gangs, key=natural)}
    return Node(node.name, usage.path, figures, node.cordoned, node.ready, taints, ordered)


def _measure_gang(name: str, gang: Object, pods: list[Object], nodes: list[Node], used: int) -> Gang:
    live = [*filter(active, pods)]
    unbound = [pod for pod in live if not pod["spec"].get("nodeName")]
    bound = len(live) - len(unbound)
    by_level = zip(*(node.path for node in nodes), strict=False)
    path = tuple(values[0] for values in takewhile(lambda values: len(set(values)) == 1, by_level))
    names = sorted((node.name for node in nodes), key=natural)
    return Gang(name, names, path, used, len(live), bound, _why_waiting(gang, unbound, bound))


def _why_waiting(gang: Object, unbound: list[Object], bound: int) -> str:
    scheduled = condition(gang, "Scheduled")
    if scheduled.get("status") == "False":
        return str(scheduled.get("message") or scheduled.get("reason") or "not scheduled")
    # Not every operator writes that condition, and it says nothing of pods beyond the minimum.
    for pod in unbound:
        if not pod["spec"].get("schedulingGates"):
            return str(
                condition(pod, "PodScheduled").get("message") or "the scheduler has not placed its pods"
            )
    if unbound:
        return "its unbound pods are gated"
    minimum = sum(group.get("minReplicas", 0) for group in gang.get("spec", {}).get("podgroups") or ())
    return "some of its pods do not exist" if not scheduled and bound < minimum else ""


def add_up(nodes: Iterable[Node]) -> Figures:
    return Figures(*map(sum, zip(*(node.figures for node in nodes), strict=True)))


def as_data(usage: Usage) -> Object:
    """Return the answer for `-o json` and `-o yaml`, in which nothing is collapsed."""
    domains: defaultdict[_Path, list[Node]] = defaultdict(list)
    for node in usage.nodes:
        for depth in range(len(node.path)):
            domains[node.path[: depth + 1]].append(node)
    return {
        "binding": usage.binding,
        "levels": [level._asdict() for level in usage.levels],
        "resource": usage.resource,
        **add_up(usage.nodes)._asdict(),
        "domains": [
            {"level": usage.levels[len(path) - 1].domain, "path": list(path), **add_up(nodes)._asdict()}
            for path, nodes in domains.items()
        ],
        "nodes": [_node_data(usage, node) for node in usage.nodes],
        "gangs": list(map(_gang_data, usage.gangs)),
    }


def _node_data(usage: Usage, node: Node) -> Object:
    lacking = usage.levels[len(node.path) :]
    return {
        "name": node.name,
        "path": list(node.path),
        "missingLabel": lacking[0].key if lacking else None,
        **node.figures._asdict(),
        "ready": node.ready,
        "cordoned": node.cordoned,
        "taints": list(node.taints),
        "gangs": node.gangs,
    }


def _gang_data(gang: Gang) -> Object:
    namespace, _, name = gang.name.partition("/")
    return {
        "namespace": namespace,
        "name": name,
        "pods": gang.pods,
        "bound": gang.bound,
        "used": gang.used,
        "path": list(gang.path) if gang.nodes else None,
        "nodes": gang.nodes,
        "waiting": gang.waiting or None,
    }
