"""Keeps the quota queue of each namespace up to date, and enqueues the keys that it lets go on."""

from collections.abc import Iterable

from grove_api import kinds
from grove_operator.controller import handlers
from grove_operator.controller.debounce import Queue
from grove_operator.model.actions import Action, Create, Measure, in_sending_order
from grove_operator.model.keys import Key, ReplicaKey, ScaledGangKey
from grove_operator.model.quota_queue import Demand, QuotaQueue
from grove_operator.model.quotas import hard_of, left_of
from grove_operator.model.records import Object, PodCliqueSet, ResourceQuota
from grove_operator.model.snapshot import Snapshot


class QuotaTracker:
    """A namespace has a queue only while it has a ResourceQuota, so the others pay nothing for this."""

    def __init__(self, snapshot: Snapshot, queue: Queue) -> None:
        self._snapshot, self._queue = snapshot, queue
        self._queues = snapshot.state.quota_queues

    def quota_changed(self, old: Object | None, new: Object | None) -> None:
        namespace = next(each.namespace for each in (new, old) if each)
        quotas = self._snapshot.cache.quotas_in(namespace)
        queue = self._queues.get(namespace)
        if queue is None or _limits(old) != _limits(new):
            # The same pods are charged differently from now on, so every key has to say again what it needs.
            sets = (pcs for pcs in self._snapshot.cache.sets if pcs.namespace == namespace)
            keys = [key for pcs in sets for key in handlers.keys_of_set(self._snapshot, pcs)]
            queue = self._queues[namespace] = queue or QuotaQueue()
            queue.measurements.clear()
            self.may_have_lost_pods(keys + list(queue.demands))
        queue.hard, queue.left = hard_of(quotas), left_of(quotas)
        self._review(queue)
        if not quotas:
            del self._queues[namespace]

    def set_changed(self, old: PodCliqueSet, new: Object | None) -> None:
        """Forgets what was measured of an earlier template, and the demands of a set that is gone."""
        queue = self._queues.get(old.namespace)
        if queue and not (
            isinstance(new, PodCliqueSet) and (new.uid, new.template) == (old.uid, old.template)
        ):
            queue.measurements.pop(old.name, None)
        if queue and (new is None or new.terminating or new.uid != old.uid):
            for key in [key for key in queue.demands if key.name == old.name]:
                queue.store(key, None)
            self._review(queue)

    def may_have_lost_pods(self, keys: Iterable[Key]) -> None:
        """Makes new gangs wait until these keys have been planned, since they may need the quota for replacements."""
        for key in keys:
            if isinstance(key, ReplicaKey | ScaledGangKey) and (queue := self._queues.get(key.namespace)):
                queue.unplanned.add(key)
                self._queue.add(key)

    def planning(self, key: Key) -> None:
        """Call this before a key is planned, so that a plan which raises holds nobody up."""
        if (queue := self._queues.get(key.namespace)) and key in queue.unplanned:
            queue.unplanned.remove(key)
            self._review(queue)

    def planned(self, key: Key, demand: Demand | None) -> None:
        if (queue := self._queues.get(key.namespace)) and queue.store(key, demand):
            self._review(queue)

    def _review(self, queue: QuotaQueue) -> None:
        """Enqueues the keys that the quota queue lets go on.

        This costs as much as there are waiting keys, so it is put off while several keys have yet to be planned.
        """
        for key in queue.review() if len(queue.unplanned) <= 1 else ():
            self._queue.add(key)


def outdates_quotas(actions: Iterable[Action]) -> bool:
    """Says whether these writes use quota, or may show that the cached quotas are behind."""
    return any(
        each.resource is kinds.POD and isinstance(each, Create | Measure)
        for each in in_sending_order(actions)
    )


def _limits(quota: Object | None) -> object:
    """Returns what decides how a quota charges a pod. The amounts of its limits play no part in that."""
    if not isinstance(quota, ResourceQuota):
        return None
    return quota.uid, quota.status.hard.keys(), quota.spec.get("scopes"), quota.spec.get("scopeSelector")
