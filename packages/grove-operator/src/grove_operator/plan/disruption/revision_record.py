"""Records the revisions of pods and group replicas, so that one that is deleted comes back with the right one."""

from collections import Counter
from collections.abc import Iterable, Mapping

from grove_api import kinds
from grove_operator.model.actions import Cause, Patch, merge_patch
from grove_operator.model.records import PodClique
from grove_operator.plan.layout.components import Clique, Group
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.replica_revisions import newest_revision, replica_revisions
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.unit_revisions import pod_hashes, revision_for
from grove_operator.runtime.json_types import Json


def record_pod_hashes(live: PodClique, hashes: Mapping[str, int]) -> Patch | None:
    """Returns the patch of a standalone clique's `status.podTemplateHashes`, unless that has these counts already."""
    change = merge_patch(
        {"podTemplateHashes": live.status.pod_template_hashes}, {"podTemplateHashes": dict(hashes)}
    )
    if not change:
        return None
    cause = Cause(live, "ERR_RECORD_REVISIONS")
    return Patch(
        resource=kinds.CLIQUE, cause=cause, record=live, body={"status": change}, subresource="status"
    )


def record_moves(
    replica: Replica, revision: Revision | None, clique: Clique, live: PodClique, old_hashes: Iterable[str]
) -> Patch | None:
    """Returns the status patch that makes pods of these template hashes come back with the newest template."""
    moved = Counter(old_hashes)
    if not moved or revision is None or replica.pcs.is_coherent:
        return None
    hashes = Counter(pod_hashes(replica, clique)) - moved
    hashes[revision.current(clique.template)[-1]] += moved.total()
    return record_pod_hashes(live, hashes)


def next_revisions(
    replica: Replica,
    revision: Revision | None,
    group: Group | None,
    recreated: Mapping[int, list[Clique]],
    *,
    is_update: bool,
) -> Json:
    """Returns the patch of a group's status that says which revision the `recreated` replicas come back with."""
    if group is None or group.live is None or revision is None:
        return {}
    known = {
        index: newest_revision(group, revision)
        if is_update
        else revision_for(replica, group, members, revision)
        for index, members in recreated.items()
    }
    stored = {"replicaRevisions": group.live.status.replica_revisions}
    return merge_patch(stored, {"replicaRevisions": replica_revisions(replica, group, known)})
