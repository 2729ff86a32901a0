"""The manager wires the informers, the work queue and the reconciler together, and runs them while we lead."""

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
from grove_api.configuration import KUEUE
from grove_api.kube.resource import APIResource
from grove_operator.controller import metrics
from grove_operator.controller.events import EventRecorder
from grove_operator.controller.preflight import wait_for_crds
from grove_operator.controller.reconciler import Reconciler
from grove_operator.model import watched
from grove_operator.model.capacity import PREEMPTING, ROOM_RESERVED, Capacity
from grove_operator.model.decoding import decoder
from grove_operator.model.keys import (
    BindingKey,
    GangSchedulingKey,
    Key,
    ReplicaKey,
    ScaledGangKey,
    SetKey,
    queue_group,
)
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.children.pod_manifest import NO_WAITER_IMAGE
from grove_operator.runtime.client import Client
from grove_operator.runtime.errors import ApiError, NotFound
from grove_operator.runtime.informer import Informer
from grove_operator.runtime.workqueue import WorkQueue
from grove_operator.runtime.write_throttle import WriteThrottle

_log = structlog.get_logger()

# The `controller` label of the reconcile metrics.
_CONTROLLERS = {
    SetKey: "podcliqueset-controller",
    ReplicaKey: "podcliquescalinggroup-controller",
    ScaledGangKey: "podclique-controller",
    BindingKey: "clustertopology-controller",
    GangSchedulingKey: "gang-admission",
}

# After a reconcile, a key cools down in proportion to the CPU time that its plan took. A large key then takes a
# fixed share of the CPU however many events it gets, which keeps the total cost linear in its size. Without the
# cooldown, creating the gangs of `make bench-waiting` takes over twice the CPU time.
_COOLDOWN_FACTOR = 8
_MIN_PLAN_SECONDS_FOR_COOLDOWN = 0.002
_MAX_COOLDOWN_SECONDS = 2.0
_PAUSE_BETWEEN_PASSES_SECONDS = 0.25
"""Gang scheduling serves every set, so it goes ahead of a backlog. Without a pause it would run for each pod event."""
_COOLDOWN_FACTOR_WHILE_RESERVED = 2
"""Room that is reserved for a gang stands idle from when it comes free until the next pass, so that comes sooner."""

_CAPACITY_SYNC_TIMEOUT_SECONDS = 30.0


