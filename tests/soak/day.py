"""What the events of one run share: the cluster, the simulated pods, and ways to act that outlast an outage."""

import threading
import time
from contextlib import contextmanager
from itertools import count

from harness.cluster import Refused
from harness.waiting import eventually
from harness.workloads import is_active, name_of, uid_of
from soak.judge.objects import label
from soak.judge.state import TENANTS

_TRANSIENT = (0, 429, 500, 503, 504)
_TIMEOUT_SECONDS = 120


class Day:
    def __init__(self, cluster, recorder, engines, manifests):
        self.cluster, self.recorder, self.engines = cluster, recorder, engines
        self.manifests = {"{namespace}/{name}".format_map(each["metadata"]): each for each in manifests}
        """By `namespace/name`, each set as it was first applied."""
        self.traffic = {"chat": 3, "embed": 4}
        self.numbers = count(1)
        """For image tags and names that have not been used."""
        self.is_over = threading.Event()
        self._busy, self._lock = set(), threading.Lock()

    def wait(self, seconds):
        """Lets an event last that long, or until the events stop."""
        self.is_over.wait(seconds)

    def request(self, method, path, body=None, *, allowed=()):
        """Sends the request until the API server answers. Returns None for a refusal whose status is `allowed`."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while True:
            try:
                return self.cluster.request(method, path, body)
            except Refused as error:
                if error.status in allowed:
                    return None
                # An API server that is starting refuses what it later allows, and does not know its CRDs yet.
                if time.monotonic() > deadline or (error.status not in _TRANSIENT and self._is_ready()):
                    raise
            time.sleep(0.2)

    def edit(self, key, change):
        """Applies `change` to the stored set, unless that is being recreated just now."""

        def attempt():
            if (pcs := self.request("GET", self.path(key), allowed=(404,))) is None:
                return True
            change(pcs)
            return self.request("PUT", self.path(key), pcs, allowed=(404, 409)) is not None

        while not attempt():
            pass

    def path(self, key, plural="podcliquesets"):
        return "/apis/grove.io/v1alpha1/namespaces/{}/{plural}/{}".format(*key.split("/"), plural=plural)

    def running_pods(self):
        """Returns the sets' running pods, in an order that does not depend on their random names."""
        pods = [
            pod
            for pod in self.recorder.all("Pod")
            if pod["metadata"]["namespace"].startswith(TENANTS)
            and label(pod, "grove.io/podclique")
            and is_active(pod)
            and pod["status"]["phase"] == "Running"
        ]
        return sorted(pods, key=lambda pod: pod["spec"]["hostname"])

    def delete_pod(self, pod):
        self.recorder.note("deleted", uid=uid_of(pod))
        self.request("DELETE", pod_path(pod), allowed=(404,))

    @contextmanager
    def noting(self, kind, **fields):
        """Notes for the judge how long the block took."""
        since = time.time()
        try:
            yield
        finally:
            self.recorder.note(kind, since=since, **fields)

    @contextmanager
    def one_node(self, random):
        """Chooses a node that no other event is using."""
        with self._lock:
            name = random.choice(sorted({*map(name_of, self.recorder.all("Node"))} - self._busy))
            self._busy.add(name)
        yield name
        if self.request("GET", f"/api/v1/nodes/{name}", allowed=(404,)):
            self._busy.discard(name)

    def until(self, holds):
        return eventually(holds, timeout=_TIMEOUT_SECONDS)

    def _is_ready(self):
        return self.cluster.sandbox.ready("apiserver")


def pod_path(pod):
    return "/api/v1/namespaces/{namespace}/pods/{name}".format_map(pod["metadata"])
