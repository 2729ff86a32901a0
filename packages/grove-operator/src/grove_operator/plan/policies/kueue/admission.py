"""Gives each new pod the quota of an admitted Workload, and asks Kueue for what is lacking.

A gang's minimum is one Workload, so it is admitted whole or not at all. What starts later in a running gang has a
Workload of its own, as has each pod beyond a minimum. A pod is created only once its Workload is admitted.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from random import Random

from grove_operator.backends.quota import QuotaBackend
from grove_operator.model import watched
from grove_operator.model.actions import Cause, Plan
from grove_operator.model.records import Workload
from grove_operator.plan.children import workload as workloads
from grove_operator.plan.children.optional_kinds import is_served
from grove_operator.plan.children.podgang import DesiredGang
from grove_operator.plan.children.pods import DesiredPods, first_manifest, source_of
from grove_operator.plan.children.workload import Request, quota_digest, unit_of
from grove_operator.plan.layout import topology
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import active_pods, health_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import awaited_level, quota_of
from grove_operator.plan.layout.workloads import (
    admitted_pods,
    awaits_quota,
    cliques_ahead,
    is_admitted,
    pods_under,
    workloads_of,
)
from grove_operator.plan.policies.kueue.pods import plan_admitted_pods, plan_takeover
from grove_operator.plan.policies.kueue.release import give_back


def plan_admission(
    plan: Plan,
    replica: Replica,
    gangs: Sequence[Gang],
    cliques: Sequence[Clique],
    desired: Sequence[DesiredGang],
    by_gang: Mapping[str, list[DesiredPods]],
    now: float,
    random: Random,
) -> None:
    """Leaves only those new pods in `by_gang` that have quota, and gives back the quota that `cliques` do not need."""
    if (quota := quota_of(replica)) is None:
        return
    planner = _Planner(plan, replica, quota, cliques, by_gang, now)
    for pods in (each for of_gang in by_gang.values() for each in of_gang):
        pods.new = {}
    if not _is_all_known(plan, replica, quota, gangs) or plan_takeover(plan, replica, quota, gangs):
        return
    if not replica.snapshot.is_dry_run:
        plan_admitted_pods(plan, replica, quota, cliques, now)
    for gang in desired:
        planner.assign(gang, by_gang[gang.gang.name])
    # What a withdrawn Workload has asked for belongs into the new one, and only the next plan sees that it lacks.
    if not planner.give_back_unused():
        planner.create_workloads(random)


def _is_all_known(plan: Plan, replica: Replica, quota: QuotaBackend, gangs: Sequence[Gang]) -> bool:
    snapshot, cause = replica.snapshot, Cause(replica.pcs, "ERR_SCHEDULER_UNAVAILABLE")
    if snapshot.capacity is None and any(topology.required_domains(replica, gang) for gang in gangs):
        is_served(plan, snapshot, watched.NODE_LABELS, Cause(replica.pcs, "ERR_LIST_NODES"))
    served = [is_served(plan, snapshot, resource, cause) for resource in (quota.workloads, quota.flavors)]
    return all(served) and watched.NODE_LABELS not in plan.needs


class _Planner:
    def __init__(
        self,
        plan: Plan,
        replica: Replica,
        quota: QuotaBackend,
        cliques: Sequence[Clique],
        by_gang: Mapping[str, list[DesiredPods]],
        now: float,
    ) -> None:
        self._plan, self._replica, self._quota, self._now = plan, replica, quota, now
        self._cliques = cliques
        self._wanted = {
            (pods.clique.name, gang): replace(pods) for gang, of_gang in by_gang.items() for pods in of_gang
        }
        """The new pods by their clique and gang, whether or not they get quota."""
        self._workloads = {clique.name: workloads_of(replica, clique.name) for clique in cliques}
        self._unused = {
            (workload.name, clique.name): workload.pod_sets[clique.name].size - self._used(workload, clique)
            for clique in cliques
            for workload in self._workloads[clique.name]
        }
        """By Workload and clique, for how many more pods there is quota, or will be."""
        self._taken: set[tuple[str, str]] = set()
        self._withdrawn: dict[str, Workload] = {}
        self._keeps_nothing: set[str] = set()
        """The cliques whose unused quota is not kept for later pods."""
        self._requests: list[tuple[Gang, list[Request], bool]] = []
        """The Workloads to create, and whether each is for a minimum."""

    def assign(self, desired: DesiredGang, of_gang: Sequence[DesiredPods]) -> None:
        """Puts the new pods that have quota back into `of_gang`, and notes what has to be asked for."""
        replica, gang = self._replica, desired.gang
        granted, cliques = (
            {pods.clique.name: pods for pods in of_gang},
            [each for each in gang.cliques if each.size],
        )
        ahead = cliques_ahead(replica, gang)
        if any(awaits_quota(replica, each) for each in ahead):
            self._withdraw(cliques)
            may_ask = False
        else:
            may_ask = not awaited_level(replica, gang) and self._is_later_than(ahead)
        is_new = not any(active_pods(replica, each) or admitted_pods(replica, each.name) for each in cliques)
        together: dict[object, list[Request]] = {}
        incomplete: set[object] = {None} if gang.awaits_members else set()
        for _, run in groupby(cliques, lambda clique: unit_of(replica, clique)):
            unit = list(run)
            key: object = None if is_new else unit[0].role
            if any(active_pods(replica, each) for each in unit):
                for clique in (each for each in unit if each.name in granted):
                    self._assign_singly(desired, granted[clique.name], unit, may_ask=may_ask)
            elif not all(self._new_pods(gang, each) for each in unit) or any(map(self._is_evicted, unit)):
                if not all(admitted_pods(replica, each.name) for each in unit):
                    incomplete.add(key)
            elif lacking := self._assign_start(desired, [granted[each.name] for each in unit]):
                together.setdefault(key, []).extend(lacking)
        for key, requests in together.items():
            if may_ask and key not in incomplete:
                self._withdraw(cliques if is_new else ())
                self._requests.append((gang, requests, True))

    def give_back_unused(self) -> bool:
        """Gives back the quota that no pod is going to use, and returns whether a waiting Workload is withdrawn."""
        surplus = {name: (workload, dict[str, int]()) for name, workload in self._withdrawn.items()}
        for clique in () if self._replica.snapshot.is_dry_run else self._cliques:
            later = 0 if clique.name in self._keeps_nothing else self._later_pods(clique)
            for workload in sorted(
                self._workloads[clique.name], key=lambda each: (each.name, clique.name) not in self._taken
            ):
                key, size = (workload.name, clique.name), workload.pod_sets[clique.name].size
                kept = max(0, min(later, self._unused[key]))
                later, count = later - kept, self._unused[key] - kept
                # A Workload that waits cannot shrink. It stays as long as it is of use, and not larger than the clique.
                is_of_use = not workload.is_admitted and (kept or key in self._taken) and size <= clique.size
                if count > 0 and not is_of_use and not workload.is_evicted:
                    surplus.setdefault(workload.name, (workload, {}))[1][clique.name] = count
        for workload, counts in surplus.values():
            give_back(self._plan, self._replica, self._quota, workload, counts, self._now)
        return any(not workload.is_admitted for workload, _ in surplus.values())

    def create_workloads(self, random: Random) -> None:
        if not (self._requests and workloads.knows_priorities(self._plan, self._replica, self._quota)):
            return
        named = set[str]()
        for gang, requests, is_minimum in self._requests:
            is_free = self._replica.cache.workloads.get(self._replica.pcs.namespace, gang.name) is None
            name = (
                gang.name
                if is_minimum and is_free and gang.name not in named
                else workloads.further_name(gang, random)
            )
            named.add(name)
            workloads.plan_workload(self._plan, self._replica, self._quota, gang, requests, name)

    def _assign_start(self, desired: DesiredGang, unit: Sequence[DesiredPods]) -> list[Request]:
        """Finds quota for a unit that has no pods. If its minimum lacks any, this returns requests for all of that."""
        gang = desired.gang
        minimums = [self._minimum(gang, pods.clique) for pods in unit]
        known = [each for pods in unit for each in self._workloads[pods.clique.name]]

        def has_room(among: Sequence[Workload]) -> bool:
            return all(
                sum(
                    self._unused[each.name, pods.clique.name]
                    for each in self._fitting(pods.clique, digest, among)
                )
                >= len(names)
                for pods, (digest, names) in zip(unit, minimums, strict=True)
            )

        # Only the pod sets of one Workload are sure to be in the same topology domain.
        admitted = [each for each in known if each.is_admitted]
        among = next(
            filter(has_room, [*([each] for each in admitted), admitted, *([each] for each in known), known]),
            None,
        )
        if among is None:
            self._keeps_nothing.update(pods.clique.name for pods in unit)
            return [
                self._request_minimum(desired, pods.clique, *own)
                for pods, own in zip(unit, minimums, strict=True)
            ]
        taken = [
            (pods, name, self._take(pods.clique, digest, among))
            for pods, (digest, names) in zip(unit, minimums, strict=True)
            for name in names
        ]
        if all(self._can_start(workload, pods.clique) for pods, _, workload in taken):
            for pods, name, workload in taken:
                self._grant(gang, pods, name, workload)
            for pods in unit:
                self._assign_singly(desired, pods, [], may_ask=False)
        return []

    def _assign_singly(
        self, desired: DesiredGang, pods: DesiredPods, unit: Sequence[Clique], *, may_ask: bool
    ) -> None:
        """Finds quota for the new pods of a clique whose `unit` has started, and asks for that of each by itself."""
        replica, gang, clique = self._replica, desired.gang, pods.clique
        lacking = []
        for name, digest in self._new_pods(gang, clique).items():
            if name not in pods.new:
                workload = self._take(clique, digest, self._workloads[clique.name])
                if workload is None:
                    lacking.append((name, digest))
                elif self._can_start(workload, clique):
                    self._grant(gang, pods, name, workload)
        if not (lacking and may_ask) or self._is_evicted(clique):
            return
        health, packing = health_of(replica, clique), workloads.packing_of(replica, gang, clique)
        is_placed = any(health_of(replica, each).scheduled for each in unit)
        # Kueue can be told a required domain only once a pod is in it.
        if health.active < clique.needed or (
            (is_placed or not (packing and packing.is_required)) and self._is_later_than([clique])
        ):
            self._requests += [
                (gang, [self._request(desired, clique, name, digest, 1)], False) for name, digest in lacking
            ]

    def _minimum(self, gang: Gang, clique: Clique) -> tuple[str, list[str]]:
        """Returns the most common digest among a clique's new pods, and the pods with it that start together."""
        new = self._new_pods(gang, clique)
        digest = max(sorted(counts := Counter(new.values())), key=counts.__getitem__)
        return digest, [name for name in new if new[name] == digest][: _starting_size(clique)]

    def _request_minimum(
        self, desired: DesiredGang, clique: Clique, digest: str, names: Sequence[str]
    ) -> Request:
        others = sum(each != digest for each in self._new_pods(desired.gang, clique).values())
        size = max(len(names), min(_starting_size(clique), clique.size - others))
        return self._request(desired, clique, names[0], digest, size)

    def _request(self, desired: DesiredGang, clique: Clique, name: str, digest: str, size: int) -> Request:
        wanted = self._wanted[clique.name, desired.gang.name]
        spec = first_manifest(self._replica, desired, replace(wanted, new={name: wanted.new[name]}))["spec"]
        return Request(
            clique, size, digest, {key: value for key, value in spec.items() if key != "schedulingGates"}
        )

    def _new_pods(self, gang: Gang, clique: Clique) -> dict[str, str]:
        """Returns the `quota_digest` of each pod that the clique would create now, by the pod's name."""

        def compute() -> dict[str, str]:
            wanted = self._wanted.get((clique.name, gang.name))
            if wanted is None:
                return {}
            digests = {
                each: quota_digest(self._replica, gang, clique, source_of(self._replica, wanted, each))
                for each in {free.template_hash for free in wanted.new.values()}
            }
            return {name: digests[free.template_hash] for name, free in wanted.new.items()}

        return self._replica.memoized((quota_digest, clique.name, gang.name), compute)

    def _fitting(self, clique: Clique, digest: str, among: Iterable[Workload]) -> list[Workload]:
        return list(
            {
                each.name: each
                for each in among
                if self._unused.get((each.name, clique.name), 0) > 0
                and not each.is_evicted
                and each.pod_sets[clique.name].digest == digest
            }.values()
        )

    def _take(self, clique: Clique, digest: str, among: Iterable[Workload]) -> Workload | None:
        workload = next(iter(self._fitting(clique, digest, among)), None)
        if workload:
            self._unused[workload.name, clique.name] -= 1
            self._taken.add((workload.name, clique.name))
        return workload

    def _can_start(self, workload: Workload | None, clique: Clique) -> bool:
        """Says whether the Workload is admitted, and the flavors are known that tell its pods where to run."""
        store = self._replica.cache[self._quota.flavors]
        return (
            workload is not None
            and is_admitted(self._replica, workload)
            and all(store.get("", name) for name in self._quota.flavors_of(workload.fields, clique.name))
        )

    def _grant(self, gang: Gang, pods: DesiredPods, name: str, workload: Workload | None) -> None:
        free = self._wanted[pods.clique.name, gang.name].new[name]
        pods.new[name] = free._replace(workload=workload.name if workload else "")

    def _withdraw(self, cliques: Iterable[Clique]) -> None:
        """Has the cliques' waiting Workloads withdrawn."""
        for clique in cliques:
            for workload in self._workloads[clique.name]:
                if not (is_admitted(self._replica, workload) or workload.is_evicted):
                    self._withdrawn[workload.name] = workload

    def _is_later_than(self, cliques: Iterable[Clique]) -> bool:
        """Says whether a new Workload would be admitted in a later second than the first of each of these cliques.

        Among equals Kueue preempts what it has admitted last, and that must not be a minimum.
        """
        times = (
            min(
                (each.admitted_at for each in workloads_of(self._replica, clique.name) if each.is_admitted),
                default=0,
            )
            for clique in cliques
        )
        due = max(times, default=0) + 1
        # The upper limit keeps a clock that is behind Kueue's from holding the pods up.
        if is_early := 0 < due - self._now <= 2:
            self._plan.requeue_at(due)
        return not is_early

    def _is_evicted(self, clique: Clique) -> bool:
        """Says whether the clique has an evicted Workload. What that was for is asked for again once it is gone."""
        return any(each.is_evicted for each in self._workloads[clique.name])

    def _used(self, workload: Workload, clique: Clique) -> int:
        pods = pods_under(self._replica, workload, clique.name)
        return sum(pod.active and clique.live is not None and pod.owner == clique.live.uid for pod in pods)

    def _later_pods(self, clique: Clique) -> int:
        """Counts the clique's pods that neither exist nor are due now, as during a back-off or a recreation."""
        wanted = (pods for (name, _), pods in self._wanted.items() if name == clique.name)
        due = sum(free.pod_index < clique.size for pods in wanted for free in pods.new.values())
        return clique.size - health_of(self._replica, clique).active - due


def _starting_size(clique: Clique) -> int:
    """Returns how many pods a clique starts with. A member's are the ranks of one model, so they all do."""
    return clique.size if clique.group else clique.needed
