"""The cluster-wide brakes on recreating replicas after a failure: `brakes.halt` and `brakes.maxTerminations`."""

from collections.abc import Collection
from dataclasses import replace

import msgspec

from grove_operator.model.actions import Blocked, Cause, Event, Patch, Plan
from grove_operator.model.cache import TERMINATED
from grove_operator.model.records import Object, PodCliqueSet, ScalingGroup
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import Recovery, Recreation
from grove_operator.model.template import Json
from grove_operator.model.times import parse_time, timestamp
from grove_operator.plan.disruption import recreation

HALTED, RATE_LIMITED = "ERR_BRAKES_HALTED", "ERR_TERMINATION_RATE_LIMITED"


def allowance(
    plan: Plan, snapshot: Snapshot, subject: Object, replicas: dict[int, str], now: float
) -> list[int]:
    """Returns the indices of those `replicas` that may be recreated now. The others are named in the status of
    `subject`.

    `replicas` has a description of each replica, by its index.
    """
    brakes, indices = snapshot.config.brakes, list(replicas)
    if brakes.halt:
        allowed, code, why = 0, HALTED, "brakes.halt is on: switch it off in the operator's configuration"
    elif brakes.max_terminations and replicas:
        stores = (snapshot.cache.sets, snapshot.cache.groups)
        moments = (moment for store in stores for moment in store.derive(TERMINATED, True, _moments))
        ends = [moment + brakes.period_seconds for moment in moments if moment + brakes.period_seconds > now]
        unseen = sum(snapshot.state.terminations.values())
        unseen += sum(action.terminations for action in plan.actions if isinstance(action, Patch))
        allowed, code = max(0, brakes.max_terminations - len(ends) - unseen), RATE_LIMITED
        why = f"brakes.maxTerminations allows {brakes.max_terminations} in {brakes.period}: wait, or raise it"
        if allowed < len(indices):
            plan.requeue_at(now + 1 if unseen or not ends else min(ends))
    else:
        return indices
    if waiting := indices[allowed:]:
        more = f" and {len(waiting) - 1} more are" if waiting[1:] else " is"
        description = f"{replicas[waiting[0]]}{more} due to be recreated, but {why}"
        name = str(waiting[0])
        plan.add(
            Blocked(resource=subject.resource, cause=Cause(subject, code), name=name, description=description)
        )
    return indices[:allowed]


def terminate(
    snapshot: Snapshot,
    owner: PodCliqueSet | ScalingGroup,
    entries: dict[int, Recreation],
    event: Event,
    now: float,
    recoveries: dict[str, Recovery] | None = None,
) -> Patch | None:
    """Begins recreations that `allowance` has let through, and counts them in the same write."""
    write, brakes = recreation.record(owner, entries, event), snapshot.config.brakes
    if write is None:
        return None
    recent = owner.status.recent_terminations
    counted: Json = {
        token: None for token, then in recent.items() if parse_time(then) + brakes.period_seconds <= now
    }
    if brakes.max_terminations:  # The time is rounded up, so that a period never comes out short.
        counted |= {entry.token: timestamp(now + 1) for entry in entries.values()}
    more = {"recoveries": msgspec.to_builtins(recoveries), "recentTerminations": counted}
    status = write.body["status"] | {key: value for key, value in more.items() if value}
    return replace(write, body={"status": status}, terminations=len(entries))


def _moments(owners: Collection[PodCliqueSet | ScalingGroup]) -> list[float]:
    return [parse_time(then) for owner in owners for then in owner.status.recent_terminations.values()]
