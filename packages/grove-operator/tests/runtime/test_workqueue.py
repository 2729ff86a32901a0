"""The loop's clock stands still here, and moves only when a test says so."""

import asyncio
import weakref

import pytest
from prometheus_client import REGISTRY
from structlog.testing import capture_logs

from grove_api import kinds
from grove_operator.model.keys import FinalizerKey, ReplicaKey, queue_group
from grove_operator.runtime.errors import ApiError, Conflict, NotLeader
from grove_operator.runtime.workqueue import WorkQueue


@pytest.fixture
async def advance():
    """Moves the clock, and lets everything run that then can."""
    loop, now = asyncio.get_running_loop(), 0.0

    async def advance(seconds=0.0):
        nonlocal now
        now += seconds
        for _ in range(50):
            await asyncio.sleep(0)

    loop.time = lambda: now
    yield advance
    del loop.time


class Handler:
    """Records its runs. Each waits for `gate`, then raises the next of `errors`."""

    def __init__(self):
        self.runs = []
        self.errors = []
        self.gate = asyncio.Event()
        self.gate.set()

    async def __call__(self, key):
        self.runs.append(key)
        await self.gate.wait()
        if self.errors:
            raise self.errors.pop(0)


@pytest.fixture
def handler():
    return Handler()


@pytest.fixture
async def queue(handler, advance, spawn):
    queue = WorkQueue(group_of=lambda key: key[0], name="tested")
    spawn(queue.run(handler, workers=3))
    return queue


async def test_many_additions_of_a_queued_key_cost_one_run(queue, handler, advance):
    for key in ("a", "b", "a", "a"):
        queue.add(key)
    assert len(queue) == 2
    await advance()
    assert (handler.runs, len(queue)) == (["a", "b"], 0)


async def test_groups_take_turns_and_each_keeps_its_order(queue, handler, advance):
    for key in ("a1", "a2", "a3", "a4", "b1", "b2", "c1"):
        queue.add(key)
    await advance()
    assert handler.runs == ["a1", "b1", "c1", "a2", "b2", "a3", "a4"]


async def test_the_first_group_does_not_wait_for_its_turn(handler, advance, spawn):
    queue = WorkQueue(group_of=lambda key: key[0], name="first", first="c")
    for key in ("a1", "b1", "c1", "a2"):
        queue.add(key)
    spawn(queue.run(handler, workers=1))
    await advance()
    assert handler.runs == ["c1", "a1", "b1", "a2"]


async def test_a_group_of_slow_keys_leaves_the_reserve_to_the_others(handler, advance, spawn):
    queue = WorkQueue(group_of=lambda key: key[0], name="reserved")
    spawn(queue.run(handler, workers=3, reserve=1))
    handler.gate.clear()
    for key in ("a1", "a2", "a3", "a4"):
        queue.add(key)
    await advance()
    queue.add("b1")
    await advance()
    assert handler.runs == ["a1", "a2", "b1"]
    handler.gate.set()
    await advance()
    assert handler.runs == ["a1", "a2", "b1", "a3", "a4"]


async def test_several_slow_groups_share_the_unreserved_workers(handler, advance, spawn):
    queue = WorkQueue(group_of=lambda key: key[0], name="shared")
    spawn(queue.run(handler, workers=5, reserve=1))
    handler.gate.clear()
    keys = [f"{group}{number}" for number in range(1, 9) for group in "ab"]
    for key in keys:
        queue.add(key)
    await advance()
    queue.add("c1")
    await advance()
    assert handler.runs == ["a1", "b1", "a2", "b2", "c1"]
    handler.gate.set()
    await advance()
    assert sorted(handler.runs) == sorted([*keys, "c1"])


@pytest.mark.parametrize(
    "repair",
    [
        ReplicaKey("ns", "small", 0),
        ReplicaKey("ns", "large", 0),
        FinalizerKey("ns", "small-0-worker", kinds.CLIQUE, "small"),
    ],
)
async def test_the_finalizers_of_a_set_take_one_turn_together(handler, advance, spawn, repair):
    queue = WorkQueue(group_of=queue_group, name="finalizers")
    for index in range(20):
        queue.add(FinalizerKey("ns", f"large-{index}-worker", kinds.CLIQUE, "large"))
    queue.add(repair)
    spawn(queue.run(handler, workers=1))
    await advance()
    assert handler.runs.index(repair) == 1


async def test_no_more_keys_run_than_there_are_workers(queue, handler, advance):
    handler.gate.clear()
    for key in "abcde":
        queue.add(key)
    await advance()
    assert handler.runs == ["a", "b", "c"]
    assert REGISTRY.get_sample_value("workqueue_depth", {"name": "tested"}) == 2


async def test_a_key_added_while_it_runs_runs_once_more_afterwards(queue, handler, advance):
    handler.gate.clear()
    for _ in range(3):
        queue.add("a")
        await advance()
    assert handler.runs == ["a"]
    handler.gate.set()
    await advance()
    assert handler.runs == ["a", "a"]


@pytest.mark.parametrize(("added_later", "runs"), [(False, 1), (True, 2)])
async def test_clearing_the_dirty_flag_cancels_only_earlier_additions(
    queue, handler, advance, added_later, runs
):
    handler.gate.clear()
    queue.add("a")
    await advance()
    queue.add("a")
    assert [queue.clear_dirty("a"), queue.clear_dirty("a")] == [True, False]
    if added_later:
        queue.add("a")
    handler.gate.set()
    await advance()
    assert len(handler.runs) == runs


