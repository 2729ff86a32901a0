"""Durations as Kubernetes writes them: `500ms`, `1m30s`, `4h0m0s`."""

import math
import re
import reprlib

__all__ = ["format_duration", "parse_duration"]

_SECOND = 10**9
_NANOSECONDS = {
    "ns": 1,
    "us": 10**3,
    "\N{MICRO SIGN}s": 10**3,
    "\N{GREEK SMALL LETTER MU}s": 10**3,
    "ms": 10**6,
    "s": _SECOND,
    "m": 60 * _SECOND,
    "h": 3600 * _SECOND,
}
_TERM = re.compile(rf"(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?({'|'.join(_NANOSECONDS)})")
# Go keeps a duration in a signed 64-bit count of nanoseconds, which has 19 digits.
_LIMIT = 2**63
_DIGITS = 19


def parse_duration(text: str) -> float:
    """Return the seconds in `text`. Raises ValueError for whatever Go's `time.ParseDuration` refuses."""
    negative = text.startswith("-")
    position = 1 if text.startswith(("+", "-")) else 0
    if text[position:] == "0":
        return 0.0
    total = 0
    while True:
        term = _TERM.match(text, position)
        if term is None:
            raise ValueError(
                f"{reprlib.repr(text)} is not a duration: write numbers with the units "
                "h, m, s, ms, us or ns, such as 90s or 1h30m"
            )
        whole, fraction, unit = term[1].lstrip("0"), (term[2] or "")[:_DIGITS], _NANOSECONDS[term[3]]
        scale: int = 10 ** len(fraction)
        total += int(whole[: _DIGITS + 1] + fraction or "0") * unit // scale
        if total >= _LIMIT + negative:
            raise ValueError(f"{reprlib.repr(text)} is too long for a duration: the most is 2562047h")
        position = term.end()
        if position == len(text):
            return (-total if negative else total) / _SECOND


def format_duration(seconds: float) -> str:
    """Return `seconds` as Go prints it, to the nanosecond: 90 is `1m30s`."""
    if not abs(seconds) <= _LIMIT / _SECOND:
        raise ValueError("a duration must be a finite number of seconds, at most 2562047h")
    # Scale the two parts separately, as the product would exceed a float's precision after 104 days.
    fraction, whole = math.modf(abs(seconds))
    total = min(int(whole) * _SECOND + round(fraction * _SECOND), _LIMIT - 1)
    if total == 0:
        return "0s"
    sign = "-" if seconds < 0 else ""
    if total < _SECOND:
        unit = "ms" if total >= 10**6 else "\N{MICRO SIGN}s" if total >= 10**3 else "ns"
        return sign + _in_unit(total, unit)
    minutes, rest = divmod(total, _NANOSECONDS["m"])
    hours, minutes = divmod(minutes, 60)
    larger = f"{hours}h{minutes}m" if hours else f"{minutes}m" if minutes else ""
    return sign + larger + _in_unit(rest, "s")


def _in_unit(nanoseconds: int, unit: str) -> str:
    whole, rest = divmod(nanoseconds, _NANOSECONDS[unit])
    decimals = f"{rest * _SECOND // _NANOSECONDS[unit]:09d}"
    return f"{whole}.{decimals}".rstrip("0").rstrip(".") + unit
