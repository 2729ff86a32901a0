"""The typed clients for PodGangs."""

from typing import TYPE_CHECKING, overload

from grove_scheduler_api.models import PodGang

if TYPE_CHECKING:
    from grove_api import AsyncGroveClient, AsyncResourceClient, GroveClient, ResourceClient

__all__ = ["pod_gangs"]


@overload
def pod_gangs(client: "GroveClient") -> "ResourceClient[PodGang]": ...
@overload
def pod_gangs(client: "AsyncGroveClient") -> "AsyncResourceClient[PodGang]": ...
def pod_gangs(
    client: "GroveClient | AsyncGroveClient",
) -> "ResourceClient[PodGang] | AsyncResourceClient[PodGang]":
    """Return the client for the PodGangs of the cluster that `client` is connected to."""
    return client.resource(PodGang)
