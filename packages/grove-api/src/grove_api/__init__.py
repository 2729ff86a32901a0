"""Models, defaults and typed clients for Grove's grove.io API.

Names are imported on first use: a program that needs only `grove_api.names` or the errors
loads neither pydantic nor `kubernetes`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from grove_api.errors import (
    ApiError,
    ConfigurationError,
    ConflictError,
    CredentialsError,
    DiscoveryError,
    ForbiddenError,
    GroveError,
    InvalidError,
    NotFoundError,
    UnreachableError,
    UnreadableError,
    WaitTimeoutError,
)

if TYPE_CHECKING:
    from grove_api.async_client import AsyncGroveClient, AsyncResourceClient
    from grove_api.client import GroveClient, ResourceClient, WatchEvent
    from grove_api.configuration import OperatorConfiguration
    from grove_api.models import (
        AutoScalingConfig,
        CliqueTemplate,
        ClusterTopologyBinding,
        ClusterTopologyBindingSpec,
        ClusterTopologyBindingStatus,
        Condition,
        DisruptionBudget,
        HeadlessServiceConfig,
        LastError,
        Model,
        ObjectMeta,
        OwnerReference,
        PodClique,
        PodCliqueScalingGroup,
        PodCliqueScalingGroupSpec,
        PodCliqueScalingGroupStatus,
        PodCliqueScalingGroupUpdateProgress,
        PodCliqueSet,
        PodCliqueSetSpec,
        PodCliqueSetStatus,
        PodCliqueSetTemplate,
        PodCliqueSetUpdateProgress,
        PodCliqueSpec,
        PodCliqueStatus,
        PodCliqueUpdateProgress,
        PodGangMap,
        PodGangMapEntry,
        PodGangMapSpec,
        PodGangSummary,
        PodsSelectedToUpdate,
        Recovery,
        Recreation,
        ReplicaRecovery,
        ReplicasSelectedToUpdate,
        ReplicaUpdateProgress,
        Resource,
        ResourceClaimTemplate,
        ResourceSharing,
        ResourceType,
        RetainedSize,
        RollingUpdate,
        ScalingGroupResourceSharing,
        ScalingGroupSharingFilter,
        ScalingGroupTemplate,
        SchedulerTopologyBinding,
        SchedulerTopologyStatus,
        SetResourceSharing,
        SetSharingFilter,
        TopologyConstraint,
        TopologyLevel,
        TopologyPack,
        UpdateStrategy,
    )
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"grove_api.{_HOMES.get(name, 'models')}"), name)
        return value

    def __dir__():
        return sorted({*globals(), *__all__})


_HOMES = {
    "AsyncGroveClient": "async_client",
    "AsyncResourceClient": "async_client",
    "GroveClient": "client",
    "ResourceClient": "client",
    "WatchEvent": "client",
    "OperatorConfiguration": "configuration",
}

__all__ = [
    "ApiError",
    "AsyncGroveClient",
    "AsyncResourceClient",
    "AutoScalingConfig",
    "CliqueTemplate",
    "ClusterTopologyBinding",
    "ClusterTopologyBindingSpec",
    "ClusterTopologyBindingStatus",
    "Condition",
    "ConfigurationError",
    "ConflictError",
    "CredentialsError",
    "DiscoveryError",
    "DisruptionBudget",
    "ForbiddenError",
    "GroveClient",
    "GroveError",
    "HeadlessServiceConfig",
    "InvalidError",
    "LastError",
    "Model",
    "NotFoundError",
    "ObjectMeta",
    "OperatorConfiguration",
    "OwnerReference",
    "PodClique",
    "PodCliqueScalingGroup",
    "PodCliqueScalingGroupSpec",
    "PodCliqueScalingGroupStatus",
    "PodCliqueScalingGroupUpdateProgress",
    "PodCliqueSet",
    "PodCliqueSetSpec",
    "PodCliqueSetStatus",
    "PodCliqueSetTemplate",
    "PodCliqueSetUpdateProgress",
    "PodCliqueSpec",
    "PodCliqueStatus",
    "PodCliqueUpdateProgress",
    "PodGangMap",
    "PodGangMapEntry",
    "PodGangMapSpec",
    "PodGangSummary",
    "PodsSelectedToUpdate",
    "Recovery",
    "Recreation",
    "ReplicaRecovery",
    "ReplicaUpdateProgress",
    "ReplicasSelectedToUpdate",
    "Resource",
    "ResourceClaimTemplate",
    "ResourceClient",
    "ResourceSharing",
    "ResourceType",
    "RetainedSize",
    "RollingUpdate",
    "ScalingGroupResourceSharing",
    "ScalingGroupSharingFilter",
    "ScalingGroupTemplate",
    "SchedulerTopologyBinding",
    "SchedulerTopologyStatus",
    "SetResourceSharing",
    "SetSharingFilter",
    "TopologyConstraint",
    "TopologyLevel",
    "TopologyPack",
    "UnreachableError",
    "UnreadableError",
    "UpdateStrategy",
    "WaitTimeoutError",
    "WatchEvent",
]
