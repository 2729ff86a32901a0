"""Putting trees on a terminal or into a pipe, once or as they change."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from grovectl import output
from grovectl.errors import CommandError
from grovectl.tree import drawing, rows
from grovectl.tree.rows import Row
from grovectl.tree.scope import Scope
from grovectl.wait.availability import why_short, why_unready
from grovectl.workloads import Workload, name_of

# A little scrolling is better than folding a small set.
_LEAST_HEIGHT = 50


def show(scope: Scope, form: str, *, expand: bool) -> None:
    # Thousands of pods are millions of objects with no cycle, which the collector would walk again and again.
    gc.disable()
    try:
        seen = scope.read()
        if form != "text":
            output.print_data([row.as_data() for row in _draw(scope, seen)], form)
            return
        console = _console()
        picture = _picture(scope, seen, None if expand else max(console.height - 2, _LEAST_HEIGHT))
        if console.is_terminal:
            console.print(_styled(picture), soft_wrap=True)
        else:
            print(_plain(picture))
    finally:
        gc.enable()


def watch(scope: Scope, *, expand: bool, until_ready: bool, timeout: float | None) -> None:
    missing, console = None, _console()
    judge = why_unready if scope.is_whole else lambda part: why_short(part) if part.cliques else "no cliques"
    with _screen(console) as update:
        for seen in scope.follow(timeout):
            height = console.height - 1 if console.is_terminal else _LEAST_HEIGHT
            update(_picture(scope, seen, None if expand else height))
            if until_ready:
                reasons = (f"{name_of(w.pcs)}: {why}" for w in seen if (why := judge(w)))
                if not (missing := next(reasons, None) if seen else f"no PodCliqueSets{scope.sets.where}"):
                    return
    if until_ready:
        raise CommandError(f"not ready after {timeout:g}s: {missing}")


def _draw(scope: Scope, seen: list[Workload]) -> list[Row]:
    return drawing.draw(seen, namespaces=not scope.sets.namespace)


def _picture(scope: Scope, seen: list[Workload], height: int | None) -> list[Row]:
    drawn = _draw(scope, seen) or [Row("", spans=[(f"No PodCliqueSets{scope.sets.where}.", "")])]
    return drawn if height is None else rows.fit(drawn, height)


def _safe(text: str) -> str:
    """`output.plain` strips the spaces that lay the row out."""
    return text if text.isprintable() else " " * (len(text) - len(text.lstrip(" "))) + output.plain(text)


def _plain(picture: list[Row]) -> str:
    return "\n".join("".join(_safe(text) for text, _ in line) for line in rows.lines(picture))


def _styled(picture: list[Row]) -> Text:
    lines = (Text.assemble(*((_safe(text), style) for text, style in line)) for line in rows.lines(picture))
    return Text("\n").join(lines)


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


@contextmanager
def _screen(console: Console) -> Iterator[Callable[[list[Row]], None]]:
    """Redraws in place on a terminal. Elsewhere, prints each picture that differs from the one before."""
    if console.is_terminal and not console.is_dumb_terminal:
        with Live(console=console, auto_refresh=False) as live:
            yield lambda picture: live.update(_styled(picture), refresh=True)
        return
    previous = ""

    def print_if_changed(picture: list[Row]) -> None:
        nonlocal previous
        if (text := _plain(picture)) != previous:
            print("\n" if previous else "", text, sep="", flush=True)
            previous = text

    yield print_if_changed
