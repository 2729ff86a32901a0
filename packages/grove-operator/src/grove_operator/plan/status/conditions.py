"""Merges new conditions into a status, and keeps their transition times."""

from typing import NamedTuple

from msgspec import UNSET

from grove_operator.model.statuses import Condition, Status
from grove_operator.model.times import timestamp

LONGEST_TEXT = 2048
"""Messages are cut to this length, so that a status stays small."""


class NewCondition(NamedTuple):
    """A condition as it should be. Its type and its transition time are added by `merged_conditions`."""

    status: bool | None
    """None stands for `Unknown`."""
    reason: str
    message: str
    generation: int | None = None


NewConditions = dict[str, NewCondition | None]
"""Conditions by their type. None removes one."""


def merged_conditions(before: Status, new: NewConditions, now: float) -> tuple[Condition, ...]:
    """Returns the conditions of `before` with the `new` ones applied. Other types belong to someone else, and stay."""
    merged = {condition.type: condition for condition in before.conditions}
    for name, condition in new.items():
        if condition is None:
            merged.pop(name, None)
            continue
        status, old = "Unknown" if condition.status is None else str(condition.status), merged.get(name)
        merged[name] = Condition(
            type=name,
            status=status,
            reason=condition.reason,
            message=condition.message[:LONGEST_TEXT],
            last_transition_time=old.last_transition_time if old and old.status == status else timestamp(now),
            observed_generation=UNSET if condition.generation is None else condition.generation,
        )
    return tuple(merged.values())


def last_became_true(before: Status, condition_type: str, recorded: str, *, is_true: bool, now: float) -> str:
    """Returns the next value of a field such as `lastScheduled`, whose present value is `recorded`.

    The field says when a condition last became true, so it is never cleared.
    """
    is_news = is_true and not (before.is_true(condition_type) and recorded)
    return timestamp(now) if is_news else recorded
