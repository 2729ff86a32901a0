"""The fields of a ResourceClaim's status that the operator reads."""

import msgspec
from msgspec import Raw

from grove_operator.model.decoding.metadata import Wire
from grove_operator.runtime.json_types import Json


class _Consumer(Wire):
    name: str
    uid: str


class _NodeSelector(Wire):
    """Only its presence matters."""


class _Allocation(Wire):
    node_selector: _NodeSelector | None = None


class _ClaimStatus(Wire):
    allocation: _Allocation | None = None
    reserved_for: tuple[_Consumer, ...] = ()


_parse = msgspec.json.Decoder(_ClaimStatus | None).decode


def claim_fields(raw_status: bytes | Raw) -> Json:
    """Returns the name and UID of each pod that a claim is reserved for, and whether only some nodes can use it."""
    status = _parse(raw_status) or _ClaimStatus()
    return {
        "reservedFor": tuple((each.name, each.uid) for each in status.reserved_for),
        "hasNodeSelector": bool(status.allocation and status.allocation.node_selector),
    }
