"""A recorded run: every stored change in order, and the run's own notes.

The file has one JSON object a line, each with its Unix time in `at`. A change has a watch event's `type` and `object`.
A note has its kind in `note`:

| Note | Says |
|---|---|
| `began`, `calmed`, `ended` | When the events began and stopped, and when the run ended |
| `event` | The `name` of an event that was drawn |
| `outage` | That the operator or the control plane was impaired from `since` |
| `deleted`, `evicted` | That the run is about to delete the pod with this `uid`, or may have evicted it, from `since` |
| `set deleted` | That the `set` was being deleted or restored from `since` |
| `scaled` | That the run set the `replicas` of the `role` |
| `autoscaled` | That an autoscaler logged that it had set the `replicas` of the `role` |
| `rejecting` | That the `node` rejected pods from `since` |
| `write` | A `request` by the operator |
"""

import json
from collections import defaultdict

_HPA = "HorizontalPodAutoscaler"
_LOG_SECONDS = 10


class History:
    def __init__(self, lines):
        self.notes, changes = defaultdict(list), []
        for line in lines:
            (self.notes[line["note"]] if "note" in line else changes).append(line)
        self.began, self.calmed, self.ended = (
            self.notes[each][0]["at"] for each in ("began", "calmed", "ended")
        )
        self.changes = _in_stored_order(changes)
        """Each is (time, type, object)."""
        self._outages = _merged(sorted((each["since"], each["at"]) for each in self.notes["outage"]))
        self._deleted_at = {each["uid"]: each["at"] for each in reversed(self.notes["deleted"])}
        # A drain's eviction of a pod that is already terminating always succeeds, so the first note counts.
        self.evicted_since = {each["uid"]: each.get("since") for each in reversed(self.notes["evicted"])}

    @classmethod
    def load(cls, path):
        with path.open() as file:
            return cls(map(json.loads, file))

    def working_time(self, at):
        """Returns a clock that stands still during outages, when the operator can neither see nor act."""
        return at - sum(min(at, until) - since for since, until in self._outages if since < at)

    def has_deleted(self, uid, at):
        """Says whether the run itself had begun to delete the pod by then."""
        return self._deleted_at.get(uid, float("inf")) <= at

    def is_autoscaled(self, role, replicas, at):
        """Says whether an autoscaler set this size then. It logs that afterwards, unless an outage is near."""
        return self.is_noted(
            "autoscaled", at - _LOG_SECONDS, at + _LOG_SECONDS, role=role, replicas=replicas
        ) or (
            self.is_noted("outage", at, at + 1)
            and any(found["kind"] == _HPA and _key(found) == role for _, _, found in self.changes)
        )

    def is_noted(self, kind, since, until, **fields):
        """Says whether a note with these fields covers some of that time."""
        return any(
            each.get("since", each["at"]) <= until and since <= each["at"] and fields.items() <= each.items()
            for each in self.notes[kind]
        )


def _in_stored_order(changes):
    """All kinds are in one etcd, so resourceVersions order them. A change came no later than any that follows it."""
    ordered, at = [], float("inf")
    for each in sorted(changes, key=lambda each: int(each["object"]["metadata"]["resourceVersion"]))[::-1]:
        at = min(at, each["at"])
        ordered.append((at, each["type"], each["object"]))
    return ordered[::-1]


def _key(found):
    return "{namespace}/{name}".format_map(found["metadata"])


def _merged(spans):
    merged = []
    for since, until in spans:
        if merged and since <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], until)
        else:
            merged.append([since, until])
    return merged
