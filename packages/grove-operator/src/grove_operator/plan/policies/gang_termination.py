"""Gang termination: a replica that has run and then stays broken is recreated, so that it frees its GPUs.

The state is in the status of each clique and group. `establishedAt` says that it has had its minimum scheduled since
it was created, or since it was last scaled below that minimum. Only then does a breach of `minAvailable` count as a
failure. `failingSince` starts the countdown of `terminationDelay`, which ends once the minimum is Ready again.

A scale-in below the minimum deletes pods only once the status has noted it. So it never counts as a failure, however
soon the size returns.
"""

import math
from collections.abc import Iterable
from heapq import nlargest
from itertools import chain, islice

from grove_operator.model.actions import BATCH, Plan
from grove_operator.model.records import LiveComponent, PodClique, ScalingGroup
from grove_operator.model.statuses import CliqueStatus, ComponentStatus, GroupStatus
from grove_operator.model.times import parse_time, timestamp
from grove_operator.plan.disruption.gate import Disruption, Gate, Reason
from grove_operator.plan.layout.breach import (
    has_been_ready,
    is_untried_under_on_delete,
    pods_once_ready,
    shortage_of,
)
from grove_operator.plan.layout.components import Clique, Component, Group
from grove_operator.plan.layout.health import health_of, is_serving
from grove_operator.plan.layout.loads import Load, latest, load_among, load_of_others, load_of_update
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.sizes import is_below_minimum
from grove_operator.plan.layout.workloads import is_starting_over
from grove_operator.plan.policies.recreate_replica import left_for_inspection, plan_replica_recovery

TERMINATED = "GangTerminated"
BREACHED = "MinAvailableBreached"

_SHORTEST_LOAD_ALLOWANCE = 3600.0
"""A replacement may load for `terminationDelay`, and at least for this long, before it counts as stuck."""

_LONGEST_PROBE_ALLOWANCE = 120.0
"""Pods that waited for a load have `terminationDelay`, and at most this long, to become Ready after it."""


def plan_terminations(plan: Plan, gate: Gate, replica: Replica, now: float) -> bool:
    """Recreates what has failed in a set replica, and returns whether anything is being recreated.

    A failed standalone clique or group takes the whole set replica with it. Otherwise each group recreates its own
    failed replicas.
    """
    if replica.recreation:
        return True
    standalones = replica.standalones()
    expired = [
        component.live
        for component in replica.components()
        if component.live and _has_expired(plan, replica, component, now)
    ]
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


def termination_time(replica: Replica, component: Component) -> float | None:
    """Returns when a clique or group is due for gang termination as things stand. None if no countdown is running.

    That is later than the end of the countdown while a load may yet bring the recovery.
    """
    live = component.live
    if live is None or not live.status.failing_since or not _is_failing(replica, component):
        return None
    due, delay = _due(replica, live.status.failing_since), replica.template.termination_delay
    allowance = max(delay, _SHORTEST_LOAD_ALLOWANCE)

    def allowed_until(load: Load) -> float:
        return max(load.began + allowance, load.ended + min(delay, _LONGEST_PROBE_ALLOWANCE))

    if isinstance(component, Group):
        times = (
            math.inf
            if _is_sound(replica, component, index)
            else allowed_until(load_among(replica, replica.members(component, index)))
            for index in (*component.indices, *_serving_surge(replica, component))
        )
        until = nlargest(component.established_minimum, times)[-1]
    else:
        until = allowed_until(_awaited_load(replica, component))
    # Without an upper bound, a series of loads could put the termination off for ever.
    return max(due, min(until, due + allowance))


def _awaited_load(replica: Replica, clique: Clique) -> Load:
    """Returns the latest of the loads by which the clique may recover."""
    own = load_among(replica, [clique])
    if clique.group:
        return latest([own, load_among(replica, replica.members(clique.group, clique.group_replica))])
    failing = [each for each in replica.standalones() if each.live and each.live.status.failing_since]
    return latest(
        [own, load_among(replica, failing), load_of_update(replica, clique), load_of_others(replica, clique)]
    )


def _broken_member(replica: Replica, live: ScalingGroup) -> PodClique | None:
    members = (clique for clique in replica.cliques() if clique.group and clique.group.live is live)
    return next((member.live for member in members if member.live and _is_broken(replica, member)), None)


