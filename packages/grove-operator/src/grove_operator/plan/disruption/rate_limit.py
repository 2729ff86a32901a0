"""The cluster-wide brakes on recreating replicas after a failure: `brakes.halt` and `brakes.maxTerminations`."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from grove_operator.model.actions import Action, Blocked, Cause, Patch, Plan, in_sending_order
from grove_operator.model.cache import TERMINATED
from grove_operator.model.records import PodCliqueSet, ScalingGroup
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import Recreation
from grove_operator.model.times import parse_time, timestamp
from grove_operator.runtime.json_types import Json

HALTED, RATE_LIMITED = "ERR_BRAKES_HALTED", "ERR_TERMINATION_RATE_LIMITED"


def allowance(
    plan: Plan, snapshot: Snapshot, owner: PodCliqueSet | ScalingGroup, indices: list[int], now: float
) -> int:
    """Returns how many of these replicas of the owner may be recreated now. Its status names the others."""
    brakes = snapshot.config.brakes
    if brakes.halt:
        allowed, code, why = 0, HALTED, "brakes.halt is on: switch it off in the operator's configuration"
    elif brakes.max_terminations:
        stores = (snapshot.cache.sets, snapshot.cache.groups)
        counts = (each for store in stores for each in store.derive(TERMINATED, True, _recent))
        # An entry that never began is replaced by the new one, so its count does not stand in the way.
        replaced = {entry.token for index in indices if (entry := owner.status.recreations.get(str(index)))}
        ends = [
            then + brakes.period_seconds
            for token, then in counts
            if then + brakes.period_seconds > now and token not in replaced
        ]
        unseen = sum(snapshot.state.terminations.values()) + terminations_in(plan.actions)
        allowed, code = max(0, brakes.max_terminations - len(ends) - unseen), RATE_LIMITED
        allowance = f"{brakes.max_terminations} recreations in {brakes.period}"
        why = f"brakes.maxTerminations allows {allowance}: wait, or raise it"
        if allowed < len(indices):
            plan.requeue_at(now + 1 if unseen or not ends else min(ends))
    else:
        return len(indices)
    if waiting := indices[allowed:]:
        first = (
            f"replica {waiting[0]} of {owner.name}"
            if isinstance(owner, ScalingGroup)
            else f"set replica {waiting[0]}"
        )
        more = f" and {len(waiting) - 1} more are" if waiting[1:] else " is"
        description = f"{first}{more} due to be recreated, but {why}"
        plan.add(
            Blocked(
                resource=owner.resource,
                cause=Cause(owner, code),
                name=str(waiting[0]),
                description=description,
            )
        )
    return allowed


def counted(
    snapshot: Snapshot,
    owner: PodCliqueSet | ScalingGroup,
    record: Patch,
    entries: Mapping[int, Recreation],
    now: float,
) -> Patch:
    """Returns the patch that records these entries, extended so that the same write counts them against the limit."""
    brakes, status = snapshot.config.brakes, record.body["status"]
    recent = owner.status.recent_terminations
    counts: Json = {
        token: None for token, then in recent.items() if parse_time(then) + brakes.period_seconds <= now
    }
    if brakes.max_terminations:  # The time is rounded up, so that a period never comes out short.
        counts |= {entry.token: timestamp(now + 1) for entry in entries.values()}
    if counts:
        status = status | {"recentTerminations": status.get("recentTerminations", {}) | counts}
    return replace(record, body={"status": status}, terminations=len(entries))


def terminations_in(actions: Iterable[Action]) -> int:
    """Counts the recreations that these actions begin and that count against the limit."""
    return sum(action.terminations for action in in_sending_order(actions) if isinstance(action, Patch))


def _recent(owners: Collection[PodCliqueSet | ScalingGroup]) -> list[tuple[str, float]]:
    return [
        (token, parse_time(then))
        for owner in owners
        for token, then in owner.status.recent_terminations.items()
    ]
