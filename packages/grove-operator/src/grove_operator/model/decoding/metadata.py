"""Decodes the metadata that every object has."""

from collections.abc import Mapping
from datetime import datetime
from sys import intern

from msgspec import Struct, json

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.model import watched
from grove_operator.runtime.json_types import Json
from grove_operator.runtime.lenient_json import lenient

_GROUPS = (f"{kinds.SET.group}/", f"{kinds.GANG.group}/")


class Wire(Struct, rename="camel", gc=False):
    """A part of an object, with the field names that the API server uses."""


class _Owner(Wire):
    kind: str
    name: str
    uid: str
    api_version: str = ""
    controller: bool = False


class Metadata(Wire):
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


class _WithMetadata(Wire):
    metadata: Metadata


_decode_with_metadata = lenient(json.Decoder(_WithMetadata).decode)


def labels_and_annotations(data: bytes) -> Json:
    """Returns those two parts of any object's metadata. A pod's record does not keep them."""
    metadata = _decode_with_metadata(data).metadata
    return {"labels": metadata.labels, "annotations": metadata.annotations}


def identity_of(resource: APIResource, metadata: Metadata) -> Json:
    """Returns the fields of `Owned` that follow from the metadata."""
    owner = next((owner for owner in metadata.owner_references if owner.controller), None)
    # A pod's record has no kind of owner, so it names only an owner that is a PodClique.
    named = owner if owner and (resource is not kinds.POD or owner.kind == kinds.CLIQUE.kind) else None
    return {
        "namespace": intern(metadata.namespace),
        "name": metadata.name,
        "uid": metadata.uid,
        "version": int(metadata.resource_version),
        "terminating": metadata.deletion_timestamp is not None,
        "is_watched": watched.selects(resource, metadata.labels),
        "has_managed_by": metadata.labels.get(labels.MANAGED_BY) == labels.OPERATOR,
        "owner": intern(owner.uid) if owner else "",
        "owner_name": intern(named.name) if named else "",
        "has_only_grove_owner": len(metadata.owner_references) == 1
        and named is not None
        and named.api_version.startswith(_GROUPS),
    }


def number(text: str, default: int = -1) -> int:
    """Parses a small number that is not negative. Returns `default` for anything else, since labels can be edited."""
    return int(text) if len(text) < 11 and text.isascii() and text.isdigit() else default


def deletion_cost(annotations: Mapping[str, str]) -> int:
    """Reads the annotation with which Kubernetes orders a scale-in. As there, a missing or invalid one counts as 0."""
    text = annotations.get("controller.kubernetes.io/pod-deletion-cost", "")
    return -number(text[1:], 0) if text.startswith("-") else number(text, 0)


def seconds(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0.0
