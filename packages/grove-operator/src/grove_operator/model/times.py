"""Times as Kubernetes stores them."""

from datetime import UTC, datetime
from functools import lru_cache


def timestamp(moment: float) -> str:
    """Formats seconds since the epoch as Kubernetes does, rounded down to the second."""
    return _format(int(moment))


def parse_time(text: str) -> float:
    """Returns the seconds since the epoch of a stored time."""
    return datetime.fromisoformat(text).timestamp()


@lru_cache(maxsize=16)
def _format(second: int) -> str:
    """This is cached because every status asks for the present second several times."""
    return datetime.fromtimestamp(second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