class Manager:
    """Runs the informers and the workers for one term as leader."""

    def __init__(self, client: Client, config: OperatorConfiguration, namespace: str) -> None:
        self._client, self._config = client, config
        self._snapshot = Snapshot(
            config,
            _waiter_image(),
            capacity=Capacity(namespace) if config.scheduler.gang_scheduling else None,
            own_namespace=namespace,
        )
        self._queue: WorkQueue[Key] = WorkQueue(
            queue_group,
            name="grove",
            controller_of=lambda key: _CONTROLLERS.get(type(key), "finalizers"),
            first=queue_group(GangSchedulingKey()),
        )
        self._optional: dict[APIResource, asyncio.Event] = {}
        """The optional kinds that have an informer. Each event is set once a list has succeeded or been refused."""
        self._optional_tasks: dict[APIResource, asyncio.Task[None]] = {}
        self._events = EventRecorder(client)
        self._reconciler = Reconciler(
            client, self._snapshot, self._queue, self._events, time.time, Random(), WriteThrottle()
        )

    async def run(self) -> None:
        """Waits for the CRDs, fills the caches, and then reconciles until cancelled."""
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
                "caches are synced", sets=len(self._snapshot.cache.sets), pods=len(self._snapshot.cache.pods)
            )
            # Quota goes to replacements first, so no pod is created before the quotas are known.
            self._watch_optional(tasks, kinds.QUOTA)
            await self._optional[kinds.QUOTA].wait()
            self._reconciler.on_need = partial(self._watch_optional, tasks)
            self._reconciler.start()
            if self._config.network.auto_mnnvl_enabled:
                # Our finalizer may be keeping a ComputeDomain whose set is gone, and no plan would ask for that.
                self._watch_optional(tasks, kinds.COMPUTE_DOMAIN)
            if any(profile.name == KUEUE for profile in self._config.scheduler.profiles):
                # A replica that is gone may have left a Workload, and a gang that waits for quota has not failed.
                self._watch_optional(tasks, kinds.KUEUE_WORKLOAD)
                await self._optional[kinds.KUEUE_WORKLOAD].wait()
            if self._snapshot.capacity:
                await self._wait_for_capacity(tasks)
            tasks.create_task(self._events.run(self._reconciler.debouncer.has_backlog))
            with metrics.reporting(self._snapshot):
                await self._queue.run(self._reconcile, self._config.controllers.workers, reserve=1)

    async def drain(self, seconds: float) -> None:
        """Starts no more reconciles, and waits at most `seconds` for those that are running."""
        await self._queue.drain(seconds)

    def _informer(self, resource: APIResource) -> Informer[Any]:
        capacity = self._snapshot.capacity
        stores = self._snapshot.cache.stores() | (capacity.stores() if capacity else {})
        return Informer(
            self._client,
            resource,
            stores[resource],
            decoder(resource, for_gangs=bool(capacity)),
            label_selector=watched.selector(resource),
        )

    def _watch_optional(self, tasks: asyncio.TaskGroup, resource: APIResource) -> None:
        """Starts the informer for a kind that the cluster may lack, unless it is running already."""
        if resource not in self._optional:
            self._optional[resource] = asyncio.Event()
            informer = self._informer(resource)
            informer.on_served = partial(self._served, resource)
            self._optional_tasks[resource] = tasks.create_task(informer.run())

    def _served(self, resource: APIResource, error: ApiError | None) -> None:
        self._reconciler.set_served(resource, _problem(resource, error))
        self._optional[resource].set()
        if isinstance(error, NotFound) and resource in watched.FOR_DEVICES:
            self._optional_tasks[resource].cancel()  # Only an upgrade of Kubernetes brings these.

    async def _wait_for_capacity(self, tasks: asyncio.TaskGroup) -> None:
        """Waits, for a limited time, until the nodes and the other tenants' pods are cached.

        Gang scheduling cannot run without them. A reconcile before then would remove the reason from the status of
        every pending gang, only to write it back a moment later.
        """
        for resource in watched.FOR_GANG_SCHEDULING:
            self._watch_optional(tasks, resource)
        with suppress(TimeoutError):
            async with asyncio.timeout(_CAPACITY_SYNC_TIMEOUT_SECONDS):
                for resource in watched.FOR_GANG_SCHEDULING:
                    await self._optional[resource].wait()

    async def _reconcile(self, key: Key) -> None:
        if seconds := self._cooldown(key, await self._reconciler.reconcile(key)):
            self._queue.cool_down(key, min(_MAX_COOLDOWN_SECONDS, seconds))

    def _cooldown(self, key: Key, plan_seconds: float) -> float:
        """Returns how long a key rests after a reconcile whose plans took that much CPU time."""
        cost = plan_seconds if plan_seconds > _MIN_PLAN_SECONDS_FOR_COOLDOWN else 0.0
        if not isinstance(key, GangSchedulingKey):
            return cost * _COOLDOWN_FACTOR
        waits = self._snapshot.capacity.waits.values() if self._snapshot.capacity else ()
        has_backlog = self._reconciler.debouncer.has_backlog()
        if any(wait.reason in (ROOM_RESERVED, PREEMPTING) for wait in waits):
            return cost * _COOLDOWN_FACTOR_WHILE_RESERVED
        return max(cost * _COOLDOWN_FACTOR, _PAUSE_BETWEEN_PASSES_SECONDS if has_backlog else 0.0)


def _problem(resource: APIResource, error: ApiError | None) -> str:
    """Returns why an optional kind cannot be listed and what to do about it, or nothing if it can be."""
    if error is None:
        return ""
    name = f"{resource.plural}.{resource.group}".rstrip(".")
    if isinstance(error, NotFound):
        return f"the cluster does not serve {name} at {resource.api_version}: install or upgrade what provides it"
    return f"the operator may not list and watch {name}: grant that to its ServiceAccount"


def _waiter_image() -> str:
    """Returns the init container's image. A name without a tag or digest is tagged with the operator's version."""
    image = os.environ.get("GROVE_INIT_CONTAINER_IMAGE", "")
    if not image:
        _log.warning(NO_WAITER_IMAGE)
    return image if not image or ":" in image.rpartition("/")[2] else f"{image}:v{version('grove-operator')}"
