"""The objects that exist but cannot be decoded, and the sets that they concern.

The cache lacks such an object or has an old version of it, so a plan might delete or duplicate pods by mistake.
"""

from collections.abc import Iterator
from typing import NamedTuple

from grove_api import kinds
from grove_api.kube.resource import APIResource
from grove_operator.model.cache import Cache
from grove_operator.model.decoding.metadata import number
from grove_operator.model.records import PodCliqueSet
from grove_operator.runtime.store import Unreadable


class UnreadablePart(NamedTuple):
    resource: APIResource
    record: Unreadable
    replica: int
    """The set replica that it is in, or -1 if it belongs to the whole set."""


def describe(resource: APIResource, record: Unreadable) -> str:
    name = f"{record.namespace}/{record.name}".lstrip("/")
    return f"{resource.kind} {name} cannot be read ({record.reason}): correct or delete it"


def has_any(cache: Cache) -> bool:
    return bool(cache.pods.unreadable) or any(store.unreadable for store in cache.object_stores())


def unreadable_parts(cache: Cache, pcs: PodCliqueSet) -> Iterator[UnreadablePart]:
    """Yields the unreadable objects that the set controls, directly or not, and that are not terminating."""
    for resource, store in cache.stores().items() if has_any(cache) else ():
        for record in store.unreadable.values():
            if not record.terminating and is_part_of(cache, record, pcs):
                index = number(record.name.removeprefix(f"{pcs.name}-").partition("-")[0])
                yield UnreadablePart(resource, record, -1 if resource in kinds.OF_A_SET else index)


def is_part_of(cache: Cache, record: Unreadable, pcs: PodCliqueSet) -> bool:
    """Says whether the object's chain of controllers leads to the set."""
    if record.namespace != pcs.namespace:
        return False
    uid, name = record.owner, record.owner_name
    for store in cache.cliques, cache.groups, cache.gangs:
        if (owner := store.get(pcs.namespace, name)) and owner.uid == uid:
            uid, name = owner.owner, owner.owner_name
    return uid == pcs.uid
