"""Checks of the webhooks: whether the API server reaches them, and for how long it will trust them."""

import base64
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.exceptions import InvalidSignature

from grove_api import ApiError, NotFoundError, OperatorConfiguration, kinds
from grove_api.kube.resource import APIResource
from grove_webhook.certificates import read_certificates
from grovectl.commands.doctor.context import AUTHORIZER, WEBHOOKS, CheckContext, Finding
from grovectl.installation import EVICTION_POLICY, leftover_webhook, webhooks_of_0_2
from grovectl.objects import Object

_WARN_BEFORE_EXPIRY = timedelta(days=30)
_POD = {"containers": [{"name": "probe", "image": "probe"}]}
_PROBES: dict[APIResource, Object] = {
    kinds.SET: {
        "replicas": 1,
        "template": {"cliques": [{"name": "a", "spec": {"roleName": "a", "replicas": 1, "podSpec": _POD}}]},
    },
    kinds.TOPOLOGY_BINDING: {"levels": [{"domain": "host", "key": "kubernetes.io/hostname"}]},
}
_WEBHOOK_PREFIXES = {kinds.SET: "podcliqueset-", kinds.TOPOLOGY_BINDING: "clustertopology-"}
_POLICY_KINDS = [
    APIResource("admissionregistration.k8s.io/v1", kind, plural, namespaced=False)
    for kind, plural in (
        ("ValidatingAdmissionPolicy", "validatingadmissionpolicies"),
        ("ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings"),
    )
]
# How the API server words a call of our webhook that a firewall drops or rejects, or for which there is no route.
_BLOCKED = re.compile(
    r'failed calling webhook "[^"]*\.webhooks\.grove\.io".*'
    r"(deadline exceeded|timeout( |$)|Client\.Timeout|timed out|no route to host|unreachable|connection refused"
    r"|Address is not allowed)"
)
# Private GKE's firewall lets the control plane reach this port of every pod.
_OPEN_ON_GKE = 10250


def check_registration(ctx: CheckContext) -> Iterator[Finding]:
    config = ctx.config_if_readable
    for name, kind in WEBHOOKS.items():
        if name not in ctx.webhooks and (name != AUTHORIZER or (config and config.authorizer.enabled)):
            yield Finding("failed", f"the {kind.kind} {name} is missing", ctx.reinstall)
    for found in webhooks_of_0_2(ctx.cluster):
        if not ctx.runs_go:
            yield Finding("failed", *leftover_webhook(found))
    for kind in () if ctx.runs_go else _POLICY_KINDS:
        if not ctx.cluster.get(kind, EVICTION_POLICY):
            effect = "a drain can exceed a group's budget while the webhook is down"
            text = f"the {kind.kind} {EVICTION_POLICY} is missing, so {effect}"
            yield Finding("warning", text, ctx.reinstall)


def check_reachable(ctx: CheckContext, resource: APIResource) -> Iterator[Finding]:
    """Ask the API server to admit an object in a dry run. Only the API server can tell whether it reaches a webhook."""
    body = {
        "apiVersion": resource.api_version,
        "kind": resource.kind,
        "metadata": {"name": "grove-doctor"},
        "spec": _PROBES[resource],
    }
    try:
        path = resource.path(ctx.cluster.namespace)
        ctx.cluster.client.request("POST", path, params={"dryRun": "All"}, body=body)
    except NotFoundError as error:
        remedy = "install the CRDs, and use a context whose namespace exists"
        yield Finding("warning", f"not checked for a {resource.kind}: {error}", remedy)
        return
    except ApiError as error:
        # The kubelet reaches a webhook that is ready, so then the fault lies between it and the control plane.
        if _BLOCKED.search(error.message) and (ctx.deployment or {}).get("status", {}).get("readyReplicas"):
            text = f"the webhook is ready, but the control plane cannot reach it, so no {resource.kind} can be written"
            yield Finding("failed", f"{text}: {error}", _network_remedy(ctx))
            return
        if "failed calling webhook" in error.message or "conversion webhook" in error.message:
            yield Finding("failed", f"no {resource.kind} can be written: {error}", ctx.logs("webhook"))
            return
        # A refusal by Grove is an answer too, and a name is found to be taken only after admission.
        if '.webhooks.grove.io" denied' not in error.message and error.reason != "AlreadyExists":
            raise
    # Where nothing is registered, success proves nothing.
    if any(name.startswith(_WEBHOOK_PREFIXES[resource]) for name in ctx.webhooks):
        yield Finding("ok", f"they answer a dry run of a {resource.kind}")


