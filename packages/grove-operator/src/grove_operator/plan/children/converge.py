"""The one routine that converges every kind of child: create it if it is missing, or else patch what differs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from grove_api import labels
from grove_api.kube.resource import APIResource
from grove_operator.model.actions import Cause, Create, Patch, merge_patch
from grove_operator.model.overrides import is_futile
from grove_operator.model.records import Object
from grove_operator.model.snapshot import Snapshot
from grove_operator.runtime.json_types import Json


def everything(_key: str) -> bool:
    return True


def nothing(_key: str) -> bool:
    return False


@dataclass(slots=True, kw_only=True)
class DesiredObject:
    """A child as it should be."""

    resource: APIResource
    name: str
    labels: Mapping[str, str]
    annotations: Mapping[str, str] = field(default_factory=dict)
    finalizer: str = ""
    spec: Json = field(default_factory=dict)
    """The spec fields that we reconcile. None removes a field, and fields that are not listed are left alone."""
    fields: Json = field(default_factory=dict)
    """The same for fields at the top level, such as a Role's `rules`."""
    initial: Json = field(default_factory=dict)
    """Top-level fields that are only set when the object is created."""
    strips_label: Callable[[str], bool] = everything
    """Says which labels are removed if they are not among `labels`."""
    strips_annotation: Callable[[str], bool] = nothing
    adopts: bool = False
    """An object of this name is adopted if it has no controller and has this set's labels."""
    fails_if_dropped: bool = False
    optional_fields: tuple[str, ...] = ()
    """See `Patch` for these two."""


def converge(snapshot: Snapshot, desired: DesiredObject, cause: Cause) -> Create | Patch | None:
    """Returns the write that brings a child of `cause.subject` nearer to `desired`, if there is one to make now."""
    owner = cause.subject
    live = snapshot.cache[desired.resource].get(owner.namespace, desired.name)
    if live and (live.terminating or belongs_to_earlier_owner(live, owner)):
        return None
    if live and desired.adopts and not live.owner and _is_of_the_set(live, desired):
        body = {"metadata": {"ownerReferences": owner_references(owner)}}
        return Patch(
            resource=desired.resource,
            cause=cause,
            record=live,
            body=body,
            require_version=True,
            rereads_subject=True,
        )
    if live is None or live.owner != owner.uid:
        # If an object that we do not control has the name, the failed create reports that in the owner's status.
        return Create(resource=desired.resource, cause=cause, body=_manifest(desired, owner))
    patch, overrides = _repair(desired, live, cause), snapshot.cache.overrides.get(live.uid)
    return None if patch and overrides and is_futile(patch.body, live, overrides) else patch


def belongs_to_earlier_owner(child: Object, owner: Object) -> bool:
    """Says whether an earlier owner of the same name controls the child. The garbage collector then removes it soon."""
    return child.owner != owner.uid and child.owner_name == owner.name


def owner_references(owner: Object) -> list[Json]:
    reference = {"apiVersion": owner.resource.api_version, "kind": owner.resource.kind, "name": owner.name}
    return [reference | {"uid": owner.uid, "controller": True, "blockOwnerDeletion": True}]


def _is_of_the_set(live: Object, desired: DesiredObject) -> bool:
    return all(live.labels.get(key) == desired.labels[key] for key in (labels.COMPONENT, labels.PART_OF))


def _present(fields: Mapping[str, Any]) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def _manifest(desired: DesiredObject, owner: Object) -> Json:
    metadata = {
        "name": desired.name,
        "labels": dict(desired.labels) or None,
        "annotations": dict(desired.annotations) or None,
        "finalizers": [desired.finalizer] if desired.finalizer else None,
        "ownerReferences": owner_references(owner),
    }
    head = {
        "apiVersion": desired.resource.api_version,
        "kind": desired.resource.kind,
        "metadata": _present(metadata),
    }
    return _present(head | {"spec": _present(desired.spec) or None} | desired.fields | desired.initial)


def _keys(live: Mapping[str, str], desired: Mapping[str, str], strips: Callable[[str], bool]) -> Json | None:
    if live == desired:
        return None
    return merge_patch(live, {**dict.fromkeys(filter(strips, live)), **desired}) or None


def _repair(desired: DesiredObject, live: Object, cause: Cause) -> Patch | None:
    lacks_finalizer = bool(desired.finalizer) and desired.finalizer not in live.finalizers
    metadata = {
        "labels": _keys(live.labels, desired.labels, desired.strips_label),
        "annotations": _keys(live.annotations, desired.annotations, desired.strips_annotation),
        "finalizers": [*live.finalizers, desired.finalizer] if lacks_finalizer else None,
    }
    body = _present(
        {"metadata": _present(metadata) or None, "spec": merge_patch(live.spec, desired.spec) or None}
    )
    body |= merge_patch(live.fields, desired.fields)
    if not body:
        return None
    return Patch(
        resource=desired.resource,
        cause=cause,
        record=live,
        body=body,
        require_version=lacks_finalizer,
        fails_if_dropped=desired.fails_if_dropped,
        optional_fields=desired.optional_fields,
    )
