"""How a gang's pods are handed to another scheduler: in which PodGroup, and which of them first.

A gang starts with one PodGroup, which has a subgroup for each clique. While one subgroup is short of pods, KAI binds no
other pod of the PodGroup, and before v0.17 evicts them all. It takes no minimum of 0, so a clique that has lost every
pod cannot keep its subgroup. Its new pods join that of a running rank of their group replica. If there is none, they
start in another PodGroup. That is second best, because KAI evicts one PodGroup to make room for another.
"""

from collections.abc import Sequence
from itertools import chain, count

from grove_operator.backends.protocol import Backend
from grove_operator.model.records import Pod
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.health import active_pods, health_of, pods_of
from grove_operator.plan.layout.joining import pod_group_of
from grove_operator.plan.layout.replica import Replica

BINDING_SECONDS = 5.0
"""A scheduler binds a gang pod by pod. This long after a kubelet has reported one, no other is about to follow."""


def part_of(clique: Clique) -> str:
    """Returns the name of a member's group replica, or a standalone clique's own."""
    return f"{clique.group.name}-{clique.group_replica}" if clique.group else clique.name


def has_been_placed(gang: Gang) -> bool:
    return gang.live is not None and bool(gang.live.status.last_scheduled)


def pod_group_name(replica: Replica, gang: Gang, backend: Backend, clique: Clique) -> str:
    """Returns the name of the PodGroup that holds the clique, and that its new pods name."""
    usual = pod_group_of(replica, clique)
    if backend.pod_groups is None:
        return usual
    prefix = f"{gang.name}{part_of(clique).removeprefix(replica.base_name)}-p"
    if pod := next((pod for pod in pods_of(replica, clique) if pod.active), None):
        return pod.scheduler_group if pod.scheduler_group.startswith(prefix) else usual
    if not (clique.size and _sets_short_parts_apart(replica, gang, backend)):
        return usual
    if rank := _running_rank(replica, gang, clique):
        return rank.scheduler_group
    taken = {pod.scheduler_group for pod in _scheduled_pods(replica, gang)}
    # While the gang runs, a part must not wait together with another that has no room.
    others = (each for each in gang.cliques if part_of(each) != part_of(clique)) if taken else ()
    taken |= {
        pod.scheduler_group for each in others for pod in active_pods(replica, each) if pod.is_unschedulable
    }
    return next(name for name in chain([usual], (f"{prefix}{n}" for n in count(1))) if name not in taken)


def subgroup_name(replica: Replica, gang: Gang, backend: Backend, clique: Clique) -> str:
    """Returns the name of the PodClique in whose subgroup this one's pods count. Mostly that is its own."""
    if backend.pod_groups is None or clique.group is None:
        return clique.name
    pod = next((pod for pod in pods_of(replica, clique) if pod.active), None)
    if pod is None and _sets_short_parts_apart(replica, gang, backend):
        pod = _running_rank(replica, gang, clique)
    return _subgroup_of(pod) if pod else clique.name


def pods_to_regroup(
    replica: Replica, gang: Gang, backend: Backend, clique: Clique
) -> tuple[Sequence[Pod], float]:
    """Returns the pods that have to be created again in another PodGroup, and from what time.

    They are those of a subgroup with no scheduled pod, in a PodGroup whose running pods would suffer for that.
    """
    if not _sets_short_parts_apart(replica, gang, backend) or health_of(replica, clique).scheduled:
        return (), 0.0
    if subgroup_name(replica, gang, backend, clique) in map(_subgroup_of, _scheduled_pods(replica, gang)):
        return (), 0.0
    pods = active_pods(replica, clique)
    groups = {pod.scheduler_group for pod in pods}
    reported = [
        pod.ready_since or pod.unready_since
        for pod in _scheduled_pods(replica, gang)
        if pod.is_reported and pod.scheduler_group in groups
    ]
    return (pods, min(reported) + BINDING_SECONDS) if reported else ((), 0.0)


def keeps_surplus_gated(replica: Replica, gang: Gang, backend: Backend, clique: Clique) -> bool:
    """Says whether the clique's pods beyond its minimum stay gated for now, so that they take no room from a minimum.

    Volcano places pods in the order of their priority. In a running gang it also takes any pods of a group replica for
    its minimum, so further workers could stand in for the leader.
    """
    if backend.places_minimum_first or clique.size <= clique.needed:
        return False
    usual = pod_group_of(replica, clique)
    together = [each for each in gang.cliques if each.size and pod_group_of(replica, each) == usual]
    if has_been_placed(gang) and any(health_of(replica, each).scheduled for each in together):
        together = [each for each in together if part_of(each) == part_of(clique)]
        is_at_risk = len(together) > 1
    else:
        is_at_risk = len({each.template.pod_spec.get("priorityClassName") or "" for each in together}) > 1
    return is_at_risk and any(health_of(replica, each).scheduled < each.needed for each in together)


def _sets_short_parts_apart(replica: Replica, gang: Gang, backend: Backend) -> bool:
    live = replica.cache[backend.pod_groups].child(gang.live, gang.name) if backend.pod_groups else None
    return live is not None and has_been_placed(gang) and backend.excludes_short_cliques(live.spec)


def _running_rank(replica: Replica, gang: Gang, clique: Clique) -> Pod | None:
    """Returns a scheduled pod of the clique's group replica whose subgroup the clique's new pods can join.

    A subgroup has its clique's topology constraint, so neither clique may have one that matters.
    """
    members = {each.name: each for each in gang.cliques if each.size and part_of(each) == part_of(clique)}
    for pod in (pod for each in members.values() for pod in active_pods(replica, each) if pod.scheduled):
        owner = members.get(_subgroup_of(pod))
        if owner and (
            owner.name == clique.name
            or not (owner.template.pack or (clique.size > 1 and clique.template.pack))
        ):
            return pod
    return None


def _subgroup_of(pod: Pod) -> str:
    return pod.subgroup or pod.clique


def _scheduled_pods(replica: Replica, gang: Gang) -> list[Pod]:
    return [pod for clique in gang.cliques for pod in active_pods(replica, clique) if pod.scheduled]
