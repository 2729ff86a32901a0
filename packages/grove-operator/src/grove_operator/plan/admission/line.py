"""One pass down the line of waiting gangs: each is released, taken back, or told why it waits."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from random import Random

from grove_api import labels
from grove_operator.placement.fit import Placement, Shortfall, Spot, place
from grove_operator.placement.requests import Request, shape
from grove_operator.placement.room import Room
from grove_operator.placement.steering import steering
from grove_operator.placement.tenants import Needs
from grove_operator.plan import gates
from grove_operator.plan.actions import BATCH, Plan
from grove_operator.plan.admission import retries
from grove_operator.plan.admission.applicants import Applicant, Party, applicants, seat_of
from grove_operator.plan.admission.forming import mark_for
from grove_operator.plan.admission.holds import Promises, Seniority, hold
from grove_operator.plan.admission.requests import request_for
from grove_operator.plan.capacity import (
    BACKING_OFF,
    IN_LINE,
    NO_ROOM,
    NOT_READY,
    RELEASED,
    Capacity,
    Wait,
    Waits,
)
from grove_operator.plan.records import Pod
from grove_operator.plan.served import is_served
from grove_operator.plan.snapshot import Snapshot
from grove_operator.plan.times import timestamp

_LARGEST_BATCH = 4 * BATCH

# Every change of free room changes the numbers of every waiting gang, and each costs a few status writes.
_REWORDED_AT_ONCE = 16
_REWORDING_PAUSE = 2.0


def plan_admission(plan: Plan, snapshot: Snapshot, capacity: Capacity, now: float, random: Random) -> None:
    unknown = [kind for kind in capacity.stores() if not is_served(plan, snapshot, kind)]
    problem = next(filter(None, map(snapshot.served.get, unknown)), "")
    if unknown and not problem:
        return
    waits: Waits = {}
    with capacity.room.trial():
        line = _Line(plan, snapshot, capacity.room, now, random)
        for applicant in applicants(plan, snapshot, now):
            key = applicant.live.namespace, applicant.live.name
            if problem:
                waits[key] = Wait(NOT_READY, f"cannot be admitted: {problem}")
            elif (
                wait := line.serve(applicant)
                if len(plan.actions) < _LARGEST_BATCH
                else capacity.waits.get(key)
            ):
                waits[key] = wait
    plan.waits = _to_show(plan, capacity.waits, waits, now)


def _to_show(plan: Plan, shown: Waits, waits: Waits, now: float) -> Waits:
    kept = {key: wait for key, wait in shown.items() if key in waits and waits[key].reason == wait.reason}
    outdated = (key for key, wait in kept.items() if wait != waits[key])
    reworded = list(islice(outdated, _REWORDED_AT_ONCE))
    if next(outdated, None):
        plan.again_at(now + _REWORDING_PAUSE)
    for key in reworded:
        del kept[key]
    return kept | {key: wait for key, wait in waits.items() if key not in kept}


class _Line:
    def __init__(self, plan: Plan, snapshot: Snapshot, room: Room, now: float, random: Random) -> None:
        self._plan, self._room, self._now, self._random = plan, room, now, random
        self._seniority, self._promises = Seniority(snapshot, room), Promises(snapshot, room)
        self._refusals: dict[Hashable, Wait] = {}
        """Room only shrinks during a pass, so what failed once fails again."""

    def serve(self, applicant: Applicant) -> Wait | None:
        plan, now = self._plan, self._now
        is_retried = retries.retry_unbound(plan, applicant, now) or retries.retry_refused(
            plan, applicant, now
        )
        due = retries.backs_off_until(applicant.live)
        if is_retried:
            return Wait(BACKING_OFF, "was not bound where it was steered, so its pods are made anew")
        if now < due:
            plan.again_at(due)
            if _lacks_minimum(applicant):
                retries.retry_incomplete(plan, applicant, now)
            return Wait(
                BACKING_OFF, f"was not bound where it was steered; the next try is at {timestamp(due)}"
            )
        wait = self._release_minimum(applicant)
        is_held = _lacks_minimum(applicant)
        if is_held and retries.retry_incomplete(plan, applicant, now):
            return wait
        # Replacements come before pods beyond a minimum.
        for party in sorted(applicant.parties, key=lambda party: not party.missing):
            if party.waiting and not (party.is_forming and is_held):
                refusal = self._release_what_fits(applicant, party)
                wait = wait or refusal
        return wait or _released(applicant)

    def _release_minimum(self, applicant: Applicant) -> Wait | None:
        forming = applicant.forming
        if not _lacks_minimum(applicant) or any(len(party.waiting) < party.missing for party in forming):
            return None
        chosen = {party.clique.name: party.waiting[: party.missing] for party in forming}
        verdict = self._decide(applicant, chosen, is_vital=True)
        if isinstance(verdict, Wait):
            return verdict
        self._release(applicant, verdict)
        return None

    def _release_what_fits(self, applicant: Applicant, party: Party) -> Wait | None:
        alike: dict[Needs, list[Pod]] = {}
        for pod in party.waiting:
            alike.setdefault(seat_of(pod).tenant.needs, []).append(pod)
        refusal = None
        for pods in alike.values():
            # One pod tells whether any fits. The rest is tried whole, and then by halves.
            size = 1
            while pods and size:
                verdict = self._decide(
                    applicant, {party.clique.name: pods[:size]}, is_vital=size == 1 and party.missing > 0
                )
                if isinstance(verdict, Wait):
                    refusal, size = verdict if size == 1 else refusal, min(size, len(pods)) // 2
                else:
                    self._release(applicant, verdict)
                    del pods[:size]
                    size = size if size > 1 else min(len(pods), _LARGEST_BATCH)
        return refusal

    def _decide(
        self, applicant: Applicant, chosen: Mapping[str, Sequence[Pod]], *, is_vital: bool
    ) -> list[Spot] | Wait:
        anchors = self._promises.anchors(applicant.replica)
        request = request_for(applicant, chosen, anchors)
        yields = not applicant.has_served and not any(party.placed for party in applicant.parties)
        key = shape(request, self._room), yields
        if key in self._refusals:
            return self._refusals[key]
        avoid = applicant.live.status.get("refusedNodes") or ()
        verdict = place(self._room, request, avoid=avoid)
        if isinstance(verdict, Shortfall):
            if is_vital:
                self._seniority.note_passed(applicant, request)
            return self._refusals.setdefault(key, Wait(NO_ROOM, f"{verdict.message}; {verdict.remedy}"))
        if not yields:
            return verdict.spots
        kept = self._seniority.kept()
        promised = [] if anchors else self._promises.spots()
        older = [spot for _, spots in kept for spot in spots]
        for held in ([*older, *promised], older) if promised else (older,):
            if spots := self._beside(held, request, avoid) if held else verdict.spots:
                return spots
        first = kept[0][0].live
        message = f"waits in line: the free room is kept for the gang {first.namespace}/{first.name}"
        return self._refusals.setdefault(key, Wait(IN_LINE, message))

    def _beside(self, held: list[Spot], request: Request, avoid: Sequence[str]) -> list[Spot]:
        with self._room.trial():
            hold(self._room, held)
            verdict = place(self._room, request, avoid=avoid)
        return verdict.spots if isinstance(verdict, Placement) else []

    def _release(self, applicant: Applicant, spots: list[Spot]) -> None:
        hold(self._room, spots)
        self._promises.note_released(applicant, [spot.node for spot in spots])
        by_name = {spot.tenant.name: spot for spot in spots}
        if not applicant.mark and applicant.forming:
            applicant.mark = mark_for(applicant.replica, [p.clique for p in applicant.forming], self._random)
        for party in applicant.parties:
            for pod in party.waiting:
                if (spot := by_name.get(pod.name)) and party.clique.live:
                    marks = {
                        labels.RESERVED_NODE: spot.node,
                        labels.RELEASED_AT: timestamp(self._now),
                        labels.RELEASE: applicant.mark if party.is_forming else None,
                    }
                    lift = gates.lift_gate(party.clique.live, pod)
                    spec = lift.body["spec"] | (
                        {"affinity": affinity} if (affinity := steering(spot)) else {}
                    )
                    self._plan.add(replace(lift, body={"metadata": {"annotations": marks}, "spec": spec}))
                    party.placed.append(pod)
                    party.nodes.append(spot.node)
            party.waiting = [pod for pod in party.waiting if pod.name not in by_name]


def _lacks_minimum(applicant: Applicant) -> bool:
    return any(party.missing for party in applicant.forming)


def _released(applicant: Applicant) -> Wait | None:
    unbound = [pod for party in applicant.parties for pod in party.placed if pod.is_steered or pod.held]
    if not unbound or _lacks_minimum(applicant):
        return None
    message = "is released, and kube-scheduler has yet to bind it"
    if left := sorted({what for pod in unbound for what in seat_of(pod).tenant.needs.unmodelled}):
        message += f"; the choice of node is left to it, because Grove does not model {' or '.join(left)}"
    return Wait(RELEASED, message)
