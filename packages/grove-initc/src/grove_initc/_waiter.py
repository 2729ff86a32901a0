"""The wait itself, which lists and watches pods, and starts over after any failure."""

import random
import threading
import time
from collections.abc import Callable, Mapping
from urllib.parse import urlsplit

from grove_initc import _logs
from grove_initc._arguments import is_group, members_of
from grove_initc._pods import Cluster, Expired, Pods, ReadError, Unreachable
from grove_initc._readiness import CLIQUE_LABEL, GROUP_LABEL, Tally

_GANG_LABEL = "grove.io/podgang"
_FIRST_RETRY_SECONDS = 0.25
_LAST_RETRY_SECONDS = 15.0


class Waiter:
    """Waits until each PodClique in `needs` has that many Ready pods in `gang`, all at the same moment.

    Before that it waits in the same way for the scaling groups in `needs`, whose replicas may be in any gang.
    One label selector cannot match both.

    `log` gets each log record; by default they go to standard error as JSON lines. Each watch is renewed
    after one to two times `watch_seconds`, and one that has stalled is noticed within three times that.
    """

    def __init__(
        self,
        needs: Mapping[str, int],
        *,
        namespace: str,
        gang: str,
        cluster: Cluster,
        log: Callable[[dict[str, object]], None] = _logs.write,
        watch_seconds: int = 30,
    ) -> None:
        self._needs = dict(needs)
        groups = {key: count for key, count in needs.items() if is_group(key)}
        cliques = {key: count for key, count in needs.items() if not is_group(key)}
        stages = (
            (groups, f"{GROUP_LABEL} in ({','.join(members_of(key)[0] for key in groups)})"),
            # With the cliques in the selector, a waiter gets no events about the other waiting pods.
            (cliques, f"{_GANG_LABEL}={gang},{CLIQUE_LABEL} in ({','.join(cliques)})"),
        )
        self._stages = [
            (part, Pods(cluster, namespace=namespace, selector=selector)) for part, selector in stages if part
        ]
        self._context = {"namespace": namespace, "podGang": gang}
        self._server = cluster.server
        self._has_reached_server = False
        self._sink = log
        self._watch_seconds = watch_seconds
        self._cancelled = threading.Event()
        self._retry_seconds = _FIRST_RETRY_SECONDS
        self._lacking: dict[str, dict[str, int]] = {}

    def run(self) -> bool:
        """Block until the cliques are ready (True) or `cancel` is called (False). Errors are retried."""
        while self._stages:
            if self._cancelled.is_set():
                return False
            try:
                self._follow(*self._stages[0])
            except ReadError as error:
                self._back_off(error)
            else:
                self._stages = self._stages[1:]  # Nothing more is read for it, so success is final.
        self._log("info", "all cliques are ready", needs=self._needs)
        return True

    def cancel(self) -> None:
        """Make `run` return, from any thread: at once, or when a connection attempt under way has ended."""
        self._cancelled.set()
        for _, pods in self._stages:
            pods.close()

    def _follow(self, needs: Mapping[str, int], pods: Pods) -> None:
        """List and watch until no clique lacks pods. Each call lists afresh, since a missed event may be a
        pod's loss.
        """
        tally = Tally(needs)
        version = pods.list(tally.observe)
        self._has_reached_server = True
        if self._settled(tally):
            return
        while True:
            started = time.monotonic()
            seconds = random.randint(self._watch_seconds, 2 * self._watch_seconds)
            for event, pod in pods.watch(version, seconds=seconds):
                version = pod["metadata"]["resourceVersion"]
                if event != "BOOKMARK":
                    tally.observe(pod, gone=event == "DELETED")
                    if self._settled(tally):
                        return
            # If something closes every watch at once, back off rather than open new ones in a tight loop.
            if time.monotonic() - started < self._watch_seconds / 10:
                raise ReadError("the watch was closed early")
            self._retry_seconds = _FIRST_RETRY_SECONDS

    def _settled(self, tally: Tally) -> bool:
        lacking = tally.lacking()
        if lacking and lacking != self._lacking:
            whom = ", ".join(f"{name} ({n['ready']} of {n['needed']} ready)" for name, n in lacking.items())
            self._log("info", f"waiting for {whom}", waitingFor=lacking)
        self._lacking = lacking
        return not lacking

    def _back_off(self, error: ReadError) -> None:
        if self._cancelled.is_set():
            return
        # Thousands of waiters lose the same API server at the same moment; they must not return together.
        delay = round(self._retry_seconds * random.uniform(0.5, 1.5), 2)
        self._retry_seconds = min(2 * self._retry_seconds, _LAST_RETRY_SECONDS)
        if isinstance(error, Expired):
            self._log("info", "the watch has expired; listing pods again", retrySeconds=delay)
        else:
            # After a first answer, a failure to connect is an outage of the server, and no fault of the pod's.
            is_cut_off = isinstance(error, Unreachable) and not self._has_reached_server
            remedy = {"remedy": _network_remedy(self._server)} if is_cut_off else {}
            self._log("error", "cannot read pods; retrying", error=str(error), **remedy, retrySeconds=delay)
        self._cancelled.wait(delay)

    def _log(self, level: str, message: str, **fields: object) -> None:
        self._sink(_logs.record(level, message, **self._context, **fields))


def _network_remedy(server: str) -> str:
    """Say how to give an init container a way to the API server."""
    url = urlsplit(server)
    prefix = 128 if ":" in (url.hostname or "") else 32
    return (
        "if this lasts, init containers have no way to the API server. A service mesh does that until its proxy "
        "starts: run the proxy as a native sidecar, or give the clique the annotation "
        f"traffic.sidecar.istio.io/excludeOutboundIPRanges: {url.hostname}/{prefix} (Istio) or "
        f"config.linkerd.io/skip-outbound-ports: '{url.port or 443}' (Linkerd). "
        "Without a mesh, allow egress to the API server in the namespace's NetworkPolicies"
    )
