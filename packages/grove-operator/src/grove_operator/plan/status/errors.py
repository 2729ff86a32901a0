"""`status.lastErrors`: the writes that failed on an object's behalf, and the errors of its children."""

from collections.abc import Iterable

from grove_api import kinds
from grove_operator.model.records import Object, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import LastError
from grove_operator.model.times import timestamp
from grove_operator.model.unreadable import describe, unreadable_parts
from grove_operator.plan.layout.limits import LIMIT_EXCEEDED
from grove_operator.plan.policies.leftovers import LEFTOVER_PODS
from grove_operator.plan.status.conditions import LONGEST_TEXT

_MOST_ERRORS = 5
NO_PRIORITY_CLASS = "ERR_PRIORITY_CLASS_NOT_FOUND"
_HARMLESS = (LEFTOVER_PODS, "ERR_LABEL_POD", NO_PRIORITY_CLASS)


def error(code: str, description: str, since: float) -> LastError:
    return LastError(code=code, description=description[:LONGEST_TEXT], observed_at=timestamp(since))


def limit_errors(refusal: str, now: float) -> list[LastError]:
    """Returns the error for a size that the limits refuse, if they do."""
    return [error(LIMIT_EXCEEDED, refusal, now)] if refusal else []


def failed_writes(snapshot: Snapshot, record: Object) -> list[LastError]:
    """Returns an error for each write on the object's behalf that is failing."""
    failures = snapshot.state.failures.get(record.uid, {}).items()
    return [
        error(scope.code, failure.description, failure.since)
        for scope, failure in failures
        if failure.description
    ]


def unreadable_errors(snapshot: Snapshot, pcs: PodCliqueSet, now: float) -> list[LastError]:
    """Returns an error for each unreadable object of the set, and for its topology binding if that is unreadable."""
    found = [
        f"{describe(part.resource, part.record)}; until then "
        + (
            f"replica {part.replica} is left as it is"
            if part.replica >= 0
            else "nothing of the set is deleted"
        )
        for part in unreadable_parts(snapshot.cache, pcs)
    ]
    if pcs.template and (binding := snapshot.cache.bindings.unreadable.get(("", pcs.template.topology_name))):
        found.append(describe(kinds.TOPOLOGY_BINDING, binding))
    return [error("ERR_UNREADABLE_OBJECT", description, now) for description in found]


def has_blocking_error(errors: Iterable[LastError]) -> bool:
    """Says whether these errors mean that the spec has not been carried out. A pod runs without a label or class."""
    return any(each.code not in _HARMLESS for each in errors)


def errors_of(children: Iterable[Object]) -> list[LastError]:
    return [item for child in children for item in child.status.last_errors]


def last_errors(snapshot: Snapshot, record: Object, more: Iterable[LastError] = ()) -> tuple[LastError, ...]:
    """Returns the first few of the object's failed writes and `more`.

    They are sorted, and an error that is shown already keeps its time, so that a lasting error costs one write.
    """
    found = {(item.code, item.description): item for item in (*failed_writes(snapshot, record), *more)}
    shown = {(item.code, item.description): item for item in record.status.last_errors}
    return tuple(shown.get(key) or found[key] for key in sorted(found)[:_MOST_ERRORS])
