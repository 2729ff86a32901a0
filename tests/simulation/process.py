"""One life of the operator. The simulation decides when each of its requests, replies and events arrives."""

import asyncio
from contextvars import ContextVar
from functools import partial
from random import Random

import msgspec

from grove_api import OperatorConfiguration, kinds
from grove_operator.controller.events import EventRecorder
from grove_operator.controller.reconciler import Reconciler
from grove_operator.model.capacity import Capacity
from grove_operator.model.decoding import decoder
from grove_operator.model.snapshot import Snapshot
from grove_operator.runtime.errors import RequestError, Unreachable
from simulation.evictions import evict_for_operator
from simulation.world import OPERATOR_NAMESPACE, PLACEHOLDER, is_watched


def configuration(settings):
    """Returns a configuration without gang scheduling, because most simulated worlds have no nodes."""
    profiles = [{"name": "default-scheduler", "config": {"gangScheduling": False}}]
    return OperatorConfiguration.model_validate({"scheduler": {"profiles": profiles}} | settings)


WITHOUT_GANGS = configuration({})

_planned_at = ContextVar("planned_at")
"""How far each watch had come when the running task made its latest plan."""


class Process:
    def __init__(self, world, random, config=None):
        self.world = world
        config = config or WITHOUT_GANGS
        capacity = Capacity(OPERATOR_NAMESPACE) if config.scheduler.gang_scheduling else None
        self.snapshot = Snapshot(config, "waiter", capacity=capacity, own_namespace=OPERATOR_NAMESPACE)
        self.stores = self.snapshot.cache.stores() | (capacity.stores() if capacity else {})
        self.decoder = partial(decoder, for_gangs=bool(capacity))
        self.cursors = {}
        self.marked, self.timers, self.running = {}, {}, {}
        self.requests, self.replies = [], []
        self.writes = []
        self.is_writing = self._is_woken = False
        self._heard, self._heard_by_request = {}, {}
        for resource in self.stores:
            self.relist(resource)
        self.reconciler = Reconciler(
            self, self.snapshot, self, EventRecorder(self), lambda: world.now, Random(random.random())
        )
        self.reconciler.on_need = lambda resource: self.reconciler.set_served(resource, "")
        self.reconciler.start()

    # What can happen next.

    def options(self):
        yield from (partial(self.serve, request) for request in self.requests)
        yield from (partial(self.answer, reply) for reply in self.replies)
        yield from (partial(self.begin, unit) for unit in self.marked if unit not in self.running)

    def lagging(self):
        return [
            resource for resource, cursor in self.cursors.items() if cursor < len(self.world.log[resource])
        ]

    def deliver(self, resource, how_many):
        for change, data in self.world.log[resource][self.cursors[resource] :][:how_many]:
            self.cursors[resource] += 1
            getattr(self.stores[resource], change)(self.decoder(resource)(data))

    def relist(self, resource):
        items = [item for item in self.world.all(resource) if is_watched(resource, item)]
        items += self.world.all(PLACEHOLDER) if resource is kinds.POD else ()
        self.stores[resource].begin_list()
        self.stores[resource].end_list(
            map(self.decoder(resource), map(msgspec.json.encode, items)), self.world.version
        )
        self.cursors[resource] = len(self.world.log[resource])

    def had_heard(self, resource, position):
        """Says whether the plan of the write that is being served knew of so many changes of that kind."""
        return self._heard[resource] >= position

    def begin(self, unit):
        del self.marked[unit]
        self._is_woken = True
        self.running[unit] = asyncio.create_task(self.reconciler.reconcile(unit))

    def serve(self, request, fault=None):
        self.requests.remove(request)
        future, call = request
        self._heard = self._heard_by_request.pop(future)
        result = Unreachable("connection lost")
        if fault != "request lost":
            self.is_writing = True
            try:
                served = msgspec.json.encode(call())
            except RequestError as error:
                served = error
            self.is_writing = False
            result = result if fault == "reply lost" else served
        self.replies.append((future, result))

    def answer(self, reply):
        self.replies.remove(reply)
        self._is_woken = True
        future, result = reply
        (future.set_exception if isinstance(result, Exception) else future.set_result)(result)

    async def breathe(self):
        """Let its tasks run up to their next request, and ring the timers that are due."""
        if self._is_woken or (self.running and not self.requests and not self.replies):
            self._is_woken = False
            for _ in range(8):
                await asyncio.sleep(0)
        for unit, task in list(self.running.items()):
            if task.done():
                del self.running[unit]
                try:
                    task.result()
                except RequestError:
                    self.add(unit)
        for unit in [unit for unit, due in self.timers.items() if due <= self.world.now]:
            del self.timers[unit]
            self.add(unit)

    async def kill(self):
        for task in self.running.values():
            task.cancel()
        await asyncio.gather(*self.running.values(), return_exceptions=True)

    # The reconciler's queue.

    def __len__(self):
        return len(self.marked)

    def add(self, key):
        self.marked[key] = None

    def add_after(self, key, seconds):
        self.timers[key] = min(self.world.now + seconds, self.timers.get(key, float("inf")))

    def clear_dirty(self, key):
        _planned_at.set(dict(self.cursors))
        return self.marked.pop(key, False) is None

    # The executor's API.

    def get(self, resource, namespace, name):
        return self._request(partial(self.world.get, _stored_as(resource, namespace), name))

    def create(self, resource, namespace, body, *, metadata_only=False):
        return self._write(self.world.create, _stored_as(resource, namespace), _over_the_wire(body))

    def patch(self, resource, namespace, name, body, *, subresource="", strategic=False):
        assert ("status" in body) == (subresource == "status")

        def patch(*arguments):
            return (self.world.patch_strategically if strategic else self.world.patch)(*arguments)

        return self._write(patch, _stored_as(resource, namespace), name, _over_the_wire(body))

    def delete(self, resource, namespace, name, *, uid, version=None):
        return self._write(self.world.delete, _stored_as(resource, namespace), name, uid, version)

    def evict(self, resource, namespace, name, *, uid):
        def evict(*arguments):
            evict_for_operator(self.world, *arguments)

        return self._write(evict, resource, name, uid)

    def dry_run_create(self, resource, namespace, body):
        return self._request(partial(self.world.dry_run, resource, _over_the_wire(body)))

    def _write(self, verb, resource, *arguments):
        self.writes.append((verb.__name__, resource.kind, *arguments))
        for eavesdropper in self.world.eavesdroppers:
            eavesdropper(verb.__name__, resource, *arguments)
        return self._request(partial(verb, resource, *arguments))

    def _request(self, call):
        future = asyncio.get_running_loop().create_future()
        self.requests.append((future, call))
        self._heard_by_request[future] = _planned_at.get(None)
        return future


def _stored_as(resource, namespace):
    return PLACEHOLDER if namespace == OPERATOR_NAMESPACE else resource


def _over_the_wire(body):
    return msgspec.json.decode(msgspec.json.encode(body))
