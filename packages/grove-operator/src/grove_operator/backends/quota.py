"""The interface of a quota back end, which decides when pods may exist. A scheduler back end then places them.

Grove asks for quota in Workloads, whose pod sets are each for alike pods of one PodClique. It creates a pod only
under an admitted Workload, and itself deletes the pods of one that loses its admission.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from grove_api.kube.resource import APIResource
from grove_operator.backends.topologies import Topologies
from grove_operator.runtime.json_types import Json


class Packing(NamedTuple):
    """Asks for the pods of a pod set to be in one topology domain."""

    key: str
    """The node label of the level."""
    is_required: bool
    together_with: str = ""
    """A name that a leader's pod set shares with its workers', if both belong in the same domain."""


class PodSet(NamedTuple):
    """Asks for the quota of some pods of one PodClique."""

    name: str
    size: int
    pod_spec: Json
    packing: Packing | None


class Priority(NamedTuple):
    resource: APIResource
    name: str
    value: int


class QuotaBackend(ABC):
    """Translates between Grove's requests for quota and the objects of one quota system. It does no I/O.

    A `workload` here is the `spec` of a stored Workload without its pod templates, and its `status`.
    """

    name: str
    workloads: APIResource
    queues: APIResource
    flavors: APIResource
    priority_classes: APIResource
    topologies: Topologies
    queue_label: str
    priority_label: str
    """The labels by which a set names its queue and one of the `priority_classes`."""

    @abstractmethod
    def workload(self, queue: str, pod_sets: Sequence[PodSet], priority: Priority | None) -> Json:
        """Returns the annotations and the spec of a new Workload. Its pod sets keep their order."""

    @abstractmethod
    def priority_patch(self, workload: Json, priority: Priority) -> Json | None:
        """Returns the patch that gives a Workload another priority, if it has another and that can be changed."""

    @abstractmethod
    def flavors_of(self, workload: Json, pod_set: str) -> list[str]:
        """Returns the names of the flavors under which a pod set is admitted."""

    @abstractmethod
    def pod(self, manifest: Json, queue: str) -> Json:
        """Returns a pod's manifest with what the quota system needs on every pod."""

    @abstractmethod
    def admitted_pod(
        self, manifest: Json, name: str, pod_set: str, workload: Json, flavors: Sequence[Json]
    ) -> Json:
        """Returns the manifest of a pod in a pod set of the admitted Workload `name`, given its flavors' specs."""

    @abstractmethod
    def gates_to_lift(self, workload: Json, pod_set: str, gates: Sequence[str]) -> list[str]:
        """Returns those of an admitted pod's scheduling gates that the quota system leaves to Grove."""

    @abstractmethod
    def release_patch(
        self,
        workload: Json,
        remaining: Mapping[str, int],
        domains_in_use: Callable[[str, tuple[str, ...]], list[str] | None],
    ) -> Json | None:
        """Returns the status patch after which these pod sets hold quota for only so many pods.

        `domains_in_use` gets a pod set and node label keys. It returns each pod's values of them, joined by slashes.
        While it returns None, so does this.
        """

    @abstractmethod
    def ready_patch(self, workload: Json, at: str) -> Json:
        """Returns the status patch which reports that a Workload's pods have become ready at that time."""
