"""What keeps a clique, a group or a pod from being available.

A clique's status shows its first blocker. `grove why` asks for those that follow from the operator's rules, through
`dryrun.explain`. It looks at pods, claims and Secrets by itself, because it can say more about them.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grove_api import kinds
from grove_api.durations import format_duration
from grove_operator.model.capacity import NO_TOPOLOGY, QUEUED
from grove_operator.model.records import Pod
from grove_operator.model.statuses import LastError
from grove_operator.model.times import parse_time
from grove_operator.plan.children import gates
from grove_operator.plan.children.claims import missing_claim
from grove_operator.plan.children.pod_manifest import why_waiter_is_missing
from grove_operator.plan.children.rbac import token_secret
from grove_operator.plan.children.start_order import awaited_group, count_present
from grove_operator.plan.disruption import rate_limit
from grove_operator.plan.layout.components import Clique, Component, Gang, Group
from grove_operator.plan.layout.health import active_pods, health_of, is_serving, pods_of, ready_pods
from grove_operator.plan.layout.indices import lowest_free
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import awaited_level, quota_of, scheduler_of, scheduling_wait
from grove_operator.plan.layout.workloads import awaited_workload, awaits_quota, cliques_ahead
from grove_operator.plan.policies import recreate_replica
from grove_operator.plan.policies.gang_termination import BREACHED, termination_time

SCALED_BELOW_MINIMUM = "it was scaled below minAvailable: scale it up, or to 0"


class Blocker(NamedTuple):
    reason: str
    """One CamelCase word for the kind of blocker. `grove why` shows it to users, so it must not change."""
    kind: str
    name: str
    """With `kind`, the object that is in the way or is waited for."""
    message: str
    remedy: str = ""
    """What a user can do about it. Empty if the message already says so."""
    detail: str = ""
    """A wording for `grove why` that names the object. Empty if `message` will do."""


def blockers_of_clique(
    replica: Replica, gang: Gang | None, clique: Clique, errors: Sequence[LastError], now: float
) -> Iterator[Blocker]:
    """Yields the blockers that a clique's status can show, the most direct first. `errors` are its `lastErrors`."""
    health = health_of(replica, clique)
    if blocker := scaled_below_minimum(clique):
        yield blocker
    for error in errors:
        yield Blocker(error.code, kinds.CLIQUE.kind, clique.name, error.description)
    if health.problem:
        yield Blocker(
            "PodNotReady", kinds.CLIQUE.kind, clique.name, health.problem + _lost_room(replica, gang, clique)
        )
    if clique.live and health.active < clique.size:
        if lack := why_waiter_is_missing(replica, clique.live):
            yield Blocker(
                "WaiterNotReady", kinds.SECRET.kind, token_secret(replica.snapshot, replica.pcs), lack
            )
        (index,) = lowest_free({pod.index for pod in active_pods(replica, clique)}, 1)
        if claim := missing_claim(replica, clique, index):
            message = f"its pods wait for the ResourceClaim {claim}"
            yield Blocker("MissingClaim", kinds.CLAIM.kind, claim, message)
        if gang and (blocker := queued(replica, gang, clique)):
            yield blocker._replace(message=f"its gang {blocker.message}")
    if health.with_our_gate and (blocker := old_pods(replica, clique, now)):
        yield blocker
    if health.scheduled < health.active + health.surge and (wait := scheduling_wait(replica, clique.gang)):
        yield Blocker(wait.reason, kinds.GANG.kind, clique.gang, f"its gang {wait.message}")
    if health.with_our_gate and gang and (why := awaited_level(replica, gang)):
        yield Blocker(NO_TOPOLOGY, kinds.GANG.kind, gang.name, f"its gang {why}")
    if health.with_our_gate and gang and (blocker := anchor_gang(replica, gang)):
        yield blocker


def waiting_workload(replica: Replica, clique: Clique) -> Blocker | None:
    """Returns the Workload that Kueue has to admit before the clique gets more pods. Its message is about the gang."""
    if (workload := awaited_workload(replica, clique.name)) is None:
        return None
    message = (
        f"joins the queue again, because Kueue has evicted the Workload {workload.name}"
        if workload.is_evicted
        else f"waits until Kueue admits the Workload {workload.name}"
    )
    return Blocker(
        QUEUED, workload.resource.kind, workload.name, ": ".join(filter(None, (message, workload.message)))
    )


