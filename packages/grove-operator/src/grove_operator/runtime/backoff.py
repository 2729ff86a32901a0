"""The one exponential back-off, which everything that tries again shares."""

import random
from typing import NamedTuple


class Backoff(NamedTuple):
    """A delay that starts at `first` seconds and doubles with each failure, up to `longest` seconds."""

    first: float
    longest: float

    def delay(self, failures: int) -> float:
        """Returns the seconds to wait after this many failures in a row."""
        # The exponent is capped, because a count from a status can be large enough to overflow a float.
        return min(self.longest, self.first * 2.0 ** min(failures - 1, 32))

    def jittered_delay(self, failures: int) -> float:
        """Returns `delay` less up to a quarter at random, so that what failed together does not retry together."""
        return self.delay(failures) * random.uniform(0.75, 1)
