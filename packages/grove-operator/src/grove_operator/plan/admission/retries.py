"""Taking a placement back. Neither a pin nor a lifted gate can be undone, so the pods are deleted and made anew."""

import math
from dataclasses import replace

from grove_operator.plan import gates, kinds
from grove_operator.plan.actions import Cause, Delete, Notice, Patch, Plan
from grove_operator.plan.admission.applicants import Applicant, Party, seat_of
from grove_operator.plan.health import health_in_gang
from grove_operator.plan.records import Object, Pod
from grove_operator.plan.times import moment_of, timestamp

RETRIED = "PlacementRetried"
FIELDS = ("placementRetries", "lastPlacementRetry", "refusedNodes")

_LONGEST_BACK_OFF = 300.0
_MOST_REFUSED_NODES = 64
_PATIENCE_UNLESS_REFUSED = 10
"""kube-scheduler may be provisioning a volume, or waiting for the victims of a preemption to end."""

_Victims = list[tuple[Party, Pod]]


def backs_off_until(gang: Object) -> float:
    if "lastPlacementRetry" not in gang.status:
        return -math.inf
    delay = min(_LONGEST_BACK_OFF, 2.0 ** min(gang.count("placementRetries"), 16))
    return moment_of(gang.status["lastPlacementRetry"]) + delay


def retry_unbound(plan: Plan, applicant: Applicant, now: float) -> bool:
    """Whether kube-scheduler has left released pods unbound for too long."""
    overdue = [
        (party, pod)
        for party in applicant.parties
        for pod in party.placed
        if pod.is_steered and _has_passed(plan, _deadline(applicant, pod), now)
    ]
    vital = [(party, pod) for party, pod in overdue if party.is_forming and _is_short(applicant, party)]
    if overdue:
        victims = [*vital, *_released_together(applicant), *overdue] if vital else overdue
        pod = victims[0][1]
        reason = f"pod {pod.name} {pod.trouble or 'was not bound in time'}"
        _retry(plan, applicant, victims, reason, [seat_of(pod).node for _, pod in overdue], now)
    return bool(overdue)


def retry_refused(plan: Plan, applicant: Applicant, now: float) -> bool:
    """Whether the API server has refused to lift gates for too long, during which their room was kept."""
    snapshot = applicant.replica.snapshot
    refused = [
        (party, pod)
        for party in applicant.parties
        if party.clique.live and (failures := snapshot.failures.get(party.clique.live.uid))
        for pod in party.waiting
        if (failure := failures.get(gates.lift_gate(party.clique.live, pod).scope))
        and _has_passed(plan, failure.since + _timeout(applicant), now)
    ]
    if refused:
        is_vital = any(party.is_forming and party.missing for party, _ in refused)
        victims = refused + (_released_together(applicant) if is_vital else [])
        _retry(plan, applicant, victims, f"the gate of pod {refused[0][1].name} cannot be lifted", [], now)
    return bool(refused)


def retry_incomplete(plan: Plan, applicant: Applicant, now: float) -> bool:
    """For a gang whose release cannot be completed now: whether its first part has held room for too long."""
    victims = _released_together(applicant)
    times = [seat_of(pod).released_at for _, pod in victims]
    times += [pod.created for party in applicant.forming for pod in party.waiting]
    if not victims or not _has_passed(plan, max(times) + 1 + _timeout(applicant), now):
        return False
    _retry(plan, applicant, victims, "only some of its pods could be released", [], now)
    return True


def _timeout(applicant: Applicant) -> float:
    return applicant.replica.snapshot.config.scheduler.bind_timeout


def _deadline(applicant: Applicant, pod: Pod) -> float:
    seat = seat_of(pod)
    factor = 1 if pod.lacks_room and not seat.is_nominated else _PATIENCE_UNLESS_REFUSED
    return seat.released_at + 1 + factor * _timeout(applicant)  # Stored times are rounded down.


def _has_passed(plan: Plan, moment: float, now: float) -> bool:
    if now < moment:
        plan.again_at(moment)
    return now >= moment


def _is_short(applicant: Applicant, party: Party) -> bool:
    return health_in_gang(applicant.replica, party.clique).scheduled < party.clique.needed


def _released_together(applicant: Applicant) -> _Victims:
    """A pod that was placed before gang admission was switched on has no such mark, and is never taken."""
    return [(party, pod) for party in applicant.forming for pod in party.placed if seat_of(pod).release]


def _retry(
    plan: Plan, applicant: Applicant, victims: _Victims, reason: str, nodes: list[str], now: float
) -> None:
    gang, (first_party, _) = applicant.live, victims[0]
    is_whole = first_party.is_forming and _is_short(applicant, first_party)
    first, *others = {
        pod.uid: Delete(
            resource=kinds.POD,
            cause=Cause(live, "ERR_DELETE_POD", "PodDelete"),
            record=pod,
            exact=not is_whole and not pod.scheduled,
        )
        for party, pod in victims
        if (live := party.clique.live)
    }.values()
    refused = dict.fromkeys([*filter(None, nodes), *(gang.status.get("refusedNodes") or ())])
    values = (
        gang.count("placementRetries") + 1,
        timestamp(math.ceil(now)),
        list(refused)[:_MOST_REFUSED_NODES] or None,
    )
    record = Patch(
        resource=kinds.GANG,
        cause=Cause(gang, "ERR_RECORD_RETRY"),
        record=gang,
        body={"status": dict(zip(FIELDS, values, strict=True))},
        subresource="status",
        notice=Notice(RETRIED, f"{len(others) + 1} of its pods are made anew, because {reason}"),
    )
    # The pod that gives the reason goes first. If it has been bound since we looked, the others are spared.
    plan.add(replace(first, exact=True, then=(record, *others)))
