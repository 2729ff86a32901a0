"""The webhook's routes inside the test's process, for tests that send many reviews or count lookups."""

import json
from typing import Any

from grove_api.configuration import parse_configuration
from grove_webhook._cluster import Cluster
from grove_webhook._routes import create_app


class _RecordingCluster(Cluster):
    def __init__(self) -> None:
        super().__init__()
        self.paths: list[str] = []

    async def get(self, path: str) -> dict[str, Any] | None:
        self.paths.append(path)
        return await super().get(path)


class Routes:
    """They read from the cluster that KUBECONFIG names. `settings` are sections of the configuration."""

    def __init__(self, **settings: Any) -> None:
        cluster = _RecordingCluster()
        self.lookups = cluster.paths
        self.ready = True
        self._app = create_app(parse_configuration(settings), cluster, lambda: self.ready)

    async def call(self, method: str, path: str, body: bytes = b"") -> tuple[int, bytes]:
        sent = []

        async def receive() -> dict[str, Any]:
            return {"type": "http.request", "body": body}

        async def send(message: dict[str, Any]) -> None:
            sent.append(message)

        scope = {"type": "http", "method": method, "path": path, "query_string": b"", "headers": []}
        await self._app(scope, receive, send)
        return sent[0]["status"], b"".join(message["body"] for message in sent[1:])

    async def ask(self, path: str, review: dict[str, Any]) -> dict[str, Any]:
        """The `response` to a well-formed review."""
        status, body = await self.call("POST", path, json.dumps(review).encode())
        assert status == 200, body
        return json.loads(body)["response"]
