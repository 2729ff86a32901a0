"""Who decides a clique's or group's size: users and autoscalers, except once after the template's count changes."""

from grove_api import labels
from grove_operator.model.records import LiveComponent, PodClique
from grove_operator.model.template import CliqueTemplate, GroupTemplate
from grove_operator.plan.children.converge import DesiredObject
from grove_operator.plan.layout.replica import Clique, Group, Replica


def apply_size(
    wanted: DesiredObject, template: CliqueTemplate | GroupTemplate, live: LiveComponent | None, first: int
) -> None:
    """The count is recorded in the same write that applies it, so it is applied exactly once.

    `first` is the size at which to create the object.
    """
    wanted.annotations = {**wanted.annotations, labels.TEMPLATE_REPLICAS: str(template.replicas)}
    if live is None:
        wanted.spec["replicas"] = first
    elif applied_size(live) not in (None, template.replicas) and not template.autoscaling:
        wanted.spec["replicas"] = template.replicas


def applied_size(live: LiveComponent) -> int | None:
    """The template count last applied. None for an inherited object, whose size we leave as we find it."""
    recorded = live.annotations.get(labels.TEMPLATE_REPLICAS, "")
    return int(recorded) if recorded.isascii() and recorded.isdigit() else live.status.template_replicas


def is_short(place: Clique | Group) -> bool:
    """Somebody scaled it down on purpose."""
    return place.size < place.template.min_available


def scale_in_awaits_status(replica: Replica, place: Clique | Group) -> bool:
    """The status must forget the pods before they are taken, or growing again at once would look like a failure."""
    live, snapshot = place.live, replica.snapshot
    if live is None or snapshot.is_dry_run:
        return False
    has_more_ranks = isinstance(live, PodClique) and len(live.status.ready_ranks) > place.size
    return has_more_ranks or (is_short(place) and snapshot.state.is_established(live))
