"""What a check says, and how that is printed."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from grove_api import ApiError, ConfigurationError, ForbiddenError, UnreachableError, UnreadableError
from grovectl import output


class Finding(NamedTuple):
    level: Literal["ok", "warning", "failed"]
    text: str
    remedy: str = ""


def report(subject: str, findings: Iterable[Finding]) -> bool:
    """Print a check's findings as it makes them, and say whether none is a failure."""
    passed = True
    for finding in _guarded(findings):
        print(f"{finding.level:9}{subject:14}{output.plain(finding.text)}", flush=True)
        if finding.remedy:
            print(f"{'':23}-> {output.plain(finding.remedy)}", flush=True)
        passed &= finding.level != "failed"
    return passed


def _guarded(findings: Iterable[Finding]) -> Iterator[Finding]:
    try:
        yield from findings
    except ForbiddenError as error:
        yield Finding("warning", f"not checked, for lack of permission: {error}", "ask for that permission")
    except ConfigurationError as error:
        yield Finding("failed", str(error), "correct the chart's `config` values, or pass --config FILE")
    except (ApiError, UnreachableError, UnreadableError) as error:
        yield Finding("failed", f"cannot be checked: {error}", "put that right, and run the doctor again")
