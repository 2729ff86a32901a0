"""The state of one run of the migration, and the summary that ends it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from grove_api import ApiError
from grovectl import output
from grovectl.cluster import Cluster
from grovectl.errors import CommandError

OLD_CRD = "clustertopologies.grove.io"


@dataclass
class Run:
    """One run of the migration. It knows whether to write, and counts the changes and failures."""

    cluster: Cluster
    apply: bool
    changes: int = 0
    failures: int = 0

    def report(self, subject: str, change: str) -> None:
        """Print a change that was made or, in a plan, would be made."""
        self.changes += 1
        output.result(f"{'done' if self.apply else 'plan'}: {subject}: {change}")

    @contextmanager
    def attempt(self, subject: str) -> Iterator[None]:
        """Report a failure inside the block, and go on with the other objects."""
        try:
            yield
        except (ApiError, CommandError) as error:
            self.failures += 1
            output.error(f"{subject}: {error}")


def summarise(run: Run, *, old_crd_stays: bool) -> None:
    changes = output.count(run.changes, "change")
    if run.changes:
        output.note(f"{changes} made." if run.apply else f"{changes} planned, none made: pass --apply.")
    elif not run.failures:
        output.note("Nothing to migrate.")
    if run.failures:
        stays = " The old CRD stays until then." if old_crd_stays else ""
        output.note(
            f"{output.count(run.failures, 'error')}: fix the errors above, and run this again.{stays}"
        )
    elif old_crd_stays:
        output.note(f"Pass --apply --prune to remove the CRD {OLD_CRD} and its objects as well.")
