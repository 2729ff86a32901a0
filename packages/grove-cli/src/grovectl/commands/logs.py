"""`grove logs` prints the logs of many pods, each line prefixed by its pod's rank.

It selects the pods, and then the containers in each. Without `--follow`, it fetches several logs at a time and
prints them one after the other. With `--follow`, one thread reads each container and one watches the pods, and
only the main thread prints.
"""

import math
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from itertools import islice
from queue import Queue
from threading import Event, Thread
from typing import Annotated

import typer

from grove_api import CredentialsError, ForbiddenError, GroveError, kinds, labels
from grove_api.names import headless_service, member_clique
from grove_api.parts import parts_selector
from grovectl import names, output
from grovectl.cluster import Cluster, Query, connect, path_of
from grovectl.errors import CommandError
from grovectl.objects import Object, label, name_of, namespace_of, terminating, uid_of
from grovectl.options import Context, Kubeconfig, Namespace, seconds

# The label by which a pod names its owner of each kind.
_OWNER_LABELS = {
    kinds.SET: labels.PART_OF,
    kinds.GROUP: labels.GROUP,
    kinds.CLIQUE: labels.CLIQUE,
    kinds.GANG: labels.POD_GANG,
}
_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LOGS_READ_AHEAD = 8
_BUFFERED_LINES = 10_000
_LONGEST_PAUSE_SECONDS = 30.0

_Params = Mapping[str, object]
_Lines = Queue[bytes | Exception | None]
"""The lines of one log, followed by None or by the error that ended it."""
_Tasks = Queue[Callable[[], None] | Exception]
"""What the other threads ask the main thread to do, or to raise."""


def logs(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[KIND/]NAME", help="A set (pcs), gang (pg), group (pcsg), clique (pclq) or pod."
        ),
    ] = None,
    replica: Annotated[
        int | None, typer.Option(min=0, metavar="INDEX", help="Only this replica of a set or group.")
    ] = None,
    selector: Annotated[
        str | None,
        typer.Option("--selector", "-l", metavar="LABELS", help="Only the pods with these labels."),
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on, through restarts and replaced pods.")
    ] = False,
    tail: Annotated[int, typer.Option(min=-1, metavar="LINES", help="Of each container; -1 is all.")] = -1,
    since: Annotated[
        float | None, typer.Option(parser=seconds, metavar="DURATION", help="Only newer lines, such as 5m.")
    ] = None,
    container: Annotated[
        str | None, typer.Option("--container", "-c", metavar="NAME", help="Default: as for kubectl.")
    ] = None,
    all_containers: Annotated[bool, typer.Option("--all-containers", help="Init containers too.")] = False,
    previous: Annotated[
        bool, typer.Option("--previous", "-p", help="The run before the last restart.")
    ] = False,
    timestamps: Annotated[bool, typer.Option("--timestamps", help="Show each line's time.")] = False,
    max_log_requests: Annotated[
        int, typer.Option(min=1, metavar="NUMBER", help="The most containers to follow.")
    ] = 256,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Print the logs of many pods, each line prefixed by its rank. Exits 1 if one could not be read."""
    name = "/".join(words or ())
    if words and len(words) > 1 and name.count("/") > 1:
        raise typer.BadParameter("name one object: NAME, KIND/NAME or KIND NAME", param_hint="NAME")
    if not name and not selector:
        raise typer.BadParameter(
            "name a set, gang, group, clique or pod, or pass --selector", param_hint="NAME"
        )
    if follow and previous:
        raise typer.BadParameter(
            "the log of a previous run cannot be followed: drop --previous or --follow",
            param_hint="--previous",
        )
    if container and all_containers:
        raise typer.BadParameter("it contradicts --container: drop one", param_hint="--all-containers")

    cluster = connect(kubeconfig, context)
    selection = _select_pods(cluster, namespace or cluster.namespace, name, replica, selector)
    if not selection.pods and not follow:
        raise CommandError(
            f"{selection.title} has no pods{selection.query.where}: `grove tree` shows what runs"
        )
    finder = _ContainerFinder(cluster, container, every=all_containers)
    containers = finder.in_selection(selection, previous=previous)
    params = {
        "tailLines": None if tail < 0 else tail,
        "sinceSeconds": math.ceil(since) if since else None,
        "previous": previous or None,
    }
    if follow:
        _Followers(cluster, finder, limit=max_log_requests, timestamps=timestamps).run(
            selection, containers, params
        )
    elif not _print_logs(cluster, containers, params | {"timestamps": timestamps}):
        raise typer.Exit(1)


# Selecting pods and containers


@dataclass
class _Selection:
    """The pods that the command line means."""

    title: str
    query: Query
    hostname: str = ""
    """If a single pod was named, this is its hostname, which its replacement has too."""
    subdomain: str = ""
    """If a set replica was named, this is its Service. A pod that has been replaced lacks the replica's label."""
    pods: list[Object] = field(default_factory=list)
    """The pods that existed when the command started."""

    def matches(self, pod: Object) -> bool:
        return self.hostname in ("", _hostname(pod)) and self.subdomain in ("", pod["spec"].get("subdomain"))


