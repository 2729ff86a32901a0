"""One pass serves every gang of the cluster, so an exception must not end it."""

from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

from grove_operator.model.actions import Blocked, Cause, Plan
from grove_operator.model.records import Object


@contextmanager
def contained(plan: Plan, subject: Object) -> Iterator[None]:
    """Skips the rest of the block, and reports that like a failed write: in the log and in the set's status."""
    try:
        yield
    except Exception as error:
        *_, (frame, line) = walk_tb(error.__traceback__)
        description = (
            f"gang scheduling skips {subject.resource.kind} {subject.name} "
            f"(correct the object, or report a bug): {error!r:.300} at {frame.f_globals.get('__name__')}:{line}"
        )
        cause = Cause(subject, "ERR_ADMIT_GANG")
        plan.add(Blocked(resource=subject.resource, cause=cause, name=subject.name, description=description))
