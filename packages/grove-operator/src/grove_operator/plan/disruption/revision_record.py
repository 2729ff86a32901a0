"""Records the revisions of a standalone clique's pods, so that a pod that is deleted comes back with the right one."""

from collections.abc import Mapping

from grove_api import kinds
from grove_operator.model.actions import Cause, Patch, merge_patch
from grove_operator.model.records import PodClique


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
