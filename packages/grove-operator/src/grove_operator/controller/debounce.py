"""The status debounce: it defers writes that a later write is likely to make needless.

A status that only reports progress always waits for a second. While the operator has a backlog, such a status and
every action marked `can_wait` are deferred until the backlog is gone, or until a time limit has passed.

Without the debounce, the `wide` shape of `make bench` takes one more write for each pod.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from grove_operator.model.keys import Key

_DEBOUNCE_SECONDS = 1.0
_BACKLOG_KEYS = 8
"""With this many keys queued or running, the operator has a backlog."""
_MAX_GRACE_SECONDS = 2.0
_MIN_DEFERRAL_SECONDS, _MAX_DEFERRAL_SECONDS = 15.0, 120.0


class Queue(Protocol):
    """The part of the work queue that a reconcile uses. The simulator has its own implementation."""

    def __len__(self) -> int: ...

    def add(self, key: Key) -> None: ...

    def add_after(self, key: Key, seconds: float) -> None: ...

    def clear_dirty(self, key: Key) -> bool: ...


class Debouncer:
    """Decides whether a key's deferrable writes wait, and enqueues the key again when they are due."""

    def __init__(self, queue: Queue, clock: Callable[[], float]) -> None:
        self._queue, self._clock = queue, clock
        self._running = 0
        self._backlog_began, self._backlog_last_seen = 0.0, -math.inf
        self._waiting_since: dict[Key, float] = {}
        self._deferred: dict[type[Key], dict[Key, bool]] = defaultdict(dict)
        """The keys that the backlog defers, by type and in order. True if the key was already waiting by then."""

    @contextmanager
    def reconciling(self) -> Iterator[None]:
        """Wraps every reconcile, to count it as running and afterwards to enqueue the deferred keys that are due.

        A backlog means that more reconciles will follow, so most deferred keys need no timer of their own.
        """
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1
            self._enqueue_due_keys()

    def has_backlog(self) -> bool:
        """Returns whether many keys are queued or running, or were until less than a grace period ago."""
        now, last_seen = self._clock(), self._backlog_last_seen
        if len(self._queue) + self._running < _BACKLOG_KEYS:
            return last_seen <= now < last_seen + self._grace_period()
        if not 0 <= now - last_seen <= _MAX_GRACE_SECONDS:
            self._backlog_began = now
        self._backlog_last_seen = now
        return True

    def defer_for_backlog(self, key: Key) -> bool:
        """Returns whether the key's deferrable writes must wait for a backlog. If so, the key is enqueued later."""
        has_waited, deferred = key in self._waiting_since, self._deferred[type(key)]
        self._waiting_since.setdefault(key, self._clock())
        if not self.has_backlog() or self._time_left(key) <= 0:
            return False
        if deferred.setdefault(key, has_waited):
            # This key is due before some that are ahead of it, and only the first is checked after each reconcile.
            self._queue.add_after(key, self._time_left(key))
        return True

    def defer_status(self, key: Key) -> bool:
        """Like `defer_for_backlog`, but a status waits for a second even when there is no backlog."""
        if self.defer_for_backlog(key):
            return True
        left = self._waiting_since[key] + _DEBOUNCE_SECONDS - self._clock()
        if left > 0:
            self._queue.add_after(key, left)
        return left > 0

    def forget(self, key: Key) -> None:
        """Records that none of the key's writes is waiting, so that the next one starts a new wait."""
        self._waiting_since.pop(key, None)
        self._deferred[type(key)].pop(key, None)

    def _grace_period(self) -> float:
        """Returns how long a backlog still counts after the queue has emptied: a quarter of its length so far.

        A long backlog is rarely over the first time that the queue is short, and a brief one should delay nothing.
        """
        return min(_MAX_GRACE_SECONDS, max(0.0, self._backlog_last_seen - self._backlog_began) / 4)

    def _time_left(self, key: Key) -> float:
        """Returns how much longer the key may be deferred.

        The limit is a second for each deferred key of its type, within bounds. So one large set writes its status
        often, and a hundred sets write theirs seldom.
        """
        limit = min(max(len(self._deferred[type(key)]), _MIN_DEFERRAL_SECONDS), _MAX_DEFERRAL_SECONDS)
        return self._waiting_since[key] + limit - self._clock()

    def _enqueue_due_keys(self) -> None:
        """Enqueues the deferred keys whose time is up and, once the backlog is gone, a few of the others."""
        # Enqueue too few to make a new backlog. The reconcile of each will enqueue more.
        free_slots = _BACKLOG_KEYS // 2 - len(self._queue) - self._running
        in_grace_period = free_slots > 0 and self.has_backlog()
        for deferred in self._deferred.values():
            while deferred:
                key = next(iter(deferred))
                if (free_slots <= 0 or in_grace_period) and self._time_left(key) > 0:
                    break
                del deferred[key]
                self._queue.add(key)
                free_slots -= 1
            if deferred and in_grace_period:
                # Possibly no other reconcile will follow, so a timer has to end the grace period.
                grace_ends = self._backlog_last_seen + self._grace_period()
                self._queue.add_after(next(iter(deferred)), grace_ends - self._clock())
