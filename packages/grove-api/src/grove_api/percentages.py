"""Counts that may be written as a percentage, such as `25%`. This is not a public API."""

import re

_PERCENTAGE = re.compile(r"([0-9]{1,9})%")


def percent_of(value: object) -> int | None:
    """Return the number in a percentage, or None if `value` is no percentage."""
    match = _PERCENTAGE.fullmatch(value) if isinstance(value, str) else None
    return int(match[1]) if match else None


def count_of(value: object, size: int, *, round_up: bool) -> int:
    """Return a count as it is, and a percentage as that share of `size`. Anything else counts as 0."""
    if (percent := percent_of(value)) is None:
        return max(0, value) if type(value) is int else 0
    return (percent * size + (99 if round_up else 0)) // 100


def is_positive(value: object) -> bool:
    """Say whether a count or a percentage is above 0."""
    return count_of(value, 1, round_up=True) > 0
