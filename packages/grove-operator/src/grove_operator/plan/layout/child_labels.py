"""The labels that say what a child is and where in its set it belongs."""

from grove_api import labels
from grove_operator.plan.layout.components import Clique
from grove_operator.plan.layout.gang_assignment import BASE_ENTRY, SCALED_ENTRY
from grove_operator.plan.layout.replica import Replica


def identity(
    set_name: str, component: labels.Component, name: str, replica: int | None = None
) -> dict[str, str]:
    """Returns the labels that say what a child is, and which set it belongs to."""
    result = labels.common(set_name) | {
        labels.COMPONENT: component.value,
        labels.NAME: name.replace(":", "-"),
    }
    return result if replica is None else result | {labels.SET_REPLICA_INDEX: str(replica)}


def position_labels(replica: Replica, clique: Clique) -> dict[str, str]:
    """Returns the labels that say where a clique and its pods belong. They override the template's labels."""
    component = labels.Component.MEMBER_CLIQUE if clique.group else labels.Component.STANDALONE_CLIQUE
    result = identity(replica.pcs.name, component, clique.name, clique.replica)
    # The pods of a standalone clique may be in several anchors.
    if clique.group or clique.whole or clique.entry == BASE_ENTRY:
        result[labels.POD_GANG] = clique.gang
    if clique.group:
        result |= {labels.GROUP: clique.group.name, labels.GROUP_REPLICA_INDEX: str(clique.group_replica)}
    if clique.entry == SCALED_ENTRY:
        result[labels.BASE_POD_GANG] = replica.base_name
    return result
