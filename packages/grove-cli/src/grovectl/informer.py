"""Follows the objects of some queries as they change, for the commands that wait or redraw."""

import math
import queue
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from grove_api import ApiError, ForbiddenError, GroveError, UnreachableError
from grovectl.cluster import Change, Cluster, MissingError, Query, query_for
from grovectl.objects import Object, namespace_of, title, uid_of

_TICK_SECONDS = 1.0
_POLL_SECONDS = 0.5


class Informer:
    """A local copy of the objects of some queries, which watches keep current while `changes` is iterated."""

    def __init__(self, cluster: Cluster, queries: Sequence[Query]) -> None:
        self._cluster = cluster
        self._objects = {query: _by_uid(cluster.read(query)) for query in queries}
        # A watch begins with its own list, and never mentions what was deleted between our list and that one.
        self._unconfirmed = {query: set(objects) for query, objects in self._objects.items()}
        self._inbox: queue.SimpleQueue[tuple[Query, Change] | Exception] = queue.SimpleQueue()
        self._stopped = threading.Event()

    def __getitem__(self, query: Query) -> list[Object]:
        return [*self._objects[query].values()]

    def changes(self, timeout: float | None, *, pause: float = 0) -> Iterator[list[Change]]:
        """Yield all that exists, and then batches of changes until `timeout` seconds have passed.

        Batches are at least `pause` seconds apart. One comes about every second even if it is empty, so that a
        caller can redraw a countdown.
        """
        deadline = _deadline(timeout)
        yield [Change(obj) for query in self._objects for obj in self[query]]
        if time.monotonic() >= deadline:
            return
        for query in self._objects:
            threading.Thread(target=self._fill_inbox, args=(query, timeout), daemon=True).start()
        checked = time.monotonic()
        try:
            while (left := deadline - time.monotonic()) > 0:
                time.sleep(min(pause, left))
                changes = self._drain_inbox(min(_TICK_SECONDS, max(0, deadline - time.monotonic())))
                if time.monotonic() - checked > _TICK_SECONDS:
                    changes += self._missed_deletions()
                    checked = time.monotonic()
                yield changes
        finally:
            self._stopped.set()

    def _drain_inbox(self, timeout: float) -> list[Change]:
        """Apply what the watches have sent to the local copy, and return what really changed."""
        messages = []
        with suppress(queue.Empty):
            messages.append(self._inbox.get(timeout=timeout))
        messages += [self._inbox.get() for _ in range(self._inbox.qsize())]
        changes = []
        for message in messages:
            if isinstance(message, Exception):
                raise message
            query, change = message
            objects, uid = self._objects[query], uid_of(change.obj)
            self._unconfirmed[query].discard(uid)
            before = objects.pop(uid, None)
            if not change.deleted:
                objects[uid] = change.obj
            if _resource_version(before) != _resource_version(objects.get(uid)):
                changes.append(change)
        return changes

    def _missed_deletions(self) -> list[Change]:
        """Look again for the objects that no watch has mentioned, and drop those that are gone."""
        changes = []
        for query, uids in self._unconfirmed.items():
            # The watch reports trouble with the cluster, if it lasts.
            with suppress(GroveError):
                for uid in uids - self._relist(query).keys() if uids else ():
                    uids.remove(uid)
                    changes.append(Change(self._objects[query].pop(uid), deleted=True))
        return changes

    def _relist(self, query: Query) -> dict[str, Object]:
        try:
            return _by_uid(self._cluster.read(query))
        except MissingError:
            return {}

    def _fill_inbox(self, query: Query, timeout: float | None) -> None:
        try:
            for change in self._watch_or_poll(query, timeout):
                if self._stopped.is_set():
                    return
                self._inbox.put((query, change))
        except Exception as error:
            self._inbox.put(error)

    def _watch_or_poll(self, query: Query, timeout: float | None) -> Iterator[Change]:
        try:
            yield from self._cluster.watch(query, timeout)
        except ForbiddenError:
            yield from self._poll(query, timeout)

    def _poll(self, query: Query, timeout: float | None) -> Iterator[Change]:
        """Read the objects again and again, for a user who may read them but not watch them."""
        deadline, took = _deadline(timeout), 0.0
        before = self._relist(query)
        yield from map(Change, before.values())
        while (left := deadline - time.monotonic()) > 0 and not self._stopped.is_set():
            # The more a read costs the API server, the less often we make one.
            time.sleep(min(max(_POLL_SECONDS, 2 * took), left))
            began = time.monotonic()
            try:
                now = self._relist(query)
            except (UnreachableError, ApiError) as error:
                is_transient = not isinstance(error, ApiError) or error.code == 429 or error.code >= 500
                if not is_transient or time.monotonic() >= deadline:
                    raise
                continue
            took = time.monotonic() - began
            yield from (Change(before[uid], deleted=True) for uid in before.keys() - now.keys())
            yield from map(Change, now.values())
            before = now


def wait_until_deleted(cluster: Cluster, obj: Object, timeout: float) -> str | None:
    """Wait until the object with this UID is gone and return None, or else say why it is still there."""
    query, metadata = query_for(obj), obj["metadata"]
    try:
        informer = Informer(cluster, [query])
    except MissingError:
        return None
    for _ in informer.changes(timeout):
        if not (same := [each for each in informer[query] if uid_of(each) == uid_of(obj)]):
            return None
        metadata = same[0]["metadata"]
    if "deletionTimestamp" not in metadata:
        return "nobody has deleted it"
    finalizers = ", ".join(metadata.get("finalizers") or ())
    why = f"its finalizers are {finalizers}" if finalizers else "it is terminating"
    flag = f"-n {namespace_of(obj)} " if namespace_of(obj) else ""
    return f"{why}; see `grove why {flag}{title(obj)}`"


def _deadline(timeout: float | None) -> float:
    return time.monotonic() + (math.inf if timeout is None else timeout)


def _by_uid(objects: list[Object]) -> dict[str, Object]:
    return {uid_of(obj): obj for obj in objects}


def _resource_version(obj: Object | None) -> str | None:
    return obj["metadata"]["resourceVersion"] if obj else None
