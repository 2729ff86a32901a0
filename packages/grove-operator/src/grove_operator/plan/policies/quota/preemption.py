"""Pods that have never run give their quota back when that lets something more urgent start.

A gang that has never been placed gives way to any replacement and, if it cannot be completed, to another new gang.
The pods of a running clique that are above its minimum and have no node give way to a replacement that a minimum
needs.
"""

import math
from collections.abc import Collection

from grove_operator.model.actions import Plan
from grove_operator.model.cache import REPLICA
from grove_operator.model.keys import Key
from grove_operator.model.quota_queue import Demand, QuotaQueue, Urgency
from grove_operator.model.quotas import times
from grove_operator.model.records import Pod, PodClique
from grove_operator.plan.disruption.gate import Reason, delete_pod
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import active_pods, health_of, pods_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.policies.quota.needs import CliqueNeed

PREEMPT_AFTER_SECONDS = 5.0
"""A quota's status lags behind the pods, so a shortage has to last this long before any pod is deleted for it."""


def offer_unused(
    plan: Plan,
    replica: Replica,
    key: Key,
    queue: QuotaQueue,
    demand: Demand,
    gangs: list[Gang],
    parts: list[CliqueNeed],
    now: float,
    *,
    has_run: bool,
) -> None:
    """Notes in `demand` the quota that the key could give back, and deletes those pods if the queue has chosen them."""
    before = queue.demands.get(key) or Demand()
    is_short = any(part.waits_for_minimum(replica) for part in parts)
    demand.preemptible_for = Urgency.RESTART if has_run else Urgency.NEW if is_short else Urgency.REPLACEMENT
    is_victim = key in queue.victims and demand.preemptible_for == before.preemptible_for
    # A gang of which a pod is Ready may have run without a record of that, unless it has never had all of its pods.
    is_unrecorded = (
        not has_run
        and not _was_never_whole(replica, gangs)
        and any(health_of(replica, part.clique).ready for part in parts)
    )
    is_active = is_ending = False
    for part in () if is_unrecorded else parts:
        if live := part.clique.live:
            pods = (
                _unbound_extras(replica, part.clique)
                if has_run
                else _unfinished(pods_of(replica, part.clique))
            )
            demand.preemptible += times(part.usage, len(pods))
            is_ending = is_ending or any(pod.terminating for pod in pods)
            is_active = is_active or any(pod.active for pod in pods)
            if is_victim:
                _preempt(plan, demand, part, live, pods)
    if is_victim and (is_active or is_ending):
        demand.preemptible, demand.preempted_until = (
            demand.preemptible | before.preemptible,
            math.inf,
        )
    elif not is_active and now < (until := before.preempted_until):
        # Until the quotas show what it has given back, no other key has to give the same again.
        demand.preemptible = before.preemptible
        demand.preempted_until = until if is_ending else min(until, now + PREEMPT_AFTER_SECONDS)
        plan.requeue_at(None if is_ending else demand.preempted_until)


def _preempt(plan: Plan, demand: Demand, part: CliqueNeed, live: PodClique, pods: list[Pod]) -> None:
    plan.add(*(delete_pod(live, pod, Reason.NEVER_RAN) for pod in pods if pod.active))
    if part.pods and part.pods.new and demand.preemptible_for is not Urgency.RESTART:
        part.pods.new = {}


def _unfinished(pods: Collection[Pod]) -> list[Pod]:
    return [pod for pod in pods if not pod.finished]


def _unbound_extras(replica: Replica, clique: Clique) -> list[Pod]:
    """Returns the pods without a node that a clique has above its minimum."""
    pods = active_pods(replica, clique)
    unbound = sorted((pod for pod in pods if not pod.scheduled), key=lambda pod: -pod.index)
    return unbound[: max(0, len(pods) - clique.needed)]


def _was_never_whole(replica: Replica, gangs: list[Gang]) -> bool:
    """Says whether the statuses prove that these gangs have always lacked pods, and no other relies on them."""
    if not all(gang.live and gang.live.status.condition("Initialized").status == "False" for gang in gangs):
        return False
    others = replica.cache.gangs.find(REPLICA, (replica.pcs.uid, replica.index))
    return gangs[0].is_scaled or not any(other.status.last_scheduled for other in others)
