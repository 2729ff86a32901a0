"""Decodes every kind but pods and nodes."""

from collections.abc import Callable
from sys import intern
from typing import Any
from weakref import WeakValueDictionary

import msgspec
from msgspec import Raw

from grove_api import kinds
from grove_api.kube.resource import APIResource
from grove_operator.model import watched
from grove_operator.model.decoding.claim_fields import claim_fields
from grove_operator.model.decoding.metadata import Metadata, identity_of, number, seconds
from grove_operator.model.records import (
    DisruptionBudget,
    Object,
    PodClique,
    PodCliqueSet,
    PodGang,
    ResourceQuota,
    ScalingGroup,
    TopologyBinding,
)
from grove_operator.model.statuses import Status
from grove_operator.model.template import Template
from grove_operator.model.template_reader import TemplateError, read_template
from grove_operator.runtime.json_types import Json
from grove_operator.runtime.lenient_json import check_depth


class _SharedJson(dict[str, Any]):
    """A dictionary that a weak reference can point to."""


_decode_metadata = msgspec.json.Decoder(Metadata).decode
_split = msgspec.json.Decoder(dict[str, Raw]).decode
_parse = msgspec.json.decode


_KEPT_FIELDS = ("spec", "rules", "roleRef", "subjects", "automountServiceAccountToken", "revision", "data")

# These are shared, because thousands of cliques have one pod spec and each status change of a set repeats its template.
_pod_specs: WeakValueDictionary[bytes, _SharedJson] = WeakValueDictionary()
_templates: WeakValueDictionary[bytes, Template] = WeakValueDictionary()

_RECORDS: dict[APIResource, type[Object]] = {
    kinds.SET: PodCliqueSet,
    kinds.GROUP: ScalingGroup,
    kinds.CLIQUE: PodClique,
    kinds.GANG: PodGang,
    kinds.PDB: DisruptionBudget,
    kinds.QUOTA: ResourceQuota,
    kinds.TOPOLOGY_BINDING: TopologyBinding,
}
_STATUS_DECODERS: dict[APIResource, Callable[[bytes | Raw], Any]] = {
    resource: msgspec.json.Decoder(record.__annotations__["status"] | None).decode
    for resource, record in _RECORDS.items()
}
_NO_STATUS = Status()


def common_fields(resource: APIResource, parts: dict[str, Raw]) -> Json:
    """Returns all fields of an `Object` but its `fields`."""
    metadata = _decode_metadata(parts["metadata"])
    identity = identity_of(resource, metadata)
    # Labels can be edited and names cannot, so an object's replica index is read from its name.
    prefix = identity["owner_name"] + "-"
    index = number(metadata.name[len(prefix) :].partition("-")[0]) if metadata.name.startswith(prefix) else -1
    return identity | {
        "index": index,
        "resource": resource,
        "generation": metadata.generation,
        "created": seconds(metadata.creation_timestamp),
        "labels": {intern(key): intern(value) for key, value in metadata.labels.items()},
        "annotations": metadata.annotations,
        "finalizers": metadata.finalizers,
        "owner_kind": next((intern(o.kind) for o in metadata.owner_references if o.controller), ""),
        "finalizing": identity["terminating"],
        "status": _status(resource, parts),
    }


def decode_object(resource: APIResource, data: bytes | Raw) -> Object:
    parts, record = _split(data), _RECORDS.get(resource, Object)
    try:
        return record(**common_fields(resource, parts), fields=_fields(resource, parts))
    except (ValueError, KeyError, msgspec.ValidationError):
        common = common_fields(resource, {"metadata": parts["metadata"]})
        if not common["terminating"] or resource not in kinds.FINALIZERS:
            raise
        return record(**common, fields={})  # The metadata is enough to remove our finalizer.


def _fields(resource: APIResource, parts: dict[str, Raw]) -> Json:
    if resource is kinds.CLIQUE:
        spec = _split(parts["spec"]).items()
        fields: Json = {"spec": {k: _shared(raw) if k == "podSpec" else _parse(raw) for k, raw in spec}}
    elif resource is kinds.CLAIM:
        fields = claim_fields(parts.get("status", b"{}"))
    elif resource in (kinds.VOLUME_CLAIM, watched.NODE_LABELS):
        fields = {}
    elif resource is kinds.KUEUE_QUEUE:
        conditions = (_parse(parts.get("status", b"{}")) or {}).get("conditions") or ()
        inactive = (each for each in conditions if (each["type"], each["status"]) == ("Active", "False"))
        fields = {"whyInactive": next((each.get("message") or each["reason"] for each in inactive), "")}
    elif resource in (watched.PRIORITY_VALUES, kinds.KUEUE_PRIORITY_CLASS):
        fields = {"value": _parse(parts.get("value", b"0"))}
    elif resource in kinds.QUEUES:
        fields = {"state": (_parse(parts.get("status", b"{}")) or {}).get("state") or ""}
    elif resource is kinds.SECRET:
        fields = {"hasToken": bool((_parse(parts.get("data", b"{}")) or {}).get("token"))}
    else:
        fields = {key: _parse_field(bytes(parts[key]), key) for key in _KEPT_FIELDS if key in parts}
    return fields


def _status(resource: APIResource, parts: dict[str, Raw]) -> Status:
    decode = _STATUS_DECODERS.get(resource)
    return (decode(parts.get("status", b"{}")) or decode(b"{}")) if decode else _NO_STATUS


def _shared(raw: Raw) -> Json:
    key = bytes(raw)
    value = _pod_specs.get(key)
    if value is None:
        value = _pod_specs[key] = _SharedJson(_parse_field(key, "spec.podSpec"))
    return value


def decode_set(data: bytes | Raw) -> PodCliqueSet:
    """Decodes a set. One that cannot be read has no template and a `problem`, so that its status can say so."""
    parts = _split(data)
    spec = _split(parts.get("spec", b"{}"))
    key = bytes(spec.pop("template", b"{}"))
    template, problem = _templates.get(key), ""
    if template is None:
        try:
            template = _templates[key] = read_template(_parse_field(key, "spec.template"))
        except (TemplateError, ValueError) as error:
            problem = str(error)
        except (LookupError, TypeError, AttributeError) as error:  # It was stored without being validated.
            problem = f"spec.template cannot be read: {error!r}"
    try:
        common = common_fields(kinds.SET, parts)
    except msgspec.ValidationError as error:
        status = {name: raw for name, raw in _split(parts["status"]).items() if _is_set_status({name: raw})}
        common = common_fields(kinds.SET, parts | {"status": Raw(msgspec.json.encode(status))})
        template, problem = None, f"its status cannot be read, so correct that instead: {error}"
    fields = {"spec": {name: _parse(raw) for name, raw in spec.items()}}
    return PodCliqueSet(**common, fields=fields, template=template, problem=problem)


def _is_set_status(fields: dict[str, Raw]) -> bool:
    try:
        _STATUS_DECODERS[kinds.SET](msgspec.json.encode(fields))
    except msgspec.ValidationError:
        return False
    return True


def _parse_field(data: bytes, field: str) -> Any:
    check_depth(data, field)
    return _parse(data)
