"""What reaches the pods: labels, annotations and the few fields of a pod spec that Grove has rules for."""

import re

from grove_api.labels import ROUTING_REVISION
from grove_api.validation._findings import FORBIDDEN, INVALID, REQUIRED, Finding, Findings, repeats, warning
from grove_api.validation._metadata import (
    LABEL_SYNTAX,
    LONGEST_LABEL,
    check_annotations,
    check_labels,
    is_label,
)
from grove_api.validation._node import Node, quote
from grove_api.validation._workload import Clique, Context, Workload

_VARIABLE = re.compile(r"(?!\.\.|\.\Z)[-._a-zA-Z][-._a-zA-Z0-9]*")
_VARIABLE_SYNTAX = (
    "must be letters, digits, '_', '-' and '.', must not start with a digit or '..', and must not be '.'"
)
# The operator adds these to the pods of a clique that starts after another.
_WAITER_CONTAINERS = ("grove-initc",)
_WAITER_VOLUMES = ("pod-info-vol", "sa-token-secret-vol")


def check_labels_and_annotations(workload: Workload, context: Context) -> Findings:
    for owner in (workload.metadata, *(clique.node for clique in workload.cliques)):
        yield from check_labels(owner["labels"])
    for owner in (workload.metadata, *(part.node for part in workload.parts)):
        yield from check_annotations(owner["annotations"])
    for clique in workload.cliques:
        if (label := clique.node["labels"][ROUTING_REVISION]).present:
            yield warning(label, "has no effect, as Grove sets this label on every pod: remove it")


def check_pod_specs(workload: Workload, context: Context) -> Findings:
    for clique in workload.cliques:
        node_name, policy = clique.pod_spec["nodeName"], clique.pod_spec["restartPolicy"]
        if node_name.text.strip():
            detail = "would bypass the scheduler: use a nodeSelector on kubernetes.io/hostname"
            yield Finding(node_name, INVALID, detail)
        if policy.text.strip() not in ("", "Always"):
            yield warning(policy, f"{quote(policy.text)} is kept, but Grove replaces every pod that ends")
        yield from _check_containers_and_volumes(clique, waits=_waits(workload, clique))
        for container in clique.containers:
            names = [variable["name"] for variable in container["env"].entries]
            for name in names:
                if not _VARIABLE.fullmatch(name.text):
                    yield Finding(name, INVALID, _VARIABLE_SYNTAX)
            yield from repeats(names, "set each variable once in a container")


def _check_containers_and_volumes(clique: Clique, *, waits: bool) -> Findings:
    """Refuse mistakes that the CRD's schema lets through, but for which the API server would refuse every
    pod.
    """
    containers, ephemeral = clique.pod_spec["containers"], clique.pod_spec["ephemeralContainers"]
    if not containers.entries:
        yield Finding(containers, REQUIRED, "add at least one container")
    if ephemeral.entries:
        yield Finding(ephemeral, FORBIDDEN, "no pod can be created with these: use kubectl debug instead")
    yield from _check_names("container", clique.containers, _WAITER_CONTAINERS if waits else ())
    # As in a StatefulSet, a claim template takes the place of a volume of its name.
    claims = [each["metadata"] for each in clique.node["volumeClaimTemplates"].entries]
    for volumes in clique.pod_spec["volumes"].entries, claims:
        yield from _check_names("volume", volumes, _WAITER_VOLUMES if waits else ())


def _check_names(noun: str, entries: list[Node], taken: tuple[str, ...]) -> Findings:
    names = [entry["name"] for entry in entries]
    for name in names:
        if not name.text:
            yield Finding(name, REQUIRED, f"give the {noun} a name")
        elif not is_label(name.text) or len(name.text) > LONGEST_LABEL:
            yield Finding(name, INVALID, f"{LABEL_SYNTAX}, with at most 63 in all")
        elif name.text in taken:
            detail = (
                f"Grove adds a {noun} of this name to a clique that starts after another: rename this one"
            )
            yield Finding(name, INVALID, detail)
    yield from repeats((name for name in names if name.text), f"give each {noun} of a pod a name of its own")


def added_volumes(workload: Workload, clique: Clique) -> tuple[str, ...]:
    """Return the names of the volumes that the operator adds to the clique's pods for the start order."""
    return _WAITER_VOLUMES if _waits(workload, clique) else ()


def _waits(workload: Workload, clique: Clique) -> bool:
    order = workload.template["cliqueStartupType"].text
    if order == "CliqueStartupTypeInOrder":
        return clique is not workload.cliques[0]
    return order == "CliqueStartupTypeExplicit" and bool(clique.spec["startsAfter"].entries)
