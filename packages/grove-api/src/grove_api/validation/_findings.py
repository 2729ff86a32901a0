"""What rules yield, and how that becomes a verdict."""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from typing import Any

from grove_api.validation._node import Node, quote, shorten
from grove_api.validation._verdict import WARNING, Problem, Verdict

DUPLICATE = "Duplicate value"
FORBIDDEN = "Forbidden"
INTERNAL = "Internal error"
INVALID = "Invalid value"
NOT_FOUND = "Not found"
REQUIRED = "Required value"
TOO_LONG = "Too long"
TOO_MANY = "Too many"
UNSUPPORTED = "Unsupported value"
_UNCHECKED = "Unchecked"

_WITHOUT_VALUE = (FORBIDDEN, INTERNAL, REQUIRED, TOO_LONG, WARNING)
_MOST_LISTED = 100
# Comparing spellings is the one costly step.
_MOST_SUGGESTIONS = 20
_MOST_CANDIDATES = 256


@dataclass(slots=True)
class Finding:
    """A problem that a rule found, with enough detail to tell whether the stored object has the same problem."""

    at: Node
    kind: str
    detail: str
    candidates: Collection[str] = ()
    """The values that a misspelt one may have meant."""
    degree: tuple[int, ...] = ()
    """How bad the problem is. An update may keep or lower this, but not raise it."""
    about: Hashable = None
    """Identifies a problem whose place, value or wording can change while it stays the same problem."""
    path: str = ""
    """A path to report instead of the real one."""

    @property
    def key(self) -> Hashable:
        if self.about is not None:
            return self.about
        value = self.at.value if isinstance(self.at.value, str) else _shown(self.at.value)
        return self.at.identity, self.kind, value, self.detail

    @property
    def is_error(self) -> bool:
        return self.kind not in (WARNING, _UNCHECKED)


Findings = Iterator[Finding]


def warning(at: Node, detail: str) -> Finding:
    return Finding(at, WARNING, detail)


def unchecked(what: str) -> Finding:
    return Finding(Node(None), _UNCHECKED, what)


def repeats(values: Iterable[Node], detail: str, *, anywhere: bool = False) -> Findings:
    """Yield a finding for each string that repeats an earlier one. With `anywhere`, it is one fault wherever it is."""
    seen: dict[str, int] = {}
    for node in values:
        if isinstance(node.value, str):
            times = seen[node.value] = seen.get(node.value, 0) + 1
            if times > 1:
                yield Finding(
                    node, DUPLICATE, detail, degree=(times,), about=(detail, node.value) if anywhere else None
                )


def listing(names: Collection[str], most: int = 8) -> str:
    shown = ", ".join(map(quote, islice(names, most)))
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def without_inherited(found: list[Finding], before: Iterable[Finding]) -> list[Finding]:
    """Return `found` without the errors that the stored object has at least as badly. `before` may be lazy."""
    if not any(finding.is_error for finding in found):
        return found
    worst: dict[Hashable, tuple[int, ...]] = {}
    for finding in before:
        key = finding.key
        worst[key] = max(finding.degree, worst.get(key, ()))
    return [
        finding
        for finding in found
        if not finding.is_error or (degree := worst.get(finding.key)) is None or finding.degree > degree
    ]


def verdict(found: Iterable[Finding]) -> Verdict:
    result, unlisted = Verdict(), 0
    for finding in found:
        problems = result.errors if finding.is_error else result.warnings
        if finding.kind == _UNCHECKED:
            if finding.detail not in result.unchecked:
                result.unchecked.append(finding.detail)
        elif len(problems) < _MOST_LISTED:
            problems.append(_problem(finding, suggest=len(problems) < _MOST_SUGGESTIONS))
        elif finding.is_error:
            unlisted += 1
    if unlisted:
        detail = f"{unlisted} more errors are not listed: mend these first"
        result.errors.append(Problem("spec", TOO_MANY, None, detail, ("spec",)))
    return result


def _problem(finding: Finding, *, suggest: bool) -> Problem:
    at, detail = finding.at, shorten(finding.detail, 1000)
    if suggest and finding.candidates:
        known = {shorten(name).lower(): name for name in islice(finding.candidates, _MOST_CANDIDATES)}
        if close := get_close_matches(shorten(at.text).lower(), known, n=1):
            detail += f"; did you mean {quote(known[close[0]])}?"
    value = None if finding.kind in _WITHOUT_VALUE else _shown(at.value)
    return Problem(finding.path or at.path, finding.kind, value, detail, at.location)


def _shown(value: Any) -> str | int | float | None:
    # Never show a mapping or a list, because a pod spec may hold passwords.
    if isinstance(value, str):
        return shorten(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if isinstance(value, int) and abs(value) < 10**30 else None
