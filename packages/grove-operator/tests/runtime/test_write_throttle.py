import asyncio
from contextlib import AsyncExitStack

import pytest

from grove_operator.runtime.store import Store
from grove_operator.runtime.write_throttle import WriteThrottle


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store():
    return Store()


@pytest.fixture
def throttle(clock):
    return WriteThrottle(clock)


@pytest.fixture
def write(throttle, store):
    """Begins a write that is answered at once, and returns its task."""

    async def send(writer, version):
        async with throttle.writing(writer, store) as write:
            write.version = version

    async def begin(writer, version=7):
        task = asyncio.create_task(send(writer, version))
        await asyncio.sleep(0)
        return task

    return begin


async def test_only_a_writer_with_many_writes_long_unseen_waits_and_only_until_they_are(write, clock, store):
    for writer in ["large"] * 20 + ["small"] * 2:
        assert (await write(writer)).done()
    clock.now = 1
    assert (await write("small")).done()
    waiting = await write("large")
    assert not waiting.done()
    store.bookmark(7)
    await waiting


async def test_writes_that_are_not_answered_count_until_they_fail(write, throttle, clock, store):
    async with AsyncExitStack() as unanswered:
        for _ in range(20):
            await unanswered.enter_async_context(throttle.writing("large", store))
        clock.now = 1
        waiting = await write("large")
        assert not waiting.done()
    await waiting


async def test_a_stalled_watch_slows_writes_and_never_stops_them(write, clock):
    for _ in range(20):
        await write("large")
    clock.now = 1
    waiting = await write("large")
    assert not waiting.done()
    clock.now = 3
    await waiting
    clock.now = 10
    assert (await write("large")).done()
