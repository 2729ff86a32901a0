"""The account with which a set's start-order waiters read pods: ServiceAccount, Role, RoleBinding and token."""

from collections.abc import Iterator

from grove_api import kinds, names
from grove_api.labels import Component
from grove_operator.model.actions import Action, Cause, Delete
from grove_operator.model.records import OLD_TOKEN_SUFFIX, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.children.converge import Wanted, converge, identity, nothing

_RULES = [{"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["pods", "pods/status"]}]


def plan_access(snapshot: Snapshot, owner: PodCliqueSet) -> Iterator[Action | None]:
    """We grant nothing through another's object: the binding and the token need an account and role of ours."""
    account = (_account(owner), Cause(owner, "ERR_SYNC_SERVICEACCOUNT"))
    role = (_role(owner), Cause(owner, "ERR_SYNC_ROLE"))
    binding = (_binding(owner), Cause(owner, "ERR_SYNC_ROLEBINDING"))
    token = (_token(owner), Cause(owner, "ERR_CREATE_SECRET"))
    for (wanted, cause), needs in (account, []), (role, []), (binding, [account, role]), (token, [account]):
        lacking = [c.scope(w.name) for w, c in needs if not snapshot.child(w.resource, owner, w.name)]
        if not lacking:
            yield converge(snapshot, wanted, cause)
        elif any(map(snapshot.is_taken, lacking)) and (
            granted := snapshot.child(wanted.resource, owner, wanted.name)
        ):
            yield Delete(resource=wanted.resource, cause=cause, record=granted)

    old = snapshot.child(kinds.SECRET, owner, owner.name + OLD_TOKEN_SUFFIX)
    if old and has_token(snapshot, owner) and not _mounts_old_token(snapshot, owner):
        yield Delete(resource=kinds.SECRET, cause=Cause(owner, "ERR_DELETE_SECRET"), record=old)


def has_token(snapshot: Snapshot, owner: PodCliqueSet) -> bool:
    secret = snapshot.child(kinds.SECRET, owner, names.token_secret(owner.name))
    return bool(secret and secret.fields["hasToken"])


def _mounts_old_token(snapshot: Snapshot, owner: PodCliqueSet) -> bool:
    parents = [owner, *snapshot.children(kinds.GROUP, owner)]
    cliques = (clique for parent in parents for clique in snapshot.children(kinds.CLIQUE, parent))
    return any(pod.mounts_old_token for clique in cliques for pod in snapshot.pods_of(clique))


def _account(owner: PodCliqueSet) -> Wanted:
    name = names.service_account(owner.name)
    return Wanted(
        resource=kinds.SERVICE_ACCOUNT,
        name=name,
        labels=identity(owner.name, Component.SERVICE_ACCOUNT, name),
        fields={"automountServiceAccountToken": True},
    )


def _role(owner: PodCliqueSet) -> Wanted:
    name = names.role(owner.name)
    return Wanted(
        resource=kinds.ROLE,
        name=name,
        labels=identity(owner.name, Component.ROLE, name),
        fields={"rules": _RULES},
        strips_label=nothing,
    )


def _binding(owner: PodCliqueSet) -> Wanted:
    name = names.role(owner.name)
    subject = {
        "kind": "ServiceAccount",
        "name": names.service_account(owner.name),
        "namespace": owner.namespace,
    }
    return Wanted(
        resource=kinds.ROLE_BINDING,
        name=name,
        labels=identity(owner.name, Component.ROLE_BINDING, name),
        fields={"subjects": [subject]},
        initial={"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name}},
        strips_label=nothing,
    )


def _token(owner: PodCliqueSet) -> Wanted:
    name = names.token_secret(owner.name)
    return Wanted(
        resource=kinds.SECRET,
        name=name,
        labels=identity(owner.name, Component.TOKEN_SECRET, name),
        annotations={"kubernetes.io/service-account.name": names.service_account(owner.name)},
        initial={"type": "kubernetes.io/service-account-token"},
        strips_label=nothing,  # The API server records the token's last use in one.
    )
