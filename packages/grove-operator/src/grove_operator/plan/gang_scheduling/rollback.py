"""Rolls back a placement that kube-scheduler has not bound. A gate cannot be put back, so the pods are deleted.

The first to go is a pod that is unbound, on condition that it still is. A finalizer keeps that pod as proof until the
record says RollingBack. So wherever the operator dies, its successor knows whether the gang can have run.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

from msgspec import structs

from grove_api import kinds, labels
from grove_operator.model.actions import Action, Cause, Event, Patch, Plan
from grove_operator.model.cache import WITH_PLACEMENT_FINALIZER
from grove_operator.model.capacity import Capacity
from grove_operator.model.records import Pod, PodGang, as_subject
from grove_operator.model.recreate_backoff import RECREATE_BACKOFF
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import RESERVED, ROLLING_BACK, PlacementRecord
from grove_operator.model.times import parse_time, timestamp
from grove_operator.plan.disruption import gate
from grove_operator.plan.disruption.gate import Reason
from grove_operator.plan.gang_scheduling.pending_gangs import PendingGang, scheduling_of
from grove_operator.plan.gang_scheduling.placement import settled_record, unbound_pods, write_record
from grove_operator.plan.gang_scheduling.volumes import is_provisioning
from grove_operator.plan.layout.health import health_of

RETRIED = "PlacementRetried"

_MOST_REFUSED_NODES = 64
_REFUSED_SECONDS = 600.0
_TIMEOUTS_WITHOUT_VERDICT = 10
"""kube-scheduler may be behind, or waiting for the victims of a preemption of its own."""
_PROVISIONING_SECONDS = 3600.0
_COLLECTOR_PAUSE = 5.0
"""The garbage collector may orphan a pod instead of deleting it, and gang scheduling is not told of that."""


def backs_off_until(gang: PodGang) -> float:
    """Returns the earliest time for the gang's next placement."""
    if not gang.status.last_placement_retry:
        return -math.inf
    return parse_time(gang.status.last_placement_retry) + RECREATE_BACKOFF.delay(
        gang.status.placement_retries
    )


def refused_nodes(gang: PodGang, now: float) -> Collection[str]:
    """Returns the nodes that have lately not taken the gang's pods."""
    return gang.status.refused_nodes if now < refused_until(gang) else ()


def refused_until(gang: PodGang) -> float:
    last = gang.status.last_placement_retry
    return parse_time(last) + _REFUSED_SECONDS if last else -math.inf


def plan_rollback(
    plan: Plan, capacity: Capacity, pending: PendingGang, now: float, *, is_stuck: bool
) -> bool:
    """Takes the next step of the gang's rollback if one is due, and returns whether it is being rolled back.

    `is_stuck` says that the placement has pods whose gates cannot be lifted now.
    """
    replica, live, record = pending.replica, pending.live, pending.record
    if record is None:
        stored = live.placement
        # A placement that a scale-in has completed must not come to look unbound again.
        if stored and stored.phase == RESERVED and unbound_pods(replica, stored):
            plan.add(write_record(live, settled_record(replica, pending.gang)))
        return False
    pods = {name: replica.cache.pods.get(live.namespace, name) for name in record.pods}
    active = [pod for pod in pods.values() if pod and pod.active]
    if record.phase == ROLLING_BACK:
        plan.add(*(_delete(pending, pod) for pod in active), None if active else write_record(live, None))
        return True
    names = unbound_pods(replica, record)
    if gone := [name for name in names if _has_gone_unbound(capacity, live, name, pods[name])]:
        # If every pod goes, as in an update, then nothing has failed and nothing is left to delete. A rollback would
        # only cost their successors the room.
        why = f"pod {gone[0]} was deleted or refused before it was bound"
        is_ours = any((pod := pods[name]) and pod.has_placement_finalizer for name in gone)
        if is_ours or not all(_goes_with_its_clique(pending, pod) for pod in active):
            plan.add(_begin(live, record, why, [], now))
        elif active:
            plan.requeue_at(now + _COLLECTOR_PAUSE)
        else:
            plan.add(write_record(live, None))
        return True
    unbound = [pod for pod in active if not pod.scheduled and (is_stuck or not pod.has_our_gate)]
    last_lift = max([parse_time(record.reserved_at), *(scheduling_of(pod).ungated_at for pod in active)])
    last_binding = max((pod.bound_at for pod in active), default=0.0)
    deadlines = {pod.uid: _deadline(capacity, pending, pod, last_lift, last_binding) for pod in unbound}
    overdue = sorted(
        (p for p in unbound if now >= deadlines[p.uid]), key=lambda p: not p.has_placement_finalizer
    )
    if not overdue:
        plan.requeue_at(min(deadlines.values(), default=None))
        return False
    first = overdue[0]
    finalizer = _finalizer(first, {"finalizers": [labels.PLACEMENT_FINALIZER]})
    if not first.has_placement_finalizer and not replica.state.is_failing(finalizer.scope):
        plan.add(finalizer)
        return True
    why = (
        f"pod {first.name} {first.problem or ('is still gated' if first.gated else 'was not bound in time')}"
    )
    begin = _begin(live, record, why, [pod.expected_node for pod in overdue], now)
    plan.add(replace(_delete(pending, first, require_version=True), then=(begin,)))
    return True