async def test_only_the_earliest_timer_of_a_key_fires(queue, handler, advance):
    for seconds in (20, 10, 30):
        queue.add_after("a", seconds)
    await advance(9)
    assert handler.runs == []
    await advance(1)
    assert handler.runs == ["a"]
    await advance(100)
    assert handler.runs == ["a"]


async def test_a_timer_outlives_a_run_that_comes_before_it(queue, handler, advance):
    queue.add_after("a", 10)
    queue.add("a")
    await advance()
    await advance(10)
    assert handler.runs == ["a", "a"]


async def test_a_cooldown_delays_additions_and_timers_of_that_key_only(queue, handler, advance):
    handler.gate.clear()
    queue.add("a")
    await advance()
    queue.cool_down("a", 10)
    queue.add("a")
    handler.gate.set()
    queue.add_after("a", 1)
    queue.add("b")
    await advance(9)
    assert handler.runs == ["a", "b"]
    await advance(1)
    assert handler.runs == ["a", "b", "a"]


async def test_a_cooldown_that_ends_during_the_run_does_not_start_a_second(queue, handler, advance):
    handler.gate.clear()
    queue.add("a")
    await advance()
    queue.cool_down("a", 1)
    queue.add("a")
    await advance(2)
    assert handler.runs == ["a"]
    handler.gate.set()
    await advance()
    assert handler.runs == ["a", "a"]


async def test_a_cooldown_alone_causes_no_run(queue, handler, advance):
    queue.cool_down("a", 1)
    await advance(2)
    assert handler.runs == []


async def test_retries_back_off_and_a_success_forgets_the_failures(queue, handler, advance):
    handler.errors = [ValueError()] * 4
    queue.add("a")
    await advance()
    for runs, wait in enumerate([0.05, 0.1, 0.2, 0.4], start=1):
        await advance(wait * 0.7)
        assert len(handler.runs) == runs
        await advance(wait * 0.3)
        assert len(handler.runs) == runs + 1

    handler.errors = [ValueError()]
    queue.add("a")
    await advance()
    await advance(0.05)
    assert len(handler.runs) == 7


@pytest.mark.parametrize(
    ("error", "logged"),
    [
        (ValueError("a bug"), [("error", True)]),
        (ApiError(403, "Forbidden", "no"), [("error", False)]),
        (Conflict(409, "Conflict", "stale"), [("info", False)]),
        (NotLeader(), []),
        (ExceptionGroup("writes", [NotLeader(), NotLeader()]), []),
        (ExceptionGroup("writes", [NotLeader(), ValueError()]), [("error", True)]),
    ],
)
async def test_only_bugs_are_logged_with_a_traceback(queue, handler, advance, error, logged):
    def counted():
        sample = REGISTRY.get_sample_value(
            "controller_runtime_reconcile_errors_total", {"controller": "tested"}
        )
        return sample or 0

    before, handler.errors = counted(), [error]
    with capture_logs() as logs:
        queue.add("a")
        await advance()
        await advance(1)
    assert [(line["log_level"], "exc_info" in line) for line in logs] == logged
    assert counted() - before == len(logged)
    assert handler.runs == ["a", "a"]


async def test_workers_let_others_run_between_keys(queue, handler):
    for number in range(100):
        queue.add(f"a{number}")
    while not handler.runs:  # noqa: ASYNC110
        await asyncio.sleep(0)
    assert len(handler.runs) <= 3


@pytest.mark.parametrize("finishes", [True, False])
async def test_drain_waits_a_limited_time_and_starts_nothing(queue, handler, advance, spawn, finishes):
    handler.gate.clear()
    for key in "abcd":
        queue.add(key)
    await advance()
    draining = spawn(queue.drain(5))
    await advance()
    await advance(4)
    assert not draining.done()
    if finishes:
        handler.gate.set()
    await advance(0 if finishes else 1)
    assert draining.result() is None
    assert handler.runs == ["a", "b", "c"]


async def test_an_idle_queue_drains_at_once(queue, advance, spawn):
    draining = spawn(queue.drain(5))
    await advance()
    assert draining.done()


async def test_nothing_is_kept_of_an_idle_key(advance, spawn):
    class Key:
        failed = False

    async def handle(key):
        if isinstance(key, Key) and not key.failed:
            key.failed = True
            queue.cool_down(key, 1)
            queue.add(key)
            raise NotLeader

    queue, key = WorkQueue(group_of=lambda key: key), Key()
    spawn(queue.run(handle, workers=1))
    queue.add(key)
    queue.add_after(key, 5)
    gone = weakref.ref(key)
    del key
    await advance()
    await advance(10)
    # A worker remembers its last key.
    queue.add("another")
    await advance()
    assert gone() is None


async def test_timers_end_with_the_workers(handler, advance, spawn):
    queue = WorkQueue(group_of=lambda key: key)
    running = spawn(queue.run(handler, workers=1))
    queue.add_after("a", 1)
    await advance()
    running.cancel()
    await advance()
    await advance(2)
    assert len(queue) == 0


async def test_the_workers_stop_even_if_a_handler_turns_its_cancellation_into_an_error(advance, spawn):
    async def write():
        try:
            await asyncio.Event().wait()
        finally:
            raise NotLeader

    async def handle(key):
        async with asyncio.TaskGroup() as writes:
            writes.create_task(write())

    queue = WorkQueue(group_of=lambda key: key)
    running = spawn(queue.run(handle, workers=2))
    queue.add("a")
    await advance()
    running.cancel()
    await advance()
    assert running.cancelled()
