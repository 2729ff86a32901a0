"""The annotation that enrols cliques in multi-node NVLink."""

from contextlib import suppress

from grove_api.labels import MNNVL_GROUP
from grove_api.quantities import parse_quantity
from grove_api.validation._claims import cliques_with_claims
from grove_api.validation._findings import FORBIDDEN, INVALID, Finding, Findings, unchecked, warning
from grove_api.validation._metadata import LABEL_SYNTAX, LONGEST_LABEL, is_label
from grove_api.validation._names import check_length, highest_index
from grove_api.validation._node import Node, quote
from grove_api.validation._workload import Clique, Context, Workload, paired

_NONE = "none"
_GPU = "nvidia.com/gpu"


def check_mnnvl_groups(workload: Workload, context: Context) -> Findings:
    config = context.facts.config
    for owner in (workload.metadata, *(part.node for part in workload.parts)):
        group = _annotation(owner)
        if not group.present or group.text == _NONE:
            continue
        if not is_label(group.text) or len(group.text) > LONGEST_LABEL:
            yield _at(Finding(group, INVALID, f'{LABEL_SYNTAX}, with at most 63 in all; "none" opts out'))
        if config is None:
            yield unchecked("whether multi-node NVLink is enabled: needs the operator's configuration")
        elif not config.network.auto_mnnvl_enabled:
            detail = "multi-node NVLink is off: remove this, or set the operator's network.autoMNNVLEnabled"
            yield _at(Finding(group, INVALID, detail))


def check_compute_domains(workload: Workload, context: Context) -> Findings:
    enrolling: dict[tuple[str | int, ...], Node] = {}
    left_out: list[tuple[Clique, Node]] = []
    for clique in workload.cliques:
        owners = (clique.node, *([clique.group.node] if clique.group else []), workload.metadata)
        group = next((found for found in map(_annotation, owners) if found.present), None)
        if group is None or group.text == _NONE:
            continue
        if _has_gpus(clique):
            enrolling[group.location] = group
        else:
            left_out.append((clique, group))
    with_claims = cliques_with_claims(workload) if left_out else set()
    for clique, group in left_out:
        # Do not warn about a clique without GPUs that merely inherits the group, such as a router.
        if clique in with_claims or _annotation(clique.node).present:
            detail = (
                f"{clique} does not join the MNNVL group {quote(group.text)}: "
                f"no container requests {_GPU}, and GPUs from resource claims do not count"
            )
            yield warning(clique.pod_spec, detail)
    for group in enrolling.values():
        name = f"{workload.name}-{highest_index(workload.replicas.count)}-{group.text}"
        yield from map(_at, check_length(group, "ComputeDomain name", name))


def check_mnnvl_changes(workload: Workload, stored: Workload) -> Findings:
    parts = (*paired(workload.groups, stored.groups), *paired(workload.cliques, stored.cliques))
    for owners in ((workload.metadata, stored.metadata), *((new.node, old.node) for new, old in parts)):
        now, before = map(_annotation, owners)
        if now.present != before.present:
            detail = (
                f"cannot be {'added' if now.present else 'removed'} later: undo that, or recreate the set"
            )
            yield _at(Finding(now, FORBIDDEN, detail))
        elif now.text != before.text:
            detail = f"field is immutable: keep {quote(before.text)}, or recreate the set"
            yield _at(Finding(now, INVALID, detail))


def _annotation(owner: Node) -> Node:
    return owner["annotations"][MNNVL_GROUP]


def _at(finding: Finding) -> Finding:
    # Scripts written for the Go operator match this spelling of the path.
    finding.path = finding.at.path.replace(f"[{MNNVL_GROUP}]", f".{MNNVL_GROUP}")
    return finding


def _has_gpus(clique: Clique) -> bool:
    for container in clique.containers:
        for side in ("limits", "requests"):
            amount = container["resources"][side][_GPU].value
            with suppress(ValueError):
                if isinstance(amount, str | int | float) and parse_quantity(amount):
                    return True
    return False