def queued(replica: Replica, gang: Gang, clique: Clique) -> Blocker | None:
    """Returns the `waiting_workload`, or else the gang that has to get its quota before this one may ask."""
    if quota_of(replica) is None:
        return None
    if blocker := waiting_workload(replica, clique):
        return blocker
    if first := next((each for each in cliques_ahead(replica, gang) if awaits_quota(replica, each)), None):
        message = f"asks Kueue for quota once the gang {first.gang} has been admitted"
        return Blocker(QUEUED, kinds.GANG.kind, first.gang, message)
    return None


def scaled_below_minimum(component: Component) -> Blocker | None:
    size, minimum = component.size, component.min_available
    if not 0 < size < minimum:
        return None
    detail = f"{_title(component)} is scaled to {size}, below its minAvailable of {minimum}"
    return _about(component, "ScaledBelowMinimum", SCALED_BELOW_MINIMUM, "scale it up, or to 0", detail)


def old_pods(replica: Replica, clique: Clique, now: float) -> Blocker | None:
    """Returns a pod that has to be gone before the gates of this clique's pods are lifted."""
    name = min((pod.name for pod in gates.predecessors(replica, clique, now)), default=None)
    if name is None:
        return None
    return Blocker(
        "WaitingForOldPods",
        kinds.POD.kind,
        name,
        f"its pods wait until those that they replace, such as {name}, are gone",
        remedy="wait for the end of their grace period",
        detail=f"new pods wait until those that they replace, such as pod/{name}, are gone",
    )


def anchor_gang(replica: Replica, gang: Gang) -> Blocker | None:
    """Returns the gang that has to be scheduled before the gates of this gang's pods are lifted."""
    name = gates.awaited_anchor(replica, gang)
    if not name:
        return None
    role = "base gang" if name == replica.base_name else "anchor"
    return Blocker(
        "WaitingForBaseGang",
        kinds.GANG.kind,
        name,
        f"its pods wait until the {'base gang' if replica.assignment.is_default else 'gang'} {name} is scheduled",
        remedy=f"nothing to do here: look at the {role}",
        detail=f"a scaled gang waits until its {role} {name} is scheduled",
    )


def start_order(replica: Replica, gang: Gang, pod: Pod) -> Iterator[Blocker]:
    """Yields the cliques and groups that a pod's waiter waits for."""
    for key, needed in pod.awaits:
        ready = count_present(replica, gang, key, needed)
        if ready >= needed:
            continue
        if group := awaited_group(replica, key):
            message = f"waiting for the group {group.name} to start: {ready} of {needed} replicas are ready"
            yield _about(
                group,
                "WaitingForClique",
                message,
                "nothing to do here: look at that group, which starts first",
            )
        else:
            message = f"waiting for the clique {key} to start: {ready} of {needed} pods are ready"
            remedy = "nothing to do here: look at that clique, which starts first"
            yield Blocker("WaitingForClique", kinds.CLIQUE.kind, key, message, remedy)


def recreation(replica: Replica, component: Component, now: float) -> Iterator[Blocker]:
    """Yields the failures for which a replica is about to be recreated: a failed rank, or a lasting breach."""
    if isinstance(component, Clique) and (blocker := _rank_failure(replica, component, now)):
        yield blocker
    if (due := _termination_due(replica, component)) is not None:
        when = f"in {_time_left(due - now)}" if due - now >= 1 else "now"
        message = f"{_title(component)} is below minAvailable, so gang termination is due {when}"
        remedy = "fix its pods before then, or let Grove recreate the replica; terminationDelay sets the time"
        yield _about(component, "TerminationCountdown", message, remedy)


