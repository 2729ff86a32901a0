"""A node as the fit reads it. Nothing here changes with a heartbeat."""

from collections.abc import Mapping
from datetime import datetime
from sys import intern
from typing import NamedTuple

import msgspec
from msgspec import Raw, Struct

from grove_operator.runtime.store import Record
from grove_operator.scheduling.amounts import Quantity, amount, exact


class Taint(NamedTuple):
    key: str
    value: str = ""
    effect: str = "NoSchedule"


class Node(Record, frozen=True, kw_only=True, gc=False):
    labels: Mapping[str, str] = {}
    allocatable: Mapping[str, int] = {}
    taints: tuple[Taint, ...] = ()
    """Only those that keep pods off."""
    soft_taints: tuple[Taint, ...] = ()
    """Those with the effect PreferNoSchedule."""
    created: float = 0.0
    cordoned: bool = False
    ready: bool = True


class _Wire(Struct, rename="camel", frozen=True, gc=False):
    pass


class _Metadata(_Wire, frozen=True):
    name: str
    uid: str = ""
    resource_version: str = ""
    creation_timestamp: datetime | None = None
    deletion_timestamp: str | None = None
    labels: dict[str, str] = {}


class _Taint(_Wire, frozen=True):
    key: str = ""
    value: str = ""
    effect: str = ""


class _Spec(_Wire, frozen=True):
    unschedulable: bool = False
    taints: tuple[_Taint, ...] = ()


class _Condition(_Wire, frozen=True):
    type: str = ""
    status: str = ""


class _Status(_Wire, frozen=True):
    allocatable: dict[str, Quantity] = {}
    conditions: tuple[_Condition, ...] = ()


class _Node(_Wire, frozen=True):
    metadata: _Metadata
    spec: _Spec = _Spec()
    status: _Status = _Status()


_decode = msgspec.json.Decoder(_Node).decode


def decode_node(data: bytes | Raw) -> Node:
    node = _decode(data)
    metadata, spec, status = node.metadata, node.spec, node.status
    return Node(
        namespace="",
        name=metadata.name,
        uid=metadata.uid,
        version=int(metadata.resource_version or 0),
        terminating=metadata.deletion_timestamp is not None,
        labels={intern(key): intern(value) for key, value in metadata.labels.items()},
        allocatable={intern(name): amount(name, exact(value)) for name, value in status.allocatable.items()},
        taints=tuple(Taint(t.key, t.value, t.effect) for t in spec.taints if t.effect != "PreferNoSchedule"),
        soft_taints=tuple(
            Taint(t.key, t.value, t.effect) for t in spec.taints if t.effect == "PreferNoSchedule"
        ),
        created=metadata.creation_timestamp.timestamp() if metadata.creation_timestamp else 0.0,
        cordoned=spec.unschedulable,
        ready=any(c.type == "Ready" and c.status == "True" for c in status.conditions),
    )
