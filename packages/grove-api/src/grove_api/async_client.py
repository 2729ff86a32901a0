"""The typed client for asyncio."""

import asyncio
import builtins
from collections.abc import AsyncGenerator, Callable, Collection, Iterable, Mapping
from contextlib import aclosing
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from kubernetes.client import ApiClient

from grove_api._async_transport import AsyncTransport
from grove_api._availability import Wait
from grove_api._credentials import connect
from grove_api._kind import FIELD_MANAGER, Kind
from grove_api._protocol import Endpoint, Request
from grove_api._watch import PAGE_SIZE, Watch, WatchEvent
from grove_api.errors import GroveError
from grove_api.models import (
    ClusterTopologyBinding,
    PodClique,
    PodCliqueScalingGroup,
    PodCliqueSet,
    PodGangMap,
    Resource,
)
from grove_api.rollout import edits

__all__ = ["AsyncGroveClient", "AsyncPodCliqueSetClient", "AsyncResourceClient"]

_R = TypeVar("_R", bound=Resource)


class AsyncGroveClient:
    """`GroveClient` for asyncio, with the same arguments, methods and errors. Use it on one event loop.

    The constructor reads the credentials and so may block; later renewals run in a thread.
    """

    def __init__(
        self,
        kubeconfig: str | Path | None = None,
        context: str | None = None,
        *,
        api_client: ApiClient | None = None,
        timeout: float = 30.0,
        on_warning: Callable[[str], None] | None = None,
    ) -> None:
        api_client, namespace = connect(kubeconfig, context, api_client)
        endpoint = Endpoint(api_client, timeout, on_warning)
        self._transport = AsyncTransport(endpoint)
        self.namespace: str = namespace
        self.server: str = endpoint.server
        self.pod_clique_sets = AsyncPodCliqueSetClient(self, PodCliqueSet)
        self.pod_cliques = self.resource(PodClique)
        self.pod_clique_scaling_groups = self.resource(PodCliqueScalingGroup)
        self.pod_gang_maps = self.resource(PodGangMap)
        self.cluster_topology_bindings = self.resource(ClusterTopologyBinding)

    def resource(self, model: type[_R]) -> "AsyncResourceClient[_R]":
        """Return the client for the kind that `model` describes."""
        return AsyncResourceClient(self, model)

    async def request(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        body: Any = None,
        content_type: str | None = None,
    ) -> dict[str, Any]:
        """Send any request that the API server answers with a JSON object, such as `GET /api/v1/nodes`."""
        return await self._transport.request(Request(method.upper(), path, params, body, content_type))

    def watch(
        self,
        path: str,
        *,
        label_selector: str | None = None,
        field_selector: str | None = None,
        timeout: float | None = None,
        known: Iterable[dict[str, Any]] = (),
        on_error: Callable[[GroveError], None] | None = None,
    ) -> AsyncGenerator[WatchEvent[dict[str, Any]]]:
        """Yield the changes to any collection, such as `/api/v1/pods`, until `timeout` seconds have passed.

        Cancelling its task or closing the iterator releases its connection.
        """
        return self._follow(Watch(path, label_selector, field_selector, timeout, known, on_error))

    def stream(self, path: str, *, params: Mapping[str, Any] | None = None) -> AsyncGenerator[bytes]:
        """Yield the lines of a GET, such as a pod's log, as they come and without their newlines."""
        return self._transport.lines(Request("GET", path, params))

    async def close(self) -> None:
        """Release the connections."""
        await self._transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _follow(self, watch: Watch) -> AsyncGenerator[WatchEvent[dict[str, Any]]]:
        while watch.goes_on():
            try:
                if watch.lists:
                    for event in watch.read_page(await self._transport.request(watch.request())):
                        yield event
                else:
                    async with aclosing(self._transport.lines(watch.request(), watch.opened)) as lines:
                        async for line in lines:
                            for event in watch.read_line(line):
                                yield event
                            if not watch.goes_on():
                                return
            except GroveError as error:
                watch.failed(error)
            await asyncio.sleep(watch.pause())


