"""`grove tree` shows sets with their gangs, groups, cliques and pods.

It turns each workload into a tree of `Row`s, folds similar rows until the tree fits the screen, and prints it
once or after each change.
"""

import gc
from typing import Annotated

import typer

from grove_api import kinds
from grovectl import names, output
from grovectl.availability import why_pods_are_missing, why_unready
from grovectl.cluster import connect
from grovectl.commands.tree.folding import fit
from grovectl.commands.tree.printing import new_console, plain_text, screen, styled_text
from grovectl.commands.tree.rows import Row, set_rows
from grovectl.errors import CommandError
from grovectl.objects import name_of
from grovectl.options import (
    AllNamespaces,
    Context,
    Format,
    Kubeconfig,
    Namespace,
    OutputFormat,
    Selector,
    WatchTimeout,
)
from grovectl.workload import (
    Workload,
)
from grovectl.workload_reader import WorkloadReader

# A little scrolling is better than folding a small set.
_LEAST_HEIGHT = 50


def tree(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[[KIND/]NAME]", help="A set, or a part of one. Default: all in the namespace."
        ),
    ] = None,
    expand: Annotated[bool, typer.Option("--all", help="Show every row, however many.")] = False,
    wide: Annotated[bool, typer.Option("--wide", help="Show each pod's rank and hostname.")] = False,
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Keep the tree up to date.")] = False,
    until_ready: Annotated[
        bool, typer.Option("--until-ready", help="Watch, and stop once every pod is ready.")
    ] = False,
    timeout: WatchTimeout = None,
    form: OutputFormat = Format.TEXT,
    selector: Selector = None,
    all_namespaces: AllNamespaces = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Show sets with their gangs, groups, cliques and pods."""
    if (watch or until_ready) and form is not Format.TEXT:
        raise typer.BadParameter(
            "a watch is drawn as text: for data, use `grove get --watch`", param_hint="-o"
        )
    reference = names.one(words) if words else names.Reference(kinds.SET)
    cluster = connect(kubeconfig, context)
    (query,) = cluster.queries(
        [reference], namespace=namespace, all_namespaces=all_namespaces, selector=selector
    )
    reader = WorkloadReader(cluster, query)
    if watch or until_ready:
        _watch(reader, expand=expand, wide=wide, until_ready=until_ready, timeout=timeout)
    else:
        _print_once(reader, form, expand=expand, wide=wide)


def _print_once(reader: WorkloadReader, form: Format, *, expand: bool, wide: bool) -> None:
    # Thousands of pods are millions of objects with no cycle, which the collector would walk again and again.
    gc.disable()
    try:
        workloads = reader.read()
        if form is not Format.TEXT:
            output.print_data([row.as_data() for row in set_rows(reader, workloads, wide=wide)], form)
            return
        console = new_console()
        rows = _screen_rows(
            reader, workloads, None if expand else max(console.height - 2, _LEAST_HEIGHT), wide=wide
        )
        if console.is_terminal:
            console.print(styled_text(rows), soft_wrap=True)
        else:
            print(plain_text(rows))
    finally:
        gc.enable()


def _watch(
    reader: WorkloadReader, *, expand: bool, wide: bool, until_ready: bool, timeout: float | None
) -> None:
    why, console = None, new_console()
    with screen(console) as show:
        for workloads in reader.watch(timeout):
            height = console.height - 1 if console.is_terminal else _LEAST_HEIGHT
            show(_screen_rows(reader, workloads, None if expand else height, wide=wide))
            if until_ready and not (why := _why_not_ready(reader, workloads)):
                return
    if until_ready:
        raise CommandError(f"not ready after {timeout:g}s: {why}")


def _why_not_ready(reader: WorkloadReader, workloads: list[Workload]) -> str | None:
    for workload in workloads:
        if reader.part:
            why = why_pods_are_missing(workload) if workload.cliques else "no cliques"
        else:
            why = why_unready(workload)
        if why:
            return f"{name_of(workload.pcs)}: {why}"
    return None if workloads else f"no PodCliqueSets{reader.sets.where}"


def _screen_rows(
    reader: WorkloadReader, workloads: list[Workload], height: int | None, *, wide: bool
) -> list[Row]:
    rows = set_rows(reader, workloads, wide=wide) or [
        Row("", spans=[(f"No PodCliqueSets{reader.sets.where}.", "")])
    ]
    return rows if height is None else fit(rows, height)
