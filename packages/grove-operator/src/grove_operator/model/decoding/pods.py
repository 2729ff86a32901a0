"""Decodes our own pods and, for gang scheduling, those of other workloads."""

import math
from sys import intern

import msgspec
from msgspec import Raw

from grove_api import kinds, labels
from grove_operator.backends import BACKENDS, kai, kueue
from grove_operator.model.decoding.metadata import Metadata, deletion_cost, identity_of, number, seconds
from grove_operator.model.decoding.pod_fields import StoredPod
from grove_operator.model.decoding.pod_gpus import gpus_of
from grove_operator.model.decoding.pod_problems import (
    awaited_cliques,
    has_failed,
    has_failed_waiter,
    is_before_waiter,
    last_end,
    problem_of,
    refusal_of,
    start_order_problem,
)
from grove_operator.model.records import (
    OLD_TOKEN_SUFFIX,
    PREEMPTED,
    OtherPod,
    Pod,
    Queueing,
    ReservedFor,
    Restart,
    SchedulingInfo,
)
from grove_operator.model.times import parse_time
from grove_operator.scheduling.pod_info import decode_pod_info

_parse = msgspec.json.Decoder(StoredPod).decode
_NOT_REJECTED = ("", "DeadlineExceeded", "Terminated")
_GROUP_ANNOTATIONS = [backend.group_annotation for backend in BACKENDS.values() if backend.group_annotation]


def decode_pod(for_gangs: bool, data: bytes | Raw) -> Pod:
    pod = _parse(data)
    metadata, spec, status = pod.metadata, pod.spec, pod.status
    readiness = next((c for c in status.conditions if c.type == "Ready"), None)
    ready, awaits = readiness is not None and readiness.status == "True", awaited_cliques(spec, status)
    changed_at = seconds(readiness.last_transition_time) if readiness else 0.0
    claims = tuple(
        intern(c.resource_claim_name or c.resource_claim_template_name) for c in spec.resource_claims
    )
    mounts_old_token = any(v.secret and v.secret.secret_name.endswith(OLD_TOKEN_SUFFIX) for v in spec.volumes)
    has_our_gate = any(gate.name == labels.SCHEDULING_GATE for gate in spec.scheduling_gates)
    reserved = "" if has_our_gate else metadata.annotations.get(labels.RESERVED_NODE, "")
    restarted = [c for c in status.container_statuses + status.init_container_statuses if c.restart_count]
    gates = {
        gate.condition_type: next((c.status for c in status.conditions if c.type == gate.condition_type), "")
        for gate in spec.readiness_gates
    }
    bound_at = _bound_at(pod) if spec.node_name else 0.0
    return Pod(
        **identity_of(kinds.POD, metadata),
        index=number(spec.hostname.rpartition("-")[2]),
        created=seconds(metadata.creation_timestamp),
        grace_ends_at=seconds(metadata.deletion_timestamp) or math.inf,
        clique=intern(metadata.labels.get(labels.CLIQUE, "")),
        is_surge=labels.SPARE in metadata.labels,
        gang=intern(metadata.labels.get(labels.POD_GANG, "")),
        template_hash=intern(metadata.labels.get(labels.POD_TEMPLATE_HASH, "")),
        group_index=number(metadata.labels.get(labels.GROUP_POD_INDEX, "")),
        attempt=number(metadata.annotations.get(labels.ATTEMPT, ""), 0),
        phase=intern(status.phase),
        has_our_gate=has_our_gate,
        has_foreign_gate=len(spec.scheduling_gates) > has_our_gate,
        expected_node="" if spec.node_name else reserved,
        scheduling=_scheduling_info(pod, data, reserved) if for_gangs else None,
        gated=bool(spec.scheduling_gates),
        scheduled=bool(spec.node_name),
        is_unschedulable=not spec.node_name and not spec.scheduling_gates and refusal_of(status) is not None,
        ready=ready,
        ready_since=changed_at if ready else 0.0,
        unready_since=0.0 if ready else changed_at or seconds(metadata.creation_timestamp),
        has_started=ready or any(c.started or c.restart_count for c in status.container_statuses),
        restarts=tuple(Restart(intern(each.name), each.restart_count, last_end(each)) for each in restarted),
        is_evicted=status.reason == "Evicted"
        or any(c.type == "DisruptionTarget" and c.status == "True" for c in status.conditions),
        is_uncounted=labels.UNCOUNTED in metadata.labels,
        deletion_cost=deletion_cost(metadata.annotations),
        awaits=awaits,
        is_before_waiter=bool(awaits) and is_before_waiter(spec, status),
        has_failed_waiter=not ready and has_failed_waiter(status),
        unhealthy=not ready and has_failed(status),
        was_ready=ready or changed_at > _running_since(pod),
        problem="" if ready else intern(problem_of(spec, status) or start_order_problem(spec, awaits)),
        scheduler_group=intern(next(filter(None, map(metadata.annotations.get, _GROUP_ANNOTATIONS)), "")),
        claims=claims,
        mounts_old_token=mounts_old_token,
        user_of=_set_replica_of(pod) if claims or mounts_old_token else None,
        node=intern(spec.node_name),
        bound_at=bound_at,
        set_name=intern(metadata.labels.get(labels.PART_OF, "")),
        gpus=gpus_of(spec),
        required_domain="" if spec.node_name else metadata.annotations.get(labels.REQUIRED_DOMAIN, ""),
        has_routing_revision=labels.ROUTING_REVISION in metadata.labels,
        replica_gate=gates.get(labels.REPLICA_READY),
        awaits_readiness_gate=bool(gates) and not ready and _awaits_gates(pod, gates),
        is_in_service=labels.SET_REPLICA_INDEX in metadata.labels,
        leader_of=spec.subdomain if labels.SET_REPLICA_LEADER in metadata.labels else "",
        is_reported=readiness is not None,
        unreported_since=math.inf if readiness or not bound_at else bound_at,
        never_restarts=spec.restart_policy == "Never",
        replaced_at=_replaced_at(metadata) if status.phase == "Failed" else 0.0,
        has_placement_finalizer=labels.PLACEMENT_FINALIZER in metadata.finalizers,
        subgroup=intern(metadata.labels.get(kai.SUBGROUP, "")),
        queueing=_queueing(pod) if kueue.GROUP_NAME in metadata.labels else None,
        reserved_for=_reserved_for(pod),
    )


