"""The operator's plan, run on a pretended cluster in which every write succeeds and no pod ever starts."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from random import Random
from typing import Any

import msgspec

from grove_api import OperatorConfiguration, kinds
from grove_api.configuration import SCHEDULERS, parse_configuration
from grove_api.kube.resource import APIResource
from grove_operator.controller import handlers
from grove_operator.model import watched
from grove_operator.model.actions import Action, Blocked, Create, Delete, Patch
from grove_operator.model.decoding import decoder
from grove_operator.model.keys import Key, SetKey
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.reconcile import plan_statuses, plan_writes

Json = dict[str, Any]
_Key = tuple[APIResource, str, str]

_MOST_PLANS = 1000
"""For one unit. Each plan creates hundreds of objects, so only one that never ends gets this far."""


class Unplannable(Exception):
    """The operator would not act on the set. The text says why."""


def permissive_configuration() -> OperatorConfiguration:
    """For when the operator's is not known: whatever a set asks for is switched on."""
    return parse_configuration(
        {
            "topologyAwareScheduling": {"enabled": True},
            "network": {"autoMNNVLEnabled": True},
            "scheduler": {"profiles": [{"name": name} for name in SCHEDULERS]},
        }
    )


def patched(target: Json, patch: Json) -> Json:
    """A copy of `target` after a JSON merge patch."""
    result = dict(target)
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = patched(result.get(key) or {}, value) if isinstance(value, dict) else value
    return result


class Rehearsal:
    def __init__(self, config: OperatorConfiguration, now: float) -> None:
        self.snapshot = Snapshot(config, waiter_image="grove-initc", is_dry_run=True)
        self.snapshot.served = dict.fromkeys(watched.OPTIONAL, "")
        self.created: list[tuple[Key, APIResource, str]] = []
        """Who made what, in order."""
        self.obstacles: dict[str, None] = {}
        self._objects: dict[_Key, Json] = {}
        self._dependants: defaultdict[str, set[_Key]] = defaultdict(set)
        self._stores = self.snapshot.stores()
        self._now, self._random, self._versions = now, Random(0), count(1)
        self._timestamp = datetime.fromtimestamp(int(now), UTC).isoformat()

    def get(self, resource: APIResource, namespace: str, name: str) -> Json | None:
        return self._objects.get((resource, namespace, name))

    def all(self, resource: APIResource) -> Iterator[Json]:
        return (body for key, body in self._objects.items() if key[0] is resource)

    def put(self, resource: APIResource, body: Json) -> None:
        """Stores an object, with what an API server would add to a new one."""
        version = str(next(self._versions))
        added = {"uid": f"pretended-{version}", "generation": 1, "creationTimestamp": self._timestamp}
        metadata = added | body["metadata"] | {"resourceVersion": version}
        key = (resource, metadata.get("namespace", ""), metadata["name"])
        self._objects[key] = body = body | {"metadata": metadata}
        for owner in metadata.get("ownerReferences") or ():
            self._dependants[owner["uid"]].add(key)
        if resource is kinds.SECRET:  # As Kubernetes' token controller would.
            body = body | {"data": {"token": "pretended"}}
        self._stores[resource].read(decoder(resource)(msgspec.json.encode(body)))

    def settle(self, namespace: str, name: str) -> PodCliqueSet:
        """Plans a set until nothing is left to write, and returns it with its status."""
        whole = SetKey(namespace, name)
        self._suppose_claim_templates(self._owner(whole))
        for _ in range(_MOST_PLANS):
            wrote = self._finish(whole)
            for unit in list(handlers.keys_of_set(self.snapshot, self._owner(whole))):
                wrote |= self._finish(unit)
            if not wrote:
                for report in plan_statuses(self.snapshot, whole, self._now):
                    self._write(whole, report.patch)
                return self._owner(whole)
        raise Unplannable("its plan does not come to an end")

    def _owner(self, unit: SetKey) -> PodCliqueSet:
        owner = self.snapshot.sets.get(unit.namespace, unit.name)
        if owner is None or owner.terminating:
            raise Unplannable("it is being deleted")
        if owner.template is None:
            raise Unplannable(owner.problem)
        return owner

    def _suppose_claim_templates(self, owner: PodCliqueSet) -> None:
        """One that was not given may well be in the cluster."""
        for share in owner.template.all_shared_claims if owner.template else ():
            namespace = share.namespace or owner.namespace
            if share.inline is None and not self.get(kinds.CLAIM_TEMPLATE, namespace, share.name):
                metadata = {"namespace": namespace, "name": share.name}
                self.put(kinds.CLAIM_TEMPLATE, {"metadata": metadata, "spec": {"spec": {}}})

    def _finish(self, unit: Key) -> bool:
        """Whether it, or a unit that it woke, wrote anything."""
        for attempt in range(_MOST_PLANS):
            plan = plan_writes(self.snapshot, unit, self._now, self._random)
            wrote = [self._write(unit, action) for action in plan.actions]
            wrote += [self._finish(woken) for woken in plan.enqueue if woken != unit]
            if not any(wrote):
                return attempt > 0
        raise Unplannable("its plan does not come to an end")

    def _write(self, unit: Key, action: Action) -> bool:
        key = (action.resource, unit.namespace, action.name)
        held = self._objects.get(key)
        if isinstance(action, Blocked):
            self.obstacles[action.description] = None
            return False
        if isinstance(action, Create) and held is None:
            metadata = {"name": action.name, "namespace": unit.namespace} | action.body["metadata"]
            self.put(action.resource, action.body | {"metadata": metadata})
            self.created.append((unit, action.resource, action.name))
        elif isinstance(action, Delete) and held:
            self._remove(key)
        # The strategic patches lift pods' gates, and here nothing is scheduled.
        elif isinstance(action, Patch) and held and not action.strategic:
            if (changed := patched(held, action.body)) == held:
                return False
            self.put(action.resource, changed)
        else:
            return False
        for following in action.then:
            self._write(unit, following)
        return True

    def _remove(self, key: _Key) -> None:
        """With all that it owns, as the garbage collector would."""
        store = self._stores[key[0]]
        if record := store.get(*key[1:]):
            store.forget(record)
            del self._objects[key]
            for dependant in self._dependants.pop(record.uid, ()):
                self._remove(dependant)
