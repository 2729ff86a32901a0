"""Which pod templates have served, as the set's `status.servedTemplateHashes` records it.

A pod that replaces a lost one has never been Ready itself. The record tells it from a pod of a broken template, and is
kept on the set because gang termination deletes the PodCliques.
"""

from collections.abc import Iterator, Set

from grove_operator.model.records import PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.health import active_pods
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, history, read_revision


def has_served(replica: Replica, name: str, template_hash: str) -> bool:
    """Says whether a pod of this clique has been Ready with this template, under any of the template's hashes."""

    def compute() -> bool:
        served = set(replica.pcs.status.served_template_hashes)
        aliases = (read_revision(each).labels_of(name) for each in history(replica.snapshot, replica.pcs))
        return template_hash in served or any(
            template_hash in each and served.intersection(each) for each in aliases
        )

    return replica.memoized((has_served, name, template_hash), compute)


def newly_served(replica: Replica, revision: Revision) -> frozenset[str]:
    """Returns the template hashes of the replica's Ready pods that the record lacks."""
    served = set(replica.pcs.status.served_template_hashes)
    return frozenset(
        pod.template_hash
        for clique in _unrecorded_cliques(replica, revision, served)
        for pod in active_pods(replica, clique)
        if pod.ready and pod.template_hash not in served
    )


def next_record(snapshot: Snapshot, pcs: PodCliqueSet, new: Set[str]) -> tuple[str, ...]:
    """Returns the record with the `new` hashes, and then without those whose revisions have been deleted."""
    if not new:
        return pcs.status.served_template_hashes
    revisions = [read_revision(each) for each in history(snapshot, pcs)]
    stored = {each for revision in revisions for name in revision.hashes for each in revision.labels_of(name)}
    return tuple(sorted(stored.intersection(pcs.status.served_template_hashes) | new))


def _unrecorded_cliques(replica: Replica, revision: Revision, served: Set[str]) -> Iterator[Clique]:
    """Yields the cliques whose pods are worth reading. There are none once the newest revision has served."""
    for clique in replica.standalones():
        if (
            clique.live
            and clique.live.status.ready_replicas > 0
            and served.isdisjoint(revision.current(clique.template))
        ):
            yield clique
    for group in replica.groups.values():
        is_ready = group.live is not None and group.live.status.available_replicas > 0
        if is_ready and any(served.isdisjoint(revision.current(each)) for each in group.template.cliques):
            yield from (member for index in group.indices for member in replica.members(group, index))
