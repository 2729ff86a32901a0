"""Which pod templates have served, as the set's `status.servedTemplates` records it.

A pod that replaces a lost one has never been Ready itself. The record tells it from a pod of a broken template, and is
kept on the set because gang termination deletes the PodCliques. An entry is `<clique>/<hash>`. For a member of a group
`/<size>` follows, as in the group's `status.replicaRevisions`.

A new set begins with an empty record. One that was running under an earlier operator, or that adopts running pods, has
none. Its waiting pods may be all that is left of a role that has served, so every template in use counts as served.
"""

from collections.abc import Iterator, Set
from itertools import chain, filterfalse

from grove_operator.plan.layout.breach import is_listed_as_once_ready
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.replica_revisions import newest_revision
from grove_operator.plan.layout.revisions import Revision, history, read_revision, revision_named
from grove_operator.plan.layout.sizes import applied_size


def has_served(replica: Replica, name: str, template_hash: str, size: int | None = None) -> bool:
    """Says whether this template of the clique counts as served, under any of the template's hashes."""
    record = replica.pcs.status.served_templates
    if record is None:
        return True

    def compute() -> bool:
        known = (read_revision(each).labels_of(name) for each in history(replica.snapshot, replica.pcs))
        hashes = {template_hash}.union(*(each for each in known if template_hash in each))
        return any(_entry(name, each, size) in record for each in hashes)

    return replica.memoized((has_served, name, template_hash, size), compute)


def is_on_record(replica: Replica, group: Group) -> bool:
    """Says whether the record has an entry for a member of the group."""
    names = (each.partition("/")[0] for each in replica.pcs.status.served_templates or ())
    return any(name in group.template.member_names for name in names)


def newly_served(replica: Replica, revision: Revision) -> frozenset[str]:
    """Returns the entries that the record lacks for the templates with which the replica has served.

    It goes by the pods that the cliques' statuses list, so that the result grows only when a clique or group changes.
    """
    found = (
        _entry(clique.template.name, pod.template_hash, _size(clique))
        for clique in _unrecorded_cliques(replica, revision)
        for pod in active_pods(replica, clique)
        if is_listed_as_once_ready(clique, pod)
    )
    return frozenset(chain(found, _first_templates(replica, revision))).difference(
        replica.pcs.status.served_templates or ()
    )


def next_record(replicas: DesiredReplicas, new: Set[str]) -> tuple[str, ...]:
    """Returns the record with the `new` entries, or the first record of a set that has none.

    When an entry is added, those are dropped whose revision is deleted and whose template is no longer in use.
    """
    record = replicas.pcs.status.served_templates
    in_use = (each for replica in replicas for each in _in_use(replica))
    if record is None:
        return tuple(sorted(set(in_use)))
    if not new:
        return record
    revisions = [read_revision(each) for each in history(replicas.snapshot, replicas.pcs)]

    def is_stored(entry: str) -> bool:
        name, _, rest = entry.partition("/")
        return any(rest.partition("/")[0] in revision.labels_of(name) for revision in revisions)

    if dropped := set(filterfalse(is_stored, record)):
        dropped.difference_update(in_use)
    return tuple(sorted({*new, *record} - dropped))


def _first_templates(replica: Replica, revision: Revision) -> Iterator[str]:
    """At a set's first edit, yields an entry for each clique that has been Ready, even if its pods are lost.

    Until then the set's status writes may be deferred, and each clique has had only one template.
    """
    status = replica.pcs.status
    if status.update_progress is None and status.current_generation_hash not in (
        "",
        revision.generation_hash,
    ):
        for clique in replica.cliques():
            if clique.live and clique.live.status.has_been_ready:
                yield _entry(clique.template.name, clique.live.template_hash, _size(clique))


def _unrecorded_cliques(replica: Replica, revision: Revision) -> Iterator[Clique]:
    """Yields the cliques whose newest template, or one that they use, may be missing from the record."""
    for clique in replica.standalones():
        if clique.live and clique.live.status.ready_replicas > 0:
            hashes = revision.current(clique.template)[-1], *clique.live.status.pod_template_hashes
            if not all(has_served(replica, clique.template.name, each) for each in hashes):
                yield clique
    for group in _unrecorded_groups(replica, revision):
        for index in (*group.indices, *group.surge_indices):
            yield from replica.members(group, index)


def _unrecorded_groups(replica: Replica, revision: Revision) -> list[Group]:
    """Returns the groups that serve, and whose replicas have or will get a revision which the record lacks."""

    def is_unrecorded(group: Group) -> bool:
        if group.live is None or group.live.status.available_replicas <= 0:
            return False
        if in_use := {each for key in group.live.status.replica_revisions for each in key.split(",")}:
            return not in_use.issubset(replica.pcs.status.served_templates or ())
        return not all(has_served(replica, *each) for each in newest_revision(group, revision))

    return list(filter(is_unrecorded, replica.groups.values()))


def _in_use(replica: Replica) -> Iterator[str]:
    """Yields an entry for each template that the replica's pods have, or with which lost ones would come back."""
    snapshot, pcs = replica.snapshot, replica.pcs
    surge = (
        replica.members(group, each) for group in replica.groups.values() for each in group.surge_indices
    )
    for clique in chain(replica.cliques(), *surge):
        if live := clique.live:
            hashes = {
                live.template_hash,
                live.status.current_pod_template_hash,
                *live.status.pod_template_hashes,
            }
            hashes.update(pod.template_hash for pod in active_pods(replica, clique))
            yield from (_entry(clique.template.name, each, _size(clique)) for each in hashes if each)
    announced = revision_named(snapshot, pcs, pcs.status.current_generation_hash)
    for clique in replica.standalones():
        if announced and not clique.live and (found := announced.labels_of(clique.template.name)):
            yield _entry(clique.template.name, found[-1], None)
    for group in replica.groups.values():
        if group.live:
            reached = revision_named(snapshot, pcs, group.live.status.current_pod_clique_set_generation_hash)
            for revision in filter(None, (announced, reached)):
                yield from (
                    _entry(*each)
                    for each in newest_revision(group, revision)
                    if revision.labels_of(each.name)
                )


def _size(clique: Clique) -> int | None:
    if clique.group is None or clique.live is None:
        return None
    applied = applied_size(clique.live)
    return clique.template.replicas if applied is None else applied


def _entry(name: str, template_hash: str, size: int | None) -> str:
    return f"{name}/{template_hash}" if size is None else f"{name}/{template_hash}/{size}"
