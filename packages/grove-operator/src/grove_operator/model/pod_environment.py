"""The `GROVE_*` environment variables of a pod.

They come first in every container, so that `$(GROVE_...)` expands in the user's own variables.
"""

from typing import Any

from grove_api import labels, names
from grove_operator.model.containers import rewritten

_Json = dict[str, Any]


def of_group(template_pods: int) -> list[_Json]:
    """Returns the variables that are in the pod spec of a group's member PodClique."""
    return [
        _from_label("GROVE_PCSG_NAME", labels.GROUP),
        {"name": "GROVE_PCSG_TEMPLATE_NUM_PODS", "value": str(template_pods)},
        _from_label("GROVE_PCSG_INDEX", labels.GROUP_REPLICA_INDEX),
    ]


def of_pod(
    namespace: str, set_name: str, replica: int, clique: str, *, member: bool, domain: str
) -> list[_Json]:
    """Returns the variables that are added when a pod is created."""
    variables = [
        {"name": "GROVE_PCS_NAME", "value": set_name},
        {"name": "GROVE_PCS_INDEX", "value": str(replica)},
        {"name": "GROVE_PCLQ_NAME", "value": clique},
        {
            "name": "GROVE_HEADLESS_SERVICE",
            "value": names.service_address(set_name, replica, namespace, domain),
        },
        _from_label("GROVE_PCLQ_POD_INDEX", labels.POD_INDEX),
    ]
    return [*variables, _from_label("GROVE_PCSG_POD_INDEX", labels.GROUP_POD_INDEX)] if member else variables


def prepend(pod_spec: _Json, variables: list[_Json]) -> _Json:
    """Returns a copy of `pod_spec` with `variables` first, and without the user's variables of the same names."""
    taken = {variable["name"] for variable in variables}

    def change(container: _Json) -> _Json:
        own = (variable for variable in container.get("env") or () if variable.get("name") not in taken)
        return container | {"env": [*variables, *own]}

    return rewritten(pod_spec, change)


def blind_to_group_size(pod_spec: _Json) -> _Json:
    """Returns a copy of a member's `pod_spec` that is the same for every size of its group, for comparisons."""
    return prepend(pod_spec, of_group(0))


def _from_label(name: str, label: str) -> _Json:
    return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": f"metadata.labels['{label}']"}}}
