"""Which pods count as ready, and which cliques still lack some."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from grove_initc._arguments import is_group, members_of

CLIQUE_LABEL = "grove.io/podclique"
GROUP_LABEL = "grove.io/podcliquescalinggroup"
_REPLICA_READY = "grove.io/replica-ready"
_REPLICA_LABEL = "grove.io/podcliquescalinggroup-replica-index"


class Tally:
    """Counts the ready pods of each clique. It keeps only the name of each ready pod."""

    def __init__(self, needs: Mapping[str, int]) -> None:
        self._needs = needs
        self._clique_of: dict[str, str] = {}
        self._ready: Counter[str] = Counter()
        self._replicas: set[str] = set()
        """The group replica indices that have been seen."""

    def observe(self, pod: Mapping[str, Any], *, gone: bool = False) -> None:
        """Update the counts with the latest state of a pod."""
        metadata = pod["metadata"]
        if (counted := self._clique_of.pop(metadata["name"], None)) is not None:
            self._ready[counted] -= 1
        # Go by the label, because one clique's name can be a prefix of another's.
        labels = metadata.get("labels", {})
        if (clique := labels.get(CLIQUE_LABEL)) and not gone and _is_ready(pod):
            self._clique_of[metadata["name"]] = clique
            self._ready[clique] += 1
            self._replicas.add(labels.get(_REPLICA_LABEL, ""))

    def lacking(self) -> dict[str, dict[str, int]]:
        """Return the `ready` and `needed` counts of each clique that lacks pods and each group that lacks replicas."""
        return {
            key: {"ready": ready, "needed": needed}
            for key, needed in self._needs.items()
            if (ready := self._ready_replicas(key) if is_group(key) else self._ready[key]) < needed
        }

    def _ready_replicas(self, key: str) -> int:
        group, members = members_of(key)
        return sum(
            all(self._ready[f"{group}-{index}-{member}"] >= pods for member, pods in members.items())
            for index in self._replicas
        )


def _is_ready(pod: Mapping[str, Any]) -> bool:
    status = pod.get("status", {})
    # The Ready condition can stay True while a pod terminates, or after its node is lost.
    if pod["metadata"].get("deletionTimestamp") or status.get("phase") in ("Failed", "Succeeded"):
        return False
    conditions = {each["type"]: each for each in status.get("conditions", ())}
    true = {kind for kind, each in conditions.items() if each["status"] == "True"}
    gates = {each["conditionType"] for each in pod.get("spec", {}).get("readinessGates", ())}
    # Grove's own readiness gate waits for the rest of the pod's replica, which may be waiting here for this pod.
    awaits_replica = gates - true == {_REPLICA_READY} and "ContainersReady" in true
    return "Ready" in true or (awaits_replica and conditions.get("Ready", {}).get("reason") != "NodeNotReady")
