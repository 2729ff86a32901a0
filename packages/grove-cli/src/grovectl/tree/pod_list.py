"""Listing pods with only the fields that a tree shows. Decoding the rest would take most of its time."""

from typing import Any, TypedDict, cast

import msgspec

from grove_api import GroveClient
from grovectl.errors import CommandError
from grovectl.selection import Found, Query
from grovectl.workloads import Object


class _Metadata(TypedDict, total=False):
    name: str
    namespace: str
    labels: dict[str, str]
    deletionTimestamp: str


class _Container(TypedDict, total=False):
    name: str
    args: list[str]
    state: Any


class _Condition(TypedDict, total=False):
    type: str
    status: str
    reason: str


class _Spec(TypedDict, total=False):
    nodeName: str
    schedulingGates: Any
    initContainers: list[_Container]


class _Status(TypedDict, total=False):
    phase: str
    reason: str
    conditions: list[_Condition]
    initContainerStatuses: list[_Container]
    containerStatuses: list[_Container]


class _Pod(TypedDict, total=False):
    metadata: _Metadata
    spec: _Spec
    status: _Status


class _List(TypedDict):
    items: list[_Pod] | None


def read(client: GroveClient, query: Query) -> list[Found]:
    params = {"labelSelector": query.selector, "resourceVersion": "0"}
    try:
        listed = msgspec.json.decode(b"".join(client.stream(query.collection, params=params)), type=_List)
    except msgspec.DecodeError as error:
        raise CommandError(f"cannot read the pods from {client.server}: {error}; try again") from error
    return [Found(query.resource, cast(Object, pod)) for pod in listed["items"] or ()]
