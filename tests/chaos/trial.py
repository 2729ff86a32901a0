"""One seed: a set, a few faults with work done during each, and what must hold after every one."""

import time
from collections import Counter
from random import Random

from harness.waiting import eventually
from harness.workloads import (
    CHILD_KINDS,
    Workloads,
    clique,
    condition,
    group,
    is_ready,
    name_of,
    pod_clique_set,
    uid_of,
)

PATIENCE = 120
_QUIET = 2.5
"""Longer than events and statuses are held back."""
_TAKING = ("/pods/", "/podcliques/", "/podcliquescalinggroups/")


class Trial:
    def __init__(self, seed, cluster, namespace, proxy, operator, standby):
        self.random, self.cluster, self.proxy = Random(seed), cluster, proxy
        self.operator, self.standby = operator, standby
        self.user = Workloads(cluster, namespace)
        self.kept = set()
        """The pods that nobody has a reason to delete."""
        proxy.random = Random(seed)

    def manifest(self):
        entries = clique("front", 2, minAvailable=1), clique("leader"), clique("worker", 2)
        return pod_clique_set(*entries, group("g", "leader", "worker", replicas=2))

    def begin(self):
        self.user.create("pcs", self.manifest())
        self.check()

    def work(self):
        """Nothing here gives the operator a reason to delete anything."""
        user, random = self.user, self.random
        for kind, name in random.sample((("pcs", "app"), ("pcsg", "app-0-g"), ("pclq", "app-0-front")), 2):
            user.scale(kind, name, user.get(kind, name)["spec"]["replicas"] + 1)
        for _, pod in random.sample(sorted(user.pods().items()), 2):
            self.kept.discard(uid_of(pod))
            user.delete("pod", name_of(pod))

    def converged(self):
        eventually(self._is_whole, timeout=PATIENCE)

    def check(self):
        self.converged()
        eventually(self._is_silent(time.monotonic()), timeout=PATIENCE)
        self._is_whole()
        pods = set(map(uid_of, self.user.all("pod")))
        assert self.kept <= pods, "a healthy pod was deleted"
        self.kept = pods
        # A twin would have been deleted too, so this also shows that no index was ever held twice.
        here = f"/namespaces/{self.user.namespace}/"
        taken = [c.path for c in self.proxy.calls if c.method == "DELETE" and here in c.path]
        assert not [path for path in taken if any(kind in path for kind in _TAKING)], taken
        assert self.operator.is_running(), "the operator has exited"

    def end(self):
        self.user.delete("pcs", "app")
        eventually(lambda: not self.user.all("pcs") and not self.children(), timeout=PATIENCE)

    def children(self):
        selector = "app.kubernetes.io/managed-by=grove-operator"
        return [(kind, child) for kind in CHILD_KINDS for child in self.user.all(kind, selector)]

    def _is_whole(self):
        stored = self.user.get("pcs", "app")
        status = stored.get("status", {})
        assert status.get("observedGeneration") == stored["metadata"]["generation"], status
        assert condition(stored, "Available").get("status") == "True", status
        assert "lastErrors" not in status, status
        children = self.children()
        owners = {uid_of(stored), *(uid_of(child) for _, child in children)}
        for kind, child in children:
            references = child["metadata"].get("ownerReferences", ())
            assert any(each["uid"] in owners for each in references), f"{kind}/{name_of(child)} is an orphan"
            assert "deletionTimestamp" not in child["metadata"], f"{kind} is stuck: {child['metadata']}"
        cliques = {name_of(child): child["spec"]["replicas"] for kind, child in children if kind == "pclq"}
        members = sum(2 * child["spec"]["replicas"] for kind, child in children if kind == "pcsg")
        assert len(cliques) == stored["spec"]["replicas"] + members
        pods = [child for kind, child in children if kind == "pod"]
        wanted = Counter(f"{name}-{index}" for name, size in cliques.items() for index in range(size))
        assert Counter(pod["spec"]["hostname"] for pod in pods) == wanted
        assert all(map(is_ready, pods))

    def _is_silent(self, since):
        def is_silent():
            last = self.proxy.calls[-1].at if self.proxy.calls else since
            return time.monotonic() - max(last, since) >= _QUIET

        return is_silent
