"""What the caches keep of each object. The dictionaries in a record are shared: never change them."""

from collections.abc import Mapping

from msgspec import Struct

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.model.statuses import (
    BindingStatus,
    BudgetStatus,
    CliqueStatus,
    ComponentStatus,
    GangStatus,
    GroupStatus,
    SetStatus,
    Status,
)
from grove_operator.model.template import Json, Template
from grove_operator.runtime.store import Record
from grove_operator.scheduling.pod_info import Tenant

OLD_TOKEN_SUFFIX = "-initc-sa-token-secret"
"""Of the name that the token Secret used to have."""


class Owned(Record, frozen=True, kw_only=True, gc=False):
    owner: str
    """The UID of its controller, which is the only proof of ownership. Empty if it has none."""
    owner_name: str
    is_watched: bool
    """False if it lacks the label by which its kind is watched."""
    index: int
    """The set replica, group replica or pod index that its name or hostname gives; -1 if none."""


class Object(Owned, frozen=True, kw_only=True, gc=False):
    """Anything but a pod."""

    resource: APIResource
    generation: int
    created: float
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    finalizers: tuple[str, ...]
    owner_kind: str
    finalizing: bool
    """The API server itself has reported it as terminating."""
    fields: Json
    """The top-level fields that we keep true, such as `spec` or `rules`."""
    status: Status
    """Empty for a kind whose status the operator does not read."""

    @property
    def spec(self) -> Json:
        spec: Json = self.fields.get("spec") or {}
        return spec


class Scalable(Object, frozen=True, kw_only=True, gc=False):
    """A set, a group or a clique."""

    status: SetStatus | ComponentStatus

    @property
    def replicas(self) -> int:
        return max(0, int(self.spec.get("replicas") or 0))

    @property
    def is_updating(self) -> bool:
        """Its status records an update that has not ended."""
        progress = self.status.update_progress
        return progress is not None and not progress.update_ended_at


class PodClique(Scalable, frozen=True, kw_only=True, gc=False):
    status: CliqueStatus

    @property
    def is_member(self) -> bool:
        """A scaling group controls it."""
        return self.owner_kind == kinds.GROUP.kind

    @property
    def template_hash(self) -> str:
        return self.labels.get(labels.POD_TEMPLATE_HASH, "")


class ScalingGroup(Scalable, frozen=True, kw_only=True, gc=False):
    status: GroupStatus


LiveComponent = PodClique | ScalingGroup


class PodGang(Object, frozen=True, kw_only=True, gc=False):
    status: GangStatus


class DisruptionBudget(Object, frozen=True, kw_only=True, gc=False):
    status: BudgetStatus


class TopologyBinding(Object, frozen=True, kw_only=True, gc=False):
    status: BindingStatus


class PodCliqueSet(Scalable, frozen=True, kw_only=True, gc=False):
    status: SetStatus
    template: Template | None
    problem: str
    """Why there is no template."""

    @property
    def updates_on_delete(self) -> bool:
        return (self.spec.get("updateStrategy") or {}).get("type") == "OnDelete"

    @property
    def is_coherent(self) -> bool:
        return (self.spec.get("updateStrategy") or {}).get("type") == "Coherent"

    @property
    def is_suspended(self) -> bool:
        return bool(self.spec.get("suspend"))

    @property
    def is_paused(self) -> bool:
        return bool((self.spec.get("updateStrategy") or {}).get("paused"))


class Seat(Struct, frozen=True, kw_only=True, gc=False):
    """What gang admission reads of a pod."""

    tenant: Tenant
    node: str
    """Where it takes room: the node that it is bound to, or that is reserved or being cleared for it."""
    priority: int
    is_nominated: bool
    released_at: float
    """0 unless gang admission released it."""
    release: str


class OtherPod(Record, frozen=True, kw_only=True, gc=False):
    seat: Seat | None
    """None unless it takes room."""


class Pod(Owned, frozen=True, kw_only=True, gc=False):
    created: float
    grace_ends_at: float
    """When its grace period ends; infinite until it is deleted."""
    clique: str
    gang: str
    is_surge: bool
    template_hash: str
    group_index: int
    attempt: int
    """0 for a pod that another operator made."""
    phase: str
    has_our_gate: bool
    """It has our scheduling gate."""
    gated: bool
    """It has any scheduling gate."""
    has_foreign_gate: bool
    scheduled: bool
    is_steered: bool
    """Gang admission has released it, and it is not bound yet."""
    seat: Seat | None
    """None while gang admission is off."""
    is_unschedulable: bool
    ready: bool
    ready_since: float
    restarts: int
    restarted_at: float
    """0 if that is not known."""
    is_evicted: bool
    is_uncounted: bool
    unhealthy: bool
    """Not Ready, and not merely starting."""
    problem: str
    """In words, what keeps it from being Ready, if that is more than time."""
    awaits: tuple[tuple[str, int], ...]
    """Until it starts: the PodCliques, and how many of their pods, that it waits for."""
    scheduler_group: str
    """The PodGroup that it names."""
    claims: tuple[str, ...]
    """The ResourceClaims and ResourceClaimTemplates that it names."""
    mounts_old_token: bool
    user_of: tuple[str, int] | None
    """Its set and set replica, if it has claims or mounts the old token."""

    @property
    def finished(self) -> bool:
        return self.phase in ("Failed", "Succeeded")

    @property
    def active(self) -> bool:
        """It holds its index and counts as a replica."""
        return not self.terminating and not self.finished
