"""The start order: which cliques a clique waits for.

At a gang's first start, a pod waits for named PodCliques of that gang. Afterwards it takes any replicas of another
group. Its waiter then gets a key such as `llm-0-model/leader=1,worker=3`, with the number of such replicas to wait for.
"""

from collections.abc import Callable, Iterable
from itertools import islice

from grove_api import names
from grove_operator.model.decoding.metadata import number
from grove_operator.model.records import Pod
from grove_operator.model.shape import Role
from grove_operator.plan.layout.breach import is_breached
from grove_operator.plan.layout.components import Clique, Gang, Group
from grove_operator.plan.layout.gang_assignment import BASE, Entry
from grove_operator.plan.layout.health import pods_of, started_pods
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import stable_revision


def starts_after(replica: Replica, clique: Clique) -> list[str]:
    """Returns the PodCliques that this one waits for at its first start. A scaled gang waits only within itself."""
    found = []
    for key in clique.template.starts_after:
        group = _group_of(replica, clique, key)
        if clique.is_scaled:
            indices = [clique.group_replica] if group is clique.group else []
        elif group and clique.group and (entry := _anchor_entry(replica, clique)):
            indices = sorted(filter(group.is_desired, entry.indices.get(group.template.name, ())))
        elif group:
            indices = list(group.minimum_indices)
        else:
            found.append(names.standalone_clique(replica.pcs.name, replica.index, key))
            continue
        found += [names.member_clique(group.name, index, key) for index in indices if group]
    return found


def _anchor_entry(replica: Replica, member: Clique) -> Entry | None:
    epoch = member.entry.epoch
    return replica.assignment.entries.get(epoch) if epoch != BASE else None


def _group_of(replica: Replica, clique: Clique, key: str) -> Group | None:
    """Returns the group of the clique that `clique` knows by this name. A removed role may have a namesake."""
    if not clique.is_removed and any(each.name == key for each in replica.template.standalones):
        return None
    groups = (each for each in replica.groups.values() if key in each.template.member_names)
    return min(
        groups,
        key=lambda each: (each is not clique.group, each.is_removed != clique.is_removed),
        default=None,
    )


def awaited(replica: Replica, gang: Gang, clique: Clique, template_hash: str) -> dict[str, int]:
    """Returns what a new pod waits for: ready pods of PodCliques, and replicas of groups.

    A clique that is scaled to 0 is not waited for. Neither does a pod of the stable revision, which has run without it,
    wait for a role that the update has added.
    """
    if clique.live is None or not clique.live.spec.get("startsAfter"):
        return {}
    # A standalone clique that is divided starts anew with each anchor.
    has_started = _has_been_ready(gang) or (
        replica.state.is_established(clique.live) and not clique.is_divided
    )
    stable = stable_revision(replica.snapshot, replica.pcs) if replica.roles.added else None
    is_stable = (
        clique.role not in replica.roles.added
        and stable
        and template_hash in stable.labels_of(clique.template.name)
    )
    found: dict[str, int] = {}
    for key in clique.template.starts_after:
        group = _group_of(replica, clique, key)
        if is_stable and (group.role if group else Role(key, is_group=False)) in replica.roles.added:
            continue
        in_gang = [other for other in gang.cliques if other.template.name == key and other.group is group]
        if group is not None and group is clique.group:
            in_gang = [o for o in in_gang if not has_started or o.group_replica == clique.group_replica]
        elif group is not None and not gang.is_scaled:
            # After a scale-in, replicas in scaled gangs may stand in for those that the base gang has lost.
            has_stand_ins = len(in_gang) < group.needed and (
                gang.entry.epoch == BASE and _has_one_anchor(replica)
            )
            if has_stand_ins or (has_started and in_gang):
                found |= _any_replicas(replica, gang, group, clique)
                continue
        found |= {other.name: other.needed for other in in_gang if other.needed}
    return found


def _has_been_ready(gang: Gang) -> bool:
    return bool(gang.live and gang.live.status.last_ready)


def _has_one_anchor(replica: Replica) -> bool:
    return replica.assignment.is_default or len(replica.assignment.anchors) <= 1


