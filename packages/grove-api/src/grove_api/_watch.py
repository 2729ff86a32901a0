"""Lists and watches a collection without doing I/O: it says what to request next, and reads each answer."""

import json
import math
import random
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from grove_api._protocol import BUSY, Request, api_error, json_object
from grove_api.errors import ApiError, GroveError, UnreachableError, UnreadableError, bad_request

_T = TypeVar("_T", covariant=True)
_Json = dict[str, Any]

PAGE_SIZE = 500

_GONE = 410
# The server ends each watch after this long. A watch that lasts `_GRACE_SECONDS` longer has a dead
# connection.
_WATCH_SECONDS = 120
_GRACE_SECONDS = 10
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0
# An API server that is starting refuses requests until it has loaded its roles and CRDs.
_MAX_REFUSALS = 4
_TIMER_SLACK = 0.01


@dataclass(frozen=True)
class WatchEvent(Generic[_T]):
    """A change to a collection. For DELETED, `object` is the last state that is known."""

    type: Literal["ADDED", "MODIFIED", "DELETED"]
    object: _T


class _Seen(NamedTuple):
    """The last state of an object. The uid and version are copies, since the caller may change the object."""

    uid: str | None
    version: str | None
    state: _Json | bytes
    """The object, or the watch line that held it, which takes a fraction of the memory."""

    @classmethod
    def of(cls, obj: _Json, line: bytes | None = None) -> "_Seen":
        return cls(obj["metadata"].get("uid"), obj["metadata"].get("resourceVersion"), line or obj)

    def object(self) -> _Json:
        return json.loads(self.state)["object"] if isinstance(self.state, bytes) else self.state


class Listing:
    """Collects the pages of one list."""

    def __init__(self, path: str, params: _Json) -> None:
        self._path = path
        self._params = params
        self.items: list[_Json] = []
        self.version = ""
        self.complete = False

    def request(self) -> Request:
        return Request("GET", self._path, self._params)

    def add(self, page: _Json) -> None:
        if "items" not in page:
            raise bad_request(f"{self._path} is not a collection: select one object by metadata.name")
        # The items of built-in kinds come without apiVersion and kind.
        identity = {"apiVersion": page.get("apiVersion"), "kind": page.get("kind", "").removesuffix("List")}
        self.items.extend(identity | item for item in page["items"] or ())
        metadata = page.get("metadata", {})
        self.version = metadata.get("resourceVersion", "")
        self._params = self._params | {"continue": metadata.get("continue")}
        self.complete = not metadata.get("continue")


