"""An in-memory cluster for the plan to run on. Every write succeeds there, and no pod ever starts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from itertools import count
from random import Random

import msgspec

from grove_api import OperatorConfiguration, kinds
from grove_api.configuration import SCHEDULERS, Limits, parse_configuration
from grove_api.kube.resource import APIResource
from grove_operator.controller import handlers
from grove_operator.model import watched
from grove_operator.model.actions import Action, Blocked, Create, Delete, DryRun, Patch, Plan
from grove_operator.model.capacity import Capacity
from grove_operator.model.decoding import decoder
from grove_operator.model.keys import Key, SetKey
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.layout.limits import LIMIT_EXCEEDED
from grove_operator.plan.reconcile import plan_statuses, plan_writes
from grove_operator.runtime.json_types import Json

ListObjects = Callable[[APIResource, str, str], list[Json] | None]
"""Lists a kind in the real cluster, by namespace and label selector. Either may be empty, to mean all.

It returns None if the cluster does not serve the kind.
"""

_ObjectKey = tuple[APIResource, str, str]

_MAX_PLANS = 1000
"""For one reconcile key. Each plan creates hundreds of objects, so only an endless loop gets this far."""

_FIRST_VERSION = 2**62
"""Above any real resourceVersion, so that the caches take a fake write for newer than a loaded object."""


class PlanError(Exception):
    """The operator would not act on the set. The message says why."""


def permissive_configuration() -> OperatorConfiguration:
    """Returns a configuration that enables whatever a set can ask for, for when the operator's is not known."""
    return parse_configuration(
        {
            "topologyAwareScheduling": {"enabled": True},
            "network": {"autoMNNVLEnabled": True},
            "scheduler": {"profiles": [{"name": name} for name in SCHEDULERS]},
        }
    )


def unlimited_configuration() -> OperatorConfiguration:
    """Returns the permissive configuration without limits, for a set that a cluster has already admitted.

    Most users may not read the real limits. Load the set's parts through `at_accepted_size`.
    """
    config = permissive_configuration()
    config.limits = config.limits.model_copy(update=dict.fromkeys(Limits.model_fields, 2**62))
    return config


def at_accepted_size(part: Json) -> Json:
    """Undoes a scale-out that the operator has refused, which a plan without limits would carry out."""
    status = part.get("status") or {}
    if any(error.get("code") == LIMIT_EXCEEDED for error in status.get("lastErrors") or ()):
        return apply_patch(part, {"spec": {"replicas": status.get("acceptedReplicas", 0)}})
    return part


def apply_patch(target: Json, patch: Json) -> Json:
    """Returns a copy of `target` with a JSON merge patch applied."""
    result = dict(target)
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = apply_patch(result.get(key) or {}, value) if isinstance(value, dict) else value
    return result


