"""The label, annotation, finalizer and gate keys that Grove puts on objects, and their fixed values."""

from enum import StrEnum

__all__ = [
    "ATTEMPT",
    "BASE_POD_GANG",
    "CLIQUE",
    "CLIQUE_FINALIZER",
    "COMPONENT",
    "DOMAIN_FINALIZER",
    "EPOCH",
    "EVICTION_CHECKED",
    "FIRST_PLACEMENT",
    "GANG_ROLE",
    "GENERATION_HASH",
    "GROUP",
    "GROUP_FINALIZER",
    "GROUP_POD_INDEX",
    "GROUP_POD_INDEX_OFFSET",
    "GROUP_REPLICA_INDEX",
    "JOINED_AT",
    "MANAGED_BY",
    "MEMBERS",
    "MIRRORED_ANNOTATIONS",
    "MIRRORED_LABELS",
    "MNNVL_GROUP",
    "NAME",
    "OPERATOR",
    "PART_OF",
    "PLACEMENT_FINALIZER",
    "POD_GANG",
    "POD_INDEX",
    "POD_SET_DIGESTS",
    "POD_TEMPLATE_HASH",
    "QUEUE_NAME",
    "RAISED_FROM",
    "RECONCILE_TRIGGER",
    "RECREATED_BY",
    "RECREATED_FROM",
    "RELEASE",
    "RELEASED_AT",
    "REPLACED_AT",
    "REPLICA_INDICES",
    "REPLICA_READY",
    "REQUIRED_DOMAIN",
    "RESERVED_FOR",
    "RESERVED_NODE",
    "RESTART_REPLICAS",
    "RETENTION",
    "RETRY",
    "ROUTING_REVISION",
    "SCALED_GANG_OFFSET",
    "SCHEDULER_NAME",
    "SCHEDULING_GATE",
    "SET_FINALIZER",
    "SET_REPLICA_INDEX",
    "SET_REPLICA_LEADER",
    "SPARE",
    "TEMPLATE_REPLICAS",
    "TOPOLOGY_LEVELS",
    "TOPOLOGY_NAME",
    "UNCOUNTED",
    "UNDERLYING_SCHEDULER",
    "VOLUME_CLAIMS",
    "Component",
    "common",
    "selector",
]

MANAGED_BY = "app.kubernetes.io/managed-by"
PART_OF = "app.kubernetes.io/part-of"
COMPONENT = "app.kubernetes.io/component"
NAME = "app.kubernetes.io/name"
SET_REPLICA_INDEX = "grove.io/podcliqueset-replica-index"
SET_REPLICA_LEADER = "grove.io/podcliqueset-replica-leader"
"""On the one pod of each set replica that an autoscaler of the set measures."""
GROUP = "grove.io/podcliquescalinggroup"
GROUP_REPLICA_INDEX = "grove.io/podcliquescalinggroup-replica-index"
GROUP_POD_INDEX = "grove.io/podcliquescalinggroup-pod-index"
CLIQUE = "grove.io/podclique"
POD_INDEX = "grove.io/podclique-pod-index"
POD_GANG = "grove.io/podgang"
BASE_POD_GANG = "grove.io/base-podgang"
EPOCH = "grove.io/epoch"
"""With `GANG_ROLE` and `GENERATION_HASH`, on a PodGang that is named after an entry of a PodGangMap."""
GANG_ROLE = "grove.io/podgang-role"
GENERATION_HASH = "grove.io/podcliqueset-generation-hash"
POD_TEMPLATE_HASH = "grove.io/pod-template-hash"
ROUTING_REVISION = "grove.io/routing-revision"
"""On a pod: the generation hash of the set's revision from which it was created. It never changes."""
QUEUE_NAME = "kueue.x-k8s.io/queue-name"
"""On a set under Kueue: its LocalQueue."""
SCHEDULER_NAME = "grove.io/scheduler-name"
SPARE = "grove.io/spare"
"""On a standalone clique's pod: the pod is a surge pod of a rolling update."""
UNCOUNTED = "grove.io/uncounted"
"""On an unready pod of an available group replica, which keeps it out of the group's disruption budget."""
EVICTION_CHECKED = "grove.io/eviction-checked"
"""On an Eviction: Grove's webhook has allowed it."""

OPERATOR = "grove-operator"
"""The value of `MANAGED_BY`."""

