"""Keeps a writer from running far ahead of a busy API server.

A server that is short of CPU answers late, and tells watchers of a write later still. Everyone's caches then fall
seconds behind, ours included, and so does every repair. A writer with few writes under way is never slowed down.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from grove_operator.runtime.store import Store

_FEW = 4
_TOLERATED_LAG = 0.1
_LONGEST_WAIT = 2.0
"""A watch that has stalled slows writes down, and never stops them."""
_GIVEN_UP_AFTER = 10.0
_LOOK_EVERY = 0.03


@dataclass(slots=True)
class Write:
    """It is under way from when it is sent until the store's watch has shown it."""

    store: Store[Any]
    sent: float
    version: int | None = None
    """The writer sets it from the reply."""


class Headway:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._under_way: dict[Hashable, list[Write]] = {}

    @asynccontextmanager
    async def writing(self, writer: Hashable, store: Store[Any]) -> AsyncIterator[Write]:
        """Goes around a write, and begins when it is that write's turn."""
        deadline = self._clock() + _LONGEST_WAIT
        while self._is_ahead(writer) and self._clock() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_EVERY)
        if writer not in self._under_way:
            for other in list(self._under_way):
                self._tidy(other)
        write = Write(store, self._clock())
        self._under_way.setdefault(writer, []).append(write)
        try:
            yield write
        finally:
            write.version = write.version or 0

    def _is_ahead(self, writer: Hashable) -> bool:
        writes = self._tidy(writer)
        return len(writes) >= _FEW and self._clock() - writes[0].sent > _TOLERATED_LAG

    def _tidy(self, writer: Hashable) -> list[Write]:
        """Forgets what the watches have shown, or are unlikely to."""
        oldest = self._clock() - _GIVEN_UP_AFTER
        writes = [
            write
            for write in self._under_way.pop(writer, ())
            if write.sent > oldest and (write.version is None or not write.store.has_watched(write.version))
        ]
        if writes:
            self._under_way[writer] = writes
        return writes
