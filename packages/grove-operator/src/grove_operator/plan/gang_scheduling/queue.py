"""One pass down the line of waiting gangs: each is released, taken back, or told why it waits."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from random import Random

from grove_api import labels
from grove_operator.model.actions import BATCH, Blocked, Patch, Plan
from grove_operator.model.capacity import (
    BACKING_OFF,
    IN_LINE,
    NO_ROOM,
    NOT_READY,
    RELEASED,
    Capacity,
    Wait,
    Waits,
)
from grove_operator.model.records import Object, Pod
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.times import timestamp
from grove_operator.plan.children import gates
from grove_operator.plan.children.optional_kinds import is_served
from grove_operator.plan.gang_scheduling import retries
from grove_operator.plan.gang_scheduling.containment import contained
from grove_operator.plan.gang_scheduling.forming import mark_for
from grove_operator.plan.gang_scheduling.marks import Mark
from grove_operator.plan.gang_scheduling.pending_gangs import Applicant, Party, applicants, seat_of
from grove_operator.plan.gang_scheduling.requests import request_for
from grove_operator.plan.gang_scheduling.reservations import Promises, Seniority, hold
from grove_operator.scheduling.cluster_snapshot import Room
from grove_operator.scheduling.fit import Placement, Spot, place
from grove_operator.scheduling.fit_errors import Shortfall
from grove_operator.scheduling.pod_info import Needs
from grove_operator.scheduling.requests import Request, shape
from grove_operator.scheduling.steering import steering

_LARGEST_BATCH = 4 * BATCH
_PAUSE_AFTER_ERROR = 15.0

# Every change of free room changes the numbers of every waiting gang, and each costs a few status writes.
_REWORDED_AT_ONCE = 16
_REWORDING_PAUSE = 2.0


def plan_gang_scheduling(
    plan: Plan, snapshot: Snapshot, capacity: Capacity, now: float, random: Random
) -> None:
    unknown = [kind for kind in capacity.stores() if not is_served(plan, snapshot, kind)]
    problem = next(filter(None, map(snapshot.cache.served.get, unknown)), "")
    if unknown and not problem:
        return
    waits: Waits = {}
    with capacity.room.trial():
        line = _Line(plan, snapshot, capacity.room, now, random)
        for applicant in applicants(plan, snapshot, now):
            key = applicant.live.namespace, applicant.live.name
            wait = capacity.waits.get(key)
            if problem:
                wait = Wait(NOT_READY, f"cannot be admitted: {problem}")
            elif line.writes < _LARGEST_BATCH:
                wait = line.serve(applicant)
            if wait:
                waits[key] = wait
    if any(isinstance(action, Blocked) for action in plan.actions):
        plan.requeue_at(now + _PAUSE_AFTER_ERROR)  # What mends it may be no event that admission is told of.
    plan.waits = _to_show(plan, capacity.waits, waits, now)


def _to_show(plan: Plan, shown: Waits, waits: Waits, now: float) -> Waits:
    kept = {key: wait for key, wait in shown.items() if key in waits and waits[key].reason == wait.reason}
    outdated = (key for key, wait in kept.items() if wait != waits[key])
    reworded = list(islice(outdated, _REWORDED_AT_ONCE))
    if next(outdated, None):
        plan.requeue_at(now + _REWORDING_PAUSE)
    for key in reworded:
        del kept[key]
    return kept | {key: wait for key, wait in waits.items() if key not in kept}


class _Line:
    def __init__(self, plan: Plan, snapshot: Snapshot, room: Room, now: float, random: Random) -> None:
        self._plan, self._room, self._now, self._random = plan, room, now, random
        self._seniority, self._promises = Seniority(plan, snapshot, room), Promises(plan, snapshot, room)
        self._refusals: dict[Hashable, Wait] = {}
        """Room only shrinks during a pass, so what failed once fails again."""
        self.writes = 0

    def serve(self, applicant: Applicant) -> Wait | None:
        wait: Wait | None = Wait(NOT_READY, "cannot be admitted: see its set's status.lastErrors")
        before = len(self._plan.actions)
        with contained(self._plan, applicant.live):
            wait = self._serve(applicant)
            if not applicant.is_retried:
                retries.close_retry(self._plan, applicant)
        # Many bad gangs must not fill the batch, or those behind them would never be served.
        self.writes += sum(not isinstance(action, Blocked) for action in self._plan.actions[before:])
        return wait

    def _serve(self, applicant: Applicant) -> Wait | None:
        plan, now = self._plan, self._now
        if (
            retries.resume_retry(plan, applicant, now)
            or retries.retry_unbound(plan, applicant, now)
            or retries.retry_refused(plan, applicant, now)
        ):
            return Wait(BACKING_OFF, "was not bound where it was steered, so its pods are made anew")
        due = retries.backs_off_until(applicant.live)
        if now < due:
            plan.requeue_at(due)
            if _lacks_minimum(applicant):
                retries.retry_incomplete(plan, applicant, now)
            return Wait(
                BACKING_OFF, f"was not bound where it was steered; the next try is at {timestamp(due)}"
            )
        # What the gang needs in order to go on serving comes before the cliques that join it.
        for party in applicant.parties if _lacks_minimum(applicant) else ():
            if party.waiting and party.missing and not party.is_forming:
                self._release_what_fits(applicant, party)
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
        mark = mark_for(applicant.replica, [party.clique for party in forming], self._random)
        self._release(applicant, verdict, mark)
        return None

    def _release_what_fits(self, applicant: Applicant, party: Party) -> Wait | None:
        alike: dict[Needs, list[Pod]] = {}
        for pod in party.waiting:
            alike.setdefault(seat_of(pod).tenant.needs, []).append(pod)
        # Pods beyond the minimum follow once that is bound. If they could stand in for it, an unbound pod of the
        # minimum would be no proof that the gang has never run.
        admit = self._reserve if party.is_forming else self._release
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
                    admit(applicant, verdict)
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
        avoid = applicant.live.status.refused_nodes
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

    def _release(self, applicant: Applicant, spots: list[Spot], mark: Mark | None = None) -> None:
        by_name = {spot.tenant.name: spot for spot in spots}
        # Made in full first, so that an exception cannot leave half a release in the plan.
        lifts = [
            _lift(party.clique.live, pod, by_name[pod.name], mark, self._now)
            for party in applicant.parties
            for pod in party.waiting
            if pod.name in by_name and party.clique.live
        ]
        self._reserve(applicant, spots)
        self._plan.add(*lifts)

    def _reserve(self, applicant: Applicant, spots: list[Spot]) -> None:
        """For the rest of this pass."""
        self._promises.note_released(applicant, [spot.node for spot in spots])
        hold(self._room, spots)
        nodes = {spot.tenant.name: spot.node for spot in spots}
        for party in applicant.parties:
            seated = [pod for pod in party.waiting if pod.name in nodes]
            party.placed += seated
            party.nodes += (nodes[pod.name] for pod in seated)
            party.waiting = [pod for pod in party.waiting if pod.name not in nodes]


def _lift(clique: Object, pod: Pod, spot: Spot, mark: Mark | None, now: float) -> Patch:
    annotations = {
        labels.RESERVED_NODE: spot.node,
        labels.RELEASED_AT: timestamp(now),
        labels.RELEASE: str(mark) if mark else None,
    }
    lift = gates.lift_gate(clique, pod)
    spec = lift.body["spec"] | ({"affinity": affinity} if (affinity := steering(spot)) else {})
    return replace(lift, body={"metadata": {"annotations": annotations}, "spec": spec})


def _lacks_minimum(applicant: Applicant) -> bool:
    return any(party.missing for party in applicant.forming)


def _released(applicant: Applicant) -> Wait | None:
    unbound = [
        pod for party in applicant.parties for pod in party.placed if pod.is_steered or pod.has_our_gate
    ]
    if not unbound or _lacks_minimum(applicant):
        return None
    message = "is released, and kube-scheduler has yet to bind it"
    if left := sorted({what for pod in unbound for what in seat_of(pod).tenant.needs.unmodelled}):
        message += f"; the choice of node is left to it, because Grove does not model {' or '.join(left)}"
    return Wait(RELEASED, message)
