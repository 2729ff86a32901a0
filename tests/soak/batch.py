"""Plain batch pods, which fill whatever room the sets leave. A few are always queued for more."""

import time
from contextlib import suppress
from itertools import count

from grovectl.sandbox.exits import EXIT_DELAY
from harness.cluster import Refused
from harness.workloads import is_active, uid_of
from soak.judge.objects import GPU, gpus_in, label
from soak.tenants import QUOTAS

NAMESPACE = "batch"
_QUEUED = (1, 1, 1, 2, 4)
"""The GPUs of each pod in the queue."""
_SECONDS = (15, 60)


class Batch:
    def __init__(self, cluster, recorder, random):
        self._cluster, self._recorder, self._random = cluster, recorder, random
        self.is_open = False
        """While it is closed, no pod is submitted and all are deleted."""
        self._ends_at, self._numbers = {}, count()

    def step(self):
        pods = [pod for pod in self._recorder.all("Pod") if label(pod, "app") == "batch"]
        for pod in (pod for pod in pods if "deletionTimestamp" not in pod["metadata"]):
            ends_at = self._ends_at.setdefault(uid_of(pod), time.time() + self._random.uniform(*_SECONDS))
            if not self.is_open or not is_active(pod) or ends_at < time.time():
                self._recorder.note("deleted", uid=uid_of(pod))
                self._send("DELETE", "/api/v1/namespaces/{namespace}/pods/{name}".format_map(pod["metadata"]))
        queued = [gpus_in(pod["spec"]) for pod in pods if is_active(pod) and "nodeName" not in pod["spec"]]
        for gpus in _QUEUED if self.is_open else ():
            if gpus in queued:
                queued.remove(gpus)
            else:
                self._submit(gpus)

    def _submit(self, gpus):
        """A few use up a team's quota, and a few are important enough for kube-scheduler to preempt for them."""
        random = self._random
        namespace = random.choice([*QUOTAS]) if random.random() < 0.06 else NAMESPACE
        metadata = {"name": f"job-{next(self._numbers)}", "labels": {"app": "batch"}}
        spec = {
            "priorityClassName": "medium" if random.random() < 0.08 else "low",
            "containers": [{"name": "job", "image": "job:1", "resources": {"limits": {GPU: str(gpus)}}}],
        }
        pod = {"metadata": metadata | {"annotations": {EXIT_DELAY: "1s"}}, "spec": spec}
        self._send("POST", f"/api/v1/namespaces/{namespace}/pods", pod)

    def _send(self, *request):
        with suppress(Refused):  # The next step tries again.
            self._cluster.request(*request)