class AsyncResourceClient(Generic[_R]):
    """`ResourceClient` for asyncio."""

    def __init__(self, client: AsyncGroveClient, model: type[_R]) -> None:
        self._client = client
        self._send = client._transport.request
        self._kind = Kind(model, lambda: client.namespace)

    async def get(self, name: str, *, namespace: str | None = None) -> _R:
        """Return the object. Raises NotFoundError if there is none."""
        return self._kind.read(await self._send(self._kind.get(name, namespace)))

    async def list(
        self,
        *,
        namespace: str | None = None,
        all_namespaces: bool = False,
        label_selector: str | None = None,
        page_size: int = PAGE_SIZE,
    ) -> builtins.list[_R]:
        """Return all matching objects as of one moment, fetched `page_size` at a time."""
        listing = self._kind.listing(namespace, all_namespaces, label_selector, page_size)
        while not listing.complete:
            listing.add(await self._send(listing.request()))
        return [self._kind.read(item) for item in listing.items]

    async def watch(
        self,
        *,
        namespace: str | None = None,
        all_namespaces: bool = False,
        label_selector: str | None = None,
        field_selector: str | None = None,
        timeout: float | None = None,
    ) -> AsyncGenerator[WatchEvent[_R]]:
        """Yield the changes to the matching objects, as `AsyncGroveClient.watch` does."""
        watch = Watch(
            self._kind.collection(namespace, all_namespaces), label_selector, field_selector, timeout
        )
        async with aclosing(self._client._follow(watch)) as events:
            async for event in events:
                yield self._kind.read_event(event)

    async def wait_available(
        self, name: str, *, namespace: str | None = None, timeout: float | None = 600
    ) -> _R:
        """Wait until the object exists and all its replicas are available, and return it."""
        return await self._wait(self._kind.wait(name, namespace, timeout))

    async def create(self, obj: _R | Mapping[str, Any], *, namespace: str | None = None) -> _R:
        """Create the object and return it as stored. Raises ConflictError if it exists."""
        return self._kind.read(await self._send(self._kind.create(obj, namespace)))

    async def apply(
        self,
        obj: _R | Mapping[str, Any],
        *,
        namespace: str | None = None,
        field_manager: str = FIELD_MANAGER,
        force: bool = False,
    ) -> _R:
        """Create or update by server-side apply, and return the object as stored."""
        return self._kind.read(await self._send(self._kind.apply(obj, namespace, field_manager, force)))

    async def patch(self, name: str, patch: Mapping[str, Any], *, namespace: str | None = None) -> _R:
        """Apply a JSON merge patch: None removes a field, and a list replaces the whole list."""
        return self._kind.read(await self._send(self._kind.patch(name, patch, namespace)))

    async def scale(self, name: str, replicas: int, *, namespace: str | None = None) -> None:
        """Set `spec.replicas` through `/scale`, as an autoscaler does."""
        await self._send(self._kind.scale(name, replicas, namespace))

    async def delete(self, name: str, *, namespace: str | None = None) -> None:
        """Start deleting the object and all that it owns. Raises NotFoundError if there is none."""
        await self._send(self._kind.delete(name, namespace))

    async def _wait(self, wait: Wait) -> _R:
        async with aclosing(self._client._follow(wait.watch)) as events:
            async for event in events:
                if wait.ends_with(event):
                    return self._kind.read(event.object)
        raise wait.timed_out()


class AsyncPodCliqueSetClient(AsyncResourceClient[PodCliqueSet]):
    """`PodCliqueSetClient` for asyncio."""

    async def wait_rollout(
        self, name: str, *, namespace: str | None = None, timeout: float | None = 600
    ) -> PodCliqueSet:
        """Wait until the set is available and its update has ended or is held by a partition, and return it."""
        return await self._wait(self._kind.wait(name, namespace, timeout, for_rollout=True))

    async def pause(self, name: str, *, namespace: str | None = None) -> PodCliqueSet:
        """Stop updates from replacing pods. Scaling and recovery go on."""
        return await self._edit(name, namespace, edits.pause)

    async def resume(self, name: str, *, namespace: str | None = None) -> PodCliqueSet:
        """Let a paused set's updates go on."""
        return await self._edit(name, namespace, edits.resume)

    async def promote(self, name: str, *, namespace: str | None = None) -> PodCliqueSet:
        """Let an update go past its canary, by removing every partition."""
        return await self._edit(name, namespace, edits.promote)

    async def undo(
        self, name: str, *, to_revision: int | None = None, namespace: str | None = None
    ) -> PodCliqueSet:
        """Go back to an earlier template: by default the previous one, or the one from which a canary began."""
        return await self._edit(name, namespace, lambda pcs: edits.undo(pcs, to_revision))

    async def restart(
        self,
        name: str,
        *,
        cliques: Collection[str] = (),
        group: str | None = None,
        replica: int | None = None,
        set_replica: int | None = None,
        namespace: str | None = None,
    ) -> PodCliqueSet:
        """Replace pods as an update would: all, those of some `cliques` or a `group`, or one `replica` of it."""
        named = [cliques] if isinstance(cliques, str) else cliques
        return await self._edit(
            name, namespace, lambda pcs: edits.restart(pcs, named, group, replica, set_replica)
        )

    async def _edit(
        self, name: str, namespace: str | None, edit: Callable[[dict[str, Any]], edits.Steps[edits.Edited]]
    ) -> PodCliqueSet:
        pcs = await self._send(self._kind.get(name, namespace))
        return self._kind.read((await edits.run_async(edit(pcs), self._client.request)).pcs)
