"""The waiter: the init container that keeps a pod's start order."""

from grove_api import labels
from grove_api.names import WAITER
from grove_operator.model.template import Json

_TOKEN_VOLUME = "sa-token-secret-vol"
_INFO_VOLUME = "pod-info-vol"
_UNPRIVILEGED_USER = 65532

# Requests equal limits, or else the waiter would take the Guaranteed QoS class away from a pod that has it.
_RESOURCES = {"cpu": "100m", "memory": "64Mi"}


def with_waiter(pod_spec: Json, needs: dict[str, int], token_secret: str, image: str) -> Json:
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
        "args": [
            f"--{'any-replicas' if '/' in key else 'podcliques'}={key}:{count}"
            for key, count in needs.items()
        ],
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
