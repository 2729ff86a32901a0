"""Observe, plan, act, report: one unit at a time, with the clock and the queue passed in."""

import math
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from random import Random
from time import thread_time

import structlog

from grove_api import kinds
from grove_api.kube.resource import APIResource
from grove_operator.controller import handlers, metrics
from grove_operator.controller.backoff import FailureBackoff
from grove_operator.controller.debounce import Debouncer, Queue
from grove_operator.controller.events import EventRecorder
from grove_operator.controller.executor import Api, Executor, ObjectRef, Outcome, Result
from grove_operator.model.actions import Action, Patch, StatusPatch
from grove_operator.model.cache import RETRYING, UNBOUND
from grove_operator.model.capacity import Waits
from grove_operator.model.keys import GangSchedulingKey, Key, SetKey
from grove_operator.model.reconciler_state import Failure
from grove_operator.model.records import LiveComponent, Object, Pod, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import ComponentStatus
from grove_operator.plan.children.podgang import listed_pods
from grove_operator.plan.layout.owner_mapping import key_for
from grove_operator.plan.reconcile import plan_statuses, plan_writes
from grove_operator.runtime.write_throttle import WriteThrottle

_log = structlog.get_logger()

_ROUNDS = 4
"""Plans in a row before a unit goes to the back of the queue. A new replica takes three."""


