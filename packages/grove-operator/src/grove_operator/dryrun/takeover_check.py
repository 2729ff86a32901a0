"""What the operator would write if it took a cluster over now, found by running its plan on a copy."""

from collections.abc import Callable, Iterator
from random import Random
from typing import Any, NamedTuple

import msgspec

from grove_api import OperatorConfiguration, kinds
from grove_api.kube.resource import APIResource
from grove_operator.controller import handlers
from grove_operator.dryrun.fake_cluster import patched
from grove_operator.model import watched
from grove_operator.model.actions import Action, Blocked, Create, Delete, Patch
from grove_operator.model.decoding import decoder
from grove_operator.model.keys import SetKey
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.revisions import stored_revision, unverified_cliques
from grove_operator.plan.reconcile import plan_writes

_Json = dict[str, Any]

Fetch = Callable[[APIResource, str], list[_Json] | None]
"""All objects of a kind that match a label selector, or None if the cluster does not serve it."""


class Change(NamedTuple):
    verb: str
    """`create`, `update` or `delete`; or `note` for what is no write."""
    kind: str
    name: str
    detail: str = ""
    takes_pods: bool = False


def preview(config: OperatorConfiguration, fetch: Fetch, now: float) -> dict[tuple[str, str], list[Change]]:
    """The first writes for each set, by namespace and name. Statuses are left out."""
    snapshot = Snapshot(config, waiter_image="grove-initc", is_dry_run=True)
    manifests: dict[str, _Json] = {}
    for resource, store in snapshot.stores().items():
        items = fetch(resource, watched.selector(resource))
        snapshot.served[resource] = (
            "" if items is not None else f"{resource.plural}.{resource.group} is not served"
        )
        for item in items or ():
            store.read(decoder(resource)(msgspec.json.encode(item)))
            if resource in (kinds.SET, kinds.CLIQUE):
                manifests[item["metadata"]["uid"]] = item
    live = [owner for owner in snapshot.sets if not owner.terminating]
    return {(o.namespace, o.name): list(_changes(snapshot, o, manifests, now)) for o in live}


def _changes(
    snapshot: Snapshot, owner: PodCliqueSet, manifests: dict[str, _Json], now: float
) -> Iterator[Change]:
    if owner.template is None:
        yield Change(
            "note", kinds.SET.kind, owner.name, f"cannot be read, and is left alone: {owner.problem}"
        )
        return
    unit, manifest = SetKey(owner.namespace, owner.name), manifests[owner.uid]
    # Everything else waits for the finalizer, the revision and the hash in the status, so pretend those.
    for _ in range(3):
        for action in plan_writes(snapshot, unit, now, Random(0)).actions:
            if isinstance(action, Patch) and action.resource is kinds.SET:
                manifest = _pretend(snapshot, kinds.SET, patched(manifest, action.body))
            elif isinstance(action, Create) and action.resource is kinds.REVISION:
                identity = {"namespace": owner.namespace, "uid": action.name, "resourceVersion": "0"}
                _pretend(snapshot, kinds.REVISION, patched(action.body, {"metadata": identity}))
                yield _described(action)
    owner = snapshot.sets.get(owner.namespace, owner.name) or owner
    changes: dict[Change, None] = {}
    for each in (unit, *handlers.keys_of_set(snapshot, owner)):
        # Twice, because a clique's pods are planned only once it has been patched.
        for _ in range(2):
            for action in plan_writes(snapshot, each, now, Random(0)).actions:
                changes |= dict.fromkeys(map(_described, (action, *action.then)))
                if isinstance(action, Patch) and action.resource is kinds.CLIQUE:
                    uid = action.record.uid
                    manifests[uid] = _pretend(snapshot, kinds.CLIQUE, patched(manifests[uid], action.body))
    yield from changes
    yield from _outlook(snapshot, owner)


def _outlook(snapshot: Snapshot, owner: PodCliqueSet) -> Iterator[Change]:
    template = owner.template
    revision = stored_revision(snapshot, owner, template) if template else None
    if template is None or revision is None:
        return
    for name in unverified_cliques(snapshot, owner, template, revision):
        yield Change("note", kinds.CLIQUE.kind, name, "differs from its template, and is left as it is")
    cliques = (c for replica in DesiredReplicas(snapshot, owner, template) for c in replica.cliques())
    healths = ((health_of(snapshot, clique.live), revision.current(clique.template)) for clique in cliques)
    if owner.is_updating and (
        old := sum(health.active - health.having(current) for health, current in healths)
    ):
        detail = f"an update is under way and goes on, within its budget; old pods: {old}"
        yield Change("note", kinds.SET.kind, owner.name, detail, takes_pods=True)


def _pretend(snapshot: Snapshot, resource: APIResource, manifest: _Json) -> _Json:
    version = str(int(manifest["metadata"]["resourceVersion"]) + 1)
    manifest = patched(manifest, {"metadata": {"resourceVersion": version}})
    snapshot.stores()[resource].read(decoder(resource)(msgspec.json.encode(manifest)))
    return manifest


def _described(action: Action) -> Change:
    kind, resource = action.resource.kind, action.resource
    if isinstance(action, Blocked):
        return Change("note", kind, action.name, action.description)
    if isinstance(action, Create):
        return Change("create", kind, action.name)
    if isinstance(action, Delete):
        return Change(
            "delete", kind, action.name, takes_pods=resource in (kinds.POD, kinds.CLIQUE, kinds.GROUP)
        )
    fields = [
        f"{key}.{inner}" for key, value in action.body.items() if isinstance(value, dict) for inner in value
    ]
    fields += [key for key, value in action.body.items() if not isinstance(value, dict)]
    return Change("update", kind, action.name, ", ".join(fields), takes_pods="status.recreations" in fields)
