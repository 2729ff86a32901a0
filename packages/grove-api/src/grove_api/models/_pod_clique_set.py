"""PodCliqueSet: the one object that users write."""

from typing import Any, Literal

from pydantic import AwareDatetime, ConfigDict, Field

from grove_api.models._base import Boolean, CountOrPercentage, Duration, Int32, Model, no_schema_default
from grove_api.models._claims import (
    ResourceClaimTemplate,
    ResourceSharing,
    ScalingGroupResourceSharing,
    SetResourceSharing,
)
from grove_api.models._meta import (
    UPDATE_COLUMN,
    ApiVersion,
    Column,
    Resource,
    ResourceType,
    Status,
    WorkloadStatus,
    cel_rules,
)
from grove_api.models._pod_clique import AutoScalingConfig, PodCliqueSpec
from grove_api.models._recovery import DisruptionBudget, Recovery, Recreation
from grove_api.models._topology import TopologyConstraint
from grove_api.models._volumes import VolumeClaimRetentionPolicy, VolumeClaimTemplate


class RollingUpdate(Model):
    """The pace of a RollingRecreate or Coherent update."""

    max_unavailable: CountOrPercentage | None = Field(
        default=None,
        description="How many pods of the clique, or replicas of the group, may be unavailable at once. "
        "Absent means 1, or 0 with maxSurge. Under Coherent it is at least minAvailable, and absent means that. "
        "A percentage is rounded down.",
    )
    max_surge: CountOrPercentage | None = Field(
        default=None,
        description="How many extra pods or replicas serve while the others are replaced. They take the "
        "indices from replicas up, so pods that are ranks of one model cannot surge. Absent means 0. "
        "Under Coherent it must be 0. A percentage is rounded up.",
    )
    partition: CountOrPercentage | None = Field(
        default=None,
        description="How many pods of the clique, or replicas of the group, an update leaves on the old revision "
        "in each set replica. Absent means 0. A percentage is rounded up.",
    )
    min_ready_seconds: Int32 | None = Field(
        default=None,
        description="How long a new pod or replica must stay ready before the update goes on. Absent means 0.",
    )
    progress_deadline: Duration | None = Field(
        default=None,
        description="How long an update may go without progress, such as 30m, before the condition "
        "UpdateInProgress reports it. Absent means no deadline.",
    )


class CliqueTemplate(Model):
    """One role of the workload."""

    name: str = Field(description="Unique in the set. It becomes part of object names and hostnames.")
    labels: dict[str, str] = Field(default_factory=dict, description="Copied to the PodClique and its pods.")
    annotations: dict[str, str] = Field(
        default_factory=dict, description="Copied to the PodClique and its pods."
    )
    topology_constraint: TopologyConstraint | None = Field(
        default=None, description="How close together the pods of each PodClique are placed."
    )
    resource_sharing: list[ResourceSharing] = Field(
        default_factory=list, description="Claims for each PodClique. A replica here is a pod."
    )
    rolling_update: RollingUpdate | None = Field(
        default=None, description="The pace of updates. For a member of a scaling group, set it on the group."
    )
    disruption_budget: DisruptionBudget | None = Field(
        default=None, description="In pods. For a member of a scaling group, set it on the group."
    )
    volume_claim_templates: list[VolumeClaimTemplate] = Field(
        default_factory=list,
        description="Volumes that each pod index keeps through replacements and updates. Adding or removing one "
        "is an update.",
    )
    persistent_volume_claim_retention_policy: VolumeClaimRetentionPolicy | None = None
    spec: PodCliqueSpec


class ScalingGroupTemplate(Model):
    """Cliques that replicate as a unit."""

    name: str = Field(description="Unique in the set. It becomes part of object names and hostnames.")
    clique_names: list[str] = Field(
        description="The member cliques. A clique can be in one group only. Changing them is an update."
    )
    replicas: Int32 = Field(
        default=1,
        json_schema_extra=no_schema_default,
        description="The number of group replicas. 0 idles the group. If it is left out, a new set gets 1 and "
        "an update keeps the stored count.",
    )
    min_available: Int32 = Field(
        default=1,
        description="How many replicas are placed with the base gang, and must stay available. Each "
        "further replica is a gang of its own.",
    )
    scale_config: AutoScalingConfig | None = Field(
        default=None, description="Autoscales the number of group replicas."
    )
    annotations: dict[str, str] = Field(
        default_factory=dict, description="Copied to the PodCliqueScalingGroup, but not to its pods."
    )
    topology_constraint: TopologyConstraint | None = Field(
        default=None, description="How close together the pods of each group replica are placed."
    )
    resource_sharing: list[ScalingGroupResourceSharing] = Field(
        default_factory=list, description="Claims for the group. A replica here is a group replica."
    )
    rolling_update: RollingUpdate | None = Field(
        default=None, description="The pace of updates, in group replicas."
    )
    disruption_budget: DisruptionBudget | None = Field(default=None, description="In group replicas.")
    recovery: Recovery | None = None


