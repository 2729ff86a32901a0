"""Says whether pods still use a ResourceClaim or a ComputeDomain, so that neither is deleted too early."""

from collections.abc import Collection

from grove_api import kinds
from grove_operator.model.actions import Plan
from grove_operator.model.cache import USERS
from grove_operator.model.records import Object, Pod
from grove_operator.model.snapshot import Snapshot


def is_used(
    plan: Plan,
    snapshot: Snapshot,
    device: Object,
    set_name: str,
    replica: int,
    now: float,
    *,
    on_a_node: bool = False,
) -> bool:
    """Says whether a pod of that set replica names `device` and may still be running.

    If so, it asks for a reconcile when the last such pod's grace period ends.
    """
    summarise = _last_use_on_a_node if on_a_node else _last_use
    until = snapshot.cache.pods.derive(USERS, (device.namespace, set_name, replica), summarise).get(
        device.name, 0.0
    )
    if now < until:
        plan.requeue_at(until)
    return now < until


def has_cliques(snapshot: Snapshot, parent: Object, index: int) -> bool:
    """Says whether that replica of a set or group still has cliques or groups, which could create pods."""
    return any(snapshot.cache[resource].children(parent, index) for resource in (kinds.CLIQUE, kinds.GROUP))


def _last_use(pods: Collection[Pod]) -> dict[str, float]:
    until: dict[str, float] = {}
    for pod in pods:
        for name in () if pod.finished else pod.claims:
            until[name] = max(pod.grace_ends_at, until.get(name, 0.0))
    return until


def _last_use_on_a_node(pods: Collection[Pod]) -> dict[str, float]:
    return _last_use([pod for pod in pods if pod.scheduled])
