"""What the cache keeps of each object. The dictionaries and statuses in a record are shared, so never change them."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from msgspec import Struct

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_api.percentages import count_of
from grove_operator.model.statuses import (
    BindingStatus,
    BudgetStatus,
    CliqueStatus,
    ComponentStatus,
    GangStatus,
    GroupStatus,
    PlacementRecord,
    QuotaStatus,
    SetStatus,
    Status,
)
from grove_operator.model.template import Template
from grove_operator.runtime.json_types import Json
from grove_operator.runtime.store import Record
from grove_operator.scheduling.pod_info import PodInfo

OLD_TOKEN_SUFFIX = "-initc-sa-token-secret"
"""The suffix of the name that older Go operators gave the token Secret."""


PREEMPTED = "PreemptionByScheduler"
"""The reason of a victim's DisruptionTarget condition, which Job failure policies and other controllers go by."""


class Owned(Record, frozen=True, kw_only=True, gc=False):
    """An object that may have a controller."""

    owner: str
    """The UID of its controller, which is the only proof of ownership. Empty if it has none."""
    owner_name: str
    has_only_grove_owner: bool = False
    """Its controller is of one of Grove's API groups, and it has no other owner."""
    is_watched: bool
    """False if it lacks the label by which its kind is watched."""
    has_managed_by: bool = True
    """False if its `managed-by` label is not ours. Services and disruption budgets select pods by that label."""
    index: int
    """The set replica, group replica or pod index that its name or host name gives, or -1."""


class Object(Owned, frozen=True, kw_only=True, gc=False):
    """Any object but a pod."""

    resource: APIResource
    generation: int
    created: float
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    finalizers: tuple[str, ...]
    owner_kind: str
    finalizing: bool
    """The API server has reported it as terminating. `terminating` is true earlier, as soon as our delete is
    accepted.
    """
    fields: Json
    """The top-level fields that the operator reconciles, such as `spec` or `rules`."""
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
    def name_in_template(self) -> str:
        """For a clique or a group, what follows `<owner>-<replica index>-` in its name."""
        return self.name[len(self.owner_name) + 1 :].partition("-")[2]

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

    @property
    def placement(self) -> PlacementRecord | None:
        """Its placement record. A create cannot set a status, so an annotation has the record until there is one."""
        if self.status.phase or self.status.placement or labels.FIRST_PLACEMENT not in self.annotations:
            return self.status.placement
        try:
            return msgspec.json.decode(self.annotations[labels.FIRST_PLACEMENT], type=PlacementRecord)
        except msgspec.DecodeError:
            return None


class DisruptionBudget(Object, frozen=True, kw_only=True, gc=False):
    status: BudgetStatus


class ResourceQuota(Object, frozen=True, kw_only=True, gc=False):
    status: QuotaStatus


class TopologyBinding(Object, frozen=True, kw_only=True, gc=False):
    status: BindingStatus


class PodSetQuota(NamedTuple):
    clique: str
    """The name of the PodClique whose pods it is for. That is its own name too, unless the PodClique has several."""
    size: int
    """For how many pods a pod set holds quota, or asks for it."""
    digest: str
    """Only a pod with this digest may use that quota. Empty in a Workload that the Go operator has made."""


class Workload(Object, frozen=True, kw_only=True, gc=False):
    """A Kueue Workload. Its `owner` is its set, which does not control it: Kueue would then end it with its last pod.

    Its `fields` are its spec without the pod templates, and its status.
    """

    pod_sets: Mapping[str, PodSetQuota]
    """By their names. Empty unless it is for a group of pods."""
    is_admitted: bool
    """Its pods may run."""
    is_evicted: bool
    """Kueue has taken its admission back, or has ended it."""
    is_active: bool
    admitted_at: float
    has_been_ready: bool
    message: str
    """Kueue's words on why it is not admitted."""


class PodCliqueSet(Scalable, frozen=True, kw_only=True, gc=False):
    status: SetStatus
    template: Template | None
    problem: str
    """Why the template cannot be read, if `template` is None."""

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

    @property
    def updates_all_components(self) -> bool:
        return self.is_coherent and self.spec["updateStrategy"].get("updateScope") == "AllComponents"

    @property
    def partition(self) -> int:
        """How many replicas an update leaves on the old revision. A percentage of no replicas counts as of one."""
        given = (self.spec.get("updateStrategy") or {}).get("partition")
        return count_of(given, max(1, self.replicas), round_up=True)

    @property
    def held_replicas(self) -> str:
        """The indices of the replicas that its running update keeps on the old revision, as in `0-2,5`."""
        progress = self.status.update_progress
        return progress.held_replicas if progress and self.is_updating else ""


class SchedulingInfo(Struct, frozen=True, kw_only=True, gc=False):
    """What gang scheduling reads of a pod."""

    info: PodInfo
    node: str
    """The node on which the pod takes room: it is bound to that node, nominated for it, or expected on it."""
    priority: int
    priority_class: str
    may_preempt: bool
    is_preemptible: bool
    """False for the pod of a DaemonSet and for a static pod, which would come back at once."""
    is_preempted: bool
    is_rejected: bool
    """Its kubelet has refused to run it."""
    is_nominated: bool
    nominated_at: float
    """When gang scheduling last wrote its nomination."""
    mark: str
    """The message with which gang scheduling has marked the gated pod as Unschedulable, if it has."""
    ungated_at: float
    """When gang scheduling lifted its gate, or 0."""


