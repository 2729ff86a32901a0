"""Finding the operator that a cluster runs, be it this one or the Go operator, for `install` and `doctor`."""

from grove_api import ForbiddenError
from grove_api.kube.resource import APIResource
from grovectl.cluster import Cluster
from grovectl.objects import Object, name_of

NAMESPACE = "grove-system"
# The chart's `kubeVersion` says the same.
OLDEST_KUBERNETES = "1.30"
OPERATOR = "grove-operator"
EVICTION_POLICY = "unchecked-evictions.grove.io"
DEPLOYMENT = APIResource("apps/v1", "Deployment", "deployments")
MUTATING, VALIDATING = (
    APIResource("admissionregistration.k8s.io/v1", kind, f"{kind.lower()}s", namespaced=False)
    for kind in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
)

_WEBHOOKS_OF_0_2 = ("podclique-validating-webhook", "podcliquescalinggroup-validating-webhook")


def find_operator(cluster: Cluster, namespace: str | None) -> Object | None:
    """Return the operator's Deployment. For a user who may not list all namespaces, look in the usual one."""
    if namespace:
        return cluster.get(DEPLOYMENT, OPERATOR, namespace)
    try:
        return next(iter(cluster.list_if_served(DEPLOYMENT, fields=f"metadata.name={OPERATOR}") or ()), None)
    except ForbiddenError:
        return cluster.get(DEPLOYMENT, OPERATOR, NAMESPACE)


def is_go_operator(deployment: Object) -> bool:
    """Say whether a Deployment runs the Go operator.

    The two charts share their name and may share a version, but only ours gives the webhook a container.
    """
    containers = deployment["spec"]["template"]["spec"]["containers"]
    return all(container["name"] != "grove-webhook" for container in containers)


def webhooks_of_0_2(cluster: Cluster) -> list[Object]:
    """Return the webhook configurations that only the Go operator's v0.2 serves. They fail closed without it."""
    return [found for name in _WEBHOOKS_OF_0_2 if (found := cluster.get(VALIDATING, name))]


def leftover_webhook(configuration: Object) -> tuple[str, str]:
    """Return what is wrong with one of `webhooks_of_0_2` once its server is gone, and the remedy."""
    name = name_of(configuration)
    return (
        f"Grove 0.2's {VALIDATING.kind} {name} has no server in this Grove, and blocks scaling and updates",
        f"run `kubectl delete {VALIDATING.kind.lower()} {name}`",
    )
