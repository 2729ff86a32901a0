"""Holding back the writes that can wait, since a later one usually makes them needless.

They wait a moment in any case. Behind a backlog they wait until it is gone, and are not looked at meanwhile.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from grove_operator.model.keys import Key

_MOMENT = 1.0
_BACKLOG = 8
"""So many units, queued or under way, are one."""
_LONGEST_LULL = 2.0
_SHORTEST_YIELD, _LONGEST_YIELD = 15.0, 120.0
"""In between, a second for each waiting unit of a type: one big set reports often, and a hundred sets seldom."""


class Queue(Protocol):
    def __len__(self) -> int: ...

    def add(self, key: Key) -> None: ...

    def add_after(self, key: Key, seconds: float) -> None: ...

    def take_mark(self, key: Key) -> bool: ...


class Patience:
    def __init__(self, queue: Queue, clock: Callable[[], float]) -> None:
        self._queue, self._clock = queue, clock
        self._running = 0
        self._first_seen, self._last_seen = 0.0, -math.inf
        """Of the latest backlog."""
        self._since: dict[Key, float] = {}
        self._parked: dict[type[Key], dict[Key, bool]] = defaultdict(dict)
        """By type and in order, those that wait for the backlog, and whether they had waited before."""

    @contextmanager
    def reconciling(self) -> Iterator[None]:
        """Goes around every reconcile. A backlog means more of those to come, so the parked need no timers."""
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1
            self._release()

    def has_backlog(self) -> bool:
        now = self._clock()
        is_lull = self._last_seen <= now < self._last_seen + self._inertia()
        if len(self._queue) + self._running < _BACKLOG:
            return is_lull
        if not 0 <= now - self._last_seen <= _LONGEST_LULL:
            self._first_seen = now
        self._last_seen = now
        return True

    def yields(self, unit: Key) -> bool:
        """Whether the unit's unhurried writes wait for the backlog. If so, it will be marked again."""
        has_waited, parked = unit in self._since, self._parked[type(unit)]
        self._since.setdefault(unit, self._clock())
        if not self.has_backlog() or self._time_left(unit) <= 0:
            return False
        if parked.setdefault(unit, has_waited):  # It falls due before some that are ahead of it.
            self._queue.add_after(unit, self._time_left(unit))
        return True

    def lingers(self, unit: Key) -> bool:
        """Likewise, but they wait a moment even without a backlog."""
        if self.yields(unit):
            return True
        left = self._since[unit] + _MOMENT - self._clock()
        if left > 0:
            self._queue.add_after(unit, left)
        return left > 0

    def forget(self, unit: Key) -> None:
        """Nothing of the unit's is held back any more."""
        self._since.pop(unit, None)
        self._parked[type(unit)].pop(unit, None)

    def rest_of(self, unit: Key) -> float:
        """A unit that yields is in the midst of things. If it rests, one plan deals with many changes."""
        return min(_MOMENT, self._inertia()) if unit in self._parked[type(unit)] else 0.0

    def _inertia(self) -> float:
        """A long backlog is not over at its first lull. A brief one holds nothing up."""
        return min(_LONGEST_LULL, max(0.0, self._last_seen - self._first_seen) / 4)

    def _time_left(self, unit: Key) -> float:
        limit = min(max(len(self._parked[type(unit)]), _SHORTEST_YIELD), _LONGEST_YIELD)
        return self._since[unit] + limit - self._clock()

    def _release(self) -> None:
        # Too few to make a backlog of their own; each releases more in its turn.
        room = _BACKLOG // 2 - len(self._queue) - self._running
        is_lull = room > 0 and self.has_backlog()
        for parked in self._parked.values():
            while parked and ((room > 0 and not is_lull) or self._time_left(next(iter(parked))) <= 0):
                unit = next(iter(parked))
                del parked[unit]
                self._queue.add(unit)
                room -= 1
            if parked and is_lull:
                self._queue.add_after(next(iter(parked)), self._last_seen + self._inertia() - self._clock())