class OtherPod(Owned, frozen=True, kw_only=True, gc=False):
    """A pod of another workload."""

    scheduling: SchedulingInfo | None
    """None unless it takes room on a node, or is waiting for a scheduler."""
    scheduled: bool
    grace_ends_at: float


class ReservedFor(NamedTuple):
    """Names a pod whose room is kept for its successor."""

    namespace: str
    set_name: str
    clique: str
    pod_index: int
    name: str
    uid: str


class Queueing(NamedTuple):
    """What Kueue's labels, gates and finalizer say of a pod."""

    workload: str
    pod_set: str
    gates: tuple[str, ...]
    is_managed: bool
    """Kueue's pod integration manages it, as it does the Go operator's pods."""


class Restart(NamedTuple):
    container: str
    times: int
    last_at: float
    """When the container last ended, or 0 if that is not known."""


class Pod(Owned, frozen=True, kw_only=True, gc=False):
    """A pod whose labels name a PodClique."""

    created: float
    grace_ends_at: float
    """When its grace period ends. Infinite until it is deleted."""
    clique: str
    gang: str
    is_surge: bool
    template_hash: str
    group_index: int
    attempt: int
    """How many pods in a row have been tried at its index. 0 for a pod that the Go operator created."""
    phase: str
    has_our_gate: bool
    gated: bool
    """It has a scheduling gate, ours or another."""
    has_foreign_gate: bool
    scheduled: bool
    expected_node: str
    """If gang scheduling has lifted its gate and it is not bound yet, the node that was chosen for it."""
    scheduling: SchedulingInfo | None
    """None while gang scheduling is off."""
    is_unschedulable: bool
    """A scheduler has found no node for it."""
    ready: bool
    ready_since: float
    unready_since: float
    """When it last stopped being Ready, or else when it was created. 0 while it is Ready."""
    has_started: bool
    """One of its containers has run, so it may have served."""
    restarts: tuple[Restart, ...]
    """One for each container that has restarted."""
    is_evicted: bool
    """It is ending through no fault of its own, as by eviction, preemption, node pressure or a lost node."""
    is_uncounted: bool
    """It has the label that keeps it out of its group's PDB."""
    deletion_cost: int
    """Its annotation `controller.kubernetes.io/pod-deletion-cost`. A scale-in removes a lower cost first."""
    unhealthy: bool
    """It is not Ready, and one of its unready containers has ended or restarted."""
    was_ready: bool = False
    """It is Ready, or its Ready condition turned false only after its containers had started."""
    problem: str
    """What keeps it from being Ready, in words. Empty if it only needs time."""
    awaits: tuple[tuple[str, int], ...]
    """The PodCliques that it still waits for before it starts, each with a count of ready pods."""
    is_before_waiter: bool = False
    """It is still running the init containers that come before its start-order waiter."""
    has_failed_waiter: bool = False
    """Its start-order waiter has exited with an error, and is not running."""
    scheduler_group: str
    """The PodGroup of another scheduler that it names."""
    claims: tuple[str, ...]
    """The ResourceClaims and ResourceClaimTemplates that it names."""
    mounts_old_token: bool
    user_of: tuple[str, int] | None
    """Its set and set replica, if it uses a claim or mounts the old token Secret."""
    node: str = ""
    """The node that it is bound to."""
    bound_at: float = 0.0
    """When it was bound. 0 if no condition says so."""
    set_name: str = ""
    """The set that its label names."""
    gpus: int = 0
    """How many whole GPUs it asks for. Those in resource claims are not counted."""
    required_domain: str = ""
    """Its annotation `grove.io/required-domain`, until it is bound."""
    has_routing_revision: bool = True
    replica_gate: str | None = None
    """The status of its condition `grove.io/replica-ready`, or empty. None unless it lists that readiness gate."""
    awaits_readiness_gate: bool = False
    """Its containers are ready, and only readiness gates keep it from being Ready."""
    is_in_service: bool = True
    """It has the label of its set replica, without which the headless Service does not select it."""
    leader_of: str = ""
    """If it has the label by which the set's `/scale` selector finds it, its subdomain, which names its set replica."""
    is_reported: bool = True
    """A kubelet has reported its status."""
    unreported_since: float = math.inf
    """When it was bound, if no kubelet has reported its status since."""
    never_restarts: bool = False
    """Its `restartPolicy` is Never."""
    replaced_at: float = 0.0
    """For a Failed pod that stays beside its replacement, since when. Otherwise 0."""
    has_placement_finalizer: bool = False
    subgroup: str = ""
    """The subgroup of KAI's that it names."""
    queueing: Queueing | None = None
    """Set if it names a Kueue Workload."""
    reserved_for: ReservedFor | None = None
    """Set if it is a placeholder, which never runs and only keeps the room of another pod."""

    @property
    def finished(self) -> bool:
        return self.phase in ("Failed", "Succeeded")

    @property
    def active(self) -> bool:
        """It is neither terminating nor finished, so it keeps its index and counts as a replica."""
        return not self.terminating and not self.finished


def as_subject(pod: Pod | OtherPod) -> Object:
    """Returns a pod in the form in which it can be the subject of a write or an Event."""
    return Object(
        resource=kinds.POD,
        **{name: getattr(pod, name) for name in Owned.__struct_fields__},
        generation=0,
        created=0.0,
        labels={},
        annotations={},
        finalizers=(),
        owner_kind="",
        finalizing=False,
        fields={},
        status=Status(),
    )
