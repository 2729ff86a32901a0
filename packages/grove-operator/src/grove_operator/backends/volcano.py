"""The back end for Volcano v1.14 or newer."""

from collections.abc import Mapping, Sequence

from grove_api import kinds, labels
from grove_operator.backends.protocol import Backend, CliqueView, GangView, Metadata, PodGroup, merge_entries
from grove_operator.runtime.json_types import Json

_QUEUE = "scheduling.grove.io/volcano-queue"
_POLICY_FIELDS = ("name", "labelSelector", "matchLabelKeys", "subGroupSize", "minSubGroups")


class Volcano(Backend):
    pod_groups = kinds.VOLCANO_POD_GROUP
    queues = kinds.VOLCANO_QUEUE
    places_minimum_first = False
    group_annotation = "scheduling.k8s.io/group-name"

    def __init__(self) -> None:
        super().__init__("volcano")

    def named_queue(self, of_set: Metadata, of_cliques: Sequence[Metadata]) -> str:
        named = (each.annotations.get(_QUEUE, "").strip() for each in (of_set, *of_cliques))
        return next(filter(None, named), "")

    def is_open(self, state: str) -> bool:
        return state == "Open"

    def pod_metadata(self, gang: str, clique: str) -> Metadata:
        return Metadata({}, {self.group_annotation: gang, "scheduling.volcano.sh/group-name": gang})

    def pod_group(self, gang: GangView, live: PodGroup | None) -> PodGroup:
        stored = live.spec if live else {}
        minimum, policies = _requirements(gang)
        spec = {
            "minMember": max(1, minimum),
            # Volcano's webhook turns `default` into the queue of the namespace.
            "queue": self.named_queue(gang.of_set, gang.of_cliques)
            or stored.get("queue")
            or gang.queue
            or "default",
            "priorityClassName": gang.spec.get("priorityClassName") or gang.pod_priority_class,
            "subGroupPolicy": merge_entries(stored.get("subGroupPolicy"), policies, _POLICY_FIELDS),
        }
        return PodGroup(spec, dict(gang.metadata.labels))


def _requirements(gang: GangView) -> tuple[int, list[Json]]:
    """Returns `minMember` and the subgroup policies.

    Volcano binds nothing unless all of them are met. So while a running gang is short of pods, each of its parts may
    be placed by itself, though still only whole. `minMember` then stays just above the pods that run: Volcano serves
    such a PodGroup before those that have their minimum, and preempts none of its pods as surplus.
    """
    parts: dict[str, list[CliqueView]] = {}
    for clique in gang.cliques:
        parts.setdefault(clique.part, []).append(clique)
    minimum = sum(clique.needed for clique in gang.cliques)
    if not (gang.is_running and len(parts) > 1 and any(c.scheduled < c.needed for c in gang.cliques)):
        return minimum, [
            _policy(c.name, {labels.CLIQUE: c.name}, c.needed, required=True) for c in gang.cliques
        ]
    policies = [
        _policy(name, cliques[0].part_labels, sum(each.needed for each in cliques), required=False)
        for name, cliques in parts.items()
    ]
    return min(minimum, sum(clique.scheduled for clique in gang.cliques) + 1), policies


def _policy(name: str, selector: Mapping[str, str], size: int, *, required: bool) -> Json:
    return {
        "name": name,
        "labelSelector": {"matchLabels": dict(selector)},
        "matchLabelKeys": list(selector),
        "subGroupSize": max(1, size),
        "minSubGroups": int(required),
    }
