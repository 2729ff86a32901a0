"""Topology: what a workload asks for, and the ClusterTopologyBinding that gives it meaning."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from grove_api.models._base import Boolean, Int64, Model
from grove_api.models._meta import ApiVersion, Column, Resource, ResourceType, Status, cel_rules

Domain = Annotated[str, Field(min_length=1, max_length=63, pattern=r"^[a-z][a-z0-9-]*$")]
_KEY_PART = r"([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]"


class TopologyPack(Model):
    """The domains to pack pods into."""

    model_config = ConfigDict(
        json_schema_extra=cel_rules(
            {
                "rule": "has(self.required) || has(self.preferred)",
                "reason": "FieldValueRequired",
                "message": "pack must specify at least one of required or preferred",
            }
        )
    )

    required: Domain | None = Field(
        default=None, description="The pods are placed within one such domain, such as a rack, or not at all."
    )
    preferred: Domain | None = Field(
        default=None, description="The pods are placed within one such domain if there is room."
    )


class TopologyConstraint(Model):
    """How close together pods must be placed."""

    model_config = ConfigDict(
        json_schema_extra=cel_rules(
            {
                "rule": "has(self.pack) || has(self.packDomain)",
                "fieldPath": ".pack",
                "reason": "FieldValueRequired",
                "message": "topologyConstraint must specify pack or deprecated packDomain: set pack.required or "
                "pack.preferred",
            },
            {
                "rule": "!has(self.packDomain) || !has(self.pack) || !has(self.pack.required)",
                "fieldPath": ".pack.required",
                "message": "must not set both pack.required and deprecated packDomain: remove packDomain",
            },
        )
    )

    topology_name: str | None = Field(
        default=None,
        description="The ClusterTopologyBinding that defines the domains. Inherited from the enclosing "
        "group or set; a set can use only one.",
    )
    pack: TopologyPack | None = Field(default=None, description="The domains to pack the pods into.")
    pack_domain: Domain | None = Field(
        default=None, description="Deprecated spelling of pack.required, refused in new sets."
    )


class TopologyLevel(Model):
    """One level of the cluster's hierarchy."""

    domain: Domain = Field(description="The name that workloads use for this level, such as zone or rack.")
    key: str = Field(
        min_length=1,
        max_length=63,
        pattern=rf"^({_KEY_PART}/)?{_KEY_PART}$",
        description="The node label whose value tells the domains of this level apart.",
    )


class SchedulerTopologyBinding(Model):
    """A scheduler's topology object that someone else manages."""

    scheduler_name: str = Field(description="The scheduler back end.")
    topology_reference: str = Field(description="The name of its topology object.")


class ClusterTopologyBindingSpec(Model):
    """The hierarchy."""

    levels: list[TopologyLevel] = Field(min_length=1, description="The levels, widest first.")
    scheduler_topology_bindings: list[SchedulerTopologyBinding] = Field(
        default_factory=list,
        description="Topology objects that the operator only compares with the levels. For a "
        "topology-aware scheduler that is not listed, it creates one.",
    )


class SchedulerTopologyStatus(SchedulerTopologyBinding):
    """How one scheduler's topology object compares with the levels."""

    in_sync: Boolean = Field(description="Whether it has the same levels.")
    message: str | None = Field(default=None, description="How it differs.")
    scheduler_backend_topology_observed_generation: Int64 | None = Field(
        default=None, description="Its generation when it was compared."
    )


class ClusterTopologyBindingStatus(Status):
    """What the operator last saw."""

    observed_generation: Int64 | None = Field(
        default=None, description="The latest generation that the operator has fully acted on."
    )
    scheduler_topology_statuses: list[SchedulerTopologyStatus] = Field(
        default_factory=list, description="One entry for each topology-aware scheduler."
    )


class ClusterTopologyBinding(Resource):
    """Names the levels of the cluster's topology and maps each to a node label."""

    resource_type = ResourceType(
        kind="ClusterTopologyBinding",
        plural="clustertopologybindings",
        namespaced=False,
        short_names=("ct",),
        columns=(Column(name="Domains", path=".spec.levels[*].domain", type="string"),),
    )

    api_version: ApiVersion = "grove.io/v1alpha1"
    kind: Literal["ClusterTopologyBinding"] = "ClusterTopologyBinding"
    spec: ClusterTopologyBindingSpec
    status: ClusterTopologyBindingStatus = Field(default_factory=ClusterTopologyBindingStatus)
