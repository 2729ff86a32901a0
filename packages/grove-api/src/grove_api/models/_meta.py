"""What every kind has: its identity, metadata, conditions and errors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AwareDatetime, Field, Strict

from grove_api.models._base import Boolean, Int64, Model

GROUP = "grove.io"
VERSIONS = ("v1alpha1", "v1beta1")
ApiVersion = Literal["grove.io/v1alpha1", "grove.io/v1beta1"]


@dataclass(frozen=True, kw_only=True)
class Column:
    """A column of `kubectl get`; a wide one shows only with `-o wide`."""

    name: str
    path: str
    type: str = "integer"
    wide: bool = False


BREACH_COLUMN = Column(
    name="MinBreached",
    path='.status.conditions[?(@.type=="MinAvailableBreached")].status',
    type="string",
    wide=True,
)
UPDATE_COLUMN = Column(
    name="Update", path='.status.conditions[?(@.type=="UpdateInProgress")].reason', type="string", wide=True
)


@dataclass(frozen=True, kw_only=True)
class ResourceType:
    """How the API server serves a kind. The first version is the stored one, which clients read.

    A kind has `/scale` if it has a `scale_selector`, the path of its pods' selector.
    """

    kind: str
    plural: str
    group: str = GROUP
    versions: tuple[str, ...] = VERSIONS
    namespaced: bool = True
    short_names: tuple[str, ...] = ()
    scale_selector: str | None = None
    columns: tuple[Column, ...] = ()


class OwnerReference(Model):
    """An object that owns this one."""

    api_version: str
    kind: str
    name: str
    uid: str
    controller: Boolean = False
    block_owner_deletion: Boolean = False


class ObjectMeta(Model):
    """Kubernetes' standard metadata."""

    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: Int64 = 0
    creation_timestamp: AwareDatetime | None = None
    deletion_timestamp: AwareDatetime | None = None
    labels: dict[str, str] = Field(default_factory=dict)
    annotations: dict[str, str] = Field(default_factory=dict)
    finalizers: list[str] = Field(default_factory=list)
    owner_references: list[OwnerReference] = Field(default_factory=list)


class Resource(Model):
    """A whole object. Subclass it with a `resource_type` to use another kind with the client."""

    resource_type: ClassVar[ResourceType]

    api_version: str
    kind: str
    metadata: ObjectMeta = Field(default_factory=ObjectMeta)

    def to_manifest(self) -> dict[str, Any]:
        return {"apiVersion": self.api_version, "kind": self.kind} | super().to_manifest()


_NAME = r"([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]"
_DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"


class Condition(Model):
    """One aspect of an object's state."""

    type: str = Field(
        max_length=316,
        pattern=rf"^({_DNS_LABEL}(\.{_DNS_LABEL})*/)?({_NAME})$",
        description="The aspect, in CamelCase.",
    )
    status: Literal["True", "False", "Unknown"] = Field(description="Whether it holds.")
    reason: str = Field(
        min_length=1,
        max_length=1024,
        pattern=r"^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$",
        description="Why, for programs.",
    )
    message: str = Field(max_length=32768, description="Why, for people.")
    last_transition_time: AwareDatetime = Field(description="When the status last changed.")
    observed_generation: (
        Annotated[int, Strict(), Field(ge=0, json_schema_extra={"format": "int64"})] | None
    ) = Field(default=None, description="The generation that it was judged from.")


class LastError(Model):
    """Something that the operator could not do."""

    code: str = Field(description="A stable name for the failure, starting with ERR_.")
    description: str = Field(description="What went wrong.")
    observed_at: AwareDatetime = Field(description="When it went wrong.")


class Status(Model):
    """The part of a status that all kinds have."""

    conditions: list[Condition] = Field(default_factory=list, description="The object's state, by aspect.")

    def condition(self, condition_type: str) -> Condition | None:
        """Return the condition of that type, or None."""
        return next((found for found in self.conditions if found.type == condition_type), None)


class WorkloadStatus(Status):
    """The part of a status that sets, scaling groups and cliques have."""

    observed_generation: Int64 | None = Field(
        default=None, description="The latest generation that the operator has fully acted on."
    )
    last_errors: list[LastError] = Field(
        default_factory=list, description="What holds the object back. Cleared once nothing does."
    )


def cel_rules(*rules: Mapping[str, Any]) -> dict[str, Any]:
    """Return a model's `json_schema_extra` for CEL rules, which the API server evaluates."""
    return {"x-kubernetes-validations": list(rules)}
