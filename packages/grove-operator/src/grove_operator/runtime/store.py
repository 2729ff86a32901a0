"""An indexed cache of one kind, fed by a watch and by the replies to our own writes.

A reply can arrive before or after the watch event for the same write. Both carry the object's resourceVersion, and
the newer one wins. A reply is ignored once the watch has passed its version, because the object may have been deleted
since. Otherwise a pod that was deleted before the reply to its creation arrived would come back into the cache.

Nothing here awaits, so the store never changes between two statements of a caller that does not await either.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar, cast

import msgspec


class Record(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """The fields that every cached object has. A kind's subclass adds the fields that are read, and no others."""

    namespace: str
    name: str
    uid: str
    version: int
    terminating: bool = False


class Unreadable(Record, frozen=True, kw_only=True, gc=False):
    """An object that exists, but that cannot be decoded."""

    reason: str
    owner: str
    """The UID of its controller, or empty."""
    owner_name: str


R = TypeVar("R", bound=Record)
T = TypeVar("T")
_Key = tuple[str, str]


class _Bucket(Generic[R]):
    """The records under one key of one index, and the summaries that `Store.derive` has computed from them."""

    __slots__ = ("derived", "lasting", "records")

    def __init__(self) -> None:
        self.records: dict[_Key, R] = {}
        self.derived: dict[Callable[..., Any], object] | None = None
        self.lasting: dict[Callable[..., Any], object] | None = None

    def invalidate(self, *, came_or_went: bool) -> None:
        self.derived = None
        if came_or_went:
            self.lasting = None


