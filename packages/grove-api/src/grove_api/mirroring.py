"""Which of a set's labels and annotations are copied to its gangs."""

from collections.abc import Mapping

__all__ = ["mirrored"]

_NEVER_MIRRORED = ("grove.io/", "kubectl.kubernetes.io/last-applied-configuration")


def mirrored(keys: Mapping[str, str]) -> dict[str, str]:
    """Return those of a set's labels or annotations that are copied to its gangs."""
    return {key: value for key, value in keys.items() if not key.startswith(_NEVER_MIRRORED)}
