"""A client of `server.py` that follows a Service's endpoints, as a gateway does."""

import json
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException

from cluster.node import PATIENCE
from harness.workloads import Json, Workloads

PORT = 8000
_BELOW = 1000
_PAUSE = 0.1


class Client:
    """Keeps a connection to each ready endpoint, and sends a request over each in turn. It never retries one."""

    def __init__(self, workloads: Workloads, service: str) -> None:
        self.answers: list[Json] = []
        """The right answers, each with the name of the pod that gave it."""
        self.failures: list[str] = []
        self._workloads = workloads
        self._service = service
        self._connections: dict[str, HTTPConnection] = {}

    def run(self, stop: threading.Event) -> None:
        try:
            while not stop.wait(_PAUSE):
                self._follow_endpoints()
                if not self._connections:
                    self.failures.append("the Service has no ready endpoint")
                for pod, connection in self._connections.items():
                    self._ask(pod, connection)
        finally:
            for connection in self._connections.values():
                connection.close()

    def _follow_endpoints(self) -> None:
        ready = ready_endpoints(self._workloads, self._service)
        for pod in self._connections.keys() - ready.keys():
            self._connections.pop(pod).close()
        for pod in ready.keys() - self._connections.keys():
            self._connections[pod] = HTTPConnection(ready[pod], PORT, timeout=PATIENCE)

    def _ask(self, pod: str, connection: HTTPConnection) -> None:
        try:
            connection.request("GET", f"/sum?below={_BELOW}")
            answer = json.load(connection.getresponse())
        except (OSError, HTTPException) as error:
            connection.close()
            answer = {"error": repr(error)}
        if answer.get("sum") == sum(range(_BELOW)):
            self.answers.append(answer | {"pod": pod})
        else:
            self.failures.append(f"{pod}: {answer}")


def ready_endpoints(workloads: Workloads, service: str) -> dict[str, str]:
    """The address of each, by the name of its pod."""
    entries = workloads.endpoints(service).items()
    return {pod: entry["addresses"][0] for pod, entry in entries if entry["conditions"]["ready"]}


@contextmanager
def requesting(workloads: Workloads, service: str) -> Iterator[Client]:
    client, stop = Client(workloads, service), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(client.run, stop)
        try:
            yield client
        finally:
            stop.set()
            running.result()
