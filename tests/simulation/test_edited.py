"""Edits that are drawn at random hold all invariants, touch only their roles, and do what the diff has said."""

from collections import Counter

import pytest

from simulation import edited
from simulation.seeds import MANY, outcomes

pytestmark = [pytest.mark.no_cover, pytest.mark.slow]


def test_random_edits():
    checked = sum((each.checked for each in outcomes(edited.simulate, MANY)), Counter())
    assert checked.keys() == {"restarted", "deleted", "created", "held", "untouched"}


async def test_a_diff_that_forgets_the_replaced_pods_is_found_out(monkeypatch):
    diff_set = edited.diff_set

    def forgetful(*arguments):
        diff = diff_set(*arguments)
        diff.restarted.clear()
        return diff

    monkeypatch.setattr(edited, "diff_set", forgetful)
    with pytest.raises(AssertionError, match="restarted: the diff missed"):  # noqa: PT012
        for seed in MANY:
            await edited.simulate(seed)
