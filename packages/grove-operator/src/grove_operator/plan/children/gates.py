"""When the scheduling gate of a pod may be lifted.

A pod may be scheduled once its PodGang lists it, the pods that it replaces are gone and, at its gang's first
placement, the anchor is scheduled. Readiness plays no part, because ranks may need each other in order to start.
"""

from heapq import nsmallest
from typing import cast

from grove_api import kinds, labels, names
from grove_operator.model.actions import BATCH, Cause, Patch, Plan
from grove_operator.model.cache import CLIQUE, GATED, OWNER
from grove_operator.model.records import Object, Pod
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.gang_assignment import ANCHOR, BASE, SCALE_OUT, GangId
from grove_operator.plan.layout.gangs import (
    anchor,
    default_gang_names,
    gang_names,
    holds_up_step,
    newest_anchor,
    scaled_gang,
)
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.joining import needed_by
from grove_operator.plan.layout.owner_mapping import enqueue_group_replicas
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.roles import former_member_names
from grove_operator.plan.layout.scheduler import uses_gang_scheduling
from grove_operator.plan.layout.update_state import is_of_this_update

_WITHOUT_OUR_GATE = {"spec": {"schedulingGates": [{"$patch": "delete", "name": labels.SCHEDULING_GATE}]}}


def awaited_anchor(replica: Replica, gang: Gang) -> str:
    """Returns the name of the gang that has to be scheduled before this one, if there is one."""
    if not follows_anchor(replica, gang):
        return ""
    entry, standalones = replica.assignment.entries.get(gang.entry.epoch), replica.standalones()
    is_new = gang.live is None or not gang.live.status.last_scheduled
    # A new gang must not take the room that a Coherent step has freed for its own gangs.
    yields_to_step = is_new and not is_of_this_update(replica, entry) and not holds_up_step(replica, gang)
    if yields_to_step and (step := _unscheduled_step(replica, standalones)):
        return step
    needs_any = entry is not None and entry.role == SCALE_OUT
    epochs = (
        [each.epoch for each in replica.assignment.anchors]
        if needs_any
        else entry.depends_on
        if entry
        else [BASE]
    )
    awaited = ""
    for other in (anchor(replica, epoch, standalones) for epoch in epochs):
        if other.awaits_members and holds_up_step(replica, gang):
            return ""
        if other.cliques and not _is_scheduled(replica, other, gang):
            awaited = awaited or other.name
        elif other.cliques and needs_any:
            return ""
    return awaited


def follows_anchor(replica: Replica, gang: Gang) -> bool:
    """Says whether this is a scaled gang that has yet to be placed for the first time.

    Resuming a set and terminating a set replica start all gangs afresh, so the base gang again gets its room first.
    """
    # A surge replica never waits. It stands in for whatever is down, and that may be in the anchor.
    if not gang.is_scaled or gang.is_surge:
        return False
    members = [clique.live for clique in gang.cliques if clique.live]
    if any(map(replica.state.is_established, members)):
        return False
    if gang.live is None or not gang.live.status.last_scheduled:
        return True
    if members and all(member.status.scaled_down for member in members):
        return True
    tokens = {token for member in members for token in _recreation_tokens(member)}
    return bool(tokens) and any(
        clique.live is None or not tokens.isdisjoint(_recreation_tokens(clique.live))
        for clique in anchor(replica, BASE, replica.standalones()).cliques
        if clique.live or replica.recreation
    )


def _recreation_tokens(clique: Object) -> list[str]:
    return [token for token in clique.annotations.get(labels.RECREATED_BY, "").split(",") if token]


def _unscheduled_step(replica: Replica, standalones: list[Clique]) -> str:
    """Returns the name of a gang of the Coherent update's latest step that is not scheduled yet."""
    entries = replica.assignment.entries.values()
    for entry in reversed([entry for entry in entries if is_of_this_update(replica, entry)]):
        if entry.role == ANCHOR:
            newest = anchor(replica, entry.epoch, standalones)
            return (
                newest.name
                if newest.awaits_members or (newest.cliques and not _is_scheduled(replica, newest))
                else ""
            )
        for key, group in replica.groups.items():
            for index in filter(group.is_desired, entry.indices.get(key, ())):
                tail = scaled_gang(replica, group, index)
                if tail.entry != entry.id or not _is_scheduled(replica, tail):
                    return replica.assignment.name_of(GangId(entry.id, key, index))
    return ""


def predecessors(replica: Replica, clique: Clique, now: float) -> list[Pod]:
    """Returns the pods of an earlier PodClique of this name that may still be running.

    New ranks must not connect to them. A member that has never been scheduled also waits for the old pods of the other
    members.
    """
    is_new = clique.live is not None and not clique.live.status.last_scheduled
    group, index = clique.group, clique.group_replica
    peers = {
        each.name: each.live for each in (replica.members(group, index) if group and is_new else [clique])
    }
    if group and is_new and replica.pcs.is_updating:
        former = (
            names.member_clique(group.name, index, name)
            for name in sorted(former_member_names(replica, group))
        )
        peers = dict.fromkeys(former) | peers
    return [
        pod
        for name, live in peers.items()
        for pod in replica.cache.pods.find(CLIQUE, (replica.pcs.namespace, name))
        if pod.owner != (live.uid if live else None) and not pod.finished and now < pod.grace_ends_at
    ]


def lift_gate(clique: Object, pod: Pod) -> Patch:
    """Returns the patch that removes our scheduling gate from a pod, and leaves any other gate."""
    cause = Cause(clique, "ERR_REMOVE_POD_SCHEDULING_GATE")
    return Patch(resource=kinds.POD, cause=cause, record=pod, body=_WITHOUT_OUR_GATE, strategic=True)


def enqueue_scaled_gangs(plan: Plan, replica: Replica, anchors: list[Gang]) -> None:
    """Enqueues the scaled gangs that were waiting. No object of theirs changes when their anchor is scheduled."""
    lifts_gates = not uses_gang_scheduling(replica, newest_anchor(replica, anchors))
    if replica.assignment.is_default and not _is_scheduled(replica, anchors[0]):
        return
    for group in replica.groups.values():
        if group.live is None:
            continue
        # A gang without a PodGang may have been put off during a backlog.
        missing = map(
            replica.assignment.parse,
            nsmallest(BATCH, default_gang_names(replica, group) - gang_names(replica)),
        )
        waiting = {gang.group_replica for gang in missing if gang}
        waiting |= _with_gated_pods(replica.snapshot, group.live) if lifts_gates else set()
        enqueue_group_replicas(plan, replica, group, sorted(waiting))


def _with_gated_pods(snapshot: Snapshot, group: Object) -> set[int]:
    """Returns the group's replicas that have a pod with our gate.

    Both the group's members and the cluster's gated cliques may be very many, so it goes through whichever are fewer.
    """
    cliques, gated = snapshot.cache.cliques, snapshot.cache.pods.keys(GATED)
    members = cliques.find(OWNER, group.uid)
    if len(gated) < len(members):
        found = (cliques.get(*cast(tuple[str, str], key)) for key in gated)
        members = [clique for clique in found if clique and clique.owner == group.uid]
    return {
        member.index
        for member in members
        if any(
            pod.owner == member.uid
            for pod in snapshot.cache.pods.find(GATED, (member.namespace, member.name))
        )
    }


def _is_scheduled(replica: Replica, anchor: Gang, waiting: Gang | None = None) -> bool:
    return anchor.live is not None and all(
        health_of(replica, clique).scheduled >= clique.needed
        for clique in needed_by(replica, anchor, waiting)
    )
