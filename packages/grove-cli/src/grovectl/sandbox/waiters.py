"""Runs the real `grove-initc` for the pods that have it, on a bounded number of threads.

Pods with the same arguments, gang and Secret would make the very same requests, so they share one waiter.
When there are more waiters than threads they take turns. Otherwise the last cliques of an order could hold
every thread, and wait for ever for those in the middle.
"""

import asyncio
import base64
import logging
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from grove_initc import Cluster, UsageError, Waiter, parse_arguments
from grovectl.sandbox import pod_status
from grovectl.sandbox.api import RequestFailed, Server
from grovectl.sandbox.conditions import Json

_POD_INFO = "/var/grove/pod-info"
_SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_FIELD = re.compile(r"metadata\.(\w+)(?:\['(.*)'\])?")

_log = logging.getLogger("kubelets")


class Inputs(NamedTuple):
    """The values that the init container would find in its arguments and its volumes."""

    needs: tuple[tuple[str, int], ...]
    namespace: str
    gang: str
    secret_path: str


def inputs_of(pod: Json) -> Inputs:
    """Return the inputs of the pod's waiter. Raises UsageError where the real container would exit with it."""
    container = pod_status.waiter_of(pod) or {}
    secret = _volume(pod, container, _SERVICE_ACCOUNT, "secret")["secretName"]
    files = _volume(pod, container, _POD_INFO, "downwardAPI").get("items", [])
    return Inputs(
        needs=tuple(parse_arguments(container.get("args", [])).items()),
        namespace=_projected(pod, files, "namespace"),
        gang=_projected(pod, files, "podgangname"),
        secret_path=f"/api/v1/namespaces/{pod['metadata']['namespace']}/secrets/{secret}",
    )


def _volume(pod: Json, container: Json, path: str, kind: str) -> Json:
    mounted = {mount["name"] for mount in container.get("volumeMounts", []) if mount["mountPath"] == path}
    for volume in pod["spec"].get("volumes", []):
        if volume["name"] in mounted and kind in volume:
            return dict(volume[kind])
    raise UsageError(f"no {kind} volume is mounted at {path}")


def _projected(pod: Json, files: list[Json], name: str) -> str:
    for file in files:
        match = _FIELD.fullmatch(file.get("fieldRef", {}).get("fieldPath", ""))
        if file["path"] == name and match:
            value = pod["metadata"].get(match[1], {})
            if value := value.get(match[2]) if match[2] else value:
                return str(value)
    raise UsageError(f"{_POD_INFO}/{name} is missing or empty")


@dataclass
class _Wait:
    task: asyncio.Task[None]
    pods: dict[str, Json] = field(default_factory=dict)


class Waiters:
    """The running waiters.

    `on_ready` gets the latest view of each pod whose waiter has succeeded. `api` is used to read the pods'
    Secrets.
    """

    def __init__(
        self,
        api: Server,
        ca_file: Path,
        on_ready: Callable[[Json], None],
        *,
        threads: int = 128,
        turn_seconds: float = 2.0,
    ) -> None:
        self._api, self._ca_file, self._on_ready = api, ca_file, on_ready
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="waiter")
        self._turns = asyncio.Semaphore(threads)
        self._turn_seconds = turn_seconds
        self._queued = 0
        self._waits: dict[Inputs, _Wait] = {}
        self._inputs: dict[str, Inputs] = {}

    def add(self, pod: Json) -> None:
        """Start the pod's waiter unless it runs already. A running waiter keeps the inputs that it began
        with.
        """
        uid = pod["metadata"]["uid"]
        inputs = self._inputs[uid] = self._inputs.get(uid) or inputs_of(pod)
        if inputs not in self._waits:
            self._waits[inputs] = _Wait(asyncio.create_task(self._wait(inputs)))
        self._waits[inputs].pods[uid] = pod

    def remove(self, uid: str) -> None:
        if inputs := self._inputs.pop(uid, None):
            pods = self._waits[inputs].pods
            del pods[uid]
            if not pods:
                self._waits.pop(inputs).task.cancel()

    def clear(self) -> None:
        for uid in list(self._inputs):
            self.remove(uid)

    async def _wait(self, inputs: Inputs) -> None:
        log = _Log()
        while True:
            self._queued += 1
            try:
                await self._turns.acquire()
            finally:
                self._queued -= 1
            try:
                if await self._take_turn(inputs, log):
                    break
            finally:
                self._turns.release()
        for uid, pod in self._waits.pop(inputs).pods.items():
            del self._inputs[uid]
            self._on_ready(pod)

    async def _take_turn(self, inputs: Inputs, log: "_Log") -> bool:
        cluster = Cluster(self._api.url, self._ca_file, token=lambda: self._token(inputs.secret_path))
        waiter = Waiter(
            dict(inputs.needs), namespace=inputs.namespace, gang=inputs.gang, cluster=cluster, log=log.write
        )
        log.has_logged = False
        running = asyncio.get_running_loop().run_in_executor(self._pool, waiter.run)
        try:
            # A turn lasts at least until the waiter has listed its pods once. Otherwise no waiter would
            # finish against a slow server.
            while not running.done():
                await asyncio.wait([running], timeout=self._turn_seconds)
                if self._queued and log.has_logged:
                    waiter.cancel()
            return running.result()
        except Exception:
            # A kubelet restarts an init container that has crashed.
            _log.exception("the waiter of gang %s/%s crashed", inputs.namespace, inputs.gang)
            await asyncio.sleep(self._turn_seconds)
            return False
        finally:
            waiter.cancel()

    def _token(self, secret_path: str) -> str:
        """Read the token from its Secret. This is done for each request, as a kubelet keeps a mounted Secret
        current.
        """
        try:
            secret = self._api.request("GET", secret_path)
        except RequestFailed as error:
            raise OSError(f"cannot mount the token: {error}") from error
        return base64.b64decode(secret.get("data", {}).get("token", "")).decode()


class _Log:
    """The log of one wait. A new turn does not repeat the last line of the turn before."""

    def __init__(self) -> None:
        self.has_logged = False
        self._last = ""

    def write(self, record: dict[str, object]) -> None:
        self.has_logged = True
        line = f"{record['namespace']}/{record['podGang']}: {record['msg']}"
        if "error" in record:
            line += f": {record['error']}"
        if line != self._last:
            self._last = line
            _log.info("%s %s", pod_status.WAITER, line)
