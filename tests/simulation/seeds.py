"""Set GROVE_SIMULATIONS to run more seeds than the quick default."""

import os

from hypothesis import Phase, settings
from hypothesis import strategies as st

# A smaller seed is not a simpler run, so shrinking would only cost time.
seeded = settings(
    max_examples=int(os.environ.get("GROVE_SIMULATIONS", "15")),
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
)
seeds = st.integers(0, 2**32)
