"""The objects of other owners that gang scheduling reads, besides nodes and pods, with their decoders."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Raw, Struct

from grove_api import kinds
from grove_api.kube.resource import APIResource
from grove_operator.model import watched
from grove_operator.runtime.store import Record
from grove_operator.scheduling.filters import NodeTerm, Requirement
from grove_operator.scheduling.pod_spec import LabelSelector, NodeSelector

_OF_A_CLASS = "deviceclass.resource.kubernetes.io/"


class PriorityClass(Record, frozen=True, kw_only=True, gc=False):
    value: int
    created: float


class AnyBudget(Record, frozen=True, kw_only=True, gc=False):
    """A PodDisruptionBudget of any owner."""

    selector: tuple[Requirement, ...] | None
    """None selects no pod."""
    disruptions_allowed: int
    counts_replicas: bool
    """It is a scaling group's, and so is spent once by all pods of a group replica."""


class VolumeClaim(Record, frozen=True, kw_only=True, gc=False):
    volume: str
    """The name of its PersistentVolume, once it is bound."""
    storage_class: str
    selected_node: str
    """The node for which kube-scheduler has asked to have its volume provisioned."""


class Volume(Record, frozen=True, kw_only=True, gc=False):
    node_terms: tuple[NodeTerm, ...] | None


class StorageClass(Record, frozen=True, kw_only=True, gc=False):
    waits_for_first_consumer: bool
    node_terms: tuple[NodeTerm, ...] | None


class DeviceClass(Record, frozen=True, kw_only=True, gc=False):
    resources: tuple[str, ...]
    """The extended resources by which a pod can ask for its devices."""
    selectors: str
    """Its CEL expressions, joined."""


class ResourceSlice(Record, frozen=True, kw_only=True, gc=False):
    node: str
    driver: str
    devices: int


class _Wire(Struct, rename="camel", frozen=True, gc=False):
    pass


class _Owner(_Wire, frozen=True):
    kind: str = ""


class _Metadata(_Wire, frozen=True):
    name: str
    uid: str
    resource_version: str
    namespace: str = ""
    creation_timestamp: datetime | None = None
    annotations: dict[str, str] = {}
    owner_references: tuple[_Owner, ...] = ()


class _VolumeAffinity(_Wire, frozen=True):
    required: NodeSelector = NodeSelector()


class _Expression(_Wire, frozen=True):
    expression: str = ""


class _DeviceSelector(_Wire, frozen=True):
    cel: _Expression = _Expression()


class _Spec(_Wire, frozen=True):
    """The fields of all these kinds' specs."""

    selector: LabelSelector | None = None
    volume_name: str = ""
    storage_class_name: str | None = None
    node_affinity: _VolumeAffinity = _VolumeAffinity()
    extended_resource_name: str = ""
    selectors: tuple[_DeviceSelector, ...] = ()
    node_name: str = ""
    driver: str = ""
    devices: tuple[_Wire, ...] = ()


class _Status(_Wire, frozen=True):
    phase: str = ""
    disruptions_allowed: int = 0


class _TopologyTerm(_Wire, frozen=True):
    match_label_expressions: tuple[Requirement, ...] = ()


class _Object(_Wire, frozen=True):
    metadata: _Metadata
    spec: _Spec = _Spec()
    status: _Status = _Status()
    value: int = 0
    volume_binding_mode: str = ""
    allowed_topologies: tuple[_TopologyTerm, ...] = ()


_parse = msgspec.json.Decoder(_Object).decode


def _storage_class(stored: _Object, identity: dict[str, Any]) -> StorageClass:
    terms = tuple(
        NodeTerm(tuple(Requirement(each.key, "In", each.values) for each in term.match_label_expressions))
        for term in stored.allowed_topologies
    )
    waits = stored.volume_binding_mode == "WaitForFirstConsumer"
    return StorageClass(**identity, waits_for_first_consumer=waits, node_terms=terms or None)


_BUILDERS: dict[APIResource, Callable[[_Object, dict[str, Any]], Record]] = {
    watched.PRIORITY_CLASS: lambda stored, identity: PriorityClass(
        **identity,
        value=stored.value,
        created=(time.timestamp() if (time := stored.metadata.creation_timestamp) else 0),
    ),
    watched.ANY_PDB: lambda stored, identity: AnyBudget(
        **identity,
        selector=stored.spec.selector.requirements() if stored.spec.selector else None,
        disruptions_allowed=stored.status.disruptions_allowed,
        counts_replicas=any(owner.kind == kinds.GROUP.kind for owner in stored.metadata.owner_references),
    ),
    watched.VOLUME_CLAIM: lambda stored, identity: VolumeClaim(
        **identity,
        volume=stored.spec.volume_name if stored.status.phase == "Bound" else "",
        storage_class=stored.spec.storage_class_name or "",
        selected_node=stored.metadata.annotations.get("volume.kubernetes.io/selected-node", ""),
    ),
    watched.VOLUME: lambda stored, identity: Volume(
        **identity, node_terms=stored.spec.node_affinity.required.node_selector_terms
    ),
    watched.STORAGE_CLASS: _storage_class,
    watched.DEVICE_CLASS: lambda stored, identity: DeviceClass(
        **identity,
        resources=tuple(
            filter(None, (stored.spec.extended_resource_name, _OF_A_CLASS + stored.metadata.name))
        ),
        selectors=" ".join(each.cel.expression for each in stored.spec.selectors),
    ),
    watched.RESOURCE_SLICE: lambda stored, identity: ResourceSlice(
        **identity, node=stored.spec.node_name, driver=stored.spec.driver, devices=len(stored.spec.devices)
    ),
}
KINDS = tuple(_BUILDERS)


def decode_cluster_object(resource: APIResource, data: bytes | Raw) -> Record:
    """Decodes an object of one of `KINDS`."""
    stored = _parse(data)
    metadata = stored.metadata
    identity = {"namespace": metadata.namespace, "name": metadata.name, "uid": metadata.uid}
    return _BUILDERS[resource](stored, identity | {"version": int(metadata.resource_version)})


def extended_resources(classes: list[DeviceClass], slices: list[ResourceSlice]) -> dict[str, int]:
    """Returns how many devices of each extended resource these slices of one node may serve through DRA.

    A class selects devices by CEL, which is not evaluated. It gets the devices of the driver that it names, or else of
    all drivers. That can only be too many, and kube-scheduler has the last word.
    """
    found = Counter[str]()
    for each in classes:
        own = (one for one in slices if "device.driver" not in each.selectors or one.driver in each.selectors)
        devices = sum(one.devices for one in own)
        for resource in each.resources:
            found[resource] += devices
    return dict(+found)
