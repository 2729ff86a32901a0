"""One run of a migration: whether it writes, and what it has to say."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from grove_api import ApiError, GroveClient
from grovectl import output
from grovectl.errors import CommandError


@dataclass
class Run:
    client: GroveClient
    apply: bool
    changes: int = 0
    failures: int = 0

    def report(self, subject: str, change: str) -> None:
        """A change that was made or, in a plan, would be."""
        self.changes += 1
        output.result(f"{'done' if self.apply else 'plan'}: {subject}: {change}")

    @contextmanager
    def attempt(self, subject: str) -> Iterator[None]:
        """A failure inside is reported, and does not stop the other objects."""
        try:
            yield
        except (ApiError, CommandError) as error:
            self.failures += 1
            output.error(f"{subject}: {error}")
