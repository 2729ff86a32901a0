"""PodGang: what the operator asks of a scheduler."""

from typing import Literal

from pydantic import AwareDatetime, Field, StrictFloat

from grove_api.models import Column, Int32, Model, Resource, ResourceType, Status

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
]


class NamespacedName(Model):
    """A reference to an object."""

    namespace: str = Field(description="Its namespace.")
    name: str = Field(description="Its name.")


class PackConstraint(Model):
    """The node labels to pack pods by."""

    required: str | None = Field(
        default=None, description="The key of a label that must have one value on all the pods' nodes."
    )
    preferred: str | None = Field(
        default=None, description="The key of a label that should have one value on all the pods' nodes."
    )


class TopologyConstraint(Model):
    """How close together the pods must be placed."""

    pack_constraint: PackConstraint | None = None


class PodGroup(Model):
    """The pods that one PodClique has in the gang."""

    name: str = Field(description="The PodClique.")
    min_replicas: Int32 = Field(description="How many of the pods must be placed for the gang to be placed.")
    pod_references: list[NamespacedName] = Field(description="The pods, sorted by name.")
    topology_constraint: TopologyConstraint | None = None


class TopologyConstraintGroupConfig(Model):
    """Pod groups that are packed together: one replica of a scaling group."""

    name: str = Field(description="Unique in the gang.")
    pod_group_names: list[str] = Field(description="The pod groups.")
    topology_constraint: TopologyConstraint | None = None


class PodGangSpec(Model):
    """The pods of a gang and where they may go."""

    podgroups: list[PodGroup] = Field(description="One entry for each PodClique in the gang.")
    topology_constraint: TopologyConstraint | None = None
    topology_constraint_group_configs: list[TopologyConstraintGroupConfig] = Field(
        default_factory=list, description="Constraints that span several pod groups."
    )
    priority_class_name: str | None = Field(default=None, description="The priority of the gang.")
    reuse_reservation_ref: NamespacedName | None = Field(
        default=None, description="A gang whose placement the scheduler may reuse. Grove does not set it."
    )


class Placement(Model):
    """An attempt of Grove's gang scheduling to have pods bound together. It is written before any gate is lifted."""

    attempt: Int32 = Field(description="Counts the attempts in a row, from 1.")
    phase: Literal["Reserved", "Bound", "RollingBack"] = Field(
        description="Reserved until every pod is bound. RollingBack while the pods are deleted because one was not."
    )
    reserved_at: AwareDatetime = Field(description="When the attempt began.")
    pod_cliques: list[str] = Field(
        default_factory=list, description="The PodCliques concerned. Empty once Bound."
    )
    pods: list[str] = Field(default_factory=list, description="The names of the pods. Empty once Bound.")


class PodGangStatus(Status):
    """How far the gang has come."""

    # Schedulers write this status too, so the phase is not an enumeration.
    phase: str | None = Field(
        default=None, description="Pending until it is placed, Starting until it is ready, then Running."
    )
    placement_score: StrictFloat | None = Field(
        default=None, description="A scheduler's rating of the placement, where 1.0 is best."
    )
    last_scheduled: AwareDatetime | None = Field(
        default=None, description="When the condition Scheduled last turned True."
    )
    last_ready: AwareDatetime | None = Field(
        default=None, description="When the condition Ready last turned True."
    )
    placement: Placement | None = None
    placement_retries: int | None = Field(
        default=None,
        description="How often gang scheduling has rolled a placement back. Cleared once all pods are bound.",
    )
    last_placement_retry: AwareDatetime | None = Field(
        default=None, description="When it last did. The back-off runs from here."
    )
    refused_nodes: list[str] = Field(
        default_factory=list, description="Nodes that did not take their pods, and are now tried last."
    )


class PodGang(Resource):
    """Pods that a scheduler must place together or not at all. The operator makes it from a PodCliqueSet."""

    resource_type = ResourceType(
        kind="PodGang",
        plural="podgangs",
        group="scheduler.grove.io",
        versions=("v1alpha1",),
        short_names=("pg",),
        columns=(Column(name="Phase", path=".status.phase", type="string"),),
    )

    api_version: Literal["scheduler.grove.io/v1alpha1"] = "scheduler.grove.io/v1alpha1"
    kind: Literal["PodGang"] = "PodGang"
    spec: PodGangSpec
    status: PodGangStatus = Field(default_factory=PodGangStatus)
