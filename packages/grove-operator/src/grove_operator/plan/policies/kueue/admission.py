"""Gives each new pod the quota of an admitted Workload, and asks Kueue for what is lacking.

All that a gang lacks of its minimum is asked for in one Workload, so it is admitted whole or not at all. A role that
starts later in a running gang has a Workload of its own, as has each pod beyond a minimum. A pod is created only once
its Workload is admitted.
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
from grove_operator.plan.children.optional_kinds import is_served, watch_node_labels
from grove_operator.plan.children.podgang import DesiredGang
from grove_operator.plan.children.pods import DesiredPods, first_manifest, source_of
from grove_operator.plan.children.workload import PodSetRequest, admission_scope, quota_digest
from grove_operator.plan.layout import topology
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import active_pods, health_of
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import awaited_level, quota_of
from grove_operator.plan.layout.workloads import (
    PodSetOf,
    admitted_pods,
    awaits_quota,
    cliques_ahead,
    is_admitted,
    pod_sets_of,
)
from grove_operator.plan.policies.kueue.pods import plan_admitted_pods
from grove_operator.plan.policies.kueue.release import give_back
from grove_operator.plan.policies.kueue.takeover import plan_takeover
from grove_operator.plan.policies.kueue.unused_quota import Among, UnusedQuota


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
    unused = UnusedQuota(replica, cliques)
    without_pods = {
        gang.name for gang in gangs if not any(active_pods(replica, each) for each in gang.cliques)
    }
    planners = [
        _GangPlanner(plan, replica, quota, unused, each, by_gang[each.gang.name], without_pods, now)
        for each in desired
    ]
    if not _is_all_known(plan, replica, quota, gangs) or plan_takeover(plan, replica, quota, gangs):
        return
    for planner in planners:
        planner.assign()
    surplus = []
    if not replica.snapshot.is_dry_run:
        plan_admitted_pods(plan, replica, quota, cliques, now)
        surplus = unused.surplus({clique.name: _later_pods(replica, clique, planners) for clique in cliques})
    for workload, counts in surplus:
        give_back(plan, replica, quota, workload, counts, now)
    # A withdrawn Workload's requests belong in the new one, but only the next plan sees them as missing.
    if all(workload.is_admitted for workload, _ in surplus):
        for planner in planners:
            planner.create_workloads(random)


def _is_all_known(plan: Plan, replica: Replica, quota: QuotaBackend, gangs: Sequence[Gang]) -> bool:
    snapshot, cause = replica.snapshot, Cause(replica.pcs, "ERR_SCHEDULER_UNAVAILABLE")
    if snapshot.capacity is None and any(topology.required_domains(replica, gang) for gang in gangs):
        watch_node_labels(plan, snapshot, replica.pcs)
    served = [is_served(plan, snapshot, resource, cause) for resource in (quota.workloads, quota.flavors)]
    return all(served) and watched.NODE_LABELS not in plan.needs


def _later_pods(replica: Replica, clique: Clique, planners: Sequence["_GangPlanner"]) -> int:
    """Counts the clique's missing pods that this plan could not look after, as during a back-off or a recreation."""
    if any(clique.name in planner.asks_anew for planner in planners):
        return 0
    return (
        clique.size - health_of(replica, clique).active - sum(each.handled[clique.name] for each in planners)
    )


