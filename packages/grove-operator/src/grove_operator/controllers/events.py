"""Events for people. Each is a write, so a burst becomes one event."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import NamedTuple

import structlog

from grove_api import labels
from grove_operator.controllers.executor import Api
from grove_operator.plan import kinds
from grove_operator.plan.actions import Action, Create, Delete, Patch
from grove_operator.plan.records import Object
from grove_operator.plan.times import timestamp
from grove_operator.runtime.errors import NotLeader, RequestError

_log = structlog.get_logger()

_WINDOW_SECONDS = 2.0
_PER_SET = 8
"""Events of one reason for one set in one window. More are summed up in one event on the set."""
_SOURCES = {kinds.BINDING: "clustertopology-controller", kinds.GANG: "scheduler-backend"}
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
    count: int = 0
    names: list[str] = field(default_factory=list)


class Recorder:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._pending: dict[tuple[str, str, str], dict[tuple[str, _Topic], _Burst]] = {}
        self._sets: dict[tuple[str, str], Object] = {}
        self._has_pending = asyncio.Event()

    def succeeded(self, owner: Object, action: Action) -> None:
        if isinstance(action, Patch) and (notice := action.notice):
            subject = action.cause.subject
            self._note(owner, subject, _Topic(notice.reason, notice.is_warning, notice.message), subject.name)
        if action.cause.event and not action.cause.is_quiet:
            verb = (
                "Created"
                if isinstance(action, Create)
                else "Deleted"
                if isinstance(action, Delete)
                else "Updated"
            )
            topic = _Topic(
                action.cause.event + "Successful", False, f"{verb} {action.resource.kind}", is_counted=True
            )
            self._note(owner, action.cause.subject, topic, action.name)

    def failed(self, owner: Object, action: Action, description: str) -> None:
        if stem := action.cause.event:
            reason = "PodCliqueScalingGroupCreateOrUpdate" if stem == "PodCliqueScalingGroupCreate" else stem
            subject = action.cause.subject
            self._note(owner, subject, _Topic(reason + "Failed", True, description), subject.name)

    async def run(self) -> None:
        while True:
            await self._has_pending.wait()
            await asyncio.sleep(_WINDOW_SECONDS)
            await self.flush()

    async def flush(self) -> None:
        pending, sets, self._pending, self._sets = self._pending, self._sets, {}, {}
        self._has_pending.clear()
        for (namespace, name, _), bursts in pending.items():
            if len(bursts) > _PER_SET:
                bursts = _summarise(sets[namespace, name], bursts)
            for (_, topic), burst in bursts.items():
                await self._send(topic, burst)

    def _note(self, owner: Object, subject: Object, topic: _Topic, name: str) -> None:
        if topic.reason.startswith("PodCliqueScalingGroupReplicaDelete"):
            subject = owner  # Where the Go operator put it, so where people look for it.
        self._sets[owner.namespace, owner.name] = owner
        bursts = self._pending.setdefault((owner.namespace, owner.name, topic.reason), {})
        burst = bursts.setdefault((subject.uid, topic), _Burst(subject))
        burst.count += 1
        if len(burst.names) < _NAMES_SHOWN:
            burst.names.append(name)
        self._has_pending.set()

    async def _send(self, topic: _Topic, burst: _Burst) -> None:
        subject, now = burst.subject, time.time_ns()
        reference = {
            "apiVersion": subject.resource.api_version,
            "kind": subject.resource.kind,
            "uid": subject.uid,
        }
        body = {
            "metadata": {"name": f"{subject.name[:230]}.{now:x}"},
            "involvedObject": reference | {"namespace": subject.namespace, "name": subject.name},
            "type": "Warning" if topic.is_warning else "Normal",
            "reason": topic.reason,
            "message": _message(topic, burst)[:_LONGEST_MESSAGE],
            "source": {
                "component": _SOURCES.get(subject.resource, f"{subject.resource.kind.lower()}-controller")
            },
            "reportingComponent": labels.OPERATOR,
            "count": 1,
            **dict.fromkeys(("firstTimestamp", "lastTimestamp"), timestamp(now / 1e9)),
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
        total = summed.setdefault((owner.uid, topic if topic.is_counted else first), _Burst(owner))
        total.count += burst.count
        total.names = (total.names + burst.names)[:_NAMES_SHOWN]
    return summed


def _message(topic: _Topic, burst: _Burst) -> str:
    others = burst.count - len(burst.names)
    listing = ", ".join(burst.names) + (f" and {others} more" if others else "")
    if not topic.is_counted:
        return topic.text if set(burst.names) == {burst.subject.name} else f"{listing}: {topic.text}"
    verb, kind = topic.text.split()
    return f"{verb} {kind} {listing}" if burst.count == 1 else f"{verb} {burst.count} {kind}s: {listing}"
