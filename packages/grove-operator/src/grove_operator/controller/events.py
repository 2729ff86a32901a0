"""The event recorder. Every Event is a write, so similar ones are collected for a moment and sent as one.

The `wide` shape of `make bench` creates 2,500 objects and sends only a handful of Events.
"""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import structlog

from grove_api import kinds, labels
from grove_operator.controller.api import Api
from grove_operator.model.actions import Action, Create, Delete, Patch
from grove_operator.model.records import Object
from grove_operator.model.times import timestamp
from grove_operator.runtime.errors import NotLeader, RequestError

_log = structlog.get_logger()

_WINDOW_SECONDS, _MAX_WINDOW_SECONDS = 2.0, 60.0
_MAX_PER_SET_AND_REASON = 8
"""If a set has more Events of one reason in one window, they are aggregated into one Event on the set."""
_MAX_PER_WINDOW = 100
"""With more Events than this in one window, every set gets just one for each reason."""
_SOURCES = {
    kinds.TOPOLOGY_BINDING: "clustertopology-controller",
    kinds.GANG: "scheduler-backend",
    kinds.POD: "gang-scheduling",
}
_NAMES_SHOWN = 3
_MAX_MESSAGE_LENGTH = 1024


class _Content(NamedTuple):
    """What an Event says. Occurrences with equal content on one object form a series."""

    reason: str
    is_warning: bool
    text: str
    is_counted: bool = False
    """If set, `text` is a verb and a kind, such as "Created Pod". Otherwise `text` is the whole message."""


@dataclass(slots=True)
class _Series:
    """The occurrences that will become one Event on `subject`."""

    subject: Object
    first: float
    last: float = 0.0
    count: int = 0
    names: list[str] = field(default_factory=list)


_AllSeries = dict[tuple[str, _Content], _Series]
"""By the UID of the subject and the content."""


class _AggregateKey(NamedTuple):
    """A set and a reason. Only Events that share these are ever aggregated."""

    namespace: str
    name: str
    reason: str
    is_warning: bool


@dataclass(slots=True)
class _Aggregate:
    owner: Object
    series: _AllSeries = field(default_factory=dict)


class EventRecorder:
    """Collects Events, and sends similar ones as one."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._pending: dict[_AggregateKey, _Aggregate] = {}
        self._has_pending = asyncio.Event()

    def succeeded(self, owner: Object, action: Action) -> None:
        """Records the Events for an action that was written. `owner` is the action's set, if it has one."""
        if isinstance(action, Patch) and (event := action.event):
            subject = action.cause.subject
            self._record(
                owner, subject, _Content(event.reason, event.is_warning, event.message), subject.name
            )
        if action.cause.event_reason and not action.cause.reports_only_failure:
            reason = action.cause.event_reason + "Successful"
            verb = (
                "Created"
                if isinstance(action, Create)
                else "Deleted"
                if isinstance(action, Delete)
                else "Updated"
            )
            content = _Content(reason, False, f"{verb} {action.resource.kind}", is_counted=True)
            self._record(owner, action.cause.subject, content, action.name)

    def failed(self, owner: Object, action: Action, description: str) -> None:
        """Records a warning for an action that failed, if the action's cause has an Event reason."""
        if stem := action.cause.event_reason:
            reason = "PodCliqueScalingGroupCreateOrUpdate" if stem == "PodCliqueScalingGroupCreate" else stem
            subject = action.cause.subject
            self._record(owner, subject, _Content(reason + "Failed", True, description), subject.name)

    async def run(self, has_backlog: Callable[[], bool]) -> None:
        """Sends the recorded Events after each window. Normal Events also wait for a backlog, and warnings do not."""
        while True:
            await self._has_pending.wait()
            deadline = time.monotonic() + _MAX_WINDOW_SECONDS
            await asyncio.sleep(_WINDOW_SECONDS)
            while has_backlog() and time.monotonic() < deadline:
                await self.flush(only_warnings=True)
                await asyncio.sleep(_WINDOW_SECONDS)
            self._has_pending.clear()
            await self.flush()

    async def flush(self, *, only_warnings: bool = False) -> None:
        """Sends the recorded Events now, aggregated where there are too many."""
        keys = [key for key in self._pending if key.is_warning or not only_warnings]
        due = [self._pending.pop(key) for key in keys]
        total = sum(len(aggregate.series) for aggregate in due)
        limit = 1 if total > _MAX_PER_WINDOW else _MAX_PER_SET_AND_REASON
        for aggregate in due:
            to_send = _combine(aggregate) if len(aggregate.series) > limit else aggregate.series
            for (_, content), series in to_send.items():
                await self._send(content, series)

    def _record(self, owner: Object, subject: Object, content: _Content, name: str) -> None:
        if content.reason.startswith("PodCliqueScalingGroupReplicaDelete"):
            subject = owner  # The Go operator put this Event on the set, so people look for it there.
        key, now = _AggregateKey(owner.namespace, owner.name, content.reason, content.is_warning), time.time()
        aggregate = self._pending.setdefault(key, _Aggregate(owner))
        aggregate.owner = owner
        series = aggregate.series.setdefault((subject.uid, content), _Series(subject, now))
        series.count, series.last = series.count + 1, now
        if len(series.names) < _NAMES_SHOWN:
            series.names.append(name)
        self._has_pending.set()

    async def _send(self, content: _Content, series: _Series) -> None:
        subject = series.subject
        reference = {
            "apiVersion": subject.resource.api_version,
            "kind": subject.resource.kind,
            "uid": subject.uid,
        }
        body = {
            "metadata": {"name": f"{subject.name[:230]}.{time.time_ns():x}"},
            "involvedObject": reference | {"namespace": subject.namespace, "name": subject.name},
            "type": "Warning" if content.is_warning else "Normal",
            "reason": content.reason,
            "message": _message(content, series)[:_MAX_MESSAGE_LENGTH],
            "source": {
                "component": _SOURCES.get(subject.resource, f"{subject.resource.kind.lower()}-controller")
            },
            "reportingComponent": labels.OPERATOR,
            "count": 1,
            "firstTimestamp": timestamp(series.first),
            "lastTimestamp": timestamp(series.last),
        }
        try:
            await self._api.create(kinds.EVENT, subject.namespace or "default", body, metadata_only=True)
        except (RequestError, NotLeader) as error:
            _log.debug("an event was lost", reason=content.reason, name=subject.name, error=str(error))


def _combine(aggregate: _Aggregate) -> _AllSeries:
    """Merges the series into Events on the set: one for each verb. Of other messages, the first stands for all."""
    owner, (_, first) = aggregate.owner, next(iter(aggregate.series))
    combined: _AllSeries = {}
    for (_, content), series in aggregate.series.items():
        key = (owner.uid, content if content.is_counted else first)
        total = combined.setdefault(key, _Series(owner, series.first))
        total.count, total.last = total.count + series.count, max(total.last, series.last)
        total.names = (total.names + series.names)[:_NAMES_SHOWN]
    return combined


def _message(content: _Content, series: _Series) -> str:
    others = series.count - len(series.names)
    listing = ", ".join(series.names) + (f" and {others} more" if others else "")
    if not content.is_counted:
        return content.text if set(series.names) == {series.subject.name} else f"{listing}: {content.text}"
    verb, kind = content.text.split()
    return f"{verb} {kind} {listing}" if series.count == 1 else f"{verb} {series.count} {kind}s: {listing}"
