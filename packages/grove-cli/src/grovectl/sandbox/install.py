"""What a Helm install would put in the cluster: Grove's CRDs, namespace and webhook configurations."""

from typing import Any

from grovectl.sandbox.api import Server
from grovectl.sandbox.credentials import NAMESPACE

_CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_ADMISSION = "admissionregistration.k8s.io/v1"
_SETS = {"resources": ["podcliquesets"], "scope": "Namespaced"}
_BINDINGS = {"resources": ["clustertopologybindings"], "scope": "Cluster"}
# Kind, configuration, webhook, route, subject.
_WEBHOOKS = (
    ("Mutating", "podcliqueset-defaulting", "pcs.defaulting", "default-podcliqueset", _SETS),
    ("Validating", "podcliqueset-validating", "pcs.validating", "validate-podcliqueset", _SETS),
    (
        "Validating",
        "clustertopology-validating",
        "clustertopology.validating",
        "validate-clustertopology",
        _BINDINGS,
    ),
)


def definitions() -> list[dict[str, Any]]:
    import grove_api.crds
    import grove_scheduler_api.crds

    return [
        *grove_api.crds.custom_resource_definitions(),
        *grove_scheduler_api.crds.custom_resource_definitions(),
    ]


def apply_definitions(api: Server, crds: list[dict[str, Any]]) -> None:
    for crd in crds:
        api.apply(_CRDS, crd)


def served(api: Server, crds: list[dict[str, Any]]) -> bool:
    """Whether discovery lists every kind, at every version."""
    for spec in (crd["spec"] for crd in crds):
        for version in spec["versions"]:
            listed = api.request("GET", f"/apis/{spec['group']}/{version['name']}")["resources"]
            if not any(resource["name"] == spec["names"]["plural"] for resource in listed):
                return False
    return True


def apply_namespace(api: Server) -> None:
    api.apply(
        "/api/v1/namespaces", {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}}
    )


def apply_webhooks(api: Server, url: str, authority_data: str) -> None:
    for kind, configuration, name, route, subject in _WEBHOOKS:
        rule = {"apiGroups": ["grove.io"], "apiVersions": ["v1alpha1"], "operations": ["CREATE", "UPDATE"]}
        webhook = {
            "name": f"{name}.webhooks.grove.io",
            "admissionReviewVersions": ["v1"],
            "clientConfig": {"url": f"{url}/webhooks/{route}", "caBundle": authority_data},
            "failurePolicy": "Fail",
            # kubectl prefers v1beta1, which would slip past an exact match.
            "matchPolicy": "Equivalent",
            "rules": [{**rule, **subject}],
            "sideEffects": "None",
            "timeoutSeconds": 10,
        }
        manifest = {
            "apiVersion": _ADMISSION,
            "kind": f"{kind}WebhookConfiguration",
            "metadata": {"name": f"{configuration}-webhook"},
            "webhooks": [webhook],
        }
        api.apply(f"/apis/{_ADMISSION}/{kind.lower()}webhookconfigurations", manifest)
