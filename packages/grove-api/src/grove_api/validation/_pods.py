"""What reaches the pods: labels, annotations and the few fields of a pod spec that Grove has rules for."""

import re

from grove_api.validation._findings import INVALID, Finding, Findings, repeats, warning
from grove_api.validation._metadata import check_annotations, check_labels
from grove_api.validation._node import quote
from grove_api.validation._workload import Context, Workload

_VARIABLE = re.compile(r"(?!\.\.|\.\Z)[-._a-zA-Z][-._a-zA-Z0-9]*")
_VARIABLE_SYNTAX = (
    "must be letters, digits, '_', '-' and '.', must not start with a digit or '..', and must not be '.'"
)


def check_labels_and_annotations(workload: Workload, context: Context) -> Findings:
    for owner in (workload.metadata, *(clique.node for clique in workload.cliques)):
        yield from check_labels(owner["labels"])
    for owner in (workload.metadata, *(part.node for part in workload.parts)):
        yield from check_annotations(owner["annotations"])


def check_pod_specs(workload: Workload, context: Context) -> Findings:
    for clique in workload.cliques:
        node_name, policy = clique.pod_spec["nodeName"], clique.pod_spec["restartPolicy"]
        if node_name.text.strip():
            detail = "would bypass the scheduler: use a nodeSelector on kubernetes.io/hostname"
            yield Finding(node_name, INVALID, detail)
        if policy.text.strip() not in ("", "Always"):
            yield warning(policy, f"{quote(policy.text)} is kept, but Grove replaces every pod that ends")
        for container in clique.containers:
            names = [variable["name"] for variable in container["env"].entries]
            for name in names:
                if not _VARIABLE.fullmatch(name.text):
                    yield Finding(name, INVALID, _VARIABLE_SYNTAX)
            yield from repeats(names, "set each variable once in a container")
