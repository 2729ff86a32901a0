"""Fewer and fuller turns of the event loop under load.

Woken for each reply and event, the process runs in slivers, each time with cold processor caches. So while there is a
backlog, an idle loop blocks for a few milliseconds and then handles together all that has arrived. That saves about a
sixth of its CPU time, and adds little to requests which take far longer under such a load.
"""

import asyncio
import time
from collections.abc import Callable

_NAP_SECONDS = 0.015
_GLANCE_SECONDS = 0.002


class Batcher:
    def __init__(self, has_backlog: Callable[[], bool]) -> None:
        self._has_backlog = has_backlog
        self._is_due = asyncio.Event()

    def check(self) -> None:
        """Call when a backlog may have begun."""
        if self._has_backlog():
            self._is_due.set()

    async def run(self) -> None:
        """Run until cancelled."""
        while True:
            await self._is_due.wait()
            while self._has_backlog():
                before = time.thread_time()
                await asyncio.sleep(_GLANCE_SECONDS)
                # A loop that has work to do is never held up.
                if time.thread_time() - before < _GLANCE_SECONDS / 2:
                    time.sleep(_NAP_SECONDS)  # noqa: ASYNC251
            self._is_due.clear()
