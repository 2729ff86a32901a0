"""The cluster as it was stored at one moment of a history, and what each change did to it."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from soak.judge.objects import GPU, Pod, is_terminating, is_usable, label
from soak.judge.roles import roles_of

LAG = 3.0
"""For this much working time, the operator may still act on what was stored before a change."""
BIND_TIMEOUT = 30.0
"""The operator's default."""
TENANTS = "team-"
"""Only the sets in namespaces with this prefix are judged."""


class Change(NamedTuple):
    kind: str
    old: object
    """A `Pod`, or the JSON of any other kind. None if the object is new."""
    new: object
    """A pod that is gone is deleted and has ended. Any other object that is gone is None."""
    set_key: str
    """The set that it belongs to, as `namespace/name`, or empty."""
    roles_before: dict
    cause: str
    """If it took something away: `grove`, `eviction` for a drain, or `failure`. Otherwise empty."""


class State:
    def __init__(self, history=None):
        self.history = history
        self.now = self.working = 0.0
        self.pods, self.nodes, self.quotas = {}, {}, {}
        self.sets = {}
        self.roles = defaultdict(dict)
        """By the set's key, its roles by their key."""
        self.parts = defaultdict(lambda: defaultdict(dict))
        """By the set's key and a kind, the objects by their name."""
        self._pods_by_clique = defaultdict(dict)
        self._versions = defaultdict(list)

    def set_time(self, now):
        self.now, self.working = now, self.history.working_time(now)

    def apply(self, change, found):
        kind, metadata = found["kind"], found["metadata"]
        namespace, name = metadata.get("namespace", ""), metadata["name"]
        set_name = name if kind == "PodCliqueSet" else label(found, "app.kubernetes.io/part-of")
        key = f"{namespace}/{set_name}" if set_name and namespace.startswith(TENANTS) else ""
        before = self.roles[key] if key else {}
        if kind == "Pod":
            old, new = self._store_pod(change, found)
        else:
            tables = {"Node": (self.nodes, name), "ResourceQuota": (self.quotas, namespace)}
            tables["PodCliqueSet"] = self.sets if key else {}, key
            table, place = tables.get(kind) or (self.parts[key][kind], name)
            old, new = table.pop(place, None), None if change == "DELETED" else found
            table.update({place: new} if new else {})
        if key and kind == "PodCliqueSet" and new and not (old and old["spec"] == new["spec"]):
            self._versions[key].append((self.working, new))
        if key and kind in ("Pod", "PodClique", "PodCliqueScalingGroup"):
            self.roles[key] = self._read_roles(key)
        return Change(kind, old, new, key, before, self._cause(kind, old, new, key) if self.history else "")

    def recent_specs(self, key, seconds=LAG):
        """Returns each version of the set that was stored at some time in the last `seconds` of working time."""
        versions = self._versions[key]
        ends = [*(since for since, _ in versions[1:]), float("inf")]
        return [
            pcs for (_, pcs), until in zip(versions, ends, strict=False) if until >= self.working - seconds
        ]

    def live_sets(self):
        """Returns the key, object and roles of each set that is not being deleted or restored."""
        return [
            (key, pcs, list(self.roles[key].values()))
            for key, pcs in self.sets.items()
            if not is_terminating(pcs) and not self.is_set_deleted(key)
        ]

    def is_set_deleted(self, key):
        return bool(self.history) and self.history.is_noted("set deleted", self.now, self.now, set=key)

    def free_gpus(self, node):
        held = sum(pod.gpus for pod in self.pods.values() if pod.node == node and pod.holds_gpus)
        return int(self.nodes[node]["status"]["allocatable"][GPU]) - held

    def being_rolled_back(self, set_key, gang_name):
        """Returns the names of the pods in the placement that a gang is rolling back, if it is."""
        placement = self.parts[set_key]["PodGang"].get(gang_name, {}).get("status", {}).get("placement", {})
        return placement.get("pods", ()) if placement.get("phase") == "RollingBack" else ()

    def lacks_quota(self, namespace, cliques):
        """Says whether the namespace's quota is too full for the pods that these cliques are missing."""
        status = self.quotas.get(namespace, {}).get("status", {})
        hard, used = (int(status.get(key, {}).get(f"requests.{GPU}", 0)) for key in ("hard", "used"))
        return (
            bool(hard)
            and sum(max(0, each.size - len(each.pods)) * each.gpus for each in cliques) > hard - used
        )

    def fill(self):
        """Returns the share of the usable nodes' GPUs that pods hold."""
        usable = [name for name, node in self.nodes.items() if is_usable(node)]
        total = sum(int(self.nodes[name]["status"]["allocatable"][GPU]) for name in usable)
        return 1 - sum(map(self.free_gpus, usable)) / max(total, 1)

    def _store_pod(self, change, found):
        new = Pod.read(found)
        old, same_clique = self.pods.pop(new.uid, None), self._pods_by_clique[new.namespace, new.clique]
        if change == "DELETED":
            same_clique.pop(new.uid, None)
            return old, replace(new, is_deleted=True, has_ended=True)
        self.pods[new.uid] = same_clique[new.uid] = new
        return old, new

    def _read_roles(self, key):
        namespace, parts = key.partition("/")[0], self.parts[key]
        return roles_of(
            key,
            parts["PodCliqueScalingGroup"].values(),
            parts["PodClique"].values(),
            lambda clique: self._pods_by_clique[namespace, clique].values(),
        )

    def _cause(self, kind, old, new, key):
        """A delete is Grove's unless the run or Kubernetes is known to have made it."""
        if old is None:
            return ""
        if kind == "Pod":
            if old.is_active and new.is_deleted:
                return self._deleter(new, key)
            has_failed = new.has_ended or new.restarts > old.restarts or old.is_ready > new.is_ready
            return "failure" if old.is_active and has_failed else ""
        if kind in ("PodClique", "PodCliqueScalingGroup") and not is_terminating(old):
            is_deleted = new is None or is_terminating(new)
            return ("failure" if self.is_set_deleted(key) else "grove") if is_deleted else ""
        return ""

    def _deleter(self, pod, key):
        if self.history.has_deleted(pod.uid, self.now):
            return "failure"
        # An eviction marks the pod first. Without the mark it came after someone else's delete.
        if pod.uid in self.history.evicted_since and pod.disruption.get("reason") == "EvictionByEvictionAPI":
            return "eviction"
        by_kubernetes = pod.disruption.get("reason") in ("DeletionByTaintManager", "DeletionByPodGC")
        by_scheduler = pod.disruption.get("message", "").startswith("default-scheduler: preempting")
        return "failure" if by_kubernetes or by_scheduler or self.is_set_deleted(key) else "grove"
