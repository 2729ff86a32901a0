"""From the API server's JSON to records, skipping without a copy all that the plan does not read."""

import math
from collections.abc import Callable
from datetime import datetime
from functools import partial
from sys import intern
from typing import Any
from weakref import WeakValueDictionary

import msgspec
from msgspec import Raw, Struct

from grove_api import labels
from grove_operator.backends import BACKENDS
from grove_operator.placement.nodes import decode_node
from grove_operator.placement.tenants import decode_tenant
from grove_operator.plan import kinds
from grove_operator.plan.records import WAITER, Object, OtherPod, Pod, PodCliqueSet, Seat
from grove_operator.plan.template import Json, Template, TemplateError, read_template
from grove_operator.plan.times import moment_of
from grove_operator.runtime.resources import Resource

OLD_TOKEN_SUFFIX = "-initc-sa-token-secret"

Decoder = Callable[[bytes | Raw], Any]


class _Wire(Struct, rename="camel", gc=False):
    pass


class _Owner(_Wire):
    kind: str
    name: str
    uid: str
    controller: bool = False


class _Metadata(_Wire):
    name: str
    uid: str
    resource_version: str
    namespace: str = ""
    generation: int = 0
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    finalizers: tuple[str, ...] = ()
    owner_references: tuple[_Owner, ...] = ()


class _Named(_Wire):
    name: str


class _SecretSource(_Wire):
    secret_name: str = ""


class _Volume(_Wire):
    secret: _SecretSource | None = None


class _InitContainer(_Wire):
    name: str
    args: tuple[str, ...] = ()


class _Claim(_Wire):
    resource_claim_name: str = ""
    resource_claim_template_name: str = ""


class _PodSpec(_Wire):
    resource_claims: tuple[_Claim, ...] = ()
    init_containers: tuple[_InitContainer, ...] = ()
    hostname: str = ""
    node_name: str = ""
    priority: int = 0
    scheduling_gates: tuple[_Named, ...] = ()
    volumes: tuple[_Volume, ...] = ()


class _Condition(_Wire):
    type: str
    status: str
    last_transition_time: datetime | None = None
    reason: str = ""
    message: str = ""


class _Detail(_Wire):
    reason: str = ""
    message: str = ""
    exit_code: int = 0
    finished_at: datetime | None = None


class _State(_Wire):
    waiting: _Detail | None = None
    terminated: _Detail | None = None


class _Container(_Wire):
    name: str
    image: str = ""
    ready: bool = False
    started: bool | None = None
    restart_count: int = 0
    state: _State | None = None
    last_state: _State | None = None


class _PodStatus(_Wire):
    phase: str = ""
    nominated_node_name: str = ""
    reason: str = ""
    conditions: tuple[_Condition, ...] = ()
    container_statuses: tuple[_Container, ...] = ()
    init_container_statuses: tuple[_Container, ...] = ()


class _Pod(_Wire):
    metadata: _Metadata
    spec: _PodSpec
    status: _PodStatus = msgspec.field(default_factory=_PodStatus)


class _SharedJson(dict[str, Any]):
    """A dictionary that can be held weakly."""


_decode_pod = msgspec.json.Decoder(_Pod).decode
_decode_metadata = msgspec.json.Decoder(_Metadata).decode
_split = msgspec.json.Decoder(dict[str, Raw]).decode
_parse = msgspec.json.decode

_GROUP_ANNOTATIONS = [backend.group_annotation for backend in BACKENDS.values() if backend.group_annotation]
_KEPT_FIELDS = ("spec", "rules", "subjects", "automountServiceAccountToken", "revision")

# Thousands of cliques have one pod spec, and a set's every status change brings its template again.
_pod_specs: WeakValueDictionary[bytes, _SharedJson] = WeakValueDictionary()
_templates: WeakValueDictionary[bytes, Template] = WeakValueDictionary()


def decoder(resource: Resource, *, with_seats: bool = False) -> Decoder:
    own: dict[Resource, Decoder] = {
        kinds.POD: partial(_pod, with_seats),
        kinds.OTHER_POD: _other_pod,
        kinds.NODE: decode_node,
        kinds.SET: _set,
    }
    return own.get(resource) or partial(_object, resource)


def _identity(resource: Resource, metadata: _Metadata) -> Json:
    owner = next((owner for owner in metadata.owner_references if owner.controller), None)
    return {
        "namespace": intern(metadata.namespace),
        "name": metadata.name,
        "uid": metadata.uid,
        "version": int(metadata.resource_version),
        "terminating": metadata.deletion_timestamp is not None,
        "is_watched": resource in kinds.WATCHED_WHOLE
        or metadata.labels.get(labels.MANAGED_BY) == labels.OPERATOR,
        "owner": intern(owner.uid) if owner else "",
        "owner_name": intern(owner.name) if owner else "",
    }


