"""The rows of a tree, and how many of them are folded into one."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

READY, WAITING, BROKEN = "green", "yellow", "red"

Span = tuple[str, str]
"""Text, and its style."""

_BELOW_SETS = ("replica", "gang", "group", "clique")
_ANY = 10**9
# Ever tighter: how many alike siblings stay if they are well, and if not; the kinds that shut when well; how
# many alike sets stay.
_STEPS = (
    (8, 8, (), _ANY),
    (8, 8, ("clique",), _ANY),
    (3, 5, ("clique",), _ANY),
    (1, 3, ("clique",), _ANY),
    (3, 3, _BELOW_SETS, _ANY),
    (1, 1, _BELOW_SETS, _ANY),
    (1, 1, ("set", *_BELOW_SETS), _ANY),
    (1, 1, ("set", *_BELOW_SETS), 10),
    (1, 1, ("set", *_BELOW_SETS), 2),
)


@dataclass
class Row:
    kind: str
    """Empty for a remark."""
    name: str = ""
    spans: list[Span] = field(default_factory=list)
    """The state first."""
    children: list["Row"] = field(default_factory=list)
    trouble: str = ""
    marks: tuple[Span, ...] = ()
    """Those of its spans that siblings must share to be folded together."""

    def add(self, child: "Row") -> "Row":
        self.children.append(child)
        return child

    @cached_property
    def troubles(self) -> frozenset[str]:
        """Its own and all beneath it. Siblings are alike only if these are, so that folding hides no kind."""
        own = [self.trouble] if self.trouble else []
        return frozenset(own).union(*(child.troubles for child in self.children))

    @cached_property
    def pods(self) -> list[str]:
        """The state of each."""
        if self.kind == "pod":
            return [self.spans[0][0]]
        return [state for child in self.children for state in child.pods]

    def as_data(self) -> dict[str, Any]:
        return {
            "kind": self.kind or "remark",
            "name": self.name,
            "state": [text for text, _ in self.spans],
            "children": [child.as_data() for child in self.children],
        }


def fit(rows: list[Row], height: int) -> list[Row]:
    """The least folding that fits, else the most."""
    if _height(rows) <= height:
        return rows
    for step in _STEPS:
        if _height(folded := _fold(rows, *step)) < height:
            break
    if _height(folded) == _height(rows):
        return rows
    return [*folded, Row("", spans=[("Rows are folded: --all shows every one.", "dim")])]


def lines(rows: list[Row], guide: str | None = None) -> Iterator[list[Span]]:
    for row in rows:
        own, below = ("└── ", "    ") if row is rows[-1] else ("├── ", "│   ")
        line = [] if guide is None else [(guide + own, "dim")]
        if row.kind:
            line += [(f"{row.kind} ", "dim"), (row.name, "" if row.kind == "pod" else "bold")]
        yield line + [
            (f"  {text}" if row.kind or i else text, style) for i, (text, style) in enumerate(row.spans)
        ]
        yield from lines(row.children, "" if guide is None else guide + below)


def _height(rows: list[Row]) -> int:
    return sum(1 + _height(row.children) for row in rows)


def _fold(rows: list[Row], well: int, unwell: int, shut: tuple[str, ...], sets: int) -> list[Row]:
    alike = defaultdict(list)
    for row in rows:
        if row.kind:
            alike[row.kind, row.troubles, row.marks].append(row)
    hidden, summaries = set(), []
    for (kind, troubles, marks), siblings in alike.items():
        if len(rest := siblings[sets if kind == "set" else unwell if troubles else well :]) > 1:
            hidden |= {id(row) for row in rest}
            summaries.append(
                Row("", spans=[(f"... {len(rest):,} more {kind}s", "dim"), *marks, _tally(rest)])
            )
    return [
        replace(row, spans=[*row.spans, *([] if row.kind == "clique" else [_tally([row])])], children=[])
        if row.kind in shut and not row.troubles
        else replace(row, children=_fold(row.children, well, unwell, shut, sets))
        for row in rows
        if id(row) not in hidden
    ] + summaries


def _tally(rows: list[Row]) -> Span:
    states = Counter(state for row in rows for state in row.pods)
    text = ", ".join(f"{number:,} {state}" for state, number in states.most_common()) or "none"
    return f"pods: {text}", WAITING if rows[0].troubles else READY
