"""What a plan returns: the writes that the executor should make, and when to reconcile again."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from grove_api import kinds
from grove_api.kube.resource import APIResource
from grove_operator.model import watched
from grove_operator.model.capacity import PassResult, Room
from grove_operator.model.keys import Key
from grove_operator.model.quota_queue import Demand
from grove_operator.model.quotas import Amounts
from grove_operator.model.records import Object, Owned, Pod
from grove_operator.model.statuses import Status
from grove_operator.model.tally import Tally
from grove_operator.runtime.json_types import Json

BATCH = 256
"""About how many objects of one kind a plan creates at once. The rest is left to the next plan."""

WORKLOAD_KINDS = (kinds.POD, watched.OTHER_POD, kinds.CLIQUE, kinds.GROUP)
"""The kinds whose deletion ends pods."""


class Scope(NamedTuple):
    """Names the writes that would fail for the same reason, such as the pod creates of one clique.

    The executor starts the writes of a scope slowly and stops at the first failure, and they back off together.
    """

    subject: str
    """The UID of the object on whose behalf they are made."""
    code: str
    name: str
    variant: str = ""
    """Tells apart writes of one name that can fail independently."""


class Cause(NamedTuple):
    """Says on whose behalf a write is made, and how its outcome is reported."""

    subject: Object
    """The object whose status shows a failure. If its spec changes before the write is sent, the write is dropped."""
    code: str
    """The code of a failure in `status.lastErrors`."""
    event_reason: str = ""
    """The reason of the write's Events, without `Successful` or `Failed`. Empty for no Events."""
    reports_only_failure: bool = False
    """A success is not worth an Event."""

    def scope(self, name: str) -> Scope:
        return Scope(self.subject.uid, self.code, name)


class Event(NamedTuple):
    """A Kubernetes Event about the object that a patch changes."""

    reason: str
    message: str
    is_warning: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class _Write:
    resource: APIResource
    cause: Cause
    then: tuple["Action", ...] = ()
    """Further writes, which are sent only after this one has succeeded."""
    after: tuple["Action", ...] = ()
    """Writes that are sent first, side by side. This one is sent only if all of them succeed."""
    can_wait: bool = False
    """The write is of no use yet and may be cheaper later, so it is put off while the operator has a backlog."""


@dataclass(frozen=True, slots=True, kw_only=True)
class _WithManifest(_Write):
    """A write that sends a whole new object."""

    body: Json

    @property
    def name(self) -> str:
        name: str = self.body["metadata"]["name"]
        return name

    @property
    def scope(self) -> Scope:
        return self.cause.scope(self.body["metadata"].get("generateName") or self.name)


@dataclass(frozen=True, slots=True, kw_only=True)
class Create(_WithManifest):
    """Creates an object."""


@dataclass(frozen=True, slots=True, kw_only=True)
class _Change(_Write):
    """A write to an existing object. It has the record's UID as a precondition."""

    record: Owned
    require_version: bool = False
    """The record's resourceVersion is a precondition too."""
    unless_ready: tuple[tuple[Object, int], ...] = ()
    """PodCliques that have failed, each with the ready pods that it needs. If one has them by now, nothing is sent."""

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def scope(self) -> Scope:
        return self.cause.scope(self.record.name)


@dataclass(frozen=True, slots=True, kw_only=True)
class Patch(_Change):
    body: Json
    subresource: str = ""
    strategic: bool = False
    event: Event | None = None
    """Recorded once the patch is written."""
    fails_if_dropped: bool = False
    """If the API server accepts the patch and drops its fields, that is a failure and not the cluster's policy."""
    optional_fields: tuple[str, ...] = ()
    """The fields of the spec to which `fails_if_dropped` does not apply."""
    rereads_subject: bool = False
    """The subject is read from the API server first, because this must not happen while it is being deleted."""
    outlives_spec: bool = False
    """The patch records what has been done, and no later plan would repeat it. So a change of the subject's spec does
    not drop it.
    """
    new_status: Status | None = None
    """For a `StatusPatch`, the whole status once the patch is written."""
    terminations: int = 0
    """How many recreations the patch begins that count against `brakes.maxTerminations`."""
    room: Room | None = None
    """The room for which the patch lifts a gate. If that may have been taken by now, the patch is not sent."""

    @property
    def required_fields(self) -> list[str]:
        """The fields of the spec that it changes, but for the optional ones."""
        return [name for name in self.body.get("spec", ()) if name not in self.optional_fields]


@dataclass(frozen=True, slots=True, kw_only=True)
class Delete(_Change):
    """Deletes an object that takes no pod with it. Anything else has to go through `plan.disruption.gate`."""

    def __post_init__(self) -> None:
        if self.resource in WORKLOAD_KINDS and not isinstance(self, DeleteWorkload):
            raise TypeError(f"only the gate may delete a {self.resource.kind}")


