"""Installs what the Helm chart would: Grove's CRDs, namespace and webhook configurations."""

from pathlib import Path
from typing import Any

from grovectl.errors import CommandError
from grovectl.sandbox.api import Server
from grovectl.sandbox.credentials import NAMESPACE, USERS

_CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_ADMISSION = "admissionregistration.k8s.io/v1"
_AUTHORIZER = f"/apis/{_ADMISSION}/validatingwebhookconfigurations/authorizer-webhook"
_WRITES = ["CREATE", "UPDATE"]
_CHANGES = ["UPDATE", "DELETE"]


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
    """Return whether discovery lists every kind, at every version."""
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


def apply_webhooks(api: Server, url: str) -> None:
    sets = _rule("grove.io", ["v1alpha1"], ["podcliquesets"], _WRITES)
    bindings = _rule("grove.io", ["v1alpha1"], ["clustertopologybindings"], _WRITES, scope="Cluster")
    for kind, configuration, name, route, rule in (
        ("Mutating", "podcliqueset-defaulting", "pcs.defaulting", "default-podcliqueset", sets),
        ("Validating", "podcliqueset-validating", "pcs.validating", "validate-podcliqueset", sets),
        (
            "Validating",
            "clustertopology-validating",
            "clustertopology.validating",
            "validate-clustertopology",
            bindings,
        ),
    ):
        _register(api, kind, configuration, _webhook(name, f"{url}/webhooks/{route}", [rule]))


def converge_authorizer(api: Server, url: str, operator_config: Path) -> bool:
    """Register the authorizer if the configuration enables it, else remove it. Return whether that was a
    change.
    """
    from grove_api.configuration import ConfigurationError, load_configuration

    try:
        enabled = load_configuration(operator_config).authorizer.enabled
    except ConfigurationError as error:
        raise CommandError(str(error)) from error
    registered = api.has(_AUTHORIZER)
    if enabled:
        _register(api, "Validating", "authorizer", _authorizer(url))
    elif registered:
        api.request("DELETE", _AUTHORIZER)
    return enabled != registered


def _authorizer(url: str) -> dict[str, Any]:
    from grove_api import labels

    rules = [
        _rule("", ["v1"], ["secrets", "serviceaccounts", "services"], _CHANGES),
        _rule("", ["v1"], ["pods"], ["UPDATE"]),
        _rule("rbac.authorization.k8s.io", ["v1"], ["roles", "rolebindings"], _CHANGES),
        _rule("autoscaling", ["v1", "v2"], ["horizontalpodautoscalers"], _CHANGES),
        _rule(
            "grove.io",
            ["v1alpha1"],
            ["podcliques", "podcliquescalinggroups", "podgangmaps"],
            ["CREATE", *_CHANGES],
        ),
        _rule("scheduler.grove.io", ["v1alpha1"], ["podgangs"], ["CREATE", *_CHANGES]),
    ]
    # The webhook would allow the operator's requests anyway. Skipping them keeps the operator working while
    # the webhook is down.
    others = {"name": "not-the-operator", "expression": f"request.userInfo.username != '{USERS['operator']}'"}
    return _webhook("authorizer", f"{url}/webhooks/authorizer-webhook", rules) | {
        "objectSelector": {"matchLabels": {labels.MANAGED_BY: labels.OPERATOR}},
        "matchConditions": [others],
    }


def _rule(
    group: str, versions: list[str], resources: list[str], operations: list[str], scope: str = "Namespaced"
) -> dict[str, Any]:
    return {
        "apiGroups": [group],
        "apiVersions": versions,
        "resources": resources,
        "operations": operations,
        "scope": scope,
    }


def _webhook(name: str, url: str, rules: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "name": f"{name}.webhooks.grove.io",
        "admissionReviewVersions": ["v1"],
        # The webhook injects `caBundle`. An apply leaves alone a field that it does not name.
        "clientConfig": {"url": url},
        "failurePolicy": "Fail",
        # kubectl prefers v1beta1, which would slip past an exact match.
        "matchPolicy": "Equivalent",
        "rules": rules,
        "sideEffects": "None",
        "timeoutSeconds": 10,
    }


def _register(api: Server, kind: str, configuration: str, webhook: dict[str, Any]) -> None:
    manifest = {
        "apiVersion": _ADMISSION,
        "kind": f"{kind}WebhookConfiguration",
        "metadata": {"name": f"{configuration}-webhook"},
        "webhooks": [webhook],
    }
    api.apply(f"/apis/{_ADMISSION}/{kind.lower()}webhookconfigurations", manifest)
