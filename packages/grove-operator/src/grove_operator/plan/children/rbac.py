"""The ServiceAccount, Role, RoleBinding and token Secret with which a set's start-order waiters read pods."""

from collections.abc import Iterator

from grove_api import kinds, names
from grove_api.labels import Component
from grove_operator.model.actions import Action, Cause, Delete
from grove_operator.model.records import OLD_TOKEN_SUFFIX, PodCliqueSet
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.children.converge import DesiredObject, converge, nothing
from grove_operator.plan.layout.child_labels import identity

_RULES = [{"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["pods", "pods/status"]}]


def plan_access(snapshot: Snapshot, pcs: PodCliqueSet) -> Iterator[Action | None]:
    """Converges the four objects.

    We grant nothing through an object that we do not control. So the RoleBinding and the token exist only while the
    ServiceAccount and the Role are ours.
    """
    account = (_account(pcs), Cause(pcs, "ERR_SYNC_SERVICEACCOUNT"))
    role = (_role(pcs), Cause(pcs, "ERR_SYNC_ROLE"))
    binding = (_binding(pcs), Cause(pcs, "ERR_SYNC_ROLEBINDING"))
    token = (_token(pcs), Cause(pcs, "ERR_CREATE_SECRET"))
    for (desired, cause), needs in (account, []), (role, []), (binding, [account, role]), (token, [account]):
        lacking = [c.scope(w.name) for w, c in needs if not snapshot.cache[w.resource].child(pcs, w.name)]
        if not lacking:
            yield converge(snapshot, desired, cause)
        elif any(map(snapshot.state.is_name_taken, lacking)) and (
            granted := snapshot.cache[desired.resource].child(pcs, desired.name)
        ):
            yield Delete(resource=desired.resource, cause=cause, record=granted)

    old = snapshot.cache[kinds.SECRET].child(pcs, pcs.name + OLD_TOKEN_SUFFIX)
    if old and has_token(snapshot, pcs) and not _mounts_old_token(snapshot, pcs):
        yield Delete(resource=kinds.SECRET, cause=Cause(pcs, "ERR_DELETE_SECRET"), record=old)


def has_token(snapshot: Snapshot, pcs: PodCliqueSet) -> bool:
    """Says whether Kubernetes' token controller has filled the set's token Secret."""
    secret = snapshot.cache[kinds.SECRET].child(pcs, names.token_secret(pcs.name))
    return bool(secret and secret.fields["hasToken"])


def _mounts_old_token(snapshot: Snapshot, pcs: PodCliqueSet) -> bool:
    parents = [pcs, *snapshot.cache.groups.children(pcs)]
    cliques = (clique for parent in parents for clique in snapshot.cache.cliques.children(parent))
    return any(pod.mounts_old_token for clique in cliques for pod in snapshot.cache.pods_of(clique))


def _account(pcs: PodCliqueSet) -> DesiredObject:
    name = names.service_account(pcs.name)
    return DesiredObject(
        resource=kinds.SERVICE_ACCOUNT,
        name=name,
        labels=identity(pcs.name, Component.SERVICE_ACCOUNT, name),
        fields={"automountServiceAccountToken": True},
    )


def _role(pcs: PodCliqueSet) -> DesiredObject:
    name = names.role(pcs.name)
    return DesiredObject(
        resource=kinds.ROLE,
        name=name,
        labels=identity(pcs.name, Component.ROLE, name),
        fields={"rules": _RULES},
        strips_label=nothing,
    )


def _binding(pcs: PodCliqueSet) -> DesiredObject:
    name = names.role(pcs.name)
    subject = {
        "kind": "ServiceAccount",
        "name": names.service_account(pcs.name),
        "namespace": pcs.namespace,
    }
    return DesiredObject(
        resource=kinds.ROLE_BINDING,
        name=name,
        labels=identity(pcs.name, Component.ROLE_BINDING, name),
        fields={"subjects": [subject]},
        initial={"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name}},
        strips_label=nothing,
    )


def _token(pcs: PodCliqueSet) -> DesiredObject:
    name = names.token_secret(pcs.name)
    return DesiredObject(
        resource=kinds.SECRET,
        name=name,
        labels=identity(pcs.name, Component.TOKEN_SECRET, name),
        annotations={"kubernetes.io/service-account.name": names.service_account(pcs.name)},
        initial={"type": "kubernetes.io/service-account-token"},
        strips_label=nothing,  # The API server records the token's last use in one.
    )