def _select_pods(
    cluster: Cluster, namespace: str, name: str, replica: int | None, selector: str | None
) -> _Selection:
    obj = cluster.resolve(name, namespace) if name else None
    resource = names.resource_of(obj) if obj else None
    named = names.short_title(obj) if obj else ""
    title = " with ".join(filter(None, (named, selector and f"the selector {selector}")))
    terms, hostname, subdomain = [selector] if selector else [], "", ""
    if replica is not None:
        if obj and resource is kinds.SET:
            subdomain = headless_service(name_of(obj), replica)
        elif resource is kinds.GROUP:
            terms.append(f"{labels.GROUP_REPLICA_INDEX}={replica}")
        else:
            raise CommandError(f"--replica is for a set or a group, not for {title}: drop it")
        title = f"replica {replica} of {title}"
    if obj and resource in _OWNER_LABELS:
        terms += [parts_selector(kinds.POD), f"{_OWNER_LABELS[resource]}={name_of(obj)}"]
    elif obj and resource is kinds.POD:
        hostname = _hostname(obj)
        terms += [f"{labels.CLIQUE}={clique}"] if (clique := label(obj, labels.CLIQUE)) else []
    elif obj:
        raise CommandError(f"{named} has no pods: name a set, gang, group, clique or pod")
    selection = _Selection(title, Query(kinds.POD, namespace, selector=",".join(terms)), hostname, subdomain)
    if obj and hostname and not selector:
        selection.pods = [obj]
    else:
        selection.pods = list(filter(selection.matches, cluster.read(selection.query)))
    return selection


def _hostname(pod: Object) -> str:
    return str(pod["spec"].get("hostname") or name_of(pod))


@dataclass
class _Container:
    """One container of one pod, whose log is shown."""

    pod: Object
    name: str
    rank: int | None
    title: str

    @property
    def log_path(self) -> str:
        return f"{path_of(self.pod)}/log"

    @property
    def status(self) -> Object:
        status = self.pod.get("status", {})
        statuses = (*status.get("containerStatuses", ()), *status.get("initContainerStatuses", ()))
        return next((each for each in statuses if each["name"] == self.name), {})

    def format_line(self, data: bytes) -> str:
        """Prefix a line with the title. Indentation stays, colours go, and other control characters are spelt out."""
        text = data.decode(errors="backslashreplace").removesuffix("\r")
        if not text.isprintable():
            text = "".join(
                char if char.isprintable() or char == "\t" else char.encode("unicode_escape").decode()
                for char in _COLOUR.sub("", text)
            )
        return f"[{self.title}] {text}"


