"""A case is a line of units, the oldest first.

`o` is old and `n` new. Upper case is ready, `+` a surge unit, `!` without room, `^` holding up its anchor gang,
`~` waiting for its gang, `x` crashed, `w` once ready, and `s` of a revision that has served.
"""

import pytest

from grove_operator.model.template import RollingUpdateConfig
from grove_operator.plan.disruption.update_budget import UpdateBudget
from grove_operator.plan.layout.units import Unit
from grove_operator.plan.layout.update_mode import UpdateMode
from grove_operator.plan.policies.rolling_update.step import next_step

NOW = 1000.0
SURGE = RollingUpdateConfig(max_unavailable=0, max_surge=1)


def step(
    line,
    size,
    config,
    mode=UpdateMode.RUNNING,
    ready_since=0.0,
    unready_since=NOW - 2,
    created=NOW - 60,
    **budget,
):
    units = [
        Unit(
            key,
            is_old=word[0] in "oO",
            ready_since=ready_since if word[0].isupper() else None,
            is_surge="+" in word,
            is_unschedulable="!" in word,
            is_scheduled="!" not in word,
            has_started="!" not in word,
            created=created + key,
            unready_since=unready_since,
            holds_up_anchor="^" in word,
            waits_for_gang="~" in word,
            has_failed="x" in word,
            was_ready="w" in word,
            revision_has_served="s" in word,
        )
        for key, word in enumerate(line.split())
    ]
    return next_step(units, UpdateBudget(config, size, **budget), mode, NOW)


@pytest.mark.parametrize(
    ("line", "size", "config", "replace"),
    [
        pytest.param("O O O", 3, RollingUpdateConfig(), [0], id="one at a time"),
        pytest.param("O O O", 3, RollingUpdateConfig(max_unavailable=2), [0, 1], id="a wider budget"),
        pytest.param("O O", 2, RollingUpdateConfig(max_unavailable=9), [0, 1], id="a budget beyond the size"),
        pytest.param("O O n", 3, RollingUpdateConfig(), [], id="the replacement is not ready"),
        pytest.param("O O", 3, RollingUpdateConfig(), [], id="the replacement is not there"),
        pytest.param("O O N", 3, RollingUpdateConfig(), [0], id="the replacement is ready"),
        pytest.param(
            "O o o", 3, RollingUpdateConfig(), [2], id="unready old units go first, the youngest first"
        ),
        pytest.param("O o n", 3, RollingUpdateConfig(), [], id="a failed probe beside a broken new unit"),
        pytest.param("o o n", 3, RollingUpdateConfig(2), [1], id="what the new unit leaves of the budget"),
        pytest.param("o o N", 3, RollingUpdateConfig(), [1], id="a corrected template goes on"),
        pytest.param("o!^ o! o", 3, RollingUpdateConfig(), [0], id="the anchor's unit goes first"),
        pytest.param("o n+", 1, SURGE, [], id="the only server fails a probe while its surge unit loads"),
        pytest.param("o o+", 1, SURGE, [1], id="it fails a probe as a broken template is corrected"),
        pytest.param("o N+", 1, SURGE, [0], id="a broken unit goes once its surge unit serves"),
        pytest.param("O", 1, SURGE, [], id="no surge unit yet"),
        pytest.param("O n+", 1, SURGE, [], id="the surge unit is not ready"),
        pytest.param("O N+", 1, SURGE, [0], id="the surge unit is ready"),
        pytest.param("O n N+", 2, SURGE, [], id="the surge unit stands in already"),
        pytest.param("O o+", 1, SURGE, [1], id="the surge unit of a broken template"),
        pytest.param("O O+", 1, SURGE, [0], id="a ready surge unit of an earlier edit serves on"),
    ],
)
def test_what_is_replaced(line, size, config, replace):
    assert step(line, size, config).replace == replace


@pytest.mark.parametrize(
    ("line", "size", "config", "more"),
    [
        ("O O", 2, RollingUpdateConfig(), 0),
        ("O O", 2, SURGE, 1),
        ("O O n+", 2, SURGE, 0),
        ("O N N", 3, RollingUpdateConfig(0, 3), 1),
        ("o", 1, SURGE, 1),
    ],
)
def test_surge_units_are_added_only_for_what_cannot_be_replaced_yet(line, size, config, more):
    assert step(line, size, config).add_surge == more


@pytest.mark.parametrize(
    ("line", "config", "mode", "removed"),
    [
        pytest.param("n N+", SURGE, UpdateMode.RUNNING, [], id="it still stands in"),
        pytest.param("n n+", SURGE, UpdateMode.RUNNING, [], id="it stands in, and fails a probe"),
        pytest.param("n n!+", SURGE, UpdateMode.RUNNING, [1], id="it has never started"),
        pytest.param("N N+", SURGE, UpdateMode.RUNNING, [1], id="last of all"),
        pytest.param("n N+", SURGE, UpdateMode.NONE, [], id="even after a change of strategy"),
        pytest.param("O N+", SURGE, UpdateMode.NONE, [1], id="the update was called off"),
        pytest.param("O N+", SURGE, UpdateMode.WAITING, [], id="the update is paused"),
        pytest.param("n! N+", SURGE, UpdateMode.RUNNING, [], id="no budget to make room"),
        pytest.param(
            "n! N+", RollingUpdateConfig(1, 1), UpdateMode.RUNNING, [1], id="it makes room within the budget"
        ),
    ],
)
def test_when_a_surge_unit_goes(line, config, mode, removed):
    assert step(line, 1, config, mode).remove_surge == removed


