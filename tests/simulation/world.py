"""The model: stored objects with versions, preconditions and finalizers, and a log of changes for each kind."""

import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import count

import msgspec

from grove_api import kinds
from grove_operator.model import watched
from grove_operator.runtime.errors import ApiError, Conflict, NotFound

NAMESPACE = "sim"
GRACE = 30
OPERATOR_NAMESPACE = "operator"
PLACEHOLDER = replace(kinds.POD)
"""The pods in the operator's namespace. They are stored apart, and come through the same watch."""


def stamp(moment):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def merged(target, patch):
    """A JSON merge patch. Stored objects are never changed in place, so they may share parts."""
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value)
    return result


def uid(item):
    return item["metadata"]["uid"]


def name(item):
    return item["metadata"]["name"]


def label(item, key):
    return item["metadata"].get("labels", {}).get(key)


def owner(item):
    references = item["metadata"].get("ownerReferences")
    return references[0]["uid"] if references else None


def terminating(item):
    return "deletionTimestamp" in item["metadata"]


def finished(pod):
    return pod.get("status", {}).get("phase") in ("Failed", "Succeeded")


def active(pod):
    return not terminating(pod) and not finished(pod)


def ready(pod):
    conditions = pod.get("status", {}).get("conditions", ())
    return active(pod) and any(c["type"] == "Ready" and c["status"] == "True" for c in conditions)


def is_watched(resource, item):
    return resource is PLACEHOLDER or watched.selects(resource, item["metadata"].get("labels", {}))


