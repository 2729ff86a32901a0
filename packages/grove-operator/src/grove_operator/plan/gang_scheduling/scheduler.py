"""Acts on one gang at a time: chooses nodes for its pods, then nominates them, preempts for them or ungates them."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence

from grove_operator.model.actions import BATCH, Action, Patch, Plan, in_sending_order, in_stages
from grove_operator.model.capacity import (
    BACKING_OFF,
    BINDING_SECONDS,
    NO_ROOM,
    PREEMPTING,
    RELEASED,
    ROOM_RESERVED,
    Capacity,
    Room,
    Wait,
    key_of,
    node_of,
    scarcest_of,
)
from grove_operator.model.records import Pod
from grove_operator.model.statuses import RESERVED
from grove_operator.model.times import timestamp
from grove_operator.plan.disruption import gate
from grove_operator.plan.gang_scheduling import pod_writes, rollback
from grove_operator.plan.gang_scheduling.node_choice import Choice, Chosen, NodeChooser
from grove_operator.plan.gang_scheduling.pending_gangs import PendingGang, PodGroup, scheduling_of
from grove_operator.plan.gang_scheduling.placement import new_record, write_record
from grove_operator.plan.gang_scheduling.reservations import LONGEST_SECONDS, Reservations, freed_by
from grove_operator.plan.layout.joining import is_joining
from grove_operator.scheduling.fit import AssumedPod, fits_at
from grove_operator.scheduling.pod_info import Constraints, PodInfo

_LARGEST_BATCH = 4 * BATCH
_MOST_WRITES = BATCH
"""How many writes one gang's pods get in a pass. No other gang is served until those have been sent."""
_ROLLED_BACK = "was not fully scheduled on the nodes that Grove chose for it"


