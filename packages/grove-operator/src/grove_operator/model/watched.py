"""Which kinds the operator watches, and with which label selectors."""

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource

OTHER_POD = APIResource("v1", "Pod", "pods")
"""The pods without our `managed-by` label. Like nodes, they are watched only for gang scheduling."""

OPTIONAL = (
    kinds.QUOTA,
    kinds.COMPUTE_DOMAIN,
    kinds.CLAIM,
    kinds.CLAIM_TEMPLATE,
    *kinds.POD_GROUPS,
    *kinds.TOPOLOGIES,
)
"""The kinds that a cluster may lack, or that the operator can do without."""

WITH_OUR_STATUS = (kinds.SET, kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.TOPOLOGY_BINDING)
WATCHED_WHOLE = (*WITH_OUR_STATUS, kinds.CLAIM_TEMPLATE, *kinds.TOPOLOGIES, kinds.NODE, kinds.QUOTA)
"""Of every other kind we watch only the objects with our `managed-by` label."""


def selector(resource: APIResource) -> str:
    """Returns the label selector by which a kind is watched."""
    relation = "!=" if resource is OTHER_POD else "="
    return "" if resource in WATCHED_WHOLE else f"{labels.MANAGED_BY}{relation}{labels.OPERATOR}"
