"""The authorizer: only the operator may change the objects that it manages for a PodCliqueSet."""

from http import HTTPStatus

from pydantic import BaseModel, ValidationError

from grove_api import kinds, labels
from grove_api.validation import Unreadable
from grove_webhook._facts import Lookups
from grove_webhook._review import Request, Verdict, first_problems

_UNPROTECTED = "grove.io/disable-managed-resource-protection"

# These are pairs of group and kind, since every version of a kind is the same object.
_PROTECTED = {
    ("", "Pod"),
    ("", "Secret"),
    ("", "Service"),
    ("", "ServiceAccount"),
    ("autoscaling", "HorizontalPodAutoscaler"),
    ("grove.io", "PodClique"),
    ("grove.io", "PodCliqueScalingGroup"),
    ("grove.io", "PodGangMap"),
    ("rbac.authorization.k8s.io", "Role"),
    ("rbac.authorization.k8s.io", "RoleBinding"),
    ("scheduler.grove.io", "PodGang"),
}
# No set can start or be cleaned up without these users, so they are trusted whatever the configuration says.
_KUBERNETES = {
    # This user fills the token Secret. In a cluster whose controllers have no accounts of their own, it also
    # does the work of the next two.
    "system:kube-controller-manager",
    "system:serviceaccount:kube-system:generic-garbage-collector",
    "system:serviceaccount:kube-system:namespace-controller",
    # This user records the token's last use in a label of its Secret.
    "system:apiserver",
}


class _Metadata(BaseModel):
    name: str = ""
    labels: dict[str, str] | None = None


class _Object(BaseModel):
    metadata: _Metadata


async def authorize(request: Request, lookups: Lookups) -> Verdict:
    # Check the user before any lookup, because nearly every request is the operator's own.
    if not _is_guarded(request) or _is_trusted(request.user.username, lookups):
        return Verdict()
    if _is_certificate_secret(request, lookups):
        return Verdict()
    # Judge by the stored labels, so that nobody escapes the check by removing them.
    field, manifest = (
        ("object", request.submitted) if request.operation == "CREATE" else ("oldObject", request.stored)
    )
    try:
        metadata = _Object.model_validate(manifest).metadata
    except ValidationError as error:
        return Verdict(refusal=first_problems(error, "request", field), code=HTTPStatus.BAD_REQUEST)

    subject = f"{request.kind.kind} {metadata.name}".rstrip()
    set_name = (metadata.labels or {}).get(labels.PART_OF)
    if not set_name:
        return Verdict(warnings=[f"{subject} is not protected: it has no label {labels.PART_OF}"])
    owner = await lookups.namespaced(kinds.SET, request.namespace, set_name)
    if owner is None:
        return Verdict(warnings=[f"{subject} is not protected: its PodCliqueSet {set_name} does not exist"])
    if isinstance(owner, Unreadable):
        return Verdict(
            refusal=f"cannot tell whether {subject} is protected, because PodCliqueSet {set_name} "
            f"cannot be read: {owner.reason}",
            code=HTTPStatus.INTERNAL_SERVER_ERROR,
        )
    if owner["metadata"].get("annotations", {}).get(_UNPROTECTED) == "true":
        return Verdict()
    return Verdict(refusal=_denial(request, subject, set_name, lookups.operator_user))


def _is_guarded(request: Request) -> bool:
    """Return whether the request is of a sort that the authorizer judges.

    Most other requests arrive only if someone has widened the webhook configuration's rules.
    """
    kind = (request.kind.group, request.kind.kind)
    if kind not in _PROTECTED or request.subresource or request.operation == "CONNECT":
        return False
    # Drains and preemption delete pods, and the operator replaces them.
    return not (kind == ("", "Pod") and request.operation == "DELETE")


def _is_certificate_secret(request: Request, lookups: Lookups) -> bool:
    """Return whether the request is about the webhook's own Secret, which administrators must be able to
    repair.

    That Secret has the labels of a set named `grove`, but belongs to no set.
    """
    ours = ("Secret", lookups.operator_namespace, lookups.config.server.webhooks.secret_name)
    return (request.kind.kind, request.namespace, request.name) == ours


def _is_trusted(user: str, lookups: Lookups) -> bool:
    exempt = lookups.config.authorizer.exempt_service_account_user_names
    return bool(user) and (user == lookups.operator_user or user in _KUBERNETES or user in exempt)


def _denial(request: Request, subject: str, set_name: str, operator_user: str) -> str:
    resizable = request.kind.kind in ("PodClique", "PodCliqueScalingGroup") and request.operation == "UPDATE"
    return (
        f'user "{request.user.username}" may not {request.operation.lower()} {subject}, which belongs to '
        f"PodCliqueSet {set_name}: only Grove's operator ({operator_user}) and the users in its setting "
        "authorizer.exemptServiceAccountUserNames may. "
        f"Edit the PodCliqueSet instead{', resize with kubectl scale' if resizable else ''}, "
        "or switch its protection off: "
        f"kubectl annotate --overwrite -n {request.namespace} pcs {set_name} {_UNPROTECTED}=true"
    )
