"""Which kinds the operator watches, and with which label selectors.

No selector uses `app.kubernetes.io/managed-by`, because admission policies often overwrite that label. An object
would then be invisible to the operator, which would neither count it nor notice its deletion.
"""

from collections.abc import Mapping

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource

OTHER_POD = APIResource("v1", "Pod", "pods")
"""The pods that do not name a PodClique. Like nodes, they are watched only for gang scheduling."""

PRIORITY_CLASS = APIResource("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", namespaced=False)
ANY_PDB = APIResource("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets")
"""All PodDisruptionBudgets, whoever owns them."""
VOLUME_CLAIM = APIResource("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
"""The same kind as `kinds.VOLUME_CLAIM`, with the fields that gang scheduling reads."""
NODE_LABELS = APIResource("v1", "Node", "nodes", namespaced=False)
"""The nodes while gang scheduling is off. They are watched once an update has to know the domains of pods."""
PRIORITY_VALUES = APIResource("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", namespaced=False)
"""The PriorityClasses, for PodGroups and Workloads. They are watched once one of those needs a class's value."""
VOLUME = APIResource("v1", "PersistentVolume", "persistentvolumes", namespaced=False)
STORAGE_CLASS = APIResource("storage.k8s.io/v1", "StorageClass", "storageclasses", namespaced=False)
DEVICE_CLASS = APIResource("resource.k8s.io/v1", "DeviceClass", "deviceclasses", namespaced=False)
RESOURCE_SLICE = APIResource("resource.k8s.io/v1", "ResourceSlice", "resourceslices", namespaced=False)

FOR_GANG_SCHEDULING = (kinds.NODE, OTHER_POD, PRIORITY_CLASS, ANY_PDB)
"""The kinds that gang scheduling watches from the start."""
FOR_VOLUMES = (VOLUME_CLAIM, VOLUME, STORAGE_CLASS)
"""The kinds that it watches once a pod with a PersistentVolumeClaim waits."""
FOR_DEVICES = (DEVICE_CLASS, RESOURCE_SLICE)
"""The kinds that it watches once a gang lacks an extended resource, which a DRA driver may serve."""

FOR_KUEUE = (kinds.KUEUE_WORKLOAD, kinds.KUEUE_QUEUE, kinds.KUEUE_FLAVOR, kinds.KUEUE_PRIORITY_CLASS)
"""The kinds that sets under Kueue need."""

ON_DEMAND = (NODE_LABELS, PRIORITY_VALUES, *kinds.QUEUES, *FOR_KUEUE)
"""The kinds that only some sets need, and that a dry run does without."""

OPTIONAL = (
    kinds.QUOTA,
    kinds.VOLUME_CLAIM,
    *ON_DEMAND,
    kinds.COMPUTE_DOMAIN,
    kinds.CLAIM,
    kinds.CLAIM_TEMPLATE,
    *kinds.POD_GROUPS,
    *kinds.TOPOLOGIES,
)
"""The kinds that a cluster may lack, or that the operator can do without."""

WITH_OUR_STATUS = (kinds.SET, kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.TOPOLOGY_BINDING)
WATCHED_WHOLE = (
    *WITH_OUR_STATUS,
    kinds.CLAIM_TEMPLATE,
    *kinds.TOPOLOGIES,
    kinds.NODE,
    *ON_DEMAND,
    kinds.QUOTA,
    kinds.VOLUME_CLAIM,
    PRIORITY_CLASS,
    ANY_PDB,
    *FOR_VOLUMES,
    *FOR_DEVICES,
)
"""The kinds that are watched without a label selector. `selector` gives the selector of every other kind."""

COMPONENTS = frozenset(component.value for component in labels.Component)
"""The values that our objects have in their `component` label."""


def label_of(resource: APIResource) -> str:
    """Returns the key of the label by which a kind is watched, unless it is watched whole."""
    return labels.CLIQUE if resource in (kinds.POD, OTHER_POD) else labels.COMPONENT


def selector(resource: APIResource) -> str:
    """Returns the label selector by which a kind is watched."""
    if resource in WATCHED_WHOLE:
        return ""
    if resource in (kinds.POD, OTHER_POD):
        return labels.CLIQUE if resource is kinds.POD else f"!{labels.CLIQUE}"
    return f"{labels.COMPONENT} in ({','.join(sorted(COMPONENTS))})"


def selects(resource: APIResource, object_labels: Mapping[str, str]) -> bool:
    """Says whether the kind's selector matches an object with these labels."""
    if resource is kinds.POD or resource is OTHER_POD:
        return (labels.CLIQUE in object_labels) == (resource is kinds.POD)
    return resource in WATCHED_WHOLE or object_labels.get(labels.COMPONENT) in COMPONENTS
