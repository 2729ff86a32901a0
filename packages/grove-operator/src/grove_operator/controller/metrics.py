"""Prometheus metrics about all workloads together; `set_metrics` has those of each set. Only the leader reports."""

import collections
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prometheus_client import REGISTRY, Counter, Gauge, Histogram

from grove_api import kinds
from grove_operator.controller.set_metrics import UPDATE_STATES, SetCollector
from grove_operator.model.actions import Action, Patch
from grove_operator.model.records import PodCliqueSet, PodGang
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import GangStatus, SetStatus
from grove_operator.plan.disruption import rate_limit
from grove_operator.plan.layout import update_state
from grove_operator.plan.policies.gang_termination import TERMINATED
from grove_operator.plan.policies.recreate_replica import LIMIT_REACHED, RECOVERED

_BUCKETS = (1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 14400)

CRDS_OUTDATED = Gauge(
    "grove_crds_outdated", "1 while the operator writes nothing because the CRDs are too old."
)
_GANGS = Gauge("grove_gangs", "PodGangs, by phase.", ["state"])
_ROLLOUTS = Gauge("grove_rollouts", "PodCliqueSets with an update under way.", ["state"])
_SETS_WITH_ERRORS = Gauge("grove_sets_with_errors", "PodCliqueSets that have status.lastErrors.")
_SUSPENDED = Gauge("grove_sets_suspended", "PodCliqueSets with spec.suspend.")
_HALTED = Gauge("grove_brakes_halted", "1 while brakes.halt is on.")
_HELD = Gauge("grove_terminations_held", "Set replicas and groups with a recreation that a brake holds back.")
_AT_LIMIT = Gauge("grove_replicas_at_recovery_limit", "Group replicas that are left for inspection.")
_RECOVERIES = Counter("grove_rank_recoveries_total", "Group replicas recreated by recovery.policy.")
_FINISHED = Counter("grove_rollouts_finished_total", "Rolling updates of PodCliqueSets that have ended.")
_TERMINATIONS = Counter("grove_gang_terminations_total", "Replicas recreated by gang termination.", ["level"])
_TIME_TO = {
    state: Histogram(
        f"grove_gang_time_to_{state}_seconds",
        f"From a PodGang's creation until it is first {state}.",
        buckets=_BUCKETS,
    )
    for state in ("scheduled", "ready")
}
_LEVELS = {kinds.SET: _TERMINATIONS.labels("set"), kinds.GROUP: _TERMINATIONS.labels("group")}


@contextmanager
def reporting(snapshot: Snapshot) -> Iterator[None]:
    """Serves the gauges from this snapshot. They are counted when they are scraped, so they cost nothing otherwise."""

    def gangs() -> collections.Counter[str]:
        return collections.Counter((gang.status.phase or "Pending").lower() for gang in snapshot.cache.gangs)

    def rollouts() -> collections.Counter[str]:
        return collections.Counter(
            UPDATE_STATES.get(s.status.condition(update_state.UPDATING).reason, "")
            for s in snapshot.cache.sets
        )

    def held() -> int:
        scopes = (scope for failures in snapshot.state.failures.values() for scope in failures)
        return sum(scope.code in (rate_limit.HALTED, rate_limit.RATE_LIMITED) for scope in scopes)

    def at_limit() -> int:
        errors = ((c, e) for c in snapshot.cache.cliques for e in c.status.last_errors)
        return len({(clique.owner, clique.index) for clique, error in errors if error.code == LIMIT_REACHED})

    counts: dict[Gauge, Callable[[], float]] = {
        _SETS_WITH_ERRORS: lambda: sum(bool(owner.status.last_errors) for owner in snapshot.cache.sets),
        _SUSPENDED: lambda: sum(owner.is_suspended for owner in snapshot.cache.sets),
        _HALTED: lambda: snapshot.config.brakes.halt,
        _HELD: held,
        _AT_LIMIT: at_limit,
    }
    gauges = list(counts)
    for gauge, count in counts.items():
        gauge.set_function(count)
    for family, tally, states in (
        (_GANGS, gangs, ("pending", "starting", "running")),
        (_ROLLOUTS, rollouts, tuple(UPDATE_STATES.values())),
    ):
        for state in states:
            gauges.append(gauge := family.labels(state))
            gauge.set_function(lambda tally=tally, state=state: tally()[state])  # type: ignore[misc]
    REGISTRY.register(sets := SetCollector(snapshot))
    try:
        yield
    finally:
        REGISTRY.unregister(sets)
        for gauge in gauges:
            gauge.set_function(lambda: 0)


def count_write(action: Action, now: float) -> None:
    """Counts what a successful status write stands for: a termination, a finished update, or a gang that is up."""
    if not isinstance(action, Patch):
        return
    if action.event and action.event.reason == TERMINATED:
        _LEVELS[action.resource].inc(action.terminations)
    if action.event and action.event.reason == RECOVERED:
        _RECOVERIES.inc(action.terminations)
    record, status = action.record, action.new_status
    if isinstance(record, PodCliqueSet) and isinstance(status, SetStatus):
        if record.is_updating and status.update_progress and status.update_progress.update_ended_at:
            _FINISHED.inc()
    elif isinstance(record, PodGang) and isinstance(status, GangStatus):
        before, age = record.status, max(0.0, now - record.created)
        # A gang that the Go operator left has a status without `Scheduled`, and was placed long ago.
        is_inherited = before != GangStatus() and not before.condition("Scheduled").status
        if status.last_scheduled and not before.last_scheduled and not is_inherited:
            _TIME_TO["scheduled"].observe(age)
        if status.last_ready and not before.last_ready and not is_inherited:
            _TIME_TO["ready"].observe(age)
