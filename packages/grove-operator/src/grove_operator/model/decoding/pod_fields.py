"""The fields of a stored pod that the operator reads."""

from datetime import datetime

import msgspec

from grove_operator.model.decoding.metadata import Metadata, Wire


class _Named(Wire):
    name: str


class _SecretSource(Wire):
    secret_name: str = ""


class _Volume(Wire):
    secret: _SecretSource | None = None


class _Container(Wire):
    resources: msgspec.Raw = msgspec.Raw()


class _InitContainer(Wire):
    name: str
    resources: msgspec.Raw = msgspec.Raw()
    restart_policy: str = ""
    args: tuple[str, ...] = ()


class _Claim(Wire):
    resource_claim_name: str = ""
    resource_claim_template_name: str = ""


class _ReadinessGate(Wire):
    condition_type: str


class PodSpec(Wire):
    readiness_gates: tuple[_ReadinessGate, ...] = ()
    resource_claims: tuple[_Claim, ...] = ()
    containers: tuple[_Container, ...] = ()
    init_containers: tuple[_InitContainer, ...] = ()
    hostname: str = ""
    subdomain: str = ""
    restart_policy: str = ""
    node_name: str = ""
    priority: int = 0
    priority_class_name: str = ""
    preemption_policy: str = ""
    scheduling_gates: tuple[_Named, ...] = ()
    volumes: tuple[_Volume, ...] = ()


class Condition(Wire):
    type: str
    status: str
    last_transition_time: datetime | None = None
    last_probe_time: datetime | None = None
    reason: str = ""
    message: str = ""


class _Detail(Wire):
    reason: str = ""
    message: str = ""
    exit_code: int = 0
    started_at: datetime | None = None
    finished_at: datetime | None = None


class _State(Wire):
    waiting: _Detail | None = None
    running: _Detail | None = None
    terminated: _Detail | None = None


class Container(Wire):
    name: str
    image: str = ""
    ready: bool = False
    started: bool | None = None
    restart_count: int = 0
    state: _State | None = None
    last_state: _State | None = None


class PodStatus(Wire):
    phase: str = ""
    nominated_node_name: str = ""
    reason: str = ""
    conditions: tuple[Condition, ...] = ()
    container_statuses: tuple[Container, ...] = ()
    init_container_statuses: tuple[Container, ...] = ()


class StoredPod(Wire):
    metadata: Metadata
    spec: PodSpec
    status: PodStatus = msgspec.field(default_factory=PodStatus)
