"""What a plan asks the executor to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grove_api.kube.resource import APIResource
from grove_operator.model.capacity import Waits
from grove_operator.model.keys import Key
from grove_operator.model.records import Object, Owned
from grove_operator.model.statuses import Status
from grove_operator.model.tally import Tally
from grove_operator.model.template import Json

BATCH = 256
"""About how many objects of one kind a plan creates at once. The rest is left to the next plan."""


class Scope(NamedTuple):
    """Actions of one scope start slowly, stop at the first failure and back off together."""

    subject: str
    code: str
    name: str


class Cause(NamedTuple):
    """On whose behalf something is written."""

    subject: Object
    """Its status shows a failure. Once its spec has changed, the action is dropped as out of date."""
    code: str
    """For `status.lastErrors`."""
    event_reason: str = ""
    """The reason of the events, without `Successful` or `Failed`; empty for none."""
    reports_only_failure: bool = False
    """Only a failure is worth an event."""

    def scope(self, name: str) -> Scope:
        return Scope(self.subject.uid, self.code, name)


class Event(NamedTuple):
    """An event."""

    reason: str
    message: str
    is_warning: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class _Write:
    resource: APIResource
    cause: Cause
    then: tuple["Action", ...] = ()
    """Done only after this one has succeeded."""
    can_wait: bool = False
    """It is of no use yet, and may be cheaper later, so it yields to a backlog."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Create(_Write):
    body: Json

    @property
    def name(self) -> str:
        name: str = self.body["metadata"]["name"]
        return name

    @property
    def scope(self) -> Scope:
        return self.cause.scope(self.body["metadata"].get("generateName") or self.name)


@dataclass(frozen=True, slots=True, kw_only=True)
class _Change(_Write):
    """Applies only to the record's UID; with `require_version`, only to its version."""

    record: Owned
    require_version: bool = False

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
    """Emitted once it is written."""
    fails_if_dropped: bool = False
    """If the API server drops it, that is a failure and not just the cluster's policy."""
    rereads_subject: bool = False
    """The subject is read afresh first, because this must not happen to one that is being deleted."""
    outlives_spec: bool = False
    """It tells of what has been done. No later plan would write it again, so it outlives a change of the spec."""
    new_status: Status | None = None
    """For a `StatusPatch`, the whole status once the patch is written."""
    terminations: int = 0
    """How many it begins that count against `brakes.maxTerminations`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Delete(_Change):
    pass


@dataclass(frozen=True, slots=True, kw_only=True)
class Blocked(_Write):
    """A write that is known to be impossible for now. It reaches the status like one that has failed."""

    name: str
    description: str

    @property
    def scope(self) -> Scope:
        return self.cause.scope(self.name)


Action = Create | Patch | Delete | Blocked


class StatusPatch(NamedTuple):
    """A change of status."""

    patch: Patch
    is_urgent: bool
    """Bad news or an end state. Mere progress may wait, and is then often overtaken."""


@dataclass(slots=True)
class Plan:
    actions: list[Action] = field(default_factory=list)
    enqueue: list[Key] = field(default_factory=list)
    """Other units that have work which no event would tell them of."""
    needs: set[APIResource] = field(default_factory=set)
    """Optional kinds that are not watched yet."""
    requeue_time: float | None = None
    """When to plan again even if nothing changes."""
    waits: Waits | None = None
    """From gang admission: the new `Capacity.waits`."""

    def add(self, *actions: Action | None) -> None:
        self.actions.extend(filter(None, actions))

    def requeue_at(self, moment: float | None) -> None:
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
    """The JSON merge patch that gives `live` the fields listed in `wanted`, each one whole."""
    patch = {}
    for key, value in wanted.items():
        held = live.get(key)
        if held == value:
            continue
        if isinstance(held, dict) and isinstance(value, dict):
            if inner := merge_patch(held, dict.fromkeys(held) | value):
                patch[key] = inner
        else:
            patch[key] = value
    return patch
