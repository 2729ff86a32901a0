"""An indexed cache of one kind, fed by a watch and by the replies to our own writes.

A reply is ahead of the watch for a while, so both carry the object's resourceVersion and the newer wins. Once
the watch has passed a version, a reply at that version is old news: the object may be gone by now. That is what
keeps a pod which was deleted before its creation was confirmed from coming back.

Nothing here awaits, so a reader sees no change between two of its own statements.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar, cast

import msgspec


class Record(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """What every cached object has. A kind's subclass adds the fields that are read, and no others."""

    namespace: str
    name: str
    uid: str
    version: int
    terminating: bool = False


R = TypeVar("R", bound=Record)
T = TypeVar("T")
_Key = tuple[str, str]


class _Bucket(Generic[R]):
    __slots__ = ("derived", "lasting", "records")

    def __init__(self) -> None:
        self.records: dict[_Key, R] = {}
        self.derived: dict[Callable[..., Any], object] | None = None
        self.lasting: dict[Callable[..., Any], object] | None = None

    def note(self, *, came_or_went: bool) -> None:
        self.derived = None
        if came_or_went:
            self.lasting = None


class Store(Generic[R]):
    """`indexes` give each record's key in the index of that name, or None to leave it out."""

    def __init__(self, indexes: Mapping[str, Callable[[R], Hashable | None]] | None = None) -> None:
        self.on_change: Callable[[R | None, R | None], None] = lambda old, new: None
        self._records: dict[_Key, R] = {}
        self._keys_of = dict(indexes or {})
        self._buckets: dict[str, dict[Hashable, _Bucket[R]]] = {name: {} for name in self._keys_of}
        self._watched = 0
        self._deleted: set[str] = set()
        self._listing: tuple[set[_Key], set[str]] | None = None

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[R]:
        return iter(self._records.values())

    def has_watched(self, version: int) -> bool:
        return version <= self._watched

    def get(self, namespace: str, name: str) -> R | None:
        return self._records.get((namespace, name))

    def find(self, index: str, key: Hashable) -> Collection[R]:
        """A live view: do not hold it across an await."""
        bucket = self._buckets[index].get(key)
        return bucket.records.values() if bucket else ()

    def keys(self, index: str) -> Collection[Hashable]:
        """Those under which the index has a record. A live view too."""
        return self._buckets[index].keys()

    def derive(
        self, index: str, key: Hashable, summarise: Callable[[Collection[R]], T], *, lasting: bool = False
    ) -> T:
        """`summarise(find(index, key))`, computed again only after one of those records has changed.

        A `lasting` summary reads only what follows from their names, and whether they are terminating. So it
        outlives their other changes.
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

    # What the watch reports.

    def begin_list(self) -> None:
        """Call before asking for a list: what is written from now on may be missing from the answer."""
        self._listing = (set(), set())

    def end_list(self, records: Iterable[R], version: int) -> None:
        """Swap the whole list in. Versions may have gone backwards, as after a restore of etcd."""
        written, deleted = self._listing or (set(), set())
        self._listing, self._watched, self._deleted = None, version, deleted
        listed = {(record.namespace, record.name): record for record in records}
        ahead = {key for key in written if (ours := self._records.get(key)) and ours.version > version}
        for key in self._records.keys() - listed.keys() - ahead:
            self._swap(key, None)
        for key, record in listed.items():
            if key not in ahead:
                self._swap(key, record)

    def changed(self, record: R) -> None:
        """An ADDED or MODIFIED event."""
        self._watched = record.version
        self._keep_newer(record)

    def removed(self, record: R) -> None:
        """A DELETED event."""
        self._watched = record.version
        held = self.get(record.namespace, record.name)
        if held and held.version <= record.version:
            self._swap((record.namespace, record.name), None)

    def bookmark(self, version: int) -> None:
        self._watched = version

    # What our own requests have shown.

    def wrote(self, record: R) -> None:
        """The reply to a create or a patch."""
        held = self.get(record.namespace, record.name)
        if held and held.version == record.version:
            # A watch from before an upgrade of the CRD prunes the new fields, and the reply does not.
            self._swap((record.namespace, record.name), record)
        elif record.version > self._watched:
            self.read(record)

    def read(self, record: R) -> None:
        """The reply to a get. The watch may never report this object, if it lacks the watched labels."""
        if self._keep_newer(record) and self._listing:
            self._listing[0].add((record.namespace, record.name))

    def deleted(self, record: R) -> None:
        """Our delete was accepted: the object reads as terminating until the watch removes it."""
        if self._listing:
            self._listing[1].add(record.uid)
        held = self.get(record.namespace, record.name)
        if held and held.uid == record.uid:
            self._deleted.add(record.uid)
            self._swap((record.namespace, record.name), held)

    def missing(self, record: R) -> None:
        """A get found nothing. The object reads as terminating while the watch may still report on it."""
        if record.version > self._watched or self.get(record.namespace, record.name) is not record:
            self.deleted(record)
        else:
            self._swap((record.namespace, record.name), None)

    def forget(self, record: R) -> None:
        """A get found nothing, and the watch will not say so, because it does not select this object."""
        if self.get(record.namespace, record.name) is record:
            self._swap((record.namespace, record.name), None)

    def _keep_newer(self, record: R) -> bool:
        held = self.get(record.namespace, record.name)
        if held and held.version >= record.version:
            return False
        self._swap((record.namespace, record.name), record)
        return True

    def _swap(self, key: _Key, new: R | None) -> None:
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
                bucket.note(came_or_went=True)
                if not bucket.records:
                    del buckets[before]
            if new and after is not None:
                bucket = buckets.get(after) or buckets.setdefault(after, _Bucket())
                bucket.records[key] = new
                bucket.note(came_or_went=before != after or not stays)
        self.on_change(old, new)
