"""A case is a line of parts: `o` is old and `n` new; upper case is ready, `+` a spare and `!` without room."""

import pytest

from grove_operator.model.template import RollingUpdateConfig
from grove_operator.plan.layout.update_state import Turn
from grove_operator.plan.policies.rolling_update.step import Part, next_step

NOW = 1000.0
SURGE = RollingUpdateConfig(max_unavailable=0, max_surge=1)


def step(line, size, pace, turn=Turn.GO, ready_since=0.0):
    parts = [
        Part(key, word[0] in "oO", ready_since if word[0].isupper() else None, "+" in word, "!" in word)
        for key, word in enumerate(line.split())
    ]
    return next_step(parts, size, pace, turn, NOW)


@pytest.mark.parametrize(
    ("line", "size", "pace", "replace"),
    [
        pytest.param("O O O", 3, RollingUpdateConfig(), [0], id="one at a time"),
        pytest.param("O O O", 3, RollingUpdateConfig(max_unavailable=2), [0, 1], id="a wider budget"),
        pytest.param("O O", 2, RollingUpdateConfig(max_unavailable=9), [0, 1], id="a budget beyond the size"),
        pytest.param("O O n", 3, RollingUpdateConfig(), [], id="the replacement is not ready"),
        pytest.param("O O", 3, RollingUpdateConfig(), [], id="the replacement is not there"),
        pytest.param("O O N", 3, RollingUpdateConfig(), [0], id="the replacement is ready"),
        pytest.param(
            "O o o",
            3,
            RollingUpdateConfig(),
            [1, 2],
            id="unready old parts go at once, and use up the budget",
        ),
        pytest.param("O", 1, SURGE, [], id="no spare yet"),
        pytest.param("O n+", 1, SURGE, [], id="the spare is not ready"),
        pytest.param("O N+", 1, SURGE, [0], id="the spare is ready"),
        pytest.param("O n N+", 2, SURGE, [], id="the spare stands in already"),
        pytest.param("O o+", 1, SURGE, [1], id="the spare of a broken template"),
        pytest.param("O O+", 1, SURGE, [0], id="a ready spare of an earlier edit serves on"),
    ],
)
def test_what_is_replaced(line, size, pace, replace):
    assert step(line, size, pace).replace == replace


@pytest.mark.parametrize(
    ("line", "size", "pace", "more"),
    [
        ("O O", 2, RollingUpdateConfig(), 0),
        ("O O", 2, SURGE, 1),
        ("O O n+", 2, SURGE, 0),
        ("O N N", 3, RollingUpdateConfig(0, 3), 1),
        ("o", 1, SURGE, 0),
    ],
)
def test_spares_are_added_only_for_what_serves(line, size, pace, more):
    assert step(line, size, pace).more_spares == more


@pytest.mark.parametrize(
    ("line", "pace", "turn", "dismiss"),
    [
        pytest.param("n N+", SURGE, Turn.GO, [], id="it still stands in"),
        pytest.param("N N+", SURGE, Turn.GO, [1], id="last of all"),
        pytest.param("n N+", SURGE, Turn.NONE, [], id="even after a change of strategy"),
        pytest.param("O N+", SURGE, Turn.NONE, [1], id="the update was called off"),
        pytest.param("O N+", SURGE, Turn.WAIT, [], id="the update is paused"),
        pytest.param("n! N+", SURGE, Turn.GO, [], id="no budget to make room"),
        pytest.param("n! N+", RollingUpdateConfig(1, 1), Turn.GO, [1], id="it makes room within the budget"),
    ],
)
def test_when_a_spare_goes(line, pace, turn, dismiss):
    assert step(line, 1, pace, turn).dismiss == dismiss


@pytest.mark.parametrize("turn", [Turn.NONE, Turn.WAIT])
def test_nothing_is_replaced_out_of_turn(turn):
    taken = step("o O O", 3, RollingUpdateConfig(2, 1), turn)
    assert (taken.replace, taken.more_spares) == ([], 0)


def test_a_new_part_must_stay_ready_before_the_next_goes():
    pace = RollingUpdateConfig(min_ready_seconds=30)
    early = step("O N", 2, pace, ready_since=NOW - 30)
    assert (early.replace, early.deadline) == ([], NOW + 1)
    assert "minReadySeconds" in early.waits_for
    assert step("O N", 2, pace, ready_since=NOW - 31).replace == [0]
    assert not step("N N", 2, pace, ready_since=NOW - 30).is_finished


@pytest.mark.parametrize(
    ("line", "finished"), [("N N", True), ("N n", False), ("N O", False), ("N N N+", False)]
)
def test_it_is_finished_once_all_are_new_and_ready_and_the_spares_gone(line, finished):
    assert step(line, 2, SURGE).is_finished == finished


def test_a_part_that_has_just_recovered_is_neither_counted_on_nor_free_to_take():
    parts = [Part("steady", True, 0.0), Part("recovered", True, float("inf"))]
    assert next_step(parts, 2, RollingUpdateConfig(), Turn.GO, NOW).replace == []


@pytest.mark.parametrize(("is_refused", "dismiss"), [(True, ["spare"]), (False, [])])
def test_a_spare_gives_up_the_quota_that_a_real_part_needs(is_refused, dismiss):
    parts = [Part("spare", False, 0.0, is_spare=True)]
    assert (
        next_step(parts, 1, RollingUpdateConfig(1, 1), Turn.GO, NOW, is_refused=is_refused).dismiss == dismiss
    )
