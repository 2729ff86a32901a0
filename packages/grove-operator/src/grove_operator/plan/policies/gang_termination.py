"""Gang termination: a replica that has run and then stays broken is recreated, so that it stops holding GPUs for
nothing.

The state is in the status of each clique and group. `establishedAt` says that it has had its minimum scheduled since
it was created, or since it was last scaled below that minimum. Only then does a breach of `minAvailable` count as a
failure. `failingSince` starts the countdown of `terminationDelay`.
"""

import math
from collections.abc import Callable
from itertools import islice

from grove_operator.model.actions import BATCH, Plan
from grove_operator.model.records import LiveComponent, PodClique, ScalingGroup
from grove_operator.model.statuses import CliqueStatus, ComponentStatus, GroupStatus
from grove_operator.model.times import parse_time, timestamp
from grove_operator.plan.disruption.gate import Disruption, Gate, Reason
from grove_operator.plan.layout.components import Clique, Component, Group
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import announced_revision
from grove_operator.plan.layout.sizes import is_below_minimum
from grove_operator.plan.layout.unit_revisions import is_old
from grove_operator.plan.policies.recreate_replica import left_for_inspection, plan_replica_recovery

TERMINATED = "GangTerminated"
BREACHED = "MinAvailableBreached"


def plan_terminations(plan: Plan, gate: Gate, replica: Replica, now: float) -> bool:
    """Recreates what has failed in a set replica, and returns whether anything is being recreated.

    A failed standalone clique or group takes the whole set replica with it. Otherwise each group recreates its own
    failed replicas.
    """
    if replica.recreation:
        return True
    standalones = replica.standalones()
    counting: list[tuple[LiveComponent, bool]] = [
        *((c.live, is_failing(replica, c)) for c in standalones if c.live and _is_counting(c.live)),
        *(
            (g.live, is_group_failing(replica, g))
            for g in replica.groups.values()
            if g.live and _is_counting(g.live)
        ),
    ]
    expired = [live for live, failing in counting if failing and _has_expired(plan, replica, live, now)]
    if expired and all(clique.live for clique in standalones):
        failed = expired[0]
        first = failed if isinstance(failed, PodClique) else _broken_member(replica, failed)
        disruption = Disruption(replica.index, _reason(failed, f"set replica {replica.index}"), first)
        if gate.recreate_set_replica(disruption, Reason.TERMINATION, TERMINATED):
            return True
    recovering = [
        plan_replica_recovery(plan, gate, replica, group, now)
        or _recover_group(plan, gate, replica, group, now)
        for group in replica.groups.values()
    ]
    return any(recovering)


def _broken_member(replica: Replica, live: ScalingGroup) -> PodClique | None:
    members = (clique for clique in replica.cliques() if clique.group and clique.group.live is live)
    return next((member.live for member in members if member.live and is_breached(replica, member)), None)


def _recover_group(plan: Plan, gate: Gate, replica: Replica, group: Group, now: float) -> bool:
    """Recreates a group's failed replicas, as long as the others make up its `minAvailable`."""
    live = group.live
    if live is None:
        return False
    counting = {m.index for m in replica.cache.cliques.failing_children(live) if _is_counting(m)}
    broken = {
        index: failing
        for index in sorted(counting)
        if index in group.indices
        and (failing := [m.live for m in replica.members(group, index) if m.live and is_failing(replica, m)])
    }
    # Below the minimum the whole set replica is terminated instead, but not while the group is being updated.
    if group.size - len(broken) < group.template.min_available and not live.is_updating:
        return False
    disruptions = []
    for index, failing in islice(broken.items(), BATCH):
        if live.is_updating and not _is_awaiting_update(replica, group, index):
            continue  # A new replica that fails shows a broken template, which recreating it would not mend.
        if expired := [
            member for member in failing if _is_counting(member) and _has_expired(plan, replica, member, now)
        ]:
            disruptions.append(Disruption(index, _reason(expired[0], f"group replica {index}"), expired[0]))
    return gate.recreate_group_replicas(group, disruptions, Reason.TERMINATION, TERMINATED)


def _is_awaiting_update(replica: Replica, group: Group, index: int) -> bool:
    revision = announced_revision(replica.snapshot, replica.pcs, replica.template)
    return revision is not None and any(
        is_old(replica, member, revision) for member in replica.members(group, index)
    )


