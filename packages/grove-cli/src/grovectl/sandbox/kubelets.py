"""The kubelets of all simulated nodes, as one process: `python -m grovectl.sandbox.kubelets FOLDER`.

The kubelets start each bound pod after the sandbox's delay and the pod's start order, and end a deleted pod
after its exit delay. No container runs.

The kubelet of a failed node does nothing. For that node's pods this process makes the writes that Kubernetes'
controllers would make minutes later: it marks them as not ready, and evicts them.

Every new watch begins with all the pods. So after a failed watch, a restart of this process or the failure of
a node, starting a new watch is enough to catch up.
"""

import asyncio
import logging
import sys
from contextlib import aclosing, suppress
from datetime import UTC, datetime
from pathlib import Path

from kubernetes.client import ApiClient, Configuration

from grove_api import AsyncGroveClient, ConflictError, GroveError, NotFoundError
from grove_initc import UsageError
from grovectl.sandbox import exits, heartbeats, log_server, nodes, pod_status
from grovectl.sandbox.api import JSON, STRATEGIC_PATCH, Server
from grovectl.sandbox.conditions import Json
from grovectl.sandbox.credentials import Credentials
from grovectl.sandbox.waiters import Waiters, inputs_of
from grovectl.sandbox_state import Settings, State

_WORKERS = 16
_RETRY_SECONDS = 0.5

_log = logging.getLogger("kubelets")