def _number(text: str, default: int = -1) -> int:
    return int(text) if len(text) < 11 and text.isascii() and text.isdigit() else default


def _common(resource: Resource, parts: dict[str, Raw]) -> Json:
    metadata = _decode_metadata(parts["metadata"])
    identity = _identity(resource, metadata)
    # Labels can be edited and names cannot, so an object's place is read from its name.
    prefix = identity["owner_name"] + "-"
    index = (
        _number(metadata.name[len(prefix) :].partition("-")[0]) if metadata.name.startswith(prefix) else -1
    )
    has_status = (resource in kinds.WITH_OUR_STATUS or resource is kinds.BUDGET) and "status" in parts
    return identity | {
        "index": index,
        "resource": resource,
        "generation": metadata.generation,
        "created": _seconds(metadata.creation_timestamp),
        "labels": {intern(key): intern(value) for key, value in metadata.labels.items()},
        "annotations": metadata.annotations,
        "finalizers": metadata.finalizers,
        "owner_kind": next((intern(o.kind) for o in metadata.owner_references if o.controller), ""),
        "finalizing": identity["terminating"],
        "status": (_parse(parts["status"]) or {}) if has_status else {},
    }


def _object(resource: Resource, data: bytes | Raw) -> Object:
    parts = _split(data)
    if resource is kinds.CLIQUE:
        spec = _split(parts["spec"]).items()
        fields: Json = {"spec": {k: _shared(raw) if k == "podSpec" else _parse(raw) for k, raw in spec}}
    elif resource is kinds.CLAIM:
        fields = {}
    elif resource is kinds.SECRET:
        fields = {"hasToken": bool((_parse(parts.get("data", b"{}")) or {}).get("token"))}
    else:
        fields = {key: _parse(parts[key]) for key in _KEPT_FIELDS if key in parts}
    return Object(**_common(resource, parts), fields=fields)


def _shared(raw: Raw) -> Json:
    key = bytes(raw)
    value = _pod_specs.get(key)
    if value is None:
        value = _pod_specs[key] = _SharedJson(_parse(key))
    return value


def _set(data: bytes | Raw) -> PodCliqueSet:
    parts = _split(data)
    spec = _split(parts.get("spec", b"{}"))
    key = bytes(spec.pop("template", b"{}"))
    template, problem = _templates.get(key), ""
    if template is None:
        try:
            template = _templates[key] = read_template(_parse(key))
        except TemplateError as error:
            problem = str(error)
    fields = {"spec": {name: _parse(raw) for name, raw in spec.items()}}
    return PodCliqueSet(**_common(kinds.SET, parts), fields=fields, template=template, problem=problem)


def _pod(with_seat: bool, data: bytes | Raw) -> Pod:
    pod = _decode_pod(data)
    metadata, spec, status = pod.metadata, pod.spec, pod.status
    readiness = next((c for c in status.conditions if c.type == "Ready" and c.status == "True"), None)
    ready, awaits = readiness is not None, _awaits(spec, status)
    claims = tuple(
        intern(c.resource_claim_name or c.resource_claim_template_name) for c in spec.resource_claims
    )
    mounts_old_token = any(v.secret and v.secret.secret_name.endswith(OLD_TOKEN_SUFFIX) for v in spec.volumes)
    held = any(gate.name == labels.SCHEDULING_GATE for gate in spec.scheduling_gates)
    reserved = "" if held else metadata.annotations.get(labels.RESERVED_NODE, "")
    restarted = [c for c in status.container_statuses + status.init_container_statuses if c.restart_count]
    return Pod(
        **_identity(kinds.POD, metadata),
        index=_number(spec.hostname.rpartition("-")[2]),
        created=_seconds(metadata.creation_timestamp),
        gone_at=_seconds(metadata.deletion_timestamp) or math.inf,
        clique=intern(metadata.labels.get(labels.CLIQUE, "")),
        spare=labels.SPARE in metadata.labels,
        gang=intern(metadata.labels.get(labels.POD_GANG, "")),
        template_hash=intern(metadata.labels.get(labels.POD_TEMPLATE_HASH, "")),
        group_index=_number(metadata.labels.get(labels.GROUP_POD_INDEX, "")),
        attempt=_number(metadata.annotations.get(labels.ATTEMPT, ""), 0),
        phase=intern(status.phase),
        held=held,
        has_foreign_gate=len(spec.scheduling_gates) > held,
        is_steered=bool(reserved) and not spec.node_name,
        seat=_seat(pod, data, reserved) if with_seat else None,
        gated=bool(spec.scheduling_gates),
        scheduled=bool(spec.node_name),
        lacks_room=not spec.node_name and _refusal(status) is not None,
        ready=ready,
        ready_since=_seconds(readiness.last_transition_time) if readiness else 0.0,
        restarts=sum([container.restart_count for container in restarted]),
        restarted_at=max(map(_last_end, restarted), default=0.0),
        is_evicted=any(c.reason == "EvictionByEvictionAPI" for c in status.conditions),
        is_uncounted=labels.UNCOUNTED in metadata.labels,
        awaits=awaits,
        unhealthy=not ready and _has_failed(status),
        trouble="" if ready else intern(_trouble(spec, status) or _waiting(spec, awaits)),
        scheduler_group=intern(next(filter(None, map(metadata.annotations.get, _GROUP_ANNOTATIONS)), "")),
        claims=claims,
        mounts_old_token=mounts_old_token,
        user_of=_place(metadata) if claims or mounts_old_token else None,
    )


