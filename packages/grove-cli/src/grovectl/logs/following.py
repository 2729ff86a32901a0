"""`grove logs -f`: a thread for each container, one for the watch on pods, and the main one to print."""

import math
import sys
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import partial
from queue import Queue
from threading import Event, Thread
from urllib.parse import quote

from grove_api import GroveClient, GroveError, kinds
from grovectl import output
from grovectl.errors import CommandError
from grovectl.logs.reading import concerns_all
from grovectl.logs.scope import Scope, host_of
from grovectl.logs.sources import Finder, Source
from grovectl.workloads import Object, name_of, terminating

_LONGEST_PAUSE = 30.0

_Errands = Queue[Callable[[], None] | Exception]
"""What the other threads ask the main one to do, or to raise."""


def follow(
    client: GroveClient,
    scope: Scope,
    finder: Finder,
    params: Mapping[str, object],
    *,
    timestamps: bool,
    limit: int,
) -> None:
    """Until interrupted. `params` limit only what was logged before now."""
    first = finder.of_all(scope)
    if len(first) > limit:
        raise CommandError(
            f"{scope.title} has {len(first)} containers to follow, and the limit is {limit}: "
            "name a gang, group or clique, or raise --max-log-requests"
        )
    errands: _Errands = Queue(10_000)
    pods = _Pods(partial(_Follower, client, errands=errands, timestamps=timestamps), finder, errands, limit)

    def watch() -> None:
        path = kinds.POD.path(quote(scope.namespace, safe=""))
        for event in client.watch(path, label_selector=scope.selector or None):
            if scope.has(event.object):
                errands.put(partial(pods.observe, event.object, gone=event.type == "DELETED"))

    if not first:
        output.note(f"Waiting for pods of {scope.title}")
    for source in first:
        pods.begin(source, params if source.status else {})
    _spawn(watch, errands)
    while True:
        if isinstance(errand := errands.get(), Exception):
            raise errand
        errand()
        if errands.empty():
            sys.stdout.flush()


def _spawn(work: Callable[[], None], errands: _Errands) -> None:
    def run() -> None:
        try:
            work()
        except Exception as error:
            errands.put(error)

    Thread(target=run, daemon=True).start()


class _Pods:
    """Which pods are followed. Only the main thread uses it."""

    def __init__(
        self, follower: Callable[[Source], "_Follower"], finder: Finder, errands: _Errands, limit: int
    ) -> None:
        self._follower, self._finder, self._errands, self._limit = follower, finder, errands, limit
        self._followers: dict[str, list[_Follower]] = {}
        self._passed_over: set[str] = set()

    def begin(self, source: Source, params: Mapping[str, object]) -> None:
        follower = self._follower(source)
        self._followers.setdefault(source.pod["metadata"]["uid"], []).append(follower)
        _spawn(partial(follower.run, params), self._errands)

    def observe(self, pod: Object, *, gone: bool) -> None:
        uid, followers = pod["metadata"]["uid"], self._followers
        if uid in followers:
            for follower in followers.pop(uid) if gone else followers[uid]:
                follower.update(pod, gone=gone)
        elif gone or terminating(pod) or not (sources := self._finder.of(pod)):
            self._passed_over.discard(uid)
        elif sum(not terminating(f.source.pod) for own in followers.values() for f in own) < self._limit:
            output.note(f"Following the new pod {name_of(pod)} as {host_of(pod)}")
            for source in sources:
                self.begin(source, {})
        elif uid not in self._passed_over:
            self._passed_over.add(uid)
            output.warning(f"not following {host_of(pod)}: raise --max-log-requests")


class _Follower:
    """One container of one pod, through its restarts and lost connections. Times tell which lines are new."""

    def __init__(self, client: GroveClient, source: Source, errands: _Errands, *, timestamps: bool) -> None:
        self.source = source
        self._client, self._errands, self._timestamps = client, errands, timestamps
        self._changed, self._gone = Event(), False
        self._latest: tuple[datetime, str] | None = None

    def update(self, pod: Object, *, gone: bool) -> None:
        before, self.source.pod, self._gone = self.source.status, pod, gone
        if gone or before != self.source.status:
            self._changed.set()

    def run(self, params: Mapping[str, object]) -> None:
        pause, problem, began, has_read = 1.0, "", time.monotonic(), False
        while True:
            self._changed.clear()
            if self._gone:
                return
            status, latest = self.source.status, self._latest
            state = status.get("state", {})
            if not (state.keys() & {"running", "terminated"} or status.get("lastState")):
                if (reason := state.get("waiting", {}).get("reason")) and reason != problem:
                    problem = reason
                    self._errands.put(partial(output.note, f"{self.source.title} has not started: {reason}"))
                self._changed.wait()
                continue
            try:
                self._read(self._resumption(began) if latest or has_read else params)
                has_read, problem = True, ""
            except GroveError as error:
                if concerns_all(error):
                    raise
                # The watch never tells of a pod that went before it began.
                if f'pods "{name_of(self.source.pod)}" not found' in str(error):
                    return
                # The watch may be about to explain it.
                if not self._changed.wait(1) and str(error) != problem:
                    problem = str(error)
                    self._errands.put(partial(output.warning, f"{self.source.title}: {error}; trying again"))
            pause = 1.0 if self._latest != latest else min(2 * pause, _LONGEST_PAUSE)
            self._changed.wait(pause if problem or "running" in state else None)

    def _resumption(self, began: float) -> Mapping[str, object]:
        if self._latest:
            return {"sinceTime": self._latest[0].astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}
        return {"sinceSeconds": math.ceil(time.monotonic() - began)}

    def _read(self, params: Mapping[str, object]) -> None:
        source, seen = self.source, self._latest
        params = {**params, "container": source.container, "follow": True, "timestamps": True}
        for line in self._client.stream(source.path, params=params):
            stamp, _, text = line.partition(b" ")
            if (at := _time(stamp)) is None:  # The kubelet's own words, such as that the file is gone.
                text = line
            elif seen and at <= seen:
                continue
            else:
                self._latest, seen = at, None
            self._errands.put(partial(print, source.line(line if self._timestamps else text)))


def _time(stamp: bytes) -> tuple[datetime, str] | None:
    """With the digits of its fraction, of which a datetime keeps too few."""
    try:
        text = stamp.decode()
        at = datetime.fromisoformat(text)
    except ValueError:
        return None
    fraction = text.partition(".")[2]
    digits = fraction[: len(fraction) - len(fraction.lstrip("0123456789"))]
    return (at, digits.ljust(9, "0")) if at.tzinfo else None
