"""The labels that LeaderWorkerSet's controller gives pods, and those that stand for them under Grove.

Grove's pods cannot keep `leaderworkerset.sigs.k8s.io/name`. For as long as LeaderWorkerSet is installed, its webhook
refuses any pod with that label that no StatefulSet has named.
"""

from grove_api import labels

PREFIX = "leaderworkerset.sigs.k8s.io/"
NAME = f"{PREFIX}name"
WORKER_INDEX = f"{PREFIX}worker-index"
GROUP_INDEX = f"{PREFIX}group-index"
GROUP_KEY = f"{PREFIX}group-key"
KUEUE_PREFIX = "kueue.x-k8s.io/"
DISAGGREGATED_NAME = "disaggregatedset.x-k8s.io/name"
ROLE = "disaggregatedset.x-k8s.io/role"
SLICE = "disaggregatedset.x-k8s.io/slice"

OVERWRITTEN = {
    key: f"lws.grove.io/app-{key.partition('/')[2]}"
    for key in (labels.NAME, labels.COMPONENT, labels.PART_OF, labels.MANAGED_BY)
}
"""Grove sets these labels on its pods, so a template's own values move to other keys."""

INDICES = {
    WORKER_INDEX: labels.GROUP_POD_INDEX,
    GROUP_INDEX: labels.GROUP_REPLICA_INDEX,
    SLICE: labels.SET_REPLICA_INDEX,
}
RENAMED = {NAME: "lws.grove.io/name", **INDICES, **OVERWRITTEN}
"""Each new key has the value that the old one had."""

REVISIONS = dict.fromkeys(
    (f"{PREFIX}template-revision-hash", "disaggregatedset.x-k8s.io/revision"), labels.ROUTING_REVISION
)
"""The new key has the same meaning, but other values."""