class _ContainerFinder:
    """Finds the containers that `-c` and `--all-containers` ask for, and works out their pods' ranks."""

    def __init__(self, cluster: Cluster, name: str | None, *, every: bool) -> None:
        self._name, self._every = name, every
        # Thousands of pods may ask about the same group.
        self._member_sizes = cache(partial(_member_sizes, cluster))

    def in_selection(self, selection: _Selection, *, previous: bool) -> list[_Container]:
        """Return the containers by group replica or standalone clique, and by rank within each."""
        found = sorted((each for pod in selection.pods for each in self.in_pod(pod)), key=_print_order)
        if selection.pods and not found:
            known = ", ".join(sorted({name for pod in selection.pods for name in _container_names(pod)}))
            raise CommandError(
                f"{selection.title} has no container {self._name}: pass -c with one of {known}"
            )
        if previous and not (found := [each for each in found if each.status.get("lastState")]):
            raise CommandError(f"no such container of {selection.title} has restarted: drop --previous")
        return found

    def in_pod(self, pod: Object) -> list[_Container]:
        """Return a pod's containers to show. There are none if the pod lacks the one that was named."""
        own, main = _container_names(pod), pod["spec"]["containers"]
        if self._every or self._name:
            chosen = [name for name in own if self._every or name == self._name]
        else:
            default = pod["metadata"].get("annotations", {}).get(_DEFAULT_CONTAINER)
            chosen = [default if default in own else main[0]["name"]]
        rank = self._rank(pod)
        title = _hostname(pod) if rank is None else f"rank {rank} {_hostname(pod)}"
        with_name = len(main) > 1 or len(chosen) > 1
        return [
            _Container(pod, name, rank, output.plain(f"{title}/{name}" if with_name else title))
            for name in chosen
        ]

    def _rank(self, pod: Object) -> int | None:
        """Return the pod's index in its group replica, or in its standalone clique."""
        labelled = label(pod, labels.GROUP_POD_INDEX)
        index = labelled or (label(pod, labels.CLIQUE) and _hostname(pod).rpartition("-")[2])
        if not index.isdecimal():
            return None
        offset = 0 if labelled or not label(pod, labels.GROUP) else self._offset(pod)
        return None if offset is None else offset + int(index)

    def _offset(self, pod: Object) -> int | None:
        """Count the pods of the cliques before the pod's own in its group replica, for the Go operator's pods."""
        group, replica, offset = label(pod, labels.GROUP), label(pod, labels.GROUP_REPLICA_INDEX), 0
        members, sizes = self._member_sizes(namespace_of(pod), group)
        for member in members if replica.isdecimal() else ():
            name = member_clique(group, int(replica), member)
            if name == label(pod, labels.CLIQUE):
                return offset
            if name not in sizes:
                break
            offset += sizes[name]
        return None


def _member_sizes(cluster: Cluster, namespace: str, group_name: str) -> tuple[list[str], dict[str, int]]:
    """Return a group's `cliqueNames` and the size of each of its PodCliques, or nothing if they cannot be read."""
    with suppress(ForbiddenError):
        if group := cluster.get(kinds.GROUP, group_name, namespace):
            cliques = cluster.list_if_served(kinds.CLIQUE, namespace, f"{labels.GROUP}={group_name}") or ()
            return group["spec"]["cliqueNames"], {
                name_of(each): each["spec"].get("replicas", 0) for each in cliques
            }
    return [], {}