class HeadlessServiceConfig(Model):
    """The Service that gives the pods of a set replica their DNS names."""

    publish_not_ready_addresses: Boolean = Field(
        default=True, description="Whether a pod's name resolves before it is ready."
    )


class PodCliqueSetTemplate(Model):
    """What each replica of the set consists of."""

    cliques: list[CliqueTemplate] = Field(
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
        description="The roles of the workload. One that is removed runs until those added with it are available.",
    )
    pod_clique_scaling_groups: list[ScalingGroupTemplate] = Field(
        default_factory=list, description="Cliques that replicate as a unit. The others are standalone."
    )
    clique_startup_type: Literal[
        "CliqueStartupTypeAnyOrder", "CliqueStartupTypeInOrder", "CliqueStartupTypeExplicit"
    ] = Field(
        default="CliqueStartupTypeAnyOrder",
        description="AnyOrder starts all cliques at once, InOrder each after the one listed before it, "
        "Explicit each after those in its startsAfter.",
    )
    priority_class_name: str | None = Field(
        default=None, description="The priority of the gangs. That of the pods is set in their podSpec."
    )
    headless_service_config: HeadlessServiceConfig | None = None
    termination_delay: Duration | None = Field(
        default=None,
        description="How long a clique or group may stay below minAvailable before its gang is recreated. "
        "Defaults to 4h.",
    )
    topology_constraint: TopologyConstraint | None = Field(
        default=None, description="How close together the pods of each set replica are placed."
    )
    resource_claim_templates: list[ResourceClaimTemplate] = Field(
        default_factory=list, description="Claim templates for resourceSharing entries to name."
    )
    resource_sharing: list[SetResourceSharing] = Field(
        default_factory=list, description="Claims for the set. A replica here is a set replica."
    )


class UpdateStrategy(Model):
    """How a change of the template reaches running pods."""

    type: Literal["RollingRecreate", "OnDelete", "Coherent"] = Field(
        default="RollingRecreate",
        description="RollingRecreate replaces outdated pods, one set replica at a time. OnDelete leaves "
        "them until something else deletes them. Coherent replaces them in steps, each of which brings up "
        "minAvailable of every changed clique and group as one new gang.",
    )
    paused: Boolean | None = Field(
        default=None, description="While true, an update deletes no pod. Scaling and replacement go on."
    )
    partition: CountOrPercentage | None = Field(
        default=None,
        description="How many set replicas an update leaves on the old revision. Absent means 0. A percentage is "
        "rounded up.",
    )
    update_scope: Literal["ChangedComponents", "AllComponents"] | None = Field(
        default=None,
        description="Under Coherent, AllComponents has an update replace the unchanged cliques and groups too, so "
        "that each version has every role. Absent means ChangedComponents.",
    )


class PodCliqueSetSpec(Model):
    """The workload, and how many copies of it to run."""

    # The webhook defaults this count and a group's. A default in the schema would hide that an update left it out.
    replicas: Int32 = Field(
        default=0,
        json_schema_extra=no_schema_default,
        description="Copies of the whole template. If it is left out, a new set gets 0 and runs nothing, and "
        "an applied manifest keeps the stored count.",
    )
    suspend: Boolean | None = Field(
        default=None,
        description="While true, the set has no pods. All its other objects and counts are kept.",
    )
    update_strategy: UpdateStrategy | None = None
    revision_history_limit: Int32 | None = Field(
        default=None,
        description="How many earlier templates are kept to go back to, besides those that pods still run. "
        "Absent means 10.",
    )
    template: PodCliqueSetTemplate


class ReplicaUpdateProgress(Model):
    """A set replica that is being updated."""

    replica_index: Int32 = Field(description="Its index.")
    update_started_at: AwareDatetime | None = Field(default=None, description="When its update began.")
    update_ended_at: AwareDatetime | None = Field(default=None, description="When its update ended.")
    message: str | None = Field(default=None, description="What its update waits for.")
    in_flight_epochs: list[str] = Field(
        default_factory=list, description="Under Coherent, the epochs of the gangs that are being brought up."
    )


