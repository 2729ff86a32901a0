"""Which cliques a clique waits for, and the init container that does the waiting."""

from grove_api import labels, names
from grove_api.names import WAITER
from grove_operator.model.records import Pod
from grove_operator.model.template import Json
from grove_operator.plan.layout.components import Clique, Gang
from grove_operator.plan.layout.gang_assignment import BASE, Entry
from grove_operator.plan.layout.replica import Replica

_TOKEN_VOLUME = "sa-token-secret-vol"
_INFO_VOLUME = "pod-info-vol"
_UNPRIVILEGED_USER = 65532

# Requests equal to limits, or the waiter would take the Guaranteed class from a pod that has it.
_RESOURCES = {"cpu": "100m", "memory": "64Mi"}


def starts_after(replica: Replica, clique: Clique) -> list[str]:
    """The PodCliques that it waits for. They are all in its own gang, or it might wait for ever."""
    found = []
    for key in clique.template.starts_after:
        group = next(
            (g for g in replica.groups.values() if any(c.name == key for c in g.template.cliques)), None
        )
        if clique.is_scaled:
            indices = [clique.group_replica] if group is clique.group else []
        elif group and clique.group and (entry := _anchor_entry(replica, clique)):
            indices = sorted(entry.indices.get(group.template.name, ()))
        elif group:
            indices = list(range(group.template.min_available))
        else:
            found.append(names.standalone_clique(replica.pcs.name, replica.index, key))
            continue
        found += [names.member_clique(group.name, index, key) for index in indices if group]
    return found


def _anchor_entry(replica: Replica, member: Clique) -> Entry | None:
    epoch = member.entry.epoch
    return replica.assignment.entries.get(epoch) if epoch != BASE else None


def awaited(gang: Gang, clique: Clique) -> dict[str, int]:
    """How many ready pods of each PodClique a new pod waits for: only in its gang, and none that is scaled away."""
    if clique.live is None or not clique.live.spec.get("startsAfter"):
        return {}
    return {
        other.name: other.needed
        for key in clique.template.starts_after
        for other in gang.cliques
        if other.template.name == key and other.needed
    }


def waits_in_vain(gang: Gang, pod: Pod) -> bool:
    """It has not started, and what it waits for has been scaled down since. Its arguments cannot be changed."""
    if not pod.awaits:
        return False
    sizes = {clique.name: clique.size for clique in gang.cliques}
    return any(count > sizes.get(name, 0) for name, count in pod.awaits)


def with_waiter(pod_spec: Json, cliques: dict[str, int], set_name: str, image: str) -> Json:
    """A copy of `pod_spec` that passes the `restricted` Pod Security level if it did before."""
    security: Json = {
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    # Otherwise the user is left open, for clusters that assign their own.
    if (pod_spec.get("securityContext") or {}).get("runAsUser") == 0:
        security["runAsUser"] = _UNPRIVILEGED_USER
    container = {
        "name": WAITER,
        "image": image,
        "args": [f"--podcliques={name}:{count}" for name, count in cliques.items()],
        "resources": {"requests": _RESOURCES, "limits": _RESOURCES},
        "securityContext": security,
        "volumeMounts": [
            {"name": _INFO_VOLUME, "readOnly": True, "mountPath": "/var/grove/pod-info"},
            {
                "name": _TOKEN_VOLUME,
                "readOnly": True,
                "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount",
            },
        ],
    }
    files = [
        {"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}},
        {"path": "podgangname", "fieldRef": {"fieldPath": f"metadata.labels['{labels.POD_GANG}']"}},
    ]
    volumes = [
        {"name": _TOKEN_VOLUME, "secret": {"secretName": names.token_secret(set_name), "defaultMode": 0o644}},
        {"name": _INFO_VOLUME, "downwardAPI": {"items": files}},
    ]
    return pod_spec | {
        "initContainers": [*(pod_spec.get("initContainers") or ()), container],
        "volumes": [*(pod_spec.get("volumes") or ()), *volumes],
    }
