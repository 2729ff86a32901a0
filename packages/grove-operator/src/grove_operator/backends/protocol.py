"""The interface of a scheduler back end, which can label pods, build a gang's PodGroup and describe a topology.

Whether pods may exist at all is a matter for a quota back end, in `quota.py`.
"""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from grove_api.kube.resource import APIResource
from grove_operator.backends.quota import QuotaBackend
from grove_operator.backends.topologies import Topologies
from grove_operator.runtime.json_types import Json


class Metadata(NamedTuple):
    labels: Mapping[str, str]
    annotations: Mapping[str, str]


class CliqueView(NamedTuple):
    """What a back end knows about one clique of a PodGroup."""

    name: str
    needed: int
    scheduled: int
    schedulable: int
    """How many pods are scheduled, or are with the scheduler and have not been refused."""
    part: str
    """The name of its group replica, or its own if it is standalone. A part is of use only as a whole."""
    part_labels: Mapping[str, str]
    """The labels that select the pods of that part."""


class GangView(NamedTuple):
    """What a back end knows about a gang, or about those of its cliques that have a PodGroup of their own."""

    metadata: Metadata
    spec: Json
    """The PodGang's spec without pod references. No `minReplicas` is above what its clique is scaled to."""
    of_set: Metadata
    of_cliques: Sequence[Metadata]
    """The metadata of every clique in the set's template."""
    topology: str
    """The name of the scheduler's own object for the gang's topology."""
    cliques: Sequence[CliqueView]
    is_running: bool
    """The gang has been placed once, and some of these pods are on their nodes."""
    queue: str
    """The queue of the gang's first PodGroup, which its further ones share. Empty until that exists."""
    pod_priority_class: str | None
    """The highest PriorityClass that the pods name."""


@dataclass(slots=True)
class PodGroup:
    """The fields of a scheduler's PodGroup that Grove manages.

    A field set to None must be absent. A field that is not named is left to the scheduler.
    """

    spec: Json = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)


class Backend:
    """The base class of back ends. Used directly, it stands for a scheduler that needs only `schedulerName`."""

    pod_groups: APIResource | None = None
    optional_fields: tuple[str, ...] = ()
    """The fields of a PodGroup's spec that older releases of the scheduler do not have, and can do without."""
    queues: APIResource | None = None
    topologies: Topologies | None = None
    marks_victims = True
    """A pod that the scheduler preempts gets the condition `DisruptionTarget`."""
    places_minimum_first = True
    """The scheduler gives room to every clique's minimum before any pod beyond it, whatever the pods' priorities."""
    group_annotation = ""
    """The key of the pod annotation that names the pod's PodGroup."""
    failure_event = ""
    """The reason, without `Failed`, of the event on a gang whose PodGroup cannot be written."""
    quota: QuotaBackend | None = None
    """What has to admit the pods before this scheduler gets them."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def profile(self) -> str:
        """The name by which a set has chosen it."""
        return self.quota.name if self.quota else self.name

    def under(self, quota: QuotaBackend) -> Self:
        """Returns this scheduler as it is for the pods that `quota` admits."""
        combined = copy(self)
        combined.quota, combined.topologies = quota, quota.topologies
        return combined

    def skips_pod_group(
        self, of_set: Metadata, of_cliques: Sequence[Metadata], *, has_ungrouped_pods: bool
    ) -> bool:
        """Returns whether Grove creates no PodGroup for a gang, and leaves the grouping to the scheduler.

        `has_ungrouped_pods` says that the gang has active pods which are in no PodGroup of Grove's.
        """
        return False

    def excludes_short_cliques(self, spec: Json) -> bool:
        """Returns whether this stored PodGroup of a running gang must leave out a clique that is short of pods."""
        return False

    def named_queue(self, of_set: Metadata, of_cliques: Sequence[Metadata]) -> str:
        """Returns the queue that the set or its cliques name, if they do."""
        return ""

    def is_open(self, state: str) -> bool:
        """Returns whether the scheduler places the pods of a queue that has this `status.state`."""
        return True

    def pod_metadata(self, gang: str, clique: str) -> Metadata:
        """Returns the labels and annotations that the scheduler needs on a pod. They override the user's."""
        return Metadata({}, {})

    def gang_annotations(self) -> dict[str, str]:
        """Returns the annotations that the scheduler needs on a PodGang."""
        return {}

    def pod_group(self, gang: GangView, live: PodGroup | None) -> PodGroup:
        """Returns the desired PodGroup for a gang, given the one that exists. Raises Unmappable."""
        return PodGroup()


def merge_entries(live: Any, desired: list[Json], ours: Collection[str]) -> list[Json] | None:
    """Returns the `desired` entries, each with the fields that others have added to the `live` entry of its name.

    A merge patch replaces a list whole, and would otherwise remove those fields. `ours` names Grove's own fields.
    """
    theirs = {entry.get("name"): {k: v for k, v in entry.items() if k not in ours} for entry in live or ()}
    return [theirs.get(entry["name"], {}) | entry for entry in desired] or None


def without_none(**fields: Any) -> Json:
    """Returns the fields that are not None."""
    return {key: value for key, value in fields.items() if value is not None}
