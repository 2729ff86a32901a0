"""Withholds the writes that a plan may have got wrong, because it could not read an object of their set."""

from grove_api import labels
from grove_operator.model.actions import Action, Blocked, Delete, in_sending_order
from grove_operator.model.cache import Cache
from grove_operator.model.keys import Key, ReplicaKey, ScaledGangKey
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.unreadable import UnreadablePart, has_any, unreadable_parts


def safe_writes(cache: Cache, key: Key, actions: list[Action]) -> list[Action]:
    """Returns the actions that are right whatever the unreadable objects hold.

    A set replica with such an object is left as it is, and the other replicas go on. The keys above the replicas
    delete nothing of that set.
    """
    if not has_any(cache):
        return actions
    return [
        action for action in actions if not any(_depends(key, action, part) for part in _parts(cache, action))
    ]


def safe_statuses(cache: Cache, actions: list[Action]) -> list[Action]:
    """Returns the status patches but those of unreadable objects, which were planned from an old version."""
    return [
        action
        for action in actions
        if isinstance(subject := action.cause.subject, PodCliqueSet)
        or (subject.namespace, subject.name) not in cache[subject.resource].unreadable
    ]


def _parts(cache: Cache, action: Action) -> list[UnreadablePart]:
    subject = action.cause.subject
    name = subject.name if isinstance(subject, PodCliqueSet) else subject.labels.get(labels.PART_OF, "")
    pcs = cache.sets.get(subject.namespace, name)
    return list(unreadable_parts(cache, pcs)) if pcs and not isinstance(action, Blocked) else []


def _depends(key: Key, action: Action, part: UnreadablePart) -> bool:
    if isinstance(key, ReplicaKey | ScaledGangKey) and part.replica >= 0:
        return key.replica == part.replica
    return any(
        isinstance(each, Delete) or (each.resource, each.name) == (part.resource, part.record.name)
        for each in in_sending_order([action])
    )
