"""Finds the pods that can never start as they are, and so have to be created again."""

import math
from collections.abc import Mapping

from grove_operator.model.actions import Plan
from grove_operator.model.records import Pod
from grove_operator.model.times import parse_time
from grove_operator.plan.children import start_order
from grove_operator.plan.children.claims import (
    has_outdated_claim,
)
from grove_operator.plan.children.pod_manifest import (
    names_own_priority,
)
from grove_operator.plan.layout.anchor_shares import gang_of_pod
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.pod_groups import pods_to_regroup
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.required_domain import is_tied_to_old_domain
from grove_operator.plan.layout.scheduler import priority_class_of, scheduler_of, uses_gang_scheduling


def misdirected_pods(
    plan: Plan, replica: Replica, clique: Clique, gangs: Mapping[str, Gang], pods: list[Pod], now: float
) -> list[Pod]:
    """Returns the `pods` that wait for another scheduler in the wrong PodGroup or topology domain."""
    pending = [pod for pod in pods if pod.scheduler_group and not pod.scheduled]
    found = []
    for gang in (gangs[name] for name in sorted({pod.gang for pod in pending}) if name in gangs):
        backend = scheduler_of(replica, gang).backend
        share = next((each for each in gang.cliques if each.name == clique.name), clique)
        regrouped, due = pods_to_regroup(replica, gang, backend, share)
        if now < due:
            plan.requeue_at(due)
        leaving = {pod.uid for pod in regrouped if now >= due}
        own = [pod for pod in pending if pod.gang == gang.name]
        examples = {pod.required_domain: pod for pod in own}
        old = {
            name
            for name, pod in examples.items()
            if is_tied_to_old_domain(replica, gang, backend, share, pod)
        }
        found += [pod for pod in own if pod.uid in leaving or pod.required_domain in old]
    return found


REPORT_TIMEOUT_SECONDS = 600.0
"""A pod that tolerates everything can be bound to a dead node. It stays there, and looks as if it loaded."""


def stuck_pods(
    replica: Replica, clique: Clique, gangs: Mapping[str, Gang], pods: list[Pod], now: float
) -> list[Pod]:
    """Returns the pods that can never start because of an immutable part of their spec, such as their node."""
    stuck = [
        pod
        for pod in pods
        if pod.awaits
        and (gang := gangs.get(gang_of_pod(replica, clique, pod)))
        and start_order.waits_in_vain(replica, gang, clique, pod)
    ]
    stuck += [
        pod for pod in pods if pod.claims and not pod.is_reported and has_outdated_claim(replica, clique, pod)
    ]
    stuck += [pod for pod in pods if now >= pod.unreported_since + REPORT_TIMEOUT_SECONDS]
    if clique.group and replica.assignment.is_default:
        # Its replica has moved to another gang. A pod names its gang to its waiter and to other schedulers too.
        stuck += [pod for pod in pods if not pod.scheduled and pod.gang not in ("", clique.gang)]
    stuck += _without_priority(replica, clique, pods)
    if replica.snapshot.capacity is None:
        # Gang scheduling may have narrowed their affinity, and has since been switched off.
        stuck += [pod for pod in pods if pod.expected_node and pod.is_unschedulable]
    return list({pod.uid: pod for pod in stuck}.values())


def _without_priority(replica: Replica, clique: Clique, pods: list[Pod]) -> list[Pod]:
    """Returns the gated pods that cannot preempt because they lack the PriorityClass that a new pod would get.

    They were created before that class existed, or before an update raised the priority. They come back with their own
    revision, so this uses nothing of the update's budget. A later pod is left, since it would come back the same.
    """
    capacity = replica.snapshot.capacity
    if capacity is None or clique.live is None or names_own_priority(clique.live.spec["podSpec"]):
        return []
    gated = [pod for pod in pods if pod.has_our_gate]
    hashes = {pod.template_hash for pod in gated}
    names = {each: priority_class_of(replica, clique.template, each) for each in hashes}
    progress = replica.pcs.status.update_progress if replica.pcs.is_updating else None
    edited_at = (
        parse_time(progress.update_started_at) if progress and progress.update_started_at else -math.inf
    )
    older = [
        pod
        for pod in gated
        if (found := capacity.priority_classes.get("", names[pod.template_hash]))
        and pod.scheduling
        and pod.scheduling.priority_class != found.name
        and (
            pod.created <= found.created + 1
            or (pod.created < edited_at and pod.scheduling.priority < found.value)
        )
    ]
    if not older:
        return []
    gang = Gang(clique.gang, [clique], replica.live_gang(clique.gang), clique.entry)
    return older if uses_gang_scheduling(replica, gang) else []
