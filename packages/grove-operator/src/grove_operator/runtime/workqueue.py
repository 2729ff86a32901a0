"""Keys that need work, and the workers that take them.

A key is in at most one of three places: *ready*, *running* or *resting*, except that its handler may start
a rest. A mark on a ready key changes nothing. A mark on a running or resting key is remembered, and makes it
ready once it is neither. So marks are never lost, many cost one run, and no key runs twice at once.

Only `run` and `drain` await, and never between two changes of that state.
"""

import asyncio
import contextlib
import math
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

import structlog

from grove_operator.runtime import metrics
from grove_operator.runtime.errors import Conflict, NotLeader, RequestError
from grove_operator.runtime.pacing import backoff

K = TypeVar("K", bound=Hashable)

_log = structlog.get_logger()

_FIRST_RETRY_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 60.0


class WorkQueue(Generic[K]):
    """First in, first out within a group, and groups take turns, so a huge one starves nobody.

    `name` labels the queue's metrics and `controller_of` those of a key's runs. Time is the event loop's.
    """

    def __init__(
        self,
        group_of: Callable[[K], Hashable],
        *,
        name: str = "default",
        controller_of: Callable[[K], str] | None = None,
    ) -> None:
        self._group_of = group_of
        self._name = name
        self._controller_of = controller_of or (lambda key: name)
        self._groups: dict[Hashable, deque[K]] = {}
        self._turns: OrderedDict[Hashable, None] = OrderedDict()
        """The groups that have a ready key. `_available` and `_withheld` together count them."""
        self._withheld = 0
        self._busy: Counter[Hashable] = Counter()
        self._unreserved = math.inf
        self._ready: set[K] = set()
        self._running: set[K] = set()
        self._resting: dict[K, asyncio.TimerHandle] = {}
        self._marked: set[K] = set()
        self._timers: dict[K, tuple[float, asyncio.TimerHandle]] = {}
        self._failures: dict[K, int] = {}
        self._available = asyncio.Semaphore(0)
        self._draining = False
        self._drained = asyncio.Event()

    def __len__(self) -> int:
        """The keys that are ready and wait for a worker."""
        return len(self._ready)

    def add(self, key: K) -> None:
        """Mark a key: it will be handled at least once from now on."""
        if key in self._running or key in self._resting:
            self._marked.add(key)
        elif key not in self._ready:
            self._ready.add(key)
            group = self._group_of(key)
            self._groups.setdefault(group, deque()).append(key)
            self._offer(group)

    def add_after(self, key: K, seconds: float) -> None:
        """Mark a key later. Only its earliest timer is kept, so a handler asks again on every run."""
        loop = asyncio.get_running_loop()
        due = loop.time() + seconds
        if timer := self._timers.get(key):
            if timer[0] <= due:
                return
            timer[1].cancel()
        self._timers[key] = (due, loop.call_later(max(seconds, 0), self._ring, key))

    def take_mark(self, key: K) -> bool:
        """Cancel the marks made since this run began, and say if there were any. Read the state next."""
        marked = key in self._marked
        self._marked.discard(key)
        return marked

    def rest(self, key: K, seconds: float) -> None:
        """From the key's handler: do not run it again for `seconds`, whatever marks it."""
        if earlier := self._resting.get(key):
            earlier.cancel()
        self._resting[key] = asyncio.get_running_loop().call_later(max(seconds, 0), self._wake, key)

    async def run(self, handle: Callable[[K], Awaitable[None]], workers: int, *, reserve: int = 0) -> None:
        """Handle keys until cancelled. A key whose handler raises is retried, with back-off.

        The last `reserve` workers are kept for groups that have no key running.
        """
        self._unreserved = workers - reserve
        depth = metrics.QUEUE_DEPTH.labels(self._name)
        depth.set_function(self.__len__)
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(workers):
                    group.create_task(self._work(handle))
        finally:
            # The gauge and the timers would keep this queue, and the caches behind it, alive.
            depth.set_function(lambda: 0)
            for timer in (*self._resting.values(), *(timer for _, timer in self._timers.values())):
                timer.cancel()

    async def drain(self, seconds: float) -> None:
        """Hand out no more keys, and wait at most `seconds` for those that are running."""
        self._draining = True
        if self._running:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._drained.wait(), seconds)

    async def _work(self, handle: Callable[[K], Awaitable[None]]) -> None:
        while True:
            await self._available.acquire()
            if self._draining:
                continue
            if (key := self._take()) is None:
                self._withheld += 1
                continue
            try:
                await self._handle(handle, key)
            finally:
                self._finish(key)
                self._requeue_if_marked(key)
                if self._draining and not self._running:
                    self._drained.set()
            # A handler with nothing to write never suspends.
            await asyncio.sleep(0)

    def _offer(self, group: Hashable) -> None:
        if group in self._groups and group not in self._turns:
            self._turns[group] = None
            self._available.release()

    def _take(self) -> K | None:
        has_room = len(self._running) < self._unreserved
        for group in self._turns:
            if has_room or group not in self._busy:
                break
        else:
            return None
        del self._turns[group]
        key = self._groups[group].popleft()
        if not self._groups[group]:
            del self._groups[group]
        self._ready.remove(key)
        self._running.add(key)
        self._busy[group] += 1
        self._offer(group)
        return key

    def _finish(self, key: K) -> None:
        group = self._group_of(key)
        self._running.remove(key)
        self._busy[group] -= 1
        if not self._busy[group]:
            del self._busy[group]
        for _ in range(self._withheld):
            self._available.release()
        self._withheld = 0

    async def _handle(self, handle: Callable[[K], Awaitable[None]], key: K) -> None:
        controller, began, result = self._controller_of(key), time.monotonic(), "success"
        try:
            await handle(key)
        except Exception as error:
            failures = self._failures[key] = self._failures.get(key, 0) + 1
            self.add_after(key, backoff(failures, first=_FIRST_RETRY_SECONDS, longest=_LONGEST_RETRY_SECONDS))
            if _deposed(error):
                return
            result = "error"
            metrics.RECONCILE_ERRORS.labels(controller).inc()
            _log_failure(error, key=str(key), failures=failures)
        else:
            self._failures.pop(key, None)
        metrics.RECONCILES.labels(controller, result).inc()
        metrics.RECONCILE_TIME.labels(controller).observe(time.monotonic() - began)

    def _ring(self, key: K) -> None:
        del self._timers[key]
        self.add(key)

    def _wake(self, key: K) -> None:
        del self._resting[key]
        self._requeue_if_marked(key)

    def _requeue_if_marked(self, key: K) -> None:
        if self.take_mark(key):
            self.add(key)


def _deposed(error: Exception) -> bool:
    if isinstance(error, ExceptionGroup):
        return error.split(NotLeader)[1] is None
    return isinstance(error, NotLeader)


def _log_failure(error: Exception, **fields: object) -> None:
    if isinstance(error, Conflict):
        _log.info("reconcile met a concurrent change, will retry", error=error.message, **fields)
    elif isinstance(error, RequestError):
        _log.error("reconcile failed, will retry", error=error.message, **fields)
    else:
        _log.error("reconcile failed, will retry", exc_info=error, **fields)
