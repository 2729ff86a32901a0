"""The kinds of object that the operator reads and writes."""

from grove_api import labels
from grove_operator.backends import BACKENDS
from grove_operator.runtime.resources import Resource

SET = Resource("grove.io/v1alpha1", "PodCliqueSet", "podcliquesets")
GROUP = Resource("grove.io/v1alpha1", "PodCliqueScalingGroup", "podcliquescalinggroups")
CLIQUE = Resource("grove.io/v1alpha1", "PodClique", "podcliques")
GANG = Resource("scheduler.grove.io/v1alpha1", "PodGang", "podgangs")
GANG_MAP = Resource("grove.io/v1alpha1", "PodGangMap", "podgangmaps")
POD = Resource("v1", "Pod", "pods")
OTHER_POD = Resource("v1", "Pod", "pods")
"""The pods without our `managed-by` label. Like nodes, they are watched only for gang admission."""
NODE = Resource("v1", "Node", "nodes", namespaced=False)
SERVICE = Resource("v1", "Service", "services")
SERVICE_ACCOUNT = Resource("v1", "ServiceAccount", "serviceaccounts")
SECRET = Resource("v1", "Secret", "secrets")
ROLE = Resource("rbac.authorization.k8s.io/v1", "Role", "roles")
ROLE_BINDING = Resource("rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings")
AUTOSCALER = Resource("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers")
BUDGET = Resource("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets")
REVISION = Resource("apps/v1", "ControllerRevision", "controllerrevisions")
EVENT = Resource("v1", "Event", "events")
BINDING = Resource("grove.io/v1alpha1", "ClusterTopologyBinding", "clustertopologybindings", namespaced=False)
DOMAIN = Resource("resource.nvidia.com/v1beta1", "ComputeDomain", "computedomains")
CLAIM = Resource("resource.k8s.io/v1", "ResourceClaim", "resourceclaims")
CLAIM_TEMPLATE = Resource("resource.k8s.io/v1", "ResourceClaimTemplate", "resourceclaimtemplates")
POD_GROUPS = tuple(backend.pod_groups for backend in BACKENDS.values() if backend.pod_groups)
TOPOLOGIES = tuple(backend.topologies.resource for backend in BACKENDS.values() if backend.topologies)

OPTIONAL = (DOMAIN, CLAIM, CLAIM_TEMPLATE, *POD_GROUPS, *TOPOLOGIES)
"""What a cluster may lack."""

OF_A_SET = (SERVICE_ACCOUNT, ROLE, ROLE_BINDING, SECRET, REVISION)
"""What a set has once, whatever its size."""

OF_A_REPLICA = (SERVICE, AUTOSCALER, BUDGET, CLIQUE, GROUP, GANG, GANG_MAP)
"""What a set owns for each of its replicas. These are named `<set>-<replica>...`."""

WITH_OUR_STATUS = (SET, GROUP, CLIQUE, GANG, BINDING)
WATCHED_WHOLE = (*WITH_OUR_STATUS, CLAIM_TEMPLATE, *TOPOLOGIES, NODE)
"""Of every other kind we watch only the objects with our `managed-by` label."""


def selector(resource: Resource) -> str:
    """The label selector by which a kind is watched."""
    relation = "!=" if resource is OTHER_POD else "="
    return "" if resource in WATCHED_WHOLE else f"{labels.MANAGED_BY}{relation}{labels.OPERATOR}"
