"""The back end for Volcano v1.14 or newer."""

from grove_api import kinds, labels
from grove_operator.backends.protocol import Backend, GangView, Metadata, PodGroup, merge_entries

_QUEUE = "scheduling.grove.io/volcano-queue"
_POLICY_FIELDS = ("name", "labelSelector", "matchLabelKeys", "subGroupSize", "minSubGroups")


class Volcano(Backend):
    pod_groups = kinds.VOLCANO_POD_GROUP
    group_annotation = "scheduling.k8s.io/group-name"

    def __init__(self) -> None:
        super().__init__("volcano")

    def pod_metadata(self, gang: str, clique: str) -> Metadata:
        return Metadata({}, {self.group_annotation: gang, "scheduling.volcano.sh/group-name": gang})

    def pod_group(self, gang: GangView, live: PodGroup | None) -> PodGroup:
        named = (each.annotations.get(_QUEUE, "").strip() for each in (gang.of_set, *gang.of_cliques))
        policies = [
            {
                "name": group["name"],
                "labelSelector": {"matchLabels": {labels.CLIQUE: group["name"]}},
                "matchLabelKeys": [labels.CLIQUE],
                "subGroupSize": max(1, group["minReplicas"]),
                "minSubGroups": 1,
            }
            for group in gang.spec["podgroups"]
        ]
        spec = {
            "minMember": max(1, sum(group["minReplicas"] for group in gang.spec["podgroups"])),
            "queue": next(filter(None, named), "default"),
            "priorityClassName": gang.spec.get("priorityClassName"),
            "subGroupPolicy": merge_entries(
                live and live.spec.get("subGroupPolicy"), policies, _POLICY_FIELDS
            ),
        }
        return PodGroup(spec, dict(gang.metadata.labels))
