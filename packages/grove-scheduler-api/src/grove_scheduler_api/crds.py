"""The CustomResourceDefinitions of `scheduler.grove.io`, derived from the models."""

from typing import Any

from grove_api.crds import custom_resource_definition
from grove_scheduler_api.models import PodGang

__all__ = ["custom_resource_definitions"]


def custom_resource_definitions() -> list[dict[str, Any]]:
    """The manifests of all CRDs of the group. Each call returns new ones."""
    return [custom_resource_definition(PodGang)]
