"""What holds up each object of a running set, found by asking the plan about a copy of the set."""

from collections.abc import Iterable, Iterator, Mapping

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.dryrun.fake_cluster import FakeCluster, at_accepted_size, unlimited_configuration
from grove_operator.model.records import Pod, PodCliqueSet
from grove_operator.plan.layout.components import Clique, Component, Gang, Group
from grove_operator.plan.layout.gangs import anchors, scaled_gang
from grove_operator.plan.layout.indices import DesiredReplicas
from grove_operator.plan.layout.owner_mapping import replica_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.status import blockers
from grove_operator.plan.status.blockers import Blocker
from grove_operator.runtime.json_types import Json


class Explainer:
    """Answers questions about a set and its parts, each given as the API server returns it.

    An object that has no place in the set, as far as the loaded objects show, has no blockers.
    """

    def __init__(self, pcs: Json | None, parts: Mapping[APIResource, Iterable[Json]], now: float) -> None:
        cluster = FakeCluster(unlimited_configuration(), now)
        cluster.load(kinds.SET, [at_accepted_size(pcs)] if pcs else [])
        for resource, bodies in parts.items():
            cluster.load(resource, map(at_accepted_size, bodies))
        self._snapshot, self._now = cluster.snapshot, now
        self._pcs: PodCliqueSet | None = next(iter(cluster.snapshot.cache.sets), None)
        # Thousands of pods share a few replicas, cliques and gangs.
        self._replicas: dict[int, Replica | None] = {}
        self._gangs: dict[str, Gang | None] = {}
        self._gates: dict[tuple[str, str], Blocker | None] = {}

    def gate_blocker(self, pod: Json) -> Blocker | None:
        """Returns the gang or the old pod for which the operator keeps its scheduling gate on a pod."""
        record, replica, gang = self._locate_pod(pod)
        if not (record and record.has_our_gate and replica and gang):
            return None
        key = gang.name, record.clique
        if key not in self._gates:
            clique = next((each for each in gang.cliques if each.name == record.clique), None)
            self._gates[key] = blockers.anchor_gang(replica, gang) or (
                blockers.old_pods(replica, clique, self._now) if clique else None
            )
        return self._gates[key]

    def start_order_blockers(self, pod: Json) -> list[Blocker]:
        """Returns the cliques that a pod starts after, and that have too few ready pods."""
        record, replica, gang = self._locate_pod(pod)
        return [*blockers.start_order(replica, gang, record)] if record and replica and gang else []

    def recreation_blockers(self, obj: Json) -> list[Blocker]:
        """Returns a clique's failed rank, and the countdown to gang termination of a clique or a group."""
        replica, component = self._locate_component(obj)
        return [*blockers.recreation(replica, component, self._now)] if replica and component else []

    def recreated_with(self, obj: Json) -> Iterator[Blocker]:
        """Yields the `recreation_blockers` of the cliques and groups whose recreation would include this object."""
        if replica := self._replica(obj):
            # A member takes only its group replica along. Any other clique, and a group, take the set replica.
            for other in [*replica.components(), *self._members(replica, obj)]:
                yield from blockers.recreation(replica, other, self._now)

    def disruption_budget(self, obj: Json) -> int | None:
        """Returns the `maxUnavailable` of a standalone clique or a group, if it has a disruption budget."""
        _, component = self._locate_component(obj)
        is_member = isinstance(component, Clique) and component.group is not None
        return component.template.disruption_budget if component and not is_member else None

    def budget_blocker(self, obj: Json) -> Blocker | None:
        replica, component = self._locate_component(obj)
        return blockers.spent_budget(replica, component) if replica and component else None

    def size_blocker(self, obj: Json) -> Blocker | None:
        _, component = self._locate_component(obj)
        return blockers.scaled_below_minimum(component) if component else None

    def workload_blocker(self, obj: Json) -> Blocker | None:
        """Returns the Workload that Kueue has to admit before a clique gets more pods."""
        replica, clique = self._locate_component(obj)
        return blockers.waiting_workload(replica, clique) if replica and isinstance(clique, Clique) else None

    def lacks_children(self, obj: Json) -> bool:
        """Says whether a set lacks one of its groups or standalone cliques, or a group one of its cliques."""
        replica, group = self._locate_component(obj)
        if replica and isinstance(group, Group):
            return any(not each.live for index in group.indices for each in replica.members(group, index))
        if obj["kind"] != kinds.SET.kind or not (self._pcs and self._pcs.template):
            return False
        desired = DesiredReplicas(self._snapshot, self._pcs, self._pcs.template)
        return any(not each.live for one in desired for each in one.components())

    def claim_templates(self) -> list[tuple[str, str]]:
        """Returns the namespace and name of each ResourceClaimTemplate that the set shares but does not define."""
        pcs = self._pcs
        shared = pcs.template.all_shared_claims if pcs and pcs.template else ()
        return [
            (each.namespace or pcs.namespace, each.name) for each in shared if pcs and each.inline is None
        ]

    def _replica(self, obj: Json) -> Replica | None:
        index = _index(obj, labels.SET_REPLICA_INDEX)
        if self._pcs and index not in self._replicas:
            self._replicas[index] = replica_of(self._snapshot, self._pcs.namespace, self._pcs.name, index)
        return self._replicas.get(index)

    def _members(self, replica: Replica, obj: Json) -> list[Clique]:
        """Returns the cliques of the group replica that a clique or a pod is in, if it is in one."""
        index = _index(obj, labels.GROUP_REPLICA_INDEX)
        group = next(
            (each for each in replica.groups.values() if each.name == _label(obj, labels.GROUP)), None
        )
        return replica.members(group, index) if group and index >= 0 else []

    def _locate_component(self, obj: Json) -> tuple[Replica | None, Component | None]:
        replica = self._replica(obj) if obj["kind"] in (kinds.CLIQUE.kind, kinds.GROUP.kind) else None
        if replica is None:
            return None, None
        candidates: Iterable[Component] = replica.groups.values()
        if obj["kind"] == kinds.CLIQUE.kind:
            candidates = self._members(replica, obj) or replica.standalones()
        return replica, next((each for each in candidates if each.name == obj["metadata"]["name"]), None)

    def _locate_pod(self, pod: Json) -> tuple[Pod | None, Replica | None, Gang | None]:
        record = self._snapshot.cache.pods.get(pod["metadata"]["namespace"], pod["metadata"]["name"])
        replica = self._replica(pod)
        if record is None or replica is None:
            return None, None, None
        if record.gang not in self._gangs:
            member = next(iter(self._members(replica, pod)), None)
            if member and member.group and member.is_scaled:
                gangs = [scaled_gang(replica, member.group, member.group_replica)]
            else:
                gangs = anchors(replica)
            self._gangs |= {record.gang: None} | {gang.name: gang for gang in gangs}
        return record, replica, self._gangs[record.gang]


def _label(obj: Json, key: str) -> str:
    return str(obj["metadata"].get("labels", {}).get(key, ""))


def _index(obj: Json, key: str) -> int:
    """Returns the number in a label, or -1 if it has none."""
    text = _label(obj, key)
    return int(text) if text.isascii() and text.isdigit() else -1
