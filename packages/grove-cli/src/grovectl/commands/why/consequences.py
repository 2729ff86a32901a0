"""Tells which causes merely follow from others, and would end with them.

A cause with a deadline or a remedy of its own, such as a countdown to gang termination, is never left out.
"""

from collections import defaultdict
from collections.abc import Mapping

from grove_api import labels
from grovectl.commands.why.causes import HAS, Cause, Link, Reason
from grovectl.names import short_title
from grovectl.objects import Object, label

_WAITS = {Reason.BASE_GANG, Reason.START_ORDER, Reason.GATED}
_REFUSALS = {Reason.QUOTA, Reason.REFUSED, Reason.QUEUE, Reason.QUEUE_QUOTA, Reason.CLAIM_TEMPLATE}
_RANKED = list(Reason)
_KEEPS_A_RANK_DOWN = {
    *_RANKED[_RANKED.index(Reason.QUOTA) : _RANKED.index(Reason.NOT_READY)],
    Reason.PENDING,
    Reason.STARTING,
} - {Reason.ERROR}
"""With one of these, a pod of a model is not running. The model's other pods cannot turn Ready without it."""
_EXPLAINS_A_WAIT = {*_RANKED[: _RANKED.index(Reason.STARTING) + 1], Reason.INCOMPLETE}


class Consequences:
    """Judges the findings of one walk, which are given with their object under its short title."""

    def __init__(self, found: Mapping[str, tuple[Object, list[Cause | Link]]]) -> None:
        self._objects = {title: obj for title, (obj, _) in found.items()}
        self._reasons: dict[str, set[Reason]] = {}
        self._links: dict[str, list[Link]] = {}
        self._beyond: dict[str, set[Reason]] = {}
        self._in_group_replica: defaultdict[tuple[str, str], set[Reason]] = defaultdict(set)
        self._in_replica: defaultdict[str, set[Reason]] = defaultdict(set)
        for title, (obj, findings) in found.items():
            reasons = self._reasons[title] = {each.reason for each in findings if isinstance(each, Cause)}
            self._links[title] = [each for each in findings if isinstance(each, Link)]
            self._in_replica[label(obj, labels.SET_REPLICA_INDEX)] |= reasons
            if all(replica := _group_replica_of(obj)):
                self._in_group_replica[replica] |= reasons
        self._anywhere = set[Reason]().union(*self._in_replica.values())

    def follows(self, title: str, cause: Cause) -> bool:
        """Say whether another cause accounts for this one. No two account for each other, so one always stays."""
        obj, reason = self._objects[title], cause.reason
        if reason in (Reason.GATED, Reason.INCOMPLETE) and Reason.NO_OPERATOR in self._anywhere:
            return True
        if reason in _WAITS:
            awaited = (short_title(link.target) for link in self._links[title] if link.relation != HAS)
            return any(self._reasons_from(each) & _EXPLAINS_A_WAIT for each in awaited)
        if reason is Reason.NOT_READY:
            return bool(self._in_group_replica[_group_replica_of(obj)] & _KEEPS_A_RANK_DOWN)
        if reason is Reason.INCOMPLETE:
            # A gang's pods are created together or not at all, and the set reports the errors of its gangs.
            index = label(obj, labels.SET_REPLICA_INDEX)
            nearby = self._in_replica[index] | self._in_replica[""] if index else self._anywhere
            return bool(nearby & _REFUSALS) or Reason.ENDED in self._reasons_from(title)
        return reason is Reason.CLAIM and Reason.CLAIM_TEMPLATE in self._reasons[title]

    def _reasons_from(self, start: str) -> set[Reason]:
        """Return the reasons found in an object, in its parts, and in whatever those wait for."""
        if start not in self._beyond:
            seen, pending = {start}, [start]
            while pending:
                targets = {short_title(link.target) for link in self._links[pending.pop()]} - seen
                seen |= targets
                pending += targets
            self._beyond[start] = set[Reason]().union(*(self._reasons[title] for title in seen))
        return self._beyond[start]


def _group_replica_of(obj: Object) -> tuple[str, str]:
    """Return the group and the group replica that an object is in. Either is empty if it is in none."""
    return label(obj, labels.GROUP), label(obj, labels.GROUP_REPLICA_INDEX)
