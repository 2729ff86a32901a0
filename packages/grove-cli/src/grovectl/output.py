"""Printing results, messages, tables and data.

Anyone who can edit an object can put terminal escapes in it, so all text goes through `plain`.
"""

import json
import re
import sys
import time
from collections.abc import Sequence
from datetime import datetime
from itertools import zip_longest

from grovectl.errors import CommandError


def plain(text: object) -> str:
    """Return the text as one line, in which terminal escapes and other control characters are spelt out."""
    line = " ".join(filter(None, map(str.strip, str(text).splitlines())))
    if line.isprintable():
        return line
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in line)


def result(text: str) -> None:
    """Print a line of the command's answer, on stdout."""
    print(plain(text), flush=True)


def note(text: str) -> None:
    """Print a line that is not part of the answer, on stderr."""
    print(plain(text), file=sys.stderr)


def warning(text: str) -> None:
    note(f"warning: {text}")


def error(text: str) -> None:
    note(f"error: {text}")


def failure(exception: Exception) -> None:
    """Print the exception that ends a command. A CommandError gets one line for each of its messages."""
    for message in exception.args if isinstance(exception, CommandError) else [exception]:
        error(str(message))


def print_data(data: object, form: str) -> None:
    """Print data for `-o json` or `-o yaml`. Both are printable ASCII, so neither can carry a terminal escape."""
    if form == "json":
        print(json.dumps(data, indent=2), flush=True)
    else:
        import yaml

        print(yaml.safe_dump(data, sort_keys=False, width=120), end="", flush=True)


def some(names: Sequence[str], shown: int = 3) -> str:
    """Join the first few names and count the rest, such as `a, b, c and 5 more`."""
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if len(names) > shown else "")


def count(number: int, noun: str) -> str:
    """Return a number with its noun, such as `1 pod` or `3 pods`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def natural(text: str) -> tuple[str, str]:
    """Return a sort key that puts `a-2` before `a-10`, and keeps `a-2` apart from `a-02`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(10), text), text


def span(seconds: float) -> str:
    """Write a duration in its two largest units, such as `3h59m`."""
    minutes, secs = divmod(max(0, int(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d{hours}h"
    if hours:
        return f"{hours}h{minutes}m"
    return f"{minutes}m{secs}s" if minutes else f"{secs}s"


def age(timestamp: str) -> str:
    return span(time.time() - datetime.fromisoformat(timestamp).timestamp())


class Table:
    """Prints rows in columns, as kubectl does. Columns only ever widen, so that the rows of a watch line up."""

    def __init__(self, indent: int = 0) -> None:
        self._indent = " " * indent
        self._widths: list[int] = []

    def print(self, rows: Sequence[Sequence[str]]) -> None:
        cells = [[*map(plain, row)] for row in rows]
        needed = (max(map(len, column)) for column in zip(*cells, strict=True))
        self._widths = [*map(max, zip_longest(self._widths, needed, fillvalue=0))]
        for row in cells:
            print(self._indent + "   ".join(map(str.ljust, row, self._widths)).rstrip())
        sys.stdout.flush()
