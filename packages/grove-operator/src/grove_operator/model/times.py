"""Times as Kubernetes stores them, and as seconds since the epoch."""

from datetime import UTC, datetime
from functools import lru_cache


def timestamp(moment: float) -> str:
    return _format(int(moment))


def moment_of(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


@lru_cache(maxsize=16)
def _format(second: int) -> str:
    """Every status asks for the present one several times."""
    return datetime.fromtimestamp(second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
