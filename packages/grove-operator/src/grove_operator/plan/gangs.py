"""One gang from top to bottom: its cliques, then its PodGang, then its pods."""

from collections.abc import Mapping
from dataclasses import replace
from random import Random

from grove_api import labels
from grove_operator.plan import gates, kinds
from grove_operator.plan.actions import Action, Cause, Create, Plan
from grove_operator.plan.children import Wanted, converge
from grove_operator.plan.cliques import converge_clique
from grove_operator.plan.layout import Gang, Replica
from grove_operator.plan.pod_manifest import pod_manifests, scheduler_name
from grove_operator.plan.revisions import Revision
from grove_operator.plan.rosters import Roster, plan_roster
from grove_operator.plan.template import Json

# The keys that we copied from the set: the only ones that we may remove again.
_MIRRORED_LABELS = "grove.io/mirrored-labels"
_MIRRORED_ANNOTATIONS = "grove.io/mirrored-annotations"
_NEVER_MIRRORED = ("grove.io/", "kubectl.kubernetes.io/last-applied-configuration")


def plan_gang(
    plan: Plan, replica: Replica, gang: Gang, revision: Revision | None, now: float, random: Random
) -> None:
    snapshot = replica.snapshot
    settling = set()
    for clique in gang.cliques:
        if revision and (action := converge_clique(replica, clique, revision)):
            plan.add(action)
            if not snapshot.is_failing(action.scope):
                settling.add(clique.name)

    has_pods = any(clique.live and snapshot.pods_of(clique.live) for clique in gang.cliques)
    if gang.live is None and not has_pods and not all(clique.live for clique in gang.cliques):
        return  # Half a gang would only hold GPUs; and a PodGang that is created whole is written once.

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

    write = converge(snapshot, _pod_gang(replica, gang, rosters), cause)
    after_write = _start_pods(plan, replica, gang, rosters, now)
    if write:
        # Only the creation of a gang is worth an event: its references change with every pod.
        plan.add(
            replace(write, then=tuple(after_write), cause=cause._replace(event="") if gang.live else cause)
        )


def _is_writable(replica: Replica, gang: Gang, cause: Cause) -> bool:
    snapshot = replica.snapshot
    in_the_way = gang.live is None and snapshot.objects[kinds.GANG].get(replica.owner.namespace, gang.name)
    return not in_the_way and not snapshot.is_failing(cause.scope(gang.name))


def _start_pods(plan: Plan, replica: Replica, gang: Gang, rosters: list[Roster], now: float) -> list[Action]:
    """Creates pods and lifts gates. Returns what must wait until the PodGang is written."""
    starting = [roster for roster in rosters if roster.new or any(pod.held for pod in roster.kept)]
    if not starting:
        return []
    is_open = not gates.waits_for_base(replica, gang)
    listed = _listed_pods(gang) if is_open else {}
    after_write: list[Action] = []
    for roster in starting:
        dying = gates.predecessors(replica, roster.clique, now)
        plan.again_at(max((pod.gone_at for pod in dying), default=None))
        gated = bool(dying) or not (is_open and roster.announced)
        for body in pod_manifests(replica, gang, roster.clique, roster.live, roster.new, gated=gated):
            create = Create(resource=kinds.POD, cause=roster.create_cause, body=body)
            (after_write if roster.announced else plan.actions).append(create)
        names = () if dying else listed.get(roster.clique.name, ())
        plan.add(
            *(gates.lift_gate(roster.live, pod) for pod in roster.kept if pod.held and pod.name in names)
        )
    return after_write


def _listed_pods(gang: Gang) -> dict[str, set[str]]:
    """The names of the pods that the live PodGang lists, by clique."""
    groups = gang.live.spec.get("podgroups") or () if gang.live else ()
    return {group["name"]: {reference["name"] for reference in group["podReferences"]} for group in groups}


def _pod_gang(replica: Replica, gang: Gang, rosters: list[Roster]) -> Wanted:
    owner = replica.owner
    pods = {
        roster.clique.name: sorted(
            [
                *(pod.name for pod in roster.kept if pod.gang == gang.name),
                *(roster.new if roster.announced else ()),
            ]
        )
        for roster in rosters
    }
    pod_groups: list[Json] = [
        {
            "name": clique.name,
            "minReplicas": clique.template.min_available,
            "podReferences": [
                {"name": name, "namespace": owner.namespace} for name in pods.get(clique.name, ())
            ],
        }
        for clique in gang.cliques
        if clique.size  # An idle clique must not hold up its siblings.
    ]
    held = gang.live.annotations if gang.live else {}
    mirrored_labels, annotations = _mirrored(owner.labels), _mirrored(owner.annotations)
    lists = {
        _MIRRORED_LABELS: ",".join(sorted(mirrored_labels)),
        _MIRRORED_ANNOTATIONS: ",".join(sorted(annotations)),
    }
    own = {labels.COMPONENT: labels.Component.POD_GANG.value, labels.SCHEDULER_NAME: scheduler_name(replica)}
    return Wanted(
        resource=kinds.GANG,
        name=gang.name,
        labels=mirrored_labels | labels.common(owner.name) | own,
        annotations=annotations | {key: keys for key, keys in lists.items() if keys},
        spec={"podgroups": pod_groups, "priorityClassName": replica.template.priority_class_name or None},
        strips_label=lambda key: key in held.get(_MIRRORED_LABELS, "").split(","),
        strips_annotation=lambda key: key in lists or key in held.get(_MIRRORED_ANNOTATIONS, "").split(","),
    )


def _mirrored(keys: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in keys.items() if not key.startswith(_NEVER_MIRRORED)}
