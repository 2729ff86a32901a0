"""The API server, as the webhook sees it. Nothing is loaded or connected before the first request."""

import asyncio
import json
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from grove_api.errors import ApiError, NotFoundError, UnreachableError
from grove_api.kube import kubeconfig

if TYPE_CHECKING:
    from kubernetes.client import ApiClient

    from grove_api.client import GroveClient

# Well inside the 10 s that the API server gives an admission request.
_REQUEST_SECONDS = 4.0
_MOST_READS = 8
_WATCH_SECONDS = 300


class Cluster:
    """`get` is for the event loop. `request` and `watch` block, and are for threads."""

    def __init__(self) -> None:
        self.namespace = _own_namespace()
        self._clients: tuple[GroveClient, ApiClient] | None = None
        self._connecting = threading.Lock()
        self._reads = asyncio.Semaphore(_MOST_READS)

    async def get(self, path: str) -> dict[str, Any] | None:
        """The object at `path`, or None if there is none. Any other failure is a GroveError, and is quick."""
        try:
            async with asyncio.timeout(_REQUEST_SECONDS), self._reads:
                outcome: Future[dict[str, Any]] = Future()
                # Not an executor's thread, which would hold up the exit while a credential plugin hangs.
                threading.Thread(target=self._read_into, args=[outcome, path], daemon=True).start()
                return await asyncio.wrap_future(outcome)
        except NotFoundError:
            return None
        except TimeoutError:
            raise UnreachableError(
                f"the API server did not answer GET {path} within {_REQUEST_SECONDS:g}s; try again"
            ) from None

    def request(self, method: str, path: str, body: Any = None) -> dict[str, Any]:
        """One request, whose every failure is a GroveError."""
        return self._connect()[0].request(method, path, body=body)

    def watch(self, collection: str, parameters: Mapping[str, str]) -> Iterator[dict[str, Any]]:
        """The events of one watch, until the server ends it after some minutes."""
        from urllib3 import Timeout
        from urllib3.exceptions import HTTPError

        client, api = self._connect()
        # Asked each time, as this is what renews an expired token.
        settings: Mapping[str, Any] = api.configuration.auth_settings()
        query = urlencode({**parameters, "watch": "true", "timeoutSeconds": _WATCH_SECONDS})
        try:
            with api.rest_client.pool_manager.request(
                "GET",
                f"{client.server}{collection}?{query}",
                headers={each["key"]: each["value"] for each in settings.values() if each["value"]},
                timeout=Timeout(connect=_REQUEST_SECONDS, read=_WATCH_SECONDS + 30),
                retries=False,
                preload_content=False,
            ) as response:
                if response.status != 200:
                    problem = f"{client.server} answered {response.status} to a watch of {collection}"
                    raise ApiError(response.status, response.reason or "", problem)
                yield from map(json.loads, response)
        except (HTTPError, ValueError) as error:
            raise UnreachableError(f"the watch of {collection} broke off ({type(error).__name__})") from error

    def _read_into(self, outcome: Future[dict[str, Any]], path: str) -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(self.request("GET", path))
            except Exception as error:
                outcome.set_exception(error)

    def _connect(self) -> "tuple[GroveClient, ApiClient]":
        with self._connecting:
            if self._clients is None:
                # The certificates' watches use the connection pool directly, so we make it ourselves.
                from grove_api._credentials import connect
                from grove_api.client import GroveClient

                api, _ = connect(None, None, None)
                self._clients = GroveClient(api_client=api, timeout=_REQUEST_SECONDS), api
            return self._clients


def _own_namespace() -> str:
    """Return the pod's namespace, else that of the kubeconfig's context. No credential plugin is run."""
    try:
        return kubeconfig.pod_namespace() or kubeconfig.Kubeconfig(kubeconfig.find_files()).namespace
    except (kubeconfig.KubeconfigError, OSError):
        # The first request reports what is wrong with the kubeconfig.
        return kubeconfig.DEFAULT_NAMESPACE
