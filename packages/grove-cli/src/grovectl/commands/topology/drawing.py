"""Draws the measured usage as a tree of domains, followed by the gangs."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from grovectl.commands.topology.usage import Figures, Gang, Level, Node, Usage, add_up
from grovectl.output import count, plain, some

if TYPE_CHECKING:
    from rich.text import Text


_HOSTNAME = "kubernetes.io/hostname"

_BAR_WIDTH = 8
_GANGS_SHOWN = 10
_ASCII = str.maketrans("├└│─█░", "|`|-#.")
_Row = list["Text"]


@dataclass
class _Branch:
    kind: str
    """A level's name, `node`, or "" for the nodes that lack a label."""
    names: list[str]
    """There are several if alike siblings were collapsed into this branch."""
    nodes: list[Node]
    children: list[_Branch] = field(default_factory=list)


def _branches(levels: list[Level], nodes: list[Node], depth: int = 0) -> list[_Branch]:
    """Split the nodes of one domain by the level at `depth`, and so on down to single nodes."""
    if depth == len(levels):
        return _leaves(nodes)
    level = levels[depth]
    inside: defaultdict[str, list[Node]] = defaultdict(list)
    lacking: list[Node] = []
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


def _leaves(nodes: list[Node]) -> list[_Branch]:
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

    figures = add_up(branch.nodes)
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


def _bar(figures: Figures) -> Text:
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


def _placed(usage: Usage, gang: Gang) -> _Row:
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


def _waiting(gang: Gang) -> _Row:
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
