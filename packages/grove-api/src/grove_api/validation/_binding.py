"""The validation of a ClusterTopologyBinding."""

from typing import Any

from grove_api.models import ClusterTopologyBinding
from grove_api.validation._backends import BACKENDS, possible_backends
from grove_api.validation._facts import NO_FACTS, Facts
from grove_api.validation._findings import (
    INVALID,
    Finding,
    Findings,
    repeats,
    unchecked,
    verdict,
    without_inherited,
)
from grove_api.validation._metadata import check_annotations, check_labels, check_object_name
from grove_api.validation._node import Node
from grove_api.validation._shape import with_shape
from grove_api.validation._verdict import Verdict


def validate_cluster_topology_binding(
    manifest: Any, *, stored: Any = None, facts: Facts = NO_FACTS
) -> Verdict:
    """Validate a new binding, or an update of `stored`. An update is not refused for a fault that `stored`
    has.
    """
    found = list(_judge(Node(manifest), facts))
    if stored is not None:
        found = without_inherited(found, _judge(Node(stored), facts))
    return verdict(map(_at_established_path, found))


def _judge(root: Node, facts: Facts) -> Findings:
    return with_shape(root, ClusterTopologyBinding, _check(root, facts))


def _check(root: Node, facts: Facts) -> Findings:
    metadata, levels = root["metadata"], root["spec"]["levels"].entries
    yield from check_object_name(metadata)
    yield from check_labels(metadata["labels"])
    yield from check_annotations(metadata["annotations"])
    yield from repeats((level["domain"] for level in levels), "give each level a domain of its own")
    yield from repeats((level["key"] for level in levels), "give each level a node label of its own")

    schedulers = [entry["schedulerName"] for entry in root["spec"]["schedulerTopologyBindings"].entries]
    yield from repeats(schedulers, "list each scheduler once")
    possible = possible_backends(facts.config)
    # The Go operator's end-to-end tests match the first words of both errors.
    for name in schedulers:
        if name.text not in possible or name.text not in BACKENDS:
            detail = (
                "scheduler backend is not enabled in Grove: add it to scheduler.profiles, or remove the entry"
            )
            yield Finding(name, INVALID, detail, possible)
        elif not BACKENDS[name.text].topology_aware:
            detail = "scheduler backend does not implement topology-aware scheduling: remove the entry"
            yield Finding(name, INVALID, detail)
        elif facts.config is None:
            yield unchecked(f"whether {name.text} is enabled: needs the operator's configuration")


def _at_established_path(finding: Finding) -> Finding:
    # The Go operator's end-to-end tests also match this path, although no field has it.
    if finding.at.step == "schedulerName" and isinstance(finding.at.value, str):
        finding.path = finding.at.path.replace("schedulerTopologyBindings", "schedulerTopologyReferences")
        finding.detail += f" (the field is {finding.at.path})"
    return finding
