"""Prometheus metrics for each set and its roles.

They are read from the cache at each scrape, so they end with their set and cost a reconcile nothing. A scrape
makes one pass over the pods and one over the cliques, and lays out no replica.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from grove_api import kinds, labels
from grove_operator.model.records import LiveComponent, PodClique, PodCliqueSet, ScalingGroup
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.layout import update_state
from grove_operator.plan.status.podcliqueset import SCALED_TO_ZERO, unavailable_indices

UPDATE_STATES = {
    "Progressing": "progressing",
    update_state.PAUSED: "paused",
    update_state.HALTED: "halted",
    update_state.STALLED: "stalled",
}
"""The label `state` for each reason of the condition `UpdateInProgress`."""

_SET = ("namespace", "name")
_ROLE = (*_SET, "kind", "role")
FAMILIES = {
    "grove_set_desired_replicas": (_SET, "The set's spec.replicas, or 0 while it is suspended or deleted."),
    "grove_set_available_replicas": (_SET, "The set's status.availableReplicas."),
    "grove_set_scaled_to_zero": (_SET, "1 if the set, or every model in it, is scaled to 0."),
    "grove_set_gpus": (_SET, "GPUs of the set's pods that are on a node and have not ended."),
    "grove_set_gpus_not_serving": (_SET, "GPUs of pods that are not Ready, or whose replica is unavailable."),
    "grove_set_update_state": ((*_SET, "state"), "1 for the present state of the set's update."),
    "grove_role_desired_replicas": (_ROLE, "Pods of a standalone clique, or replicas of a group, in all."),
    "grove_role_available_replicas": (_ROLE, "Those of them that are Ready, or available."),
}
"""The labels and the help text of each gauge."""


class SetCollector(Collector):
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def collect(self) -> Iterator[GaugeMetricFamily]:
        families = {
            name: GaugeMetricFamily(name, text, labels=keys) for name, (keys, text) in FAMILIES.items()
        }
        # The label, unlike the owner, also finds the pods that outlast their PodClique.
        held: Counter[tuple[str, str]] = Counter()
        ready: Counter[str] = Counter()
        for pod in self._snapshot.cache.pods:
            if pod.gpus and pod.scheduled and not pod.finished:
                held[pod.namespace, pod.set_name] += pod.gpus
                if pod.ready and not pod.terminating:
                    ready[pod.owner] += pod.gpus
        for pcs in self._snapshot.cache.sets:
            key = pcs.namespace, pcs.name
            for name, more, value in _samples(self._snapshot, pcs, held[key], ready):
                families[name].add_metric((*key, *more), value)
        yield from families.values()


def _samples(
    snapshot: Snapshot, pcs: PodCliqueSet, gpus: int, ready_gpus: Counter[str]
) -> Iterator[tuple[str, Sequence[str], int]]:
    """Yields each sample's name, further labels and value. `ready_gpus` is by the UID of a PodClique."""
    cache, status = snapshot.cache, pcs.status
    components: list[LiveComponent] = [*cache.cliques.children(pcs), *cache.groups.children(pcs)]
    replicas = 0 if pcs.is_suspended or pcs.terminating else pcs.replicas
    state = UPDATE_STATES.get(status.condition(update_state.UPDATING).reason, "none")
    cliques = _serving_cliques(snapshot, pcs, components) if gpus else ()
    serving = sum(ready_gpus.get(clique.uid, 0) for clique in cliques)
    yield "grove_set_desired_replicas", (), replicas
    yield "grove_set_available_replicas", (), status.available_replicas
    yield "grove_set_scaled_to_zero", (), status.is_true(SCALED_TO_ZERO)
    yield "grove_set_gpus", (), gpus
    yield "grove_set_gpus_not_serving", (), max(0, gpus - serving)
    yield "grove_set_update_state", (state,), 1

    by_role: defaultdict[tuple[str, str], list[LiveComponent]] = defaultdict(list)
    for component in components:
        by_role[component.resource.kind, component.name_in_template].append(component)
    sizes = _template_sizes(pcs)
    for role in sorted(sizes.keys() | by_role.keys()):
        live = by_role[role]
        # A clique or group that is missing, as under a quota, is desired all the same.
        missing = max(0, replicas - len(live)) * sizes.get(role, 0)
        yield "grove_role_desired_replicas", role, missing + sum(each.replicas for each in live if replicas)
        yield "grove_role_available_replicas", role, sum(map(_available, live))


def _template_sizes(pcs: PodCliqueSet) -> dict[tuple[str, str], int]:
    if pcs.template is None:
        return {}
    groups = {(kinds.GROUP.kind, name): group.replicas for name, group in pcs.template.groups.items()}
    return groups | {(kinds.CLIQUE.kind, each.name): each.replicas for each in pcs.template.standalones}


def _available(component: LiveComponent) -> int:
    if isinstance(component, PodClique):
        return component.status.ready_replicas
    return component.status.available_replicas


def _serving_cliques(
    snapshot: Snapshot, pcs: PodCliqueSet, components: list[LiveComponent]
) -> Iterator[PodClique]:
    """Yields the cliques of the available set replicas, but for the members of group replicas that are down."""
    down = unavailable_indices(snapshot, pcs)
    for component in components if pcs.status.available_replicas else ():
        if component.index in down:
            continue
        if isinstance(component, PodClique):
            yield component
            continue
        by_replica: defaultdict[int, list[PodClique]] = defaultdict(list)
        for member in snapshot.cache.cliques.children(component):
            by_replica[member.index].append(member)
        for members in by_replica.values():
            if len(members) >= _member_count(component, members[0]) and all(map(_has_minimum, members)):
                yield from members


def _member_count(group: ScalingGroup, member: PodClique) -> int:
    """Counts the members that a group replica was built with. An update may have yet to give it the new ones."""
    recorded = member.annotations.get(labels.MEMBERS)
    return recorded.count(",") + 1 if recorded else len(group.spec.get("cliqueNames") or ())


def _has_minimum(clique: PodClique) -> bool:
    size = clique.replicas
    return clique.status.ready_replicas >= min(size, int(clique.spec.get("minAvailable") or size))
