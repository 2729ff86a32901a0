"""Writes short histories of one set with a standalone clique `server` on one node of 4 GPUs."""

from copy import deepcopy
from itertools import count

from harness.workloads import clique, pod_clique_set
from soak.judge import judge
from soak.judge.history import History
from soak.judge.objects import GANG, GPU

CLIQUE, MEMBER = "app-0-server", "app-0-g-0-w"
_LABELS = {"app.kubernetes.io/part-of": "app", "grove.io/podcliqueset-replica-index": "0"}
_AVAILABLE = [{"type": "Available", "status": "True"}]


def _pod_spec(image):
    return {"containers": [{"name": "main", "image": image, "resources": {"limits": {GPU: "1"}}}]}


class Story:
    """It begins with four Ready pods, `a` to `d`, of which `minimum` are needed."""

    def __init__(self, minimum=1, *, are_bound=True):
        self.now, self._lines, self._objects, self._versions = 0.0, [], {}, count(1)
        entry = clique("server", 4, pod=_pod_spec("v1"), minAvailable=minimum)
        spec = pod_clique_set(entry, terminationDelay="20s")["spec"]
        self.note("began")
        self.add_node("node", 4)
        status = {
            "availableReplicas": 1,
            "updatedReplicas": 1,
            "observedGeneration": 1,
            "conditions": _AVAILABLE,
        }
        self._add("PodCliqueSet", "app", {"generation": 1}, spec=spec, status=status)
        status = {"replicas": 4, "readyReplicas": 4, "scheduledReplicas": 4}
        self._add("PodClique", CLIQUE, {"labels": _LABELS}, spec=deepcopy(entry["spec"]), status=status)
        for name in "abcd":
            self.add_pod(name, is_bound=are_bound)

    def faults(self, rule):
        """Ends the story, and returns what the rule says of it."""
        self.note("calmed")
        self.note("ended")
        return [
            f"{each.subject} {each.message}"
            for each in judge(History(self._lines)).faults
            if each.rule == rule
        ]

    def note(self, kind, **fields):
        self._lines.append({"at": self.now, "note": kind, **fields})

    def wait(self, seconds):
        self.now += seconds

    def add_pod(self, name, *, image="v1", is_bound=True, is_plain=False, priority=0):
        own = {"labels": _LABELS | {"grove.io/podclique": CLIQUE}, "ownerReferences": [{"uid": CLIQUE}]}
        spec = _pod_spec(image) | {"priority": priority}
        self._add("Pod", name, {} if is_plain else own, spec=spec, status={"phase": "Pending"})
        if is_bound:
            self.bind(name)

    def add_group_replica(self, pod, member=MEMBER):
        """Adds the group `app-0-g` if it is missing, and a replica of one member with one pod that has no node."""
        if "app-0-g" not in self._objects:
            spec = {"replicas": 1, "minAvailable": 1, "cliqueNames": ["w"]}
            self._add("PodCliqueScalingGroup", "app-0-g", {"labels": _LABELS}, spec=spec, status={})
        own = {"labels": _LABELS | {"grove.io/podcliquescalinggroup": "app-0-g"}}
        spec = {"replicas": 1, "minAvailable": 1, "podSpec": _pod_spec("v1")}
        self._add("PodClique", member, own, spec=spec, status={})
        own = {"labels": _LABELS | {"grove.io/podclique": member}}
        self._add("Pod", pod, own, spec=_pod_spec("v1"), status={"phase": "Pending"})

    def add_node(self, name, gpus):
        ready = [{"type": "Ready", "status": "True"}]
        self._add("Node", name, spec={}, status={"conditions": ready, "allocatable": {GPU: str(gpus)}})

    def add_gang(self, name, pod, status):
        self._add("PodGang", name, {"labels": _LABELS}, spec={}, status=status)
        self.change(pod, lambda found: found["metadata"]["labels"].update({GANG: name}))

    def bind(self, name):
        self.change(name, lambda pod: pod["spec"].update(nodeName="node"))
        self.set_ready(name, is_ready=True)

    def set_ready(self, name, *, is_ready):
        status = {"phase": "Running", "conditions": [{"type": "Ready", "status": str(is_ready)}]}
        self.change(name, lambda pod: pod.update(status=status))

    def edit(self, *, image="v1", strategy=None, **fields):
        """`fields` go into the clique's entry."""

        def change(pcs):
            (entry,) = pcs["spec"]["template"]["cliques"]
            entry["spec"]["podSpec"] = _pod_spec(image)
            entry.update(fields)
            pcs["spec"]["updateStrategy"] = strategy or {}

        self.change("app", change)

    def create_set_again(self):
        found = self._objects["app"]
        self._record("DELETED", found)
        self._record("ADDED", found)

    def resize(self, replicas):
        self.change(CLIQUE, lambda found: found["spec"].update(replicas=replicas))

    def delete(self, *names):
        for name in names:
            self._record("DELETED", self._objects.pop(name))

    def evict(self, name, *, sent_ago=0):
        mark = {"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"}
        self.change(name, lambda pod: pod["status"]["conditions"].append(mark))
        self.delete(name)
        self.note("evicted", uid=name, since=self.now - sent_ago)

    def change(self, name, change):
        change(self._objects[name])
        self._record("MODIFIED", self._objects[name])

    def _add(self, kind, name, metadata=None, **fields):
        metadata = {"name": name, "namespace": "team-a", "uid": name, **(metadata or {})}
        self._objects[name] = {"kind": kind, "metadata": metadata, **fields}
        self._record("ADDED", self._objects[name])

    def _record(self, change, found):
        found["metadata"]["resourceVersion"] = str(next(self._versions))
        self._lines.append({"at": self.now, "type": change, "object": deepcopy(found)})
