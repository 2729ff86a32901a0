"""One pass of gang scheduling over all gangs that have pods to be bound."""

from collections.abc import Callable, Iterable
from itertools import groupby, islice

from grove_api import kinds
from grove_operator.model import watched
from grove_operator.model.actions import BATCH, Blocked, Plan, in_sending_order
from grove_operator.model.cache import PLACEHOLDERS
from grove_operator.model.capacity import NOT_READY, Capacity, PassResult, Wait, Waits
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.statuses import RESERVED
from grove_operator.plan.children.optional_kinds import is_served
from grove_operator.plan.gang_scheduling import rollback
from grove_operator.plan.gang_scheduling.containment import contained
from grove_operator.plan.gang_scheduling.node_choice import NodeChooser
from grove_operator.plan.gang_scheduling.pending_gangs import PendingGang, pending_gangs, scheduling_of
from grove_operator.plan.gang_scheduling.reservations import Reservations, delete_placeholders
from grove_operator.plan.gang_scheduling.scheduler import GangScheduler

_MOST_WRITES = 4 * BATCH
_PAUSE_AFTER_ERROR = 15.0
# Every change of free room changes the numbers of every waiting gang, and each costs a few status writes.
_REWORDED_AT_ONCE = 16
_REWORDING_PAUSE = 2.0
# A kube-scheduler that has restarted forgets the nomination of a gated pod until the pod is next updated.
_RENEWAL_SECONDS = 5.0
_RENEWALS_PER_SECOND = 10


def plan_gang_scheduling(plan: Plan, snapshot: Snapshot, now: float) -> None:
    """Plans the writes of one pass. While gang scheduling is off, that only removes what it has left behind."""
    capacity = snapshot.capacity
    if capacity is None:
        rollback.remove_finalizers(plan, snapshot, ())
        delete_placeholders(plan, snapshot.cache.pods.find(PLACEHOLDERS, snapshot.own_namespace))
        return
    unknown = [kind for kind in watched.FOR_GANG_SCHEDULING if not is_served(plan, snapshot, kind)]
    if not all(map(snapshot.cache.served.get, unknown)):
        return
    gangs = pending_gangs(plan, snapshot, capacity, now)
    if vital := [kind for kind in unknown if kind in (kinds.NODE, watched.OTHER_POD)]:
        wait = Wait(NOT_READY, f"cannot be scheduled: {snapshot.cache.served[vital[0]]}")
        plan.gang_scheduling = PassResult({each.key: wait for each in gangs}, {}, {})
        return
    with capacity.cluster.trial():
        result = _Pass(plan, snapshot, capacity, gangs, now).run()
    if any(isinstance(action, Blocked) for action in plan.actions):
        plan.requeue_at(
            now + _PAUSE_AFTER_ERROR
        )  # What mends it may be no event that gang scheduling is told of.
    plan.gang_scheduling = result._replace(waits=_to_show(plan, capacity.waits, result.waits, now))


class _Pass:
    def __init__(
        self, plan: Plan, snapshot: Snapshot, capacity: Capacity, gangs: list[PendingGang], now: float
    ) -> None:
        self._plan, self._snapshot, self._capacity = plan, snapshot, capacity
        gated = (pod for pending in gangs for group in pending.pod_groups for pod in group.gated)
        nominated = len(capacity.reservations) + sum(scheduling_of(pod).is_nominated for pod in gated)
        renewal = max(_RENEWAL_SECONDS, nominated / _RENEWALS_PER_SECOND)
        self._reservations = Reservations(plan, snapshot, capacity, now, renewal)
        self._chooser = NodeChooser(plan, snapshot, capacity, self._reservations, gangs, now)
        self._gangs = [
            GangScheduler(plan, capacity, self._chooser, self._reservations, g, now, renewal) for g in gangs
        ]
        self._waits: Waits = {}
        self._passed_over: set[tuple[str, str]] = set()
        self._writes = 0

    def run(self) -> PassResult:
        # 1. Finish what is under way.
        self._each(self._gangs, GangScheduler.finish_placement)
        self._each(self._gangs, GangScheduler.finish_preemption)
        # 2. By priority, place every gang's minimum before any pod beyond a minimum.
        for _, same in groupby(self._gangs, lambda gang: gang.pending.priority):
            equals = list(same)
            self._each(equals, GangScheduler.place_minimum)
            self._each(equals, GangScheduler.place_extras)
        # 3. Mark the pods that lack room, and note why each gang waits.
        self._each(self._gangs, self._conclude)
        # 4. Keep the room that no successor has taken yet, and remove the finalizers that have done their job.
        self._reservations.keep_from_other_pods()
        in_doubt = {gang.pending.key for gang in self._gangs if gang.is_rolling_back} | self._passed_over
        rollback.remove_finalizers(self._plan, self._snapshot, in_doubt)
        return PassResult(self._waits, self._reservations.remembered, self._needed_proofs())

    def _each(self, gangs: Iterable[GangScheduler], step: Callable[[GangScheduler], None]) -> None:
        """Takes one step for each gang. One that is passed over keeps its reason for waiting and its nominations."""
        for gang in gangs:
            key, before = gang.pending.key, len(self._plan.actions)
            if key in self._passed_over:
                continue
            self._passed_over.add(key)
            wait = self._capacity.waits.get(key)
            # A set replica that has been preempted in this pass is not what the snapshot says it is.
            live = gang.pending.live
            if self._writes < _MOST_WRITES and (live.owner, live.index) not in self._chooser.victims.replicas:
                wait = Wait(NOT_READY, "cannot be scheduled: see its set's status.lastErrors")
                with contained(self._plan, gang.pending.live):
                    step(gang)
                    self._passed_over.remove(key)
                    wait = None
            if wait:
                self._waits[key] = wait
            # Many bad gangs must not fill the batch, or those behind them would never be served.
            state = self._snapshot.state
            self._writes += sum(
                len(chain)
                for chain in (list(in_sending_order([action])) for action in self._plan.actions[before:])
                if not any(isinstance(each, Blocked) or state.is_failing(each.scope) for each in chain)
            )

    def _conclude(self, gang: GangScheduler) -> None:
        if wait := gang.conclude():
            self._waits[gang.pending.key] = wait

    def _needed_proofs(self) -> dict[tuple[str, str], str]:
        """Returns those of the pods that were deleted unbound which a placement still names."""
        needed = {}
        for (namespace, name), gang_name in self._capacity.deleted_unbound.items():
            gang = self._snapshot.cache.gangs.get(namespace, gang_name)
            record = gang.placement if gang else None
            if record and record.phase == RESERVED and name in record.pods:
                needed[namespace, name] = gang_name
        return needed


def _to_show(plan: Plan, shown: Waits, waits: Waits, now: float) -> Waits:
    """Returns the reasons to show. A new reason is shown at once, and new numbers for only a few gangs at a time."""
    kept = {key: wait for key, wait in shown.items() if key in waits and waits[key].reason == wait.reason}
    outdated = (key for key, wait in kept.items() if wait != waits[key])
    reworded = list(islice(outdated, _REWORDED_AT_ONCE))
    if next(outdated, None):
        plan.requeue_at(now + _REWORDING_PAUSE)
    for key in reworded:
        del kept[key]
    return kept | {key: wait for key, wait in waits.items() if key not in kept}
