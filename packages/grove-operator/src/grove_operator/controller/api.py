"""The requests that the controller makes to the API server."""

from typing import Protocol

from grove_api.kube.resource import APIResource
from grove_operator.runtime.json_types import Json


class Api(Protocol):
    """The part of the client that the controller uses. The simulator has its own implementation."""

    async def get(self, resource: APIResource, namespace: str, name: str) -> bytes: ...

    async def create(
        self, resource: APIResource, namespace: str, body: Json, *, metadata_only: bool = ...
    ) -> bytes: ...

    async def patch(
        self,
        resource: APIResource,
        namespace: str,
        name: str,
        body: Json,
        *,
        subresource: str = ...,
        strategic: bool = ...,
    ) -> bytes: ...

    async def delete(
        self, resource: APIResource, namespace: str, name: str, *, uid: str, version: int | None = ...
    ) -> None: ...

    async def evict(self, resource: APIResource, namespace: str, name: str, *, uid: str) -> None: ...

    async def dry_run_create(self, resource: APIResource, namespace: str, body: Json) -> bytes: ...
