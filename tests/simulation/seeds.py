"""The seeds of the tests. They are fixed, so that a test fails only for a change; `make simulate` runs fresh ones."""

import asyncio
import os

MANY = range(int(os.environ.get("GROVE_SIMULATIONS", "12")))
FEW = range(max(1, len(MANY) // 3))
"""For the larger sets, whose runs take seconds each."""


def outcomes(simulate, seeds):
    """Returns what `simulate(seed)` returns for each seed, for a test that the runs between them met the cases."""
    found = []
    for seed in seeds:
        try:
            found.append(asyncio.run(simulate(seed)))
        except Exception as error:
            error.add_note(f"The seed was {seed}.")
            raise
    return found
