"""`grove tree`."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text
from rich.tree import Tree

from grove_api import GroveClient, labels
from grovectl import output, workloads
from grovectl.errors import CommandError
from grovectl.wait.availability import why_unavailable
from grovectl.workloads import Object, Workload, by_label, condition, label, name_of, terminating

_READY, _WAITING, _BROKEN = "green", "yellow", "red"
_WAITER = "grove-initc"
_POD_STYLES = {"Ready": _READY} | dict.fromkeys(
    (
        "Gated",
        "Pending",
        "Starting",
        "Waiting",
        "NotReady",
        "Terminating",
        "ContainerCreating",
        "PodInitializing",
    ),
    _WAITING,
)


def show(client: GroveClient, namespace: str, name: str | None) -> None:
    _console().print(draw(workloads.read(client, namespace, name), namespace))


def watch_tree(
    client: GroveClient, namespace: str, name: str | None, *, until_ready: bool, timeout: float | None
) -> None:
    missing = None
    with _screen(_console()) as update:
        for seen in workloads.poll(lambda: workloads.read(client, namespace, name), timeout):
            update(draw(seen, namespace))
            reasons = (f"{name_of(w.pcs)}: {why}" for w in seen if (why := why_unready(w)))
            missing = next(reasons, None) if seen else f"no PodCliqueSets in namespace {namespace}"
            if until_ready and not missing:
                return
    if until_ready:
        raise CommandError(f"not ready after {timeout:g}s: {missing}")


def why_unready(workload: Workload) -> str | None:
    """None if the set is available and has all its pods ready, those beyond the minimums too."""
    if why := why_unavailable(workload.pcs):
        return why
    members = Counter(label(clique, labels.GROUP) for clique in workload.cliques)
    for group in workload.groups:
        if members[name_of(group)] < group["spec"]["replicas"] * len(group["spec"]["cliqueNames"]):
            return f"group {name_of(group)} lacks some of its cliques"
    pods = by_label(workload.pods, labels.CLIQUE)
    for clique in workload.cliques:
        if (ready := _ready(pods[name_of(clique)])) < clique["spec"]["replicas"]:
            return f"clique {name_of(clique)} has {ready} of {clique['spec']['replicas']} pods ready"
    return None


def draw(seen: list[Workload], namespace: str) -> Group:
    if not seen:
        return Group(Text(output.plain(f"No PodCliqueSets in namespace {namespace}.")))
    return Group(*map(_draw_set, sorted(seen, key=lambda workload: name_of(workload.pcs))))


def _draw_set(workload: Workload) -> Tree:
    pcs = workload.pcs
    available = pcs.get("status", {}).get("availableReplicas", 0)
    state = _ratio(pcs, available, pcs["spec"].get("replicas", 0), "available")
    root = Tree(_row("set", name_of(pcs), state), guide_style="dim")
    _add_errors(root, pcs)
    if (updating := condition(pcs, "UpdateInProgress")).get("status") in ("True", "Unknown"):
        style = _WAITING if updating["status"] == "True" else _BROKEN
        root.add(Text(output.plain(f"update: {updating.get('message', '')}"), style))
    # A group's replicas are spread over gangs, so it has no one row to put its errors under.
    for group in workload.groups:
        _add_errors(root, group, f"group {name_of(group)}: ")
        if countdown := _countdown(group):
            root.add(Text(output.plain(f"group {name_of(group)}: {countdown}"), _BROKEN))
    spares = {
        (name_of(group), str(index))
        for group in workload.groups
        for index in group.get("status", {}).get("spareReplicaIndices") or ()
    }
    old = workloads.old_pods(workload)
    gangs = {name_of(gang): gang for gang in workload.gangs}
    pods = by_label(workload.pods, labels.CLIQUE)
    for index, in_replica in _split(workload.cliques, labels.SET_REPLICA_INDEX):
        replica = root.add(_row("replica", index))
        for gang_name, in_gang in _split(in_replica, labels.POD_GANG):
            gang = replica.add(_row("gang", gang_name, _gang_state(gangs.get(gang_name))))
            for group_name, in_group in _split(in_gang, labels.GROUP):
                for group_index, cliques in _split(in_group, labels.GROUP_REPLICA_INDEX):
                    parent = gang
                    if group_name:
                        spare = ("spare", _WAITING) if (group_name, group_index) in spares else None
                        parent = gang.add(_row("group", f"{group_name} replica {group_index}", spare))
                    for clique in sorted(cliques, key=name_of):
                        _add_clique(parent, clique, pods[name_of(clique)], old)
    return root


def _add_clique(parent: Tree, clique: Object, pods: list[Object], old: set[str]) -> None:
    size = clique["spec"]["replicas"]
    # As in the clique's status, spares stand in for real pods but do not add to them.
    ready = min(_ready(pods), size) if any(map(_is_spare, pods)) else _ready(pods)
    title = _row("clique", name_of(clique), _ratio(clique, ready, size, "ready"))
    if countdown := _countdown(clique):
        title.append(f"  {countdown}", _BROKEN)
    branch = parent.add(title)
    _add_errors(branch, clique)
    for pod in sorted(pods, key=lambda pod: (output.natural(label(pod, labels.POD_INDEX)), name_of(pod))):
        word = _pod_state(pod)
        row = _row("pod", name_of(pod), (word, _POD_STYLES.get(word, _BROKEN)))
        if node := pod["spec"].get("nodeName"):
            row.append(f"  {output.plain(node)}", "dim")
        if _is_spare(pod):
            row.append("  spare", _WAITING)
        if name_of(pod) in old:
            row.append("  old", _WAITING)
        if word == "Waiting":
            row.append(f"  starts after {output.plain(', '.join(_awaited(pod)))}", _WAITING)
        branch.add(row)


def _is_spare(pod: Object) -> bool:
    return labels.SPARE in pod["metadata"].get("labels", {})


def _awaited(pod: Object) -> list[str]:
    waiters = (c for c in pod["spec"].get("initContainers", []) if c["name"] == _WAITER)
    return [arg.removeprefix("--podcliques=").partition(":")[0] for c in waiters for arg in c.get("args", [])]


def _countdown(thing: Object) -> str:
    if not (due := thing.get("status", {}).get("terminationDueAt")):
        return ""
    left = datetime.fromisoformat(due).timestamp() - time.time()
    return f"gang termination in {output.span(left)}" if left >= 1 else "gang termination is due"


def _add_errors(branch: Tree, thing: Object, subject: str = "") -> None:
    for error in workloads.errors(thing):
        branch.add(Text(output.plain(f"error: {subject}{error}"), _BROKEN))


def _pod_state(pod: Object) -> str:
    status = pod.get("status", {})
    if terminating(pod):
        return "Terminating"
    if status.get("phase") in ("Failed", "Succeeded"):
        return str(status.get("reason") or status["phase"])
    if condition(pod, "Ready").get("status") == "True":
        return "Ready"
    if pod["spec"].get("schedulingGates"):
        return "Gated"
    if not pod["spec"].get("nodeName"):
        return str(condition(pod, "PodScheduled").get("reason") or "Pending")
    for container in (*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])):
        if container["name"] == _WAITER and "running" in container.get("state", {}):
            return "Waiting"
        if reason := container.get("state", {}).get("waiting", {}).get("reason"):
            return str(reason)
    return "NotReady" if status.get("phase") == "Running" else "Starting"


def _gang_state(gang: Object | None) -> tuple[str, str]:
    phase = (gang or {}).get("status", {}).get("phase") or "Pending"
    return phase, _READY if phase == "Running" else _WAITING


def _ready(pods: Iterable[Object]) -> int:
    return sum(_pod_state(pod) == "Ready" for pod in pods)


def _ratio(thing: Object, have: int, want: int, word: str) -> tuple[str, str]:
    if terminating(thing):
        return "Terminating", _WAITING
    return f"{have}/{want} {word}", _READY if have >= want else _WAITING


def _row(kind: str, name: str, state: tuple[str, str] | None = None) -> Text:
    row = Text.assemble((f"{kind} ", "dim"), (output.plain(name), "" if kind == "pod" else "bold"))
    if state:
        row.append(f"  {output.plain(state[0])}", state[1])
    return row


def _split(things: list[Object], key: str) -> list[tuple[str, list[Object]]]:
    return sorted(by_label(things, key).items(), key=lambda item: output.natural(item[0]))


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        # In a pipe, one object is one line.
        console.width = 10_000
    return console


@contextmanager
def _screen(console: Console) -> Iterator[Callable[[Group], None]]:
    """Redraws in place on a terminal. Elsewhere, prints each picture that differs from the one before."""
    if console.is_terminal and not console.is_dumb_terminal:
        with Live(console=console, auto_refresh=False) as live:
            yield lambda picture: live.update(picture, refresh=True)
        return
    previous = ""

    def print_if_changed(picture: Group) -> None:
        nonlocal previous
        with console.capture() as capture:
            console.print(picture)
        if capture.get() != previous:
            print("\n" if previous else "", capture.get(), sep="", end="", flush=True)
            previous = capture.get()

    yield print_if_changed