@pytest.mark.parametrize("mode", [UpdateMode.NONE, UpdateMode.WAITING])
def test_nothing_is_replaced_unless_the_update_is_running(mode):
    taken = step("o O O", 3, RollingUpdateConfig(2, 1), mode)
    assert (taken.replace, taken.add_surge) == ([], 0)


def test_a_new_unit_must_stay_ready_before_the_next_goes():
    config = RollingUpdateConfig(min_ready_seconds=30)
    early = step("O N", 2, config, ready_since=NOW - 30)
    assert (early.replace, early.requeue_time) == ([], NOW + 1)
    assert "minReadySeconds" in early.waits_for
    assert step("O N", 2, config, ready_since=NOW - 31).replace == [0]
    assert not step("N N", 2, config, ready_since=NOW - 30).is_finished


@pytest.mark.parametrize(
    ("line", "finished"), [("N N", True), ("N n", False), ("N O", False), ("N N N+", False)]
)
def test_it_is_finished_once_all_are_new_and_ready_and_the_surge_units_gone(line, finished):
    assert step(line, 2, SURGE).is_finished == finished


def test_a_unit_that_has_just_recovered_is_neither_counted_on_nor_free_to_delete():
    units = [Unit("steady", True, 0.0), Unit("recovered", True, float("inf"))]
    assert next_step(units, UpdateBudget(RollingUpdateConfig(), 2), UpdateMode.RUNNING, NOW).replace == []


@pytest.mark.parametrize(("cannot_create", "removed"), [(True, ["surge unit"]), (False, [])])
def test_a_surge_unit_gives_up_the_quota_that_an_ordinary_unit_needs(cannot_create, removed):
    units = [Unit("surge unit", False, 0.0, is_surge=True)]
    assert (
        next_step(
            units,
            UpdateBudget(RollingUpdateConfig(1, 1), 1),
            UpdateMode.RUNNING,
            NOW,
            cannot_create=cannot_create,
        ).remove_surge
        == removed
    )


@pytest.mark.parametrize(
    ("line", "needed", "stuck"),
    [
        pytest.param("o o n", 3, [1, 0], id="ranks at their first start"),
        pytest.param("ow ow n", 3, [], id="ranks that have served"),
        pytest.param("ow o n", 3, [], id="ranks of which one has served"),
        pytest.param("ow!^ O n~", 1, [], id="a unit that has served, and has lost a node"),
        pytest.param("os!^ O n~", 1, [], id="the replacement of a pod that has served"),
        pytest.param("osx osx n", 3, [], id="recreated ranks that crash with a revision that has served"),
        pytest.param("o n n N+", 3, [0], id="ranks at their first start beside a surge unit"),
        pytest.param("o!^ O n~", 1, [0], id="a unit that keeps the anchor from being scheduled"),
        pytest.param("o!^ O n", 1, [], id="a new unit that does not wait for the anchor"),
        pytest.param("o o n", 1, [], id="units that do not depend on each other"),
        pytest.param("O o n", 3, [], id="while one still serves"),
    ],
)
def test_old_units_that_new_ones_may_wait_for_go_after_a_minute(line, needed, stuck):
    budget = {"needed": needed, "has_been_ready": False}
    early = step(line, 3, RollingUpdateConfig(), unready_since=NOW - 59, **budget)
    assert (early.replace, early.requeue_time) == ([], NOW + 1 if stuck else None)
    assert step(line, 3, RollingUpdateConfig(), unready_since=NOW - 60, **budget).replace == stuck


def test_what_has_never_run_is_replaced_at_once():
    assert step("o! o! o!", 3, RollingUpdateConfig(), has_run=False).replace == [2, 1, 0]


def test_the_replacements_of_pods_that_have_served_wait_for_the_budget():
    found = step("n ox o", 3, RollingUpdateConfig(), needed=3, unready_since=0.0)
    assert found.replace == []
    assert "raise maxUnavailable from 1 to 3" in found.waits_for


def test_no_advice_is_given_to_raise_a_budget_that_covers_every_unit():
    found = step("ow ow", 2, RollingUpdateConfig(max_unavailable=2), UpdateMode.WAITING, needed=2)
    assert found.replace == []
    assert "raise maxUnavailable" not in found.waits_for


def test_after_gang_termination_only_a_crashing_unit_goes_and_its_wait_does_not_start_again():
    budget = {"needed": 2, "has_been_ready": False, "is_recreated": True, "progressed_at": NOW - 60}
    assert step("n ox o", 3, RollingUpdateConfig(), created=NOW - 5, **budget).replace == [1]
    assert step("n o o", 3, RollingUpdateConfig(), unready_since=0.0, **budget).replace == []


def test_an_unready_new_unit_uses_none_of_the_allowance_of_the_old_ones_that_go_with_it():
    units = [Unit(key, is_old=bool(key), ready_since=None, was_ready=True) for key in range(3)]
    budget = UpdateBudget(RollingUpdateConfig(max_unavailable=2), 3)
    assert [unit.key for unit in budget.allows(units, units, NOW)] == [0, 1]