# Annotations.
ATTEMPT = "grove.io/attempt"
"""On a pod: 1, or one more than on the pod that it replaces, if that pod was short-lived."""
FIRST_PLACEMENT = "grove.io/first-placement"
"""On a PodGang whose pods were created without a gate: its `status.placement` as JSON, until it has a status."""
GROUP_POD_INDEX_OFFSET = "grove.io/podcliquescalinggroup-pod-index-offset"
JOINED_AT = "grove.io/joined-at"
"""On a clique that an edit has added to a running gang: `<gang>-j<the set's generation at that time>`."""
MEMBERS = "grove.io/members"
"""On a member clique: the names in the template of all the members that its group replica was built with."""
MIRRORED_LABELS = "grove.io/mirrored-labels"
"""On a PodGang: the labels that were copied from its set, which are the only ones that Grove removes again."""
MIRRORED_ANNOTATIONS = "grove.io/mirrored-annotations"
MNNVL_GROUP = "grove.io/mnnvl-group"
"""On a set, group or clique: its multi-node NVLink group, or `none`. Also a label of ComputeDomains."""
POD_SET_DIGESTS = "grove.io/pod-set-digests"
"""On a Kueue Workload: for each pod set, `<digest of what its quota depends on>/<PodClique>`, with commas."""
RAISED_FROM = "grove.io/raised-from"
"""On a clique or group whose `minAvailable` was raised: the earlier one, until the new one has been ready."""
RECONCILE_TRIGGER = "grove.io/reconcile-trigger"
RECREATED_BY = "grove.io/recreated-by"
"""On a clique: the tokens of the entries in `status.recreations` under which it was made."""
RECREATED_FROM = "grove.io/recreated-from"
"""On a standalone clique that was recreated: how many pods of each revision its predecessor had, as JSON."""
RELEASE = "grove.io/release"
"""On pods that version 0.1.0 has ungated. It has no effect."""
RELEASED_AT = "grove.io/released-at"
"""On a pod: when gang scheduling lifted its gate."""
REPLICA_INDICES = "grove.io/replica-indices"
"""On a group in which a scale-in has left gaps: the indices of its replicas, as in `0-2,5`."""
REPLACED_AT = "grove.io/replaced-at"
"""On a Failed pod that stays for a minute beside its replacement: when that minute began."""
REQUIRED_DOMAIN = "grove.io/required-domain"
"""On a pod under KAI or Kueue: the node labels added to its node affinity, as `<key>=<value>` with commas."""
RESERVED_FOR = "grove.io/reserved-for"
"""On a placeholder pod: the pod whose room it keeps, as `<namespace>/<set>/<clique>/<index>/<name>/<UID>`."""
RESERVED_NODE = "grove.io/reserved-node"
"""On a pod: the node on which gang scheduling counts the pod until kube-scheduler has bound it, there or elsewhere."""
RESTART_REPLICAS = "grove.io/restart-replicas"
"""On a set: the group replicas to restart, each as `<name>/<UID>` of one of its PodCliques, separated by commas."""
RETENTION = "grove.io/retention"
"""On a PersistentVolumeClaim that Grove has made: when it is deleted, as `whenDeleted`, `whenScaled` or both."""
RETRY = "grove.io/retry"
"""On PodGangs whose placement version 0.1.0 was retrying. It has no effect."""
SCALED_GANG_OFFSET = "grove.io/scaled-gang-offset"
"""On a group whose `minAvailable` was changed while it ran: the earlier one, by which its scaled gangs are named."""
TEMPLATE_REPLICAS = "grove.io/template-replicas"
"""On a clique or group: the template's `replicas` when it was last applied."""
TOPOLOGY_LEVELS = "grove.io/topology-levels"
"""On a PodGang with a required domain: the levels that its binding last had, as `<domain>=<label key>,...`."""
TOPOLOGY_NAME = "grove.io/topology-name"
UNDERLYING_SCHEDULER = "grove.io/underlying-scheduler"
"""On a PodGang under Kueue: the scheduler that places its pods."""
VOLUME_CLAIMS = "grove.io/volume-claims"
"""On a clique: the names of its `volumeClaimTemplates`, separated by commas."""

SET_FINALIZER = "grove.io/podcliqueset.grove.io"
GROUP_FINALIZER = "grove.io/podcliquescalinggroup.grove.io"
CLIQUE_FINALIZER = "grove.io/podclique.grove.io"
DOMAIN_FINALIZER = "grove.io/computedomain-finalizer"
PLACEMENT_FINALIZER = "grove.io/placement"
"""On the unbound pod for which a placement is rolled back, until the PodGang has recorded that."""

REPLICA_READY = "grove.io/replica-ready"
"""The readiness gate that keeps a pod from being Ready until the other members of its group replica are up."""
SCHEDULING_GATE = "grove.io/podgang-pending-creation"


class Component(StrEnum):
    """The values of `COMPONENT`."""

    STANDALONE_CLIQUE = "pcs-podclique"
    MEMBER_CLIQUE = "pcsg-podclique"
    GROUP = "pcs-podcliquescalinggroup"
    POD_GANG = "podgang"
    POD_GANG_MAP = "pcs-podgangmap"
    SERVICE = "pcs-headless-service"
    AUTOSCALER = "pcs-hpa"
    DISRUPTION_BUDGET = "pcs-pdb"
    SERVICE_ACCOUNT = "pod-service-account"
    ROLE = "pod-role"
    ROLE_BINDING = "pod-role-binding"
    TOKEN_SECRET = "pod-sa-token-secret"
    REVISION = "pcs-revision"
    DOMAIN = "pcs-computedomain"
    CLAIM = "resource-claim"
    VOLUME_CLAIM = "volume-claim"
    WORKLOAD = "kueue-workload"


def common(set_name: str) -> dict[str, str]:
    """Return the labels that every object of a PodCliqueSet has."""
    return {MANAGED_BY: OPERATOR, PART_OF: set_name}


def selector(set_name: str, narrower: dict[str, str] | None = None) -> str:
    """Return a label selector for a PodCliqueSet's objects, or for those that also have the labels
    `narrower`.
    """
    return ",".join(f"{key}={value}" for key, value in (common(set_name) | (narrower or {})).items())
