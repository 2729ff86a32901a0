"""Plays the model servers, which take seconds to load, fail probes and crash, and the kubelets that reject pods.

The sandbox's kubelets start and end the pods. They leave alone any status that is reported in between.
"""

import time
from contextlib import suppress
from datetime import UTC, datetime
from random import Random

from grovectl.sandbox import pod_status
from grovectl.sandbox.api import STRATEGIC_PATCH
from harness.cluster import Refused
from harness.workloads import image_of, is_active, uid_of, version_of
from soak.judge.objects import BROKEN

_LOAD_SECONDS = (2, 7)


class Engines:
    def __init__(self, cluster, recorder, seed):
        self._cluster, self._recorder, self._seed = cluster, recorder, seed
        self.rejecting = set()
        """The nodes whose kubelets reject every new pod."""
        self.unready, self.crashing = set(), set()
        """The UIDs of the pods that fail their probe, and of those whose container keeps exiting."""
        self._ready_at = {}

    def step(self):
        now = datetime.now(UTC)
        for pod in self._recorder.all("Pod"):
            if is_active(pod) and "nodeName" in pod["spec"] and (status := self._next_status(pod, now)):
                path = "/api/v1/namespaces/{namespace}/pods/{name}/status".format_map(pod["metadata"])
                patch = {"metadata": {"resourceVersion": str(version_of(pod))}, "status": status}
                with suppress(Refused):  # The next step tries again.
                    self._cluster.request("PATCH", path, patch, STRATEGIC_PATCH)

    def _next_status(self, pod, now):
        uid, status = uid_of(pod), pod["status"]
        if pod_status.awaits_start(pod) and pod["spec"]["nodeName"] in self.rejecting:
            return {"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": "no healthy devices"}
        if status["phase"] != "Running" or "never-ready" not in image_of(pod) or pod_status.is_node_lost(pod):
            return None
        if pod_status.is_crashing(pod) != (uid in self.crashing):
            return (pod_status.crashing if uid in self.crashing else pod_status.restarted)(pod, now)
        (container,) = status["containerStatuses"]
        if "running" not in container["state"]:
            return None
        load = Random(f"{self._seed} {pod['spec']['hostname']}").uniform(*_LOAD_SECONDS)
        has_loaded = (
            self._ready_at.setdefault((uid, container["restartCount"]), time.time() + load) <= time.time()
        )
        is_ready = (
            has_loaded and uid not in self.unready and not any(word in image_of(pod) for word in BROKEN)
        )
        if is_ready == container["ready"]:
            return None
        return pod_status.reconnected(
            pod | {"status": status | {"containerStatuses": [container | {"ready": is_ready}]}}, now
        )
