"""The `updateProgress` of a standalone clique or a group, and the condition `UpdateInProgress` of every kind."""

from typing import Any, NamedTuple

from grove_operator.model.records import Object, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Json, RollingUpdateConfig
from grove_operator.model.times import parse_time, timestamp
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.update_state import selected_replica
from grove_operator.plan.policies.rolling_update.step import Step
from grove_operator.plan.status.fields import Condition

UPDATING = "UpdateInProgress"
STALLED = "ProgressDeadlineExceeded"
NO_UPDATE = Condition(False, "NoActiveUpdate", "No update is running")
PAUSED = Condition(True, "Paused", "The update is paused; `grove rollout resume` lets it go on")
HALTED = Condition(
    True, "Halted", "The update waits until brakes.halt is switched off in the operator's configuration"
)

_KEPT = ("podCliqueSetGenerationHash", "updateStartedAt", "updateEndedAt")


class Progress(NamedTuple):
    times: Json
    """Its target and times. Empty if it has never been updated."""
    condition: Condition = NO_UPDATE

    @property
    def is_open(self) -> bool:
        return bool(self.times) and "updateEndedAt" not in self.times


def hold_of(snapshot: Snapshot, pcs: PodCliqueSet) -> Condition | None:
    """What keeps an update from taking anything, if something does."""
    return PAUSED if pcs.is_paused else HALTED if snapshot.config.brakes.halt else None


def has_turn(replica: Replica) -> bool:
    return selected_replica(replica.pcs) == replica.index


def at_rest(replica: Replica, live: Object, revision: Revision, now: float) -> Progress:
    """For a child in which no update should be running."""
    times = {key: live.progress[key] for key in _KEPT if key in live.progress}
    target = revision.generation_hash
    reached = times.get("podCliqueSetGenerationHash") or live.status.get("currentPodCliqueSetGenerationHash")
    if replica.pcs.updates_on_delete and reached not in (None, target):
        times = {"podCliqueSetGenerationHash": target, "updateStartedAt": timestamp(now)}
    return Progress({"updateEndedAt": timestamp(now), **times} if times else {})


def under_way(
    replica: Replica,
    live: Object,
    revision: Revision,
    pace: RollingUpdateConfig,
    step: Step[Any],
    *,
    updated: int,
    why: str,
    now: float,
) -> Progress:
    """For a child with the turn and an unfinished `step`. `why` is what ails its pods."""
    before, hold = live.progress, hold_of(replica.snapshot, replica.pcs)
    goes_on = live.is_updating and before.get("podCliqueSetGenerationHash") == revision.generation_hash
    has_resumed = live.condition(UPDATING).get("reason") in (PAUSED.reason, HALTED.reason) and not hold
    has_advanced = not goes_on or has_resumed or updated > live.count("updatedReplicas")
    times = {
        "podCliqueSetGenerationHash": revision.generation_hash,
        "updateStartedAt": (goes_on and before.get("updateStartedAt")) or timestamp(now),
        "lastProgressedAt": (not has_advanced and before.get("lastProgressedAt")) or timestamp(now),
    }
    deadline = _deadline(times, pace)
    if hold:
        return Progress(times, hold)
    if deadline is not None and now >= deadline:
        message = f"No progress since {times['lastProgressedAt']}: {step.waits_for}{why}"
        return Progress(
            times, Condition(None, STALLED, message + "; correct the template, or `grove rollout undo`")
        )
    return Progress(times, Condition(True, "Progressing", step.waits_for + why))


def stalls_at(live: Object | None, pace: RollingUpdateConfig, now: float) -> float | None:
    deadline = _deadline(live.progress, pace) if live and live.is_updating else None
    return deadline if deadline is not None and deadline > now else None


def _deadline(times: Json, pace: RollingUpdateConfig) -> float | None:
    if pace.progress_deadline is None or "lastProgressedAt" not in times:
        return None
    return parse_time(times["lastProgressedAt"]) + pace.progress_deadline + 1
