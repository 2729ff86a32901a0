"""The start order: which cliques a clique waits for, and the init container that does the waiting."""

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

# Requests equal limits, or else the waiter would take the Guaranteed QoS class away from a pod that has it.
_RESOURCES = {"cpu": "100m", "memory": "64Mi"}


def starts_after(replica: Replica, clique: Clique) -> list[str]:
    """Returns the PodCliques that this one waits for. A pod waits only for cliques in its own gang, or it might wait
    for ever.
    """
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


def awaited(replica: Replica, gang: Gang, clique: Clique) -> dict[str, int]:
    """Returns how many ready pods of each PodClique a new pod waits for. A clique that is scaled to 0 is not waited
    for.
    """
    if clique.live is None or not clique.live.spec.get("startsAfter"):
        return {}
    return {
        other.name: other.needed
        for key in clique.template.starts_after
        for other in gang.cliques
        if other.template.name == key and other.needed
    }


def waits_in_vain(replica: Replica, gang: Gang, clique: Clique, pod: Pod) -> bool:
    """Says whether the pod waits for more pods than a clique has since been scaled to.

    The waiter's arguments cannot be changed, so such a pod has to be replaced.
    """
    if not pod.awaits:
        return False
    sizes = {clique.name: clique.size for clique in gang.cliques}
    return any(count > sizes.get(name, 0) for name, count in pod.awaits)


def with_waiter(pod_spec: Json, cliques: dict[str, int], token_secret: str, image: str) -> Json:
    """Returns a copy of `pod_spec` with the waiter added. It passes the `restricted` Pod Security level if it did
    before.
    """
    security: Json = {
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    # The user is set only to override root, because some clusters assign their own.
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
        {"name": _TOKEN_VOLUME, "secret": {"secretName": token_secret, "defaultMode": 0o644}},
        {"name": _INFO_VOLUME, "downwardAPI": {"items": files}},
    ]
    return pod_spec | {
        "initContainers": [*(pod_spec.get("initContainers") or ()), container],
        "volumes": [*(pod_spec.get("volumes") or ()), *volumes],
    }
