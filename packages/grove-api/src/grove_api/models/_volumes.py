"""The PersistentVolumeClaims that each pod of a clique keeps for itself."""

from typing import Annotated, Any, Literal

from pydantic import Field

from grove_api.models._base import Model, kubernetes_type


class VolumeClaimMetadata(Model):
    """The name of a claim template, and what its claims are labelled with."""

    name: str = Field(description="The name by which containers mount the volume.")
    labels: dict[str, str] = Field(default_factory=dict, description="Copied to each new claim.")
    annotations: dict[str, str] = Field(default_factory=dict, description="Copied to each new claim.")


class VolumeClaimTemplate(Model):
    """A PersistentVolumeClaim for each pod index, named `<name>-<hostname>`, as in a StatefulSet."""

    api_version: Literal["v1"] | None = Field(default=None, description="May be left out.")
    kind: Literal["PersistentVolumeClaim"] | None = Field(default=None, description="May be left out.")
    metadata: VolumeClaimMetadata
    spec: Annotated[dict[str, Any], kubernetes_type("core.v1.PersistentVolumeClaimSpec")] = Field(
        description="The spec of each new claim; see `kubectl explain pvc.spec`. A claim that exists keeps its own."
    )


class VolumeClaimRetentionPolicy(Model):
    """What becomes of the claims that Grove has made from volumeClaimTemplates."""

    when_deleted: Literal["Retain", "Delete"] | None = Field(
        default=None, description="When the set is deleted, or the clique is removed. Absent means Retain."
    )
    when_scaled: Literal["Retain", "Delete"] | None = Field(
        default=None, description="When a scale-in at any level removes the pod. Absent means Retain."
    )
