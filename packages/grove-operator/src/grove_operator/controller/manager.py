"""One term of leadership: fresh caches, their watches, the queue and its workers."""

import asyncio
import os
import time
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from random import Random
from typing import Any

import structlog

from grove_api import OperatorConfiguration, kinds
from grove_api.kube.resource import APIResource
from grove_operator.controller import metrics
from grove_operator.controller.events import Recorder
from grove_operator.controller.preflight import wait_for_crds
from grove_operator.controller.reconciler import Reconciler
from grove_operator.model import watched
from grove_operator.model.capacity import Capacity
from grove_operator.model.decoding import decoder
from grove_operator.model.keys import (
    BindingKey,
    GangSchedulingKey,
    Key,
    ReplicaKey,
    ScaledGangKey,
    SetKey,
    turn_of,
)
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.children.pod_manifest import NO_WAITER_IMAGE
from grove_operator.runtime.batching import Batcher
from grove_operator.runtime.client import Client
from grove_operator.runtime.errors import ApiError, NotFound
from grove_operator.runtime.headway import Headway
from grove_operator.runtime.informer import Informer
from grove_operator.runtime.workqueue import WorkQueue

_log = structlog.get_logger()

_CONTROLLERS = {
    SetKey: "podcliqueset-controller",
    ReplicaKey: "podcliquescalinggroup-controller",
    ScaledGangKey: "podclique-controller",
    BindingKey: "clustertopology-controller",
    GangSchedulingKey: "gang-admission",
}

# A unit rests in proportion to the time that planning it took. A large one then takes a fixed share of the CPU,
# however many events it gets, which keeps the total cost linear in its size.
_REST_FACTOR = 8
_WORTH_A_REST = 0.002
_LONGEST_REST = 2.0

_LONGEST_WAIT_FOR_ROOM = 30.0


class Manager:
    def __init__(self, client: Client, config: OperatorConfiguration) -> None:
        self._client, self._config = client, config
        self._snapshot = Snapshot(
            config, _waiter_image(), capacity=Capacity() if config.scheduler.gang_scheduling else None
        )
        self._queue: WorkQueue[Key] = WorkQueue(
            turn_of,
            name="grove",
            controller_of=lambda unit: _CONTROLLERS.get(type(unit), "finalizers"),
        )
        self._optional: dict[APIResource, asyncio.Event] = {}
        """Each is set once its kind has been listed, or refused."""
        self._events = Recorder(client)
        self._reconciler = Reconciler(
            client, self._snapshot, self._queue, self._events, time.time, Random(), Headway()
        )
        self._batcher = Batcher(self._reconciler.patience.has_backlog)

    async def run(self) -> None:
        await wait_for_crds(self._client)
        required = [
            self._informer(resource)
            for resource in self._snapshot.cache.stores()
            if resource not in watched.OPTIONAL
        ]
        async with asyncio.TaskGroup() as tasks:
            for informer in required:
                tasks.create_task(informer.run())
            for informer in required:
                await informer.synced.wait()
            _log.info(
                "caches are filled", sets=len(self._snapshot.cache.sets), pods=len(self._snapshot.cache.pods)
            )
            self._reconciler.on_need = partial(self._watch_optional, tasks)
            self._reconciler.start()
            if self._config.network.auto_mnnvl_enabled:
                self._watch_optional(
                    tasks, kinds.COMPUTE_DOMAIN
                )  # One may have outlived its set, held by our finalizer.
            if capacity := self._snapshot.capacity:
                await self._learn_room(tasks, capacity)
            tasks.create_task(self._events.run(self._reconciler.patience.has_backlog))
            tasks.create_task(self._batcher.run())
            with metrics.reporting(self._snapshot):
                await self._queue.run(self._reconcile, self._workers(), reserve=1)

    async def drain(self, seconds: float) -> None:
        await self._queue.drain(seconds)

    def _informer(self, resource: APIResource) -> Informer[Any]:
        capacity = self._snapshot.capacity
        stores = self._snapshot.cache.stores() | (capacity.stores() if capacity else {})
        return Informer(
            self._client,
            resource,
            stores[resource],
            decoder(resource, with_seats=bool(capacity)),
            label_selector=watched.selector(resource),
        )

    def _watch_optional(self, tasks: asyncio.TaskGroup, resource: APIResource) -> None:
        if resource not in self._optional:
            self._optional[resource] = asyncio.Event()
            informer = self._informer(resource)
            informer.on_served = partial(self._served, resource)
            tasks.create_task(informer.run())

    def _served(self, resource: APIResource, refusal: ApiError | None) -> None:
        self._reconciler.set_served(resource, _problem(resource, refusal))
        self._optional[resource].set()

    async def _learn_room(self, tasks: asyncio.TaskGroup, capacity: Capacity) -> None:
        """Until admission can run, every waiting gang's status would lose its reason, only to get it back."""
        for resource in capacity.stores():
            self._watch_optional(tasks, resource)
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT_FOR_ROOM):
                for resource in capacity.stores():
                    await self._optional[resource].wait()

    async def _reconcile(self, unit: Key) -> None:
        self._batcher.check()
        planning = await self._reconciler.reconcile(unit)
        earned = min(_LONGEST_REST, planning * _REST_FACTOR) if planning > _WORTH_A_REST else 0.0
        if rest := max(earned, self._reconciler.patience.rest_of(unit)):
            self._queue.rest(unit, rest)

    def _workers(self) -> int:
        """The four controllers of the configuration share one queue here."""
        each = self._config.controllers
        controllers = (each.pod_clique_set, each.pod_clique, each.pod_clique_scaling_group, each.pod_gang)
        return sum(controller.concurrent_syncs for controller in controllers)


def _problem(resource: APIResource, refusal: ApiError | None) -> str:
    if refusal is None:
        return ""
    name = f"{resource.plural}.{resource.group}".rstrip(".")
    if isinstance(refusal, NotFound):
        return f"the cluster does not serve {name} at {resource.api_version}: install or upgrade what provides it"
    return f"the operator may not list and watch {name}: grant that to its ServiceAccount"


def _waiter_image() -> str:
    """The repository with our own version as its tag, unless it comes with a tag or a digest."""
    image = os.environ.get("GROVE_INIT_CONTAINER_IMAGE", "")
    if not image:
        _log.warning(NO_WAITER_IMAGE)
    return image if not image or ":" in image.rpartition("/")[2] else f"{image}:v{version('grove-operator')}"
