"""Keeps a clique's pods in step with their Workloads: ungated while those are admitted, and deleted once not."""

from collections.abc import Sequence

from grove_api import kinds
from grove_operator.backends.quota import QuotaBackend
from grove_operator.model.actions import Cause, Patch, Plan
from grove_operator.model.records import Pod
from grove_operator.plan.disruption.gate import preempt
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.replica import Replica


def plan_admitted_pods(
    plan: Plan, replica: Replica, quota: QuotaBackend, cliques: Sequence[Clique], now: float
) -> None:
    """Lifts Kueue's gates from the pods that are admitted, and preempts those whose Workload has lost its admission."""
    store, victims = replica.cache.workloads, list[tuple[Pod, str]]()
    for clique in cliques:
        for pod in active_pods(replica, clique):
            if (
                not (clique.live and pod.queueing)
                or (pod.namespace, pod.queueing.workload) in store.unreadable
            ):
                continue
            name = pod.queueing.workload
            workload = store.get(pod.namespace, name)
            if workload is None or not workload.is_admitted:
                why = (workload and workload.message) or "it has been deleted or deactivated"
                victims.append((pod, f"Kueue has evicted the Workload {name}: {why}"))
            elif gates := quota.gates_to_lift(workload.fields, pod.queueing.pod_set, pod.queueing.gates):
                body = {"spec": {"schedulingGates": [{"$patch": "delete", "name": gate} for gate in gates]}}
                cause = Cause(clique.live, "ERR_REMOVE_POD_SCHEDULING_GATE")
                plan.add(Patch(resource=kinds.POD, cause=cause, record=pod, body=body, strategic=True))
    plan.add(*preempt(replica.snapshot, victims, now))
