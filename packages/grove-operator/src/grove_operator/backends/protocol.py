"""What a scheduler back end may do: shape a pod, give a gang its PodGroup, and mirror a topology."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grove_api.kube.resource import APIResource

Json = dict[str, Any]


class Unmappable(Exception):
    """The scheduler cannot express this. The text says what to change."""


class Metadata(NamedTuple):
    labels: Mapping[str, str]
    annotations: Mapping[str, str]


class GangView(NamedTuple):
    metadata: Metadata
    spec: Json
    """The PodGang's, without references, and with no minimum above what its clique is scaled to."""
    of_set: Metadata
    of_cliques: Sequence[Metadata]
    """From the template."""
    topology: str
    """What the scheduler calls the gang's topology."""


@dataclass(slots=True)
class PodGroup:
    """Our fields of the scheduler's object. None means absent; what is not named is the scheduler's."""

    spec: Json = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)


class Topologies(ABC):
    """A scheduler's own description of a cluster's levels."""

    resource: APIResource

    @abstractmethod
    def spec(self, keys: Sequence[str]) -> Json:
        """For these node label keys, widest first. Raises Unmappable."""

    @abstractmethod
    def keys(self, spec: Json) -> list[str]: ...


class Backend:
    """By itself, a scheduler that needs only `schedulerName`."""

    pod_groups: APIResource | None = None
    topologies: Topologies | None = None
    group_annotation = ""
    """The pod annotation that names its PodGroup."""
    failure_event = ""
    """The reason, without `Failed`, of the event on a gang whose PodGroup cannot be written."""

    def __init__(self, name: str) -> None:
        self.name = name

    def leaves_alone(self, of_set: Metadata, of_cliques: Sequence[Metadata], *, has_strays: bool) -> bool:
        """Whether the scheduler is left to group a gang's pods itself. Strays are in no PodGroup of ours."""
        return False

    def pod_metadata(self, gang: str, clique: str) -> Metadata:
        """It overrides the user's."""
        return Metadata({}, {})

    def gang_annotations(self) -> dict[str, str]:
        return {}

    def pod_group(self, gang: GangView, held: PodGroup | None) -> PodGroup:
        """`held` is the live object. Raises Unmappable."""
        return PodGroup()


def keeping_additions(held: Any, wanted: list[Json], ours: Collection[str]) -> list[Json] | None:
    """A list is patched whole, so each of its entries keeps the fields that others have added to it."""
    theirs = {entry.get("name"): {k: v for k, v in entry.items() if k not in ours} for entry in held or ()}
    return [theirs.get(entry["name"], {}) | entry for entry in wanted] or None


def present(**fields: Any) -> Json:
    return {key: value for key, value in fields.items() if value is not None}
