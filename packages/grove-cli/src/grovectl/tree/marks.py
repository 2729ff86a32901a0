"""Which revision a gang runs, and whether an update waits for it."""

from grove_api import labels
from grovectl import steps, workloads
from grovectl.gangs import epoch_of
from grovectl.tree.rows import WAITING, Span
from grovectl.workloads import Object, Workload, label, name_of


class Marks:
    def __init__(self, workload: Workload) -> None:
        status = workload.pcs.get("status", {})
        self._applies = (workloads.is_coherent(workload.pcs) and "updateProgress" in status) or any(
            epoch_of(name_of(gang)) for gang in workload.gangs
        )
        self._hash = status.get("currentGenerationHash")
        self._in_flight = steps.in_flight(workload.pcs)
        self._current = workloads.current_revision(workload)
        ranked = sorted(workload.revisions, key=lambda r: (r is self._current, r["revision"]), reverse=True)
        self._revisions = [(revision, workloads.template_hashes(revision)) for revision in ranked]

    def of(self, replica: str, name: str, gang: Object | None, pods: list[Object]) -> tuple[Span, ...]:
        if not self._applies:
            return ()
        flying = [("in flight", WAITING)] if (replica, epoch_of(name)) in self._in_flight else []
        return (*self._revision(gang, pods), *flying)

    def _revision(self, gang: Object | None, pods: list[Object]) -> list[Span]:
        """By its pods where possible: an old gang is current once only unchanged cliques are left in it."""
        versions = {workloads.version_of(pod) for pod in pods if workloads.active(pod)}
        for revision, hashes in self._revisions if versions else ():
            if versions <= hashes:
                return [(f"revision {revision['revision']}", "dim" if revision is self._current else WAITING)]
        if versions and all(any(each in hashes for _, hashes in self._revisions) for each in versions):
            return [("mixed revisions", WAITING)]
        found = label(gang, labels.GENERATION_HASH) if gang else ""
        if found == self._hash:
            return [(f"revision {self._current['revision'] if self._current else found}", "dim")]
        return [(f"old revision {found}", WAITING)] if found else []
