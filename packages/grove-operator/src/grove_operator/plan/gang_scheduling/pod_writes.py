"""The writes that gang scheduling makes to a gated pod: its nomination, its mark as Unschedulable, and its gate."""

from dataclasses import replace

from grove_api import kinds, labels
from grove_operator.model.actions import Cause, Patch
from grove_operator.model.capacity import Room
from grove_operator.model.records import Object, Pod
from grove_operator.model.times import timestamp
from grove_operator.plan.children import gates
from grove_operator.plan.disruption.placeholders import nomination
from grove_operator.runtime.json_types import Json
from grove_operator.scheduling.fit import AssumedPod
from grove_operator.scheduling.steering import narrowed_affinity


def nominate(clique: Object, pod: Pod, node: str, now: float) -> Patch:
    """Returns the patch that nominates a pod for a node, or for none. It also removes a mark."""
    return _status(clique, pod, nomination(node, now))


def mark_unschedulable(clique: Object, pod: Pod, message: str) -> Patch:
    """Returns the patch that shows a pod to node autoscalers, which go by this reason and skip nominated pods."""
    condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
    return _status(clique, pod, {"status": {"nominatedNodeName": None, "conditions": [condition]}})


def ungate(clique: Object, pod: Pod, assumed: AssumedPod, room: Room, now: float) -> Patch:
    """Returns the patch that lifts a pod's gate, keeps it in its required domain, and notes where it is counted."""
    annotations = {labels.RESERVED_NODE: assumed.node, labels.RELEASED_AT: timestamp(now)}
    lift = gates.lift_gate(clique, pod)
    spec = lift.body["spec"] | ({"affinity": affinity} if (affinity := narrowed_affinity(assumed)) else {})
    return replace(lift, body={"metadata": {"annotations": annotations}, "spec": spec}, room=room)


def _status(clique: Object, pod: Pod, body: Json) -> Patch:
    # The precondition keeps this from undoing what kube-scheduler has said of a pod that is no longer gated.
    return Patch(
        resource=kinds.POD,
        cause=Cause(clique, "ERR_UPDATE_POD_STATUS"),
        record=pod,
        body=body,
        subresource="status",
        strategic=True,
        require_version=True,
    )
