"""The synchronous typed client."""

import builtins
import time
from collections.abc import Callable, Collection, Generator, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from kubernetes.client import ApiClient

from grove_api._availability import Wait
from grove_api._credentials import connect
from grove_api._kind import FIELD_MANAGER, Kind
from grove_api._protocol import Endpoint, Request
from grove_api._transport import Transport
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

__all__ = ["GroveClient", "PodCliqueSetClient", "ResourceClient", "WatchEvent"]

_R = TypeVar("_R", bound=Resource)


class GroveClient:
    """A connection to one cluster. Every failure is a GroveError.

    Credentials come from `kubeconfig`, else `$KUBECONFIG`, else `~/.kube/config`, else the pod's service
    account; or from `api_client`, which stays the caller's to close. `timeout` is in seconds, for each
    request. `on_warning` is given each warning that the API server sends.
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
        self._transport = Transport(endpoint)
        self.namespace: str = namespace
        self.server: str = endpoint.server
        self.pod_clique_sets = PodCliqueSetClient(self, PodCliqueSet)
        self.pod_cliques = self.resource(PodClique)
        self.pod_clique_scaling_groups = self.resource(PodCliqueScalingGroup)
        self.pod_gang_maps = self.resource(PodGangMap)
        self.cluster_topology_bindings = self.resource(ClusterTopologyBinding)

    def resource(self, model: type[_R]) -> "ResourceClient[_R]":
        """Return the client for the kind that `model` describes."""
        return ResourceClient(self, model)

    def request(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        body: Any = None,
        content_type: str | None = None,
    ) -> dict[str, Any]:
        """Send any request that the API server answers with a JSON object, such as `GET /api/v1/nodes`.

        Parameters that are None are left out. A PATCH is a merge patch unless `content_type` says otherwise.
        """
        return self._transport.request(Request(method.upper(), path, params, body, content_type))

    def watch(
        self,
        path: str,
        *,
        label_selector: str | None = None,
        field_selector: str | None = None,
        timeout: float | None = None,
        known: Iterable[dict[str, Any]] = (),
        on_error: Callable[[GroveError], None] | None = None,
    ) -> Generator[WatchEvent[dict[str, Any]]]:
        """Yield the changes to any collection, such as `/api/v1/pods`, until `timeout` seconds have passed.

        It begins with ADDED for all that exists, even with a timeout of 0, and raises if that list fails.
        From then on it outlasts lost connections. If the server has forgotten where it was, it lists again
        and yields the differences. Closing the iterator releases its connection.

        If you have already read some objects, pass them as `known`, and the watch begins with the differences
        from them. `on_error` is called with each failure that the watch will retry, and may raise to end it.
        """
        return self._follow(Watch(path, label_selector, field_selector, timeout, known, on_error))

    def stream(self, path: str, *, params: Mapping[str, Any] | None = None) -> Generator[bytes]:
        """Yield the lines of a GET, such as a pod's log, as they come and without their newlines.

        Only connecting has a timeout. Raises UnreachableError if the answer breaks off.
        """
        return self._transport.lines(Request("GET", path, params))

    def close(self) -> None:
        """Release the connections."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _follow(self, watch: Watch) -> Generator[WatchEvent[dict[str, Any]]]:
        while watch.goes_on():
            try:
                if watch.lists:
                    yield from watch.read_page(self._transport.request(watch.request()))
                else:
                    with closing(self._transport.lines(watch.request(), watch.opened)) as lines:
                        for line in lines:
                            yield from watch.read_line(line)
                            if not watch.goes_on():
                                return
            except GroveError as error:
                watch.failed(error)
            time.sleep(watch.pause())


