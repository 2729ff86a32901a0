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
from grove_operator.plan.gang_scheduling.pending_gangs import (
    PendingGang,
    PodGroup,
    pending_gangs,
    scheduling_of,
)
from grove_operator.plan.gang_scheduling.requests import request_for
from grove_operator.plan.gang_scheduling.reservations import Holds, ReplicaDomains, hold
from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.fit import AssumedPod, Placement, place
from grove_operator.scheduling.fit_errors import FitError
from grove_operator.scheduling.pod_info import Constraints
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
    with capacity.cluster.trial():
        line = _Line(plan, snapshot, capacity.cluster, now, random)
        for pending in pending_gangs(plan, snapshot, now):
            key = pending.live.namespace, pending.live.name
            wait = capacity.waits.get(key)
            if problem:
                wait = Wait(NOT_READY, f"cannot be admitted: {problem}")
            elif line.writes < _LARGEST_BATCH:
                wait = line.serve(pending)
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
    def __init__(
        self, plan: Plan, snapshot: Snapshot, cluster: ClusterSnapshot, now: float, random: Random
    ) -> None:
        self._plan, self._cluster, self._now, self._random = plan, cluster, now, random
        self._seniority, self._promises = (
            Holds(plan, snapshot, cluster),
            ReplicaDomains(plan, snapshot, cluster),
        )
        self._refusals: dict[Hashable, Wait] = {}
        """Room only shrinks during a pass, so what failed once fails again."""
        self.writes = 0

    def serve(self, pending: PendingGang) -> Wait | None:
        wait: Wait | None = Wait(NOT_READY, "cannot be admitted: see its set's status.lastErrors")
        before = len(self._plan.actions)
        with contained(self._plan, pending.live):
            wait = self._serve(pending)
            if not pending.is_retried:
                retries.close_retry(self._plan, pending)
        # Many bad gangs must not fill the batch, or those behind them would never be served.
        self.writes += sum(not isinstance(action, Blocked) for action in self._plan.actions[before:])
        return wait

    def _serve(self, pending: PendingGang) -> Wait | None:
        plan, now = self._plan, self._now
        if (
            retries.resume_retry(plan, pending, now)
            or retries.retry_unbound(plan, pending, now)
            or retries.retry_refused(plan, pending, now)
        ):
            return Wait(BACKING_OFF, "was not bound where it was steered, so its pods are made anew")
        due = retries.backs_off_until(pending.live)
        if now < due:
            plan.requeue_at(due)
            if _lacks_minimum(pending):
                retries.retry_incomplete(plan, pending, now)
            return Wait(
                BACKING_OFF, f"was not bound where it was steered; the next try is at {timestamp(due)}"
            )
        # What the gang needs in order to go on serving comes before the cliques that join it.
        for pod_group in pending.pod_groups if _lacks_minimum(pending) else ():
            if pod_group.waiting and pod_group.missing and not pod_group.is_forming:
                self._release_what_fits(pending, pod_group)
        wait = self._release_minimum(pending)
        is_held = _lacks_minimum(pending)
        if is_held and retries.retry_incomplete(plan, pending, now):
            return wait
        # Replacements come before pods beyond a minimum.
        for pod_group in sorted(pending.pod_groups, key=lambda pod_group: not pod_group.missing):
            if pod_group.waiting and not (pod_group.is_forming and is_held):
                refusal = self._release_what_fits(pending, pod_group)
                wait = wait or refusal
        return wait or _released(pending)

    def _release_minimum(self, pending: PendingGang) -> Wait | None:
        forming = pending.forming
        if not _lacks_minimum(pending) or any(
            len(pod_group.waiting) < pod_group.missing for pod_group in forming
        ):
            return None
        chosen = {pod_group.clique.name: pod_group.waiting[: pod_group.missing] for pod_group in forming}
        verdict = self._decide(pending, chosen, is_vital=True)
        if isinstance(verdict, Wait):
            return verdict
        mark = mark_for(pending.replica, [pod_group.clique for pod_group in forming], self._random)
        self._release(pending, verdict, mark)
        return None

    def _release_what_fits(self, pending: PendingGang, pod_group: PodGroup) -> Wait | None:
        alike: dict[Constraints, list[Pod]] = {}
        for pod in pod_group.waiting:
            alike.setdefault(scheduling_of(pod).info.constraints, []).append(pod)
        # Pods beyond the minimum follow once that is bound. If they could stand in for it, an unbound pod of the
        # minimum would be no proof that the gang has never run.
        admit = self._reserve if pod_group.is_forming else self._release
        refusal = None
        for pods in alike.values():
            # One pod tells whether any fits. The rest is tried whole, and then by halves.
            size = 1
            while pods and size:
                verdict = self._decide(
                    pending,
                    {pod_group.clique.name: pods[:size]},
                    is_vital=size == 1 and pod_group.missing > 0,
                )
                if isinstance(verdict, Wait):
                    refusal, size = verdict if size == 1 else refusal, min(size, len(pods)) // 2
                else:
                    admit(pending, verdict)
                    del pods[:size]
                    size = size if size > 1 else min(len(pods), _LARGEST_BATCH)
        return refusal

    def _decide(
        self, pending: PendingGang, chosen: Mapping[str, Sequence[Pod]], *, is_vital: bool
    ) -> list[AssumedPod] | Wait:
        anchors = self._promises.anchors(pending.replica)
        request = request_for(pending, chosen, anchors)
        yields = not pending.has_served and not any(pod_group.placed for pod_group in pending.pod_groups)
        key = shape(request, self._cluster), yields
        if key in self._refusals:
            return self._refusals[key]
        avoid = pending.live.status.refused_nodes
        verdict = place(self._cluster, request, avoid=avoid)
        if isinstance(verdict, FitError):
            if is_vital:
                self._seniority.note_passed(pending, request)
            return self._refusals.setdefault(key, Wait(NO_ROOM, f"{verdict.message}; {verdict.remedy}"))
        if not yields:
            return verdict.pods
        kept = self._seniority.kept()
        promised = [] if anchors else self._promises.pods()
        older = [assumed for _, pods in kept for assumed in pods]
        for held in ([*older, *promised], older) if promised else (older,):
            if pods := self._beside(held, request, avoid) if held else verdict.pods:
                return pods
        first = kept[0][0].live
        message = f"waits in line: the free room is kept for the gang {first.namespace}/{first.name}"
        return self._refusals.setdefault(key, Wait(IN_LINE, message))

    def _beside(self, held: list[AssumedPod], request: Request, avoid: Sequence[str]) -> list[AssumedPod]:
        with self._cluster.trial():
            hold(self._cluster, held)
            verdict = place(self._cluster, request, avoid=avoid)
        return verdict.pods if isinstance(verdict, Placement) else []

    def _release(self, pending: PendingGang, pods: list[AssumedPod], mark: Mark | None = None) -> None:
        by_name = {assumed.info.name: assumed for assumed in pods}
        # Made in full first, so that an exception cannot leave half a release in the plan.
        lifts = [
            _lift(pod_group.clique.live, pod, by_name[pod.name], mark, self._now)
            for pod_group in pending.pod_groups
            for pod in pod_group.waiting
            if pod.name in by_name and pod_group.clique.live
        ]
        self._reserve(pending, pods)
        self._plan.add(*lifts)

    def _reserve(self, pending: PendingGang, pods: list[AssumedPod]) -> None:
        """For the rest of this pass."""
        self._promises.note_released(pending, [assumed.node for assumed in pods])
        hold(self._cluster, pods)
        nodes = {assumed.info.name: assumed.node for assumed in pods}
        for pod_group in pending.pod_groups:
            seated = [pod for pod in pod_group.waiting if pod.name in nodes]
            pod_group.placed += seated
            pod_group.nodes += (nodes[pod.name] for pod in seated)
            pod_group.waiting = [pod for pod in pod_group.waiting if pod.name not in nodes]


def _lift(clique: Object, pod: Pod, assumed: AssumedPod, mark: Mark | None, now: float) -> Patch:
    annotations = {
        labels.RESERVED_NODE: assumed.node,
        labels.RELEASED_AT: timestamp(now),
        labels.RELEASE: str(mark) if mark else None,
    }
    lift = gates.lift_gate(clique, pod)
    spec = lift.body["spec"] | ({"affinity": affinity} if (affinity := steering(assumed)) else {})
    return replace(lift, body={"metadata": {"annotations": annotations}, "spec": spec})


def _lacks_minimum(pending: PendingGang) -> bool:
    return any(pod_group.missing for pod_group in pending.forming)


def _released(pending: PendingGang) -> Wait | None:
    unbound = [
        pod
        for pod_group in pending.pod_groups
        for pod in pod_group.placed
        if pod.is_steered or pod.has_our_gate
    ]
    if not unbound or _lacks_minimum(pending):
        return None
    message = "is released, and kube-scheduler has yet to bind it"
    if left := sorted({what for pod in unbound for what in scheduling_of(pod).info.constraints.unmodelled}):
        message += f"; the choice of node is left to it, because Grove does not model {' or '.join(left)}"
    return Wait(RELEASED, message)
