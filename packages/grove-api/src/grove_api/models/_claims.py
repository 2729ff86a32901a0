"""Resource claims that several pods share."""

from typing import Annotated, Any, Literal

from pydantic import Field

from grove_api.models._base import Model, kubernetes_type


class ResourceClaimTemplate(Model):
    """A claim template written inside the set. It creates nothing until resourceSharing names it."""

    name: str = Field(description="The name that resourceSharing entries use.")
    template_spec: Annotated[dict[str, Any], kubernetes_type("resource.v1.ResourceClaimTemplateSpec")] = (
        Field(description="The spec of a resource.k8s.io/v1 ResourceClaimTemplate.")
    )


class ResourceSharing(Model):
    """A claim that pods share."""

    name: str = Field(
        description="An entry of resourceClaimTemplates or, failing that, a ResourceClaimTemplate object."
    )
    namespace: str | None = Field(
        default=None, description="The namespace of that object. Defaults to the set's."
    )
    scope: Literal["AllReplicas", "PerReplica"] = Field(
        description="AllReplicas makes one claim for all replicas; PerReplica makes one for each."
    )


class ScalingGroupSharingFilter(Model):
    """The pods of a scaling group that use a claim."""

    child_clique_names: list[str] = Field(default_factory=list, description="Pods of these cliques use it.")


class SetSharingFilter(ScalingGroupSharingFilter):
    """The pods of a set that use a claim."""

    child_scaling_group_names: list[str] = Field(
        default_factory=list, description="Pods of these scaling groups use it."
    )


class ScalingGroupResourceSharing(ResourceSharing):
    """A claim that the pods of a scaling group share."""

    filter: ScalingGroupSharingFilter | None = Field(
        default=None, description="Limits which pods use the claim. Without it, all do."
    )


class SetResourceSharing(ResourceSharing):
    """A claim that the pods of a set share."""

    filter: SetSharingFilter | None = Field(
        default=None, description="Limits which pods use the claim. Without it, all do."
    )
