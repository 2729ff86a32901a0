"""The answer as text."""

import os
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from grove_operator.scheduling.amounts import spell
from grovectl.commands.topology.branches import Branch, collapse, grow
from grovectl.commands.topology.usage import Figures, Gang, Usage, add_up
from grovectl.output import count, plain, some

_BAR = 8
_GANGS_SHOWN = 10
_ASCII = str.maketrans("├└│─█░", "|`|-#.")

_Row = list[Text]


def show(usage: Usage, *, expand: bool) -> None:
    # Left to itself, Rich would keep bold and dim under NO_COLOR.
    console = Console(color_system=None if os.environ.get("NO_COLOR") else "auto", highlight=False)
    for line in draw(usage, expand=expand):
        if console.options.ascii_only:
            line.plain = line.plain.translate(_ASCII)
        console.print(line, soft_wrap=True)


def draw(usage: Usage, *, expand: bool) -> Iterator[Text]:
    if usage.binding:
        levels = " > ".join(level.domain for level in usage.levels)
        yield Text(plain(f"{usage.resource} by {levels} (binding {usage.binding})"))
    else:
        yield Text(plain(f"{usage.resource} by node (there is no ClusterTopologyBinding)"))
    branches = grow(usage, usage.hosts)
    root = Branch("cluster", [count(len(usage.hosts), "node")], usage.hosts)
    root.children = branches if expand else collapse(branches)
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


def _rows(usage: Usage, branch: Branch, guide: str, indent: str, *, expand: bool) -> Iterator[_Row]:
    figures = add_up(branch.hosts)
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
    """Whatever is not zero gets a cell, so that a nearly full domain does not look full."""
    parts = (figures.used, figures.unavailable, figures.free)
    if not (whole := sum(parts)):
        return Text()
    cells = [max(part * _BAR // whole, 1) if part else 0 for part in parts]
    cells[cells.index(max(cells))] += _BAR - sum(cells)
    return Text.assemble(("█" * cells[0], "cyan"), ("x" * cells[1], "red"), ("░" * cells[2], "green"))


def _remarks(branch: Branch, *, expand: bool) -> Iterator[Text]:
    hosts = branch.hosts
    if len(hosts) > 1:
        yield Text(f"{len(hosts)} idle nodes", "dim")
    for word, style, number in (
        ("NotReady", "red", sum(not host.ready for host in hosts)),
        ("cordoned", "yellow", sum(host.cordoned for host in hosts)),
        ("tainted", "dim", sum(bool(host.taints) for host in hosts)),
    ):
        if number:
            yield Text(f"{number} {word}" if len(hosts) > 1 else word, style)
    if gangs := [f"{name} ({count(pods, 'pod')})" for host in hosts for name, pods in host.gangs.items()]:
        yield Text(plain(some(gangs, len(gangs) if expand else 3)), "cyan")


def _placed(usage: Usage, gang: Gang) -> _Row:
    if len(gang.nodes) == 1:
        where = f"on {min(gang.nodes)}"
    else:
        where = f"on {len(gang.nodes)} nodes"
        if gang.path:
            where += f" in {usage.levels[len(gang.path) - 1].domain} {'/'.join(gang.path)}"
    used = f"{spell(usage.resource, gang.used, round_up=True)} {usage.resource}"
    return [Text(f"  {plain(gang.name)}", "cyan"), Text(plain(used)), Text(plain(where))]


def _waiting(gang: Gang) -> _Row:
    bound = f"{gang.bound}/{gang.pods} pods bound"
    return [Text(f"  {plain(gang.name)}", "yellow"), Text(bound), Text(plain(gang.waiting))]


def _aligned(rows: list[_Row], numbers: tuple[int, ...] = ()) -> Iterator[Text]:
    """Unlike a Rich table, this never cuts or wraps a name to fit the terminal."""
    widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        for index, cell in enumerate(row[:-1]):
            (cell.pad_left if index in numbers else cell.pad_right)(widths[index] - cell.cell_len)
        line = Text("  ").join(row)
        line.rstrip()
        yield line
