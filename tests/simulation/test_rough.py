"""The rough scenario holds its invariants, and a seed means the same on every run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from simulation import rough
from simulation.seeds import MANY, outcomes

pytestmark = [pytest.mark.no_cover, pytest.mark.slow]


def test_no_budget_is_exceeded_and_no_revision_is_lost_and_the_set_converges():
    audits = outcomes(rough.simulate, MANY)
    judged, unheard = (sum(each.budgets.counts[key] for each in audits) for key in ("judged", "unheard"))
    assert judged > max(len(audits), 3 * unheard)
    assert sum(each.revisions.steps for each in audits) > len(audits)
    assert any(each.revisions.kept for each in audits)


def test_a_seed_means_the_same_under_any_hash_seed():
    """Seed 4 has gang scheduling on, and seed 5 has it off."""
    command = [sys.executable, "-m", "simulation", "--trace", "--seed", "4", "5"]
    first, second = (
        subprocess.run(
            command,
            cwd=Path(__file__).parents[1],
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
            capture_output=True,
            text=True,
            check=True,
        ).stdout.splitlines()
        for hash_seed in ("1", "2")
    )
    assert sum(" operator " in line for line in first) > 100
    assert next((pair for pair in zip(first, second, strict=True) if pair[0] != pair[1]), None) is None
