"""`grove tree` shows sets with their gangs, groups, cliques and pods.

It turns each workload into a tree of `Row`s, folds similar rows until the tree fits the screen, and prints it
once or after each change.
"""

import gc
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from grove_api import kinds, labels
from grovectl import names, output
from grovectl.availability import why_pods_are_missing, why_unready
from grovectl.cluster import connect
from grovectl.errors import CommandError
from grovectl.objects import Object, active, condition, errors, label, name_of, namespaced_name, terminating
from grovectl.options import (
    AllNamespaces,
    Answer,
    Context,
    Format,
    Kubeconfig,
    Namespace,
    Selector,
    WatchTimeout,
)
from grovectl.workload import (
    Share,
    Workload,
    WorkloadReader,
    awaited_cliques,
    count_ready,
    current_revision,
    epoch_of,
    epochs_in_flight,
    is_coherent,
    is_surge,
    is_suspended,
    old_pods,
    pod_state,
    shares,
    template_hash_of,
    template_hashes,
    update_summary,
    why_gang_is_not_running,
    why_scaled_to_zero,
)

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

READY, WAITING, BROKEN = "green", "yellow", "red"
# A pod in any state but these and Ready is shown as broken.
_WAITING_STATES = (
    "Gated",
    "Pending",
    "Starting",
    "Waiting",
    "NotReady",
    "Terminating",
    "ContainerCreating",
    "PodInitializing",
)
# A little scrolling is better than folding a small set.
_LEAST_HEIGHT = 50

Span = tuple[str, str]
"""A piece of text, and its style."""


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
    form: Answer = Format.TEXT,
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
            output.print_data([row.as_data() for row in _set_rows(reader, workloads, wide=wide)], form)
            return
        console = _console()
        rows = _screen_rows(
            reader, workloads, None if expand else max(console.height - 2, _LEAST_HEIGHT), wide=wide
        )
        if console.is_terminal:
            console.print(_styled_text(rows), soft_wrap=True)
        else:
            print(_plain_text(rows))
    finally:
        gc.enable()


def _watch(
    reader: WorkloadReader, *, expand: bool, wide: bool, until_ready: bool, timeout: float | None
) -> None:
    why, console = None, _console()
    with _screen(console) as show:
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


# Building the rows


@dataclass
class Row:
    """One line of the tree, with the lines beneath it."""

    kind: str
    """The kind of object, or "" for a remark such as an error."""
    name: str = ""
    spans: list[Span] = field(default_factory=list)
    """The text after the name. The first span is the state."""
    children: list["Row"] = field(default_factory=list)
    trouble: str = ""
    """A word for what is wrong with the object, or "" if it is healthy."""
    marks: tuple[Span, ...] = ()
    """The spans that siblings must have in common to be folded together."""

    def add(self, child: "Row") -> "Row":
        self.children.append(child)
        return child

    @cached_property
    def troubles(self) -> frozenset[str]:
        """The troubles of this row and all beneath it. Only siblings with the same ones are folded together."""
        own = [self.trouble] if self.trouble else []
        return frozenset(own).union(*(child.troubles for child in self.children))

    @cached_property
    def pod_states(self) -> list[str]:
        """The state of each pod at or beneath this row."""
        if self.kind == "pod":
            return [self.spans[0][0]]
        return [state for child in self.children for state in child.pod_states]

    def as_data(self) -> dict[str, Any]:
        return {
            "kind": self.kind or "remark",
            "name": self.name,
            "state": [text for text, _ in self.spans],
            "children": [child.as_data() for child in self.children],
        }


def _screen_rows(
    reader: WorkloadReader, workloads: list[Workload], height: int | None, *, wide: bool
) -> list[Row]:
    rows = _set_rows(reader, workloads, wide=wide) or [
        Row("", spans=[(f"No PodCliqueSets{reader.sets.where}.", "")])
    ]
    return rows if height is None else fit(rows, height)


def _set_rows(reader: WorkloadReader, workloads: list[Workload], *, wide: bool) -> list[Row]:
    rows = (_set_row(workload, with_namespace=not reader.sets.namespace, wide=wide) for workload in workloads)
    return sorted(rows, key=lambda row: output.natural(row.name))


