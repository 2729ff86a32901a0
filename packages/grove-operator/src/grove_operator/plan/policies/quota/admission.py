"""Which of a key's new pods are created now in a namespace with ResourceQuotas.

Quota goes to replacements first, then to one whole gang at a time, and last to pods above a minimum.
`model.quota_queue` compares the keys.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

from grove_api import kinds, labels
from grove_api.refusals import QUOTA, remedy_for
from grove_operator.model.actions import Blocked, Plan
from grove_operator.model.cache import CLIQUE
from grove_operator.model.keys import Key
from grove_operator.model.quota_queue import Demand, QuotaQueue, Urgency, Verdict, Wait
from grove_operator.model.quotas import Amounts, describe, exceeded, times
from grove_operator.plan.children.gates import follows_anchor
from grove_operator.plan.children.podgang import DesiredGang
from grove_operator.plan.children.pods import DesiredPods
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.gangs import anchors
from grove_operator.plan.layout.health import active_pods, health_of
from grove_operator.plan.layout.joining import is_joining, needed_by
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.update_state import is_of_this_update
from grove_operator.plan.policies.quota.needs import CliqueNeed, need_of
from grove_operator.plan.policies.quota.preemption import PREEMPT_AFTER_SECONDS, offer_unused


class _QuotaRequest(NamedTuple):
    urgency: Urgency
    counts: list[tuple[CliqueNeed, int]]

    @property
    def is_whole(self) -> bool:
        """Says whether its pods are created all together or not at all, because fewer could not serve."""
        return self.urgency in (Urgency.RESTART, Urgency.NEW)

    @property
    def amounts(self) -> Amounts:
        return sum((times(part.usage, count) for part, count in self.counts), Counter())


def earlier_demand(replica: Replica, key: Key) -> Demand | None:
    """Returns the demand that stands if this plan does not get as far as the key's pods. It creates none then."""
    queue = replica.state.quota_queues.get(replica.pcs.namespace)
    demand = queue.demands.get(key) if queue else None
    return replace(demand, granted=Counter(), preemptible=Counter()) if demand else None


def plan_quota(
    plan: Plan,
    replica: Replica,
    key: Key,
    gangs: list[Gang],
    desired: list[DesiredGang],
    by_gang: Mapping[str, list[DesiredPods]],
    now: float,
) -> None:
    """Takes the new pods that have to wait out of `by_gang`, and leaves the key's demand in the plan."""
    if queue := replica.state.quota_queues.get(replica.pcs.namespace):
        planner = _Planner(plan, replica, key, queue, now)
        plan.demand = planner.demand_of(gangs, desired, by_gang) if gangs else None


