"""The kinds of object that the operator reads and writes."""

from grove_operator.runtime.resources import Resource

SET = Resource("grove.io/v1alpha1", "PodCliqueSet", "podcliquesets")
GROUP = Resource("grove.io/v1alpha1", "PodCliqueScalingGroup", "podcliquescalinggroups")
CLIQUE = Resource("grove.io/v1alpha1", "PodClique", "podcliques")
GANG = Resource("scheduler.grove.io/v1alpha1", "PodGang", "podgangs")
POD = Resource("v1", "Pod", "pods")
SERVICE = Resource("v1", "Service", "services")
SERVICE_ACCOUNT = Resource("v1", "ServiceAccount", "serviceaccounts")
SECRET = Resource("v1", "Secret", "secrets")
ROLE = Resource("rbac.authorization.k8s.io/v1", "Role", "roles")
ROLE_BINDING = Resource("rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings")
AUTOSCALER = Resource("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers")
REVISION = Resource("apps/v1", "ControllerRevision", "controllerrevisions")
EVENT = Resource("v1", "Event", "events")

OF_A_SET = (SERVICE_ACCOUNT, ROLE, ROLE_BINDING, SECRET, REVISION)
"""What a set has once, whatever its size."""

OF_A_REPLICA = (SERVICE, AUTOSCALER, CLIQUE, GROUP, GANG)
"""What a set owns for each of its replicas. These are named `<set>-<replica>...`."""

WATCHED_WHOLE = (SET, GROUP, CLIQUE, GANG)
"""Of every other kind we watch only the objects with our `managed-by` label."""
