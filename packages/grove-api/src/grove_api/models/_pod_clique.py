"""PodClique: the pods of one role."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AwareDatetime, BeforeValidator, Field

from grove_api._official import plain
from grove_api.models._base import Boolean, Int32, Model, kubernetes_type, no_schema_default
from grove_api.models._meta import (
    BREACH_COLUMN,
    UPDATE_COLUMN,
    ApiVersion,
    Column,
    Resource,
    ResourceType,
)
from grove_api.models._recovery import RecoverableStatus

if TYPE_CHECKING:
    from kubernetes.client import V1PodSpec

    class _PodSpec:
        """Tells type checkers that the field takes either form, and always holds JSON."""

        def __get__(self, instance: object, owner: object) -> dict[str, Any]: ...
        def __set__(self, instance: object, value: dict[str, Any] | V1PodSpec) -> None: ...

else:
    _PodSpec = Annotated[dict[str, Any], BeforeValidator(plain), kubernetes_type("core.v1.PodSpec")]

_Metric = Annotated[dict[str, Any], kubernetes_type("autoscaling.v2.MetricSpec")]
_Behavior = Annotated[dict[str, Any], kubernetes_type("autoscaling.v2.HorizontalPodAutoscalerBehavior")]


class AutoScalingConfig(Model):
    """The settings of a HorizontalPodAutoscaler."""

    min_replicas: Int32 | None = Field(
        default=None,
        description="The fewest replicas, at least minAvailable. Defaults to replicas through v1alpha1 "
        "and to minAvailable through v1beta1.",
    )
    max_replicas: Int32 = Field(description="The most replicas.")
    metrics: list[_Metric] = Field(
        default_factory=list,
        json_schema_extra={"x-kubernetes-list-type": "atomic"},
        description="What to scale on, as in an autoscaling/v2 HorizontalPodAutoscaler.",
    )
    behavior: _Behavior | None = Field(
        default=None, description="How fast to scale, as in an autoscaling/v2 HorizontalPodAutoscaler."
    )


class PodCliqueSpec(Model):
    """The pods of one role."""

    role_name: str = Field(description="What the pods do, such as prefill. Unique within the set.")
    replicas: Int32 = Field(
        description="The number of pods. In a set's template 0 means 1; scale the PodClique to idle it."
    )
    min_available: Int32 | None = Field(
        default=None,
        description="How many pods are placed together or not at all, and must stay available. Defaults "
        "to replicas, but to 1 for a standalone clique through v1beta1. Left out, a member's follows "
        "replicas, and a standalone clique's is only lowered to fit.",
    )
    starts_after: list[str] = Field(
        default_factory=list,
        description="The cliques that must be ready before these pods start. In a set's template it "
        "applies only with CliqueStartupTypeExplicit.",
    )
    auto_scaling_config: AutoScalingConfig | None = Field(
        default=None, description="Autoscales the number of pods. Not for members of a scaling group."
    )
    pod_spec: _PodSpec = Field(
        description="The spec of each pod; see `kubectl explain pod.spec`. Grove sets hostname and subdomain."
    )

    if not TYPE_CHECKING:
        # Hidden from type checkers, which would otherwise accept an assignment to any misspelt name.
        def __setattr__(self, name, value):
            super().__setattr__(name, plain(value))


class PodsSelectedToUpdate(Model):
    """The ready pods that an earlier operator chose to replace."""

    current: str = Field(description="The pod being replaced.")
    completed: list[str] = Field(default_factory=list, description="The pods already replaced.")


class PodCliqueUpdateProgress(Model):
    """The latest update of a clique."""

    pod_clique_set_generation_hash: str = Field(description="The revision of the set that it moves to.")
    pod_template_hash: str = Field(description="The revision of the clique that it moves to.")
    update_started_at: AwareDatetime | None = Field(default=None, description="When it began.")
    update_ended_at: AwareDatetime | None = Field(
        default=None, description="When it ended. Absent while it runs."
    )
    last_progressed_at: AwareDatetime | None = Field(
        default=None, description="When it last advanced; progressDeadline runs from here."
    )
    updated_scheduled_replicas: Int32 | None = Field(
        default=None, description="Pods of the new revision that have a node."
    )
    ready_pods_selected_to_update: PodsSelectedToUpdate | None = Field(
        default=None, description="Deprecated and no longer written."
    )


class PodCliqueStatus(RecoverableStatus):
    """What the operator last saw. No count includes terminating pods."""

    replicas: Int32 = Field(default=0, json_schema_extra=no_schema_default, description="Pods that exist.")
    ready_replicas: Int32 = Field(default=0, description="Pods that are ready.")
    scheduled_replicas: Int32 = Field(default=0, description="Pods that have a node.")
    schedule_gated_replicas: Int32 = Field(default=0, description="Pods held back by a scheduling gate.")
    updated_replicas: Int32 = Field(default=0, description="Pods of the newest revision.")
    template_replicas: Int32 | None = Field(
        default=None, description="The count in the set's template when it was last applied to this clique."
    )
    accepted_replicas: Int32 | None = Field(
        default=None, description="The size that is kept up: `spec.replicas`, unless that exceeds a limit."
    )
    hpa_pod_selector: str | None = Field(
        default=None, description="Selects the pods, for autoscalers. Absent on members of a scaling group."
    )
    current_pod_template_hash: str | None = Field(
        default=None, description="The revision of the clique that all pods have reached."
    )
    current_pod_clique_set_generation_hash: str | None = Field(
        default=None, description="The revision of the set that all pods have reached."
    )
    pod_template_hashes: dict[str, Int32] = Field(
        default_factory=dict,
        description="During an update of a standalone clique, how many pods each revision has. A lost pod still "
        "counts, so that it comes back with its own revision.",
    )
    scaled_down: Boolean | None = Field(
        default=None,
        description="True from when it is scaled below minAvailable until that many pods are scheduled again.",
    )
    has_been_ready: Boolean | None = Field(
        default=None, description="True once minAvailable of its pods have been Ready."
    )
    pods_once_ready: str | None = Field(
        default=None,
        description="The last five characters of the name of each pod that has been Ready, separated by spaces. "
        "They tell a pod that has stopped being Ready from one that is still loading.",
    )
    ready_ranks: list[str] = Field(
        default_factory=list,
        description="Under recovery.policy RecreateReplica, by index: the end of each pod's name and its "
        "containers' restarts, as of when it was first ready in a ready replica. Empty for one that has not been.",
    )
    rank_failure: str | None = Field(
        default=None, description="Which of those has been lost or has restarted since."
    )
    last_scheduled: AwareDatetime | None = Field(
        default=None, description="When the condition PodCliqueScheduled last turned True."
    )
    update_progress: PodCliqueUpdateProgress | None = Field(
        default=None, description="The latest update. Absent until the first."
    )


class PodClique(Resource):
    """The pods of one role. The operator makes it from a PodCliqueSet; scale it to change their number."""

    resource_type = ResourceType(
        kind="PodClique",
        plural="podcliques",
        short_names=("pclq",),
        scale_selector=".status.hpaPodSelector",
        columns=(
            Column(name="MinAvail", path=".spec.minAvailable"),
            Column(name="Replicas", path=".spec.replicas"),
            Column(name="Ready", path=".status.readyReplicas"),
            Column(name="Scheduled", path=".status.scheduledReplicas"),
            Column(name="Updated", path=".status.updatedReplicas"),
            Column(name="Gated", path=".status.scheduleGatedReplicas", wide=True),
            BREACH_COLUMN,
            UPDATE_COLUMN,
        ),
    )

    api_version: ApiVersion = "grove.io/v1alpha1"
    kind: Literal["PodClique"] = "PodClique"
    spec: PodCliqueSpec
    status: PodCliqueStatus = Field(default_factory=PodCliqueStatus)
