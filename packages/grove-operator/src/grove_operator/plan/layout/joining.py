"""The cliques that an edit adds to a gang that already runs: a new role, or the replicas of a raised minimum.

They are placed together, but apart from the rest of the gang, so that nothing else waits for their room. Under another
scheduler they have a PodGroup of their own, which could otherwise evict the whole gang for being short of its minimum.
"""

from grove_api import labels
from grove_operator.model.cache import REPLICA
from grove_operator.plan.layout.components import Clique, Component, Gang
from grove_operator.plan.layout.replica import Replica


def joined_at(replica: Replica, clique: Clique) -> str:
    """Returns the annotation `grove.io/joined-at` that the PodClique has or is to get. Most have none."""
    live = clique.live
    if live and labels.JOINED_AT in live.annotations:
        return live.annotations[labels.JOINED_AT]
    if clique.is_scaled or (live and (not clique.group or live.labels.get(labels.POD_GANG) == clique.gang)):
        return ""
    group = clique.group
    is_raised = (
        group is not None and clique.group_replica in group.minimum_indices[group.established_minimum :]
    )
    if not is_raised and clique.role not in replica.roles.added:
        return ""
    gangs = replica.cache.gangs.find(REPLICA, (replica.pcs.uid, replica.index))
    has_run = any(gang.status.last_scheduled for gang in gangs)
    return f"{clique.gang}-j{replica.pcs.generation}" if has_run else ""


def pod_group_of(replica: Replica, clique: Clique) -> str:
    """Returns the name of the PodGroup in which another scheduler finds the clique's pods."""
    name = joined_at(replica, clique)
    return name if name.rpartition("-j")[0] == clique.gang else clique.gang


def is_joining(replica: Replica, clique: Clique) -> bool:
    """Says whether the clique was added to its running gang, and has yet to be scheduled."""
    return pod_group_of(replica, clique) != clique.gang and not (
        clique.live and clique.live.status.last_scheduled
    )


def needed_by(replica: Replica, anchor: Gang, waiting: Gang | None) -> list[Clique]:
    """Returns the cliques of an anchor that a scaled gang waits for. Of the joining ones, that is its own group's."""
    group = waiting.cliques[0].group if waiting and waiting.cliques else None
    return [
        each for each in anchor.cliques if (group and each.group is group) or not is_joining(replica, each)
    ]


def awaits_room(replica: Replica, component: Component) -> bool:
    """Says whether this is an added role that has yet to be scheduled. The update of the rest does not wait for it."""
    live = component.live
    return component.role in replica.roles.added and not (live and replica.state.is_established(live))
