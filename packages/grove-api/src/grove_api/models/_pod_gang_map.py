"""PodGangMap: which gang each pod of a set replica belongs to."""

from typing import Literal

from pydantic import Field

from grove_api.models._base import Int32, Model
from grove_api.models._meta import ApiVersion, Column, Resource, ResourceType


class PodGangMapEntry(Model):
    """Pods and group replicas that were planned together."""

    epoch: str = Field(
        description="Unix nanoseconds. It orders the entries, and is part of their gangs' names."
    )
    pod_clique_set_generation_hash: str = Field(description="The revision of the set that it runs.")
    role: Literal["Anchor", "Tail", "ScaleOut"] = Field(
        description="An Anchor is one gang. In a Tail or ScaleOut, each group replica is a gang of its own."
    )
    pod_cliques: dict[str, Int32] = Field(
        default_factory=dict, description="By standalone clique, the number of its pods. Anchors only."
    )
    pcsg_replica_indices: dict[str, list[Int32]] = Field(
        default_factory=dict, description="By scaling group, the indices of its replicas."
    )
    depends_on: list[str] = Field(
        default_factory=list, description="The epochs whose gangs must be scheduled before these pods may be."
    )
    anchor_index: Int32 | None = Field(default=None, description="Deprecated and no longer written.")


class PodGangMapSpec(Model):
    """The gangs of one set replica."""

    pod_clique_set_replica_index: Int32 = Field(description="The index of the set replica.")
    entries: list[PodGangMapEntry] = Field(
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["epoch"]},
        description="One for each epoch.",
    )


class PodGangMap(Resource):
    """Which gang each pod of a set replica belongs to, where gangs are named by epoch. The operator writes it."""

    resource_type = ResourceType(
        kind="PodGangMap",
        plural="podgangmaps",
        short_names=("pgm",),
        columns=(Column(name="Replica", path=".spec.podCliqueSetReplicaIndex"),),
    )

    api_version: ApiVersion = "grove.io/v1alpha1"
    kind: Literal["PodGangMap"] = "PodGangMap"
    spec: PodGangMapSpec
