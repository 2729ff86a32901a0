"""`grove topology`: the tree of domains, what is used and free in each, and where the gangs sit."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from grove_api import ForbiddenError, kinds, labels
from grovectl.cluster import connect
from grovectl.errors import CommandError
from grovectl.objects import Object, active, condition, label, name_of, namespace_of, namespaced_name
from grovectl.options import Answer, Context, Format, Kubeconfig
from grovectl.output import count, natural, plain, print_data, some, warning

if TYPE_CHECKING:
    from rich.text import Text

    from grove_operator.dryrun import NodeUsage

_GPU = "nvidia.com/gpu"
_HOSTNAME = "kubernetes.io/hostname"
_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
# Kubernetes adds these taints to a node that is cordoned or not ready, which the tree says already.
_IMPLIED_TAINTS = {f"node.kubernetes.io/{name}" for name in ("unschedulable", "not-ready", "unreachable")}

_BAR_WIDTH = 8
_GANGS_SHOWN = 10
_ASCII = str.maketrans("├└│─█░", "|`|-#.")

_Path = tuple[str, ...]
"""A domain, given by the value of each level's label from the top down. The empty path is the cluster."""
_Row = list["Text"]


def topology(
    binding: Annotated[
        str | None,
        typer.Argument(metavar="[BINDING]", help="A ClusterTopologyBinding. Default: the only one."),
    ] = None,
    resource: Annotated[str, typer.Option(metavar="NAME", help="What to count, such as cpu.")] = _GPU,
    expand: Annotated[bool, typer.Option("--all", help="Show every domain, node and gang.")] = False,
    form: Answer = Format.TEXT,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Show used and free GPUs in each domain, and where gangs sit."""
    cluster = connect(kubeconfig, context)
    try:
        chosen = choose_binding(cluster.list_if_served(kinds.TOPOLOGY_BINDING) or [], binding)
        nodes, pods = cluster.list(kinds.NODE), cluster.list(kinds.POD, fields=_UNFINISHED)
        gangs = cluster.list_if_served(kinds.GANG) or []
    except ForbiddenError as error:
        # With part of the picture, GPUs that are taken would look free.
        raise CommandError(
            f"{error}: ask for a ClusterRole that may list nodes, pods, podgangs and clustertopologybindings"
        ) from error
    usage = measure(chosen, resource, nodes=nodes, pods=pods, gangs=gangs)
    if usage.resources and resource not in usage.resources:
        problem = f"no node has {resource}: pass --resource with one of {some(usage.resources, 12)}"
        # The domains and gangs of a cluster without GPUs are still worth seeing.
        if resource != _GPU:
            raise CommandError(problem)
        warning(problem)
    if form is Format.TEXT:
        show(usage, expand=expand)
    else:
        print_data(as_data(usage), form)


def choose_binding(bindings: list[Object], name: str | None) -> Object | None:
    by_name = {name_of(binding): binding for binding in bindings}
    choices = ", ".join(sorted(by_name))
    if name is None:
        if len(bindings) > 1:
            raise CommandError(f"there are {len(bindings)} ClusterTopologyBindings: name one of {choices}")
        return next(iter(bindings), None)
    if name not in by_name:
        remedy = f"name one of {choices}" if choices else "there is none, so leave the name out to list nodes"
        raise CommandError(f"no ClusterTopologyBinding {name}: {remedy}")
    return by_name[name]


# Counting


class _Level(NamedTuple):
    domain: str
    key: str


class _Figures(NamedTuple):
    total: int = 0
    used: int = 0
    free: int = 0
    unavailable: int = 0
    """Unused, but on a node that is cordoned or not ready."""


@dataclass(frozen=True)
class _Node:
    name: str
    path: _Path
    figures: _Figures
    cordoned: bool
    ready: bool
    taints: tuple[str, ...]
    gangs: dict[str, int]
    """How many pods each gang has here, by its `namespace/name`."""


@dataclass(frozen=True)
class _Gang:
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
    levels: list[_Level]
    resource: str
    resources: list[str]
    """Every resource that some node lists."""
    nodes: list[_Node]
    """In the order of the tree."""
    gangs: list[_Gang]


def measure(
    binding: Object | None, resource: str, *, nodes: list[Object], pods: list[Object], gangs: list[Object]
) -> Usage:
    """Work out what each node and each gang uses of one resource."""
    from grove_operator.dryrun import measure_nodes, precedence

    levels = [_Level(each["domain"], each["key"]) for each in binding["spec"]["levels"]] if binding else []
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
    nodes_of: defaultdict[str, list[_Node]] = defaultdict(list)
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


def _measure_node(usage: NodeUsage, resource: str, gangs: Counter[str]) -> _Node:
    node, used = usage.node, usage.requested.get(resource, 0)
    total = node.allocatable.get(resource, 0)
    # A node that has lost a device may hold more than it has, which takes nothing from its neighbours.
    unused = max(total - used, 0)
    free = unused if node.ready and not node.cordoned else 0
    figures = _Figures(total, used, free, unused - free)
    taints = tuple(sorted({taint.key for taint in node.taints} - _IMPLIED_TAINTS))
    ordered = {name: gangs[name] for name in sorted(gangs, key=natural)}
    return _Node(node.name, usage.path, figures, node.cordoned, node.ready, taints, ordered)


def _measure_gang(name: str, gang: Object, pods: list[Object], nodes: list[_Node], used: int) -> _Gang:
    live = [*filter(active, pods)]
    unbound = [pod for pod in live if not pod["spec"].get("nodeName")]
    bound = len(live) - len(unbound)
    by_level = zip(*(node.path for node in nodes), strict=False)
    path = tuple(values[0] for values in takewhile(lambda values: len(set(values)) == 1, by_level))
    names = sorted((node.name for node in nodes), key=natural)
    return _Gang(name, names, path, used, len(live), bound, _why_waiting(gang, unbound, bound))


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


def _add_up(nodes: Iterable[_Node]) -> _Figures:
    return _Figures(*map(sum, zip(*(node.figures for node in nodes), strict=True)))


# JSON and YAML


def as_data(usage: Usage) -> Object:
    """Return the answer for `-o json` and `-o yaml`, in which nothing is collapsed."""
    domains: defaultdict[_Path, list[_Node]] = defaultdict(list)
    for node in usage.nodes:
        for depth in range(len(node.path)):
            domains[node.path[: depth + 1]].append(node)
    return {
        "binding": usage.binding,
        "levels": [level._asdict() for level in usage.levels],
        "resource": usage.resource,
        **_add_up(usage.nodes)._asdict(),
        "domains": [
            {"level": usage.levels[len(path) - 1].domain, "path": list(path), **_add_up(nodes)._asdict()}
            for path, nodes in domains.items()
        ],
        "nodes": [_node_data(usage, node) for node in usage.nodes],
        "gangs": list(map(_gang_data, usage.gangs)),
    }


def _node_data(usage: Usage, node: _Node) -> Object:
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


def _gang_data(gang: _Gang) -> Object:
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


# The tree


@dataclass
class _Branch:
    kind: str
    """A level's name, `node`, or "" for the nodes that lack a label."""
    names: list[str]
    """There are several if alike siblings were collapsed into this branch."""
    nodes: list[_Node]
    children: list[_Branch] = field(default_factory=list)


def _branches(levels: list[_Level], nodes: list[_Node], depth: int = 0) -> list[_Branch]:
    """Split the nodes of one domain by the level at `depth`, and so on down to single nodes."""
    if depth == len(levels):
        return _leaves(nodes)
    level = levels[depth]
    inside: defaultdict[str, list[_Node]] = defaultdict(list)
    lacking: list[_Node] = []
    for node in nodes:
        (inside[node.path[depth]] if len(node.path) > depth else lacking).append(node)
    branches = []
    for value, members in inside.items():
        if depth + 1 == len(levels) and level.key == _HOSTNAME and len(members) == 1:
            # The domain is the node, and kubectl knows it by the node's name.
            branches.append(_Branch(level.domain, [members[0].name], members))
        else:
            children = _branches(levels, members, depth + 1)
            branches.append(_Branch(level.domain, [value or '""'], members, children))
    if lacking:
        branches.append(_Branch("", [f"no {level.key} label"], lacking, _leaves(lacking)))
    return branches


def _leaves(nodes: list[_Node]) -> list[_Branch]:
    return [_Branch("node", [node.name], [node]) for node in nodes]


def _collapse(branches: list[_Branch]) -> list[_Branch]:
    """Merge idle siblings of one shape into one branch, in the place of the first."""
    alike: defaultdict[Hashable, list[_Branch]] = defaultdict(list)
    for index, branch in enumerate(branches):
        idle = not any(node.figures.used or node.gangs for node in branch.nodes)
        alike[_shape(branch) if idle else index].append(branch)
    merged = []
    for same in alike.values():
        names = [name for each in same for name in each.names]
        nodes = [node for each in same for node in each.nodes]
        children = _collapse(same[0].children) if len(same) == 1 else []
        merged.append(_Branch(same[0].kind, names, nodes, children))
    return merged


def _shape(branch: _Branch) -> Hashable:
    if not branch.children:
        [node] = branch.nodes
        return branch.kind, node.figures, node.cordoned, node.ready, node.taints
    return branch.kind, frozenset(Counter(map(_shape, branch.children)).items())


# Text


def show(usage: Usage, *, expand: bool) -> None:
    from rich.console import Console

    # Left to itself, Rich would keep bold and dim under NO_COLOR.
    console = Console(color_system=None if os.environ.get("NO_COLOR") else "auto", highlight=False)
    for line in draw(usage, expand=expand):
        if console.options.ascii_only:
            line.plain = line.plain.translate(_ASCII)
        console.print(line, soft_wrap=True)


def draw(usage: Usage, *, expand: bool) -> Iterator[Text]:
    from rich.text import Text

    if usage.binding:
        levels = " > ".join(level.domain for level in usage.levels)
        yield Text(plain(f"{usage.resource} by {levels} (binding {usage.binding})"))
    else:
        yield Text(plain(f"{usage.resource} by node (there is no ClusterTopologyBinding)"))
    branches = _branches(usage.levels, usage.nodes)
    root = _Branch("cluster", [count(len(usage.nodes), "node")], usage.nodes)
    root.children = branches if expand else _collapse(branches)
    heading = [Text(word, "dim") for word in ("", "", "USED", "FREE", "TOTAL", "")]
    yield from _aligned([heading, *_rows(usage, root, "", "", expand=expand)], numbers=(2, 3, 4))
    for title, rows in (
        ("Gangs", [_placed(usage, gang) for gang in usage.gangs if gang.nodes]),
        ("Waiting gangs", [_waiting(gang) for gang in usage.gangs if gang.waiting]),
    ):
        if rows:
            shown = rows if expand else rows[:_GANGS_SHOWN]
            yield Text()
            yield Text(title, "bold")
            yield from _aligned(shown)
            if len(rows) > len(shown):
                yield Text(f"  and {len(rows) - len(shown)} more: pass --all", "dim")


def _rows(usage: Usage, branch: _Branch, guide: str, indent: str, *, expand: bool) -> Iterator[_Row]:
    from rich.text import Text

    from grove_operator.dryrun import spell

    figures = _add_up(branch.nodes)
    first, *rest = branch.names
    names = f"{first} and {len(rest)} alike" if len(rest) > 1 else ", ".join(branch.names)
    kind = f"{plain(branch.kind)} " if branch.kind else ""
    yield [
        Text.assemble((guide + kind, "dim"), (plain(names), "bold" if kind else "yellow")),
        _bar(figures),
        Text(spell(usage.resource, figures.used, round_up=True)),
        Text(spell(usage.resource, figures.free), "green" if figures.free else ""),
        Text(spell(usage.resource, figures.total)),
        Text() if branch.children else Text("  ").join(_remarks(branch, expand=expand)),
    ]
    for child in branch.children:
        fork, below = ("└── ", "    ") if child is branch.children[-1] else ("├── ", "│   ")
        yield from _rows(usage, child, indent + fork, indent + below, expand=expand)


def _bar(figures: _Figures) -> Text:
    """Draw used, unavailable and free as a bar. Whatever is not zero gets a cell, so only a full domain looks full."""
    from rich.text import Text

    parts = (figures.used, figures.unavailable, figures.free)
    if not (whole := sum(parts)):
        return Text()
    cells = [max(part * _BAR_WIDTH // whole, 1) if part else 0 for part in parts]
    cells[cells.index(max(cells))] += _BAR_WIDTH - sum(cells)
    return Text.assemble(("█" * cells[0], "cyan"), ("x" * cells[1], "red"), ("░" * cells[2], "green"))


def _remarks(branch: _Branch, *, expand: bool) -> Iterator[Text]:
    from rich.text import Text

    nodes = branch.nodes
    if len(nodes) > 1:
        yield Text(f"{len(nodes)} idle nodes", "dim")
    for word, style, number in (
        ("NotReady", "red", sum(not node.ready for node in nodes)),
        ("cordoned", "yellow", sum(node.cordoned for node in nodes)),
        ("tainted", "dim", sum(bool(node.taints) for node in nodes)),
    ):
        if number:
            yield Text(f"{number} {word}" if len(nodes) > 1 else word, style)
    if gangs := [f"{name} ({count(pods, 'pod')})" for node in nodes for name, pods in node.gangs.items()]:
        yield Text(plain(some(gangs, len(gangs) if expand else 3)), "cyan")


def _placed(usage: Usage, gang: _Gang) -> _Row:
    from rich.text import Text

    from grove_operator.dryrun import spell

    if len(gang.nodes) == 1:
        where = f"on {gang.nodes[0]}"
    else:
        where = f"on {len(gang.nodes)} nodes"
        if gang.path:
            where += f" in {usage.levels[len(gang.path) - 1].domain} {'/'.join(gang.path)}"
    used = f"{spell(usage.resource, gang.used, round_up=True)} {usage.resource}"
    return [Text(f"  {plain(gang.name)}", "cyan"), Text(plain(used)), Text(plain(where))]


def _waiting(gang: _Gang) -> _Row:
    from rich.text import Text

    bound = f"{gang.bound}/{gang.pods} pods bound"
    return [Text(f"  {plain(gang.name)}", "yellow"), Text(bound), Text(plain(gang.waiting))]


def _aligned(rows: list[_Row], numbers: tuple[int, ...] = ()) -> Iterator[Text]:
    """Line the cells up in columns. A Rich table would cut or wrap names to fit the terminal."""
    from rich.text import Text

    widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        for index, cell in enumerate(row[:-1]):
            (cell.pad_left if index in numbers else cell.pad_right)(widths[index] - cell.cell_len)
        line = Text("  ").join(row)
        line.rstrip()
        yield line