class Store(Generic[R]):
    """Holds the records of one kind by namespace and name, and calls `on_change(old, new)` after every change.

    `indexes` maps the name of each index to a function that returns a record's key in it, or None to leave it out.
    """

    def __init__(self, indexes: Mapping[str, Callable[[R], Hashable | None]] | None = None) -> None:
        self.on_change: Callable[[R | None, R | None], None] = lambda old, new: None
        self.on_change_error: Callable[[Record, Exception], None] = _raise
        """Called if `on_change` raises. The change is stored all the same."""
        self.unreadable: dict[_Key, Unreadable] = {}
        """The objects whose latest version cannot be decoded. `get` returns their last readable version, if any."""
        self.on_unreadable: Callable[[Unreadable], None] = lambda unreadable: None
        """Called when an object enters or leaves `unreadable`, or its reason changes."""
        self._records: dict[_Key, R] = {}
        self._keys_of = dict(indexes or {})
        self._buckets: dict[str, dict[Hashable, _Bucket[R]]] = {name: {} for name in self._keys_of}
        self._watched = 0
        """The resourceVersion up to which the watch has delivered every change."""
        self._deleted: set[str] = set()
        """The UIDs that we have deleted and that the watch has not removed yet."""
        self._listing: tuple[set[_Key], set[str]] | None = None
        """While a list is in progress, the keys that we have written and the UIDs that we have deleted meanwhile."""

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[R]:
        return iter(self._records.values())

    def has_watched(self, version: int) -> bool:
        """Returns whether the watch has delivered every change up to this resourceVersion."""
        return version <= self._watched

    def get(self, namespace: str, name: str) -> R | None:
        return self._records.get((namespace, name))

    def find(self, index: str, key: Hashable) -> Collection[R]:
        """Returns the records under a key of an index. The result is a live view, so do not keep it across an await."""
        bucket = self._buckets[index].get(key)
        return bucket.records.values() if bucket else ()

    def keys(self, index: str) -> Collection[Hashable]:
        """Returns the keys under which an index has records. The result is a live view, like that of `find`."""
        return self._buckets[index].keys()

    def derive(
        self, index: str, key: Hashable, summarise: Callable[[Collection[R]], T], *, lasting: bool = False
    ) -> T:
        """Returns `summarise(find(index, key))`, which is computed again only after one of those records has changed.

        Pass `lasting` if the summary depends only on the records' names and on whether they are terminating. It is
        then kept through all their other changes.
        """
        bucket = self._buckets[index].get(key)
        if bucket is None:
            return summarise(())
        if lasting:
            known = bucket.lasting = bucket.lasting or {}
        else:
            known = bucket.derived = bucket.derived or {}
        if summarise not in known:
            known[summarise] = summarise(bucket.records.values())
        return cast(T, known[summarise])

    # The informer calls the following methods.

    def begin_list(self) -> None:
        """Starts to track our own writes, which the list that is about to be requested may not include."""
        self._listing = (set(), set())

    def end_list(self, records: Iterable[R], version: int, unreadable: Iterable[Unreadable] = ()) -> None:
        """Replaces the contents with a complete list, but keeps what we wrote after the list was taken.

        A listed record wins even if its version is lower, since versions go backwards after a restore of etcd.
        """
        written, deleted = self._listing or (set(), set())
        self._listing, self._watched, self._deleted = None, version, deleted
        listed = {(record.namespace, record.name): record for record in records}
        failed = {(each.namespace, each.name): each for each in unreadable}
        listed |= {
            key: last for key, each in failed.items() if (last := self.get(*key)) and last.uid == each.uid
        }
        ahead = {key for key in written if (ours := self._records.get(key)) and ours.version > version}
        for key in sorted(self._records.keys() - listed.keys() - ahead):
            self._swap(key, None)
        for key, record in listed.items():
            if key not in ahead:
                self._swap(key, record)
        for key in self.unreadable.keys() | failed.keys():
            self._swap_unreadable(key, None if key in ahead else failed.get(key))

    def changed(self, record: R) -> None:
        """Applies an ADDED or MODIFIED event."""
        self._watched = record.version
        self._keep_newer(record)

    def changed_unreadably(self, unreadable: Unreadable) -> None:
        """Applies an ADDED or MODIFIED event whose object cannot be decoded."""
        self._watched = unreadable.version
        cached = self.get(unreadable.namespace, unreadable.name)
        if cached is None or cached.version < unreadable.version:
            self._swap_unreadable((unreadable.namespace, unreadable.name), unreadable)

    def removed(self, record: R | Unreadable) -> None:
        """Applies a DELETED event."""
        self._watched = record.version
        self._supersede_unreadable(record)
        cached = self.get(record.namespace, record.name)
        if cached and cached.version <= record.version:
            self._swap((record.namespace, record.name), None)

    def bookmark(self, version: int) -> None:
        """Notes that the watch has reached this resourceVersion."""
        self._watched = version

    # The sender of a request calls the following methods with the reply.

    def wrote(self, record: R) -> None:
        """Applies the reply to a create or a patch, unless the watch has passed it."""
        cached = self.get(record.namespace, record.name)
        if cached and cached.version == record.version:
            # A watch that was opened before a CRD upgrade prunes the new fields, so the reply is the better copy.
            self._swap((record.namespace, record.name), record)
        elif record.version > self._watched:
            self.read(record)

    def read(self, record: R) -> None:
        """Applies the reply to a get even if the watch has passed it, since the watch may not select the object."""
        if self._keep_newer(record) and self._listing:
            self._listing[0].add((record.namespace, record.name))

    def deleted(self, record: R) -> None:
        """Notes that our delete was accepted. The object reads as terminating until the watch removes it."""
        if self._listing:
            self._listing[1].add(record.uid)
        cached = self.get(record.namespace, record.name)
        if cached and cached.uid == record.uid:
            self._deleted.add(record.uid)
            self._swap((record.namespace, record.name), cached)

    def missing(self, record: R) -> None:
        """Notes that a get found nothing. The object reads as terminating while watch events for it may follow."""
        if record.version > self._watched or self.get(record.namespace, record.name) is not record:
            self.deleted(record)
        else:
            self._swap((record.namespace, record.name), None)

    def forget(self, record: R) -> None:
        """Removes an object that the watch does not select, and so would never report as deleted."""
        if self.get(record.namespace, record.name) is record:
            self._swap((record.namespace, record.name), None)

    def notify(self, old: R | None, new: R | None) -> None:
        """Calls `on_change`, and passes what it raises to `on_change_error`."""
        try:
            self.on_change(old, new)
        except Exception as error:
            self.on_change_error(cast(R, new or old), error)

    def _supersede_unreadable(self, record: Record) -> None:
        key = (record.namespace, record.name)
        if (earlier := self.unreadable.get(key)) and earlier.version <= record.version:
            self._swap_unreadable(key, None)

    def _swap_unreadable(self, key: _Key, new: Unreadable | None) -> None:
        old = self.unreadable.pop(key, None)
        if new:
            self.unreadable[key] = new
            if new.terminating and (cached := self.get(*key)) and cached.uid == new.uid:
                self.deleted(cached)
        if old and new and msgspec.structs.replace(old, version=new.version) == new:
            return
        for each in filter(None, (old, new)):
            self.on_unreadable(each)

    def _keep_newer(self, record: R) -> bool:
        self._supersede_unreadable(record)
        cached = self.get(record.namespace, record.name)
        if cached and cached.version >= record.version:
            return False
        self._swap((record.namespace, record.name), record)
        return True

    def _swap(self, key: _Key, new: R | None) -> None:
        """Stores, replaces or removes one record, updates the indexes, and calls `on_change`."""
        old = self._records.get(key)
        if new and not new.terminating and new.uid in self._deleted:
            new = msgspec.structs.replace(new, terminating=True)
        if old == new:
            return
        if old and (new is None or new.uid != old.uid):
            self._deleted.discard(old.uid)
        if new is None:
            del self._records[key]
        else:
            self._records[key] = new
        stays = old is not None and new is not None and old.terminating == new.terminating
        for index, key_of in self._keys_of.items():
            buckets = self._buckets[index]
            before, after = key_of(old) if old else None, key_of(new) if new else None
            if old and before is not None and before != after:
                bucket = buckets[before]
                del bucket.records[key]
                bucket.invalidate(came_or_went=True)
                if not bucket.records:
                    del buckets[before]
            if new and after is not None:
                bucket = buckets.get(after) or buckets.setdefault(after, _Bucket())
                bucket.records[key] = new
                bucket.invalidate(came_or_went=before != after or not stays)
        self.notify(old, new)


def _raise(_record: Record, error: Exception) -> None:
    raise error
