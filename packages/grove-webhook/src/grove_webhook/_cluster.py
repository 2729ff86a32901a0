"""The webhook's connection to the API server. No credentials are loaded before the first request."""

import asyncio
import threading
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from grove_api.errors import NotFoundError, UnreachableError
from grove_api.kube import kubeconfig

if TYPE_CHECKING:
    from grove_api.client import GroveClient

# This is well inside the 10 s that the API server gives an admission request.
_REQUEST_SECONDS = 4.0
_MOST_REQUESTS = 8


class Cluster:
    """Sends requests for the event loop, and gives threads the blocking client."""

    def __init__(self) -> None:
        self.namespace = kubeconfig.pod_namespace() or kubeconfig.context_namespace(kubeconfig.find_files())
        self._client: GroveClient | None = None
        self._connecting = threading.Lock()
        self._requests = asyncio.Semaphore(_MOST_REQUESTS)

    async def get(self, path: str) -> dict[str, Any] | None:
        """Return the object at `path`, or None if there is none. Any other failure raises GroveError."""
        try:
            return await self.request("GET", path)
        except NotFoundError:
            return None

    async def request(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        """Return the API server's answer. A failure raises GroveError within 4 s."""
        try:
            async with asyncio.timeout(_REQUEST_SECONDS), self._requests:
                outcome: Future[dict[str, Any]] = Future()
                # An executor's thread would keep the process from exiting while a credential plugin hangs.
                threading.Thread(target=self._send, args=[outcome, method, path, body], daemon=True).start()
                return await asyncio.wrap_future(outcome)
        except TimeoutError:
            raise UnreachableError(
                f"the API server did not answer {method} {path} within {_REQUEST_SECONDS:g}s; try again"
            ) from None

    def client(self) -> "GroveClient":
        """Return the blocking client, for use in a thread. The first call loads the credentials."""
        with self._connecting:
            if self._client is None:
                # The import takes most of a second, which would delay the first probe.
                from grove_api.client import GroveClient

                self._client = GroveClient(timeout=_REQUEST_SECONDS)
            return self._client

    def _send(self, outcome: Future[dict[str, Any]], method: str, path: str, body: object) -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(self.client().request(method, path, body=body))
            except Exception as error:
                outcome.set_exception(error)
