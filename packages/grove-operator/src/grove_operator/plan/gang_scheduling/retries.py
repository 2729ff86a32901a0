"""Taking a placement back. Neither a pin nor a lifted gate can be undone, so the pods are deleted and made anew."""

import math
from dataclasses import replace

from grove_api import kinds, labels
from grove_operator.model.actions import Cause, Delete, Event, Patch, Plan
from grove_operator.model.records import Object, Pod, PodGang
from grove_operator.model.times import RECREATE_BACKOFF, parse_time, timestamp
from grove_operator.plan.children import gates
from grove_operator.plan.disruption import gate
from grove_operator.plan.disruption.gate import Reason
from grove_operator.plan.gang_scheduling.marks import Retry, retry_under_way, token_of
from grove_operator.plan.gang_scheduling.pending_gangs import PendingGang, PodGroup, scheduling_of
from grove_operator.plan.layout.health import health_of

RETRIED = "PlacementRetried"
_FIELDS = ("placementRetries", "lastPlacementRetry", "refusedNodes")

_MOST_REFUSED_NODES = 64
_PATIENCE_UNLESS_REFUSED = 10
"""kube-scheduler may be provisioning a volume, or waiting for the victims of a preemption to end."""

_Victims = list[tuple[PodGroup, Pod]]


def backs_off_until(gang: PodGang) -> float:
    if not gang.status.last_placement_retry:
        return -math.inf
    delay = RECREATE_BACKOFF.delay(gang.status.placement_retries)
    return parse_time(gang.status.last_placement_retry) + delay


def resume_retry(plan: Plan, pending: PendingGang, now: float) -> bool:
    """Whether a retry was cut short, by a failed write or the operator's end, and has pods left to take."""
    retry, gang = retry_under_way(pending.replica, pending.gang), pending.live
    victims = [each for each in _released_together(pending) if retry and token_of(each[1]) == retry.token]
    if not victims:
        return False
    pending.is_retried = True
    plan.add(*_deletes(victims, is_whole=True))
    counted = gang.status.last_placement_retry
    if not counted or parse_time(counted) <= max(scheduling_of(pod).released_at for _, pod in victims):
        plan.add(_record(gang, "its pods are made anew, because not all of them were bound", [], now))
    return True


def close_retry(plan: Plan, pending: PendingGang) -> None:
    """For a gang that no retry is taking pods from."""
    if labels.RETRY in pending.live.annotations:
        plan.add(_annotate(pending.live, None))


def retry_unbound(plan: Plan, pending: PendingGang, now: float) -> bool:
    """Whether kube-scheduler has left released pods unbound for too long."""
    overdue = [
        (pod_group, pod)
        for pod_group in pending.pod_groups
        for pod in pod_group.placed
        if pod.is_steered and _has_passed(plan, _deadline(pending, pod), now)
    ]
    vital = [
        (pod_group, pod)
        for pod_group, pod in overdue
        if pod_group.is_forming and _is_short(pending, pod_group)
    ]
    if overdue:
        victims = [*vital, *_released_together(pending), *overdue] if vital else overdue
        pod = victims[0][1]
        reason = f"pod {pod.name} {pod.problem or 'was not bound in time'}"
        _retry(plan, pending, victims, reason, [scheduling_of(pod).node for _, pod in overdue], now)
    return bool(overdue)


def retry_refused(plan: Plan, pending: PendingGang, now: float) -> bool:
    """Whether the API server has refused to lift gates for too long, during which their room was kept."""
    snapshot = pending.replica.snapshot
    refused = [
        (pod_group, pod)
        for pod_group in pending.pod_groups
        if pod_group.clique.live and (failures := snapshot.state.failures.get(pod_group.clique.live.uid))
        for pod in pod_group.waiting
        if (failure := failures.get(gates.lift_gate(pod_group.clique.live, pod).scope))
        and _has_passed(plan, failure.since + _timeout(pending), now)
    ]
    if refused:
        is_vital = any(pod_group.is_forming and pod_group.missing for pod_group, _ in refused)
        victims = refused + (_released_together(pending) if is_vital else [])
        _retry(plan, pending, victims, f"the gate of pod {refused[0][1].name} cannot be lifted", [], now)
    return bool(refused)


