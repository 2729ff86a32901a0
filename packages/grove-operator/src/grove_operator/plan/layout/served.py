"""Which pod templates have served, as the set's `status.servedTemplates` records it.

A pod that replaces a lost one has never been Ready itself. The record tells it from a pod of a broken template, and is
kept on the set because gang termination deletes the PodCliques. An entry is `<clique>/<hash>`. For a member of a group
`/<size>` follows, as in the group's `status.replicaRevisions`.
"""

from collections.abc import Iterator, Set

from grove_operator.model.cache import OWNER
from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.layout.breach import is_listed_as_once_ready
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.replica_revisions import newest_revision
from grove_operator.plan.layout.revisions import Revision, history, read_revision, stable_revision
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
    """Returns the entries that the record lacks for the templates with which the replica has served.

    It goes by the pods that the cliques' statuses list, so that the result grows only when a PodClique changes.
    """
    found = (
        _entry(clique.template.name, pod.template_hash, _size(clique))
        for clique in _unrecorded_cliques(replica, revision)
        for pod in active_pods(replica, clique)
        if is_listed_as_once_ready(clique, pod)
    )
    return frozenset(found).difference(replica.pcs.status.served_templates)


def first_entries(replicas: DesiredReplicas, revision: Revision) -> set[str]:
    """Returns the entries with which an empty record begins, for roles whose pods were lost before an upgrade."""
    gangs = (
        ()
        if replicas.pcs.status.served_templates
        else replicas.snapshot.cache.gangs.find(OWNER, replicas.pcs.uid)
    )
    if not any(gang.status.last_ready for gang in gangs):
        return set()
    return {each for index in replicas.indices for each in _served_earlier(replicas.at(index), revision)}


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
    for group in unrecorded_groups(replica, revision):
        for index in (*group.indices, *group.surge_indices):
            yield from replica.members(group, index)


def unrecorded_groups(replica: Replica, revision: Revision) -> list[Group]:
    """Returns the groups that serve, and that have replicas of a revision which the record lacks."""

    def is_unrecorded(group: Group) -> bool:
        if group.live is None or group.live.status.available_replicas <= 0:
            return False
        if in_use := {each for key in group.live.status.replica_revisions for each in key.split(",")}:
            return not in_use.issubset(replica.pcs.status.served_templates)
        return not all(has_served(replica, *each) for each in newest_revision(group, revision))

    return list(filter(is_unrecorded, replica.groups.values()))


def _served_earlier(replica: Replica, revision: Revision) -> Iterator[str]:
    """Yields the entries of each role whose PodGang has been Ready, at its revision before any running update."""

    def has_gang_been_ready(clique: Clique) -> bool:
        gang = replica.live_gang(clique.gang)
        return bool(gang and gang.status.last_ready) and clique.role not in replica.roles.added

    stable = stable_revision(replica.snapshot, replica.pcs) or revision
    for clique in replica.standalones():
        if clique.unsuspended_size and has_gang_been_ready(clique):
            yield from (
                _entry(clique.template.name, each, None)
                for each in stable.labels_of(clique.template.name)[-1:]
            )
    for group in replica.groups.values():
        if group.indices and has_gang_been_ready(replica.members(group, min(group.indices))[0]):
            yield from (_entry(*each) for each in newest_revision(group, stable))


def _size(clique: Clique) -> int | None:
    if clique.group is None or clique.live is None:
        return None
    applied = applied_size(clique.live)
    return clique.template.replicas if applied is None else applied


def _entry(name: str, template_hash: str, size: int | None) -> str:
    return f"{name}/{template_hash}" if size is None else f"{name}/{template_hash}/{size}"
