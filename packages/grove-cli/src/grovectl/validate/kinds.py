"""Which objects are Grove's, and their schemas."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import grove_api.crds
import grove_scheduler_api.crds
from grovectl.manifests import Manifest
from grovectl.validate.schema import Schema, Violation, closest, shown

_STRING = {"type": "string"}
_STRINGS = {"type": "object", "additionalProperties": _STRING}
_TIME = {"type": "string", "format": "date-time"}
_OWNER = {
    "type": "object",
    "required": ["apiVersion", "kind", "name", "uid"],
    "properties": dict.fromkeys(("apiVersion", "kind", "name", "uid"), _STRING)
    | {key: {"type": "boolean"} for key in ("controller", "blockOwnerDeletion")},
}
# A CRD says only that `metadata` is an object: the API server has the rest built in.
METADATA = {
    "type": "object",
    "properties": {
        **dict.fromkeys(("name", "generateName", "namespace", "selfLink", "uid", "resourceVersion"), _STRING),
        **{key: {"type": "integer"} for key in ("generation", "deletionGracePeriodSeconds")},
        **dict.fromkeys(("creationTimestamp", "deletionTimestamp"), _TIME),
        **dict.fromkeys(("labels", "annotations"), _STRINGS),
        "finalizers": {"type": "array", "items": _STRING},
        "ownerReferences": {"type": "array", "items": _OWNER},
        "managedFields": {"type": "array"},
    },
}


@dataclass(frozen=True)
class Kind:
    name: str
    group: str
    namespaced: bool
    schemas: dict[str, Schema]
    """By version."""


@cache
def _kinds() -> dict[str, Kind]:
    kinds = {}
    for module in (grove_api.crds, grove_scheduler_api.crds):
        for spec in (crd["spec"] for crd in module.custom_resource_definitions()):
            schemas = {version["name"]: version["schema"]["openAPIV3Schema"] for version in spec["versions"]}
            for schema in schemas.values():
                schema["properties"]["metadata"] = METADATA
            name = spec["names"]["kind"]
            kinds[name] = Kind(name, spec["group"], spec["scope"] == "Namespaced", schemas)
    return kinds


def kind_of(manifest: Manifest) -> Kind | None:
    """None unless the cluster would serve the object as one of Grove's."""
    kind = _kinds().get(manifest.kind)
    return kind if kind and kind.group == manifest.group and manifest.version in kind.schemas else None


def misspellings(manifest: Manifest) -> Iterator[Violation]:
    """For an object that looks meant for Grove. Passing it over as another kind would call it valid."""
    kinds = _kinds()
    groups = {kind.group for kind in kinds.values()}
    near = closest(manifest.kind, kinds)
    near_group = closest(manifest.group or manifest.version, groups, cutoff=0.8)
    if (
        manifest.group not in groups
        and not (near and near_group)
        and not closest(manifest.kind, kinds, cutoff=0.9)
    ):
        return
    if near != manifest.kind:
        remedy = f"did you mean {near}?" if near else f"use one of {', '.join(kinds)}"
        yield Violation("kind", f"Grove has no kind {shown(manifest.kind)}: {remedy}")
    if near:
        served = [f"{kinds[near].group}/{version}" for version in kinds[near].schemas]
        if (written := manifest.body["apiVersion"]) not in served:
            yield Violation("apiVersion", f"must be {' or '.join(served)} for a {near}, not {shown(written)}")
