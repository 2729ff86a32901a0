"""Installs what the Helm chart would: Grove's CRDs, namespace, webhook configurations and admission policy."""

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
_NOT_THE_OPERATOR = {
    "name": "not-the-operator",
    "expression": f"request.userInfo.username != '{USERS['operator']}'",
}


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
    routes = f"{url}/webhooks"
    defaulting = _webhook("pcs.defaulting", f"{routes}/default-podcliqueset", [sets])
    validating = _webhook("pcs.validating", f"{routes}/validate-podcliqueset", [sets])
    topology = _webhook("clustertopology.validating", f"{routes}/validate-clustertopology", [bindings])
    _register(api, "Mutating", "podcliqueset-defaulting", defaulting, _evictions(url))
    _register(api, "Validating", "podcliqueset-validating", validating)
    _register(api, "Validating", "clustertopology-validating", topology)
    _apply_eviction_policy(api)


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
    return _webhook("authorizer", f"{url}/webhooks/authorizer-webhook", rules) | {
        "objectSelector": {"matchLabels": {labels.MANAGED_BY: labels.OPERATOR}},
        "matchConditions": [_NOT_THE_OPERATOR],
    }


def _evictions(url: str) -> dict[str, Any]:
    """Return the webhook that checks evictions.

    No selector can tell whose pod an Eviction is for, so this fails open, and goes by the form of the name.
    """
    rule = _rule("", ["v1"], ["pods/eviction"], ["CREATE"])
    of_group = {
        "name": "named-like-a-pod-of-a-group",
        "expression": "request.name.matches('-[0-9]+-.+-[0-9]+-')",
    }
    return _webhook("eviction", f"{url}/webhooks/check-eviction", [rule]) | {
        "failurePolicy": "Ignore",
        "timeoutSeconds": 5,
        "matchConditions": [_NOT_THE_OPERATOR, of_group],
    }


def _apply_eviction_policy(api: Server) -> None:
    """Apply the policy that refuses an eviction which the webhook has not seen and a budget would not count."""
    from grove_api import labels

    name = "unchecked-evictions.grove.io"
    is_group = {"name": "budget-of-a-group", "expression": "has(params.spec.selector.matchExpressions)"}
    of_group = {
        "name": "named-like-a-pod-of-this-group",
        "expression": "request.name.matches('^' + params.metadata.name + '-[0-9]+-.+[a-z0-9]{5}$')",
    }
    is_selected = {
        "expression": "params.spec.selector.matchExpressions[0].values.exists(index, "
        "request.name.startsWith(params.metadata.name + '-' + index + '-'))",
        "reason": "Forbidden",
        "message": "Grove's webhook could not check this eviction, and the pod's replica was down and may "
        "serve again by now; drain again once the webhook runs, or use kubectl delete pod",
    }
    policy = {
        "failurePolicy": "Ignore",
        "paramKind": {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget"},
        "matchConstraints": {
            "objectSelector": {
                "matchExpressions": [{"key": labels.EVICTION_CHECKED, "operator": "DoesNotExist"}]
            },
            "resourceRules": [_rule("", ["v1"], ["pods/eviction"], ["CREATE"])],
        },
        "matchConditions": [_NOT_THE_OPERATOR, is_group, of_group],
        "validations": [is_selected],
    }
    ours = {labels.MANAGED_BY: labels.OPERATOR, labels.COMPONENT: labels.Component.DISRUPTION_BUDGET}
    budgets = {"selector": {"matchLabels": ours}, "parameterNotFoundAction": "Allow"}
    binding = {"policyName": name, "validationActions": ["Deny"], "paramRef": budgets}
    head = {"apiVersion": _ADMISSION, "metadata": {"name": name}}
    api.apply(
        f"/apis/{_ADMISSION}/validatingadmissionpolicies",
        head | {"kind": "ValidatingAdmissionPolicy", "spec": policy},
    )
    api.apply(
        f"/apis/{_ADMISSION}/validatingadmissionpolicybindings",
        head | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding},
    )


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


def _register(api: Server, kind: str, configuration: str, *webhooks: dict[str, Any]) -> None:
    manifest = {
        "apiVersion": _ADMISSION,
        "kind": f"{kind}WebhookConfiguration",
        "metadata": {"name": f"{configuration}-webhook"},
        "webhooks": list(webhooks),
    }
    api.apply(f"/apis/{_ADMISSION}/{kind.lower()}webhookconfigurations", manifest)
