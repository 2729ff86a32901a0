"""Which pod templates have served, as the set's `status.servedTemplates` records it.

A pod that replaces a lost one has never been Ready itself. The record tells it from a pod of a broken template, and is
kept on the set because gang termination deletes the PodCliques. An entry is `<clique>/<hash>`. For a member of a group
`/<size>` follows, as in the group's `status.replicaRevisions`.
"""

from collections.abc import Iterator, Set

from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.layout.breach import was_ready
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.replica_revisions import newest_revision
from grove_operator.plan.layout.revisions import Revision, history, read_revision
from grove_operator.plan.layout.sizes import applied_size


def has_served(replica: Replica, name: str, template_hash: str, size: int | None = None) -> bool:
    """Says whether a pod of this clique has been Ready with this template, under any of the template's hashes."""

    def compute() -> bool:
        known = (read_revision(each).labels_of(name) for each in history(replica.snapshot, replica.pcs))
        hashes = {template_hash}.union(*(each for each in known if template_hash in each))
        return any(_entry(name, each, size) in replica.pcs.status.served_templates for each in hashes)

    return replica.memoized((has_served, name, template_hash, size), compute)


def is_on_record(replica: Replica, group: Group) -> bool:
    """Says whether the record knows the group. It does not if the group last served under an earlier operator."""
    names = (each.partition("/")[0] for each in replica.pcs.status.served_templates)
    return any(name in group.template.member_names for name in names)


def newly_served(replica: Replica, revision: Revision) -> frozenset[str]:
    """Returns the entries that the record lacks for those pods of the replica that have been Ready."""
    found = (
        _entry(clique.template.name, each, _size(clique))
        for clique in _unrecorded_cliques(replica, revision)
        for each in _hashes_once_ready(replica, clique)
    )
    return frozenset(found).difference(replica.pcs.status.served_templates)


def next_record(snapshot: Snapshot, pcs: PodCliqueSet, new: Set[str]) -> tuple[str, ...]:
    """Returns the record with the `new` entries.

    Those of deleted revisions are dropped only when one of a stored revision is added. Otherwise two that still have
    pods would take each other's place without end.
    """
    if not new:
        return pcs.status.served_templates
    revisions = [read_revision(each) for each in history(snapshot, pcs)]

    def is_stored(entry: str) -> bool:
        name, _, rest = entry.partition("/")
        return any(rest.partition("/")[0] in revision.labels_of(name) for revision in revisions)

    kept = pcs.status.served_templates
    return tuple(sorted({*new, *(filter(is_stored, kept) if any(map(is_stored, new)) else kept)}))


def _unrecorded_cliques(replica: Replica, revision: Revision) -> Iterator[Clique]:
    """Yields the cliques whose pods are worth reading. There are none once every revision in use has served."""
    for clique in replica.standalones():
        if clique.live and clique.live.status.ready_replicas > 0:
            hashes = revision.current(clique.template)[-1], *clique.live.status.pod_template_hashes
            if not all(has_served(replica, clique.template.name, each) for each in hashes):
                yield clique
    for group in replica.groups.values():
        if group.live and group.live.status.available_replicas > 0:
            in_use = {each for key in group.live.status.replica_revisions for each in key.split(",")}
            if in_use.difference(replica.pcs.status.served_templates) or not all(
                has_served(replica, *each) for each in newest_revision(group, revision)
            ):
                for index in (*group.indices, *group.surge_indices):
                    yield from replica.members(group, index)


def _hashes_once_ready(replica: Replica, clique: Clique) -> set[str]:
    """Returns the hashes of the clique's pods that have been Ready.

    A group's first entries also cover the members whose pods were lost under an earlier operator.
    """
    hashes = {pod.template_hash for pod in active_pods(replica, clique) if was_ready(clique, pod)}
    if hashes or clique.group is None or clique.live is None or is_on_record(replica, clique.group):
        return hashes
    return {clique.live.template_hash} if clique.live.status.has_been_ready else set()


def _size(clique: Clique) -> int | None:
    if clique.group is None or clique.live is None:
        return None
    applied = applied_size(clique.live)
    return clique.template.replicas if applied is None else applied


def _entry(name: str, template_hash: str, size: int | None) -> str:
    return f"{name}/{template_hash}" if size is None else f"{name}/{template_hash}/{size}"