def _network_remedy(ctx: CheckContext) -> str:
    """Return the ways to let the control plane reach the webhook, but for those that the release already uses."""
    port = (ctx.config_if_readable or OperatorConfiguration()).server.webhooks.port
    if ctx.deployment and ctx.deployment["spec"]["template"]["spec"].get("hostNetwork"):
        return (
            f"let the control plane reach TCP port {port} of the nodes, in their firewall or security group"
        )
    on_host, on_gke = "--set hostNetwork=true", ""
    if port == _OPEN_ON_GKE:
        on_host += f",config.server.webhooks.port={OperatorConfiguration().server.webhooks.port}"
    else:
        on_gke = f"; on private GKE, run `grove upgrade --set config.server.webhooks.port={_OPEN_ON_GKE}`"
    return (
        f"let the control plane reach TCP port {port} of the operator's pod, in firewalls and NetworkPolicies"
        f"{on_gke}; if it has no route to pods, as with an overlay network, run `grove upgrade {on_host}`"
    )


def check_certificates(ctx: CheckContext) -> Iterator[Finding]:
    server = (ctx.config_if_readable or OperatorConfiguration()).server.webhooks
    if not ctx.webhooks:
        yield Finding("warning", "not checked: no webhook is registered", ctx.reinstall)
        return
    if server.cert_provision_mode == "manual":
        remedy = (
            f"renew the Secret {server.secret_name}, and give its CA in webhooks.caBundle or by an injector"
        )
    else:
        remedy = f"the webhook should fix this by itself: {ctx.logs('webhook')}"
    bundles = [
        (name, _certificates(webhook["clientConfig"].get("caBundle")))
        for name, configuration in ctx.webhooks.items()
        for webhook in configuration.get("webhooks") or ()
    ]
    if empty := [name for name, bundle in bundles if not bundle]:
        yield Finding("failed", f"there is no CA in the caBundle of {', '.join(empty)}", remedy)
    # During a rotation a bundle also has the CA that is on its way out.
    if newest := [(name, max(bundle, key=_end)) for name, bundle in bundles if bundle]:
        name, authority = min(newest, key=lambda each: _end(each[1]))
        yield _validity(f"the CA in {name}", authority, remedy)

    secret = ctx.cluster.get(kinds.SECRET, server.secret_name, ctx.namespace) or {}
    chain = _certificates((secret.get("data") or {}).get("tls.crt"))
    source = f"the Secret {ctx.namespace}/{server.secret_name}"
    if not chain:
        yield Finding("failed", f"{source} is missing, or has no certificate in tls.crt", remedy)
        return
    yield _validity(f"the certificate in {source}", chain[0], remedy)
    if distrusting := [name for name, bundle in bundles if bundle and not _trusts(bundle, chain)]:
        yield Finding(
            "failed", f"no CA in {', '.join(distrusting)} signed the certificate in {source}", remedy
        )


def _certificates(encoded: str | None) -> list[x509.Certificate]:
    # This uses the webhook's reader, because `cryptography` objects to the serial number of the Go operator's CA.
    return [each.parsed for each in read_certificates(base64.b64decode(encoded or ""))]


def _end(certificate: x509.Certificate) -> datetime:
    return certificate.not_valid_after_utc


def _validity(what: str, certificate: x509.Certificate, remedy: str) -> Finding:
    now, start, end = datetime.now(UTC), certificate.not_valid_before_utc, _end(certificate)
    if end <= now:
        return Finding("failed", f"{what} expired on {end:%Y-%m-%d}", remedy)
    if start > now:
        return Finding(
            "warning", f"{what} is not valid before {start:%Y-%m-%d %H:%M} UTC", "check the clocks"
        )
    # Issuers of short-lived certificates renew when a third is left, which is no cause for alarm.
    if end - now < min(_WARN_BEFORE_EXPIRY, (end - start) / 4):
        return Finding("warning", f"{what} expires soon, on {end:%Y-%m-%d}", remedy)
    return Finding("ok", f"{what} is valid until {end:%Y-%m-%d}")


def _trusts(bundle: list[x509.Certificate], chain: list[x509.Certificate]) -> bool:
    for certificate in chain:
        for authority in bundle:
            try:
                if certificate != authority:
                    certificate.verify_directly_issued_by(authority)
            except (ValueError, TypeError, InvalidSignature):
                continue
            return True
    return False
