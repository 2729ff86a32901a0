"""The quota that a key's cliques hold or have asked for, and that no pod uses. A plan hands it out to new pods."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from grove_operator.model.records import Workload
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.workloads import PodSetOf, is_admitted, pod_sets_of, pods_under

Among = Callable[[Workload], bool]
"""Selects the Workloads that may be drawn on."""


class UnusedQuota:
    def __init__(self, replica: Replica, cliques: Sequence[Clique]) -> None:
        self._replica, self._cliques = replica, cliques
        self._pod_sets = {clique.name: pod_sets_of(replica, clique.name) for clique in cliques}
        self._left = {
            each.key: each.size - _used(replica, each, clique)
            for clique in cliques
            for each in self._pod_sets[clique.name]
        }
        self._taken: set[tuple[str, str]] = set()
        self._withdrawn: dict[str, Workload] = {}

    def workloads(self, cliques: Iterable[Clique]) -> list[Workload]:
        """Returns the Workloads of these cliques."""
        found = (each.workload for clique in cliques for each in self._pod_sets[clique.name])
        return list({each.name: each for each in found}.values())

    def covers(self, clique: Clique, digests: Iterable[str], among: Among) -> bool:
        """Says whether there is quota for a pod of each of these digests."""
        return all(
            sum(self._left[each.key] for each in self._fitting(clique, digest, among)) >= count
            for digest, count in Counter(digests).items()
        )

    def take(self, clique: Clique, digest: str, among: Among) -> PodSetOf | None:
        """Sets aside the quota of one pod, if there is any. An admitted Workload goes before one that waits."""
        found = next(iter(self._fitting(clique, digest, among)), None)
        if found:
            self._left[found.key] -= 1
            self._taken.add(found.key)
        return found

    def withdraw(self, cliques: Iterable[Clique]) -> None:
        """Counts the waiting Workloads of these cliques as surplus, whatever has been taken from them."""
        for each in self.workloads(cliques):
            if not (is_admitted(self._replica, each) or each.is_evicted):
                self._withdrawn[each.name] = each

    def surplus(self, kept: Mapping[str, int]) -> list[tuple[Workload, dict[str, int]]]:
        """Returns the Workloads with quota to give back, each with how many pods' worth by pod set.

        `kept` says for how many further pods each clique keeps its quota.
        """
        found = {name: (workload, dict[str, int]()) for name, workload in self._withdrawn.items()}
        for clique in self._cliques:
            later = kept[clique.name]
            for each in sorted(self._pod_sets[clique.name], key=lambda each: each.key not in self._taken):
                keeps, workload = max(0, min(later, self._left[each.key])), each.workload
                later, count = later - keeps, self._left[each.key] - keeps
                # A Workload that waits cannot shrink. It stays while it is of use, and no larger than the clique.
                stays = (
                    not workload.is_admitted
                    and (keeps or each.key in self._taken)
                    and each.size <= clique.size
                )
                if count > 0 and not stays and not workload.is_evicted:
                    found.setdefault(workload.name, (workload, {}))[1][each.name] = count
        return list(found.values())

    def _fitting(self, clique: Clique, digest: str, among: Among) -> Iterable[PodSetOf]:
        return (
            each
            for each in self._pod_sets[clique.name]
            if each.digest == digest
            and self._left[each.key] > 0
            and not each.workload.is_evicted
            and among(each.workload)
        )


def _used(replica: Replica, pod_set: PodSetOf, clique: Clique) -> int:
    """Counts the pods that use a pod set's quota. Those of an earlier PodClique are about to leave it."""
    owner = clique.live.uid if clique.live else None
    return sum(
        pod.active and pod.owner == owner for pod in pods_under(replica, pod_set.workload, pod_set.name)
    )
