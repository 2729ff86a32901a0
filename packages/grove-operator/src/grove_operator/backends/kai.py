"""The back end for KAI Scheduler v0.15.0 or newer."""

from collections.abc import Iterator, Sequence

from grove_api import kinds
from grove_api.durations import parse_duration
from grove_operator.backends.protocol import (
    Backend,
    GangView,
    Metadata,
    PodGroup,
    merge_entries,
    without_none,
)
from grove_operator.backends.topologies import Topologies, Unmappable
from grove_operator.runtime.json_types import Json

SUBGROUP = "kai.scheduler/subgroup-name"
_QUEUE = "kai.scheduler/queue"
_NODE_POOL = "kai.scheduler/node-pool"
_SKIP_GROUPER = "kai.scheduler/skip-podgrouper"
_STALENESS = "stalenessGracePeriod"
_NEVER = "-1s"
_SUBGROUP_FIELDS = ("name", "minMember", "minSubGroup", "parent", "topologyConstraint")


class Kai(Backend):
    pod_groups = kinds.KAI_POD_GROUP
    optional_fields = (_STALENESS, "preemptionDelay")
    queues = kinds.KAI_QUEUE
    topologies = Topologies(kinds.KAI_TOPOLOGY, "KAI")
    marks_victims = False
    group_annotation = "pod-group-name"
    failure_event = "KAIBackendMapping"

    def __init__(self) -> None:
        super().__init__("kai-scheduler")

    def skips_pod_group(
        self, of_set: Metadata, of_cliques: Sequence[Metadata], *, has_ungrouped_pods: bool
    ) -> bool:
        """Leaves a gang to KAI's pod grouper if it names no queue, or if the grouper has some of its pods already.

        Older operators relied on the pod grouper and its default queue. A gang whose pods were split over two
        PodGroups would reach the minimum of neither, and be evicted.
        """
        return has_ungrouped_pods or not _queues(of_set, of_cliques)

    def named_queue(self, of_set: Metadata, of_cliques: Sequence[Metadata]) -> str:
        return next(iter(_queues(of_set, of_cliques)), "")

    def excludes_short_cliques(self, spec: Json) -> bool:
        """KAI binds nothing in a PodGroup until every subgroup can have its minimum, and before v0.17 evicts it.

        Only a user who has given a grace period wants a short part to take the rest with it.
        """
        return bool(spec.get(_STALENESS, _NEVER) == _NEVER)

    def pod_metadata(self, gang: str, clique: str) -> Metadata:
        return Metadata({SUBGROUP: clique}, {_SKIP_GROUPER: "true", self.group_annotation: gang})

    def gang_annotations(self) -> dict[str, str]:
        return {_SKIP_GROUPER: "true"}

    def pod_group(self, gang: GangView, live: PodGroup | None) -> PodGroup:
        queues = _queues(gang.of_set, gang.of_cliques)
        if len(queues) > 1:
            raise Unmappable(
                f"the set and its cliques name the queues {', '.join(queues)}: give all one {_QUEUE}"
            )
        minimums = {clique.name: clique.needed for clique in gang.cliques}
        if live and gang.is_running and self.excludes_short_cliques(live.spec):
            # KAI reads 0 as 1, so a clique without a scheduled pod has to be in another subgroup.
            minimums = {each.name: max(1, min(each.needed, each.schedulable)) for each in gang.cliques}
        live = live or PodGroup()
        constraint = _constraint(gang.spec, gang.topology) or _annotated_constraint(gang)
        spec = {
            "minMember": max(1, sum(minimums.values())),
            "queue": live.spec.get("queue") or gang.queue or queues[0],
            "priorityClassName": gang.spec.get("priorityClassName")
            or _label(gang, "priorityClassName")
            or gang.pod_priority_class,
            "topologyConstraint": constraint or {},
            "subGroups": merge_entries(
                live.spec.get("subGroups"), list(_subgroups(gang, minimums)), _SUBGROUP_FIELDS
            ),
            # Gang termination decides when a gang that is short of pods has failed, unless the user leaves it to KAI.
            _STALENESS: _duration(gang, "kai.scheduler/staleness-grace-period") or _NEVER,
        }
        # KAI's pod grouper would copy these settings into the PodGroup, but Grove's pods skip the grouper.
        spec |= without_none(
            preemptibility=_label(gang, "kai.scheduler/preemptibility"),
            preemptionDelay=_duration(gang, "kai.scheduler/preemption-delay"),
        )
        labels = {**without_none(**{_NODE_POOL: _label(gang, _NODE_POOL)}), **gang.metadata.labels}
        labels |= {key: live.labels[key] for key in (_QUEUE, _NODE_POOL) if live.labels.get(key)}
        return PodGroup(spec, labels, dict(gang.metadata.annotations))


def _queues(of_set: Metadata, of_cliques: Sequence[Metadata]) -> list[str]:
    named = (each.labels.get(_QUEUE) or each.annotations.get(_QUEUE) for each in (of_set, *of_cliques))
    return list(dict.fromkeys(filter(None, named)))


def _label(gang: GangView, key: str) -> str | None:
    return next(filter(None, (each.labels.get(key) for each in (gang.of_set, *gang.of_cliques))), None)


def _annotation(gang: GangView, key: str) -> str | None:
    return next(filter(None, (each.annotations.get(key) for each in (gang.of_set, *gang.of_cliques))), None)


def _duration(gang: GangView, key: str) -> str | None:
    """Returns an annotation if it is a duration. KAI's CRD takes any text, which KAI itself could then not decode."""
    text = (_annotation(gang, key) or "").strip()
    try:
        parse_duration(text)
    except ValueError:
        return None
    return text


def _subgroups(gang: GangView, minimums: dict[str, int]) -> Iterator[Json]:
    parents: dict[str, str] = {}
    for config in gang.spec.get("topologyConstraintGroupConfigs") or ():
        parents |= dict.fromkeys(config["podGroupNames"], config["name"])
        constraint = _constraint(config, gang.topology)
        yield without_none(
            name=config["name"], minSubGroup=len(config["podGroupNames"]), topologyConstraint=constraint
        )
    for group in gang.spec["podgroups"]:
        yield without_none(
            name=group["name"],
            minMember=minimums[group["name"]],
            parent=parents.get(group["name"]),
            topologyConstraint=_constraint(group, gang.topology),
        )


def _constraint(holder: Json, topology: str) -> Json | None:
    pack = (holder.get("topologyConstraint") or {}).get("packConstraint") or {}
    return _levels(topology, pack.get("required"), pack.get("preferred"))


def _annotated_constraint(gang: GangView) -> Json | None:
    topology = _annotation(gang, "kai.scheduler/topology")
    required, preferred = (
        _annotation(gang, f"kai.scheduler/topology-{x}-placement") for x in ("required", "preferred")
    )
    return _levels(topology, required, preferred) if topology else None


def _levels(topology: str, required: str | None, preferred: str | None) -> Json | None:
    if not required and not preferred:
        return None
    return without_none(topology=topology, requiredTopologyLevel=required, preferredTopologyLevel=preferred)
