"""The nodes on which room has just appeared while pods are queued.

kube-scheduler may be giving that room to a queued pod at this very moment. A successor that left its own room for it,
and lost that race, would have none.
"""

from collections.abc import Iterable

from grove_operator.model.capacity import Capacity, scarcest_of
from grove_operator.scheduling.pod_info import PodInfo

CONTESTED_SECONDS = 3.0


class ContestedNodes:
    """Create it anew for each pass."""

    def __init__(self, capacity: Capacity, now: float) -> None:
        self._capacity, self._now = capacity, now
        self._by_resource: dict[str, set[str]] = {}

    def of(self, pods: Iterable[PodInfo]) -> set[str]:
        """Returns the nodes on which a resource has just appeared that one of these pods is mainly counted by."""
        resources = set(map(scarcest_of, pods)) if self._capacity.pending_others else ()
        return set[str]().union(*map(self._with_new, resources))

    def _with_new(self, resource: str) -> set[str]:
        if resource not in self._by_resource:
            capacity, now, since = self._capacity, self._now, self._now - CONTESTED_SECONDS
            self._by_resource[resource] = {
                *capacity.arrived.at(now, after=since),
                *capacity.freed.at(now, after=since, of=resource),
                *capacity.withdrawn.at(now, after=since, of=resource),
            }
        return self._by_resource[resource]
