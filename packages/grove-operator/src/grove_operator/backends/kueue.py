"""The quota back end for Kueue v0.15 or newer.

Kueue's own pod integration deletes a whole group of pods as soon as it counts one more than the Workload has, which a
replacement beside a terminating pod already is. So the pods name Grove as their suspending parent, and Grove does for
them what Kueue's job framework does for a Job. Kueue then gives them no finalizer, and never deletes them.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce

from grove_api import kinds, labels
from grove_api.configuration import KUEUE
from grove_operator.backends.quota import Packing, PodSet, Priority, QuotaBackend
from grove_operator.backends.topologies import Topologies
from grove_operator.runtime.json_types import Json

PREFIX = "kueue.x-k8s.io/"
MANAGED = PREFIX + "managed"
"""The label, and the finalizer, of a pod that Kueue's pod integration manages."""
GROUP_NAME = PREFIX + "pod-group-name"
ROLE = PREFIX + "role-hash"
"""The annotation that names a pod's pod set."""
IS_GROUP = PREFIX + "is-group-workload"
ADMISSION_GATE = PREFIX + "admission"
TOPOLOGY_GATE = PREFIX + "topology"


class Kueue(QuotaBackend):
    name = KUEUE
    workloads = kinds.KUEUE_WORKLOAD
    queues = kinds.KUEUE_QUEUE
    flavors = kinds.KUEUE_FLAVOR
    priority_classes = kinds.KUEUE_PRIORITY_CLASS
    topologies = Topologies(kinds.KUEUE_TOPOLOGY, "Kueue")
    queue_label = labels.QUEUE_NAME
    priority_label = PREFIX + "priority-class"

    def workload(self, queue: str, pod_sets: Sequence[PodSet], priority: Priority | None) -> Json:
        entries = [
            {"name": each.name, "count": each.size, "template": {"spec": each.pod_spec}}
            | _request(each.packing)
            for each in pod_sets
        ]
        spec = {"queueName": queue, "podSets": entries} | (
            _priority(priority) if priority else {"priority": 0}
        )
        return {"annotations": {IS_GROUP: "true"}, "spec": spec}

    def priority_patch(self, workload: Json, priority: Priority) -> Json | None:
        stored = workload["spec"].get("priorityClassRef") or {}
        can_change = stored.get("kind") == priority.resource.kind == self.priority_classes.kind
        return {"spec": _priority(priority)} if can_change and stored["name"] != priority.name else None

    def flavors_of(self, workload: Json, pod_set: str) -> list[str]:
        return sorted(set((_assignment(workload, pod_set).get("flavors") or {}).values()))

    def pod(self, manifest: Json, queue: str) -> Json:
        annotations = {PREFIX + "pod-suspending-parent": "grove"}
        return _updated(manifest, {"labels": {labels.QUEUE_NAME: queue}, "annotations": annotations})

    def admitted_pod(
        self, manifest: Json, name: str, pod_set: str, workload: Json, flavors: Sequence[Json]
    ) -> Json:
        pod_sets = workload["spec"]["podSets"]
        annotations = {
            ROLE: pod_set,
            PREFIX + "workload": name,
            PREFIX + "pod-group-total-count": str(sum(each["count"] for each in pod_sets)),
            PREFIX + "pod-group-serving": "true",
        }
        if _assignment(workload, pod_set).get("topologyAssignment"):
            # Kueue lifts this gate, after it has given the pod a node selector.
            gates = [*(manifest["spec"].get("schedulingGates") or ()), {"name": TOPOLOGY_GATE}]
            manifest = manifest | {"spec": manifest["spec"] | {"schedulingGates": gates}}
            annotations |= _topology_annotations(next(each for each in pod_sets if each["name"] == pod_set))
        own_labels = {GROUP_NAME: name, PREFIX + "prebuilt-workload-name": name, PREFIX + "podset": pod_set}
        checks = workload["status"].get("admissionChecks") or ()
        updates: tuple[Json, ...] = (
            {"labels": own_labels, "annotations": annotations},
            *(
                {"nodeSelector": each.get("nodeLabels"), "tolerations": each.get("tolerations")}
                for each in flavors
            ),
            *(
                each
                for check in checks
                for each in check.get("podSetUpdates") or ()
                if each["name"] == pod_set
            ),
        )
        return reduce(_updated, updates, manifest)

    def gates_to_lift(self, workload: Json, pod_set: str, gates: Sequence[str]) -> list[str]:
        # Kueue's webhook gives both of its gates to every pod that names a suspending parent.
        has_nodes = bool(_assignment(workload, pod_set).get("topologyAssignment"))
        return [gate for gate in gates if gate == ADMISSION_GATE or (gate == TOPOLOGY_GATE and not has_nodes)]

    def release_patch(
        self,
        workload: Json,
        remaining: Mapping[str, int],
        domains_in_use: Callable[[str, tuple[str, ...]], list[str] | None],
    ) -> Json | None:
        counts = {each["name"]: each["count"] for each in workload["spec"]["podSets"]}
        reclaimable = {
            each["name"]: each["count"] for each in workload["status"].get("reclaimablePods") or ()
        }
        reclaimable |= {name: counts[name] - left for name, left in remaining.items()}
        patch: Json = {
            "reclaimablePods": [{"name": name, "count": n} for name, n in sorted(reclaimable.items())]
        }
        # Reclaimable pods give back their quota, but Kueue would go on counting them on their nodes.
        assignments = [dict(each) for each in workload["status"]["admission"]["podSetAssignments"]]
        for each in assignments:
            if each["name"] in remaining and (stored := each.pop("topologyAssignment", None)):
                patch["admission"] = {"podSetAssignments": assignments}
                if left := remaining[each["name"]]:
                    used = domains_in_use(each["name"], tuple(stored["levels"]))
                    if used is None:
                        return None
                    each["topologyAssignment"] = _narrowed(stored, used, left)
        return {"status": patch}

    def ready_patch(self, workload: Json, at: str) -> Json:
        others = [each for each in workload["status"].get("conditions") or () if each["type"] != "PodsReady"]
        ready = {
            "type": "PodsReady",
            "status": "True",
            "reason": "Started",
            "message": "Its roles have had their minimum ready",
            "lastTransitionTime": at,
        }
        return {"status": {"conditions": [*others, ready]}}