def is_breached(replica: Replica, clique: Clique) -> bool:
    """Says whether a clique has fewer than `minAvailable` pods that are scheduled and are ready or still starting."""
    health = health_of(replica, clique)
    return clique.size > 0 and health.scheduled - health.unhealthy < clique.min_available


def _is_broken(replica: Replica, clique: Clique) -> bool:
    return is_breached(replica, clique) and not left_for_inspection(replica, clique)


def is_failing(replica: Replica, clique: Clique) -> bool:
    """Says whether a clique that has run is breached, and no update or scale-in explains that."""
    live = clique.live
    return live is not None and _may_fail(live, clique) and _is_broken(replica, clique)


def is_group_failing(replica: Replica, group: Group) -> bool:
    """Says whether a group that has run has fewer than `minAvailable` replicas without a broken member."""

    def is_sound(member: Clique) -> bool:
        live = member.live
        if live is None:
            return False
        return is_below_minimum(member) or live.status.scaled_down or not _is_broken(replica, member)

    live = group.live
    return live is not None and _may_fail(live, group) and not _has_minimum(replica, group, is_sound)


def track_clique(
    status: CliqueStatus,
    replica: Replica,
    clique: Clique,
    live: PodClique,
    *,
    is_updating: bool,
    is_forming: bool,
    now: float,
) -> None:
    """Fills in the fields of a clique's next status that gang termination acts on."""
    is_scheduled = not is_forming and health_of(replica, clique).scheduled >= clique.min_available
    established = not is_below_minimum(clique) and (is_scheduled or replica.state.is_established(live))
    failing = established and not is_updating and _is_broken(replica, clique)
    status.scaled_down = not established and (is_below_minimum(clique) or live.status.scaled_down)
    _track(status, replica, live, established=established, failing=failing, now=now)


def track_group(
    status: GroupStatus, replica: Replica, group: Group, live: ScalingGroup, *, now: float
) -> None:
    """Fills in the fields of a group's next status that gang termination acts on."""

    def has_run(member: Clique) -> bool:
        # Without `scaledDown`, a member that was scaled below its minimum and grew again would count against the
        # group at once.
        live = member.live
        return live is not None and (
            bool(live.status.established_at) or (is_below_minimum(member) and live.status.scaled_down)
        )

    established = not is_below_minimum(group) and not replica.recreation
    established = established and (
        replica.state.is_established(live) or _has_minimum(replica, group, has_run)
    )
    failing = established and is_group_failing(replica, group)
    _track(status, replica, live, established=established, failing=failing, now=now)


def _track(
    status: ComponentStatus,
    replica: Replica,
    live: LiveComponent,
    *,
    established: bool,
    failing: bool,
    now: float,
) -> None:
    before = live.status
    # A countdown that the Go operator began goes on. Its statuses are those without `acceptedReplicas`.
    is_inherited = before.accepted_replicas is None and before.is_true(BREACHED)
    # The time is rounded up: stored times have whole seconds, and the delay must never come out short.
    since = before.failing_since or (
        before.condition(BREACHED).last_transition_time if is_inherited else timestamp(math.ceil(now))
    )
    status.established_at = (before.established_at or timestamp(now)) if established else ""
    status.failing_since = since if failing else ""
    status.termination_due_at = timestamp(_due(replica, since)) if failing else ""


def _has_minimum(replica: Replica, group: Group, holds: Callable[[Clique], bool]) -> bool:
    good = (index for index in group.indices if all(map(holds, replica.members(group, index))))
    return len(list(islice(good, group.template.min_available))) == group.template.min_available


def _may_fail(live: LiveComponent, component: Component) -> bool:
    return bool(live.status.established_at) and not is_below_minimum(component) and not live.is_updating


def _is_counting(live: LiveComponent) -> bool:
    return bool(live.status.failing_since)


def _due(replica: Replica, since: str) -> float:
    return math.ceil(parse_time(since) + replica.template.termination_delay)


def _has_expired(plan: Plan, replica: Replica, live: LiveComponent, now: float) -> bool:
    """Says whether the countdown has ended. If not, it asks for a reconcile when it will."""
    due = _due(replica, live.status.failing_since)
    if now < due:
        plan.requeue_at(due)
    return now >= due


def _reason(failed: LiveComponent, replica_name: str) -> str:
    since = failed.status.failing_since
    breach = f"{failed.resource.kind} {failed.name} has been below minAvailable since {since}"
    return f"{breach}, so {replica_name} is recreated"