class World:
    def __init__(self):
        self.now = 1_800_000_000.0
        self.version = 0
        self.objects = defaultdict(dict)
        self.templates = []
        """Every template that a set has had, the oldest first."""
        self.log = defaultdict(list)
        self.log[PLACEHOLDER] = self.log[kinds.POD]
        self.refuses_pods = self.refuses_placeholders = False
        self.admission_plugins = []
        self.exit_seconds = 0
        """How long the containers of a deleted pod take to end."""
        self.rejects = lambda pod: False
        """Says whether its kubelet rejects a pod that has just been bound."""
        self.fails_next_eviction = False
        """The next eviction is booked in its PodDisruptionBudget, and then fails to delete the pod."""
        self.uncollected = set()
        """The UIDs of the owners whose deletion the garbage collector misses."""
        self.dead_nodes = {}
        """When each of them failed."""
        self.observers = []
        self.delete_observers = []
        """Told of each delete that is accepted, just before it takes effect."""
        self.eavesdroppers = []
        """Told of each write as the operator sends it."""
        self._uids = count(1)
        self._alarms, self._events = set(), []

    def state(self):
        """Returns a value that differs whenever something else could happen next."""
        return (
            self.version,
            self.now,
            len(self._events),
            tuple(self.dead_nodes),
            self.exit_seconds,
            self.rejects,
        )

    def wake_at(self, moment):
        """Keeps a simulation that is at rest from skipping past this time."""
        self._alarms.add(moment)

    def after(self, seconds, event=None):
        """Has `event` happen once that much time has passed."""
        self.wake_at(self.now + seconds)
        if event:
            self._events.append((self.now + seconds, event))

    def alarms(self):
        self._alarms = {moment for moment in self._alarms if moment > self.now}
        return self._alarms

    def due_events(self):
        return [partial(self._happen, entry) for entry in self._events if entry[0] <= self.now]

    def _happen(self, entry):
        self._events.remove(entry)
        entry[1]()

    def all(self, resource):
        return list(self.objects[resource].values())

    def live(self, resource):
        return [item for item in self.all(resource) if not terminating(item)]

    def children(self, resource, parent):
        wanted = uid(parent)
        return [item for item in self.all(resource) if owner(item) == wanted and not terminating(item)]

    def get(self, resource, key):
        if key not in self.objects[resource]:
            raise NotFound(404, "NotFound", f"{key} not found")
        return self.objects[resource][key]

    def admit(self, resource, body):
        if (resource is kinds.POD and self.refuses_pods) or (
            resource is PLACEHOLDER and self.refuses_placeholders
        ):
            raise ApiError(403, "Forbidden", f'pods "{name(body)}" is forbidden: exceeded quota')
        if resource is kinds.POD and any("invalid" in each["image"] for each in body["spec"]["containers"]):
            raise ApiError(422, "Invalid", f'Pod "{name(body)}" is invalid: spec.containers[0].image')

    def dry_run(self, resource, body):
        self._admit(resource, body, is_dry_run=True)
        return body

    def _admit(self, resource, body, *, is_dry_run):
        self.admit(resource, body)
        for plugin in self.admission_plugins if resource is kinds.POD else ():
            plugin(self, body, is_dry_run=is_dry_run)

    def create(self, resource, body):
        self._admit(resource, body, is_dry_run=False)
        if name(body) in self.objects[resource]:
            raise Conflict(409, "AlreadyExists", f"{name(body)} already exists")
        if class_name := resource in (kinds.POD, PLACEHOLDER) and body["spec"].get("priorityClassName"):
            body = merged(body, {"spec": {"priority": self.get(watched.PRIORITY_CLASS, class_name)["value"]}})
        identity = {
            "namespace": OPERATOR_NAMESPACE if resource is PLACEHOLDER else NAMESPACE * resource.namespaced,
            "uid": f"uid-{next(self._uids)}",
            "generation": 1,
        }
        return self._store(
            resource, None, merged(body, {"metadata": identity | {"creationTimestamp": stamp(self.now)}})
        )

    def patch(self, resource, key, body):
        old = self.get(resource, key)
        for field in ("uid", "resourceVersion"):
            if body.get("metadata", {}).get(field, old["metadata"][field]) != old["metadata"][field]:
                raise Conflict(409, "Conflict", f"{key} has another {field}")
        if deletions := body.get("spec", {}).get("schedulingGates"):
            lifted = [gate["name"] for gate in deletions]
            kept = [gate for gate in old["spec"].get("schedulingGates", ()) if gate["name"] not in lifted]
            body = body | {"spec": body["spec"] | {"schedulingGates": kept or None}}
        new = merged(old, body)
        if new == old:
            return old
        if new.get("spec") != old.get("spec"):
            new = merged(new, {"metadata": {"generation": old["metadata"]["generation"] + 1}})
        if terminating(new) and not new["metadata"].get("finalizers") and resource is not kinds.POD:
            self.remove(resource, key)
            return new  # The API server answers with the patched object, although it never stores that.
        return self._store(resource, old, new)

    def patch_strategically(self, resource, key, body):
        """Merges conditions by their type and finalizers by their name, which is all that the operator asks for."""
        old, metadata = self.get(resource, key), dict(body.get("metadata", {}))
        removed = metadata.pop("$deleteFromPrimitiveList/finalizers", ())
        if removed or "finalizers" in metadata:
            names = dict.fromkeys([*old["metadata"].get("finalizers", ()), *metadata.get("finalizers", ())])
            metadata["finalizers"] = [each for each in names if each not in removed] or None
        body = body | {"metadata": metadata}
        if new := body.get("status", {}).get("conditions"):
            by_type = {each["type"]: each for each in old.get("status", {}).get("conditions", ())}
            by_type |= {each["type"]: merged(by_type.get(each["type"]), each) for each in new}
            body["status"] = body["status"] | {"conditions": list(by_type.values())}
        return self.patch(resource, key, body)

    def delete(self, resource, key, expected_uid=None, version=None):
        old = self.get(resource, key)
        if expected_uid not in (None, uid(old)) or version not in (
            None,
            int(old["metadata"]["resourceVersion"]),
        ):
            raise Conflict(409, "Conflict", f"{key} has changed")
        for observer in self.delete_observers:
            observer(resource, old)
        is_graceful = old.get("spec", {}).get("nodeName") and not finished(old)
        if not old["metadata"].get("finalizers") and not is_graceful:
            if resource is kinds.POD and "nodeName" not in old["spec"] and not terminating(old):
                self._store(resource, old, merged(old, {"metadata": {"deletionTimestamp": stamp(self.now)}}))
            self.remove(resource, key)
        elif not terminating(old):
            due = stamp(self.now + (GRACE if is_graceful else 0))
            if resource is kinds.POD and self.admission_plugins:
                self.after(2 * GRACE)  # A quota stops counting the pod then, even if it is stuck.
            self._store(resource, old, merged(old, {"metadata": {"deletionTimestamp": due}}))

    def remove(self, resource, key):
        old = self.objects[resource].pop(key)
        last = self._next_version(old)
        if is_watched(resource, old):
            self.log[resource].append(("removed", msgspec.json.encode(last)))
        self._tell(resource, old, None)
        return last

    def _next_version(self, item):
        self.version += 1
        return merged(item, {"metadata": {"resourceVersion": str(self.version)}})

    def _store(self, resource, old, new):
        new = self.objects[resource][name(new)] = self._next_version(new)
        if resource is kinds.SET and (old is None or old["spec"] is not new["spec"]):
            self.templates.append(new["spec"].get("template"))
        if is_watched(resource, new):
            self.log[resource].append(("changed", msgspec.json.encode(new)))
        elif old and is_watched(resource, old):
            self.log[resource].append(("removed", msgspec.json.encode(self._next_version(old))))
        self._tell(resource, old, new)
        return new

    def _tell(self, resource, old, new):
        for observer in self.observers:
            observer(resource, old, new)