def _priority(priority: Priority) -> Json:
    reference = {"group": priority.resource.group, "kind": priority.resource.kind, "name": priority.name}
    return {"priorityClassRef": reference, "priority": priority.value}


def _request(packing: Packing | None) -> Json:
    if packing is None:
        return {}
    request = {"required" if packing.is_required else "preferred": packing.key}
    return {
        "topologyRequest": request
        | ({"podSetGroupName": packing.together_with} if packing.together_with else {})
    }


def _topology_annotations(pod_set: Json) -> dict[str, str]:
    """Returns the annotations by which Kueue knows that it has chosen the nodes of a pod set's pods."""
    request = pod_set.get("topologyRequest") or {}
    found = {
        f"{PREFIX}podset-{side}-topology": request[side]
        for side in ("required", "preferred")
        if side in request
    }
    if found and "podSetGroupName" in request:
        found[PREFIX + "podset-group-name"] = request["podSetGroupName"]
    return found or {PREFIX + "podset-unconstrained-topology": "true"}


def _assignment(workload: Json, pod_set: str) -> Json:
    assignments = (workload["status"].get("admission") or {}).get("podSetAssignments") or ()
    return next((each for each in assignments if each["name"] == pod_set), {})


def _updated(manifest: Json, update: Json) -> Json:
    """Returns a pod's manifest with the labels, annotations, node selector and tolerations of an update added."""
    metadata, spec = dict(manifest["metadata"]), dict(manifest["spec"])
    for holder, key in (metadata, "labels"), (metadata, "annotations"), (spec, "nodeSelector"):
        if update.get(key):
            holder[key] = (holder.get(key) or {}) | update[key]
    own = spec.get("tolerations") or []
    if more := [each for each in update.get("tolerations") or () if each not in own]:
        spec["tolerations"] = own + more
    return manifest | {"metadata": metadata, "spec": spec}


def _narrowed(assignment: Json, used: Sequence[str], size: int) -> Json:
    """Returns a topology assignment for only `size` of its pods, which keeps the domains that are `used`."""
    assigned = Counter(_domains(assignment))
    kept = assigned & Counter(tuple(domain.split("/")) for domain in used)
    counts = sorted(Counter([*kept.elements(), *(assigned - kept).elements()][:size]).items())
    levels = zip(*(values for values, _ in counts), strict=True)
    only = {
        "domainCount": len(counts),
        "valuesPerLevel": [{"individual": {"roots": list(values)}} for values in levels],
        "podCounts": {"individual": [count for _, count in counts]},
    }
    return {"levels": assignment["levels"], "slices": [only]}


def _domains(assignment: Json) -> Iterator[tuple[str, ...]]:
    """Yields the label values of each pod's domain. Kueue stores a value once if it is the same in a whole slice."""

    def value(level: Json, index: int) -> str:
        if own := level.get("individual"):
            return str(own.get("prefix", "") + own["roots"][index] + own.get("suffix", ""))
        return str(level["universal"])

    for part in assignment["slices"]:
        counts = part["podCounts"].get("individual") or [part["podCounts"]["universal"]] * part["domainCount"]
        for index, count in enumerate(counts):
            yield from [tuple(value(level, index) for level in part["valuesPerLevel"])] * count