class PodCliqueSetUpdateProgress(Model):
    """The latest update of a set."""

    update_started_at: AwareDatetime | None = Field(default=None, description="When it began.")
    update_ended_at: AwareDatetime | None = Field(
        default=None, description="When it ended. Absent while it runs."
    )
    updated_pod_cliques_count: Int32 = Field(
        default=0, description="Standalone PodCliques that are up to date."
    )
    total_pod_cliques_count: Int32 = Field(default=0, description="Standalone PodCliques in all.")
    updated_pod_clique_scaling_groups_count: Int32 = Field(
        default=0, description="Scaling groups that are up to date."
    )
    total_pod_clique_scaling_groups_count: Int32 = Field(default=0, description="Scaling groups in all.")
    strategy: str | None = Field(
        default=None, description="OnDelete if it ended under that strategy, which may have left old pods."
    )
    from_generation_hash: str | None = Field(
        default=None,
        description="The revision that the set had when the running update began. Scaling out uses it while the "
        "update is paused or past its deadline.",
    )
    held_replicas: str | None = Field(
        default=None,
        description="The set replicas that a partition or a pause keeps on that revision, as in 0-2,5.",
    )
    target_domains: dict[str, str] = Field(
        default_factory=dict,
        description="Under a new required topology constraint, the domain that pods are moved into: by the name of "
        "the set replica or of a standalone PodClique, its node label values joined by slashes.",
    )
    in_scope_standalone_pod_cliques: list[str] = Field(
        default_factory=list, description="The standalone cliques that a running Coherent update replaces."
    )
    in_scope_pod_clique_scaling_groups: list[str] = Field(
        default_factory=list, description="The scaling groups that a running Coherent update replaces."
    )
    currently_updating: list[ReplicaUpdateProgress] = Field(
        default_factory=list, description="The set replica being updated."
    )


class PodGangSummary(Status):
    """The state of one gang."""

    name: str = Field(description="The PodGang.")
    phase: Literal["Pending", "Starting", "Running", "Failed", "Succeeded"] = Field(description="Its phase.")


class PodCliqueSetStatus(WorkloadStatus):
    """What the operator last saw."""

    replicas: Int32 = Field(
        default=0, json_schema_extra=no_schema_default, description="The spec.replicas last acted on."
    )
    available_replicas: Int32 = Field(
        default=0, description="Replicas in which every standalone clique and group has its minAvailable."
    )
    updated_replicas: Int32 = Field(default=0, description="Available replicas of the newest revision.")
    hpa_pod_selector: str | None = Field(
        default=None, description="Selects one pod of each replica, for autoscalers."
    )
    current_generation_hash: str | None = Field(
        default=None, description="The newest revision of the template. A change starts an update."
    )
    update_progress: PodCliqueSetUpdateProgress | None = Field(
        default=None, description="The latest update. Absent until the first."
    )
    served_templates: list[str] = Field(
        default_factory=list,
        description="The pod templates with which a pod has been Ready, as clique/hash, and with /size for a "
        "group's member. An update keeps to maxUnavailable even for waiting pods of these templates. After an "
        "upgrade or a takeover, the list begins with every template that is in use.",
    )
    recreations: dict[str, Recreation] = Field(
        default_factory=dict, description="By index, the replicas whose PodCliques are being made anew."
    )
    recent_terminations: dict[str, AwareDatetime] = Field(
        default_factory=dict,
        description="By token, the recreations of its replicas that count against brakes.maxTerminations.",
    )
    pod_gang_statuses: list[PodGangSummary] = Field(
        default_factory=list, description="Deprecated and never written: read the PodGangs."
    )


def _refused_on_create(field_path: str, allowed: str) -> dict[str, Any]:
    return {
        "rule": f"oldSelf.hasValue() || {allowed}",
        "optionalOldSelf": True,
        "fieldPath": field_path,
        "reason": "FieldValueForbidden",
        "message": "packDomain is deprecated and cannot be used on new workloads; use pack.required",
    }


def _no_pack_domain(owner: str) -> str:
    return f"!has({owner}.topologyConstraint) || !has({owner}.topologyConstraint.packDomain)"


class PodCliqueSet(Resource):
    """A workload of several roles that is placed, started, scaled and updated as a whole."""

    model_config = ConfigDict(
        json_schema_extra=cel_rules(
            _refused_on_create(
                ".spec.template.topologyConstraint.packDomain", _no_pack_domain("self.spec.template")
            ),
            *(
                _refused_on_create(path, f"!has(self{path}) || self{path}.all(x, {_no_pack_domain('x')})")
                for path in (".spec.template.cliques", ".spec.template.podCliqueScalingGroups")
            ),
        )
    )
    resource_type = ResourceType(
        kind="PodCliqueSet",
        plural="podcliquesets",
        short_names=("pcs",),
        scale_selector=".status.hpaPodSelector",
        columns=(
            Column(name="Replicas", path=".spec.replicas"),
            Column(name="Available", path=".status.availableReplicas"),
            Column(name="Updated", path=".status.updatedReplicas"),
            Column(name="PCLQs-Updated", path=".status.updateProgress.updatedPodCliquesCount"),
            Column(name="PCLQs-Total", path=".status.updateProgress.totalPodCliquesCount"),
            Column(name="PCSGs-Updated", path=".status.updateProgress.updatedPodCliqueScalingGroupsCount"),
            Column(name="PCSGs-Total", path=".status.updateProgress.totalPodCliqueScalingGroupsCount"),
            UPDATE_COLUMN,
        ),
    )

    api_version: ApiVersion = "grove.io/v1alpha1"
    kind: Literal["PodCliqueSet"] = "PodCliqueSet"
    spec: PodCliqueSetSpec
    status: PodCliqueSetStatus = Field(default_factory=PodCliqueSetStatus)
