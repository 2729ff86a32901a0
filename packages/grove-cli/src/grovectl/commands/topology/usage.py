"""What each node and domain has, uses and has free, counted as gang admission counts it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.json import encode

from grove_api import kinds, labels
from grove_operator.model import watched
from grove_operator.model.decoding import decoder
from grove_operator.scheduling.amounts import precedence
from grove_operator.scheduling.cluster_snapshot import Room
from grove_operator.scheduling.nodes import Node, decode_node
from grove_operator.scheduling.requests import Level
from grove_operator.scheduling.topology import Domain
from grovectl.installation import title
from grovectl.output import natural
from grovectl.workloads import Object, active, condition, label, name_of

# Kubernetes adds these to a node that is cordoned or not ready, which is said already.
_IMPLIED_TAINTS = {f"node.kubernetes.io/{name}" for name in ("unschedulable", "not-ready", "unreachable")}


class Figures(NamedTuple):
    total: int = 0
    used: int = 0
    free: int = 0
    unavailable: int = 0
    """Unused, but on a node that is cordoned or not ready."""


@dataclass(frozen=True)
class Host:
    name: str
    path: Domain
    """Down to the first label that it lacks."""
    figures: Figures
    cordoned: bool
    ready: bool
    taints: tuple[str, ...]
    gangs: dict[str, int]
    """How many pods each `namespace/name` has here."""


@dataclass
class Gang:
    name: str
    """With its namespace."""
    nodes: set[str] = field(default_factory=set)
    path: Domain = ()
    """The narrowest domain that holds all those nodes."""
    used: int = 0
    pods: int = 0
    bound: int = 0
    waiting: str = ""
    """Why, if it waits."""


@dataclass(frozen=True)
class Usage:
    binding: str | None
    levels: tuple[Level, ...]
    resource: str
    resources: list[str]
    """All that some node lists."""
    hosts: list[Host]
    """In the order of the tree."""
    gangs: list[Gang]


def measure(
    binding: Object | None, resource: str, *, nodes: list[Object], pods: list[Object], gangs: list[Object]
) -> Usage:
    levels = (
        tuple(Level(each["domain"], each["key"]) for each in binding["spec"]["levels"]) if binding else ()
    )
    room = Room()
    for node in nodes:
        room.set_node(decode_node(encode(node)))
    ours, others = (decoder(kind, with_seats=True) for kind in (kinds.POD, watched.OTHER_POD))
    members: defaultdict[str, list[Object]] = defaultdict(list)
    seated: defaultdict[str, Counter[str]] = defaultdict(Counter)
    found = {title(gang): Gang(title(gang)) for gang in gangs}
    for pod in pods:
        is_ours = label(pod, labels.MANAGED_BY) == labels.OPERATOR
        gang = None
        if is_ours and label(pod, labels.POD_GANG):
            name = f"{pod['metadata']['namespace']}/{label(pod, labels.POD_GANG)}"
            gang = found.setdefault(name, Gang(name))
            members[name].append(pod)
        seat = (ours if is_ours else others)(encode(pod)).seat
        if seat and seat.node in room.nodes:
            room.occupy(title(pod), seat.node, seat.tenant)
            if gang:
                seated[seat.node][gang.name] += 1
                gang.nodes.add(seat.node)
                gang.used += seat.tenant.needs.requests.get(resource, 0)

    around = room.topology(tuple(level.key for level in levels)).around
    objects = {title(gang): gang for gang in gangs}
    for name, each in found.items():
        shared = [set(around[node]) for node in each.nodes] or [{()}]
        each.path = max(set.intersection(*shared), key=len)
        live = list(filter(active, members[name]))
        unbound = [pod for pod in live if not pod["spec"].get("nodeName")]
        each.pods, each.bound = len(live), len(live) - len(unbound)
        each.waiting = _why_waiting(objects.get(name, {}), unbound, each.bound)
    hosts = (
        _host(node, around[name][-1], resource, room.used(name).get(resource, 0), seated[name])
        for name, node in room.nodes.items()
    )
    return Usage(
        name_of(binding) if binding else None,
        levels,
        resource,
        sorted({name for node in room.nodes.values() for name in node.allocatable}, key=precedence),
        sorted(hosts, key=lambda host: (tuple(map(natural, host.path)), natural(host.name))),
        [found[name] for name in sorted(found, key=natural)],
    )


def add_up(hosts: Iterable[Host]) -> Figures:
    return Figures(*map(sum, zip(*(host.figures for host in hosts), strict=True)))


def _host(node: Node, path: Domain, resource: str, used: int, gangs: Counter[str]) -> Host:
    total = node.allocatable.get(resource, 0)
    # A node that has lost a device may hold more than it has, which takes nothing from its neighbours.
    unused = max(total - used, 0)
    free = unused if node.ready and not node.cordoned else 0
    taints = tuple(sorted({taint.key for taint in node.taints} - _IMPLIED_TAINTS))
    ordered = {name: gangs[name] for name in sorted(gangs, key=natural)}
    return Host(
        node.name, path, Figures(total, used, free, unused - free), node.cordoned, node.ready, taints, ordered
    )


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
