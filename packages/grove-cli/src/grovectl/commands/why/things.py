"""The objects that can be asked about."""

from dataclasses import dataclass, field

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grovectl import workloads
from grovectl.names import SHORT_NAMES
from grovectl.workloads import Object


@dataclass(frozen=True)
class Thing:
    resource: APIResource
    name: str
    body: Object = field(compare=False, repr=False)

    @classmethod
    def of(cls, resource: APIResource, body: Object) -> "Thing":
        return cls(resource, workloads.name_of(body), body)

    def __str__(self) -> str:
        """As `grove why` and kubectl take it."""
        return f"{SHORT_NAMES[self.resource]}/{self.name}"

    @property
    def spec(self) -> Object:
        return self.body.get("spec") or {}

    @property
    def status(self) -> Object:
        return self.body.get("status") or {}

    @property
    def set_name(self) -> str:
        """Empty for what belongs to no set."""
        if self.resource is kinds.SET:
            return self.name
        return self.label(labels.PART_OF) if self.label(labels.MANAGED_BY) == labels.OPERATOR else ""

    @property
    def error_codes(self) -> set[str]:
        return {error.get("code", "") for error in self.status.get("lastErrors") or ()}

    def label(self, key: str) -> str:
        return workloads.label(self.body, key)

    def annotation(self, key: str) -> str:
        return str(self.body["metadata"].get("annotations", {}).get(key, ""))

    def condition(self, kind: str) -> Object:
        return workloads.condition(self.body, kind)


def is_active(pod: Thing) -> bool:
    return workloads.active(pod.body)


def is_bound(pod: Thing) -> bool:
    return is_active(pod) and bool(pod.spec.get("nodeName"))


def is_ready(pod: Thing) -> bool:
    return is_active(pod) and pod.condition("Ready").get("status") == "True"


def awaits_node(thing: Thing) -> bool:
    return thing.resource is kinds.POD and is_active(thing) and not thing.spec.get("nodeName")


def gates_of(pod: Thing) -> list[str]:
    return [gate["name"] for gate in pod.spec.get("schedulingGates") or ()]


def minimum_of(clique: Thing) -> int:
    size: int = clique.spec.get("replicas", 0)
    return min(int(clique.spec.get("minAvailable", size)), size)
