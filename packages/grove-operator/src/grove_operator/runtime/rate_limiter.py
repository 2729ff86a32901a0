"""The client-side rate limit that `runtimeClientConnection.qps` and `burst` configure."""


class TokenBucket:
    """Allows `burst` requests at once and then `qps` a second, in order of arrival. A negative `qps` is no limit."""

    def __init__(self, qps: float, burst: int) -> None:
        self._interval = 1 / qps if qps > 0 else 0.0
        self._capacity = max(burst, 1) * self._interval
        self._full_at = float("-inf")

    def reserve(self, now: float) -> float:
        """Takes the next token, and returns the seconds until it may be used."""
        self._full_at = max(self._full_at, now) + self._interval
        return max(0.0, self._full_at - self._capacity - now)
