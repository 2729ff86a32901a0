"""Reconciles one key: plans its writes, has the executor make them, and then does the same for its statuses.

The clock, the queue and the API are passed in, so the simulator runs this very code.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from random import Random
from time import thread_time

import structlog

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.controller import handlers, metrics
from grove_operator.controller.api import Api
from grove_operator.controller.backoff import FailureBackoff
from grove_operator.controller.debounce import Debouncer, Queue
from grove_operator.controller.events import EventRecorder
from grove_operator.controller.executor import Executor, ObjectRef
from grove_operator.controller.nomination_order import RETRY_SECONDS, NominationOrder
from grove_operator.controller.outcomes import Outcome, Result
from grove_operator.controller.quota import QuotaTracker, outdates_quotas
from grove_operator.model.actions import Action, Create, DryRun, Patch, StatusPatch
from grove_operator.model.capacity import PassResult
from grove_operator.model.keys import DeletedOwnerKey, GangSchedulingKey, Key, SetKey
from grove_operator.model.reconciler_state import Failure
from grove_operator.model.records import LiveComponent, Object, Pod, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import ComponentStatus
from grove_operator.plan.children.podgang import listed_pods
from grove_operator.plan.children.rbac import has_fallback_name
from grove_operator.plan.disruption.rate_limit import terminations_in
from grove_operator.plan.layout.owner_mapping import key_for
from grove_operator.plan.policies import garbage
from grove_operator.plan.reconcile import plan_statuses, plan_writes
from grove_operator.plan.unreadable import safe_statuses, safe_writes
from grove_operator.runtime.store import Record, Unreadable
from grove_operator.runtime.write_throttle import WriteThrottle

_log = structlog.get_logger()

_ROUNDS = 4
"""How many plans in a row a key gets before it goes to the back of the queue. A new replica takes three."""


class Reconciler:
    """Enqueues keys when the cache changes, and plans and makes the writes of each key."""

    def __init__(
        self,
        api: Api,
        snapshot: Snapshot,
        queue: Queue,
        events: EventRecorder,
        clock: Callable[[], float],
        random: Random,
        throttle: WriteThrottle | None = None,
    ) -> None:
        self._snapshot, self._queue, self._events = snapshot, queue, events
        self._clock, self._random = clock, random
        self._executor = Executor(api, snapshot, throttle)
        self._backoff = FailureBackoff(snapshot)
        self._quotas = QuotaTracker(snapshot, queue)
        self._order = NominationOrder(snapshot)
        self._established_by: dict[Key, set[str]] = {}
        self.on_need: Callable[[APIResource], None] = lambda resource: None
        """Called with an optional kind that has to be watched. The caller answers through `set_served`."""
        self.debouncer = Debouncer(queue, clock)

    def start(self) -> None:
        """Enqueues everything, and connects the event handlers to the cache.

        Call this once every store is filled. A plan made from half a cache would create objects that already exist.
        """
        snapshot = self._snapshot
        if capacity := snapshot.capacity:
            capacity.clock = self._clock
            for pod in snapshot.cache.pods:
                capacity.pod_changed(None, pod)
            capacity.on_change = self._enqueue_gang_scheduling
            capacity.priority_classes.on_change = self._priority_class_changed
        snapshot.cache.pods.on_change = self._pod_changed
        snapshot.cache.sets.on_change = self._object_changed
        for pcs in snapshot.cache.sets:
            snapshot.cache.sets.notify(None, pcs)
        self._enqueue(handlers.bindings(snapshot))
        for store in snapshot.cache.object_stores():
            store.on_change = self._object_changed
            # The other objects are enqueued through their sets. A terminating one may have outlived its set.
            for record in filter(lambda record: record.terminating, store):
                store.notify(record, record)
        snapshot.cache.quotas.on_change = self._quotas.quota_changed
        for quota in snapshot.cache.quotas:
            self._quotas.quota_changed(None, quota)
        for resource, each in snapshot.cache.stores().items():
            each.on_unreadable = partial(self._unreadable_changed, resource)
        for gang in snapshot.cache.gangs:
            self._invalidate_unseen_pods(gang)
        self._enqueue_deleted_owners()
        if snapshot.capacity or handlers.gang_scheduling_has_work(snapshot):
            self._queue.add(GangSchedulingKey())

    def _enqueue_deleted_owners(self) -> None:
        for key in garbage.deleted_owners(self._snapshot.cache):
            self._queue.add_after(key, garbage.COLLECTOR_SECONDS)

    def _invalidate_unseen_pods(self, gang: Object) -> None:
        """Invalidates the pods that a gang lists but the cache lacks, so that they are fetched before the next plan.

        They may only have lost the label that we watch, while no operator was running.
        """
        snapshot, namespace = self._snapshot, gang.namespace
        for clique_name, names in listed_pods(gang).items():
            clique = snapshot.cache.cliques.get(namespace, clique_name)
            unseen = sorted(name for name in names if snapshot.cache.pods.get(namespace, name) is None)
            if clique and unseen and (key := key_for(snapshot, clique)):
                for name in unseen:
                    self._executor.invalidate(key, ObjectRef(kinds.POD, namespace, name, clique.uid))

    def set_served(self, resource: APIResource, problem: str) -> None:
        """Records that an optional kind is cached now or, with `problem`, that it cannot be."""
        if self._snapshot.cache.served.get(resource) != problem:
            self._snapshot.cache.served[resource] = problem
            self._enqueue_deleted_owners()
            self._enqueue_gang_scheduling()
            self._enqueue(handlers.bindings(self._snapshot))
            for pcs in self._snapshot.cache.sets:
                self._enqueue_set(pcs)

    async def reconcile(self, key: Key) -> float:
        """Reconciles a key. Returns the CPU seconds of its last write plan and its status plan, which set its
        cooldown.
        """
        if isinstance(key, DeletedOwnerKey) and garbage.left_behind(self._snapshot.cache, key):
            # Only the API server can prove that an owner is gone, since the cache may be behind.
            self._executor.invalidate(key, ObjectRef(key.resource, key.namespace, key.name, ""))
        with self.debouncer.reconciling():
            return await self._reconcile(key)

    async def _reconcile(self, key: Key) -> float:
        requeue_time, cost, is_done, is_deferred = None, 0.0, False, False
        for _ in range(_ROUNDS):
            await self._executor.refresh_invalidated(key)
            self._snapshot.state.terminations.pop(key, None)
            self._quotas.planning(key)
            self._queue.clear_dirty(key)
            now, began = self._clock(), thread_time()
            plan = plan_writes(self._snapshot, key, now, self._random)
            plan.actions = safe_writes(self._snapshot.cache, key, plan.actions)
            cost = thread_time() - began
            self._enqueue(plan.enqueue)
            self._quotas.planned(key, plan.demand)
            if plan.gang_scheduling:
                self._remember(plan.gang_scheduling)
            for resource in sorted(plan.needs, key=lambda each: (each.api_version, each.kind)):
                self.on_need(resource)
            requeue_time, undeferrable = (
                plan.requeue_time,
                [action for action in plan.actions if not action.can_wait],
            )
            is_deferred = len(undeferrable) < len(plan.actions) and self.debouncer.defer_for_backlog(key)
            if not await self._execute(key, key, undeferrable if is_deferred else plan.actions, now):
                is_done = not plan.needs and not is_deferred
                break
        else:
            self._queue.add(key)
        began = thread_time()
        statuses = plan_statuses(self._snapshot, key, self._clock())
        changes = statuses.patches
        self._snapshot.state.tallies |= statuses.tallies
        cost += thread_time() - began
        self._note_established(key, changes)
        if not all(change.is_urgent for change in changes) and self.debouncer.defer_status(key):
            changes = [change for change in changes if change.is_urgent]
        elif not is_deferred:
            self.debouncer.forget(key)
        patches = safe_statuses(self._snapshot.cache, [change.patch for change in changes])
        if await self._execute(key, (key, StatusPatch), patches, self._clock()):
            # A status write enqueues its key again through the watch, but not once the owners are gone.
            if key in self._snapshot.state.unreconciled.get(SetKey(key.namespace, key.name), ()):
                self._queue.add(key)
        elif is_done:
            self._note_reconciled(key)
        retries = (self._backoff.next_retry(each, now) for each in (key, (key, StatusPatch)))
        for moment in (requeue_time or math.inf, *retries):
            if moment < math.inf:
                self._queue.add_after(key, moment - self._clock())
        return cost

    def _note_established(self, key: Key, changes: list[StatusPatch]) -> None:
        """Remembers which cliques and groups are established by a status patch that may be debounced.

        Otherwise a pod that is lost in the meantime would make its clique look as if it had never run.
        """
        established = self._snapshot.state.established
        noted = {each.patch.record.uid for each in changes if _establishes(each.patch)}
        # After a scale-in the stored status may be right again. Then no write follows that would enqueue the key.
        if withdrawn := (self._established_by.pop(key, set()) - noted) & established:
            established -= withdrawn
            self._queue.add(key)
        if noted:
            self._established_by[key] = noted
            established |= noted

    async def _execute(self, key: Key, requester: Hashable, actions: list[Action], now: float) -> bool:
        """Makes the writes that are not backing off. Returns whether anything has changed for the key's next plan."""
        due, given_up = self._backoff.due(requester, actions, now)
        for action in given_up:
            self._enqueue_reporters(action)
        admitted = self._order.admit(key, due, now) if requester is key else due
        if len(admitted) < len(due):
            self._queue.add_after(key, RETRY_SECONDS)
        due = admitted
        if terminations := terminations_in(due):
            self._snapshot.state.terminations[key] = terminations
        if due:
            refused: list[Action] = []

            def handle(outcome: Outcome) -> None:
                self._order.answered(key, outcome.action)
                self._handle_outcome(key, requester, outcome)
                refused.extend([outcome.action] * outcome.is_refused)

            try:
                await self._executor.run(key, due, handle)
            finally:
                self._order.sent(key)
            # Not earlier, or a rollback would miss the pods that are still being created.
            for action in refused:
                if isinstance(action, Create) and action.resource is kinds.POD:
                    self._note_refused_pod(action)
            # The key's next plan gives up what it was granted, so the cache has to show that as used by then.
            quotas = self._snapshot.cache.quotas_in(key.namespace)
            for quota in quotas if quotas and outdates_quotas(due) else ():
                self._executor.invalidate(key, ObjectRef(kinds.QUOTA, quota.namespace, quota.name, "", quota))
        # A dry run by itself changes nothing, unless it begins or ceases to fail.
        return bool(given_up) or any(action.then or not isinstance(action, DryRun) for action in due)

    def _handle_outcome(self, key: Key, requester: Hashable, outcome: Outcome) -> None:
        action, result, description, _ = outcome
        owner = self._snapshot.cache.sets.get(key.namespace, key.name) or action.cause.subject
        names = {
            "kind": action.resource.kind,
            "namespace": action.cause.subject.namespace,
            "name": action.name,
        }
        if result is Result.DONE:
            _log.debug("wrote", verb=type(action).__name__.lower(), **names)
            if self._backoff.succeeded(requester, action):
                self._enqueue_reporters(action)
                if isinstance(action, DryRun):
                    self._queue.add(key)
            metrics.count_write(action, self._clock())
            self._events.succeeded(owner, action)
            if description:
                self._events.failed(owner, action, description)
        elif result is Result.OUTDATED:
            self._queue.add(key)
        elif result is Result.NO_EFFECT:
            if self._backoff.changed_nothing(requester, action, Failure(description, self._clock())):
                _log.info("the cluster reverts this patch, so it is not sent again", **names)
                if description:
                    self._enqueue_reporters(action)
        elif result is Result.NAME_TAKEN and has_fallback_name(action):
            self._backoff.failed(requester, action, Failure("", self._clock(), name_is_taken=True))
            _log.info("the name is taken, so another is used", **names)
            self._queue.add(key)
        elif self._backoff.failed(
            requester, action, Failure(description, self._clock(), result is Result.NAME_TAKEN)
        ):
            _log.error("cannot write, will try again", error=description, **names)
            self._enqueue_reporters(action)
            # The next plan starts a timeout from this failure, or falls back on another revision.
            if isinstance(key, GangSchedulingKey) or isinstance(action, DryRun):
                self._queue.add(key)
            self._events.failed(owner, action, description)

    def _note_refused_pod(self, create: Create) -> None:
        """Tells gang scheduling of a pod that was placed before its creation, and now can never be bound."""
        metadata = create.body["metadata"]
        if (capacity := self._snapshot.capacity) and labels.RESERVED_NODE in metadata["annotations"]:
            capacity.deleted_unbound[create.cause.subject.namespace, create.name] = metadata["labels"][
                labels.POD_GANG
            ]
            self._enqueue_gang_scheduling()

    def _enqueue_reporters(self, action: Action) -> None:
        """Enqueues the keys whose statuses show this write's failure, or the end of it."""
        subject = action.cause.subject
        self._enqueue(handlers.after_object_change(self._snapshot, subject, subject))
        if subject.resource is kinds.GANG:
            self._queue.add(SetKey(subject.namespace, subject.owner_name))

    def _remember(self, outcome: PassResult) -> None:
        """Keeps what a pass of gang scheduling leaves, and enqueues the gangs whose reason for waiting has changed."""
        snapshot = self._snapshot
        if capacity := snapshot.capacity:
            before = capacity.waits
            capacity.waits, capacity.reservations, capacity.deleted_unbound = outcome
            for name in sorted({name for name, _ in before.items() ^ outcome.waits.items()}):
                if gang := snapshot.cache.gangs.get(*name):
                    self._enqueue(handlers.after_object_change(snapshot, gang, gang))

    def _enqueue_gang_scheduling(self) -> None:
        if handlers.gang_scheduling_has_work(self._snapshot):
            self._queue.add(GangSchedulingKey())

    def _priority_class_changed(self, old: Record | None, new: Record | None) -> None:
        names = {each.name for each in (old, new) if each}
        self._enqueue_gang_scheduling()
        for pcs in self._snapshot.cache.sets:
            if pcs.template and pcs.template.priority_class_name in names:
                self._enqueue_set(pcs)

    def _note_reconciled(self, key: Key) -> None:
        """Notes that a key has acted on its set's latest edit. After the last such key the set is enqueued, to report
        that.
        """
        set_key = SetKey(key.namespace, key.name)
        waiting = self._snapshot.state.unreconciled.get(set_key)
        if waiting and key in waiting:
            waiting.remove(key)
            if not waiting:
                del self._snapshot.state.unreconciled[set_key]
                self._queue.add(set_key)

    def _pod_changed(self, old: Pod | None, new: Pod | None) -> None:
        if capacity := self._snapshot.capacity:
            capacity.pod_changed(old, new)
            if handlers.concerns_gang_scheduling(old, new):
                self._enqueue_gang_scheduling()
        keys = list(handlers.after_pod_change(self._snapshot, old, new))
        if old and old.active and not (new and new.active):
            self._quotas.may_have_lost_pods(keys)
        for key in keys:
            if old and old.active and old.is_watched and new is None and not isinstance(key, SetKey):
                # A deleted pod is seen terminating first. This one may only have lost the label that we watch.
                self._executor.invalidate(key, ObjectRef(kinds.POD, old.namespace, old.name, old.owner))
            self._queue.add(key)

    def _object_changed(self, old: Object | None, new: Object | None) -> None:
        for record in handlers.changed_components(self._snapshot, old, new):
            if tally := self._snapshot.state.tallies.get(record.owner):
                tally.changed.add(record.index)
        if old and (new is None or new.uid != old.uid):
            self._snapshot.cache.overrides.pop(old.uid, None)
            self._snapshot.state.tallies.pop(old.uid, None)
            self._snapshot.state.established.discard(old.uid)
            if old.resource.kind in garbage.OWNERS:
                deleted = DeletedOwnerKey(old.namespace, old.name, old.resource, old.uid)
                self._queue.add_after(deleted, garbage.COLLECTOR_SECONDS)
        if isinstance(new, LiveComponent) and new.status.established_at:
            self._snapshot.state.established.discard(new.uid)
        if self._snapshot.capacity and handlers.concerns_gang_scheduling(old, new):
            self._enqueue_gang_scheduling()
        keys = list(handlers.after_object_change(self._snapshot, old, new))
        if isinstance(old, PodCliqueSet):
            self._quotas.set_changed(old, new)
        elif isinstance(old, LiveComponent) and (new is None or new.terminating):
            self._quotas.may_have_lost_pods(keys)
        self._enqueue(keys)
        for owner in handlers.affected_sets(self._snapshot, old, new):
            self._enqueue_set(owner)

    def _unreadable_changed(self, resource: APIResource, record: Unreadable) -> None:
        for pcs in handlers.sets_using(self._snapshot, resource, record):
            self._enqueue_set(pcs)
            self._enqueue_gang_scheduling()

    def _enqueue_set(self, pcs: PodCliqueSet) -> None:
        """Enqueues every key of a set, and notes that they have yet to be reconciled."""
        set_key = SetKey(pcs.namespace, pcs.name)
        if keys := list(handlers.keys_of_set(self._snapshot, pcs)):
            self._snapshot.state.unreconciled.setdefault(set_key, set()).update(keys)
        self._enqueue([set_key, *keys])

    def _enqueue(self, keys: Iterable[Key]) -> None:
        for key in keys:
            self._queue.add(key)


def _establishes(patch: Patch) -> bool:
    """Says whether a status patch gives a clique or group its `establishedAt`."""
    record, status = patch.record, patch.new_status
    return (
        isinstance(record, LiveComponent)
        and isinstance(status, ComponentStatus)
        and bool(status.established_at)
        and not record.status.established_at
    )