class GangScheduler:
    """Schedules one gang during one pass, which calls the public methods in their order."""

    def __init__(
        self,
        plan: Plan,
        capacity: Capacity,
        chooser: NodeChooser,
        reservations: Reservations,
        pending: PendingGang,
        now: float,
        renewal: float,
    ) -> None:
        """`renewal` is the number of seconds after which a nomination is written again."""
        self._plan, self._capacity, self._chooser, self._reservations = plan, capacity, chooser, reservations
        self.pending, self._now, self._renewal = pending, now, renewal
        self._waits: list[Wait] = []
        self._marks: dict[str, str] = {}
        """By UID, the message for each pod that lacks room."""
        self._settled: set[str] = set()
        """The UIDs of the gated pods whose nomination is as it should be."""
        self._has_record = pending.record is not None
        self._writes_left = _MOST_WRITES
        self.is_rolling_back = False

    def finish_placement(self) -> None:
        """Lifts the gates that an open placement has left, and rolls it back if it is overdue."""
        pending, record = self.pending, self.pending.record
        names = set(record.pods) if record else set()
        gated = [(group, pod) for group in pending.pod_groups for pod in group.gated if pod.name in names]
        before, is_stuck = len(self._plan.actions), bool(gated)
        # A rollback that has begun with a gated pod is not called off, or a lift that fails would start it again.
        waiting = {pod.uid for group in pending.pod_groups for pod in group.waiting} if gated else set()
        can_go_on = all(pod.uid in waiting and not pod.has_placement_finalizer for _, pod in gated)
        if record and record.phase == RESERVED and gated and can_go_on:
            self._place(gated, is_minimum=True, may_preempt=False)
            planned = list(in_sending_order(self._plan.actions[before:]))
            is_ungated = any(isinstance(each, Patch) and "spec" in each.body for each in planned)
            is_failing = any(pending.replica.state.is_failing(each.scope) for each in planned)
            is_stuck = is_failing or (not is_ungated and self._writes_left > 0)
        kept = len(self._plan.actions)
        self.is_rolling_back = rollback.plan_rollback(
            self._plan, self._capacity, pending, self._now, is_stuck=is_stuck
        )
        if self.is_rolling_back:
            del self._plan.actions[before:kept]
            self._settled.update(pod.uid for _, pod in gated)
            self._waits.insert(0, Wait(BACKING_OFF, f"{_ROLLED_BACK}, so its pods are recreated"))
        rollback.delete_stranded_pods(self._plan, pending, self._now)

    def finish_preemption(self) -> None:
        """Deletes what is left of the gang if it was being preempted, and has lost a part of its minimum already."""
        groups, snapshot = self.pending.pod_groups, self.pending.replica.snapshot
        left = [(pod, "") for group in groups for pod in group.placed if scheduling_of(pod).is_preempted]
        if (
            left
            and any(group.missing for group in groups)
            and (deletes := gate.preempt(snapshot, left, self._now))
        ):
            self._plan.add(*deletes)
            self._chooser.victims.replicas.add((self.pending.live.owner, self.pending.live.index))

    def place_minimum(self) -> None:
        """Replaces the pods that running cliques have lost, and then places the cliques that have none."""
        pending = self.pending
        by_unit: dict[Hashable, list[PodGroup]] = {}
        for group in pending.pod_groups:
            by_unit.setdefault(group.unit, []).append(group)
        still_short = {unit for unit, groups in by_unit.items() if not self._replace_lost_pods(groups)}
        due, minimums = rollback.backs_off_until(pending.live), pending.minimums()
        joining = [groups for groups in minimums if is_joining(pending.replica, groups[0].clique)]
        for groups in minimums:
            chosen = [(group, pod) for group in groups for pod in group.waiting[: group.missing]]
            if len(chosen) < sum(group.missing for group in groups):
                # While one of its pods is being replaced, the others keep their room.
                if self._reservations.of(pending.live.namespace, (group.clique.name for group in groups)):
                    self._settled.update(pod.uid for _, pod in chosen if scheduling_of(pod).is_nominated)
            elif self._now < due and (not joining or groups is joining[0]):
                self._plan.requeue_at(due)
                self._waits.append(Wait(BACKING_OFF, f"{_ROLLED_BACK}; the next try is at {timestamp(due)}"))
                self._mark((pod for _, pod in chosen), _ROLLED_BACK)
            else:
                may_preempt = still_short.isdisjoint(group.unit for group in groups)
                self._place(chosen, is_minimum=True, is_together=True, may_preempt=may_preempt)

    def place_extras(self) -> None:
        """Places the pods beyond the minimum of each running clique, as far as they fit."""
        for group in self.pending.pod_groups:
            if group.is_running and not group.missing:
                self._place_what_fits(group, group.waiting, is_minimum=False)

    def conclude(self) -> Wait | None:
        """Marks the pods that lack room, takes back the other marks and nominations, and returns why the gang waits."""
        pending = self.pending
        self._plan.add(*self._within_limit(self._mark_writes()))
        if wait := next(iter(self._waits), pending.obstacle):
            return wait
        is_unbound = any(not pod.scheduled for group in pending.pod_groups for pod in group.placed)
        if is_unbound and not any(group.missing for group in pending.pod_groups):
            return Wait(
                RELEASED, "has had its scheduling gates removed, and waits for kube-scheduler to bind it"
            )
        return None

    def _mark_writes(self) -> Iterator[Action]:
        for group in self.pending.pod_groups:
            for pod in group.gated:
                own, mark, live = scheduling_of(pod), self._marks.get(pod.uid, ""), group.clique.live
                if live and pod.uid not in self._settled and (own.is_nominated or own.mark != mark):
                    if own.is_nominated and self._keeps_nomination(group, pod):
                        continue
                    self._capacity.cluster.remove_pod(key_of(pod))
                    yield (
                        pod_writes.mark_unschedulable(live, pod, mark)
                        if mark
                        else pod_writes.nominate(live, pod, "", self._now)
                    )

    def _within_limit(self, writes: Iterator[Action]) -> list[Action]:
        """Returns the writes that are sent in this pass. The next pass plans the others again.

        A write that is failing does not count, or those behind it would never be sent.
        """
        taken = []
        while self._writes_left and (write := next(writes, None)):
            taken.append(write)
            self._writes_left -= not self.pending.replica.state.is_failing(write.scope)
        return taken

    def _keeps_nomination(self, group: PodGroup, pod: Pod) -> bool:
        """Says whether a successor keeps its room although it cannot be placed now.

        It does so for a short time if its gang lacks room, as while a node is silent. If it waits for something else,
        such as its anchor or its clique's minimum, it does so for as long as a reservation would.
        """
        pending = self.pending
        timeout = pending.replica.snapshot.config.scheduler.bind_timeout if self._marks else LONGEST_SECONDS
        until = scheduling_of(pod).nominated_at + self._renewal + timeout
        is_kept = (
            pending.is_restoring and self._now < until and self._chooser.still_has_room(pending, group, pod)
        )
        self._plan.requeue_at(until if is_kept else None)
        return is_kept

    def _replace_lost_pods(self, unit: list[PodGroup]) -> bool:
        """Places what the running cliques of one unit lack, and returns whether all of that has a node.

        Those pods take free room one by one, and preempt only if that makes the whole unit complete.
        """
        running, waits = [group for group in unit if group.is_running and group.missing], len(self._waits)
        for group in running:
            self._place_what_fits(group, group.waiting[: group.missing], is_minimum=True)
        if not any(group.missing for group in running):
            return True
        rest = [(group, pod) for group in unit for pod in group.waiting[: group.missing]]
        refusals = len(self._waits)
        is_complete = len(rest) == sum(group.missing for group in unit) and not self._has_record
        nodes = self._capacity.cluster.nodes
        for group in unit:  # A pod on a node that is down is about to be lost too.
            is_up = [(node := nodes.get(name)) is not None and node.ready for name in group.nodes]
            is_complete = is_complete and (all(is_up) or sum(is_up) >= group.clique.needed)
        if not (is_complete and self._place(rest, is_minimum=True, is_last_try=False)):
            return False
        del self._waits[waits:refusals]
        return True

    def _place_what_fits(self, group: PodGroup, candidates: list[Pod], *, is_minimum: bool) -> None:
        """Places as many of these pods as fit. Alike pods are tried together, and then by halves."""
        alike: dict[tuple[bool, Constraints], list[Pod]] = {}
        for pod in candidates:
            key = scheduling_of(pod).is_nominated, self.pending.info_of(pod).constraints
            alike.setdefault(key, []).append(pod)
        for (is_nominated, _), pods in alike.items():
            size = min(len(pods), _LARGEST_BATCH) if is_nominated else 1
            while pods:
                chosen = [(group, pod) for pod in pods[:size]]
                if self._place(
                    chosen,
                    is_minimum=is_minimum,
                    is_last_try=size == 1,
                    may_preempt=size == 1 and not is_minimum,
                ):
                    del pods[:size]
                    size = min(len(pods), size if size > 1 else _LARGEST_BATCH)
                elif size > 1:
                    size //= 2
                elif is_nominated:
                    del pods[:1]  # The others may still have their room.
                else:
                    self._marks |= dict.fromkeys((pod.uid for pod in pods), self._marks.get(pods[0].uid, ""))
                    break

    def _place(
        self,
        chosen: Chosen,
        *,
        is_minimum: bool,
        is_together: bool = False,
        is_last_try: bool = True,
        may_preempt: bool = True,
    ) -> bool:
        """Gives all of the `chosen` pods a node, or none of them, and returns which."""
        verdict = self._chooser.choose(self.pending, chosen, is_minimum=is_minimum, may_preempt=may_preempt)
        if isinstance(verdict, Choice):
            self._carry_out(chosen, verdict, is_together=is_together)
            return True
        if is_last_try:
            self._waits.append(verdict)
            if verdict.reason == NO_ROOM:
                # What is free changes all the time, and each change would be a write to every pod.
                self._mark((pod for _, pod in chosen), verdict.message.partition(";")[0])
        return False

    def _mark(self, pods: Iterable[Pod], why: str) -> None:
        self._marks |= dict.fromkeys((pod.uid for pod in pods), f"The gang {self.pending.live.name} {why}")

    def _carry_out(self, chosen: Chosen, choice: Choice, *, is_together: bool) -> None:
        pending, cluster, now = self.pending, self._capacity.cluster, self._now
        by_name = {each.info.name: each for each in choice.pods}
        needs_record = is_together and (len(chosen) > 1 or bool(choice.pods[0].required))
        self._reservations.hand_over(choice.succeeds.values())
        for _, pod in chosen:
            cluster.remove_pod(key_of(pod))
        # kube-scheduler drops the nomination of a pod that it cannot bind, so the gates stay until the room is free.
        is_free = (
            not choice.victims
            and not any(group.old_pods for group, _ in chosen)
            and not (needs_record and self._has_record)
            and self._is_free(chosen, choice)
        )
        may_ungate = is_free and not self._awaits_rivals(chosen, choice)
        pods = [(live, pod, by_name[pod.name]) for group, pod in chosen if (live := group.clique.live)]
        due = [each for each in pods if self._needs_nomination(*each[1:], choice, may_ungate=may_ungate)]
        due.sort(
            key=lambda each: _is_nominated_for(*each[1:])
        )  # Renewals must not crowd out first nominations.
        nominations = self._within_limit(
            pod_writes.nominate(live, pod, assumed.node, now) for live, pod, assumed in due
        )
        record, last = list[Action](), list[Action]()
        # No gate is lifted and no victim ended before every pod has its nomination.
        if any(not _is_nominated_for(pod, assumed) for _, pod, assumed in due[len(nominations) :]):
            self._waits.append(Wait(ROOM_RESERVED, "has found room, and its pods are being nominated for it"))
        elif may_ungate:
            # The nominations and the record take time, in which kube-scheduler may give the room to another pod.
            resources = frozenset((each.node, scarcest_of(each.info)) for each in choice.pods)
            room = Room(resources, _priority_of(chosen), self._capacity.others_placed)
            last = self._within_limit(pod_writes.ungate(*each, room, now) for each in pods)
        elif is_free:
            self._plan.requeue_at(now + BINDING_SECONDS)
            self._waits.append(
                Wait(ROOM_RESERVED, "has room reserved, which a more important pod may be taking")
            )
        else:
            last = self._preempt(choice)
            self._waits.append(self._reserved(choice))
        if needs_record and may_ungate and last:
            record.append(
                write_record(pending.live, new_record(pending.live, [pod for _, pod in chosen], now))
            )
            self._has_record = True
        self._plan.add(*in_stages(nominations, record, last))
        self._count(chosen, choice)

    def _needs_nomination(self, pod: Pod, assumed: AssumedPod, choice: Choice, *, may_ungate: bool) -> bool:
        """Says whether the pod's nomination has to be written, or written again."""
        own, is_there = scheduling_of(pod), _is_nominated_for(pod, assumed)
        if may_ungate:
            return not is_there and bool(choice.needs_nomination or own.mark or own.node)
        if is_there and self._now < (due := own.nominated_at + self._renewal):
            self._plan.requeue_at(due)
            return False
        return True

    def _is_free(self, chosen: Chosen, choice: Choice, rivals: Sequence[tuple[str, PodInfo]] = ()) -> bool:
        """Says whether kube-scheduler could bind the pods now, even if it first binds the `rivals` on their nodes."""
        cluster, nodes = self._capacity.cluster, {each.node for each in choice.pods}
        with cluster.trial():
            self._reservations.show_as_kube_scheduler_sees(nodes, _priority_of(chosen))
            for node, pod in rivals:
                cluster.add_pod(object(), node, pod)
            return fits_at(cluster, choice.pods)

    def _awaits_rivals(self, chosen: Chosen, choice: Choice) -> bool:
        """Says whether more important pods may be taking the room just now. An open placement waits for none."""
        expected, priority = self._chooser.expected_bindings, _priority_of(chosen)
        nodes = sorted({each.node for each in choice.pods}) if expected and not self.pending.record else ()
        rivals = [
            (node, pod.info) for node in nodes for pod in expected.get(node, ()) if pod.priority > priority
        ]
        return bool(rivals) and not self._is_free(chosen, choice, rivals)

    def _count(self, chosen: Chosen, choice: Choice) -> None:
        """Counts the pods on their nodes for the rest of the pass."""
        by_name = {each.info.name: each for each in choice.pods}
        for group, pod in chosen:
            assumed = by_name[pod.name]
            self._capacity.cluster.add_pod(key_of(pod), assumed.node, assumed.info)
            self._settled.add(pod.uid)
            group.placed.append(pod)
            group.nodes.append(assumed.node)
        for group in {id(group): group for group, _ in chosen}.values():
            group.waiting = [pod for pod in group.waiting if pod.name not in by_name]
        self._chooser.domains.note_placed(self.pending, [each.node for each in choice.pods])

    def _preempt(self, choice: Choice) -> list[Action]:
        """Returns the writes that end the victims."""
        live, victims, told = self.pending.live, self._chooser.victims, []
        for victim in choice.victims:
            for pod in (pod for pod in victim.pods if key_of(pod) not in victims.taken):
                who = (
                    f"the gang {live.name}"
                    if pod.namespace == live.namespace
                    else "a gang of another namespace"
                )
                told.append((pod, f"Preempted by Grove to make room for {who}, which has a higher priority"))
            victims.take(victim)
        return gate.preempt(self.pending.replica.snapshot, told, self._now)

    def _reserved(self, choice: Choice) -> Wait:
        capacity, nodes = self._capacity, {each.node for each in choice.pods}
        ending = [pod for key in capacity.terminating if node_of(pod := capacity.pods[key]) in nodes]
        deadlines = (freed_by(pod) for pod in ending)
        self._plan.requeue_at(min((each for each in deadlines if self._now < each < math.inf), default=None))
        failures = self.pending.replica.state.failures
        if any(pod.uid in failures for victim in choice.victims for pod in victim.pods):
            return Wait(
                PREEMPTING,
                "has room reserved, but a pod that it preempts cannot be deleted: see the operator's log",
            )
        if choice.victims or any(pod.scheduling and pod.scheduling.is_preempted for pod in ending):
            return Wait(
                PREEMPTING,
                "has room reserved, and waits for the pods of lower priority that it preempts to end",
            )
        return Wait(ROOM_RESERVED, "has room reserved, and waits for the terminating pods there to be gone")


def _priority_of(chosen: Chosen) -> int:
    return min(scheduling_of(pod).priority for _, pod in chosen)


def _is_nominated_for(pod: Pod, assumed: AssumedPod) -> bool:
    return scheduling_of(pod).is_nominated and scheduling_of(pod).node == assumed.node
