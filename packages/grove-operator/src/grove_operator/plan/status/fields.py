"""What all statuses share: conditions, errors, and writing only what has changed."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from grove_operator.model.actions import Cause, Event, Patch, StatusPatch
from grove_operator.model.records import Object
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Json
from grove_operator.model.times import timestamp
from grove_operator.plan.children.converge import merge_patch
from grove_operator.plan.layout.limits import LIMIT_EXCEEDED

STATUS_ERROR = "ERR_UPDATE_STATUS"
_MOST_ERRORS = 5
_LONGEST_TEXT = 2048
_FALLING_IS_BAD = ("readyReplicas", "scheduledReplicas", "availableReplicas", "updatedReplicas")
_LAPSING_IS_BAD = ("Available", "Scheduled", "Ready")


class Condition(NamedTuple):
    status: bool | None
    """None is `Unknown`."""
    reason: str
    message: str
    generation: int | None = None


def is_true(record: Object, condition_type: str) -> bool:
    return record.condition(condition_type).get("status") == "True"


def turned_true(record: Object, field: str, condition_type: str, holds: bool, now: float) -> Json:
    """The field that records when a condition last became true. It is never cleared."""
    is_news = holds and not (is_true(record, condition_type) and field in record.status)
    return {field: timestamp(now)} if is_news else {}


def error(code: str, description: str, since: float) -> Json:
    return {"code": code, "description": description[:_LONGEST_TEXT], "observedAt": timestamp(since)}


def refusal_error(refusal: str, now: float) -> list[Json]:
    return [error(LIMIT_EXCEEDED, refusal, now)] if refusal else []


def own_errors(snapshot: Snapshot, record: Object) -> list[Json]:
    failures = snapshot.state.failures.get(record.uid, {}).items()
    return [
        error(scope.code, failure.description, failure.since)
        for scope, failure in failures
        if failure.description
    ]


def last_errors(snapshot: Snapshot, record: Object, more: Iterable[Json] = ()) -> list[Json] | None:
    """The first few of its own failures and `more`, in a stable order and with stable times."""
    found = {(item["code"], item["description"]): item for item in (*own_errors(snapshot, record), *more)}
    shown = {(item["code"], item["description"]): item for item in record.status.get("lastErrors") or ()}
    return [shown.get(key) or found[key] for key in sorted(found)[:_MOST_ERRORS]] or None


def errors_of(children: Iterable[Object]) -> list[Json]:
    return [item for child in children for item in child.status.get("lastErrors") or ()]


def report(
    record: Object,
    fields: Json,
    conditions: Mapping[str, Condition | None],
    now: float,
    *,
    settled: bool,
    event: Event | None = None,
    is_suspended: bool = False,
) -> StatusPatch | None:
    """Fields and conditions that are not named are someone else's, and stay. None removes one."""
    before = record.status
    patch = merge_patch(before, fields | {"conditions": _merge(record, conditions, now) or None})
    if not patch:
        return None
    fell = any(key in patch and patch[key] < record.count(key) for key in _FALLING_IS_BAD)
    lapsed = any(
        is_true(record, name) and not (new and new.status)
        for name, new in conditions.items()
        if name in _LAPSING_IS_BAD
    )
    if (
        patch.get("scheduledReplicas") == 0
        and record.count("scheduledReplicas")
        and record.replicas
        and not is_suspended
    ):
        event = Event(
            "AllScheduledReplicasLost",
            f"None of the {record.replicas} replicas is scheduled any more",
        )
    write = Patch(
        resource=record.resource,
        cause=Cause(record, STATUS_ERROR),
        record=record,
        body={"status": patch},
        subresource="status",
        require_version=True,
        event=event,
    )
    return StatusPatch(write, is_urgent=settled or bool(event) or fell or lapsed or _has_news(patch))


def _has_news(patch: Json) -> bool:
    """Whether it has something on which a decision or a user waits."""
    progress = patch.get("updateProgress") or {}
    turns = ("updateStartedAt", "updateEndedAt", "podCliqueSetGenerationHash")
    facts = ("lastErrors", "failingSince", "scaledDown", "readyRanks", "rankFailure")
    has_stopped = "establishedAt" in patch and patch["establishedAt"] is None
    return has_stopped or any(key in patch for key in facts) or any(key in progress for key in turns)


def _merge(record: Object, wanted: Mapping[str, Condition | None], now: float) -> list[Json]:
    merged = {condition["type"]: condition for condition in record.status.get("conditions") or ()}
    for name, condition in wanted.items():
        if condition is None:
            merged.pop(name, None)
            continue
        status = "Unknown" if condition.status is None else str(condition.status)
        before = merged.get(name, {})
        merged[name] = {
            "type": name,
            "status": status,
            "reason": condition.reason,
            "message": condition.message[:_LONGEST_TEXT],
            "lastTransitionTime": before["lastTransitionTime"]
            if before.get("status") == status
            else timestamp(now),
        }
        if condition.generation is not None:
            merged[name]["observedGeneration"] = condition.generation
    return list(merged.values())
