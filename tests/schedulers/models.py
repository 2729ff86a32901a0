"""The set that these tests run: two frontend pods, and a group of a leader and a worker with a GPU each."""

import socket

from harness.gangs import GPU, Gangs
from harness.third_party import Tenant
from harness.waiting import eventually
from harness.workloads import clique, group, uid_of


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class User(Gangs, Tenant):
    """Has a queue of its namespace's name under each scheduler. Under Kueue, its LocalQueue is `queue`."""

    scheduler = ""

    def kai_queue(self, name, limit=-1, **spec):
        unlimited = {"quota": -1, "limit": -1, "overQuotaWeight": 1}
        resources = {"cpu": unlimited, "memory": unlimited, "gpu": unlimited | {"limit": limit}}
        self.add("kai-queue", name, spec={"resources": resources, **spec})

    def set_volcano_queue(self, state):
        """Stand in for Volcano's queue controller."""
        self.patch("queue", f"{self.namespace}/status", {"status": {"state": state}})

    def role(self, name, replicas=1, *, gpus=1, image="server:1", priority=None, **spec):
        limits = {"cpu": "100m"} | ({GPU: str(gpus)} if gpus else {})
        pod = {"schedulerName": self.scheduler} | ({"priorityClassName": priority} if priority else {})
        return clique(
            name, replicas, container={"image": image, "resources": {"limits": limits}}, pod=pod, **spec
        )

    def model(self, image="server:1", **fields):
        members = (self.role(name, image=image) for name in ("leader", "worker"))
        return self.role("front", 2, gpus=0), *members, group("g", "leader", "worker", **fields)

    def start(self, name, *entries, labels=None, **template):
        queue = {"kai.scheduler/queue": self.namespace, "scheduling.grove.io/volcano-queue": self.namespace}
        in_kueue = {"labels": {"kueue.x-k8s.io/queue-name": "queue", **(labels or {})}}
        metadata = in_kueue if self.scheduler == "kueue" else {"annotations": queue}
        self.submit(name, *entries, metadata=metadata, **template)

    def serves(self, count):
        """Wait until so many pods of `app` are Ready and its status says so, and return the frontends' UIDs."""
        self.runs("app", count)
        self.settled()
        eventually(lambda: any("lastScheduled" in gang.get("status", {}) for gang in self.all("pg")))
        return self.frontends()

    def frontends(self):
        return set(map(uid_of, self.members("app-0-front")))

    def bound(self, prefix):
        return [pod for pod in self.members(prefix) if "nodeName" in pod["spec"]]

    def let_the_scheduler_act(self):
        """Return once a later set has been placed, so the scheduler has seen everything before it."""
        self.start("later", self.role("a", gpus=0))
        self.runs("later", 1)
        self.remove("later")
