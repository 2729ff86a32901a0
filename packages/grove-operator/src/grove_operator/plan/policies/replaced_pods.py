"""What becomes of a pod that has been replaced and still exists.

A terminating pod is a ready endpoint of the headless Service, and on a dead node it terminates for good. Its host name
would have two addresses, so the pod loses one of the labels that the Service selects.

A Failed pod with `restartPolicy: Never` stays for a minute, because controllers such as Dynamo's failover act on it.

Such a Failed pod goes sooner if its clique is recreated, suspended or scaled to 0, or if a quota on `count/pods`
needs its place.
"""

import math

from grove_api import kinds, labels
from grove_operator.model.actions import Action, Cause, Patch, Plan
from grove_operator.model.cache import CLIQUE
from grove_operator.model.records import Pod, PodClique
from grove_operator.model.times import timestamp
from grove_operator.plan.children.pods import DesiredPods
from grove_operator.plan.disruption.gate import Reason, delete_pod
from grove_operator.plan.layout.replica import Replica
from grove_operator.runtime.json_types import Json

_FAILED_POD_SECONDS = 60.0

_QUICK_EXIT_SECONDS = 3.0
"""Most deleted pods are gone within this time, which saves the write. A successor needs as long to get an address."""


def plan_terminating_pods(plan: Plan, replica: Replica, live: PodClique, now: float) -> None:
    """Takes replaced pods out of the headless Service, including those of earlier PodCliques of this name."""
    pods = replica.cache.pods.find(CLIQUE, (live.namespace, live.name))
    # Kubernetes leaves a finished pod out of a Service by itself.
    terminating = [pod for pod in pods if pod.terminating and pod.is_in_service and not pod.finished]
    successors = (
        {pod.index: pod for pod in pods if pod.active and pod.owner == live.uid} if terminating else {}
    )
    for pod in terminating:
        due = _leaves_service_at(pod, successors.get(pod.index), now)
        if now >= due:
            plan.add(_leave_service(live, pod, {}))
        elif due < math.inf:
            plan.requeue_at(due)


def delete_or_keep(replica: Replica, desired: DesiredPods, pod: Pod, now: float) -> Action:
    """Returns the delete of a pod that its clique does not need, or the patch that has a Failed pod stay for now."""
    if pod.phase == "Failed" and pod.never_restarts and _has_room_for_failed_pods(replica, desired):
        patch = _leave_service(desired.live, pod, {"annotations": {labels.REPLACED_AT: timestamp(now)}})
        # If the cluster refuses the patch or drops the annotation, nothing would ever end the pod's stay.
        if pod.is_in_service and not replica.state.is_failing(patch.scope):
            return patch
    return delete_pod(desired.live, pod, Reason.NOT_DESIRED)


def plan_kept_pods(plan: Plan, replica: Replica, desired: DesiredPods, now: float) -> None:
    """Deletes a clique's Failed pods that have stayed for long enough."""
    for pod in replica.cache.pods_of(desired.live):
        if pod.replaced_at and not pod.terminating:
            due = pod.replaced_at + _FAILED_POD_SECONDS + 1  # The stored time is rounded down.
            if now < due and _has_room_for_failed_pods(replica, desired):
                plan.requeue_at(due)
            else:
                plan.add(delete_pod(desired.live, pod, Reason.NOT_DESIRED))


def _leaves_service_at(pod: Pod, successor: Pod | None, now: float) -> float:
    """Returns when a terminating pod leaves the Service.

    While no pod with its host name can start, it keeps that name through its grace period, to finish its requests.
    """
    if successor is None or successor.gated:
        return pod.grace_ends_at + _QUICK_EXIT_SECONDS
    return now if successor.has_started else min(successor.created + _QUICK_EXIT_SECONDS, pod.grace_ends_at)


def _has_room_for_failed_pods(replica: Replica, desired: DesiredPods) -> bool:
    """Says whether the clique may keep its Failed pods for now.

    An idle clique has no pods at all. A quota on `count/pods`, unlike one on `pods`, counts Failed pods too.
    """
    scope = desired.create_cause.scope(f"{desired.live.name}-")
    failure = replica.state.failures.get(scope.subject, {}).get(scope)
    return desired.clique.size > 0 and not (failure and "count/pods" in failure.description)


def _leave_service(live: PodClique, pod: Pod, metadata: Json) -> Patch:
    """Returns the patch that removes the label of the set replica.

    The Service's other labels stay, because the operator watches pods by one, and users find them by the other.
    """
    removed = dict.fromkeys((labels.SET_REPLICA_INDEX, labels.SET_REPLICA_LEADER))
    body = {"metadata": metadata | {"labels": removed}}
    return Patch(resource=kinds.POD, cause=Cause(live, "ERR_LABEL_POD"), record=pod, body=body)
