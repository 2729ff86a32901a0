"""Placeholder pods, which keep the room of a pod from before its deletion until its successor is nominated.

kube-scheduler counts a nominated pod as if it were on its node, even while it is gated. A successor cannot do that job
from the start: its PodClique or its quota may be free only once the old pod is gone, and by then a queued pod has the
room. A placeholder never runs. It is in the operator's namespace, so that it needs none of the user's quota.
"""

from collections.abc import Sequence

from grove_api import kinds, labels
from grove_operator.model.actions import Cause, Reserve
from grove_operator.model.capacity import IN_LINE, NO_ROOM, node_of, reserved_for
from grove_operator.model.records import Pod, PodCliqueSet, ReservedFor, SchedulingInfo
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.times import timestamp
from grove_operator.plan.layout.components import Gang
from grove_operator.plan.layout.gang_assignment import BASE_ENTRY
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import uses_gang_scheduling
from grove_operator.runtime.json_types import Json
from grove_operator.scheduling.amounts import is_device
from grove_operator.scheduling.pod_info import PodInfo
from grove_operator.scheduling.requests import Request
from grove_operator.scheduling.tightness import is_tight

_CLIQUE_LABEL = "placeholder"
"""The operator watches pods by their clique's label. No PodClique can have this name, which lacks an index."""


def keep_room(replica: Replica, pods: Sequence[Pod], now: float) -> dict[str, Reserve]:
    """Returns, by UID, the writes that keep the room of pods which are about to be deleted and replaced.

    Pods without devices get none where nobody waits for room and there is plenty.
    """
    snapshot, capacity = replica.snapshot, replica.snapshot.capacity
    placed = [(pod, pod.scheduling) for pod in pods if pod.scheduling and node_of(pod) and not pod.is_surge]
    if not (capacity and snapshot.own_namespace and placed):
        return {}
    name = placed[0][0].gang
    if not uses_gang_scheduling(replica, Gang(name, [], replica.live_gang(name), BASE_ENTRY)):
        return {}
    request = Request(tuple(scheduling.info for _, scheduling in placed))
    if not (
        any(map(has_devices, request.pods)) or is_contested(snapshot) or is_tight(capacity.cluster, request)
    ):
        return {}
    return {
        pod.uid: reserve(snapshot, replica.pcs, reserved_for(pod), scheduling, now, is_optional=True)
        for pod, scheduling in placed
    }


def has_devices(pod: PodInfo) -> bool:
    """Says whether the pod uses devices such as GPUs. Those are so few that one new Job can take all that are free."""
    return any(map(is_device, pod.constraints.requests))


def is_contested(snapshot: Snapshot) -> bool:
    """Says whether any pod or gang is waiting for room."""
    capacity = snapshot.capacity
    return capacity is not None and (
        bool(capacity.pending_others)
        or any(wait.reason in (NO_ROOM, IN_LINE) for wait in capacity.waits.values())
    )


def placeholder_name(pod: ReservedFor) -> str:
    return f"grove-placeholder-{pod.uid}"


def nomination(node: str, now: float) -> Json:
    """Returns the strategic patch of a gated pod's status that nominates it for a node, or for none.

    It also takes back a mark as Unschedulable. The probe time makes each such patch an update of the pod, which tells
    a kube-scheduler that has restarted of the nomination again.
    """
    condition = {
        "type": "PodScheduled",
        "status": "False",
        "reason": "SchedulingGated",
        "message": "Scheduling is blocked due to non-empty scheduling gates",
        "lastProbeTime": timestamp(now),
    }
    return {"status": {"nominatedNodeName": node or None, "conditions": [condition]}}


def reserve(
    snapshot: Snapshot,
    pcs: PodCliqueSet,
    pod: ReservedFor,
    scheduling: SchedulingInfo,
    now: float,
    *,
    is_optional: bool = False,
) -> Reserve:
    """Returns the write that creates or renews the placeholder for a pod."""
    amounts = {
        resource: f"{amount}m" if resource == "cpu" else str(amount)
        for resource, amount in scheduling.info.constraints.requests.items()
        if resource != "pods"
    }
    container = {
        "name": "placeholder",
        "image": snapshot.waiter_image or "grove-initc",
        "resources": {"requests": amounts, "limits": amounts},
        # This passes the `restricted` Pod Security level.
        "securityContext": {
            "runAsNonRoot": True,
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    }
    metadata = {
        "name": placeholder_name(pod),
        "labels": {labels.CLIQUE: _CLIQUE_LABEL},
        "annotations": {labels.RESERVED_FOR: "/".join(map(str, pod))},
    }
    spec = {
        "containers": [container],
        "schedulingGates": [{"name": "grove.io/placeholder"}],
        "automountServiceAccountToken": False,
    } | ({"priorityClassName": scheduling.priority_class} if scheduling.priority_class else {})
    return Reserve(
        resource=kinds.POD,
        cause=Cause(pcs, "ERR_RESERVE_ROOM", "RoomReserve", reports_only_failure=True),
        body={"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec},
        nomination=nomination(scheduling.node, now),
        is_optional=is_optional,
    )
