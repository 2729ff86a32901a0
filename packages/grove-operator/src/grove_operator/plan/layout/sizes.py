"""The size of a clique or a group. Users and autoscalers own `replicas`.

The operator overwrites it once when the template's count changes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from grove_api import labels
from grove_operator.model.decoding.metadata import number
from grove_operator.model.records import LiveComponent, PodClique
from grove_operator.model.template import CliqueTemplate, GroupTemplate
from grove_operator.plan.layout.components import Component
from grove_operator.runtime.json_types import Json

if TYPE_CHECKING:
    from grove_operator.plan.layout.replica import Replica


def replicas_to_write(
    template: CliqueTemplate | GroupTemplate, live: LiveComponent | None, initial: int
) -> Json:
    """Returns `replicas` as a part of the desired spec, or nothing while that field is not ours to set.

    `initial` is the size at which a missing object is created.
    """
    if live is None:
        return {"replicas": initial}
    is_resized = applied_size(live) not in (None, template.replicas) and not template.autoscaling
    return {"replicas": template.replicas} if is_resized else {}


def size_annotation(template: CliqueTemplate | GroupTemplate) -> dict[str, str]:
    """Returns the record of the template's count. It goes in the same write as the count, which so applies once."""
    return {labels.TEMPLATE_REPLICAS: str(template.replicas)}


def applied_size(live: LiveComponent) -> int | None:
    """Returns the template count that was last applied, or None for an inherited object, which keeps its size."""
    recorded = number(live.annotations.get(labels.TEMPLATE_REPLICAS, ""))
    return recorded if recorded >= 0 else live.status.template_replicas


def is_below_minimum(component: Component) -> bool:
    """Says whether the component has been scaled below its `minAvailable`, which is taken to be on purpose."""
    return component.size < component.min_available


def scale_in_awaits_status(replica: Replica, component: Component) -> bool:
    """Says whether a scale-in has to wait for a status write.

    `establishedAt` and the removed ranks must leave the status before the pods are deleted. Otherwise a scale-out
    right afterwards would look like a failure.
    """
    live, snapshot = component.live, replica.snapshot
    if live is None or snapshot.is_dry_run:
        return False
    has_more_ranks = isinstance(live, PodClique) and len(live.status.ready_ranks) > component.size
    return has_more_ranks or (is_below_minimum(component) and snapshot.state.is_established(live))
