"""Adds and removes our finalizers.

They do not wait for children, which the garbage collector removes far faster than we could.
"""

from grove_api.kinds import FINALIZERS
from grove_operator.model.actions import Cause, Patch
from grove_operator.model.records import Object


def add_finalizer(record: Object) -> Patch | None:
    ours = FINALIZERS[record.resource]
    return None if ours in record.finalizers else _set(record, [*record.finalizers, ours])


def remove_finalizer(record: Object) -> Patch | None:
    ours = FINALIZERS[record.resource]
    if not record.finalizing or ours not in record.finalizers:
        return None
    return _set(record, [finalizer for finalizer in record.finalizers if finalizer != ours])


def _set(record: Object, finalizers: list[str]) -> Patch:
    body = {"metadata": {"finalizers": finalizers}}
    cause = Cause(record, "ERR_UPDATE_FINALIZER")
    return Patch(resource=record.resource, cause=cause, record=record, body=body, require_version=True)