class Watch:
    """The state of one watch, across reconnections and new lists.

    While `goes_on()` is true, a client sends `request()`, passes the outcome to `read_page`, `read_line` or
    `failed`, and sleeps for `pause()`.
    """

    def __init__(
        self,
        path: str,
        label_selector: str | None,
        field_selector: str | None,
        timeout: float | None,
        known: Iterable[_Json] = (),
        on_error: Callable[[GroveError], None] | None = None,
    ) -> None:
        if timeout is not None and not timeout >= 0:
            raise bad_request(f"the timeout must be 0 or more seconds, not {timeout}")
        self._path = path
        self._selectors = {"labelSelector": label_selector, "fieldSelector": field_selector}
        self._deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        self._known = {_key(obj): _Seen.of(obj) for obj in known}
        self._on_error = on_error
        self._version = ""
        self._listing: Listing | None = self._new_listing()
        self._begun = False
        self._has_watched = False
        # When the last request was sent, or None after a page of a list, which needs no pause.
        self._asked: float | None = None
        self._pause = 0.0
        self._refusals = 0
        # The failure because of which the known objects may be out of date.
        self.trouble: GroveError | None = None

    @property
    def lists(self) -> bool:
        """Whether the next request is a list, to be read with `read_page`, rather than a watch, for
        `read_line`.
        """
        return self._listing is not None

    def goes_on(self) -> bool:
        return not self._begun or self._left() > 0

    def request(self) -> Request:
        self._asked = time.monotonic()
        left = max(self._left(), 0.001)
        if self._listing:
            return replace(self._listing.request(), within=left if self._begun else None)
        params = self._selectors | {
            "watch": True,
            "allowWatchBookmarks": True,
            "resourceVersion": self._version,
            "timeoutSeconds": math.ceil(min(left + 1, _WATCH_SECONDS)),
        }
        return Request("GET", self._path, params, within=min(left, _WATCH_SECONDS + _GRACE_SECONDS))

    def read_page(self, page: _Json) -> list[WatchEvent[_Json]]:
        assert self._listing
        self._listing.add(page)
        self._asked = None
        if not self._listing.complete:
            return []
        listed = {_key(item): item for item in self._listing.items}
        self._version, self._listing, self._begun, self.trouble = self._listing.version, None, True, None
        events = [
            self._record("DELETED", seen.object(), key)
            for key, seen in list(self._known.items())
            if key not in listed or listed[key]["metadata"].get("uid") != seen.uid
        ]
        for key, obj in listed.items():
            if key not in self._known:
                events.append(self._record("ADDED", obj, key))
            elif self._known[key].version != obj["metadata"].get("resourceVersion"):
                events.append(self._record("MODIFIED", obj, key))
        return events

    def opened(self) -> None:
        self._has_watched, self.trouble = True, None

    def read_line(self, line: bytes) -> list[WatchEvent[_Json]]:
        event = json_object(line) or {}
        change, obj = event.get("type"), event.get("object")
        if not isinstance(obj, dict):
            raise UnreadableError(f"the watch of {self._path} sent something that is not an event")
        if change == "ERROR":
            raise api_error(obj.get("code", 500), obj.get("reason", ""), obj.get("message", ""))
        self._version = obj["metadata"]["resourceVersion"]
        self._pause, self._refusals = 0, 0
        return (
            [self._record(change, obj, _key(obj), line)] if change in ("ADDED", "MODIFIED", "DELETED") else []
        )

    def failed(self, error: GroveError) -> None:
        """Prepare a retry, or raise `error` if none can help. A failure of the first list is always raised."""
        code = error.code if isinstance(error, ApiError) else 0
        forgotten = code == _GONE or (code == 504 and "too large resource version" in str(error).lower())
        if forgotten and (self._begun or (self._listing and self._listing.items)):
            self._listing = self._new_listing()
            return
        if not self._begun:
            raise error
        if not (isinstance(error, UnreachableError) or code == BUSY or code >= 500):
            self._refusals += 1
            if self._refusals > _MAX_REFUSALS or not self._has_watched:
                raise error
        # At the deadline we close the connection ourselves, which is no failure.
        if self._left() > _TIMER_SLACK:
            self.trouble = error
            if self._on_error:
                self._on_error(error)
        if self._listing:
            self._listing = self._new_listing()

    def pause(self) -> float:
        """Return how long to wait before the next request. The pause grows while watches end as soon as they
        begin.
        """
        if self._asked is None:
            return 0
        if time.monotonic() - self._asked > _LONGEST_PAUSE:
            self._pause, self._refusals = 0, 0
        self._pause = min(max(2 * self._pause, _FIRST_PAUSE), _LONGEST_PAUSE)
        return max(min(self._pause * random.uniform(0.75, 1), self._left()), 0)

    def _left(self) -> float:
        return self._deadline - time.monotonic()

    def _new_listing(self) -> Listing:
        return Listing(self._path, self._selectors | {"limit": PAGE_SIZE})

    def _record(
        self,
        change: Literal["ADDED", "MODIFIED", "DELETED"],
        obj: _Json,
        key: tuple[str, str],
        line: bytes | None = None,
    ) -> WatchEvent[_Json]:
        if change == "DELETED":
            self._known.pop(key, None)
        else:
            self._known[key] = _Seen.of(obj, line)
        return WatchEvent(change, obj)


def _key(obj: _Json) -> tuple[str, str]:
    return obj["metadata"].get("namespace", ""), obj["metadata"]["name"]
