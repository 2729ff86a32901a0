"""The node affinity that sends a gated pod to its spot.

The API server lets a gated pod's required affinity only narrow: a term may gain expressions and fields at its
end, and terms may be added only if there are none. A patch replaces each list whole, so the pod's own terms are
written back.
"""

from collections.abc import Mapping
from typing import Any

import msgspec

from grove_operator.scheduling.filters import NODE_NAME, NodePreference, NodeTerm, Requirement
from grove_operator.scheduling.fit import AssumedPod

_STRONGEST = 100


def steering(assumed: AssumedPod) -> dict[str, Any]:
    """The `spec.affinity` of a strategic merge patch, or `{}` if there is nothing to add.

    A pod with needs that the fit does not model is held to its domains only, and kube-scheduler picks its node.
    """
    constraints = assumed.info.constraints
    affinity: dict[str, object] = {}
    if constraints.unmodelled:
        narrowing = _within(assumed.required)
        wish = NodePreference(_STRONGEST, _within(assumed.preferred))
        if assumed.preferred and wish not in constraints.node_preferences:
            affinity["preferredDuringSchedulingIgnoredDuringExecution"] = (
                *constraints.node_preferences,
                wish,
            )
    else:
        narrowing = NodeTerm(match_fields=(Requirement(NODE_NAME, "In", (assumed.node,)),))
    terms = tuple(_narrowed(term, narrowing) for term in constraints.node_terms or ()) or (narrowing,)
    if not narrowing.empty and terms != constraints.node_terms:
        affinity["requiredDuringSchedulingIgnoredDuringExecution"] = {"nodeSelectorTerms": terms}
    # By way of JSON, so that the patch has lists where we have tuples.
    return {"nodeAffinity": msgspec.json.decode(msgspec.json.encode(affinity))} if affinity else {}


def _within(labels: Mapping[str, str]) -> NodeTerm:
    return NodeTerm(tuple(Requirement(key, "In", (value,)) for key, value in labels.items()))


def _narrowed(term: NodeTerm, by: NodeTerm) -> NodeTerm:
    # An empty term selects no node, so adding to it would widen the affinity.
    if term.empty:
        return term
    return NodeTerm(
        (
            *term.match_expressions,
            *(each for each in by.match_expressions if each not in term.match_expressions),
        ),
        (*term.match_fields, *(each for each in by.match_fields if each not in term.match_fields)),
    )
