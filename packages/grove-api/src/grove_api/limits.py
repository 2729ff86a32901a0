"""How large a PodCliqueSet may become. Admission and the operator measure it in the same way."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from grove_api._json import entries, mapping, name_of
from grove_api.configuration import Limits
from grove_api.mirroring import mirrored

__all__ = [
    "REPLICA_FOOTPRINT",
    "Footprint",
    "PartSize",
    "Sizer",
    "clique_footprint",
    "excess",
    "gang_capacity",
    "pod_spec_bytes",
    "with_set_metadata",
]

_Json = dict[str, Any]

_BYTES_BESIDE_THE_SPEC = 2048
"""An estimate of an object's status, and of the metadata that Grove and Kubernetes give it."""
_BYTES_OF_A_CLAIM_ENTRY = len('{"name":"","resourceClaimName":""},') + 2 * 63

# A PodGang lists all its pods, and etcd refuses an object over 1.5 MiB.
_BYTES_FOR_REFERENCES = 1_300_000
_BYTES_OF_A_REFERENCE = len('{"name":"","namespace":""},') + 63


@dataclass(frozen=True, slots=True)
class Footprint:
    """The number of pods and gangs among some objects, and the bytes of storage that the objects take."""

    pods: int = 0
    bytes: int = 0
    gangs: int = 0

    def __add__(self, other: "Footprint") -> "Footprint":
        return Footprint(self.pods + other.pods, self.bytes + other.bytes, self.gangs + other.gangs)

    def __mul__(self, times: int) -> "Footprint":
        return Footprint(self.pods * times, self.bytes * times, self.gangs * times)


REPLICA_FOOTPRINT = Footprint(bytes=2 * _BYTES_BESIDE_THE_SPEC)
"""A set replica's Service and base gang, which it has even while all its cliques are idle."""


def clique_footprint(spec_bytes: int, pods: int) -> Footprint:
    """Measure a PodClique and its pods by their pod spec alone. `Sizer.clique` also counts metadata and claims."""
    return Footprint(pods, (1 + pods) * (spec_bytes + _BYTES_BESIDE_THE_SPEC))


@dataclass(frozen=True, slots=True)
class PartSize:
    """The footprint of one PodClique or PodCliqueScalingGroup, with all that it owns."""

    fixed: Footprint
    """What exists at any size."""
    per_replica: Footprint
    """What one more pod, or one more group replica with its gang, adds."""
    in_base_gang: int = 0
    """How many of a group's replicas have no gang of their own."""

    def at(self, replicas: int) -> Footprint:
        return self.fixed + self.per_replica * replicas + Footprint(gangs=-min(replicas, self.in_base_gang))


class Sizer:
    """Measures what the operator copies from a set's `spec.template`, which may be malformed."""

    def __init__(self, template: Any) -> None:
        self._template = mapping(template)
        self._inline_claims = {
            name_of(entry): _json_bytes(entry.get("templateSpec"))
            for entry in entries(self._template, "resourceClaimTemplates")
        }
        self._claims_of_set = len(entries(self._template, "resourceSharing"))
        self._gang = Footprint(bytes=_json_bytes(self._template.get("priorityClassName")), gangs=1)

    def set_replica(self) -> Footprint:
        """Return the footprint of a set replica's Service, base gang and claims, without its cliques and groups."""
        _, claims = self._claim_bytes(self._template)
        return self._gang + REPLICA_FOOTPRINT + Footprint(bytes=claims)

    def clique(self, entry: Any, spec_bytes: int, group: Any = None) -> PartSize:
        """Measure a clique whose pod spec takes `spec_bytes`. `group` is its group's entry, if it is a member."""
        entry, spec = mapping(entry), mapping(entry, "spec")
        shared, per_pod = self._claim_bytes(entry)
        in_both = (
            _BYTES_BESIDE_THE_SPEC + spec_bytes + _json_bytes(entry.get("labels"), entry.get("annotations"))
        )
        # The autoscaler's settings are in the PodClique and in its HorizontalPodAutoscaler.
        autoscaler = 2 * _json_bytes(spec.get("autoScalingConfig"))
        own = autoscaler + _json_bytes(spec.get("roleName"), spec.get("startsAfter"))
        named = self._claims_of_set + sum(
            len(entries(mapping(each), "resourceSharing")) for each in (group, entry)
        )
        per_pod += sum(
            _BYTES_BESIDE_THE_SPEC + _json_bytes(claim) for claim in entries(entry, "volumeClaimTemplates")
        )
        return PartSize(
            Footprint(bytes=in_both + own + shared),
            Footprint(pods=1, bytes=in_both + per_pod + named * _BYTES_OF_A_CLAIM_ENTRY),
        )

    def group(self, entry: Any, members: Footprint, min_available: int) -> PartSize:
        """Measure a group, one replica of which has member cliques with the footprint `members`."""
        entry = mapping(entry)
        shared, per_replica = self._claim_bytes(entry)
        own = _json_bytes(entry.get("annotations"), entry.get("scaleConfig"))
        return PartSize(
            Footprint(bytes=own + shared), members + self._gang + Footprint(bytes=per_replica), min_available
        )

    def _claim_bytes(self, owner: _Json) -> tuple[int, int]:
        """Return the bytes of the claims that all of the owner's replicas share, and of those that each has.

        The size of a template outside the set is not known.
        """
        shared = per_replica = 0
        for entry in entries(owner, "resourceSharing"):
            size = _BYTES_BESIDE_THE_SPEC + self._inline_claims.get(name_of(entry), 0)
            if entry.get("scope") == "PerReplica":
                per_replica += size
            else:
                shared += size
        return shared, per_replica


def with_set_metadata(
    footprint: Footprint, labels: Mapping[str, str], annotations: Mapping[str, str]
) -> Footprint:
    """Add the copies of a set's own labels and annotations: one for each PodGang and one for its PodGroup."""
    copied = mirrored(labels), mirrored(annotations)
    # A PodGang also lists the keys that it has copied.
    each = 2 * _json_bytes(*copied) + _json_bytes(*map(list, copied))
    return footprint + Footprint(bytes=footprint.gangs * each)


def pod_spec_bytes(pod_spec: Mapping[str, Any]) -> int:
    return len(json.dumps(pod_spec, separators=(",", ":")))


def _json_bytes(*values: Any) -> int:
    total = 0
    for value in filter(None, values):
        # No review can carry a value that JSON cannot spell, so no admitted set has one.
        with suppress(RecursionError, TypeError, ValueError):
            total += len(json.dumps(value, separators=(",", ":")))
    return total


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
