"""The PodGang model and client for schedulers that work with Grove."""

from grove_scheduler_api.client import pod_gangs
from grove_scheduler_api.models import (
    NamespacedName,
    PackConstraint,
    Placement,
    PodGang,
    PodGangSpec,
    PodGangStatus,
    PodGroup,
    TopologyConstraint,
    TopologyConstraintGroupConfig,
)

__all__ = [
    "NamespacedName",
    "PackConstraint",
    "Placement",
    "PodGang",
    "PodGangSpec",
    "PodGangStatus",
    "PodGroup",
    "TopologyConstraint",
    "TopologyConstraintGroupConfig",
    "pod_gangs",
]
