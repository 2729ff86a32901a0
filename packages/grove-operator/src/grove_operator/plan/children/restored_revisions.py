"""Replaces a restored ControllerRevision that cannot be adopted with a copy that the set controls.

A revision that was restored with spaces in its JSON refuses every patch, because the API server takes the patch for a
change of the immutable `data`. Only the revisions tell a set which roles it has had, and from what its old pods were
built. So a temporary copy under another name keeps the content while the revision's own name is free.
"""

from collections.abc import Iterator
from dataclasses import replace

from grove_api import kinds
from grove_operator.model.actions import Action, Cause, Create, Delete
from grove_operator.model.records import Object, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.children.converge import owner_references

_TEMPORARY = "-copy"


def is_to_be_replaced(snapshot: Snapshot, orphan: Object, cause: Cause) -> bool:
    """Says whether an orphan is a revision that cannot be adopted, and can be replaced now."""
    if orphan.resource is not kinds.REVISION:
        return False
    if snapshot.cache[kinds.REVISION].get(orphan.namespace, orphan.name + _TEMPORARY):
        # If the backup held a temporary copy too, the set has to control that one first.
        return _has_temporary_copy(snapshot, orphan, cause)
    failure = snapshot.state.failures.get(cause.subject.uid, {}).get(cause.scope(orphan.name))
    return failure is not None and "is invalid: data" in failure.description


def plan_replacements(
    snapshot: Snapshot, pcs: PodCliqueSet, refusing: list[Object], cause: Cause
) -> Iterator[Action]:
    """Yields the writes that replace the `refusing` revisions, and that finish the replacements which have begun."""
    for orphan in refusing:
        delete = Delete(
            resource=kinds.REVISION,
            cause=cause,
            record=orphan,
            require_version=True,
            then=(_copy(orphan, orphan.name, cause),),
        )
        if _has_temporary_copy(snapshot, orphan, cause):
            yield delete
        else:
            yield replace(_copy(orphan, orphan.name + _TEMPORARY, cause), then=(delete,))
    revisions = snapshot.cache[kinds.REVISION]
    for copy in (each for each in revisions.children(pcs) if each.name.endswith(_TEMPORARY)):
        name = copy.name.removesuffix(_TEMPORARY)
        original = revisions.get(pcs.namespace, name)
        if original is None:
            yield _copy(copy, name, cause)
        elif original.owner == pcs.uid and not original.terminating:
            yield Delete(resource=kinds.REVISION, cause=cause, record=copy)


def _has_temporary_copy(snapshot: Snapshot, orphan: Object, cause: Cause) -> bool:
    return snapshot.cache[kinds.REVISION].child(cause.subject, orphan.name + _TEMPORARY) is not None


def _copy(revision: Object, name: str, cause: Cause) -> Create:
    metadata = {
        "name": name,
        "labels": dict(revision.labels),
        "annotations": dict(revision.annotations),
        "ownerReferences": owner_references(cause.subject),
    }
    body = {"apiVersion": kinds.REVISION.api_version, "kind": kinds.REVISION.kind, "metadata": metadata}
    # The API server sorts the keys when it applies a patch, and would take another order for a change too.
    data = dict(sorted((revision.fields.get("data") or {}).items()))
    return Create(resource=kinds.REVISION, cause=cause, body=body | revision.fields | {"data": data})
