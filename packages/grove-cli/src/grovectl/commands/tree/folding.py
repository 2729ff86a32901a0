"""Folds similar rows of `grove tree` until the tree fits the screen."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

from grovectl.commands.tree.rows import READY, WAITING, Row, Span


class _Folding(NamedTuple):
    """One degree of folding."""

    healthy: int
    """How many similar siblings stay visible if they are healthy."""
    unhealthy: int
    collapsed: tuple[str, ...] = ()
    """The kinds of row that hide their children if all are healthy."""
    sets: int = 10**9
    """How many similar sets stay visible."""


_BELOW_SETS = ("replica", "gang", "group", "clique")
# Each folds more than the one before.
_FOLDINGS = (
    _Folding(8, 8),
    _Folding(8, 8, ("clique",)),
    _Folding(3, 5, ("clique",)),
    _Folding(1, 3, ("clique",)),
    _Folding(3, 3, _BELOW_SETS),
    _Folding(1, 1, _BELOW_SETS),
    _Folding(1, 1, ("set", *_BELOW_SETS)),
    _Folding(1, 1, ("set", *_BELOW_SETS), sets=10),
    _Folding(1, 1, ("set", *_BELOW_SETS), sets=2),
)


def fit(rows: list[Row], height: int) -> list[Row]:
    """Fold the rows as little as makes them fit in `height` lines or, if nothing does, as much as possible."""
    if _height(rows) <= height:
        return rows
    for folding in _FOLDINGS:
        if _height(folded := _fold(rows, folding)) < height:
            break
    if _height(folded) == _height(rows):
        return rows
    return [*folded, Row("", spans=[("Rows are folded: --all shows every one.", "dim")])]


def _height(rows: list[Row]) -> int:
    return sum(1 + _height(row.children) for row in rows)


def _fold(rows: list[Row], folding: _Folding) -> list[Row]:
    """Replace surplus similar siblings by one row that counts them, at every level of the tree."""
    similar = defaultdict(list)
    for row in rows:
        if row.kind:
            similar[row.kind, row.troubles, row.marks].append(row)
    hidden, summaries = set(), []
    for (kind, troubles, marks), siblings in similar.items():
        visible = folding.sets if kind == "set" else folding.unhealthy if troubles else folding.healthy
        if len(rest := siblings[visible:]) > 1:
            hidden |= {id(row) for row in rest}
            summaries.append(
                Row("", spans=[(f"... {len(rest):,} more {kind}s", "dim"), *marks, _count_pods(rest)])
            )
    return [
        replace(row, spans=[*row.spans, *([] if row.kind == "clique" else [_count_pods([row])])], children=[])
        if row.kind in folding.collapsed and not row.troubles
        else replace(row, children=_fold(row.children, folding))
        for row in rows
        if id(row) not in hidden
    ] + summaries


def _count_pods(rows: list[Row]) -> Span:
    states = Counter(state for row in rows for state in row.pod_states)
    text = ", ".join(f"{number:,} {state}" for state, number in states.most_common()) or "none"
    return f"pods: {text}", WAITING if rows[0].troubles else READY
