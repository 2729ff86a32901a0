"""Checks the size limits at the greatest scale that a set declares, by arithmetic and without listing
replicas.
"""

from typing import Any

from grove_api.configuration import Limits
from grove_api.limits import Footprint, Sizer, excess, gang_capacity, pod_spec_bytes, with_set_metadata
from grove_api.validation._facts import Facts
from grove_api.validation._findings import INVALID, TOO_MANY, Finding, Findings
from grove_api.validation._node import Node
from grove_api.validation._workload import Context, Part, Workload

_DEFAULT_LIMITS = Limits()

_MAX_DEPTH = 1000


def check_entry_counts(manifest: object, stored: object, facts: Facts) -> Findings:
    """Refuse too many cliques or groups. This takes constant time, so that it can run before all other rules."""
    limit = _limits(facts).cliques_per_template
    # Every group needs a clique of its own, so one limit serves for both.
    for key in ("cliques", "podCliqueScalingGroups"):
        now, before = (Node(root)["spec"]["template"][key] for root in (manifest, stored))
        if _length(now) > max(limit, _length(before)):
            detail = (
                f"{_length(now)} entries, and limits.cliquesPerTemplate is {limit}: "
                "split the set, or raise the operator's limit"
            )
            yield Finding(now, TOO_MANY, detail)


def _bytes_if_plain(pod_spec: dict[str, Any]) -> int | None:
    """Return the size of a pod spec as JSON, or None if JSON cannot spell it or it is nested too deeply."""
    try:
        size = pod_spec_bytes(pod_spec)
    except (RecursionError, TypeError, ValueError):
        return None
    # The depth at which `json` gives up differs between releases of Python, so it is measured here.
    level: list[Any] = [[pod_spec]]
    for _ in range(_MAX_DEPTH):
        children = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [each for some in children for each in some if isinstance(each, dict | list)]):
            return size
    return None


def check_limits(workload: Workload, context: Context) -> Findings:
    limits, sizer = _limits(context.facts), Sizer(workload.template.value)
    each: dict[Part, Footprint] = {}
    for clique in workload.cliques:
        if (spec_bytes := _bytes_if_plain(clique.pod_spec.value)) is None:
            spec_bytes = 0
            yield Finding(clique.pod_spec, INVALID, "must be plain JSON, nested no deeper than a pod spec is")
        owner = clique.group.node.value if clique.group else None
        each[clique] = sizer.clique(clique.node.value, spec_bytes, owner).at(clique.most)

    # What each standalone clique and group adds to a set replica, and to its base gang.
    shares = [(clique.largest, each[clique]) for clique in workload.standalones]
    gang = [(clique.largest, clique.most) for clique in workload.standalones]
    for group in workload.groups:
        replica = sum((each[member] for member in group.members), Footprint())
        sizes = [member.largest for member in group.members]
        needed = max(group.min_available.count or 0, 1)
        whole = sizer.group(group.node.value, replica, needed).at(max(group.most, 1))
        shares.append((_greatest([group.largest, *sizes]), whole))
        gang.append((_greatest([group.min_available, *sizes]), replica.pods * needed))

    # No scaled gang is larger than the base gang, which holds a replica of every group.
    pods, capacity = sum(pods for _, pods in gang), gang_capacity(limits, workload.namespace)
    if pods > capacity:
        bound = "limits.podsPerGang is" if capacity == limits.pods_per_gang else "one PodGang can list only"
        detail = (
            f"the base gang would have {pods} pods, and {bound} {capacity}: lower this, "
            "or spread the pods over more replicas of the set or of a group"
        )
        at = max(gang, key=lambda share: share[1])[0]
        yield Finding(at, INVALID, detail, degree=(pods,), about="podsPerGang")
    yield from _check_set(workload, sizer, shares, limits)


def _check_set(
    workload: Workload, sizer: Sizer, shares: list[tuple[Node, Footprint]], limits: Limits
) -> Findings:
    replicas = max(workload.replicas.count or 0, 0)
    labels, annotations = (
        {str(field.step): field.text for field in workload.metadata[key].fields}
        for key in ("labels", "annotations")
    )
    one = with_set_metadata(sum((share for _, share in shares), sizer.set_replica()), labels, annotations)
    # Count a set with 0 replicas as one. A template that could never run is better refused now than when it
    # is scaled.
    total = one * max(replicas, 1)
    for about, measure in (("podsPerSet", _pods), ("bytesPerSet", _bytes)):
        if why := excess(measure(total), limits):
            at = workload.replicas
            if shares and excess(measure(one), limits):
                at = max(shares, key=lambda share: _amount(measure(share[1])))[0]
            detail = f"at its greatest declared size {why}: lower this, or raise the operator's limit"
            yield Finding(
                at, INVALID, detail, degree=(_amount(measure(total)), min(replicas, 1)), about=about
            )


def _pods(footprint: Footprint) -> Footprint:
    return Footprint(pods=footprint.pods)


def _bytes(footprint: Footprint) -> Footprint:
    return Footprint(bytes=footprint.bytes)


def _amount(measured: Footprint) -> int:
    return measured.pods or measured.bytes


def _greatest(counts: list[Node]) -> Node:
    return max(counts, key=lambda count: count.count or 0)


def _length(entries: Node) -> int:
    return len(entries.value) if isinstance(entries.value, list) else 0


def _limits(facts: Facts) -> Limits:
    return facts.config.limits if facts.config else _DEFAULT_LIMITS
