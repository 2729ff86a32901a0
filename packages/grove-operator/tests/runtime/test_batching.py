import asyncio
from itertools import count

import pytest

from grove_operator.runtime import batching


class Clock:
    """Each reading finds that the loop has used `work` more seconds of CPU."""

    def __init__(self, work):
        self.naps, readings = [], count()
        self.thread_time = lambda: work * next(readings)
        self.sleep = self.naps.append


@pytest.mark.parametrize(("work", "naps"), [(0, 3), (0.002, 0)])
async def test_only_an_idle_loop_naps_and_only_while_there_is_a_backlog(monkeypatch, spawn, work, naps):
    monkeypatch.setattr(batching, "time", clock := Clock(work))
    answers, is_over = [True] * 4, asyncio.Event()
    batcher = batching.Batcher(lambda: answers.pop() if answers else is_over.set())
    spawn(batcher.run())
    batcher.check()
    await is_over.wait()
    assert len(clock.naps) == naps