def _set_heading(workload: Workload, *, with_namespace: bool) -> Row:
    """Return the set's row with its remarks, and without its replicas."""
    pcs = workload.pcs
    available = pcs.get("status", {}).get("availableReplicas", 0)
    root = _row_with_count("set", pcs, available, pcs["spec"].get("replicas", 0), "available")
    if is_suspended(pcs) and not terminating(pcs):
        root.spans, root.trouble = [("Suspended", WAITING), (root.spans[0][0], "dim")], "Suspended"
    if with_namespace:
        root.name = namespaced_name(pcs)
    if words := why_scaled_to_zero(pcs):
        root.spans.append((words, WAITING))
    _add_errors(root, pcs)
    if summary := update_summary(pcs):
        style = BROKEN if condition(pcs, "UpdateInProgress").get("status") == "Unknown" else WAITING
        root.add(Row("", spans=[(f"update: {summary}", style)], trouble="update"))
    # A group's replicas are spread over gangs, so it has no one row to put its errors under.
    for group in workload.groups:
        _add_errors(root, group, f"group {name_of(group)}: ")
        if countdown := _countdown(group):
            root.add(Row("", spans=[(f"group {name_of(group)}: {countdown}", BROKEN)], trouble="breach"))
    return root


def _set_row(workload: Workload, *, with_namespace: bool, wide: bool) -> Row:
    root, suspended = _set_heading(workload, with_namespace=with_namespace), is_suspended(workload.pcs)
    surge_replicas = {
        (name_of(group), str(index))
        for group in workload.groups
        for index in group.get("status", {}).get("spareReplicaIndices") or ()
    }
    old = old_pods(workload)
    gangs = {name_of(gang): gang for gang in workload.gangs}
    marks = _RevisionMarks(workload)
    shown = [
        share
        for share in shares(workload.cliques, workload.gangs, workload.pods)
        if workload.gang in ("", share.gang)
    ]
    for index, in_replica in _by_clique_label(shown, labels.SET_REPLICA_INDEX):
        replica, by_gang = root.add(Row("replica", index)), defaultdict(list)
        for share in in_replica:
            by_gang[share.gang].append(share)
        for name in sorted(by_gang, key=lambda name: (epoch_of(name), output.natural(name))):
            branch, in_gang = replica, by_gang[name]
            if name:
                state = _gang_state(gangs.get(name), [share.clique for share in in_gang])
                if suspended:
                    state = "Suspended", WAITING
                own = marks.of(index, name, gangs.get(name), [pod for each in in_gang for pod in each.pods])
                branch = replica.add(Row("gang", name, [state, *own], marks=own))
            _add_shares(branch, in_gang, surge_replicas, old, wide=wide)
    return root


def _add_shares(
    gang: Row, in_gang: list[Share], surge_replicas: set[tuple[str, str]], old: set[str], *, wide: bool
) -> None:
    """Add a gang's cliques under its row. The members of a group go under a row for their group replica."""
    for group_name, in_group in _by_clique_label(in_gang, labels.GROUP):
        for group_index, members in _by_clique_label(in_group, labels.GROUP_REPLICA_INDEX):
            parent = gang
            if group_name:
                surge = [("spare", WAITING)] if (group_name, group_index) in surge_replicas else []
                parent = gang.add(Row("group", f"{group_name} replica {group_index}", surge))
            for share in sorted(members, key=lambda share: name_of(share.clique)):
                parent.add(_clique_row(share, old, wide=wide))


def _clique_row(share: Share, old: set[str], *, wide: bool) -> Row:
    clique, members = share.clique, share.pods
    # As in the clique's status, surge pods stand in for the others but do not add to them.
    ready = count_ready(members)
    if any(map(is_surge, members)):
        ready = min(ready, share.size)
    branch = _row_with_count("clique", clique, ready, share.size, "ready")
    if not share.is_whole:
        branch.spans.append((f"of {clique['spec']['replicas']} in all", "dim"))
    if countdown := _countdown(clique):
        branch.spans.append((countdown, BROKEN))
        branch.trouble = "breach"
    _add_errors(branch, clique)
    for pod in sorted(members, key=lambda pod: (label(pod, labels.POD_INDEX).zfill(10), name_of(pod))):
        word = pod_state(pod)
        style = READY if word == "Ready" else WAITING if word in _WAITING_STATES else BROKEN
        row = branch.add(Row("pod", name_of(pod), [(word, style)]))
        if node := pod["spec"].get("nodeName"):
            row.spans.append((node, "dim"))
        row.spans += _identity(pod) if wide else ()
        if is_surge(pod):
            row.spans.append(("spare", WAITING))
        if row.name in old:
            row.spans.append(("old", WAITING))
        if word == "Waiting":
            earlier = ", ".join(name for name, _ in awaited_cliques(pod))
            row.spans.append((f"starts after {earlier}", WAITING))
        row.trouble = word if word != "Ready" else "old" if row.name in old else ""
    return branch


def _identity(pod: Object) -> list[Span]:
    """Return a pod's rank in its group replica, if it is in one, and the name by which its namespace reaches it."""
    rank, spec = label(pod, labels.GROUP_POD_INDEX), pod["spec"]
    hostname = ".".join(filter(None, (spec.get("hostname"), spec.get("subdomain"))))
    return [(text, "") for text in (rank and f"rank {rank}", hostname) if text]


