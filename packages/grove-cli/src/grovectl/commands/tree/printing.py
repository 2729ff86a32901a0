"""Prints the rows of `grove tree`, as plain text or with styles."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from grovectl import output
from grovectl.commands.tree.rows import Row, Span

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text


def lines(rows: list[Row], guide: str | None = None) -> Iterator[list[Span]]:
    """Yield each line of the tree as spans. `guide` is the vertical lines to the left of these rows."""
    for row in rows:
        own, below = ("└── ", "    ") if row is rows[-1] else ("├── ", "│   ")
        line = [] if guide is None else [(guide + own, "dim")]
        if row.kind:
            line += [(f"{row.kind} ", "dim"), (row.name, "" if row.kind == "pod" else "bold")]
        yield line + [
            (f"  {text}" if row.kind or i else text, style) for i, (text, style) in enumerate(row.spans)
        ]
        yield from lines(row.children, "" if guide is None else guide + below)


def _safe(text: str) -> str:
    """Spell out control characters, but keep the leading spaces that `output.plain` would strip."""
    return text if text.isprintable() else " " * (len(text) - len(text.lstrip(" "))) + output.plain(text)


def plain_text(rows: list[Row]) -> str:
    return "\n".join("".join(_safe(text) for text, _ in line) for line in lines(rows))


def styled_text(rows: list[Row]) -> "Text":
    from rich.text import Text

    styled = (Text.assemble(*((_safe(text), style) for text, style in line)) for line in lines(rows))
    return Text("\n").join(styled)


def new_console() -> "Console":
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


@contextmanager
def screen(console: "Console") -> Iterator[Callable[[list[Row]], None]]:
    """Yield a function that shows a tree: in place on a terminal, and elsewhere only if the tree has changed."""
    from rich.live import Live

    if console.is_terminal and not console.is_dumb_terminal:
        with Live(console=console, auto_refresh=False) as live:
            yield lambda rows: live.update(styled_text(rows), refresh=True)
        return
    previous = ""

    def print_if_changed(rows: list[Row]) -> None:
        nonlocal previous
        if (text := plain_text(rows)) != previous:
            print("\n" if previous else "", text, sep="", flush=True)
            previous = text

    yield print_if_changed