class ResourceClient(Generic[_R]):
    """The objects of one kind.

    `namespace` defaults to the object's own, then to the client's. Cluster-wide kinds ignore it.
    Writes refuse fields that the cluster's schema does not have.
    """

    def __init__(self, client: GroveClient, model: type[_R]) -> None:
        self._client = client
        self._send = client._transport.request
        self._kind = Kind(model, lambda: client.namespace)

    def get(self, name: str, *, namespace: str | None = None) -> _R:
        """Return the object. Raises NotFoundError if there is none."""
        return self._kind.read(self._send(self._kind.get(name, namespace)))

    def list(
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
            listing.add(self._send(listing.request()))
        return [self._kind.read(item) for item in listing.items]

    def watch(
        self,
        *,
        namespace: str | None = None,
        all_namespaces: bool = False,
        label_selector: str | None = None,
        field_selector: str | None = None,
        timeout: float | None = None,
    ) -> Generator[WatchEvent[_R]]:
        """Yield the changes to the matching objects, as `GroveClient.watch` does."""
        watch = Watch(
            self._kind.collection(namespace, all_namespaces), label_selector, field_selector, timeout
        )
        with closing(self._client._follow(watch)) as events:
            yield from map(self._kind.read_event, events)

    def wait_available(self, name: str, *, namespace: str | None = None, timeout: float | None = 600) -> _R:
        """Wait until the object exists and all its replicas are available, and return it.

        A clique's replicas are its pods, and a gang must be Ready. A status about an earlier generation
        does not count. Raises WaitTimeoutError, which says what was missing.
        """
        return self._wait(self._kind.wait(name, namespace, timeout))

    def create(self, obj: _R | Mapping[str, Any], *, namespace: str | None = None) -> _R:
        """Create the object and return it as stored. Raises ConflictError if it exists."""
        return self._kind.read(self._send(self._kind.create(obj, namespace)))

    def apply(
        self,
        obj: _R | Mapping[str, Any],
        *,
        namespace: str | None = None,
        field_manager: str = FIELD_MANAGER,
        force: bool = False,
    ) -> _R:
        """Create or update by server-side apply, and return the object as stored.

        Raises ConflictError if another manager owns a field that would change, unless `force` is set,
        or if `obj` has a resourceVersion and the stored object has moved on.
        """
        return self._kind.read(self._send(self._kind.apply(obj, namespace, field_manager, force)))

    def patch(self, name: str, patch: Mapping[str, Any], *, namespace: str | None = None) -> _R:
        """Apply a JSON merge patch: None removes a field, and a list replaces the whole list."""
        return self._kind.read(self._send(self._kind.patch(name, patch, namespace)))

    def scale(self, name: str, replicas: int, *, namespace: str | None = None) -> None:
        """Set `spec.replicas` through `/scale`, as an autoscaler does."""
        self._send(self._kind.scale(name, replicas, namespace))

    def delete(self, name: str, *, namespace: str | None = None) -> None:
        """Start deleting the object and all that it owns. Raises NotFoundError if there is none."""
        self._send(self._kind.delete(name, namespace))

    def _wait(self, wait: Wait) -> _R:
        with closing(self._client._follow(wait.watch)) as events:
            for event in events:
                if wait.ends_with(event):
                    return self._kind.read(event.object)
        raise wait.timed_out()


class PodCliqueSetClient(ResourceClient[PodCliqueSet]):
    """The sets, with what `grove rollout` can do. Each edit returns the set as stored.

    An edit raises ConflictError if the set's spec changes between its reading and its writing.
    """

    def wait_rollout(
        self, name: str, *, namespace: str | None = None, timeout: float | None = 600
    ) -> PodCliqueSet:
        """Wait until the set is available and its update has ended or is held by a partition, and return it.

        Raises RolloutStalledError once the update is past its `progressDeadline`, and else WaitTimeoutError.
        """
        return self._wait(self._kind.wait(name, namespace, timeout, for_rollout=True))

    def pause(self, name: str, *, namespace: str | None = None) -> PodCliqueSet:
        """Stop updates from replacing pods. Scaling and recovery go on."""
        return self._edit(name, namespace, edits.pause)

    def resume(self, name: str, *, namespace: str | None = None) -> PodCliqueSet:
        """Let a paused set's updates go on."""
        return self._edit(name, namespace, edits.resume)

    def promote(self, name: str, *, namespace: str | None = None) -> PodCliqueSet:
        """Let an update go past its canary, by removing every partition."""
        return self._edit(name, namespace, edits.promote)

    def undo(
        self, name: str, *, to_revision: int | None = None, namespace: str | None = None
    ) -> PodCliqueSet:
        """Go back to an earlier template: by default the previous one, or the one from which a canary began."""
        return self._edit(name, namespace, lambda pcs: edits.undo(pcs, to_revision))

    def restart(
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
        return self._edit(name, namespace, lambda pcs: edits.restart(pcs, named, group, replica, set_replica))

    def _edit(
        self, name: str, namespace: str | None, edit: Callable[[dict[str, Any]], edits.Steps[edits.Edited]]
    ) -> PodCliqueSet:
        pcs = self._send(self._kind.get(name, namespace))
        return self._kind.read((edits.run(edit(pcs), self._client.request)).pcs)