def _any_replicas(replica: Replica, gang: Gang, group: Group, clique: Clique) -> dict[str, int]:
    """Returns the wait for a group's minimum of replicas, each with those members ready that `clique` starts after."""
    # Replicas differ in size while an update resizes a member, and the smallest must do too.
    pods: dict[str, int] = {}
    for index in group.indices:
        for member in replica.members(group, index):
            if member.needed and (name := member.template.name) in clique.template.starts_after:
                pods[name] = min(member.needed, pods.get(name, member.needed))
    key = f"{group.name}/{','.join(f'{name}={count}' for name, count in pods.items())}"
    replicas = count_present(replica, gang, key, group.needed, _size) if pods else 0
    # An older waiter image exits at this kind of wait. So a wait that is over is left out once a waiter has failed.
    has_failed = any(pod.has_failed_waiter for pod in pods_of(replica, clique.whole or clique))
    if has_failed and count_present(replica, gang, key, replicas) >= replicas:
        return {}
    return {key: replicas} if replicas else {}


def awaited_group(replica: Replica, key: str) -> Group | None:
    """Returns the group that a key of `awaited` names, if it names one."""
    name, is_group, _ = key.partition("/")
    return next((group for group in replica.groups.values() if is_group and group.name == name), None)


def count_present(
    replica: Replica, gang: Gang, key: str, most: int, pods: Callable[[Replica, Clique], int] = started_pods
) -> int:
    """Counts the pods or replicas that a waiter would find for one key. Replicas are counted only up to `most`."""
    group = awaited_group(replica, key)
    if group is None:
        return sum(pods(replica, clique) for clique in gang.cliques if clique.name == key)
    pairs = (member.partition("=") for member in key.partition("/")[2].split(","))
    needs = {name: number(count, 0) for name, _, count in pairs}
    found = (
        index
        for index in (*group.indices, *group.surge_indices)
        if all(pods(replica, m) >= needs.get(m.template.name, 0) for m in replica.members(group, index))
    )
    return len(list(islice(found, most)))


def waits_in_vain(replica: Replica, gang: Gang, clique: Clique, pod: Pod) -> bool:
    """Says whether a pod has to be replaced in order to start, because its waiter's arguments cannot be changed.

    It waits for more than has since been scaled to, or for named replicas that are down while a new pod would start
    at once, or for replicas that are there while its waiter fails. In the last two cases the pod's own init containers
    finish first: they may be fetching a model, and the wait may be over by then.
    """

    is_waiting = pod.scheduled and not pod.is_before_waiter

    def is_met(needs: Iterable[tuple[str, int]], pods: Callable[[Replica, Clique], int]) -> bool:
        return all(count_present(replica, gang, key, count, pods) >= count for key, count in needs)

    def decide() -> bool:
        if not is_met(pod.awaits, _size):
            return True
        if not is_waiting:
            return False
        groups = [(key, count) for key, count in pod.awaits if awaited_group(replica, key)]
        if pod.has_failed_waiter and groups and is_met(groups, started_pods):
            return True
        if is_met(pod.awaits, started_pods):
            return False
        if _is_of_earlier_order(gang, clique, pod):
            return True
        # At the first start, the named replicas are given all the time that they need to load.
        named = (other for other in gang.cliques if other.name in dict(pod.awaits))
        return (_has_been_ready(gang) or any(is_breached(replica, other) for other in named)) and is_met(
            awaited(replica, gang, clique, pod.template_hash).items(), started_pods
        )

    return bool(pod.awaits) and replica.memoized(
        (
            waits_in_vain,
            clique.name,
            gang.name,
            pod.template_hash,
            pod.awaits,
            is_waiting,
            pod.has_failed_waiter,
        ),
        decide,
    )


def _is_of_earlier_order(gang: Gang, clique: Clique, pod: Pod) -> bool:
    """Says whether an edit has since dropped or lowered one of the pod's waits. The new order may be the reverse."""
    by_name, order = {other.name: other for other in gang.cliques}, clique.template.starts_after
    for key, count in pod.awaits:
        other, members = by_name.get(key), filter(None, key.partition("/")[2].split(","))
        if other and (other.template.name not in order or count > other.min_available):
            return True
        if any(member.partition("=")[0] not in order for member in members):
            return True
    return False


def _size(_: Replica, clique: Clique) -> int:
    return clique.size
