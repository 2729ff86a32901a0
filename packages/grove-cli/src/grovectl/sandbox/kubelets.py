"""The kubelets of all simulated nodes, as one process: `python -m grovectl.sandbox.kubelets FOLDER`.

They start each bound pod after the sandbox's delay, and finish deletions. No container runs.

Only pods that need something are remembered. Every new watch begins with all the pods, so a lost or expired
watch needs no bookkeeping, and neither does a restart of this process.
"""

import asyncio
import json
import logging
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import aiohttp

from grovectl.sandbox import pod_status
from grovectl.sandbox.credentials import Credentials
from grovectl.sandbox.state import State

_WORKERS = 16
_RETRY_SECONDS = 0.5
_WATCH = "/api/v1/pods?watch=1&resourceVersion=0&allowWatchBookmarks=1&fieldSelector=spec.nodeName!="
# Bookmarks arrive every minute, so a longer silence means a dead connection.
_WATCH_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=150)
_METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
_CONNECTION_ERRORS = (aiohttp.ClientError, OSError)

_log = logging.getLogger("kubelets")

Pod = dict[str, Any]


class Kubelets:
    def __init__(self, http: aiohttp.ClientSession, start_delay: float) -> None:
        self._http = http
        self._start_delay = start_delay
        self._waiting: dict[str, Pod] = {}
        """By UID, the latest view of each pod that we have yet to act on."""
        self._due: asyncio.Queue[str] = asyncio.Queue()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for _ in range(_WORKERS):
                tasks.create_task(self._work())
            while True:
                try:
                    await self._watch()
                except (*_CONNECTION_ERRORS, ValueError) as error:
                    _log.warning("the watch failed: %s", error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _watch(self) -> None:
        async with self._http.get(_WATCH, timeout=_WATCH_TIMEOUT, raise_for_status=True) as reply:
            async for line in reply.content:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    _log.info("the watch ended: %s", event["object"].get("message"))
                    return
                if event["type"] != "BOOKMARK":
                    self._observe(event["object"], gone=event["type"] == "DELETED")

    def _observe(self, pod: Pod, *, gone: bool) -> None:
        uid = pod["metadata"]["uid"]
        terminating = "deletionTimestamp" in pod["metadata"]
        # With no grace period left, only finalizers hold a pod, and those are not a kubelet's business.
        needed = (
            pod["metadata"].get("deletionGracePeriodSeconds") if terminating else pod_status.awaits_start(pod)
        )
        if gone or not needed:
            self._waiting.pop(uid, None)
            return
        if terminating:
            self._due.put_nowait(uid)
        elif uid not in self._waiting:
            self._schedule(uid, self._start_delay)
        self._waiting[uid] = pod

    def _schedule(self, uid: str, delay: float) -> None:
        asyncio.get_running_loop().call_later(delay, self._due.put_nowait, uid)

    async def _work(self) -> None:
        while True:
            uid = await self._due.get()
            if (pod := self._waiting.get(uid)) is None:
                continue
            settled = await self._act(pod)
            if self._waiting.get(uid, pod) is not pod:
                # It changed while we wrote, and still needs us.
                self._due.put_nowait(uid)
            elif settled:
                self._waiting.pop(uid, None)
            else:
                self._schedule(uid, _RETRY_SECONDS)

    async def _act(self, pod: Pod) -> bool:
        """False if the write should be tried again."""
        metadata = pod["metadata"]
        path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        if "deletionTimestamp" in metadata:
            options = {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}
            request = self._http.delete(path, json=options)
        else:
            # The version keeps us from overwriting a status that someone else has just reported.
            patch = {
                "metadata": {"resourceVersion": metadata["resourceVersion"]},
                "status": pod_status.started(pod, datetime.now(UTC)),
            }
            headers = {"Content-Type": "application/strategic-merge-patch+json", "Accept": _METADATA_ONLY}
            request = self._http.patch(f"{path}/status", json=patch, headers=headers)
        try:
            async with request as reply:
                answer = await reply.text()
        except _CONNECTION_ERRORS as error:
            _log.warning("%s: %s", path, error)
            return False
        # After a conflict, the watch brings the newer pod.
        if reply.ok or reply.status in (404, 409):
            return True
        _log.warning("%s: %s", path, answer)
        return False


async def _main(state: State) -> None:
    settings, credentials = state.load(), Credentials(state)
    async with aiohttp.ClientSession(
        settings.url("apiserver"),
        connector=aiohttp.TCPConnector(ssl=credentials.trust()),
        headers={"Authorization": f"Bearer {credentials.token('kubelets')}"},
        timeout=aiohttp.ClientTimeout(total=30),
        # One event is one line, and a pod can be as large as etcd allows.
        read_bufsize=4 << 20,
    ) as http:
        await Kubelets(http, settings.start_delay).run()


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    asyncio.run(_main(State(Path(sys.argv[1]))))
