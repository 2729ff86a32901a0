"""The node affinity that keeps a gated pod in the topology domain that its user has required.

The API server lets a gated pod's required affinity only narrow: a term may gain expressions and fields at its
end, and terms may be added only if there are none. A patch replaces each list whole, so the pod's own terms are
written back.
"""

from collections.abc import Mapping
from typing import Any

import msgspec

from grove_operator.scheduling.filters import NodeTerm, Requirement
from grove_operator.scheduling.fit import AssumedPod


def narrowed_affinity(assumed: AssumedPod) -> dict[str, Any]:
    """Returns the `spec.affinity` of a strategic merge patch, or `{}` if there is nothing to add."""
    own, domain = assumed.info.constraints.node_terms, _within(assumed.required)
    terms = tuple(_narrowed(term, domain) for term in own or ()) or (domain,)
    if domain.empty or terms == own:
        return {}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    # By way of JSON, so that the patch has lists where we have tuples.
    return {"nodeAffinity": msgspec.json.decode(msgspec.json.encode(required))}


def _within(labels: Mapping[str, str]) -> NodeTerm:
    return NodeTerm(tuple(Requirement(key, "In", (value,)) for key, value in labels.items()))


def _narrowed(term: NodeTerm, by: NodeTerm) -> NodeTerm:
    # An empty term selects no node, so adding to it would widen the affinity.
    if term.empty:
        return term
    more = (each for each in by.match_expressions if each not in term.match_expressions)
    return NodeTerm((*term.match_expressions, *more), term.match_fields)
