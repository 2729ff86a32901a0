"""The CustomResourceDefinitions of `scheduler.grove.io`, derived from the models."""

from typing import Any

import grove_api.crds
from grove_scheduler_api.models import PodGang

__all__ = ["all_crds", "custom_resource_definitions"]


def custom_resource_definitions() -> list[dict[str, Any]]:
    """Return the manifests of the group's CRDs. Each call returns new objects."""
    return [grove_api.crds.custom_resource_definition(PodGang)]


def all_crds() -> list[dict[str, Any]]:
    """Return every CRD that Grove needs: those of `grove.io`, then those of this group."""
    return grove_api.crds.custom_resource_definitions() + custom_resource_definitions()
