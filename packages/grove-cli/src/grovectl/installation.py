"""Finding the Grove that a cluster has: this one, the Go operator, or the sandbox's."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from grove_api import ForbiddenError, GroveClient, NotFoundError
from grove_api.kube.resource import APIResource
from grovectl.sandbox_state import State

Object = dict[str, Any]

NAMESPACE = "grove-system"
OPERATOR = "grove-operator"
DEPLOYMENT = APIResource("apps/v1", "Deployment", "deployments")
MUTATING, VALIDATING = (
    APIResource("admissionregistration.k8s.io/v1", kind, f"{kind.lower()}s", namespaced=False)
    for kind in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
)

_LATER_WEBHOOKS = ("podclique-validating-webhook", "podcliquescalinggroup-validating-webhook")


def get(client: GroveClient, resource: APIResource, name: str, namespace: str = "") -> Object | None:
    try:
        return client.request("GET", resource.path(quote(namespace, safe=""), quote(name, safe="")))
    except NotFoundError:
        return None


def list_all(
    client: GroveClient, resource: APIResource, selector: str = "", *, fields: str = ""
) -> list[Object] | None:
    """From every namespace. None if the cluster does not serve the kind."""
    try:
        return read_pages(client, resource.path(), selector, fields=fields)
    except NotFoundError:
        return None


def read_pages(client: GroveClient, collection: str, selector: str = "", *, fields: str = "") -> list[Object]:
    params = {"labelSelector": selector or None, "fieldSelector": fields or None, "limit": 500}
    found: list[Object] = []
    while True:
        page = client.request("GET", collection, params=params)
        found += page.get("items") or ()
        params["continue"] = page["metadata"].get("continue")
        if not params["continue"]:
            return found


def title(found: Object) -> str:
    return "/".join(filter(None, (found["metadata"].get("namespace"), found["metadata"]["name"])))


def sandbox_behind(client: GroveClient, kubeconfig: Path | None) -> State | None:
    """The running sandbox that `client` talks to, be it the user's usual one or that beside the kubeconfig."""
    files = [kubeconfig] if kubeconfig else filter(None, os.environ.get("KUBECONFIG", "").split(os.pathsep))
    for state in (State(), *(State(Path(file).parent) for file in files)):
        if state.exists() and state.is_running("apiserver"):  # noqa: SIM102
            if state.load().url("apiserver") == client.server:
                return state
    return None


def find_operator(client: GroveClient, namespace: str | None) -> Object | None:
    """Its Deployment. A user who may not look everywhere is assumed to mean the usual namespace."""
    if namespace:
        return get(client, DEPLOYMENT, OPERATOR, namespace)
    try:
        return next(iter(list_all(client, DEPLOYMENT, fields=f"metadata.name={OPERATOR}") or ()), None)
    except ForbiddenError:
        return get(client, DEPLOYMENT, OPERATOR, NAMESPACE)


def is_go_operator(deployment: Object) -> bool:
    """The charts share their name and may share a version, but only ours gives the webhook a container."""
    return all(
        each["name"] != "grove-webhook" for each in deployment["spec"]["template"]["spec"]["containers"]
    )


def webhooks_of_0_2(client: GroveClient) -> list[Object]:
    """The configurations that only the Go operator's v0.2 serves. They fail closed."""
    return [found for name in _LATER_WEBHOOKS if (found := get(client, VALIDATING, name))]


def leftover_webhook(found: Object) -> tuple[str, str]:
    """What is wrong with one of those once its server is gone, and the remedy."""
    name = title(found)
    return (
        f"Grove 0.2's {VALIDATING.kind} {name} has no server in this Grove, and blocks scaling and updates",
        f"run `kubectl delete {VALIDATING.kind.lower()} {name}`",
    )
