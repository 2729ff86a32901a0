"""A copy of some objects, which watches keep current."""

import math
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple, TypeVar

from grove_api import ApiError, ForbiddenError, GroveClient, GroveError, UnreachableError
from grovectl.selection import Found, MissingError, Query

_TICK_SECONDS = 1.0
_POLL_SECONDS = 0.5

T = TypeVar("T")


class Change(NamedTuple):
    found: Found
    gone: bool = False


class Mirror:
    def __init__(self, client: GroveClient, queries: Sequence[Query]) -> None:
        self._client = client
        self._objects = {query: {_key(each): each for each in query.read(client)} for query in queries}
        # A watch begins with its own list, and never mentions what went between ours and that.
        self._unconfirmed = {query: set(objects) for query, objects in self._objects.items()}
        self._inbox: queue.SimpleQueue[tuple[Query, Change] | Exception] = queue.SimpleQueue()
        self._done = threading.Event()

    def __getitem__(self, query: Query) -> list[Found]:
        return [*self._objects[query].values()]

    def changes(self, timeout: float | None, *, pause: float = 0) -> Iterator[list[Change]]:
        """All that exists, then what has changed: at most once in `pause`, and at least once a second."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        yield [Change(each) for query in self._objects for each in self[query]]
        if time.monotonic() >= deadline:
            return
        for query in self._objects:
            threading.Thread(target=self._follow, args=(query, timeout), daemon=True).start()
        checked = time.monotonic()
        try:
            while (left := deadline - time.monotonic()) > 0:
                time.sleep(min(pause, left))
                changes = self._receive(min(_TICK_SECONDS, max(0, deadline - time.monotonic())))
                if time.monotonic() - checked > _TICK_SECONDS:
                    changes += self._vanished()
                    checked = time.monotonic()
                yield changes
        finally:
            self._done.set()

    def _receive(self, patience: float) -> list[Change]:
        messages = []
        with suppress(queue.Empty):
            messages.append(self._inbox.get(timeout=patience))
        messages += [self._inbox.get() for _ in range(self._inbox.qsize())]
        changes = []
        for message in messages:
            if isinstance(message, Exception):
                raise message
            query, change = message
            objects, key = self._objects[query], _key(change.found)
            self._unconfirmed[query].discard(key)
            before = objects.pop(key, None)
            if not change.gone:
                objects[key] = change.found
            if _version(before) != _version(objects.get(key)):
                changes.append(change)
        return changes

    def _vanished(self) -> list[Change]:
        changes = []
        for query, keys in self._unconfirmed.items():
            # The watch reports trouble with the cluster, if it lasts.
            with suppress(GroveError):
                for key in keys - self._look(query).keys() if keys else ():
                    keys.remove(key)
                    changes.append(Change(self._objects[query].pop(key), gone=True))
        return changes

    def _look(self, query: Query) -> dict[str, Found]:
        try:
            return {_key(each): each for each in query.read(self._client)}
        except MissingError:
            return {}

    def _follow(self, query: Query, timeout: float | None) -> None:
        try:
            for change in self._events(query, timeout):
                if self._done.is_set():
                    return
                self._inbox.put((query, change))
        except Exception as error:
            self._inbox.put(error)

    def _events(self, query: Query, timeout: float | None) -> Iterator[Change]:
        fields = f"metadata.name={query.name}" if query.name else None
        with suppress(ForbiddenError):
            watch = self._client.watch(
                query.collection,
                label_selector=query.selector or None,
                field_selector=fields,
                timeout=timeout,
            )
            with closing(watch):
                for event in watch:
                    yield Change(query.found(event.object), event.type == "DELETED")
            return
        # For a user who may read these, but not watch them.
        before: dict[str, Found] = {}
        for now in _poll(lambda: self._look(query), timeout):
            if self._done.is_set():
                return
            yield from (Change(before[key], gone=True) for key in before.keys() - now.keys())
            yield from map(Change, now.values())
            before = now


def until_gone(client: GroveClient, found: Found, timeout: float) -> str | None:
    """None once it has gone, be it replaced or not. Else what holds it."""
    query, metadata = Query(found.resource, found.namespace, found.name), found.body["metadata"]
    try:
        mirror = Mirror(client, [query])
    except MissingError:
        return None
    for _ in mirror.changes(timeout):
        if not (same := [each for each in mirror[query] if _key(each) == _key(found)]):
            return None
        metadata = same[0].body["metadata"]
    if "deletionTimestamp" not in metadata:
        return "nobody has deleted it"
    held = f"its finalizers are {', '.join(metadata['finalizers'])}" if metadata.get("finalizers") else ""
    return f"{held or 'it is terminating'}; see `grove why {found.title}`"


def _poll(look: Callable[[], T], timeout: float | None) -> Iterator[T]:
    """What `look` sees, again and again. Once the cluster has answered, a spell of trouble is sat out."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    yield look()
    took = 0.0
    while (left := deadline - time.monotonic()) > 0:
        # The more a look costs the API server, the less often we take one.
        time.sleep(min(max(_POLL_SECONDS, 2 * took), left))
        began = time.monotonic()
        try:
            seen = look()
        except (UnreachableError, ApiError) as error:
            passing = not isinstance(error, ApiError) or error.code == 429 or error.code >= 500
            if not passing or time.monotonic() >= deadline:
                raise
        else:
            took = time.monotonic() - began
            yield seen


def _key(found: Found) -> str:
    return str(found.body["metadata"]["uid"])


def _version(found: Found | None) -> str | None:
    return found.body["metadata"]["resourceVersion"] if found else None