def _other_pod(data: bytes | Raw) -> OtherPod:
    pod = _decode_pod(data)
    metadata = pod.metadata
    return OtherPod(
        namespace=intern(metadata.namespace),
        name=metadata.name,
        uid=metadata.uid,
        version=int(metadata.resource_version),
        seat=_seat(pod, data, "") if _taken_node(pod, "") else None,
    )


def _taken_node(pod: _Pod, reserved: str) -> str:
    if pod.status.phase in ("Failed", "Succeeded"):
        return ""
    return intern(pod.spec.node_name or pod.status.nominated_node_name or reserved)


def _seat(pod: _Pod, data: bytes | Raw, reserved: str) -> Seat:
    marks = pod.metadata.annotations if reserved else {}
    try:
        released_at = moment_of(marks[labels.RELEASED_AT]) if reserved else 0.0
    except (KeyError, ValueError):
        released_at = _seconds(pod.metadata.creation_timestamp)
    return Seat(
        tenant=decode_tenant(data),
        node=_taken_node(pod, reserved),
        priority=pod.spec.priority,
        is_nominated=bool(pod.status.nominated_node_name),
        released_at=released_at,
        release=intern(marks.get(labels.RELEASE, "")),
    )


def _place(metadata: _Metadata) -> tuple[str, int]:
    return intern(metadata.labels.get(labels.PART_OF, "")), _number(
        metadata.labels.get(labels.SET_REPLICA_INDEX, "")
    )


def _seconds(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0.0


def _awaits(spec: _PodSpec, status: _PodStatus) -> tuple[tuple[str, int], ...]:
    if (
        status.phase not in ("", "Pending")
        or not spec.init_containers
        or spec.init_containers[-1].name != WAITER
    ):
        return ()
    if any(c.name == WAITER and c.ready for c in status.init_container_statuses):
        return ()
    pairs = (arg.removeprefix("--podcliques=").rpartition(":") for arg in spec.init_containers[-1].args)
    return tuple((name, _number(count, 0)) for name, _, count in pairs)


def _waiting(spec: _PodSpec, awaits: tuple[tuple[str, int], ...]) -> str:
    names = [name for name, _ in awaits[:3]]
    return f"starts only after {', '.join(names)}" if names and spec.node_name else ""


def _refusal(status: _PodStatus) -> _Condition | None:
    return next(
        (c for c in status.conditions if c.type == "PodScheduled" and c.reason == "Unschedulable"), None
    )


def _last_exit(container: _Container) -> int:
    return (
        container.last_state.terminated.exit_code
        if container.last_state and container.last_state.terminated
        else 0
    )


def _last_end(container: _Container) -> float:
    ending = container.last_state and container.last_state.terminated
    return _seconds(ending.finished_at) if ending else 0.0


def _has_failed(status: _PodStatus) -> bool:
    crashed = any(map(_last_exit, status.init_container_statuses + status.container_statuses))
    return crashed or any(
        container.started and not container.ready for container in status.container_statuses
    )


def _trouble(spec: _PodSpec, status: _PodStatus) -> str:
    """Worded so that it stays the same while a kubelet retries: each change costs a status write."""
    if status.phase in ("Failed", "Succeeded"):
        return f"ended ({status.reason or status.phase}) and is replaced after a back-off; see its logs"
    if foreign := [gate.name for gate in spec.scheduling_gates if gate.name != labels.SCHEDULING_GATE]:
        return f"waits for the controller of the scheduling gate {foreign[0]} to lift it"
    if refusal := _refusal(status):
        return f"fits no node ({refusal.message[:500].rstrip('.')}); add room or relax its requirements"
    containers = status.init_container_statuses + status.container_statuses
    return next(filter(None, map(_container_trouble, containers)), "")


def _container_trouble(container: _Container) -> str:
    waiting = container.state.waiting if container.state else None
    if container.ready:
        return ""
    if waiting and "Image" in waiting.reason:
        return f"cannot pull {container.image}; check the image name and the pull secrets"
    if code := _last_exit(container):
        return f"has a container, {container.name}, that exited with code {code}; see its logs"
    if waiting and waiting.reason.endswith("Error"):
        return f"cannot start its container {container.name} ({waiting.message[:500]})"
    return ""
