"""How long to wait: before a request, and after a failure."""

import random

from grove_operator.runtime.backoff import Backoff


class TokenBucket:
    """`burst` requests at once, then `qps` a second, in the order of asking. No limit if `qps` is below 0."""

    def __init__(self, qps: float, burst: int) -> None:
        self._interval = 1 / qps if qps > 0 else 0.0
        self._capacity = max(burst, 1) * self._interval
        self._full_at = float("-inf")

    def reserve(self, now: float) -> float:
        """Take the next token and return the seconds until it may be used."""
        self._full_at = max(self._full_at, now) + self._interval
        return max(0.0, self._full_at - self._capacity - now)


def backoff(failures: int, *, first: float, longest: float) -> float:
    """Seconds to wait after that many failures in a row. Jitter spreads out what failed together."""
    return Backoff(first, longest).delay(failures) * random.uniform(0.75, 1)
