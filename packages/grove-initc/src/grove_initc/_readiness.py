"""Which pods count as ready, and which cliques still lack some."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

CLIQUE_LABEL = "grove.io/podclique"


class Tally:
    """Counts the ready pods of each needed clique. It keeps only the name of each ready pod."""

    def __init__(self, needs: Mapping[str, int]) -> None:
        self._needs = needs
        self._clique_of: dict[str, str] = {}
        self._ready: Counter[str] = Counter()

    def observe(self, pod: Mapping[str, Any], *, gone: bool = False) -> None:
        """Update the counts with the latest state of a pod."""
        metadata = pod["metadata"]
        if (counted := self._clique_of.pop(metadata["name"], None)) is not None:
            self._ready[counted] -= 1
        # Go by the label, because one clique's name can be a prefix of another's.
        clique = metadata.get("labels", {}).get(CLIQUE_LABEL)
        if clique in self._needs and not gone and _is_ready(pod):
            self._clique_of[metadata["name"]] = clique
            self._ready[clique] += 1

    def lacking(self) -> dict[str, dict[str, int]]:
        """Return the `ready` and `needed` counts of each clique that has too few ready pods."""
        return {
            clique: {"ready": self._ready[clique], "needed": needed}
            for clique, needed in self._needs.items()
            if self._ready[clique] < needed
        }


def _is_ready(pod: Mapping[str, Any]) -> bool:
    status = pod.get("status", {})
    # The Ready condition can stay True while a pod terminates, or after its node is lost.
    if pod["metadata"].get("deletionTimestamp") or status.get("phase") in ("Failed", "Succeeded"):
        return False
    return any(c["type"] == "Ready" and c["status"] == "True" for c in status.get("conditions", ()))
