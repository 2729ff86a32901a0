"""Counts the GPUs of a stored pod, whether or not gang scheduling is on."""

from functools import lru_cache

import msgspec

from grove_operator.model.containers import is_gpu
from grove_operator.model.decoding.pod_fields import PodSpec
from grove_operator.scheduling.amounts import amount, exact
from grove_operator.scheduling.pod_spec import Resources

_parse = msgspec.json.Decoder(Resources).decode


def gpus_of(spec: PodSpec) -> int:
    """Returns how many GPUs the pod takes from its node, as kube-scheduler counts them."""
    running = most = 0
    for container in spec.init_containers:
        # An init container runs beside the sidecars that are listed before it.
        together = running + _count(bytes(container.resources))
        most = max(most, together)
        if container.restart_policy == "Always":
            running = together
    for main in spec.containers:
        running += _count(bytes(main.resources))
    return max(most, running)


@lru_cache(maxsize=1024)
def _count(encoded: bytes) -> int:
    """Counts the GPUs in a container's `resources`. Thousands of pods share a few of those."""
    try:
        resources = _parse(encoded)
    except msgspec.DecodeError:  # They are absent, or from a dry run that no API server has validated.
        return 0
    asked = resources.limits | resources.requests
    return sum(amount(name, exact(value)) for name, value in asked.items() if is_gpu(name))
