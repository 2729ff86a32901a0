"""The write throttle, which keeps one writer from running far ahead of a busy API server.

A server that is short of CPU answers late, and tells its watchers about a write later still. Every client's cache
then falls seconds behind, ours included, and so does every repair. So a writer waits while it has several writes
pending and the oldest is slow to come back through the watch. A writer with few pending writes never waits.

Without the throttle, a small set's repair in `make bench-fairness` takes many times as long.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from grove_operator.runtime.store import Store

_MAX_PENDING_WHILE_LAGGING = 4
_TOLERATED_LAG_SECONDS = 0.1
_MAX_WAIT_SECONDS = 2.0
"""This limit lets writes go on, slowly, even if a watch has stalled."""
_EXPIRY_SECONDS = 10.0
_POLL_SECONDS = 0.03


@dataclass(slots=True)
class PendingWrite:
    """A write that has been sent, and that the watch of `store` has not delivered yet."""

    store: Store[Any]
    sent: float
    version: int | None = None
    """The resourceVersion in the reply, which the writer sets. None until the request has ended."""


class WriteThrottle:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._pending: dict[Hashable, list[PendingWrite]] = {}

    @asynccontextmanager
    async def writing(self, writer: Hashable, store: Store[Any]) -> AsyncIterator[PendingWrite]:
        """Wraps one write. Entering the context waits until the writer may send it."""
        deadline = self._clock() + _MAX_WAIT_SECONDS
        while self._must_wait(writer) and self._clock() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)
        if writer not in self._pending:
            # Nothing else would remove the writers that have stopped writing.
            for other in list(self._pending):
                self._prune(other)
        write = PendingWrite(store, self._clock())
        self._pending.setdefault(writer, []).append(write)
        try:
            yield write
        finally:
            # No watch event follows a write that failed. Version 0 counts as delivered.
            write.version = write.version or 0

    def _must_wait(self, writer: Hashable) -> bool:
        writes = self._prune(writer)
        return (
            len(writes) >= _MAX_PENDING_WHILE_LAGGING
            and self._clock() - writes[0].sent > _TOLERATED_LAG_SECONDS
        )

    def _prune(self, writer: Hashable) -> list[PendingWrite]:
        """Forgets the writer's writes that a watch has delivered or that have expired, and returns the others."""
        oldest = self._clock() - _EXPIRY_SECONDS
        writes = [
            write
            for write in self._pending.pop(writer, ())
            if write.sent > oldest and (write.version is None or not write.store.has_watched(write.version))
        ]
        if writes:
            self._pending[writer] = writes
        return writes
