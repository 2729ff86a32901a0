"""The ServiceAccount, Role, RoleBinding and token Secret with which a set's start-order waiters read pods.

Each has a usual name. If another's object has that name, as the ServiceAccount of a Helm chart often does, ours gets
a fallback name, and keeps it for as long as it exists.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from grove_api import kinds, names
from grove_api.kube.resource import APIResource
from grove_api.labels import Component
from grove_operator.model import digests
from grove_operator.model.actions import Action, Cause, Delete
from grove_operator.model.records import OLD_TOKEN_SUFFIX, Object, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.children.converge import DesiredObject, converge, nothing
from grove_operator.plan.layout.child_labels import identity

_RULES = [{"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["pods", "pods/status"]}]
_ACCOUNT_NAME = "kubernetes.io/service-account.name"
_SECRET_NAME = "grove.io/token-secret"
"""On the Role: the Secret's fallback name. Pods mount the Secret by name, so a lost one must return under that name."""
_SUFFIX_LENGTH = 5


class _Kind(NamedTuple):
    usual_name: Callable[[str], str]
    code: str


_KINDS = {
    kinds.SERVICE_ACCOUNT: _Kind(names.service_account, "ERR_SYNC_SERVICEACCOUNT"),
    kinds.ROLE: _Kind(names.role, "ERR_SYNC_ROLE"),
    kinds.ROLE_BINDING: _Kind(names.role, "ERR_SYNC_ROLEBINDING"),
    kinds.SECRET: _Kind(names.token_secret, "ERR_CREATE_SECRET"),
}


def plan_access(snapshot: Snapshot, pcs: PodCliqueSet) -> Iterator[Action | None]:
    """Converges the four objects.

    We grant nothing through an object that we do not control. So the RoleBinding and the token are created only once
    the ServiceAccount and the Role exist, and are deleted as soon as they name any other than ours.
    """
    account, role, binding, secret = (_name(snapshot, pcs, resource) for resource in _KINDS)
    has_account = snapshot.cache[kinds.SERVICE_ACCOUNT].child(pcs, account) is not None
    has_role = snapshot.cache[kinds.ROLE].child(pcs, role) is not None
    yield converge(snapshot, _account(pcs, account), _cause(pcs, kinds.SERVICE_ACCOUNT))
    yield converge(snapshot, _role(pcs, role, secret), _cause(pcs, kinds.ROLE))

    cause = _cause(pcs, kinds.ROLE_BINDING)
    live = snapshot.cache[kinds.ROLE_BINDING].child(pcs, binding)
    is_complete = has_account and has_role
    # A binding's `roleRef` cannot be changed, while its subjects can be once the account exists.
    if live and (live.fields["roleRef"]["name"] != role or not (is_complete or _binds(live, account))):
        yield Delete(resource=kinds.ROLE_BINDING, cause=cause, record=live)
    elif is_complete:
        yield converge(snapshot, _binding(pcs, binding, role, account), cause)

    cause = _cause(pcs, kinds.SECRET)
    live = snapshot.cache[kinds.SECRET].child(pcs, secret)
    if live and live.annotations.get(_ACCOUNT_NAME) != account:
        yield Delete(resource=kinds.SECRET, cause=cause, record=live)
    elif has_account:
        yield converge(snapshot, _token(pcs, secret, account), cause)

    old = snapshot.cache[kinds.SECRET].child(pcs, pcs.name + OLD_TOKEN_SUFFIX)
    if old and has_token(snapshot, pcs) and not _mounts_old_token(snapshot, pcs):
        yield Delete(resource=kinds.SECRET, cause=Cause(pcs, "ERR_DELETE_SECRET"), record=old)


def token_secret(snapshot: Snapshot, pcs: PodCliqueSet) -> str:
    """Returns the name of the Secret that the set's waiters mount."""
    return _name(snapshot, pcs, kinds.SECRET)


def has_token(snapshot: Snapshot, pcs: PodCliqueSet) -> bool:
    """Says whether Kubernetes' token controller has filled the set's token Secret."""
    secret = snapshot.cache[kinds.SECRET].child(pcs, token_secret(snapshot, pcs))
    return bool(secret and secret.fields["hasToken"])


