"""Follows logs through restarts and replaced pods, with one thread for each container."""

import math
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from queue import Queue
from threading import Event, Thread

from grove_api import GroveError
from grovectl import output
from grovectl.cluster import Cluster
from grovectl.commands.logs.reading import BUFFERED_LINES, Params, affects_every_pod
from grovectl.commands.logs.selection import Container, ContainerFinder, Selection, hostname_of
from grovectl.errors import CommandError
from grovectl.objects import Object, name_of, terminating, uid_of

_LONGEST_PAUSE_SECONDS = 30.0
_Tasks = Queue[Callable[[], None] | Exception]
"""What the other threads ask the main thread to do, or to raise."""


class Followers:
    """Keeps a `_Follower` running for each container of the selected pods, as pods come and go.

    Only the main thread changes this object. The other threads put tasks in its queue.
    """

    def __init__(self, cluster: Cluster, finder: ContainerFinder, *, limit: int, timestamps: bool) -> None:
        self._cluster, self._finder, self._limit, self._timestamps = cluster, finder, limit, timestamps
        self._tasks: _Tasks = Queue(BUFFERED_LINES)
        self._by_pod: dict[str, list[_Follower]] = {}
        self._pods_over_limit: set[str] = set()

    def run(self, selection: Selection, containers: list[Container], params: Params) -> None:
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

    def _follow(self, container: Container, params: Params) -> None:
        follower = _Follower(self._cluster, container, self._tasks, timestamps=self._timestamps)
        self._by_pod.setdefault(uid_of(container.pod), []).append(follower)
        self._in_thread(partial(follower.run, params))

    def _watch_pods(self, selection: Selection) -> None:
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
            output.note(f"Following the new pod {name_of(pod)} as {hostname_of(pod)}")
            for container in containers:
                self._follow(container, {})
        elif uid not in self._pods_over_limit:
            self._pods_over_limit.add(uid)
            output.warning(f"not following {hostname_of(pod)}: raise --max-log-requests")


class _Follower:
    """Reads one container's log through restarts and lost connections. Timestamps tell which lines are new."""

    def __init__(self, cluster: Cluster, container: Container, tasks: _Tasks, *, timestamps: bool) -> None:
        self.container = container
        self._cluster, self._tasks, self._timestamps = cluster, tasks, timestamps
        self._changed, self._deleted = Event(), False
        self._latest: tuple[datetime, str] | None = None

    def update(self, pod: Object, *, deleted: bool) -> None:
        """Take note of the pod's new state, and wake `run` if that concerns this container."""
        before, self.container.pod, self._deleted = self.container.status, pod, deleted
        if deleted or before != self.container.status:
            self._changed.set()

    def run(self, params: Params) -> None:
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
                if affects_every_pod(error):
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

    def _params_to_resume(self, began: float) -> Params:
        if self._latest:
            return {"sinceTime": self._latest[0].astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}
        return {"sinceSeconds": math.ceil(time.monotonic() - began)}

    def _read(self, params: Params) -> None:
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
