"""In the operator's namespace, a set must not reach the operator's rights or the webhook's key.

The operator creates the pods, so whoever may create a set there would otherwise get both.
"""

from collections.abc import Hashable, Iterator

from grove_api import labels, names
from grove_api.configuration import WebhookServer
from grove_api.validation._findings import FORBIDDEN, Finding, Findings, unchecked
from grove_api.validation._node import Node, quote
from grove_api.validation._workload import Clique, Context, Workload

_USUAL_SECRET = WebhookServer().secret_name


def check_own_namespace(workload: Workload, context: Context) -> Findings:
    facts = context.facts
    if facts.operator_namespace not in (None, workload.namespace):
        return
    account = facts.operator_service_account
    secret = facts.config.server.webhooks.secret_name if facts.config else None
    for name, uses, what in (
        (account, _account_uses(workload, account or labels.OPERATOR), "the operator's ServiceAccount"),
        (secret, _secret_uses(workload, secret or _USUAL_SECRET), "the webhook's certificate Secret"),
    ):
        if facts.operator_namespace is None:
            # Few sets go to the operator's namespace, so mention it only for a set that uses such a name.
            if any(uses):
                yield unchecked(f"whether the set uses {what}: needs the operator's namespace")
        elif name is None:
            yield unchecked(f"whether the set uses {what}: needs its name")
        else:
            detail = f"would give pods {what} {quote(name)}: use another name, or another namespace"
            yield from (Finding(at, FORBIDDEN, detail, about=(what, _use_identity(at))) for at in uses)


def _use_identity(use: Node) -> Hashable:
    """Identify a use by its clique and its kind of reference, so that renaming a volume or container keeps
    it.
    """
    fields = (
        step for step in use.location if isinstance(step, str) and not step.startswith("serviceAccount")
    )
    return use.identity[:4], *fields


def _account_uses(workload: Workload, account: str) -> Iterator[Node]:
    if names.service_account(workload.name) == account:
        yield workload.name_field
    for clique in workload.cliques:
        current, old = clique.pod_spec["serviceAccountName"], clique.pod_spec["serviceAccount"]
        if current.text == account or (account == "default" and not current.text and not old.text):
            yield current
        elif old.text == account:
            yield old


def _secret_uses(workload: Workload, secret: str) -> Iterator[Node]:
    if names.token_secret(workload.name) == secret:
        yield workload.name_field
    for clique in workload.cliques:
        yield from (reference for reference in _secret_references(clique) if reference.text == secret)


def _secret_references(clique: Clique) -> Iterator[Node]:
    pod_spec = clique.pod_spec
    for reference in pod_spec["imagePullSecrets"].entries:
        yield reference["name"]
    for volume in pod_spec["volumes"].entries:
        # Storage plugins get a Secret under one of these keys, and can hand it to the pod.
        for source in volume.fields:
            if isinstance(source.value, dict):
                yield source["secretName"]
                yield source["secretRef"]["name"]
                yield source["nodePublishSecretRef"]["name"]
        for source in volume["projected"]["sources"].entries:
            yield source["secret"]["name"]
    for container in clique.containers:
        for variable in container["env"].entries:
            if isinstance(variable.value, dict) and "valueFrom" in variable.value:
                yield variable["valueFrom"]["secretKeyRef"]["name"]
        for source in container["envFrom"].entries:
            yield source["secretRef"]["name"]
