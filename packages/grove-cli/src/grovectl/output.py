"""Printing. Anyone who can edit an object can put text in it, so all text goes through `plain`."""

import re
import sys


def plain(text: object) -> str:
    """One line, in which terminal escapes and other control characters are spelt out."""
    line = " ".join(filter(None, map(str.strip, str(text).splitlines())))
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in line)


def result(text: str) -> None:
    print(plain(text), flush=True)


def note(text: str) -> None:
    print(plain(text), file=sys.stderr)


def warning(text: str) -> None:
    note(f"warning: {text}")


def error(text: str) -> None:
    note(f"error: {text}")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def natural(text: str) -> tuple[str, str]:
    """Sorts `a-2` before `a-10`, and keeps `a-2` apart from `a-02`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(10), text), text


def span(seconds: float) -> str:
    """In its two largest units, such as `3h59m`."""
    minutes, secs = divmod(max(0, int(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d{hours}h"
    if hours:
        return f"{hours}h{minutes}m"
    return f"{minutes}m{secs}s" if minutes else f"{secs}s"