class Kubelets:
    def __init__(self, client: AsyncGroveClient, api: Server, ca_file: Path, settings: Settings) -> None:
        self._client = client
        self._settings = settings
        self._waiting: dict[str, Json] = {}
        """The latest view of each pod that we have yet to act on, by UID."""
        self._due: asyncio.Queue[str] = asyncio.Queue()
        self._waiters = Waiters(api, ca_file, self._on_waiter_done)
        self._waiter_done: set[str] = set()
        """The pods whose waiter has ended, until the watch shows that they have started."""
        self._deletion_noticed: dict[str, float] = {}
        """When we first saw that each Terminating pod was deleted, by UID."""
        self._nodes: set[str] = set()
        self._failed: dict[str, float | None] = {}
        """The failed nodes, each with the time at which it got the taint that evicts, if it has that yet."""

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(heartbeats.run(self._client))
            for _ in range(_WORKERS):
                tasks.create_task(self._work())
            try:
                while True:
                    try:
                        await self._follow()
                    except GroveError as error:
                        _log.warning("the watch failed: %s", error)
                        await asyncio.sleep(_RETRY_SECONDS)
            finally:
                self._waiters.clear()

    async def _follow(self) -> None:
        """Watch the pods until a node fails or recovers. The next watch then shows every pod again."""
        listed = (await self._client.request("GET", nodes.PATH))["items"]
        self._nodes = {node["metadata"]["name"] for node in listed}
        self._failed = {n["metadata"]["name"]: nodes.evicting_since(n) for n in listed if nodes.has_failed(n)}
        # The new watch would not report a pod that was deleted in between.
        self._waiters.clear()
        watches = [asyncio.create_task(self._watch_nodes(listed)), asyncio.create_task(self._watch_pods())]
        try:
            await next(asyncio.as_completed(watches))
        finally:
            for watch in watches:
                watch.cancel()
            await asyncio.gather(*watches, return_exceptions=True)

    async def _watch_nodes(self, listed: list[Json]) -> None:
        """Return when a node has failed or recovered since it was `listed`, or a failed node's taint changes."""
        for node in listed:
            await self._answer_controller(node)
        async with aclosing(self._client.watch(nodes.PATH, known=listed, on_error=_raise)) as events:
            async for event in events:
                node, name = event.object, event.object["metadata"]["name"]
                failed = event.type != "DELETED" and nodes.has_failed(node)
                if failed != (name in self._failed):
                    return
                if failed and nodes.evicting_since(node) != self._failed[name]:
                    return
                if event.type == "DELETED":
                    self._nodes.discard(name)
                else:
                    self._nodes.add(name)
                    await self._answer_controller(node)

    async def _answer_controller(self, node: Json) -> None:
        """Report that a node is ready, if it was declared unreachable while this process did not run."""
        if nodes.missed_heartbeats(node):
            path = f"{nodes.PATH}/{node['metadata']['name']}/status"
            patch = _status_patch(node, nodes.reported(node, datetime.now(UTC)))
            with suppress(NotFoundError, ConflictError):
                await self._client.request("PATCH", path, body=patch, content_type=STRATEGIC_PATCH)

    async def _watch_pods(self) -> None:
        async for event in self._client.watch(
            "/api/v1/pods", field_selector="spec.nodeName!=", on_error=_raise
        ):
            self._observe_pod(event.object, event.type == "DELETED")

    def _observe_pod(self, pod: Json, gone: bool) -> None:
        uid = pod["metadata"]["uid"]
        if not gone and pod_status.runs_waiter(pod) and not self._is_leaving(pod):
            if uid not in self._waiter_done and self._start_waiter(pod):
                self._waiting.pop(uid, None)
                return
        else:
            self._waiters.remove(uid)
            self._waiter_done.discard(uid)
        if gone or not self._needs_action(pod):
            self._waiting.pop(uid, None)
            self._deletion_noticed.pop(uid, None)
            return
        if pod["metadata"].get("deletionGracePeriodSeconds") == 0:
            # The API server writes a grace period of 0 and then removes the pod. If it or etcd stops between
            # the two writes, we have to delete the pod again.
            self._schedule(uid, _RETRY_SECONDS)
        elif self._is_leaving(pod) or not pod_status.awaits_start(pod):
            self._due.put_nowait(uid)
        elif uid not in self._waiting:
            self._schedule(uid, self._settings.start_delay)
        self._waiting[uid] = pod

    def _start_waiter(self, pod: Json) -> bool:
        """Run the pod's waiter. Return False if its inputs are invalid, which a worker then reports."""
        try:
            self._waiters.add(pod)
        except UsageError:
            return False
        return True

    def _on_waiter_done(self, pod: Json) -> None:
        uid = pod["metadata"]["uid"]
        self._waiter_done.add(uid)
        self._waiting[uid] = pod
        self._due.put_nowait(uid)

    def _is_leaving(self, pod: Json) -> bool:
        """Return whether the pod is being deleted, or is on a failed node."""
        return "deletionTimestamp" in pod["metadata"] or pod["spec"]["nodeName"] in self._failed

    def _needs_action(self, pod: Json) -> bool:
        metadata = pod["metadata"]
        if "deletionTimestamp" in metadata:
            # A pod that only its finalizers keep needs nothing from a kubelet.
            return bool(metadata.get("deletionGracePeriodSeconds")) or not metadata.get("finalizers")
        return self._is_leaving(pod) or _has_new_status(pod)

    def _schedule(self, uid: str, delay: float) -> None:
        asyncio.get_running_loop().call_later(delay, self._due.put_nowait, uid)

    async def _work(self) -> None:
        while True:
            uid = await self._due.get()
            if (pod := self._waiting.get(uid)) is None:
                continue
            again_in = await self._act(pod)
            if self._waiting.get(uid, pod) is not pod:
                # The pod changed during our write, and needs another action.
                self._due.put_nowait(uid)
            elif again_in is None:
                self._waiting.pop(uid, None)
            else:
                self._schedule(uid, again_in)

    async def _act(self, pod: Json) -> float | None:
        """Make the pod's next write. Return in how many seconds to look at the pod again, or None."""
        now = datetime.now(UTC)
        metadata, node = pod["metadata"], pod["spec"]["nodeName"]
        # Kubernetes' pod garbage collector would remove the pods of a deleted node, but only after a minute.
        is_orphan = node not in self._nodes and pod_status.is_node_lost(pod)
        if is_orphan or metadata.get("deletionGracePeriodSeconds") == 0:
            return await self._delete(pod, gracePeriodSeconds=0)
        if node in self._failed:
            return await self._evict(pod, self._failed[node], now)
        if "deletionTimestamp" in metadata:
            return await self._end(pod, now)
        return await self._report(pod, self._next_status(pod, now)) if _has_new_status(pod) else None

    async def _evict(self, pod: Json, since: float | None, now: datetime) -> float | None:
        """Take the next step for a pod on a failed node. It ends up Terminating, since no kubelet ends it."""
        if pod_status.is_ready(pod):
            return await self._report(pod, pod_status.node_lost(now))
        if since is None or "deletionTimestamp" in pod["metadata"]:
            return None
        if (due := nodes.eviction_time(pod, since)) is None:
            return None
        if due > now.timestamp():
            # Wait in short steps, since the node may recover meanwhile and the pod then has to start.
            return min(due - now.timestamp(), _RETRY_SECONDS)
        if not pod_status.is_disruption_target(pod):
            return await self._report(pod, pod_status.evicted(now))
        return await self._delete(pod)

    async def _end(self, pod: Json, now: datetime) -> float | None:
        """Take the next step for a deleted pod: wait for its containers, report their exit, and remove it."""
        if not pod_status.is_running(pod):
            return await self._delete(pod, gracePeriodSeconds=0)
        noticed = self._deletion_noticed.setdefault(pod["metadata"]["uid"], now.timestamp())
        ending = exits.exit_of(pod, noticed=noticed, default_delay=self._settings.exit_delay)
        if ending.at > now.timestamp():
            return ending.at - now.timestamp()
        return await self._report(pod, pod_status.ended(pod, now, killed=ending.killed))

    def _next_status(self, pod: Json, now: datetime) -> Json:
        if pod_status.is_node_lost(pod):
            return pod_status.reconnected(pod, now)
        if pod_status.has_changed_gates(pod):
            return pod_status.gated(pod, now)
        if not pod_status.awaits_start(pod) and not pod_status.runs_waiter(pod):
            return pod_status.addressed(pod)
        if pod["metadata"]["uid"] in self._waiter_done or not pod_status.waiter_of(pod):
            return pod_status.started(pod, now)
        try:
            inputs_of(pod)
        except UsageError as error:
            return pod_status.initialising(pod, now, error=str(error))
        return pod_status.initialising(pod, now)

    async def _delete(self, pod: Json, **options: int) -> float | None:
        body = {"preconditions": {"uid": pod["metadata"]["uid"]}, **options}
        return await self._write("DELETE", _path(pod), body)

    async def _report(self, pod: Json, status: Json) -> float | None:
        return await self._write("PATCH", f"{_path(pod)}/status", _status_patch(pod, status), STRATEGIC_PATCH)

    async def _write(self, method: str, path: str, body: Json, content_type: str = JSON) -> float | None:
        try:
            await self._client.request(method, path, body=body, content_type=content_type)
        except (NotFoundError, ConflictError):
            # The watch will bring the deletion, or the newer pod.
            pass
        except GroveError as error:
            _log.warning("%s: %s", path, error)
            return _RETRY_SECONDS
        return None