@dataclass(frozen=True, slots=True, kw_only=True)
class DeleteWorkload(Delete):
    """Deletes a pod, or an object that owns pods. A lint rule lets only the gate import this."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Evict(DeleteWorkload):
    """Deletes a pod through the Eviction API, which checks and spends its PodDisruptionBudget in the same request."""


@dataclass(frozen=True, slots=True, kw_only=True)
class DryRun(_WithManifest):
    """Asks the API server whether it would create a pod. Nothing is stored."""

    count: int
    """How many such pods will be created."""
    freed: tuple[tuple[Pod, int], ...]
    """The pods that will be deleted first, as samples with their counts. The quota that they use counts as free."""
    others: tuple[tuple[Json, int], ...] = ()
    """The other kinds of pods that will be created, with their counts. They need that quota too."""
    keeps_revision: bool = False
    """The pod is not of the newest template, so its failure must not hold up the update to that template."""
    at: float = 0.0
    """The time of the plan. Bookings of quota expire by it."""
    yields_quota: bool = False
    """The new pods may not count on free quota that other replacements need, because some of `freed` serve."""
    lost: Amounts = field(default_factory=Amounts)
    """The quota for the pods that the cliques to be recreated lack now. The new pods take their place too."""

    @property
    def scope(self) -> Scope:
        scope = self.cause.scope(self.body["metadata"]["generateName"])
        return scope._replace(variant="kept") if self.keeps_revision else scope


@dataclass(frozen=True, slots=True, kw_only=True)
class Measure(_WithManifest):
    """Finds out by a dry run what a pod is charged by its namespace's ResourceQuotas."""

    set_name: str
    kind: tuple[str, str]
    """The pod's clique by its name in the template, and its template hash. All such pods are charged the same."""
    at: float

    @property
    def scope(self) -> Scope:
        return self.cause.scope(self.body["metadata"]["generateName"])._replace(variant="measure")


@dataclass(frozen=True, slots=True, kw_only=True)
class Reserve(_WithManifest):
    """Creates a placeholder pod in the operator's namespace, unless it exists, and nominates it for a node."""

    nomination: Json
    """The patch of its status."""
    is_optional: bool = False
    """A failure is reported by an Event, and holds up no other write."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Blocked(_Write):
    """A write that is known to be impossible for now. It is never sent, and shows in the status like a failed one."""

    name: str
    description: str

    @property
    def scope(self) -> Scope:
        return self.cause.scope(self.name)


Action = Create | Patch | Delete | DryRun | Measure | Reserve | Blocked


def in_sending_order(actions: Iterable[Action]) -> Iterator[Action]:
    """Yields each action with those that are chained to it, in the order in which they are sent."""
    for action in actions:
        yield from in_sending_order(action.after)
        yield action
        yield from in_sending_order(action.then)


def in_stages(*stages: Sequence[Action]) -> list[Action]:
    """Chains the stages, so that the writes of each are sent side by side once all of the earlier have succeeded."""
    chained: list[Action] = []
    for stage in reversed([stage for stage in stages if stage]):
        chained = (
            [replace(stage[-1], after=tuple(stage[:-1]), then=tuple(chained))] if chained else list(stage)
        )
    return chained


class StatusPatch(NamedTuple):
    """A change of one object's status."""

    patch: Patch
    is_urgent: bool
    """It is bad news or an end state. Mere progress may be debounced, and a later status then often replaces it."""


@dataclass(slots=True)
class Plan:
    """The writes for one key."""

    actions: list[Action] = field(default_factory=list)
    enqueue: list[Key] = field(default_factory=list)
    """Other keys that have work to do, and that no watch event would enqueue."""
    needs: set[APIResource] = field(default_factory=set)
    """The optional kinds that have to be watched before the plan can go on."""
    requeue_time: float | None = None
    """When to reconcile again even if nothing changes."""
    gang_scheduling: PassResult | None = None
    """Only from gang scheduling: what `Capacity` is to remember."""
    demand: Demand | None = None
    """What the key needs of its namespace's ResourceQuotas, if there are any."""

    def add(self, *actions: Action | None) -> None:
        self.actions.extend(filter(None, actions))

    def requeue_at(self, moment: float | None) -> None:
        """Asks for another reconcile at that time, unless an earlier one is asked for. None asks for nothing."""
        if moment is not None and (self.requeue_time is None or moment < self.requeue_time):
            self.requeue_time = moment


@dataclass(slots=True)
class StatusPlan:
    """The status changes for one key."""

    patches: list[StatusPatch] = field(default_factory=list)
    tallies: dict[str, Tally[Any]] = field(default_factory=dict)
    """By the UID of a set or group, the tally that the controller should keep for the next plan."""

    def add(self, *patches: StatusPatch | None) -> None:
        self.patches.extend(filter(None, patches))


def merge_patch(live: Mapping[str, Any], wanted: Mapping[str, Any]) -> Json:
    """Returns the JSON merge patch that gives each field listed in `wanted` exactly that value in `live`."""
    patch = {}
    for key, value in wanted.items():
        stored = live.get(key)
        if stored == value:
            continue
        if isinstance(stored, dict) and isinstance(value, dict):
            if inner := merge_patch(stored, dict.fromkeys(stored) | value):
                patch[key] = inner
        else:
            patch[key] = value
    return patch
