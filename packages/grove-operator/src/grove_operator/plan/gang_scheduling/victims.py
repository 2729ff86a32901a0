"""Who may be preempted for a gang, the cheapest first.

Plain pods and pods beyond a minimum come first, then whole scaled gangs, and anchors such as the base gang last. Within
each the lowest priority goes first. A victim that would break a disruption budget comes after all that would not.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from enum import IntEnum
from operator import attrgetter
from typing import NamedTuple

from grove_api import labels
from grove_operator.model.cache import CLIQUE
from grove_operator.model.capacity import BY_NAMESPACE, Capacity, PodKey, key_of, node_of
from grove_operator.model.records import OtherPod, Pod, PodGang
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.gang_scheduling.pending_gangs import scheduling_of
from grove_operator.plan.layout.owner_mapping import replica_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.scheduling.fit import Placement
from grove_operator.scheduling.preemption import Preemption, preempt


class Cost(IntEnum):
    POD = 0
    SCALED_GANG = 1
    ANCHOR = 2


class Victim(NamedTuple):
    """Pods that are preempted together."""

    order: tuple[float, ...]
    pods: tuple[Pod | OtherPod, ...]
    gang: PodGang | None = None
    """The gang of these pods, if they are in one."""
    surplus: tuple[Hashable, ...] = ()
    """For a pod beyond a minimum, the counts of such pods that it comes out of."""


class Victims:
    """The candidates for preemption in one pass."""

    def __init__(self, snapshot: Snapshot, capacity: Capacity) -> None:
        self._snapshot, self._capacity = snapshot, capacity
        self._replicas: dict[tuple[str, str, int], Replica | None] = {}
        self._allowed: dict[Hashable, int] = {}
        """How many disruptions each budget allows, and how many pods each clique has beyond its minimum."""
        self._spent = Counter[Hashable]()
        self.taken: dict[Hashable, None] = {}
        """The keys of the pods that this pass has preempted."""
        self.replicas: set[tuple[str, int]] = set()
        """The set replicas that have lost pods in this pass, each by its set's UID and its index."""

    def may_exist(self, priority: int) -> bool:
        """Says whether any pod of the cluster has a lower priority than this."""
        return any(count and value < priority for value, count in self._capacity.priorities.items())

    def choose(
        self, set_uid: str, priority: int, ranks: Mapping[str, int], search: Callable[[], Placement | None]
    ) -> Preemption[Victim] | None:
        """Returns the cheapest victims on the nodes in `ranks` with which `search` places a set's pods.

        Budgets and minimums are left out at first, or pods that turn out to be of no use would spend them. If the
        result breaks one, they are spent on the nodes of that result first.
        """
        failures = self._snapshot.state.failures
        candidates = sorted(self._all(set_uid, priority, ranks), key=attrgetter("order"))
        if failures:  # One that the API server refuses to delete is the last resort.
            candidates.sort(key=lambda victim: any(pod.uid in failures for pod in victim.pods))
        found = preempt(self._capacity.cluster, search, candidates, _keys)
        if found is None:
            return None
        if self._affords(self._spent, tuple(key for each in found.victims for key in self._costs(each))):
            return found
        nodes = {each.node for each in found.placement.pods}
        candidates.sort(key=lambda victim: (victim.order[:2], nodes.isdisjoint(map(node_of, victim.pods))))
        return preempt(self._capacity.cluster, search, self._within_budgets(candidates), _keys)

    def _within_budgets(self, candidates: list[Victim]) -> Iterator[Victim]:
        """Leaves out the pods that their minimum needs, and puts last the victims that would break a budget."""
        spent, beyond_budget = self._spent.copy(), []
        for victim in candidates:
            if not self._affords(spent, victim.surplus):
                continue
            spent.update(victim.surplus)
            if self._affords(spent, budgets := self._budgets(victim)):
                spent.update(budgets)
                yield victim
            else:
                beyond_budget.append(victim)
        yield from beyond_budget

    def _costs(self, victim: Victim) -> tuple[Hashable, ...]:
        return *victim.surplus, *self._budgets(victim)

    def take(self, victim: Victim) -> None:
        self._spent.update(self._costs(victim))
        self.taken |= dict.fromkeys(map(key_of, victim.pods))
        if victim.gang:
            self.replicas.add((victim.gang.owner, victim.gang.index))

    def _affords(self, spent: Counter[Hashable], costs: tuple[Hashable, ...]) -> bool:
        return not costs or all(
            spent[key] + count <= self._allowed[key] for key, count in Counter(costs).items()
        )

    def _all(self, set_uid: str, priority: int, ranks: Mapping[str, int]) -> Iterator[Victim]:
        capacity, cache = self._capacity, self._snapshot.cache
        gangs: dict[str, tuple[PodGang, int]] = {}
        for node, rank in ranks.items():
            for key in capacity.cluster.node_info(node).pods:
                pod = capacity.pods.get(key)  # type: ignore[call-overload]
                if pod is None or not pod.scheduled or pod.terminating or key in self.taken:
                    continue
                if pod.scheduling.priority >= priority or not pod.scheduling.is_preemptible:
                    continue
                if not isinstance(pod, Pod) or not pod.owner:
                    yield Victim((Cost.POD, pod.scheduling.priority, False, rank), (pod,))
                elif (gang := cache.gangs.get(pod.namespace, pod.gang)) and gang.owner != set_uid:
                    gangs.setdefault(gang.uid, (gang, rank))
        for gang, rank in gangs.values():
            yield from self._of_gang(gang, rank, priority, ranks)

    def _of_gang(self, gang: PodGang, rank: int, priority: int, ranks: Mapping[str, int]) -> Iterator[Victim]:
        """Yields each pod that the gang has beyond its minimum, and the gang as a whole."""
        key = gang.namespace, gang.owner_name, gang.index
        if key not in self._replicas:
            self._replicas[key] = replica_of(self._snapshot, *key)
        replica = self._replicas[key]
        identity = replica.assignment.parse(gang.name) if replica else None
        if replica is None or identity is None:
            return
        # A running pod's priority cannot change, so one that was created without its template's counts with that.
        floor = self._capacity.priority_of(replica.template.priority_class_name)
        everyone, serves = list[Pod](), True
        for group in gang.spec.get("podgroups") or ():
            found = replica.cache.pods.find(CLIQUE, (gang.namespace, group["name"]))
            pods = [pod for pod in found if pod.active and pod.gang == gang.name and not pod.has_our_gate]
            everyone += pods
            bound, minimum = [pod for pod in pods if pod.scheduled], group["minReplicas"]
            ready = sum(pod.ready for pod in bound)
            serves &= ready >= minimum
            of_all, of_ready = (gang.uid, group["name"], False), (gang.uid, group["name"], True)
            self._allowed[of_all], self._allowed[of_ready] = len(bound) - minimum, ready - minimum
            for pod in bound if len(bound) > minimum else ():
                own = scheduling_of(pod)
                if (
                    max(own.priority, floor) < priority
                    and own.node in ranks
                    and _can_go_alone(replica, pod, minimum)
                ):
                    order = Cost.POD, max(own.priority, floor), pod.ready, ranks[own.node]
                    yield Victim(order, (pod,), gang, (of_all, of_ready) if pod.ready else (of_all,))
        highest = max([floor, *(scheduling_of(pod).priority for pod in everyone)])
        if everyone and highest < priority:
            cost = Cost.SCALED_GANG if identity.entry.is_scaled else Cost.ANCHOR
            # A small gang before a large one, and a scale-in's order among equals.
            age = -gang.created, -identity.group_replica, -gang.index
            yield Victim((cost, highest, serves, len(everyone), *age, rank), tuple(everyone), gang)

    def _budgets(self, victim: Victim) -> tuple[Hashable, ...]:
        """Returns a disruption budget's UID for each disruption that the victim costs it."""
        budgets = self._capacity.budgets.find(BY_NAMESPACE, victim.pods[0].namespace)
        disruptions: dict[tuple[str, str], None] = {}
        for budget in budgets:
            self._allowed[budget.uid] = budget.disruptions_allowed
            for pod in victim.pods:
                own = pod.scheduling.info.labels if pod.scheduling else {}
                is_down = isinstance(pod, Pod) and not pod.ready
                if (
                    not is_down
                    and budget.selector is not None
                    and all(each.holds(own) for each in budget.selector)
                ):
                    unit = own.get(labels.GROUP_REPLICA_INDEX, "") if budget.counts_replicas else pod.uid
                    disruptions[budget.uid, unit] = None
        return tuple(uid for uid, _ in disruptions)


def _keys(victim: Victim) -> list[PodKey]:
    return list(map(key_of, victim.pods))


def _can_go_alone(replica: Replica, pod: Pod, minimum: int) -> bool:
    """Says whether the rest of the pod's clique can do without it. A group replica needs its lowest ranks."""
    group = scheduling_of(pod).info.labels.get(labels.GROUP)
    own = next((each for each in replica.groups.values() if each.name == group), None)
    return own is None or (pod.index >= minimum and own.template.recovery is None)