def spent_budget(replica: Replica, component: Component) -> Blocker | None:
    """Returns a blocker if so much of a standalone clique or a group is down that no more may be disrupted."""
    budget = component.template.disruption_budget
    if not budget:
        return None
    # A surge pod or replica that serves stands in for one that is down.
    if isinstance(component, Group):
        indices = (*component.indices, *component.surge_indices)
        serving = {index for index in indices if is_serving(replica, replica.members(component, index))}
        short = component.size - len(serving)
        down = [f"replica {index}" for index in component.indices if index not in serving]
    else:
        short = component.size - ready_pods(replica, component)
        current = (pod for pod in pods_of(replica, component) if not pod.replaced_at)
        unready = (pod.name for pod in current if not (pod.active and pod.ready))
        down = [*(f"pod/{name}" for name in unready), *["a missing pod"] * short]
    if short < budget:
        return None
    some = ", ".join(down[: min(short, 3)]) + (f" and {short - 3} more" if short > 3 else "")
    message = (
        f"the disruption budget of {_title(component)}, {budget}, is used up by {some}: "
        "further evictions are refused (429), and updates wait"
    )
    remedy = "fix what is down, or raise disruptionBudget.maxUnavailable; a drain retries by itself"
    return _about(component, "DisruptionBudgetSpent", message, remedy)


def _lost_room(replica: Replica, gang: Gang | None, clique: Clique) -> str:
    """Returns what to add about pods that another scheduler cannot place during an update."""
    if not (gang and replica.pcs.is_updating and health_of(replica, clique).is_unschedulable):
        return ""
    backend = scheduler_of(replica, gang).backend
    why = f"; {backend.name} does not keep the room that an update frees, so another workload may have it now"
    return why if backend.pod_groups else ""


def _rank_failure(replica: Replica, clique: Clique, now: float) -> Blocker | None:
    live, group, index = clique.live, clique.group, clique.group_replica
    if not (live and live.status.rank_failure and group and group.live):
        return None
    if any(error.code == recreate_replica.LIMIT_REACHED for error in live.status.last_errors):
        return None
    count, due = recreate_replica.backoff_of(replica, group, index)
    if due - now >= 1:
        when = f"in {_time_left(due - now)}, backing off after {count} recreation{'' if count == 1 else 's'}"
    elif any(
        error.code in (rate_limit.HALTED, rate_limit.RATE_LIMITED) for error in group.live.status.last_errors
    ):
        when = "once `brakes` in the operator's configuration allows it"
    elif group.template.disruption_budget == 0 and is_serving(replica, replica.members(group, index)):
        when = "only if it stops serving, since its disruption budget is 0"
    else:
        when = "now"
    failure = live.status.rank_failure
    message = f"a rank has failed, so replica {index} of {_title(group)} is recreated {when}: {failure}"
    remedy = f"read `grove logs -n {live.namespace} {_title(clique)}` before then; recovery.limit keeps failed pods"
    return _about(clique, "RankFailure", message, remedy)


def _termination_due(replica: Replica, component: Component) -> float | None:
    if component.live is None:
        return None
    status = component.live.status
    if status.termination_due_at:
        return max(parse_time(status.termination_due_at), termination_time(replica, component) or 0)
    # The Go operator writes neither that deadline nor `acceptedReplicas`. It counts from the start of the breach.
    breach = status.condition(BREACHED)
    if status.accepted_replicas is not None or breach.status != "True":
        return None
    cliques = (
        replica.cache.cliques.children(component.live) if isinstance(component, Group) else [component.live]
    )
    if not any(pod.active and pod.scheduled for clique in cliques for pod in replica.cache.pods_of(clique)):
        return None
    return parse_time(breach.last_transition_time) + replica.template.termination_delay


def _about(component: Component, reason: str, message: str, remedy: str, detail: str = "") -> Blocker:
    resource = kinds.GROUP if isinstance(component, Group) else kinds.CLIQUE
    return Blocker(reason, resource.kind, component.name, message, remedy, detail)


def _title(component: Component) -> str:
    """Names a component as a user would type it for kubectl."""
    return f"{'pcsg' if isinstance(component, Group) else 'pclq'}/{component.name}"


def _time_left(seconds: float) -> str:
    """Writes a duration in whole seconds or, from an hour up, in whole minutes."""
    return (
        format_duration(int(seconds))
        if seconds < 3600
        else format_duration(seconds // 60 * 60).removesuffix("0s")
    )
