"""Which pods go when a clique is scaled in.

A set and a scaling group need no such choice: they remove their replicas with the highest indices.
"""

from collections.abc import Collection
from functools import partial

from grove_operator.model.records import Pod


def surplus_pods(
    pods: Collection[Pod], size: int, *, are_ranks: bool, template_hash: str
) -> tuple[list[Pod], list[Pod]]:
    """Splits a clique's active pods into those to delete and those to keep, so that at most `size` are kept.

    The pods of a group's member are the ranks of one model. Their indices must have no holes, so the highest go.
    A standalone clique loses its least useful pods.
    """
    if len(pods) <= size:
        return [], list(pods)
    ordered = sorted(pods, key=(lambda pod: -pod.index) if are_ranks else partial(usefulness, template_hash))
    return ordered[: len(pods) - size], ordered[len(pods) - size :]


def usefulness(template_hash: str, pod: Pod) -> tuple[bool, int, bool, int, bool, float, int, str]:
    """Returns a sort key that puts the pod to delete first, much as a ReplicaSet would.

    Unscheduled pods go first, then pending and unready ones, those with the lowest deletion cost, and outdated ones.
    Among equals the youngest goes, and then the one with the highest index.
    """
    phase = {"Running": 2, "Unknown": 1}.get(pod.phase, 0)
    return (
        pod.scheduled,
        phase,
        pod.ready,
        pod.deletion_cost,
        pod.template_hash == template_hash,
        -pod.created,
        -pod.index,
        pod.name,
    )
