"""The kinds of object that Grove's operator and CLI read and write. This is not a public API."""

from grove_api import labels
from grove_api.kube.resource import APIResource

SET = APIResource("grove.io/v1alpha1", "PodCliqueSet", "podcliquesets")
GROUP = APIResource("grove.io/v1alpha1", "PodCliqueScalingGroup", "podcliquescalinggroups")
CLIQUE = APIResource("grove.io/v1alpha1", "PodClique", "podcliques")
GANG = APIResource("scheduler.grove.io/v1alpha1", "PodGang", "podgangs")
GANG_MAP = APIResource("grove.io/v1alpha1", "PodGangMap", "podgangmaps")
TOPOLOGY_BINDING = APIResource(
    "grove.io/v1alpha1", "ClusterTopologyBinding", "clustertopologybindings", namespaced=False
)

POD = APIResource("v1", "Pod", "pods")
NODE = APIResource("v1", "Node", "nodes", namespaced=False)
SERVICE = APIResource("v1", "Service", "services")
SERVICE_ACCOUNT = APIResource("v1", "ServiceAccount", "serviceaccounts")
SECRET = APIResource("v1", "Secret", "secrets")
VOLUME_CLAIM = APIResource("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
QUOTA = APIResource("v1", "ResourceQuota", "resourcequotas")
EVENT = APIResource("v1", "Event", "events")
ROLE = APIResource("rbac.authorization.k8s.io/v1", "Role", "roles")
ROLE_BINDING = APIResource("rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings")
HPA = APIResource("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers")
PDB = APIResource("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets")
REVISION = APIResource("apps/v1", "ControllerRevision", "controllerrevisions")
LEASE = APIResource("coordination.k8s.io/v1", "Lease", "leases")
CRD = APIResource(
    "apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", namespaced=False
)

# A cluster may lack the kinds from here on.
CLAIM = APIResource("resource.k8s.io/v1", "ResourceClaim", "resourceclaims")
CLAIM_TEMPLATE = APIResource("resource.k8s.io/v1", "ResourceClaimTemplate", "resourceclaimtemplates")
COMPUTE_DOMAIN = APIResource("resource.nvidia.com/v1beta1", "ComputeDomain", "computedomains")
KAI_POD_GROUP = APIResource("scheduling.run.ai/v2alpha2", "PodGroup", "podgroups")
KAI_TOPOLOGY = APIResource("kai.scheduler/v1alpha1", "Topology", "topologies", namespaced=False)
KAI_QUEUE = APIResource("scheduling.run.ai/v2", "Queue", "queues", namespaced=False)
VOLCANO_POD_GROUP = APIResource("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups")
VOLCANO_QUEUE = APIResource("scheduling.volcano.sh/v1beta1", "Queue", "queues", namespaced=False)
KUEUE_WORKLOAD = APIResource("kueue.x-k8s.io/v1beta2", "Workload", "workloads")
KUEUE_QUEUE = APIResource("kueue.x-k8s.io/v1beta2", "LocalQueue", "localqueues")
KUEUE_FLAVOR = APIResource("kueue.x-k8s.io/v1beta2", "ResourceFlavor", "resourceflavors", namespaced=False)
KUEUE_PRIORITY_CLASS = APIResource(
    "kueue.x-k8s.io/v1beta2", "WorkloadPriorityClass", "workloadpriorityclasses", namespaced=False
)
KUEUE_TOPOLOGY = APIResource("kueue.x-k8s.io/v1beta2", "Topology", "topologies", namespaced=False)

POD_GROUPS = (KAI_POD_GROUP, VOLCANO_POD_GROUP)
"""The kinds in which other schedulers are told about a gang."""
QUEUES = (KAI_QUEUE, VOLCANO_QUEUE)
"""The kinds of queue that those PodGroups name."""
TOPOLOGIES = (KAI_TOPOLOGY, KUEUE_TOPOLOGY)
"""The kinds in which other schedulers are told about the cluster's topology."""

OF_A_SET = (SERVICE_ACCOUNT, ROLE, ROLE_BINDING, SECRET, REVISION)
"""The kinds that a PodCliqueSet owns once, however many replicas it has."""
OF_A_REPLICA = (SERVICE, HPA, PDB, CLIQUE, GROUP, GANG, GANG_MAP)
"""The kinds that a PodCliqueSet owns for each of its replicas. Their names start with `<set>-<replica>`."""

FINALIZERS = {SET: labels.SET_FINALIZER, GROUP: labels.GROUP_FINALIZER, CLIQUE: labels.CLIQUE_FINALIZER}
"""The finalizer that the operator puts on each of Grove's own kinds."""