def decode_other_pod(data: bytes | Raw) -> OtherPod:
    pod = _parse(data)
    metadata, spec = pod.metadata, pod.spec
    is_pending = not spec.node_name and not spec.scheduling_gates and pod.status.phase in ("", "Pending")
    return OtherPod(
        namespace=intern(metadata.namespace),
        name=metadata.name,
        uid=metadata.uid,
        version=int(metadata.resource_version),
        terminating=metadata.deletion_timestamp is not None,
        owner="",
        owner_name="",
        is_watched=True,
        index=-1,
        scheduling=_scheduling_info(pod, data, "") if is_pending or _taken_node(pod, "") else None,
        scheduled=bool(spec.node_name),
        grace_ends_at=seconds(metadata.deletion_timestamp) or math.inf,
    )


def _awaits_gates(pod: StoredPod, gates: dict[str, str]) -> bool:
    """Says whether only readiness gates keep the pod from being Ready.

    A pod on a dead node is not Ready either while its containers seem to be, but then no gate is the reason.
    """
    conditions = {each.type: each for each in pod.status.conditions}
    containers, readiness = conditions.get("ContainersReady"), conditions.get("Ready")
    if containers is None or containers.status != "True":
        return False
    reason = readiness.reason if readiness else ""
    return reason == "ReadinessGatesNotReady" or (not reason and set(gates.values()) != {"True"})


