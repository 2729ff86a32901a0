"""When a pod that its gang lists may be scheduled. Readiness plays no part: ranks may need each other to start."""

from heapq import nsmallest
from typing import cast

from grove_api import kinds, labels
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
    newest_anchor,
    scaled_gang,
)
from grove_operator.plan.layout.health import health_of
from grove_operator.plan.layout.owner_mapping import scaled_gang_key
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.scheduler import uses_gang_scheduling
from grove_operator.plan.layout.update_state import is_of_this_update

_WITHOUT_OUR_GATE = {"spec": {"schedulingGates": [{"$patch": "delete", "name": labels.SCHEDULING_GATE}]}}


def awaited_anchor(replica: Replica, gang: Gang) -> str:
    """The gang that has to be placed before this one, if there is one."""
    if (
        not gang.is_scaled or gang.is_surge
    ):  # A spare stands in for whatever is down, which may be in that gang.
        return ""
    entry, standalones = replica.assignment.entries.get(gang.entry.epoch), replica.standalones()
    is_new = gang.live is None or not gang.live.status.last_scheduled
    if is_new and not is_of_this_update(replica, entry) and (step := _unplaced_step(replica, standalones)):
        return step  # Or it would take the room that the step has freed for itself.
    is_scale_out = entry is not None and entry.role == SCALE_OUT
    epochs = (
        [e.epoch for e in replica.assignment.anchors]
        if is_scale_out
        else entry.depends_on
        if entry
        else [BASE]
    )
    awaited = ""
    for other in (anchor(replica, epoch, standalones) for epoch in epochs):
        if other.cliques and not _is_placed(replica, other):
            awaited = awaited or other.name
        elif other.cliques and is_scale_out:
            return ""  # Any anchor will do for it.
    return awaited


def _unplaced_step(replica: Replica, standalones: list[Clique]) -> str:
    """A gang of the latest step of a Coherent update that is yet to be placed."""
    entries = replica.assignment.entries.values()
    for entry in reversed([entry for entry in entries if is_of_this_update(replica, entry)]):
        if entry.role == ANCHOR:
            newest = anchor(replica, entry.epoch, standalones)
            return (
                newest.name
                if newest.awaits_members or (newest.cliques and not _is_placed(replica, newest))
                else ""
            )
        for key, group in replica.groups.items():
            for index in filter(group.is_desired, entry.indices.get(key, ())):
                tail = scaled_gang(replica, group, index)
                if tail.entry != entry.id or not _is_placed(replica, tail):
                    return replica.assignment.name_of(GangId(entry.id, key, index))
    return ""


def predecessors(replica: Replica, clique: Clique, now: float) -> list[Pod]:
    """The pods of an earlier clique of its name that may still be running: new ranks must not connect to them.

    A member that has not been scheduled yet also waits for those of the other members.
    """
    is_new = clique.live is not None and not clique.live.status.last_scheduled
    peers = replica.members(clique.group, clique.group_replica) if clique.group and is_new else [clique]
    return [
        pod
        for peer in peers
        for pod in replica.cache.pods.find(CLIQUE, (replica.pcs.namespace, peer.name))
        if pod.owner != (peer.live.uid if peer.live else None)
        and not pod.finished
        and now < pod.grace_ends_at
    ]


def lift_gate(clique: Object, pod: Pod) -> Patch:
    cause = Cause(clique, "ERR_REMOVE_POD_SCHEDULING_GATE")
    return Patch(resource=kinds.POD, cause=cause, record=pod, body=_WITHOUT_OUR_GATE, strategic=True)


def enqueue_scaled_gangs(plan: Plan, replica: Replica, anchors: list[Gang]) -> None:
    """Nothing in a scaled gang changes when its anchor is placed, so it has to be told."""
    if uses_gang_scheduling(replica, newest_anchor(replica, anchors)):
        return  # Gang scheduling lifts the gates itself.
    if replica.assignment.is_default and not _is_placed(replica, anchors[0]):
        return
    for group in replica.groups.values():
        if group.live is None:
            continue
        # Those without a PodGang may have yielded to a backlog.
        unmade = map(
            replica.assignment.parse,
            nsmallest(BATCH, default_gang_names(replica, group) - gang_names(replica)),
        )
        waiting = _with_gated_pods(replica.snapshot, group.live) | {
            place.group_replica for place in unmade if place
        }
        plan.enqueue += [
            scaled_gang_key(replica, group, index)
            for index in sorted(waiting)
            if replica.entry_of(group, index).is_scaled
        ]


def _with_gated_pods(snapshot: Snapshot, group: Object) -> set[int]:
    """Either the group or the cluster's gated pods may be very many, so this goes through the fewer."""
    cliques, held = snapshot.cache.cliques, snapshot.cache.pods.keys(GATED)
    members = cliques.find(OWNER, group.uid)
    if len(held) < len(members):
        found = (cliques.get(*cast(tuple[str, str], key)) for key in held)
        members = [clique for clique in found if clique and clique.owner == group.uid]
    return {
        member.index
        for member in members
        if any(
            pod.owner == member.uid
            for pod in snapshot.cache.pods.find(GATED, (member.namespace, member.name))
        )
    }


def _is_placed(replica: Replica, anchor: Gang) -> bool:
    return anchor.live is not None and all(
        health_of(replica, clique).scheduled >= clique.needed for clique in anchor.cliques
    )