class FakeCluster:
    """Holds objects as JSON, as an API server does, and keeps the operator's snapshot in step with them."""

    def __init__(self, config: OperatorConfiguration, now: float) -> None:
        self.now = now
        capacity = Capacity() if config.scheduler.gang_scheduling else None
        self.snapshot = Snapshot(config, waiter_image="grove-initc", is_dry_run=True, capacity=capacity)
        self.created: list[tuple[Key, APIResource, str]] = []
        """The reconcile key, kind and name of each object that a plan has created, in order."""
        self.blocked: dict[str, None] = {}
        """The descriptions of the writes that plans have found impossible, in order and without repeats."""
        self._stores = self.snapshot.cache.stores()
        if capacity:
            self._stores |= capacity.stores()
            self.snapshot.cache.pods.on_change = capacity.pod_changed
        self.snapshot.cache.served = dict.fromkeys(self._stores, "")
        self._objects: dict[_ObjectKey, Json] = {}
        self._dependents: defaultdict[str, set[_ObjectKey]] = defaultdict(set)
        self._random, self._versions = Random(0), count(_FIRST_VERSION)
        self._timestamp = datetime.fromtimestamp(int(now), UTC).isoformat()

    def load(self, resource: APIResource, bodies: Iterable[Json] | None) -> None:
        """Copies objects from a real cluster. None means that the cluster does not serve the kind."""
        if bodies is None:
            self.snapshot.cache.served[resource] = f"{resource.plural}.{resource.group} is not served"
        for body in bodies or ():
            self._store(resource, body)
            self._cache(resource, body)

    def load_all(self, list_objects: ListObjects) -> None:
        """Copies all that the operator would watch in a real cluster."""
        for resource in self._stores:
            templates = (pcs.template for pcs in self.snapshot.cache.sets if pcs.template)
            has_claims = (clique.volume_claims for each in templates for clique in each.cliques.values())
            if resource in watched.ON_DEMAND or (resource is kinds.VOLUME_CLAIM and not any(has_claims)):
                continue  # The operator watches these only once it needs them.
            self.load(resource, list_objects(resource, "", watched.selector(resource)))

    def get(self, resource: APIResource, namespace: str, name: str) -> Json | None:
        return self._objects.get((resource, namespace, name))

    def all(self, resource: APIResource) -> Iterator[Json]:
        return (body for key, body in self._objects.items() if key[0] is resource)

    def put(self, resource: APIResource, body: Json) -> None:
        """Creates or replaces an object, and adds the metadata that an API server would."""
        version = str(next(self._versions))
        added = {"uid": f"fake-{version}", "generation": 1, "creationTimestamp": self._timestamp}
        body = body | {"metadata": added | body["metadata"] | {"resourceVersion": version}}
        self._store(resource, body)
        # Kubernetes' token controller would fill the Secret, and pods with a start order wait for that.
        self._cache(resource, body | {"data": {"token": "fake"}} if resource is kinds.SECRET else body)

    def keys_of(self, owner: PodCliqueSet) -> Iterator[Key]:
        """Yields the reconcile keys of a set. Those of its replicas are looked up once its own has been used."""
        yield SetKey(owner.namespace, owner.name)
        yield from list(handlers.keys_of_set(self.snapshot, self.live_set(owner.namespace, owner.name)))

    def plan(self, key: Key) -> Plan:
        """Plans one reconcile key, and writes nothing."""
        return plan_writes(self.snapshot, key, self.now, self._random)

    def apply(self, key: Key, action: Action) -> bool:
        """Carries out one action without those that follow it, and returns whether anything has changed."""
        place = (action.resource, key.namespace, action.name)
        stored = self._objects.get(place)
        if isinstance(action, Blocked):
            self.blocked[action.description] = None
        elif isinstance(action, Create) and stored is None:
            metadata = {"name": action.name, "namespace": key.namespace} | action.body["metadata"]
            self.put(action.resource, action.body | {"metadata": metadata})
            self.created.append((key, action.resource, action.name))
        elif isinstance(action, Delete) and stored:
            self._remove(place)
        # Strategic patches only lift scheduling gates, and nothing is scheduled here.
        elif isinstance(action, Patch) and stored and not action.strategic:
            changed = apply_patch(stored, action.body)
            if changed != stored:
                self.put(action.resource, changed)
        return self._objects.get(place) is not stored

    def settle(self, namespace: str, name: str) -> PodCliqueSet:
        """Reconciles a set until nothing is left to write, and returns the set with its status.

        The key of gang scheduling is left out, since it only ungates pods that the other keys have created.
        """
        self._assume_claim_templates(self.live_set(namespace, name))
        for _ in range(_MAX_PLANS):
            wrote = [self._reconcile(key) for key in self.keys_of(self.live_set(namespace, name))]
            if not any(wrote):
                key = SetKey(namespace, name)
                for report in plan_statuses(self.snapshot, key, self.now).patches:
                    self._execute(key, report.patch)
                return self.live_set(namespace, name)
        raise PlanError("the operator would never finish reconciling it")

    def live_set(self, namespace: str, name: str) -> PodCliqueSet:
        """Returns a set that the operator would act on, or raises PlanError."""
        owner = self.snapshot.cache.sets.get(namespace, name)
        if owner is None or owner.terminating:
            raise PlanError("it is being deleted")
        if owner.template is None:
            raise PlanError(owner.problem)
        return owner

    def _assume_claim_templates(self, owner: PodCliqueSet) -> None:
        """Creates the set's missing ResourceClaimTemplates, empty. The real cluster may well have them."""
        for share in owner.template.all_shared_claims if owner.template else ():
            namespace = share.namespace or owner.namespace
            if share.inline is None and not self.get(kinds.CLAIM_TEMPLATE, namespace, share.name):
                metadata = {"namespace": namespace, "name": share.name}
                self.put(kinds.CLAIM_TEMPLATE, {"metadata": metadata, "spec": {"spec": {}}})

    def _reconcile(self, key: Key) -> bool:
        """Plans a key, and those that it enqueues, until they write no more. Returns whether they wrote at all."""
        for attempt in range(_MAX_PLANS):
            plan = self.plan(key)
            wrote = [self._execute(key, action) for action in plan.actions]
            wrote += [self._reconcile(other) for other in plan.enqueue if other != key]
            if not any(wrote):
                return attempt > 0
        raise PlanError("the operator would never finish reconciling it")

    def _execute(self, key: Key, action: Action) -> bool:
        wrote = self.apply(key, action)
        for following in action.then if wrote or isinstance(action, DryRun) else ():
            wrote |= self._execute(key, following)
        return wrote

    def _store(self, resource: APIResource, body: Json) -> None:
        metadata = body["metadata"]
        place = (resource, metadata.get("namespace", ""), metadata["name"])
        self._objects[place] = body
        for owner in metadata.get("ownerReferences") or ():
            self._dependents[owner["uid"]].add(place)

    def _cache(self, resource: APIResource, body: Json) -> None:
        decode = decoder(resource, for_gangs=self.snapshot.capacity is not None)
        self._stores[resource].read(decode(msgspec.json.encode(body)))

    def _remove(self, place: _ObjectKey) -> None:
        """Deletes an object and all that it owns, as the garbage collector would."""
        store = self._stores[place[0]]
        if record := store.get(*place[1:]):
            store.forget(record)
            del self._objects[place]
            for dependant in self._dependents.pop(record.uid, ()):
                self._remove(dependant)
