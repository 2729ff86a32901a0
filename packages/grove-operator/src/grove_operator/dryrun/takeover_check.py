"""What the operator would write if it took a cluster over now, found by running its plan on a copy."""

from collections.abc import Iterator
from typing import NamedTuple

from grove_api import OperatorConfiguration, kinds, labels
from grove_operator.dryrun.fake_cluster import FakeCluster, ListObjects
from grove_operator.model.actions import (
    WORKLOAD_KINDS,
    Action,
    Blocked,
    Create,
    Delete,
    DryRun,
    Measure,
    Patch,
    Reserve,
    in_sending_order,
)
from grove_operator.model.keys import GangSchedulingKey, SetKey
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.layout.go_takeover import unverified_cliques
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.revisions import stored_revision


class Change(NamedTuple):
    verb: str
    """`create`, `update` or `delete`; or `note` for a remark that is no write."""
    kind: str
    name: str
    detail: str = ""
    deletes_pods: bool = False


def check_takeover(
    config: OperatorConfiguration, list_objects: ListObjects, now: float
) -> dict[tuple[str, str], list[Change]]:
    """Returns the first writes for each set, by its namespace and name. Statuses are left out."""
    cluster = FakeCluster(config, now)
    cluster.load_all(list_objects)
    live = [owner for owner in cluster.snapshot.cache.sets if not owner.terminating]
    changes = {(owner.namespace, owner.name): list(_changes(cluster, owner)) for owner in live}
    # Gang scheduling has one reconcile key for the whole cluster, and acts on behalf of each set's parts.
    for action in cluster.plan(GangSchedulingKey()).actions:
        part = action.cause.subject
        of_set = changes.setdefault((part.namespace, part.labels.get(labels.PART_OF, "")), [])
        of_set += _describe_all(action)
    return changes


def _changes(cluster: FakeCluster, owner: PodCliqueSet) -> Iterator[Change]:
    if owner.template is None:
        detail = f"cannot be read, and is left alone: {owner.problem}"
        yield Change("note", kinds.SET.kind, owner.name, detail)
        return
    # Everything else waits for the finalizer, the revision and the hash in the status, so those are applied.
    set_key = SetKey(owner.namespace, owner.name)
    for _ in range(3):
        for action in cluster.plan(set_key).actions:
            if isinstance(action, Patch) and action.resource is kinds.SET:
                cluster.apply(set_key, action)
            elif isinstance(action, Create) and action.resource is kinds.REVISION:
                cluster.apply(set_key, action)
                yield _describe(action)
    owner = cluster.live_set(owner.namespace, owner.name)
    changes: dict[Change, None] = {}
    for key in cluster.keys_of(owner):
        # Each key is planned twice, because a clique's pods are planned only once the clique has been patched.
        for _ in range(2):
            for action in cluster.plan(key).actions:
                changes |= dict.fromkeys(_describe_all(action))
                if isinstance(action, Patch) and action.resource is kinds.CLIQUE:
                    cluster.apply(key, action)
    yield from changes
    yield from _notes(cluster.snapshot, owner)


def _notes(snapshot: Snapshot, owner: PodCliqueSet) -> Iterator[Change]:
    """Yields what the first writes do not show: cliques that are left alone, and an update that goes on."""
    template = owner.template
    revision = stored_revision(snapshot, owner, template) if template else None
    if template is None or revision is None:
        return
    for name in unverified_cliques(snapshot, owner, template, revision):
        yield Change("note", kinds.CLIQUE.kind, name, "differs from its template, and is left as it is")
    healths = (
        (health_of(replica, clique), revision.current(clique.template))
        for replica in DesiredReplicas(snapshot, owner, template)
        for clique in replica.cliques()
    )
    if owner.is_updating and (
        old := sum(health.active - health.having(current) for health, current in healths)
    ):
        detail = f"an update is under way and goes on, within its budget; old pods: {old}"
        yield Change("note", kinds.SET.kind, owner.name, detail, deletes_pods=True)


def _describe_all(action: Action) -> Iterator[Change]:
    return (
        _describe(each)
        for each in in_sending_order([action])
        if not isinstance(each, DryRun | Measure | Reserve)
    )


def _describe(action: Create | Patch | Delete | Blocked) -> Change:
    kind, resource = action.resource.kind, action.resource
    if isinstance(action, Blocked):
        return Change("note", kind, action.name, action.description)
    if isinstance(action, Create):
        return Change("create", kind, action.name)
    if isinstance(action, Delete):
        has_pods = resource in WORKLOAD_KINDS
        return Change("delete", kind, action.name, deletes_pods=has_pods)
    fields = [
        f"{key}.{inner}" for key, value in action.body.items() if isinstance(value, dict) for inner in value
    ]
    fields += [key for key, value in action.body.items() if not isinstance(value, dict)]
    return Change("update", kind, action.name, ", ".join(fields), deletes_pods="status.recreations" in fields)