def _recover_group(plan: Plan, gate: Gate, replica: Replica, group: Group, now: float) -> bool:
    """Recreates a group's failed replicas, surge replicas included, unless the group as a whole has failed."""
    if group.live is None:
        return False
    counting = {m.index for m in replica.cache.cliques.failing_children(group.live) if m.status.failing_since}
    broken = [
        index
        for index in sorted(counting)
        if group.is_desired(index) and any(_is_failing(replica, m) for m in replica.members(group, index))
    ]
    if not broken:
        return False
    left = group.size + len(_serving_surge(replica, group)) - sum(index in group.indices for index in broken)
    if left < group.established_minimum and _is_failing(replica, group):
        return False  # The whole set replica is terminated instead.
    disruptions = []
    for index in broken:
        members = replica.members(group, index)
        if expired := [m.live for m in members if m.live and _has_expired(plan, replica, m, now)]:
            disruptions.append(Disruption(index, _reason(expired[0], f"group replica {index}"), expired[0]))
    return gate.recreate_group_replicas(group, disruptions[:BATCH], Reason.TERMINATION, TERMINATED)


def _is_failing(replica: Replica, component: Component) -> bool:
    """Says whether a clique or group that has run is below its minimum, and no update or scale-in explains that."""
    live = component.live
    if live is None or not live.status.established_at or is_below_minimum(component):
        return False
    if isinstance(component, Clique):
        return _is_broken(replica, component)
    sound = (index for index in component.indices if _is_sound(replica, component, index))
    return not _has_minimum(component, chain(sound, _serving_surge(replica, component)))


def _is_broken(replica: Replica, clique: Clique) -> bool:
    """Says whether too many of the clique's pods have failed. It stays so until their replacements are Ready."""
    shortage, live = shortage_of(replica, clique), clique.live
    if not shortage.lacking or left_for_inspection(replica, clique) or is_starting_over(replica, clique):
        return False
    if shortage.is_failure or live is None or not live.status.failing_since:
        return shortage.is_failure
    # A countdown does not go on over a clique's very first pods. It may have begun under an earlier release, which
    # took a failing readiness probe for a failure.
    established_at = parse_time(live.status.established_at or live.status.failing_since)
    return live.status.has_been_ready or any(
        pod.attempt > 1 or pod.created > established_at for pod in shortage.loading
    )


def _is_sound(replica: Replica, group: Group, index: int) -> bool:
    """Says whether a group replica counts towards its group's minimum."""

    def counts(member: Clique) -> bool:
        if member.live is None:
            return bool(member.size) and (
                not shortage_of(replica, member).lacking or is_starting_over(replica, member)
            )
        return is_below_minimum(member) or member.live.status.scaled_down or not _is_broken(replica, member)

    members = replica.members(group, index)
    return all(map(counts, members)) or is_untried_under_on_delete(replica, group, index)


def _serving_surge(replica: Replica, group: Group) -> list[int]:
    return [index for index in group.surge_indices if is_serving(replica, replica.members(group, index))]


def track_clique(
    status: CliqueStatus,
    replica: Replica,
    clique: Clique,
    live: PodClique,
    *,
    is_placed: bool | None,
    now: float,
) -> None:
    """Fills in the fields of a clique's next status that gang termination acts on."""
    has_minimum = health_of(replica, clique).scheduled >= clique.min_available
    is_scheduled = has_minimum if is_placed is None else is_placed
    established = not is_below_minimum(clique) and (is_scheduled or replica.state.is_established(live))
    failing = established and _is_broken(replica, clique)
    status.has_been_ready = has_been_ready(replica, clique)
    status.pods_once_ready = " ".join(sorted(pods_once_ready(replica, clique)))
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
    have_run = (index for index in group.indices if all(map(has_run, replica.members(group, index))))
    established = established and (replica.state.is_established(live) or _has_minimum(group, have_run))
    failing = established and _is_failing(replica, group)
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


def _has_minimum(group: Group, indices: Iterable[int]) -> bool:
    return len(list(islice(indices, group.established_minimum))) == group.established_minimum


def _due(replica: Replica, since: str) -> float:
    return math.ceil(parse_time(since) + replica.template.termination_delay)


def _has_expired(plan: Plan, replica: Replica, component: Component, now: float) -> bool:
    """Says whether the component is due for gang termination. If it will be, this asks for a reconcile then."""
    due = termination_time(replica, component)
    if due is not None and now < due:
        plan.requeue_at(due)
    return due is not None and now >= due


def _reason(failed: LiveComponent, replica_name: str) -> str:
    since = failed.status.failing_since
    breach = f"{failed.resource.kind} {failed.name} has been below minAvailable since {since}"
    return f"{breach}, so {replica_name} is recreated"
