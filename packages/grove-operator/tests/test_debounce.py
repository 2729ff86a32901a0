"""Deferrable writes wait for a backlog, but never for ever."""

import pytest

from grove_operator.controller.debounce import Debouncer
from grove_operator.model.keys import ReplicaKey, SetKey

SET = SetKey("ns", "app")
REPLICAS = [ReplicaKey("ns", "app", index) for index in range(100)]


class Queue(list):
    now = 0.0
    timer = None

    def add(self, key):
        self.append(key)

    def add_after(self, key, seconds):
        self.timer = key, seconds


@pytest.fixture
def queue():
    return Queue()


@pytest.fixture
def debouncer(queue):
    return Debouncer(queue, lambda: queue.now)


def enqueued_by_a_reconcile(debouncer, queue):
    before = len(queue)
    with debouncer.reconciling():
        pass
    return queue[before:]


def test_without_a_backlog_a_status_waits_a_second_and_an_action_not_at_all(debouncer, queue):
    assert not debouncer.defer_for_backlog(SET)
    assert debouncer.defer_status(SET)
    assert queue.timer == (SET, 1)
    queue.now = 1
    assert not debouncer.defer_status(SET)
    debouncer.forget(SET)
    assert debouncer.defer_status(SET)


def test_behind_a_backlog_nothing_is_looked_at_until_it_is_gone(debouncer, queue):
    queue += ["other"] * 8
    assert all(map(debouncer.defer_status, REPLICAS[:10]))
    queue.now = 5
    assert (enqueued_by_a_reconcile(debouncer, queue), queue.timer) == ([], None)
    enqueued = []
    for _ in range(3):
        queue.clear()
        enqueued += enqueued_by_a_reconcile(debouncer, queue)
        assert not debouncer.has_backlog()
    assert enqueued == REPLICAS[:10]


def test_reconciles_under_way_count_as_a_backlog(debouncer, queue):
    queue += ["other"] * 7
    assert not debouncer.has_backlog()
    with debouncer.reconciling():
        assert debouncer.has_backlog()


def test_under_a_lasting_backlog_the_few_report_often_and_the_many_seldom(debouncer, queue):
    queue += ["other"] * 8
    assert all(map(debouncer.defer_status, [*REPLICAS, SET]))
    queue.now = 15
    assert enqueued_by_a_reconcile(debouncer, queue) == [SET]
    assert not debouncer.defer_status(SET)
    queue.now = 100
    assert enqueued_by_a_reconcile(debouncer, queue) == REPLICAS


def test_a_long_backlog_has_a_grace_period_and_a_timer_ends_it(debouncer, queue):
    queue += ["other"] * 8
    assert debouncer.defer_for_backlog(SET)
    for queue.now in range(1, 11):
        assert debouncer.has_backlog()
    queue.clear()
    assert (enqueued_by_a_reconcile(debouncer, queue), queue.timer) == ([], (SET, 2))
    queue.now += 2
    assert not debouncer.defer_status(SET)


def test_a_key_that_is_deferred_again_keeps_its_deadline(debouncer, queue):
    queue += ["other"] * 8
    assert debouncer.defer_for_backlog(SET)
    queue.clear()
    assert enqueued_by_a_reconcile(debouncer, queue) == [SET]
    queue += ["other"] * 8
    queue.now = 14
    assert debouncer.defer_for_backlog(SET)
    assert queue.timer == (SET, 1)


def test_the_timer_of_a_deferred_key_is_asked_for_on_every_run_as_the_limit_grows(debouncer, queue):
    queue += ["other"] * 8
    first, *others = REPLICAS[:21]
    assert debouncer.defer_for_backlog(first)
    queue.clear()
    assert enqueued_by_a_reconcile(debouncer, queue) == [first]
    queue += ["other"] * 8
    queue.now = 14
    assert all(map(debouncer.defer_for_backlog, [*others, first]))
    assert queue.timer == (first, 7)
    queue.now = 16
    assert debouncer.defer_for_backlog(first)
    assert queue.timer == (first, 5)
    queue.now = 21
    assert not debouncer.defer_for_backlog(first)


def test_a_reconcile_that_fails_still_enqueues_deferred_keys(debouncer, queue):
    queue += ["other"] * 8
    assert debouncer.defer_for_backlog(SET)
    queue.clear()
    with pytest.raises(KeyError), debouncer.reconciling():
        raise KeyError
    assert queue == [SET]
