"""What can wait does so behind a backlog, but never for ever."""

import pytest

from grove_operator.controller.debounce import Patience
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
def patience(queue):
    return Patience(queue, lambda: queue.now)


def marked_by_a_reconcile(patience, queue):
    before = len(queue)
    with patience.reconciling():
        pass
    return queue[before:]


def test_without_a_backlog_a_status_waits_a_second_and_an_action_not_at_all(patience, queue):
    assert not patience.yields(SET)
    assert patience.lingers(SET)
    assert queue.timer == (SET, 1)
    queue.now = 1
    assert not patience.lingers(SET)
    patience.forget(SET)
    assert patience.lingers(SET)


def test_behind_a_backlog_nothing_is_looked_at_until_it_is_gone(patience, queue):
    queue += ["other"] * 8
    assert all(map(patience.lingers, REPLICAS[:10]))
    queue.now = 5
    assert (marked_by_a_reconcile(patience, queue), queue.timer) == ([], None)
    released = []
    for _ in range(3):
        queue.clear()
        released += marked_by_a_reconcile(patience, queue)
        assert not patience.has_backlog()
    assert released == REPLICAS[:10]


def test_reconciles_under_way_count_as_a_backlog(patience, queue):
    queue += ["other"] * 7
    assert not patience.has_backlog()
    with patience.reconciling():
        assert patience.has_backlog()


def test_under_a_lasting_backlog_the_few_report_often_and_the_many_seldom(patience, queue):
    queue += ["other"] * 8
    assert all(map(patience.lingers, [*REPLICAS, SET]))
    queue.now = 15
    assert marked_by_a_reconcile(patience, queue) == [SET]
    assert not patience.lingers(SET)
    queue.now = 100
    assert marked_by_a_reconcile(patience, queue) == REPLICAS


def test_a_long_backlog_outlasts_a_lull_and_a_timer_ends_it(patience, queue):
    queue += ["other"] * 8
    assert patience.yields(SET)
    assert patience.rest_of(SET) == 0
    for queue.now in range(1, 11):
        assert patience.has_backlog()
    assert patience.rest_of(SET) == 1
    queue.clear()
    assert (marked_by_a_reconcile(patience, queue), queue.timer) == ([], (SET, 2))
    queue.now += 2
    assert not patience.lingers(SET)


def test_a_unit_that_yields_again_keeps_its_deadline(patience, queue):
    queue += ["other"] * 8
    assert patience.yields(SET)
    queue.clear()
    assert marked_by_a_reconcile(patience, queue) == [SET]
    queue += ["other"] * 8
    queue.now = 14
    assert patience.yields(SET)
    assert queue.timer == (SET, 1)


def test_its_timer_is_asked_for_on_every_run_as_the_limit_grows(patience, queue):
    queue += ["other"] * 8
    first, *others = REPLICAS[:21]
    assert patience.yields(first)
    queue.clear()
    assert marked_by_a_reconcile(patience, queue) == [first]
    queue += ["other"] * 8
    queue.now = 14
    assert all(map(patience.yields, [*others, first]))
    assert queue.timer == (first, 7)
    queue.now = 16
    assert patience.yields(first)
    assert queue.timer == (first, 5)
    queue.now = 21
    assert not patience.yields(first)


def test_a_reconcile_that_fails_releases_too(patience, queue):
    queue += ["other"] * 8
    assert patience.yields(SET)
    queue.clear()
    with pytest.raises(KeyError), patience.reconciling():
        raise KeyError
    assert queue == [SET]
