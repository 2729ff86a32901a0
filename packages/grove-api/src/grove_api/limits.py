"""How large a PodCliqueSet may become. Admission and the operator measure it in the same way."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from grove_api.configuration import Limits

__all__ = ["REPLICA_FOOTPRINT", "Footprint", "clique_footprint", "excess", "gang_capacity", "pod_spec_bytes"]

_BYTES_BESIDE_THE_SPEC = 2048
"""An estimate of an object's metadata and status."""

# A PodGang lists all its pods, and etcd refuses an object over 1.5 MiB.
_BYTES_FOR_REFERENCES = 1_300_000
_BYTES_OF_A_REFERENCE = len('{"name":"","namespace":""},') + 63


@dataclass(frozen=True, slots=True)
class Footprint:
    """The number of pods and the bytes of storage that some objects take."""

    pods: int = 0
    bytes: int = 0

    def __add__(self, other: "Footprint") -> "Footprint":
        return Footprint(self.pods + other.pods, self.bytes + other.bytes)

    def __mul__(self, times: int) -> "Footprint":
        return Footprint(self.pods * times, self.bytes * times)


REPLICA_FOOTPRINT = Footprint(bytes=2 * _BYTES_BESIDE_THE_SPEC)
"""The footprint of a set replica's Service and base gang, which exist even while its cliques have no pods."""


def pod_spec_bytes(pod_spec: Mapping[str, Any]) -> int:
    return len(json.dumps(pod_spec, separators=(",", ":")))


def clique_footprint(spec_bytes: int, pods: int) -> Footprint:
    """Return the footprint of one PodClique and its pods, each of which copies a pod spec of `spec_bytes`."""
    return Footprint(pods, (1 + pods) * (spec_bytes + _BYTES_BESIDE_THE_SPEC))


def gang_capacity(limits: Limits, namespace: str) -> int:
    """Return how many pods one gang may have: the configured limit, or as many as fit in one etcd object."""
    return min(limits.pods_per_gang, _BYTES_FOR_REFERENCES // (_BYTES_OF_A_REFERENCE + len(namespace)))


def excess(footprint: Footprint, limits: Limits) -> str:
    """Say how a set with this footprint exceeds the limits, or return "" if it does not."""
    if footprint.pods > limits.pods_per_set:
        return f"the set would have {footprint.pods} pods, and limits.podsPerSet is {limits.pods_per_set}"
    if footprint.bytes > limits.bytes_per_set:
        return (
            f"the set's objects would take about {footprint.bytes} bytes, "
            f"and limits.bytesPerSet is {limits.bytes_per_set}"
        )
    return ""
