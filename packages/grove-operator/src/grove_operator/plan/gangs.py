"""One gang from top to bottom: its cliques, then its PodGang, then its pods."""

from dataclasses import replace
from random import Random

from grove_operator.backends.protocol import Backend
from grove_operator.plan import gates, kinds
from grove_operator.plan.actions import Action, Blocked, Cause, Create, Plan
from grove_operator.plan.admission.forming import is_admitted
from grove_operator.plan.children import converge
from grove_operator.plan.claims import plan_claims
from grove_operator.plan.cliques import converge_clique
from grove_operator.plan.layout import Gang, Replica
from grove_operator.plan.pod_gangs import list_pods, listed_pods, pod_gang
from grove_operator.plan.pod_manifest import pod_manifests
from grove_operator.plan.revisions import Revision
from grove_operator.plan.rosters import Roster, plan_roster
from grove_operator.plan.schedulers import plan_pod_group, scheduling_of


def plan_gang(
    plan: Plan, replica: Replica, gang: Gang, revision: Revision | None, now: float, random: Random
) -> None:
    snapshot = replica.snapshot
    backend, is_enabled = scheduling_of(replica, gang)
    if not is_enabled:
        description = (
            f"its scheduler {backend.name} is not enabled: add it to the operator's scheduler.profiles"
        )
        cause = Cause(replica.owner, "ERR_SCHEDULER_UNAVAILABLE")
        plan.add(Blocked(resource=kinds.GANG, cause=cause, name=backend.name, description=description))
        return
    settling = _plan_cliques(plan, replica, gang, revision)
    has_pods = any(clique.live and snapshot.pods_of(clique.live) for clique in gang.cliques)
    if gang.live is None and not has_pods and not all(clique.live for clique in gang.cliques):
        return  # Half a gang would only hold GPUs; and a PodGang that is created whole is written once.
    wanted = pod_gang(replica, gang, backend)
    if plan_pod_group(plan, replica, gang, backend, wanted):
        return

    cause = Cause(replica.owner, "ERR_CREATE_OR_PATCH_PODGANG", "PodGangCreateOrUpdate")
    can_announce = _is_writable(replica, gang, cause)
    rosters = []
    for clique in gang.cliques:
        if clique.live:
            roster = Roster(clique, clique.live, [pod for pod in snapshot.pods_of(clique.live) if pod.active])
            # A clique that is about to be patched could make or remove the wrong pods.
            if clique.name not in settling:
                plan_roster(plan, replica, gang, roster, revision, now, random)
            refused = snapshot.is_failing(roster.create_cause.scope(f"{clique.name}-"))
            roster.announced = can_announce and not refused
            rosters.append(roster)

    list_pods(wanted, replica.owner.namespace, {roster.clique.name: roster.listed for roster in rosters})
    after_write = _start_pods(plan, replica, gang, backend, rosters, now)
    if write := converge(snapshot, wanted, cause):
        # Only the creation of a gang is worth an event: its references change with every pod.
        plan.add(replace(write, then=tuple(after_write), cause=cause._replace(is_quiet=bool(gang.live))))


def _plan_cliques(plan: Plan, replica: Replica, gang: Gang, revision: Revision | None) -> set[str]:
    """Returns those that are about to change."""
    settling = set()
    for clique in gang.cliques:
        if revision and (action := converge_clique(replica, clique, revision)):
            plan.add(action)
            if not replica.snapshot.is_failing(action.scope):
                settling.add(clique.name)
        group = clique.group
        if group and group.live and clique.template is group.template.cliques[0]:
            plan_claims(
                plan,
                replica.snapshot,
                replica.owner,
                group.live,
                group.template.shares,
                [clique.group_replica],
            )
    return settling


def _is_writable(replica: Replica, gang: Gang, cause: Cause) -> bool:
    snapshot = replica.snapshot
    in_the_way = gang.live is None and snapshot.objects[kinds.GANG].get(replica.owner.namespace, gang.name)
    return not in_the_way and not snapshot.is_failing(cause.scope(gang.name))


def _start_pods(
    plan: Plan, replica: Replica, gang: Gang, backend: Backend, rosters: list[Roster], now: float
) -> list[Action]:
    """Creates pods and lifts gates. Returns what must wait until the PodGang is written."""
    starting = [roster for roster in rosters if roster.new or any(pod.held for pod in roster.kept)]
    if not starting:
        return []
    is_open = not is_admitted(replica, gang) and not gates.waits_for_base(replica, gang)
    listed = listed_pods(gang) if is_open else {}
    after_write: list[Action] = []
    for roster in starting:
        dying = gates.predecessors(replica, roster.clique, now)
        plan.again_at(max((pod.gone_at for pod in dying), default=None))
        gated = bool(dying) or not (is_open and roster.announced)
        for body in pod_manifests(
            replica, gang, backend, roster.clique, roster.live, roster.new, gated=gated
        ):
            create = Create(resource=kinds.POD, cause=roster.create_cause, body=body)
            (after_write if roster.announced else plan.actions).append(create)
        names = () if dying else listed.get(roster.clique.name, ())
        plan.add(
            *(gates.lift_gate(roster.live, pod) for pod in roster.kept if pod.held and pod.name in names)
        )
    return after_write