def remove_finalizers(plan: Plan, snapshot: Snapshot, rolling_back: Collection[tuple[str, str]]) -> None:
    """Removes the finalizer from every pod that is not needed as proof. `rolling_back` are the gangs of this pass."""
    for pod in snapshot.cache.pods.find(WITH_PLACEMENT_FINALIZER, True):
        gang = snapshot.cache.gangs.get(pod.namespace, pod.gang)
        record = gang.placement if gang and (pod.namespace, pod.gang) in rolling_back else None
        if pod.scheduled or not (record and record.phase == RESERVED and pod.name in record.pods):
            plan.add(_finalizer(pod, {"$deleteFromPrimitiveList/finalizers": [labels.PLACEMENT_FINALIZER]}))


def delete_stranded_pods(plan: Plan, pending: PendingGang, now: float) -> None:
    """Deletes the ungated pods outside any placement that are better off gated again. They have never run.

    Either no pod of their clique is bound although it needs several, or they are pinned to a full node. Stored pods can
    be, although no new one is.
    """
    for pod in _stranded(pending):
        due = scheduling_of(pod).ungated_at + 1 + _timeout(pending)
        if now >= due:
            plan.add(_delete(pending, pod, require_version=True))
        else:
            plan.requeue_at(due)


def _stranded(pending: PendingGang) -> Iterator[Pod]:
    for group in (each for each in pending.pod_groups if each.is_running):
        is_alone = group.clique.needed > 1 and not health_of(pending.replica, group.clique).scheduled
        for pod in group.placed:
            if pod.expected_node and pod.is_unschedulable and not scheduling_of(pod).is_nominated:
                terms = scheduling_of(pod).info.constraints.node_terms or ()
                fields = (each for term in terms for each in term.match_fields if each.operator == "In")
                if is_alone or any(each.values == (pod.expected_node,) for each in fields):
                    yield pod


def _has_gone_unbound(capacity: Capacity, gang: PodGang, name: str, pod: Pod | None) -> bool:
    return (gang.namespace, name) in capacity.deleted_unbound or (
        pod is not None and pod.terminating and pod.has_placement_finalizer
    )


def _goes_with_its_clique(pending: PendingGang, pod: Pod) -> bool:
    """Says whether the pod's PodClique is deleted or being recreated, so that the pod is likely to be deleted too."""
    clique = pending.replica.cache.cliques.get(pod.namespace, pod.owner_name)
    if clique is None or clique.uid != pod.owner or clique.terminating:
        return bool(pod.owner)  # A pod that was orphaned stays.
    return any(each.marked_for_deletion and each.name == clique.name for each in pending.gang.cliques)


def _timeout(pending: PendingGang) -> float:
    return pending.replica.snapshot.config.scheduler.bind_timeout


def _deadline(
    capacity: Capacity, pending: PendingGang, pod: Pod, last_lift: float, last_binding: float
) -> float:
    """Returns when an unbound pod is overdue, given when a pod of its placement was last ungated, and last bound.

    Ungating and binding a gang of thousands takes many minutes. While that goes on, a pod that kube-scheduler has not
    looked at is only waiting its turn.
    """
    scheduling, timeout = scheduling_of(pod), _timeout(pending)
    began = last_lift + 1  # Stored times are rounded down.
    if is_provisioning(capacity, scheduling.info):
        return began + max(timeout, _PROVISIONING_SECONDS)
    if pod.gated or (pod.is_unschedulable and not scheduling.is_nominated):
        return began + timeout
    return max(began, last_binding + 1) + timeout * _TIMEOUTS_WITHOUT_VERDICT


def _begin(gang: PodGang, record: PlacementRecord, why: str, nodes: list[str], now: float) -> Patch:
    """Returns the one write that decides a rollback and counts it."""
    refused = dict.fromkeys([*filter(None, nodes), *refused_nodes(gang, now)])
    counted = {
        "placementRetries": record.attempt,
        "lastPlacementRetry": timestamp(math.ceil(now)),
        "refusedNodes": list(refused)[:_MOST_REFUSED_NODES] or None,
    }
    patch = write_record(gang, structs.replace(record, phase=ROLLING_BACK), counted)
    return replace(
        patch, event=Event(RETRIED, f"{len(record.pods)} of its pods are recreated, because {why}")
    )


def _delete(pending: PendingGang, pod: Pod, *, require_version: bool = False) -> Action:
    subject = pending.replica.cache.cliques.get(pod.namespace, pod.owner_name) or pending.live
    cause = Cause(subject, "ERR_DELETE_POD", "PodDelete")
    return gate.delete(pod, Reason.NEVER_RAN, cause, require_version=require_version)


def _finalizer(pod: Pod, metadata: dict[str, list[str]]) -> Patch:
    cause = Cause(as_subject(pod), "ERR_PLACEMENT_FINALIZER")
    return Patch(resource=kinds.POD, cause=cause, record=pod, body={"metadata": metadata}, strategic=True)
