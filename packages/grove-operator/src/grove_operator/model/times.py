"""Times as Kubernetes stores them, and as seconds since the epoch."""

from datetime import UTC, datetime
from functools import lru_cache

from grove_operator.runtime.backoff import Backoff


def timestamp(moment: float) -> str:
    return _format(int(moment))


def parse_time(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


@lru_cache(maxsize=16)
def _format(second: int) -> str:
    """Every status asks for the present one several times."""
    return datetime.fromtimestamp(second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


RECREATE_BACKOFF = Backoff(first=2, longest=300)
"""The wait before a failed pod, a failed group replica or a failed placement is created again."""

BACKOFF_RESET_SECONDS = 600.0
"""After this long without a failure, the earlier failures are forgotten, as in a kubelet's crash loop back-off."""