class _Planner:
    def __init__(self, plan: Plan, replica: Replica, key: Key, queue: QuotaQueue, now: float) -> None:
        self._plan, self._replica, self._key, self._queue, self._now = plan, replica, key, queue, now
        self._before, self._demand = queue.demands.get(key) or Demand(), Demand()
        self._taken: Amounts = Counter()
        """What the key's more urgent requests of this plan need."""

    def demand_of(
        self, gangs: list[Gang], desired: list[DesiredGang], by_gang: Mapping[str, list[DesiredPods]]
    ) -> Demand:
        made = {
            (pods.clique.name, each.gang.name): (each, pods)
            for each in desired
            for pods in by_gang[each.gang.name]
        }
        parts = [
            need_of(self._plan, self._replica, self._queue, clique, its_gang, pods, self._now)
            for gang in gangs
            for clique in gang.cliques
            for its_gang, pods in [made.get((clique.name, gang.name), (None, None))]
        ]
        self._demand.scheduled = {
            (part.clique.name, part.clique.gang): self._most_scheduled(part.clique) for part in parts
        }
        has_run = any(_has_run(self._replica, gang) for gang in gangs)
        awaits_anchor = any(_awaits_anchor(self._replica, gang) for gang in gangs)
        requests = sorted(self._requests(parts, has_run=has_run), key=lambda request: request.urgency)
        for request in filter(lambda request: request.counts, requests):
            self._decide(request, awaits_anchor=awaits_anchor)
        for part in parts:
            if part.pods:
                part.pods.new = dict(islice(part.pods.new.items(), part.allowed))
        self._demand.lacks_minimum = not gangs[0].is_scaled and any(
            health_of(self._replica, part.clique).active < part.clique.needed
            and not is_joining(self._replica, part.clique)
            for part in parts
        )
        offer_unused(
            self._plan,
            self._replica,
            self._key,
            self._queue,
            self._demand,
            gangs,
            parts,
            self._now,
            has_run=has_run,
        )
        return self._demand

    def _most_scheduled(self, clique: Clique) -> int:
        """Returns how many of the pods that a clique should have it has had on nodes."""
        stored = clique.live.status.scheduled_replicas if clique.live and not clique.whole else 0
        before = self._before.scheduled.get((clique.name, clique.gang), stored)
        return min(clique.size, max(before, health_of(self._replica, clique).scheduled))

    def _requests(self, parts: list[CliqueNeed], *, has_run: bool) -> Iterator[_QuotaRequest]:
        """Yields what is missing: of a new gang as a whole, and else of each standalone clique and group replica."""
        replica = self._replica

        def unit_of(part: CliqueNeed) -> object:
            return has_run and (
                (g.name, part.clique.group_replica) if (g := part.clique.group) else part.clique.name
            )

        for _, run in groupby(parts, unit_of):
            unit = [(part, health_of(replica, part.clique).active) for part in run]
            if not has_run or not any(self._is_replaced(part.clique) for part, _ in unit):
                urgency = Urgency.NEW
            else:
                urgency = Urgency.REPAIR if any(active for _, active in unit) else Urgency.RESTART
            yield _QuotaRequest(
                urgency, [(part, n) for part, active in unit if (n := part.clique.needed - active) > 0]
            )
            for part, active in unit:
                start = max(active, part.clique.needed)
                lost = max(0, self._most_scheduled(part.clique) - start)
                extra = (len(part.pods.new) if part.pods else 0) - (start - active) - lost
                yield _QuotaRequest(Urgency.REPLACEMENT, [(part, lost)] if lost else [])
                yield _QuotaRequest(Urgency.EXTRA, [(part, extra)] if extra > 0 else [])

    def _is_replaced(self, clique: Clique) -> bool:
        """Says whether the clique's missing pods take the place of pods that have run, and are no scale-out."""
        replica, live = self._replica, clique.live
        if self._most_scheduled(clique) or clique.recreations:
            return True
        if is_of_this_update(replica, replica.assignment.entries.get(clique.entry.epoch)):
            return True
        if live is None or live.status.scaled_down:
            return False
        return replica.state.is_established(live) or labels.RECREATED_BY in live.annotations

    def _decide(self, request: _QuotaRequest, *, awaits_anchor: bool) -> None:
        """Allows the request or as much of it as fits, or else notes that it waits."""
        urgency, counts = request
        is_due = all(
            part.pods and len(part.pods.new) > part.allowed and part.is_measured for part, _ in counts
        )
        if urgency is Urgency.REPAIR:
            # The API server is the judge of these, so that no miscount can keep a model down.
            for part, count in counts:
                part.allowed += count
            self._fits(request, awaits_anchor=False)
        elif not is_due or (not request.is_whole and counts[0][0].waits_for_minimum(self._replica)):
            pass
        elif request.is_whole:
            if self._fits(request, awaits_anchor=awaits_anchor):
                self._grant(request)
                return
        else:
            [(part, count)] = counts
            one = _QuotaRequest(urgency, [(part, 1)])
            while count and self._fits(one, awaits_anchor=awaits_anchor):
                self._grant(one)
                count -= 1
            request = _QuotaRequest(urgency, [(part, count)])
        # What exceeds a limit by itself would keep the quota idle for ever.
        if urgency < Urgency.NEW and (amounts := request.amounts) and not exceeded(amounts, self._queue.hard):
            self._demand.reserved[urgency] = self._demand.reserved.get(urgency, Counter()) + amounts
            self._taken += amounts

    def _grant(self, request: _QuotaRequest) -> None:
        self._taken += request.amounts
        for part, count in request.counts:
            part.allowed += count
            # Pods that the API server refuses for another reason must not keep the quota from others.
            if part.pods and part.pods.lists_new_pods:
                self._demand.granted += times(part.usage, count)

    def _fits(self, request: _QuotaRequest, *, awaits_anchor: bool) -> bool:
        """Says whether the request fits now. If not, it notes the wait, and reports an exceeded quota."""
        urgency, own = request.urgency, request.amounts
        amounts: Amounts = Counter({key: amount + self._taken[key] for key, amount in own.items()})
        verdict = self._queue.verdict(self._key, urgency, amounts)
        if verdict is Verdict.FITS and not awaits_anchor:
            return all(part.is_current for part, _ in request.counts)
        if verdict is not Verdict.EXCEEDS:
            self._demand.waits.append(
                Wait(urgency, amounts, Verdict.UNKNOWN, may_preempt=False, awaits_anchor=awaits_anchor)
            )
            return False
        may_preempt = not awaits_anchor and urgency is not Urgency.EXTRA and self._may_preempt(request)
        self._demand.waits.append(Wait(urgency, amounts, verdict, may_preempt, awaits_anchor=awaits_anchor))
        if urgency is not Urgency.REPAIR:
            excess = exceeded(amounts, self._queue.room(self._key, urgency))
            self._report(request, Counter({key: own[key] for key in excess}))
        return False

    def _report(self, request: _QuotaRequest, excess: Amounts) -> None:
        whole = " for all the pods that must start together" if request.is_whole else ""
        for part, _ in request.counts:
            if part.pods:
                name = part.clique.name
                description = f"cannot create Pod {name}-* ({remedy_for(QUOTA)}): {describe(excess)}{whole}"
                cause = part.pods.create_cause
                self._plan.add(Blocked(resource=kinds.POD, cause=cause, name=name, description=description))

    def _may_preempt(self, request: _QuotaRequest) -> bool:
        """Says whether the request has not fitted for a while, and none of its earlier pods is still ending."""
        namespace, pods = self._replica.pcs.namespace, self._replica.cache.pods
        ends = (
            pod.grace_ends_at
            for part, _ in request.counts
            for pod in pods.find(CLIQUE, (namespace, part.clique.name))
            if pod.terminating and not pod.finished and self._now < pod.grace_ends_at
        )
        if end := max(ends, default=None):
            self._plan.requeue_at(end)
            return False
        since = self._demand.exceeds_since = self._before.exceeds_since or self._now
        if self._now < since + PREEMPT_AFTER_SECONDS:
            self._plan.requeue_at(since + PREEMPT_AFTER_SECONDS)
        return self._now >= since + PREEMPT_AFTER_SECONDS


