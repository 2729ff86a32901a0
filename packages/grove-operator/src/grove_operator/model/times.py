"""Times as Kubernetes stores them, and the back-off for things that are created again."""

from datetime import UTC, datetime
from functools import lru_cache

from grove_operator.runtime.backoff import Backoff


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


RECREATE_BACKOFF = Backoff(first=2, longest=300)
"""The wait before a failed pod, a failed group replica or a failed placement is created again."""

BACKOFF_RESET_SECONDS = 600.0
"""After this long without a failure, the earlier failures are forgotten, as in a kubelet's crash loop back-off."""