class _GangPlanner:
    """Finds quota for one gang's new pods. Creating it takes them out of `of_gang`, and `assign` puts some back."""

    def __init__(
        self,
        plan: Plan,
        replica: Replica,
        quota: QuotaBackend,
        unused: UnusedQuota,
        desired: DesiredGang,
        of_gang: Sequence[DesiredPods],
        without_pods: set[str],
        now: float,
    ) -> None:
        self._plan, self._replica, self._quota, self._unused, self._now = plan, replica, quota, unused, now
        self._desired, self._gang = desired, desired.gang
        self._of_others = without_pods - {desired.gang.name}
        """The Workloads that other anchors, which may share a clique with this one, are going to start with."""
        self._wanted = {pods.clique.name: replace(pods) for pods in of_gang}
        self._granted = {pods.clique.name: pods for pods in of_gang}
        for pods in of_gang:
            pods.new = {}
        self._digests = {name: self._digests_of(pods) for name, pods in self._wanted.items()}
        self._minimums: list[list[PodSetRequest]] = []
        self._singles: list[PodSetRequest] = []
        self.handled = Counter[str]()
        """By clique, how many of its ordinary new pods have been given quota or found to lack it."""
        self.asks_anew: set[str] = set()
        """The cliques that have no use for the quota that they hold."""

    def assign(self) -> None:
        """Puts back the new pods that have quota, and notes what has to be asked for."""
        replica, gang, unused = self._replica, self._gang, self._unused
        cliques, ahead = [each for each in gang.cliques if each.size], cliques_ahead(replica, gang)
        is_new = not any(active_pods(replica, each) or admitted_pods(replica, each.name) for each in cliques)
        lacking: dict[object, list[PodSetRequest]] = {}
        undecided: set[object] = {None} if gang.awaits_members and is_new else set()
        for _, run in groupby(cliques, lambda clique: admission_scope(replica, clique)):
            unit = list(run)
            role = (unit[0].group or unit[0]).live
            # A role that wakes or is added must not hold up those that have run.
            key = None if is_new or (role and replica.state.is_established(role)) else unit[0].role
            own, is_running = unused.workloads(unit), any(active_pods(replica, each) for each in unit)
            is_evicted = any(each.is_evicted for each in own)
            if is_running:
                lacking.setdefault(key, []).extend(self._assign_running(unit, may_ask=not is_evicted))
            elif not is_evicted and all(self._digests.get(each.name) for each in unit):
                lacking.setdefault(key, []).extend(self._assign_start(unit))
            elif not own:
                undecided.add(key)
            if is_evicted:
                undecided.add(key)
        if any(awaits_quota(replica, each) for each in ahead):
            unused.withdraw(cliques)
        elif not awaited_level(replica, gang) and self._is_later_than(ahead):
            self._minimums = [each for key, each in lacking.items() if each and key not in undecided]
            unused.withdraw(cliques if is_new and self._minimums else ())
            return
        self._singles = []

    def create_workloads(self, random: Random) -> None:
        replica, gang = self._replica, self._gang
        asked = [*self._minimums, *([each] for each in self._singles)]
        if asked and workloads.knows_priorities(self._plan, replica, self._quota):
            is_free = self._minimums and replica.cache.workloads.get(replica.pcs.namespace, gang.name) is None
            for index, requests in enumerate(asked):
                name = gang.name if is_free and not index else workloads.further_name(gang, random)
                workloads.plan_workload(self._plan, replica, self._quota, gang, requests, name)

    def _assign_start(self, unit: Sequence[Clique]) -> list[PodSetRequest]:
        """Finds quota for a unit that has no pods. If its minimum lacks any, this returns requests for all of that."""
        self._note_handled(unit)
        minimums = [(clique, self._first_pods(clique)) for clique in unit]
        known = [each for each in self._unused.workloads(unit) if self._may_use(each)]
        admitted = {each.name for each in known if each.is_admitted}
        waiting = {each.name for each in known} - admitted
        # Only the pod sets of one Workload are sure to be in the same topology domain.
        choices = (*({name} for name in sorted(admitted)), admitted, *({name} for name in sorted(waiting)))
        among = next(
            (
                each
                for each in map(_named, (*choices, admitted | waiting))
                if all(self._unused.covers(clique, pods.values(), each) for clique, pods in minimums)
            ),
            None,
        )
        if among is None:
            self.asks_anew.update(clique.name for clique in unit)
            return [
                each
                for clique, pods in minimums
                for each in self._requests(clique, pods, _starting_size(clique))
            ]
        taken = [
            (clique, name, self._unused.take(clique, digest, among))
            for clique, pods in minimums
            for name, digest in pods.items()
        ]
        if all(self._can_start(pod_set) for _, _, pod_set in taken):
            for clique, name, pod_set in taken:
                self._grant(clique, name, pod_set)
            for clique in unit:
                self._assign_each(clique)
        return []

    def _assign_running(self, unit: Sequence[Clique], *, may_ask: bool) -> list[PodSetRequest]:
        """Finds quota for the new pods of a unit that has pods. Returns requests for what its minimum lacks."""
        replica, requests = self._replica, []
        self._note_handled(unit)
        for clique in unit:
            lacking = list(self._assign_each(clique).items())
            if not (lacking and may_ask):
                continue
            with_quota = health_of(replica, clique).active + len(self._digests[clique.name]) - len(lacking)
            short = max(0, clique.needed - with_quota)
            packing = workloads.packing_of(replica, self._gang, clique)
            # Kueue can be told a required domain only once a pod is in it.
            knows_domain = not (packing and packing.is_required) or any(
                health_of(replica, each).scheduled for each in unit
            )
            if short:
                requests += self._requests(clique, dict(lacking[:short]), short)
            elif knows_domain and not awaits_quota(replica, clique) and self._is_later_than([clique]):
                self._singles += (self._requests(clique, {name: digest}, 1)[0] for name, digest in lacking)
        return requests

    def _assign_each(self, clique: Clique) -> dict[str, str]:
        """Gives the clique's remaining new pods whatever quota is unused. Returns those for which there is none."""
        lacking = {}
        for name, digest in self._digests.get(clique.name, {}).items():
            if name not in self._granted[clique.name].new:
                pod_set = self._unused.take(clique, digest, self._may_use)
                if pod_set is None:
                    lacking[name] = digest
                elif self._can_start(pod_set):
                    self._grant(clique, name, pod_set)
        return lacking

    def _first_pods(self, clique: Clique) -> dict[str, str]:
        """Returns the new pods that a clique starts with, and their digests. Alike pods are preferred."""
        new = self._digests[clique.name]
        counts = Counter(new.values())
        return dict(sorted(new.items(), key=lambda pod: (-counts[pod[1]], pod[1]))[: _starting_size(clique)])

    def _requests(self, clique: Clique, pods: Mapping[str, str], size: int) -> list[PodSetRequest]:
        """Returns the requests for `size` pods, of which only `pods` may be due in this plan."""
        wanted, counts = self._wanted[clique.name], Counter(pods.values())
        counts[next(iter(counts))] += size - len(pods)
        requests = []
        for digest, name in {digest: name for name, digest in pods.items()}.items():
            one = replace(wanted, new={name: wanted.new[name]})
            spec = dict(first_manifest(self._replica, self._desired, one)["spec"])
            del spec["schedulingGates"]
            requests.append(PodSetRequest(clique, counts[digest], digest, spec))
        return requests

    def _digests_of(self, pods: DesiredPods) -> dict[str, str]:
        """Returns the `quota_digest` of each new pod, by its name."""
        by_revision = {
            each: quota_digest(self._replica, self._gang, pods.clique, source_of(self._replica, pods, each))
            for each in {free.template_hash for free in pods.new.values()}
        }
        return {name: by_revision[free.template_hash] for name, free in pods.new.items()}

    def _note_handled(self, unit: Sequence[Clique]) -> None:
        for clique in (each for each in unit if each.name in self._wanted):
            new = self._wanted[clique.name].new.values()
            self.handled[clique.name] += sum(free.pod_index < (clique.whole or clique).size for free in new)

    def _may_use(self, workload: Workload) -> bool:
        return workload.name not in self._of_others

    def _can_start(self, pod_set: PodSetOf | None) -> bool:
        """Says whether a pod set is admitted, and the flavors are known that tell its pods where to run."""
        if pod_set is None or not is_admitted(self._replica, pod_set.workload):
            return False
        flavors = self._quota.flavors_of(pod_set.workload.fields, pod_set.name)
        return all(self._replica.cache[self._quota.flavors].get("", name) for name in flavors)

    def _grant(self, clique: Clique, name: str, pod_set: PodSetOf | None) -> None:
        if pod_set:
            free = self._wanted[clique.name].new[name]
            self._granted[clique.name].new[name] = free._replace(
                workload=pod_set.workload.name, pod_set=pod_set.name
            )

    def _is_later_than(self, cliques: Iterable[Clique]) -> bool:
        """Says whether a new Workload would be admitted in a later second than the first of each of these cliques.

        Among equals Kueue preempts first what it has admitted last, and that should not be a minimum.
        """
        if self._replica.snapshot.is_dry_run:
            return True  # No time passes there.
        firsts = (pod_sets_of(self._replica, clique.name)[:1] for clique in cliques)
        due = max((each.workload.admitted_at for first in firsts for each in first), default=0) + 1
        # The upper limit keeps a clock that is behind Kueue's from holding the pods up.
        if is_early := 0 < due - self._now <= 2:
            self._plan.requeue_at(due)
        return not is_early


def _named(names: set[str]) -> Among:
    return lambda workload: workload.name in names


def _starting_size(clique: Clique) -> int:
    """Returns how many pods a clique starts with. A member's are the ranks of one model, so they all do."""
    return clique.size if clique.group else clique.needed