def retry_incomplete(plan: Plan, pending: PendingGang, now: float) -> bool:
    """For a gang whose release cannot be completed now: whether its first part has held room for too long."""
    victims = sorted(_released_together(pending), key=lambda victim: victim[1].scheduled)
    times = [scheduling_of(pod).released_at for _, pod in victims]
    times += [pod.created for pod_group in pending.forming for pod in pod_group.waiting]
    if not victims or not _has_passed(plan, max(times) + 1 + _timeout(pending), now):
        return False
    _retry(plan, pending, victims, "only some of its pods could be released", [], now)
    return True


def _timeout(pending: PendingGang) -> float:
    return pending.replica.snapshot.config.scheduler.bind_timeout


def _deadline(pending: PendingGang, pod: Pod) -> float:
    scheduling = scheduling_of(pod)
    factor = 1 if pod.is_unschedulable and not scheduling.is_nominated else _PATIENCE_UNLESS_REFUSED
    return scheduling.released_at + 1 + factor * _timeout(pending)  # Stored times are rounded down.


def _has_passed(plan: Plan, moment: float, now: float) -> bool:
    if now < moment:
        plan.requeue_at(moment)
    return now >= moment


def _is_short(pending: PendingGang, pod_group: PodGroup) -> bool:
    return health_of(pending.replica, pod_group.clique).scheduled < pod_group.clique.needed


def _released_together(pending: PendingGang) -> _Victims:
    """A pod that was placed before gang admission was switched on has no such mark, and is never taken."""
    return [
        (pod_group, pod)
        for pod_group in pending.forming
        for pod in pod_group.placed
        if scheduling_of(pod).release
    ]


def _retry(
    plan: Plan, pending: PendingGang, victims: _Victims, reason: str, nodes: list[str], now: float
) -> None:
    pending.is_retried = True
    first_party, witness = victims[0]
    is_whole = first_party.is_forming and _is_short(pending, first_party)
    first, *others = _deletes(victims, is_whole=is_whole)
    record = _record(
        pending.live, f"{len(others) + 1} of its pods are made anew, because {reason}", nodes, now
    )
    # The pod that gives the reason goes first. If it has been bound since we looked, the others are spared.
    retry = replace(first, require_version=True, then=(record, *others))
    # With it goes the proof that the gang was never whole, which a successor would need to take the others.
    token = next(filter(None, (token_of(pod) for _, pod in victims)), "")
    note = str(Retry(token, witness.name))
    is_proof = is_whole and token and others and not witness.scheduled
    if is_proof and pending.live.annotations.get(labels.RETRY) != note:
        plan.add(replace(_annotate(pending.live, note), then=(retry,)))
    else:
        plan.add(retry)


def _deletes(victims: _Victims, *, is_whole: bool) -> list[Delete]:
    deletes = {
        pod.uid: gate.delete(
            pod,
            Reason.NEVER_RAN,
            Cause(live, "ERR_DELETE_POD", "PodDelete"),
            # A pod of a clique that has run goes only if it is still unbound.
            require_version=not (is_whole and pod_group.is_forming) and not pod.scheduled,
        )
        for pod_group, pod in victims
        if (live := pod_group.clique.live)
    }
    return list(deletes.values())


def _record(gang: PodGang, message: str, nodes: list[str], now: float) -> Patch:
    refused = dict.fromkeys([*filter(None, nodes), *(gang.status.refused_nodes)])
    values = (
        gang.status.placement_retries + 1,
        timestamp(math.ceil(now)),
        list(refused)[:_MOST_REFUSED_NODES] or None,
    )
    return Patch(
        resource=kinds.GANG,
        cause=Cause(gang, "ERR_RECORD_RETRY"),
        record=gang,
        body={"status": dict(zip(_FIELDS, values, strict=True))},
        subresource="status",
        event=Event(RETRIED, message),
        outlives_spec=True,  # The retry's own deletes get the gang rewritten, for their replacements.
    )


def _annotate(gang: Object, value: str | None) -> Patch:
    body = {"metadata": {"annotations": {labels.RETRY: value}}}
    return Patch(resource=kinds.GANG, cause=Cause(gang, "ERR_ANNOTATE_RETRY"), record=gang, body=body)
