"""Gangs from top to bottom: their cliques, then each PodGang, then its pods."""

from dataclasses import replace
from random import Random

from grove_api import kinds
from grove_operator.backends.protocol import Backend
from grove_operator.model.actions import Action, Blocked, Cause, Create, Delete, Plan
from grove_operator.plan.children import gates
from grove_operator.plan.children.claims import plan_claims
from grove_operator.plan.children.converge import DesiredObject, converge
from grove_operator.plan.children.pod_manifest import pod_manifests
from grove_operator.plan.children.podclique import converge_clique
from grove_operator.plan.children.podgang import list_pods, listed_pods, pod_gang
from grove_operator.plan.children.podgroup import plan_pod_group, scheduling_of
from grove_operator.plan.children.scaling_group import gang_names, predictable_names
from grove_operator.plan.gang_scheduling.forming import is_admitted
from grove_operator.plan.layout.replica import Clique, Gang, Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.layout.sizes import scale_in_awaits_status
from grove_operator.plan.policies.desired_pods import Roster, plan_roster


def plan_gangs(
    plan: Plan,
    replica: Replica,
    gangs: list[Gang],
    cliques: list[Clique],
    revision: Revision | None,
    now: float,
    random: Random,
) -> None:
    """One scaled gang, or all of a replica's anchors, which share the standalone ones among the `cliques`."""
    backends = {}
    for gang in gangs:
        backends[gang.name], is_enabled = scheduling_of(replica, gang)
        if not is_enabled:
            name = backends[gang.name].name
            description = f"its scheduler {name} is not enabled: add it to the operator's scheduler.profiles"
            cause = Cause(replica.pcs, "ERR_SCHEDULER_UNAVAILABLE")
            plan.add(Blocked(resource=kinds.GANG, cause=cause, name=name, description=description))
            return
    settling = _plan_cliques(plan, replica, cliques, revision)
    begun = [
        (gang, pod_gang(replica, gang, backends[gang.name])) for gang in gangs if _may_begin(replica, gang)
    ]
    if any([plan_pod_group(plan, replica, gang, backends[gang.name], wanted) for gang, wanted in begun]):  # noqa: C419
        return

    by_name = {gang.name: gang for gang in gangs}
    rosters: dict[str, list[Roster]] = {gang.name: [] for gang, _ in begun}
    for clique in cliques:
        is_divided = clique.group is None and replica.gang_map is not None
        if clique.live and (is_divided or clique.gang in rosters):
            roster = Roster(clique, clique.live, [pod for pod in replica.pods_of(clique) if pod.active])
            # A clique that is about to be patched could make or remove the wrong pods.
            if clique.name not in settling:
                plan_roster(plan, replica, by_name, roster, revision, now, random)
            roster.announced = not replica.state.is_failing(roster.create_cause.scope(f"{clique.name}-"))
            shares = (
                [c for gang in gangs for c in gang.cliques if c.name == clique.name] if is_divided else []
            )
            for part in roster.divided(shares) if is_divided else [roster]:
                rosters.get(part.clique.gang, []).append(part)
    for gang, wanted in begun:
        _write(plan, replica, gang, backends[gang.name], wanted, rosters[gang.name], now)


def cliques_of(replica: Replica, gangs: list[Gang], *, are_anchors: bool) -> list[Clique]:
    """Each once and whole. A standalone clique at 0 may have a share in no anchor."""
    held = [clique for gang in gangs for clique in gang.cliques if clique.whole is None]
    return replica.standalones() + held if are_anchors and replica.gang_map else held


def remove_surplus_gangs(plan: Plan, replica: Replica, anchors: list[Gang]) -> None:
    cause = Cause(replica.pcs, "ERR_DELETE_PODGANG", "PodGangDelete")
    suspects = gang_names(replica) - {gang.name for gang in anchors}
    for group in replica.groups.values():
        suspects -= predictable_names(replica, group)
    for name in sorted(suspects):
        gang, place = replica.live_gang(name), replica.place_of(name)
        if gang is None or place is None:
            continue
        slot, its, index = place
        # Only a live group's size proves that a gang is surplus.
        if its and (its.live is None or (its.wants(index) and replica.slot_of(its, index) == slot)):
            continue
        if not (its and scale_in_awaits_status(replica, its)):
            plan.add(Delete(resource=kinds.GANG, cause=cause, record=gang))