def _queueing(pod: StoredPod) -> Queueing:
    metadata = pod.metadata
    return Queueing(
        intern(metadata.labels[kueue.GROUP_NAME]),
        intern(metadata.annotations.get(kueue.ROLE, "")),
        tuple(gate.name for gate in pod.spec.scheduling_gates if gate.name.startswith(kueue.PREFIX)),
        is_managed=kueue.MANAGED in metadata.labels or kueue.MANAGED in metadata.finalizers,
    )


def _reserved_for(pod: StoredPod) -> ReservedFor | None:
    parts = pod.metadata.annotations.get(labels.RESERVED_FOR, "").split("/")
    if (
        len(parts) != len(ReservedFor._fields)
        or pod.metadata.owner_references
        or not pod.spec.scheduling_gates
    ):
        return None
    namespace, set_name, clique, index, name, uid = parts
    return ReservedFor(namespace, set_name, clique, number(index), name, uid)


def _bound_at(pod: StoredPod) -> float:
    """Returns when the pod was bound. It is 0 if no condition says so."""
    times = (
        c.last_transition_time
        for c in pod.status.conditions
        if (c.type, c.status) == ("PodScheduled", "True")
    )
    return seconds(next(times, None))


def _running_since(pod: StoredPod) -> float:
    """Returns when the first of the pod's running containers started. It is infinite if none is running."""
    running = (each.state.running for each in pod.status.container_statuses if each.state)
    return min((seconds(each.started_at) for each in running if each and each.started_at), default=math.inf)


def _taken_node(pod: StoredPod, reserved: str) -> str:
    if pod.status.phase in ("Failed", "Succeeded"):
        return ""
    # Once kube-scheduler has refused the pod, the node that we had in mind says nothing any more.
    return intern(
        pod.spec.node_name or pod.status.nominated_node_name or ("" if refusal_of(pod.status) else reserved)
    )


def _scheduling_info(pod: StoredPod, data: bytes | Raw, reserved: str) -> SchedulingInfo:
    metadata, spec, status = pod.metadata, pod.spec, pod.status
    try:
        ungated_at = parse_time(metadata.annotations[labels.RELEASED_AT]) if reserved else 0.0
    except (KeyError, ValueError):
        ungated_at = seconds(metadata.creation_timestamp)
    own = (
        next((c for c in status.conditions if c.type == "PodScheduled"), None)
        if spec.scheduling_gates
        else None
    )
    return SchedulingInfo(
        info=decode_pod_info(data),
        node=_taken_node(pod, "" if spec.scheduling_gates else reserved),
        priority=spec.priority,
        priority_class=intern(spec.priority_class_name),
        may_preempt=spec.preemption_policy != "Never",
        is_preemptible=not any(owner.kind in ("DaemonSet", "Node") for owner in metadata.owner_references),
        is_preempted=any(
            (c.type, c.status, c.reason) == ("DisruptionTarget", "True", PREEMPTED) for c in status.conditions
        ),
        # A kubelet gives a reason to the pod as a whole only if it rejects it, or stops it after it has started.
        is_rejected=status.phase == "Failed" and status.reason not in _NOT_REJECTED and not _has_run(pod),
        is_nominated=bool(status.nominated_node_name) and not spec.node_name,
        nominated_at=seconds(own.last_probe_time) if own else 0.0,
        mark=intern(own.message) if own and own.reason == "Unschedulable" else "",
        ungated_at=ungated_at,
    )


def _has_run(pod: StoredPod) -> bool:
    states = (each.state for each in pod.status.container_statuses if each.state)
    return any(state.running or (state.terminated and state.terminated.started_at) for state in states)


def _set_replica_of(pod: StoredPod) -> tuple[str, int]:
    """Returns the pod's set and set replica. A replaced pod has no label for the latter, so its subdomain is read."""
    index = pod.spec.subdomain.rpartition("-")[2]
    return intern(pod.metadata.labels.get(labels.PART_OF, "")), number(index)


def _replaced_at(metadata: Metadata) -> float:
    try:
        return parse_time(metadata.annotations[labels.REPLACED_AT])
    except (KeyError, ValueError):
        return 0.0