def _countdown(obj: Object) -> str:
    """Say how soon gang termination will delete the object's pods, or return "" if it is not pending."""
    if not (due := obj.get("status", {}).get("terminationDueAt")):
        return ""
    left = datetime.fromisoformat(due).timestamp() - time.time()
    return f"gang termination in {output.span(left)}" if left >= 1 else "gang termination is due"


def _add_errors(branch: Row, obj: Object, subject: str = "") -> None:
    for error in errors(obj):
        branch.add(Row("", spans=[(f"error: {subject}{error}", BROKEN)], trouble="error"))


def _gang_state(gang: Object | None, cliques: list[Object]) -> Span:
    """Return a gang's phase. The Go operator leaves that at Pending, so it is worked out for its gangs."""
    phase = (gang or {}).get("status", {}).get("phase") or "Pending"
    if gang and phase == "Pending" and why_gang_is_not_running(gang, cliques) is None:
        phase = "Running"
    elif gang and phase == "Pending" and condition(gang, "Scheduled").get("status") == "True":
        phase = "Starting"
    return phase, READY if phase == "Running" else WAITING


def _row_with_count(kind: str, obj: Object, have: int, want: int, word: str) -> Row:
    if terminating(obj):
        return Row(kind, name_of(obj), [("Terminating", WAITING)], trouble="Terminating")
    state = f"{have}/{want} {word}", READY if have >= want else WAITING
    return Row(kind, name_of(obj), [state], trouble="" if have >= want else "short")


def _by_clique_label(to_split: list[Share], key: str) -> list[tuple[str, list[Share]]]:
    found = defaultdict(list)
    for share in to_split:
        found[label(share.clique, key)].append(share)
    return sorted(found.items(), key=lambda item: output.natural(item[0]))


class _RevisionMarks:
    """Says which revision a gang runs and whether the update waits for it, once a set has had a Coherent update."""

    def __init__(self, workload: Workload) -> None:
        status = workload.pcs.get("status", {})
        self._applies = (is_coherent(workload.pcs) and "updateProgress" in status) or any(
            epoch_of(name_of(gang)) for gang in workload.gangs
        )
        self._hash = status.get("currentGenerationHash")
        self._in_flight = epochs_in_flight(workload.pcs)
        self._current = current_revision(workload)
        ranked = sorted(workload.revisions, key=lambda r: (r is self._current, r["revision"]), reverse=True)
        self._revisions = [(revision, template_hashes(revision)) for revision in ranked]

    def of(self, replica: str, name: str, gang: Object | None, pods: list[Object]) -> tuple[Span, ...]:
        if not self._applies:
            return ()
        in_flight = [("in flight", WAITING)] if (replica, epoch_of(name)) in self._in_flight else []
        return (*self._revision(gang, pods), *in_flight)

    def _revision(self, gang: Object | None, pods: list[Object]) -> list[Span]:
        """Judge by the pods where possible, because an old gang is current once only unchanged cliques are left."""
        running = {template_hash_of(pod) for pod in pods if active(pod)}
        for revision, hashes in self._revisions if running else ():
            if running <= hashes:
                return [(f"revision {revision['revision']}", "dim" if revision is self._current else WAITING)]
        if running and all(any(each in hashes for _, hashes in self._revisions) for each in running):
            return [("mixed revisions", WAITING)]
        found = label(gang, labels.GENERATION_HASH) if gang else ""
        if found == self._hash:
            return [(f"revision {self._current['revision'] if self._current else found}", "dim")]
        return [(f"old revision {found}", WAITING)] if found else []


# Folding the rows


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


# Printing the rows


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


def _plain_text(rows: list[Row]) -> str:
    return "\n".join("".join(_safe(text) for text, _ in line) for line in lines(rows))


def _styled_text(rows: list[Row]) -> "Text":
    from rich.text import Text

    styled = (Text.assemble(*((_safe(text), style) for text, style in line)) for line in lines(rows))
    return Text("\n").join(styled)


def _console() -> "Console":
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


@contextmanager
def _screen(console: "Console") -> Iterator[Callable[[list[Row]], None]]:
    """Yield a function that shows a tree: in place on a terminal, and elsewhere only if the tree has changed."""
    from rich.live import Live

    if console.is_terminal and not console.is_dumb_terminal:
        with Live(console=console, auto_refresh=False) as live:
            yield lambda rows: live.update(_styled_text(rows), refresh=True)
        return
    previous = ""

    def print_if_changed(rows: list[Row]) -> None:
        nonlocal previous
        if (text := _plain_text(rows)) != previous:
            print("\n" if previous else "", text, sep="", flush=True)
            previous = text

    yield print_if_changed