def _container_names(pod: Object) -> list[str]:
    return [each["name"] for each in (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"])]


def _print_order(container: _Container) -> tuple[object, ...]:
    pod = container.pod
    group = label(pod, labels.GROUP)
    parent = f"{group}-{label(pod, labels.GROUP_REPLICA_INDEX)}" if group else label(pod, labels.CLIQUE)
    return (
        output.natural(parent),
        container.rank or 0,
        output.natural(_hostname(pod)),
        pod["metadata"]["creationTimestamp"],
    )


# Printing the logs as they are now


def _print_logs(cluster: Cluster, containers: list[_Container], params: _Params) -> bool:
    """Print each container's log in turn, and say whether all could be read."""
    unopened = ((container, _open_log(cluster, container, params)) for container in containers)
    opened, is_complete = deque(islice(unopened, _LOGS_READ_AHEAD)), True
    while opened:
        container, lines = opened.popleft()
        while isinstance(item := lines.get(), bytes):
            print(container.format_line(item))
        sys.stdout.flush()
        if item is not None:
            if _affects_every_pod(item):
                raise item
            output.error(f"{container.title}: {item}")
            is_complete = False
        opened.extend(islice(unopened, 1))
    return is_complete


def _open_log(cluster: Cluster, container: _Container, params: _Params) -> _Lines:
    lines: _Lines = Queue(_BUFFERED_LINES)

    def read() -> None:
        try:
            for line in cluster.client.stream(
                container.log_path, params={**params, "container": container.name}
            ):
                lines.put(line)
        except Exception as error:  # The thread that prints would otherwise wait for ever.
            lines.put(error)
        else:
            lines.put(None)

    if container.pod["spec"].get("nodeName"):
        # The thread is a daemon, so that Ctrl-C and a closed pipe need not wait for a node that does not answer.
        Thread(target=read, daemon=True).start()
    else:  # The API server would answer with an empty log.
        lines.put(GroveError("it has no node yet: `grove why` says what it waits for"))
    return lines


def _affects_every_pod(error: Exception) -> bool:
    """Say whether reading any other pod's log would only repeat this error."""
    return isinstance(error, CredentialsError | ForbiddenError) or not isinstance(error, GroveError)


# Following the logs


class _Followers:
    """Keeps a `_Follower` running for each container of the selected pods, as pods come and go.

    Only the main thread changes this object. The other threads put tasks in its queue.
    """

    def __init__(self, cluster: Cluster, finder: _ContainerFinder, *, limit: int, timestamps: bool) -> None:
        self._cluster, self._finder, self._limit, self._timestamps = cluster, finder, limit, timestamps
        self._tasks: _Tasks = Queue(_BUFFERED_LINES)
        self._by_pod: dict[str, list[_Follower]] = {}
        self._pods_over_limit: set[str] = set()

    def run(self, selection: _Selection, containers: list[_Container], params: _Params) -> None:
        """Print logs until interrupted. `params` limit only what `containers` have logged before now."""
        if len(containers) > self._limit:
            raise CommandError(
                f"{selection.title} has {len(containers)} containers to follow, and the limit is {self._limit}: "
                "name a gang, group or clique, or raise --max-log-requests"
            )
        if not containers:
            output.note(f"Waiting for pods of {selection.title}")
        for container in containers:
            self._follow(container, params if container.status else {})
        self._in_thread(partial(self._watch_pods, selection))
        while True:
            if isinstance(task := self._tasks.get(), Exception):
                raise task
            task()
            if self._tasks.empty():
                sys.stdout.flush()

    def _in_thread(self, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                work()
            except Exception as error:
                self._tasks.put(error)

        Thread(target=run, daemon=True).start()

    def _follow(self, container: _Container, params: _Params) -> None:
        follower = _Follower(self._cluster, container, self._tasks, timestamps=self._timestamps)
        self._by_pod.setdefault(uid_of(container.pod), []).append(follower)
        self._in_thread(partial(follower.run, params))

    def _watch_pods(self, selection: _Selection) -> None:
        for pod, deleted in self._cluster.watch(selection.query):
            if selection.matches(pod):
                self._tasks.put(partial(self._on_pod_event, pod, deleted=deleted))

    def _on_pod_event(self, pod: Object, *, deleted: bool) -> None:
        uid, by_pod = uid_of(pod), self._by_pod
        if uid in by_pod:
            for follower in by_pod.pop(uid) if deleted else by_pod[uid]:
                follower.update(pod, deleted=deleted)
        elif deleted or terminating(pod) or not (containers := self._finder.in_pod(pod)):
            self._pods_over_limit.discard(uid)
        elif (
            sum(not terminating(each.container.pod) for own in by_pod.values() for each in own) < self._limit
        ):
            output.note(f"Following the new pod {name_of(pod)} as {_hostname(pod)}")
            for container in containers:
                self._follow(container, {})
        elif uid not in self._pods_over_limit:
            self._pods_over_limit.add(uid)
            output.warning(f"not following {_hostname(pod)}: raise --max-log-requests")


class _Follower:
    """Reads one container's log through restarts and lost connections. Timestamps tell which lines are new."""

    def __init__(self, cluster: Cluster, container: _Container, tasks: _Tasks, *, timestamps: bool) -> None:
        self.container = container
        self._cluster, self._tasks, self._timestamps = cluster, tasks, timestamps
        self._changed, self._deleted = Event(), False
        self._latest: tuple[datetime, str] | None = None

    def update(self, pod: Object, *, deleted: bool) -> None:
        """Take note of the pod's new state, and wake `run` if that concerns this container."""
        before, self.container.pod, self._deleted = self.container.status, pod, deleted
        if deleted or before != self.container.status:
            self._changed.set()

    def run(self, params: _Params) -> None:
        """Read the log whenever the container has one, until its pod is deleted."""
        pause, problem, began, has_read = 1.0, "", time.monotonic(), False
        title = self.container.title
        while True:
            self._changed.clear()
            if self._deleted:
                return
            status, latest = self.container.status, self._latest
            state = status.get("state", {})
            if not (state.keys() & {"running", "terminated"} or status.get("lastState")):
                if (reason := state.get("waiting", {}).get("reason")) and reason != problem:
                    problem = reason
                    self._tasks.put(partial(output.note, f"{title} has not started: {reason}"))
                self._changed.wait()
                continue
            try:
                self._read(self._params_to_resume(began) if latest or has_read else params)
                has_read, problem = True, ""
            except GroveError as error:
                if _affects_every_pod(error):
                    raise
                # The watch never reports a pod that was deleted before the watch began.
                if f'pods "{name_of(self.container.pod)}" not found' in str(error):
                    return
                # The watch may be about to report a change that explains the error.
                if not self._changed.wait(1) and str(error) != problem:
                    problem = str(error)
                    self._tasks.put(partial(output.warning, f"{title}: {error}; trying again"))
            pause = 1.0 if self._latest != latest else min(2 * pause, _LONGEST_PAUSE_SECONDS)
            self._changed.wait(pause if problem or "running" in state else None)

    def _params_to_resume(self, began: float) -> _Params:
        if self._latest:
            return {"sinceTime": self._latest[0].astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}
        return {"sinceSeconds": math.ceil(time.monotonic() - began)}

    def _read(self, params: _Params) -> None:
        container, printed_until = self.container, self._latest
        params = {**params, "container": container.name, "follow": True, "timestamps": True}
        for line in self._cluster.client.stream(container.log_path, params=params):
            stamp, _, text = line.partition(b" ")
            if (at := _parse_timestamp(stamp)) is None:
                # The kubelet's own messages, such as that the file is gone, have no timestamp.
                text = line
            elif printed_until and at <= printed_until:
                continue
            else:
                self._latest, printed_until = at, None
            self._tasks.put(partial(print, container.format_line(line if self._timestamps else text)))


def _parse_timestamp(stamp: bytes) -> tuple[datetime, str] | None:
    """Return the time and the nine digits of its fraction, of which a datetime keeps only six."""
    try:
        text = stamp.decode()
        at = datetime.fromisoformat(text)
    except ValueError:
        return None
    fraction = text.partition(".")[2]
    digits = fraction[: len(fraction) - len(fraction.lstrip("0123456789"))]
    return (at, digits.ljust(9, "0")) if at.tzinfo else None
