"""The work queue: the keys that need a reconcile, and the workers that take them.

As in client-go, adding a key that is already queued changes nothing. Adding a key that is running, or cooling down
after a run, makes it *dirty*, and it is queued again afterwards. So no addition is lost, many additions cost one
run, and no key runs twice at once.

Only `run` and `drain` await, and never between two changes of this state.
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
from grove_operator.runtime.backoff import Backoff
from grove_operator.runtime.errors import Conflict, NotLeader, RequestError

K = TypeVar("K", bound=Hashable)

_log = structlog.get_logger()

_RETRY = Backoff(first=0.05, longest=60)


class WorkQueue(Generic[K]):
    """A fair queue. Keys of one group are first in, first out, and the groups are served round-robin.

    So a group with thousands of keys does not starve the others, which `make bench-fairness` measures.

    `name` labels the queue's metrics, and `controller_of` gives the label for the metrics of a key's runs. The
    group `first` does not wait for its turn. Delays follow the event loop's clock.
    """

    def __init__(
        self,
        group_of: Callable[[K], Hashable],
        *,
        name: str = "default",
        controller_of: Callable[[K], str] | None = None,
        first: Hashable = (),
    ) -> None:
        self._group_of, self._first = group_of, first
        self._name = name
        self._controller_of = controller_of or (lambda key: name)
        self._groups: dict[Hashable, deque[K]] = {}
        self._round_robin: OrderedDict[Hashable, None] = OrderedDict()
        """The groups that have a queued key, in the order of service. Each has one permit of `_available`."""
        self._withheld = 0
        """Permits that only a reserved worker was free for. They are released again when a run ends."""
        self._running_by_group: Counter[Hashable] = Counter()
        self._unreserved = math.inf
        self._queued: set[K] = set()
        self._running: set[K] = set()
        self._cooling_down: dict[K, asyncio.TimerHandle] = {}
        self._dirty: set[K] = set()
        self._timers: dict[K, tuple[float, asyncio.TimerHandle]] = {}
        self._failures: dict[K, int] = {}
        self._available = asyncio.Semaphore(0)
        self._draining = self._is_cancelled = False
        self._drained = asyncio.Event()

    def __len__(self) -> int:
        """Returns how many keys are waiting for a worker."""
        return len(self._queued)

    def add(self, key: K) -> None:
        """Enqueues a key. At least one run of the key will start after this call."""
        if key in self._running or key in self._cooling_down:
            self._dirty.add(key)
        elif key not in self._queued:
            self._queued.add(key)
            group = self._group_of(key)
            self._groups.setdefault(group, deque()).append(key)
            self._offer(group)

    def add_after(self, key: K, seconds: float) -> None:
        """Enqueues a key later. Only a key's earliest timer is kept, so a handler must ask again on every run."""
        loop = asyncio.get_running_loop()
        due = loop.time() + seconds
        if timer := self._timers.get(key):
            if timer[0] <= due:
                return
            timer[1].cancel()
        self._timers[key] = (due, loop.call_later(max(seconds, 0), self._timer_fired, key))

    def clear_dirty(self, key: K) -> bool:
        """Cancels the further run that a dirty key would get, and returns whether the key was dirty.

        A handler calls this just before it reads the caches, since it will then see every change so far.
        """
        was_dirty = key in self._dirty
        self._dirty.discard(key)
        return was_dirty

    def cool_down(self, key: K, seconds: float) -> None:
        """Keeps a key from running again for `seconds`, even if it is added. Only the key's handler may call this."""
        if earlier := self._cooling_down.get(key):
            earlier.cancel()
        self._cooling_down[key] = asyncio.get_running_loop().call_later(
            max(seconds, 0), self._cooldown_ended, key
        )

    async def run(self, handle: Callable[[K], Awaitable[None]], workers: int, *, reserve: int = 0) -> None:
        """Handles keys until cancelled. A key whose handler raises is retried with exponential backoff.

        The last `reserve` workers are kept for groups that have no key running. Otherwise one group's slow keys
        could occupy every worker, and a repair in `make bench-fairness` would wait for one of them to end.
        """
        self._unreserved = workers - reserve
        depth = metrics.QUEUE_DEPTH.labels(self._name)
        depth.set_function(self.__len__)
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(workers):
                    group.create_task(self._work(handle))
                try:
                    await asyncio.Event().wait()
                finally:
                    # A worker can miss its cancellation: a TaskGroup in its handler raises the errors of its tasks
                    # instead, as when writes find the Lease lost.
                    self._is_cancelled = True
        finally:
            # The gauge and the timers would keep this queue, and the caches behind it, alive.
            depth.set_function(lambda: 0)
            for timer in (*self._cooling_down.values(), *(timer for _, timer in self._timers.values())):
                timer.cancel()

    async def drain(self, seconds: float) -> None:
        """Starts no more keys, and waits at most `seconds` for those that are running."""
        self._draining = True
        if self._running:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._drained.wait(), seconds)

    async def _work(self, handle: Callable[[K], Awaitable[None]]) -> None:
        while not self._is_cancelled:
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
                self._requeue_if_dirty(key)
                if self._draining and not self._running:
                    self._drained.set()
            # A handler with nothing to write never suspends, so give the other tasks a chance to run.
            await asyncio.sleep(0)

    def _offer(self, group: Hashable) -> None:
        """Puts a group that has queued keys at the end of the round-robin, unless the group is in it already."""
        if group in self._groups and group not in self._round_robin:
            self._round_robin[group] = None
            self._round_robin.move_to_end(group, last=group != self._first)
            self._available.release()

    def _take(self) -> K | None:
        """Starts the next key. Returns None if only reserved workers are free and every group has a key running."""
        has_unreserved_worker = len(self._running) < self._unreserved
        for group in self._round_robin:
            if has_unreserved_worker or group not in self._running_by_group:
                break
        else:
            return None
        del self._round_robin[group]
        key = self._groups[group].popleft()
        if not self._groups[group]:
            del self._groups[group]
        self._queued.remove(key)
        self._running.add(key)
        self._running_by_group[group] += 1
        self._offer(group)
        return key

    def _finish(self, key: K) -> None:
        group = self._group_of(key)
        self._running.remove(key)
        self._running_by_group[group] -= 1
        if not self._running_by_group[group]:
            del self._running_by_group[group]
        for _ in range(self._withheld):
            self._available.release()
        self._withheld = 0

    async def _handle(self, handle: Callable[[K], Awaitable[None]], key: K) -> None:
        controller, began, result = self._controller_of(key), time.monotonic(), "success"
        try:
            await handle(key)
        except Exception as error:
            failures = self._failures[key] = self._failures.get(key, 0) + 1
            self.add_after(key, _RETRY.jittered_delay(failures))
            if _is_lost_lease(error):
                return
            result = "error"
            metrics.RECONCILE_ERRORS.labels(controller).inc()
            _log_failure(error, key=str(key), failures=failures)
        else:
            self._failures.pop(key, None)
        metrics.RECONCILES.labels(controller, result).inc()
        metrics.RECONCILE_TIME.labels(controller).observe(time.monotonic() - began)

    def _timer_fired(self, key: K) -> None:
        del self._timers[key]
        self.add(key)

    def _cooldown_ended(self, key: K) -> None:
        del self._cooling_down[key]
        self._requeue_if_dirty(key)

    def _requeue_if_dirty(self, key: K) -> None:
        if self.clear_dirty(key):
            self.add(key)


def _is_lost_lease(error: Exception) -> bool:
    """Returns whether the only thing that went wrong is that this process has stopped being the leader."""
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
