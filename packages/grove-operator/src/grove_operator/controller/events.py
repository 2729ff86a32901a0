"""Events for people. Each is a write, so a burst becomes one event."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import structlog

from grove_api import kinds, labels
from grove_operator.controller.executor import Api
from grove_operator.model.actions import Action, Create, Delete, Patch
from grove_operator.model.records import Object
from grove_operator.model.times import timestamp
from grove_operator.runtime.errors import NotLeader, RequestError

_log = structlog.get_logger()

_WINDOW_SECONDS, _LONGEST_WINDOW = 2.0, 60.0
_PER_SET = 8
"""Events of one reason for one set in one window. More are summed up in one event on the set."""
_FLOOD = 100
"""With more events than this in one window, every set gets just one for each reason."""
_SOURCES = {kinds.TOPOLOGY_BINDING: "clustertopology-controller", kinds.GANG: "scheduler-backend"}
_NAMES_SHOWN = 3
_LONGEST_MESSAGE = 1024


class _Topic(NamedTuple):
    reason: str
    is_warning: bool
    text: str
    is_counted: bool = False
    """Then `text` is the verb and kind of what succeeded, and otherwise the whole message."""


@dataclass(slots=True)
class _Burst:
    subject: Object
    first: float
    last: float = 0.0
    count: int = 0
    names: list[str] = field(default_factory=list)


class _Subject(NamedTuple):
    """A set and a reason."""

    namespace: str
    name: str
    reason: str
    is_warning: bool


@dataclass(slots=True)
class _Bursts:
    owner: Object
    by_uid_and_topic: dict[tuple[str, _Topic], _Burst] = field(default_factory=dict)


class Recorder:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._pending: dict[_Subject, _Bursts] = {}
        self._has_pending = asyncio.Event()

    def succeeded(self, owner: Object, action: Action) -> None:
        if isinstance(action, Patch) and (event := action.event):
            subject = action.cause.subject
            self._note(owner, subject, _Topic(event.reason, event.is_warning, event.message), subject.name)
        if action.cause.event_reason and not action.cause.reports_only_failure:
            verb = (
                "Created"
                if isinstance(action, Create)
                else "Deleted"
                if isinstance(action, Delete)
                else "Updated"
            )
            topic = _Topic(
                action.cause.event_reason + "Successful",
                False,
                f"{verb} {action.resource.kind}",
                is_counted=True,
            )
            self._note(owner, action.cause.subject, topic, action.name)

    def failed(self, owner: Object, action: Action, description: str) -> None:
        if stem := action.cause.event_reason:
            reason = "PodCliqueScalingGroupCreateOrUpdate" if stem == "PodCliqueScalingGroupCreate" else stem
            subject = action.cause.subject
            self._note(owner, subject, _Topic(reason + "Failed", True, description), subject.name)

    async def run(self, has_backlog: Callable[[], bool]) -> None:
        """Normal events yield to a backlog of the writes that they tell of. Warnings do not."""
        while True:
            await self._has_pending.wait()
            deadline = time.monotonic() + _LONGEST_WINDOW
            await asyncio.sleep(_WINDOW_SECONDS)
            while has_backlog() and time.monotonic() < deadline:
                await self.flush(only_warnings=True)
                await asyncio.sleep(_WINDOW_SECONDS)
            self._has_pending.clear()
            await self.flush()

    async def flush(self, *, only_warnings: bool = False) -> None:
        keys = [key for key in self._pending if key.is_warning or not only_warnings]
        due = [self._pending.pop(key) for key in keys]
        most = 1 if sum(len(each.by_uid_and_topic) for each in due) > _FLOOD else _PER_SET
        for each in due:
            bursts = each.by_uid_and_topic
            for (_, topic), burst in (
                _summarise(each.owner, bursts) if len(bursts) > most else bursts
            ).items():
                await self._send(topic, burst)

    def _note(self, owner: Object, subject: Object, topic: _Topic, name: str) -> None:
        if topic.reason.startswith("PodCliqueScalingGroupReplicaDelete"):
            subject = owner  # Where the Go operator put it, so where people look for it.
        key, now = _Subject(owner.namespace, owner.name, topic.reason, topic.is_warning), time.time()
        bursts = self._pending.setdefault(key, _Bursts(owner))
        bursts.owner = owner
        burst = bursts.by_uid_and_topic.setdefault((subject.uid, topic), _Burst(subject, now))
        burst.count, burst.last = burst.count + 1, now
        if len(burst.names) < _NAMES_SHOWN:
            burst.names.append(name)
        self._has_pending.set()

    async def _send(self, topic: _Topic, burst: _Burst) -> None:
        subject = burst.subject
        reference = {
            "apiVersion": subject.resource.api_version,
            "kind": subject.resource.kind,
            "uid": subject.uid,
        }
        body = {
            "metadata": {"name": f"{subject.name[:230]}.{time.time_ns():x}"},
            "involvedObject": reference | {"namespace": subject.namespace, "name": subject.name},
            "type": "Warning" if topic.is_warning else "Normal",
            "reason": topic.reason,
            "message": _message(topic, burst)[:_LONGEST_MESSAGE],
            "source": {
                "component": _SOURCES.get(subject.resource, f"{subject.resource.kind.lower()}-controller")
            },
            "reportingComponent": labels.OPERATOR,
            "count": 1,
            "firstTimestamp": timestamp(burst.first),
            "lastTimestamp": timestamp(burst.last),
        }
        try:
            await self._api.create(kinds.EVENT, subject.namespace or "default", body, metadata_only=True)
        except (RequestError, NotLeader) as error:
            _log.debug("an event was lost", reason=topic.reason, name=subject.name, error=str(error))


def _summarise(owner: Object, bursts: dict[tuple[str, _Topic], _Burst]) -> dict[tuple[str, _Topic], _Burst]:
    """One event for each verb; of other messages, the first stands for all."""
    summed: dict[tuple[str, _Topic], _Burst] = {}
    first = next(iter(bursts))[1]
    for (_, topic), burst in bursts.items():
        total = summed.setdefault(
            (owner.uid, topic if topic.is_counted else first), _Burst(owner, burst.first)
        )
        total.count, total.last = total.count + burst.count, max(total.last, burst.last)
        total.names = (total.names + burst.names)[:_NAMES_SHOWN]
    return summed


def _message(topic: _Topic, burst: _Burst) -> str:
    others = burst.count - len(burst.names)
    listing = ", ".join(burst.names) + (f" and {others} more" if others else "")
    if not topic.is_counted:
        return topic.text if set(burst.names) == {burst.subject.name} else f"{listing}: {topic.text}"
    verb, kind = topic.text.split()
    return f"{verb} {kind} {listing}" if burst.count == 1 else f"{verb} {burst.count} {kind}s: {listing}"
