"""The waiter: the init container that keeps a pod's start order.

A namespace's policies judge every container of a pod, and the user cannot edit this one. So wherever policies differ,
the waiter follows the pod's own containers, which have to satisfy them anyway.
"""

from decimal import Decimal

from grove_api import labels
from grove_api.names import WAITER
from grove_api.quantities import parse_quantity
from grove_operator.runtime.json_types import Json
from grove_operator.scheduling.amounts import is_device

_TOKEN_VOLUME = "sa-token-secret-vol"
_INFO_VOLUME = "pod-info-vol"
_UNPRIVILEGED_USER = 65532

_COMPUTE = ("cpu", "memory", "ephemeral-storage")
_LEAST_MEMORY = "32Mi"
"""The waiter needs 21 MB at its peak."""


def with_waiter(pod_spec: Json, needs: dict[str, int], token_secret: str, image: str) -> Json:
    """Returns a copy of `pod_spec` with the waiter added after its own init containers."""
    container = {
        "name": WAITER,
        "image": image,
        "args": [
            f"--{'any-replicas' if '/' in key else 'podcliques'}={key}:{count}"
            for key, count in needs.items()
        ],
        "resources": _resources(pod_spec),
        "securityContext": _security_context(pod_spec),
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


def _security_context(pod_spec: Json) -> Json:
    """Returns a security context that passes the `restricted` Pod Security level wherever the pod does."""
    of_pod = pod_spec.get("securityContext") or {}
    security: Json = {
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
    }
    # `restricted` demands a seccomp profile, and OpenShift's `anyuid` refuses one.
    containers = pod_spec.get("containers") or ()
    has_profile = any((each.get("securityContext") or {}).get("seccompProfile") for each in containers)
    if has_profile or of_pod.get("seccompProfile"):
        security["seccompProfile"] = {"type": "RuntimeDefault"}
    # The user is set only to override root, because some clusters assign their own.
    if of_pod.get("runAsUser") == 0:
        security["runAsUser"] = _UNPRIVILEGED_USER
    return security


def _resources(pod_spec: Json) -> Json:
    """Returns the requests and limits of the pod's container that may use the most memory, without its devices.

    They meet every LimitRange and ResourceQuota that this container meets, and keep the pod's QoS class. A new pod
    costs no more for them, because it is charged the larger of an init container and its containers, not their sum.
    """
    largest: Json = max(
        (each.get("resources") or {} for each in pod_spec.get("containers") or ()),
        key=lambda resources: _limit(resources, "memory"),
        default={},
    )
    own = {
        side: {name: amount for name, amount in (largest.get(side) or {}).items() if name in _COMPUTE}
        for side in ("requests", "limits")
    }
    if _limit(own, "memory") < parse_quantity(_LEAST_MEMORY):
        own["requests"]["memory"] = own["limits"]["memory"] = _LEAST_MEMORY
    if _pins_cpus_beside_devices(largest):
        own["requests"]["cpu"] = own["limits"]["cpu"] = f"{int(_limit(own, 'cpu')) * 1000 - 1}m"
    return {side: amounts for side, amounts in own.items() if amounts}


def _pins_cpus_beside_devices(resources: Json) -> bool:
    """Says whether a container has devices, and several whole CPUs that a kubelet may give to it alone.

    The kubelet hands an init container's exclusive CPUs on to the containers. It would choose the waiter's with no
    regard to the NUMA node of the devices, so the waiter asks for a fraction, which is never exclusive.
    """
    limits, requests = resources.get("limits") or {}, resources.get("requests") or {}
    cpus = _limit(resources, "cpu")
    is_guaranteed = all(
        name in limits and _amount(requests.get(name, limits[name])) == _limit(resources, name)
        for name in ("cpu", "memory")
    )
    has_devices = any(map(is_device, limits))
    return has_devices and is_guaranteed and cpus.is_finite() and cpus > 1 and cpus == int(cpus)


def _limit(resources: Json, name: str) -> Decimal:
    return _amount((resources.get("limits") or {}).get(name))


def _amount(quantity: str | float | None) -> Decimal:
    """Returns a quantity's value. One that is absent, zero or invalid limits nothing, and so is infinite."""
    try:
        return parse_quantity(quantity or 0) or Decimal("Infinity")
    except ValueError:
        return Decimal("Infinity")