def _has_run(replica: Replica, gang: Gang) -> bool:
    """Says whether the gang has had its minimum scheduled, or takes the place of units that have."""
    if _is_resuming(replica, gang):
        return False
    if gang.live and gang.live.status.last_scheduled:
        return True
    if is_of_this_update(replica, replica.assignment.entries.get(gang.entry.epoch)):
        return True
    return all(
        not clique.needed
        or health_of(replica, clique).scheduled >= clique.needed
        or (clique.live and (replica.state.is_established(clique.live) or clique.live.status.last_scheduled))
        for clique in gang.cliques
    )


def _is_resuming(replica: Replica, gang: Gang) -> bool:
    """Says whether the whole gang starts again after a suspension or a scale to 0. It is then like a new one."""
    cliques = [clique for clique in gang.cliques if clique.needed]
    return bool(cliques) and all(
        clique.live
        and clique.live.status.scaled_down
        and not any(pod.scheduled for pod in active_pods(replica, clique))
        for clique in cliques
    )


def _awaits_anchor(replica: Replica, gang: Gang) -> bool:
    """Says whether this is a scaled gang whose anchors still lack their pods. It could not be scheduled before them."""
    if not follows_anchor(replica, gang):
        return False
    lacking = [
        any(health_of(replica, clique).active < clique.needed for clique in needed_by(replica, anchor, gang))
        for anchor in anchors(replica)
    ]
    return bool(lacking) and all(lacking)
