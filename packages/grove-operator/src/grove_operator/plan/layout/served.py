"""The revisions with which a role has served: the one that it last reached, and the one that the update began from.

A pod that replaces a lost one has never been Ready itself. Its revision tells it from a pod of a broken template.
"""

from grove_api import labels
from grove_operator.plan.layout.breach import has_been_ready
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.partition import stable_labels, stable_revision_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision, revision_named


def served_hashes(replica: Replica, clique: Clique) -> set[str]:
    """Returns the template hashes with which a standalone clique has served."""
    if (live := clique.live) is None:
        return set()
    is_recreated = labels.RECREATED_BY in live.annotations
    if has_been_ready(replica, clique) or (is_recreated and _has_served_in_gang(replica, clique)):
        return {*stable_labels(replica, clique), live.status.current_pod_template_hash}
    return set()


def served_revisions(replica: Replica, group: Group) -> list[Revision]:
    """Returns the revisions with which a group has served."""

    def compute() -> list[Revision]:
        lowest = min(group.indices, default=None)
        if group.live is None or lowest is None:
            return []
        if not _has_served_in_gang(replica, replica.members(group, lowest)[0]):
            return []
        name = group.live.status.current_pod_clique_set_generation_hash
        found = stable_revision_of(replica, group), revision_named(replica.snapshot, replica.pcs, name)
        return [each for each in found if each]

    return replica.memoized((served_revisions, group.name), compute)


def _has_served_in_gang(replica: Replica, clique: Clique) -> bool:
    """Says whether the clique's PodGang has been Ready with this role. A PodGang outlasts a recreation."""
    gang = replica.live_gang(clique.gang)
    return bool(gang and gang.status.last_ready) and clique.role not in replica.roles.added