def _may_begin(replica: Replica, gang: Gang) -> bool:
    """Half a gang would only hold GPUs; and a PodGang that is created whole is written once."""
    is_whole = not gang.is_gathering and all(clique.live for clique in gang.cliques)
    return gang.live is not None or is_whole or any(map(replica.pods_of, gang.cliques))


def _write(
    plan: Plan,
    replica: Replica,
    gang: Gang,
    backend: Backend,
    wanted: DesiredObject,
    rosters: list[Roster],
    now: float,
) -> None:
    cause = Cause(replica.pcs, "ERR_CREATE_OR_PATCH_PODGANG", "PodGangCreateOrUpdate")
    is_writable = _is_writable(replica, gang, cause)
    for roster in () if is_writable else rosters:
        roster.announced = False
    list_pods(wanted, replica.pcs.namespace, {roster.clique.name: roster.listed for roster in rosters})
    after_write = _start_pods(plan, replica, gang, backend, rosters, now)
    if write := converge(replica.snapshot, wanted, cause):
        # Once its anchor is placed, a new gang's pods need no gate, and so no second write.
        is_new = is_writable and gang.live is None and not any(roster.kept for roster in rosters)
        can_wait = is_new and replica.gang_map is None and not is_admitted(replica, gang)
        can_wait = can_wait and bool(gates.awaited_anchor(replica, gang))
        # Only the creation of a gang is worth an event: its references change with every pod.
        cause = cause._replace(reports_only_failure=bool(gang.live))
        plan.add(replace(write, then=tuple(after_write), cause=cause, can_wait=can_wait))


def _plan_cliques(plan: Plan, replica: Replica, cliques: list[Clique], revision: Revision | None) -> set[str]:
    """Returns those that are about to change."""
    settling = set()
    for clique in cliques:
        if revision and (action := converge_clique(replica, clique, revision)):
            plan.add(action)
            if not replica.state.is_failing(action.scope):
                settling.add(clique.name)
        group = clique.group
        if group and group.live and clique.template is group.template.cliques[0]:
            plan_claims(
                plan,
                replica.snapshot,
                replica.pcs,
                group.live,
                group.template.shared_claims,
                [clique.group_replica],
            )
    return settling


def _is_writable(replica: Replica, gang: Gang, cause: Cause) -> bool:
    snapshot = replica.snapshot
    in_the_way = gang.live is None and snapshot.cache.gangs.get(replica.pcs.namespace, gang.name)
    return not in_the_way and not snapshot.state.is_failing(cause.scope(gang.name))


def _start_pods(
    plan: Plan, replica: Replica, gang: Gang, backend: Backend, rosters: list[Roster], now: float
) -> list[Action]:
    """Creates pods and lifts gates. Returns what must wait until the PodGang is written."""
    starting = [roster for roster in rosters if roster.new or any(pod.has_our_gate for pod in roster.kept)]
    if not starting:
        return []
    is_open = not is_admitted(replica, gang) and not gates.awaited_anchor(replica, gang)
    listed = (
        listed_pods(gang.live)
        if is_open and any(pod.has_our_gate for r in starting for pod in r.kept)
        else {}
    )
    after_write: list[Action] = []
    for roster in starting:
        dying = gates.predecessors(replica, roster.clique, now)
        plan.requeue_at(max((pod.grace_ends_at for pod in dying), default=None))
        gated = bool(dying) or not (is_open and roster.announced)
        for body in pod_manifests(
            replica, gang, backend, roster.clique, roster.live, roster.new, gated=gated
        ):
            create = Create(resource=kinds.POD, cause=roster.create_cause, body=body)
            (after_write if roster.announced else plan.actions).append(create)
        names = () if dying else listed.get(roster.clique.name, ())
        plan.add(
            *(
                gates.lift_gate(roster.live, pod)
                for pod in roster.kept
                if pod.has_our_gate and pod.name in names
            )
        )
    return after_write