class Reconciler:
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
        self._established_by: dict[Key, set[str]] = {}
        self.on_need: Callable[[APIResource], None] = lambda resource: None
        """Told of an optional kind that has to be watched. It is answered through `set_served`."""
        self.debouncer = Debouncer(queue, clock)

    def start(self) -> None:
        """Call once every cache is filled: a plan made from half a view would create what already exists."""
        snapshot = self._snapshot
        if capacity := snapshot.capacity:
            for pod in snapshot.cache.pods:
                capacity.pod_changed(None, pod)
            capacity.on_change = self._mark_admission
            self._queue.add(GangSchedulingKey())
        snapshot.cache.pods.on_change = self._pod_changed
        snapshot.cache.sets.on_change = self._object_changed
        for pcs in snapshot.cache.sets:
            self._object_changed(None, pcs)
        self._mark(handlers.bindings(snapshot))
        for store in snapshot.cache.object_stores():
            store.on_change = self._object_changed
            # Their sets have marked the rest; these may have outlived theirs.
            for record in filter(lambda record: record.terminating, store):
                self._object_changed(record, record)
        for gang in snapshot.cache.gangs:
            self._doubt_unseen_pods(gang)

    def _doubt_unseen_pods(self, gang: Object) -> None:
        """A pod that it lists may only have lost the label that we watch, while no operator was looking."""
        snapshot, namespace = self._snapshot, gang.namespace
        for clique_name, names in listed_pods(gang).items():
            clique = snapshot.cache.cliques.get(namespace, clique_name)
            unseen = sorted(name for name in names if snapshot.cache.pods.get(namespace, name) is None)
            if clique and unseen and (unit := key_for(snapshot, clique)):
                for name in unseen:
                    self._executor.invalidate(unit, ObjectRef(kinds.POD, namespace, name, clique.uid))

    def set_served(self, resource: APIResource, problem: str) -> None:
        """An optional kind is cached now or, with `problem`, cannot be."""
        if self._snapshot.cache.served.get(resource) != problem:
            self._snapshot.cache.served[resource] = problem
            self._mark_admission()
            self._mark(handlers.bindings(self._snapshot))
            for pcs in self._snapshot.cache.sets:
                self._mark_all(pcs)

    async def reconcile(self, unit: Key) -> float:
        """Returns the CPU seconds that it takes to look at the unit when there is nothing to write."""
        with self.debouncer.reconciling():
            return await self._reconcile(unit)

    async def _reconcile(self, unit: Key) -> float:
        deadline, cost, is_through, yields = None, 0.0, False, False
        for _ in range(_ROUNDS):
            await self._executor.refresh_invalidated(unit)
            self._snapshot.state.terminations.pop(unit, None)
            self._queue.clear_dirty(unit)
            now, began = self._clock(), thread_time()
            plan = plan_writes(self._snapshot, unit, now, self._random)
            cost = thread_time() - began
            self._mark(plan.enqueue)
            if plan.waits is not None:
                self._publish(plan.waits)
            for resource in plan.needs:
                self.on_need(resource)
            deadline, pressing = plan.requeue_time, [action for action in plan.actions if not action.can_wait]
            yields = len(pressing) < len(plan.actions) and self.debouncer.defer_for_backlog(unit)
            if not await self._execute(unit, unit, pressing if yields else plan.actions, now):
                is_through = not plan.needs and not yields
                break
        else:
            self._queue.add(unit)
        began = thread_time()
        statuses = plan_statuses(self._snapshot, unit, self._clock())
        reports = statuses.patches
        self._snapshot.state.tallies |= statuses.tallies
        cost += thread_time() - began
        self._note_established(unit, reports)
        if not all(report.is_urgent for report in reports) and self.debouncer.defer_status(unit):
            reports = [report for report in reports if report.is_urgent]
        elif not yields:
            self.debouncer.forget(unit)
        patches: list[Action] = [report.patch for report in reports]
        if await self._execute(unit, (unit, StatusPatch), patches, self._clock()):
            # A status marks its unit again, but not once its owners have gone.
            if unit in self._snapshot.state.unreconciled.get(SetKey(unit.namespace, unit.name), ()):
                self._queue.add(unit)
        elif is_through:
            self._visited(unit)
        for moment in (deadline or math.inf, *map(self._backoff.next_retry, (unit, (unit, StatusPatch)))):
            if moment < math.inf:
                self._queue.add_after(unit, moment - self._clock())
        return cost

    def _note_established(self, unit: Key, reports: list[StatusPatch]) -> None:
        """A report may wait. A pod that is lost meanwhile must not make its clique one that never ran."""
        established = self._snapshot.state.established
        noted = {each.patch.record.uid for each in reports if _establishes(each.patch)}
        # After a scale-in the stored status may be right again. Then no write follows that would mark the unit.
        if withdrawn := (self._established_by.pop(unit, set()) - noted) & established:
            established -= withdrawn
            self._queue.add(unit)
        if noted:
            self._established_by[unit] = noted
            established |= noted

    async def _execute(self, unit: Key, requester: Hashable, actions: list[Action], now: float) -> bool:
        """Whether anything has changed for the unit's next plan."""
        due, given_up = self._backoff.due(requester, actions, now)
        for action in given_up:
            self._show(action)
        if terminations := sum(action.terminations for action in due if isinstance(action, Patch)):
            self._snapshot.state.terminations[unit] = terminations
        if due:
            await self._executor.run(unit, due, partial(self._took_place, unit, requester))
        return bool(due or given_up)

    def _took_place(self, unit: Key, requester: Hashable, outcome: Outcome) -> None:
        action, result, description = outcome
        owner = self._snapshot.cache.sets.get(unit.namespace, unit.name) or action.cause.subject
        names = {
            "kind": action.resource.kind,
            "namespace": action.cause.subject.namespace,
            "name": action.name,
        }
        if result is Result.DONE:
            _log.debug("wrote", verb=type(action).__name__.lower(), **names)
            if self._backoff.succeeded(requester, action):
                self._show(action)
            metrics.count_write(action, self._clock())
            self._events.succeeded(owner, action)
        elif result is Result.OUTDATED:
            self._queue.add(unit)
        elif result is Result.NO_EFFECT:
            if self._backoff.changed_nothing(requester, action, self._clock()):
                _log.info("the cluster undoes a repair, so it is left", **names)
        elif self._backoff.failed(
            requester, action, Failure(description, self._clock(), result is Result.NAME_TAKEN)
        ):
            _log.error("cannot write, will try again", error=description, **names)
            self._show(action)
            if isinstance(unit, GangSchedulingKey):  # Its timeout runs from the failure.
                self._queue.add(unit)
            self._events.failed(owner, action, description)

    def _show(self, action: Action) -> None:
        """Its failure, or the end of it, belongs in a status that another unit may write."""
        subject = action.cause.subject
        self._mark(handlers.after_object_change(self._snapshot, subject, subject))
        if subject.resource is kinds.GANG:
            self._queue.add(SetKey(subject.namespace, subject.owner_name))

    def _publish(self, waits: Waits) -> None:
        snapshot = self._snapshot
        if snapshot.capacity:
            before, snapshot.capacity.waits = snapshot.capacity.waits, waits
            for key, _ in before.items() ^ waits.items():
                if gang := snapshot.cache.gangs.get(*key):
                    self._mark(handlers.after_object_change(snapshot, gang, gang))

    def _mark_admission(self) -> None:
        capacity, pods, gangs = (
            self._snapshot.capacity,
            self._snapshot.cache.pods,
            self._snapshot.cache.gangs,
        )
        if capacity and (capacity.waits or pods.keys(UNBOUND) or gangs.keys(RETRYING)):
            self._queue.add(GangSchedulingKey())

    def _visited(self, unit: Key) -> None:
        set_unit = SetKey(unit.namespace, unit.name)
        unvisited = self._snapshot.state.unreconciled.get(set_unit)
        if unvisited and unit in unvisited:
            unvisited.remove(unit)
            if not unvisited:
                del self._snapshot.state.unreconciled[set_unit]
                self._queue.add(set_unit)

    def _pod_changed(self, old: Pod | None, new: Pod | None) -> None:
        if capacity := self._snapshot.capacity:
            capacity.pod_changed(old, new)
            if handlers.concerns_admission(old, new):
                self._mark_admission()
        for unit in handlers.after_pod_change(self._snapshot, old, new):
            if old and old.active and old.is_watched and new is None and not isinstance(unit, SetKey):
                # A deleted pod is seen terminating first. This one may only have lost the label that we watch.
                self._executor.invalidate(unit, ObjectRef(kinds.POD, old.namespace, old.name, old.owner))
            self._queue.add(unit)

    def _object_changed(self, old: Object | None, new: Object | None) -> None:
        for record in filter(None, (old, new)):
            if record.resource in (kinds.CLIQUE, kinds.GROUP) and (
                tally := self._snapshot.state.tallies.get(record.owner)
            ):
                tally.changed.add(record.index)
        if old and (new is None or new.uid != old.uid):
            self._snapshot.state.tallies.pop(old.uid, None)
            self._snapshot.state.established.discard(old.uid)
        if isinstance(new, LiveComponent) and new.status.established_at:
            self._snapshot.state.established.discard(new.uid)
        if self._snapshot.capacity and handlers.concerns_admission(old, new):
            self._mark_admission()
        self._mark(handlers.after_object_change(self._snapshot, old, new))
        for owner in handlers.affected_sets(self._snapshot, old, new):
            self._mark_all(owner)

    def _mark_all(self, pcs: PodCliqueSet) -> None:
        set_unit = SetKey(pcs.namespace, pcs.name)
        if units := list(handlers.keys_of_set(self._snapshot, pcs)):
            self._snapshot.state.unreconciled.setdefault(set_unit, set()).update(units)
        self._mark([set_unit, *units])

    def _mark(self, units: Iterable[Key]) -> None:
        for unit in units:
            self._queue.add(unit)


def _establishes(patch: Patch) -> bool:
    """Says whether a status patch gives a clique or group its `establishedAt`."""
    record, status = patch.record, patch.new_status
    return (
        isinstance(record, LiveComponent)
        and isinstance(status, ComponentStatus)
        and bool(status.established_at)
        and not record.status.established_at
    )
