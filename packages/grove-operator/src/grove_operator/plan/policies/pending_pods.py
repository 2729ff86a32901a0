"""Finds the pods that wait for another scheduler in the wrong PodGroup or topology domain."""

from collections.abc import Mapping

from grove_operator.model.actions import Plan
from grove_operator.model.records import Pod
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.pod_groups import pods_to_regroup
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.required_domain import is_tied_to_old_domain
from grove_operator.plan.layout.scheduler import scheduler_of


def misdirected_pods(
    plan: Plan, replica: Replica, clique: Clique, gangs: Mapping[str, Gang], pods: list[Pod], now: float
) -> list[Pod]:
    """Returns those of the clique's `pods` that have no node, and have to be created again."""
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