def has_fallback_name(action: Action) -> bool:
    """Says whether the next plan will choose another name if this create finds its name taken."""
    kind = _KINDS.get(action.resource)
    return kind is not None and action.name == kind.usual_name(action.cause.subject.name)


def _cause(pcs: PodCliqueSet, resource: APIResource) -> Cause:
    return Cause(pcs, _KINDS[resource].code)


def _live(snapshot: Snapshot, pcs: PodCliqueSet, resource: APIResource) -> Object | None:
    """Returns the set's object of this kind under either name. After a restore the suffix may be an earlier set's."""
    usual = _KINDS[resource].usual_name(pcs.name)
    ours = (
        each for each in snapshot.cache[resource].children(pcs) if f"{each.name}-".startswith(f"{usual}-")
    )
    return min(ours, key=lambda each: each.name, default=None)


def _name(snapshot: Snapshot, pcs: PodCliqueSet, resource: APIResource) -> str:
    """Returns the name that the set's object of this kind has, or else the one to create it under."""
    if live := _live(snapshot, pcs, resource):
        return live.name
    usual, cause, state = _KINDS[resource].usual_name(pcs.name), _cause(pcs, resource), snapshot.state
    role = _live(snapshot, pcs, kinds.ROLE) if resource is kinds.SECRET else None
    recorded = role.annotations.get(_SECRET_NAME, "") if role else ""
    if recorded.startswith(f"{usual}-"):
        return recorded
    # The suffix follows from the set's UID, so no manifest has it and every attempt uses the same one.
    fallback = f"{usual}-{digests.digest({'uid': pcs.uid})[-_SUFFIX_LENGTH:]}"
    is_taken = state.is_name_taken(cause.scope(usual)) or state.is_failing(cause.scope(fallback))
    return fallback if is_taken else usual


def _binds(binding: Object, account: str) -> bool:
    return [subject["name"] for subject in binding.fields.get("subjects") or ()] == [account]


def _mounts_old_token(snapshot: Snapshot, pcs: PodCliqueSet) -> bool:
    parents = [pcs, *snapshot.cache.groups.children(pcs)]
    cliques = (clique for parent in parents for clique in snapshot.cache.cliques.children(parent))
    return any(pod.mounts_old_token for clique in cliques for pod in snapshot.cache.pods_of(clique))


def _account(pcs: PodCliqueSet, name: str) -> DesiredObject:
    return DesiredObject(
        resource=kinds.SERVICE_ACCOUNT,
        name=name,
        labels=identity(pcs.name, Component.SERVICE_ACCOUNT, name),
        fields={"automountServiceAccountToken": True},
    )


def _role(pcs: PodCliqueSet, name: str, secret: str) -> DesiredObject:
    return DesiredObject(
        resource=kinds.ROLE,
        name=name,
        labels=identity(pcs.name, Component.ROLE, names.role(pcs.name)),
        annotations={} if secret == names.token_secret(pcs.name) else {_SECRET_NAME: secret},
        fields={"rules": _RULES},
        strips_label=nothing,
    )


def _binding(pcs: PodCliqueSet, name: str, role: str, account: str) -> DesiredObject:
    return DesiredObject(
        resource=kinds.ROLE_BINDING,
        name=name,
        labels=identity(pcs.name, Component.ROLE_BINDING, names.role(pcs.name)),
        fields={"subjects": [{"kind": "ServiceAccount", "name": account, "namespace": pcs.namespace}]},
        initial={"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": role}},
        strips_label=nothing,
    )


def _token(pcs: PodCliqueSet, name: str, account: str) -> DesiredObject:
    return DesiredObject(
        resource=kinds.SECRET,
        name=name,
        labels=identity(pcs.name, Component.TOKEN_SECRET, name),
        annotations={_ACCOUNT_NAME: account},
        initial={"type": "kubernetes.io/service-account-token"},
        strips_label=nothing,  # The API server records the token's last use in one.
    )
