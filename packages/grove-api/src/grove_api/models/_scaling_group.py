"""PodCliqueScalingGroup: cliques that replicate as a unit."""

from typing import Literal

from pydantic import AwareDatetime, Field

from grove_api.models._base import Int32, Model, no_schema_default
from grove_api.models._meta import (
    BREACH_COLUMN,
    UPDATE_COLUMN,
    ApiVersion,
    Column,
    Resource,
    ResourceType,
)
from grove_api.models._recovery import RecoverableStatus, Recreation, ReplicaRecovery


class PodCliqueScalingGroupSpec(Model):
    """The size and members of a scaling group."""

    replicas: Int32 = Field(default=1, description="The number of group replicas. 0 idles the group.")
    min_available: Int32 = Field(
        default=1, description="How many replicas are placed with the base gang, and must stay available."
    )
    clique_names: list[str] = Field(description="Each replica has one PodClique for each of these cliques.")


class ReplicasSelectedToUpdate(Model):
    """The ready replicas that an earlier operator chose to replace."""

    current: Int32 = Field(description="The index being replaced.")
    completed: list[Int32] = Field(default_factory=list, description="The indices already replaced.")


class PodCliqueScalingGroupUpdateProgress(Model):
    """The latest update of a scaling group."""

    pod_clique_set_generation_hash: str = Field(description="The revision of the set that it moves to.")
    update_started_at: AwareDatetime = Field(description="When it began.")
    update_ended_at: AwareDatetime | None = Field(
        default=None, description="When it ended. Absent while it runs."
    )
    last_progressed_at: AwareDatetime | None = Field(
        default=None, description="When it last advanced; progressDeadline runs from here."
    )
    updated_pod_cliques_count: Int32 = Field(default=0, description="Member PodCliques that are up to date.")
    total_pod_cliques_count: Int32 = Field(default=0, description="Member PodCliques in all.")
    ready_replica_indices_selected_to_update: ReplicasSelectedToUpdate | None = Field(
        default=None, description="Deprecated and no longer written."
    )


class PodCliqueScalingGroupStatus(RecoverableStatus):
    """What the operator last saw."""

    replicas: Int32 = Field(
        default=0, json_schema_extra=no_schema_default, description="The spec.replicas last acted on."
    )
    scheduled_replicas: Int32 = Field(
        default=0, description="Replicas in which every clique has minAvailable pods on nodes."
    )
    available_replicas: Int32 = Field(
        default=0, description="Replicas in which every clique has minAvailable ready pods."
    )
    updated_replicas: Int32 = Field(default=0, description="Available replicas of the newest revision.")
    template_replicas: Int32 | None = Field(
        default=None, description="The count in the set's template when it was last applied to this group."
    )
    accepted_replicas: Int32 | None = Field(
        default=None, description="The size that is kept up: `spec.replicas`, unless that exceeds a limit."
    )
    selector: str | None = Field(
        default=None, description="Selects one pod of each replica, for autoscalers."
    )
    current_pod_clique_set_generation_hash: str | None = Field(
        default=None, description="The revision of the set that all members have reached."
    )
    replica_revisions: dict[str, str] = Field(
        default_factory=dict,
        description="During an update, the indices of the replicas that have each revision, as in 0-2,5. A key "
        "lists each member's name, template hash and size. A recreated replica comes back with its own revision.",
    )
    spare_replica_indices: list[Int32] = Field(
        default_factory=list, description="The temporary replicas that rollingUpdate.maxSurge has added."
    )
    recreations: dict[str, Recreation] = Field(
        default_factory=dict, description="By index, the replicas whose PodCliques are being made anew."
    )
    recoveries: dict[str, ReplicaRecovery] = Field(
        default_factory=dict, description="By index, the replicas that recovery.policy has recreated of late."
    )
    recent_terminations: dict[str, AwareDatetime] = Field(
        default_factory=dict,
        description="By token, the recreations of its replicas that count against brakes.maxTerminations.",
    )
    update_progress: PodCliqueScalingGroupUpdateProgress | None = Field(
        default=None, description="The latest update. Absent until the first."
    )


class PodCliqueScalingGroup(Resource):
    """Cliques that replicate as a unit, such as a leader and its workers. Made from a PodCliqueSet."""

    resource_type = ResourceType(
        kind="PodCliqueScalingGroup",
        plural="podcliquescalinggroups",
        short_names=("pcsg",),
        scale_selector=".status.selector",
        columns=(
            Column(name="MinAvail", path=".spec.minAvailable"),
            Column(name="Replicas", path=".spec.replicas"),
            Column(name="Available", path=".status.availableReplicas"),
            Column(name="Scheduled", path=".status.scheduledReplicas"),
            Column(name="Updated", path=".status.updatedReplicas"),
            Column(name="PCLQs-Updated", path=".status.updateProgress.updatedPodCliquesCount"),
            Column(name="PCLQs-Total", path=".status.updateProgress.totalPodCliquesCount"),
            BREACH_COLUMN,
            UPDATE_COLUMN,
        ),
    )

    api_version: ApiVersion = "grove.io/v1alpha1"
    kind: Literal["PodCliqueScalingGroup"] = "PodCliqueScalingGroup"
    spec: PodCliqueScalingGroupSpec
    status: PodCliqueScalingGroupStatus = Field(default_factory=PodCliqueScalingGroupStatus)
