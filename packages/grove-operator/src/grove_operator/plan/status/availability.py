"""Reads from the stored status of a clique or group whether it is available, and whether it is up to date.

A parent's status is summed up from these, and never from pods, so that a parent is never ahead of its children.
"""

from collections.abc import Iterable

from grove_api import kinds
from grove_operator.model.records import PodClique
from grove_operator.model.statuses import CliqueStatus
from grove_operator.plan.layout.components import Clique, Component, Group
from grove_operator.plan.layout.replica import Replica
from grove_operator.plan.layout.revisions import Revision
from grove_operator.plan.policies.gang_termination import BREACHED


def is_available(component: Component) -> bool:
    """Says whether the component reports at least `minAvailable` ready pods or available replicas, or is idle."""
    if component.live is None:
        return False
    status = component.live.status
    count = status.ready_replicas if isinstance(status, CliqueStatus) else status.available_replicas
    return component.size == 0 or count >= component.min_available


def is_current(component: Component, revision: Revision) -> bool:
    """Says whether the component reports that it has reached this revision."""
    live = component.live
    if live is None or live.status.current_pod_clique_set_generation_hash != revision.generation_hash:
        return False
    if isinstance(live, PodClique) and isinstance(component, Clique):
        return (
            live.template_hash == live.status.current_pod_template_hash
            and live.template_hash in revision.current(component.template)
        )
    return True


def is_updated(clique: Clique, revision: Revision) -> bool:
    """Says whether the clique has reached this revision, is available, and has its minimum of updated pods."""
    return (
        clique.live is not None
        and is_current(clique, revision)
        and is_available(clique)
        and (clique.size == 0 or clique.live.status.updated_replicas >= clique.min_available)
    )


def first_unavailable(components: Iterable[Component]) -> str:
    """Explains the first component that is not available, in the words of its own status. Empty if all are."""
    for component in components:
        if not is_available(component):
            subject = (
                f"{(kinds.GROUP if isinstance(component, Group) else kinds.CLIQUE).kind} {component.name}"
            )
            if component.live is None:
                return f"{subject} does not exist yet, or is being deleted"
            return f"{subject}: {component.live.status.condition(BREACHED).message or 'it is starting'}"
    return ""


def why_unavailable(replica: Replica) -> str:
    """Explains why a set replica is not available. Empty if it is, if only through roles that are being removed."""
    components = replica.components()
    why = first_unavailable(each for each in components if not each.is_removed)
    if why and any(each.is_removed for each in components):
        return (
            why
            if first_unavailable(each for each in components if each.role not in replica.roles.added)
            else ""
        )
    return why
