"""Set GROVE_SIMULATIONS to run more seeds than the quick default."""

import asyncio
import os

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

# A smaller seed is not a simpler run, so shrinking would only cost time.
seeded = settings(
    max_examples=int(os.environ.get("GROVE_SIMULATIONS", "15")),
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
)
sparsely_seeded = settings(seeded, max_examples=max(1, seeded.max_examples // 3))
"""For the larger sets, whose runs take seconds each."""
seeds = st.integers(0, 2**32)


def outcomes(simulate, how_many):
    """What `simulate(seed)` returns for each seed, for a test that the runs between them met the cases."""
    found = []

    @how_many
    @given(seeds)
    def run(seed):
        found.append(asyncio.run(simulate(seed)))

    run()
    return found