def _raise(error: GroveError) -> None:
    """End a watch at its first failure. The watch's own retries may notice a restarted API server 5 s late."""
    raise error


def _has_new_status(pod: Json) -> bool:
    """Return whether a working node has a new status to report for the pod."""
    return (
        pod_status.awaits_start(pod)
        or pod_status.runs_waiter(pod)
        or pod_status.is_node_lost(pod)
        or pod_status.lacks_address(pod)
        or pod_status.has_changed_gates(pod)
    )


def _status_patch(found: Json, status: Json) -> Json:
    # The resourceVersion keeps us from overwriting a status that someone else has just reported.
    return {"metadata": {"resourceVersion": found["metadata"]["resourceVersion"]}, "status": status}


def _path(pod: Json) -> str:
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


async def _main(state: State) -> None:
    settings, credentials = state.load(), Credentials(state)
    api = Server(settings.url("apiserver"), credentials.trust(), credentials.token("kubelets"))
    configuration = Configuration(host=api.url)
    configuration.ssl_ca_cert = str(credentials.authority)
    api_client = ApiClient(configuration, "Authorization", f"Bearer {api.token}")
    async with AsyncGroveClient(api_client=api_client) as client:
        await log_server.start(client, credentials, settings.ports["kubelets"])
        await Kubelets(client, api, credentials.authority, settings).run()


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    asyncio.run(_main(State(Path(sys.argv[1]))))
