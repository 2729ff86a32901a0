"""The typed client for PodGangs."""

from typing import TYPE_CHECKING

from grove_scheduler_api.models import PodGang

if TYPE_CHECKING:
    from grove_api import GroveClient, ResourceClient

__all__ = ["pod_gangs"]


def pod_gangs(client: "GroveClient") -> "ResourceClient[PodGang]":
    """The PodGangs of the cluster that `client` is connected to."""
    return client.resource(PodGang)
