"""Requests, limits and resource claims."""

import math

from grove_api import labels, names
from grove_api.quantities import parse_quantity
from grove_api.validation._findings import INVALID, NOT_FOUND, REQUIRED, Finding, Findings
from grove_api.validation._metadata import LABEL_SYNTAX, LONGEST_LABEL, is_label
from grove_api.validation._node import Node, quote, shorten
from grove_api.validation._pod_mistakes.fields import check_one_of
from grove_api.validation._workload import Clique, Workload

_COMPUTE = ("cpu", "memory", "ephemeral-storage")
_HUGE_PAGES = "hugepages-"


def check_resources(clique: Clique) -> Findings:
    for container in clique.containers:
        requests, limits = container["resources"]["requests"], container["resources"]["limits"]
        amounts = (*requests.fields, *limits.fields)
        for amount in amounts:
            yield from _check_amount(amount)
        for request in requests.fields:
            yield from _check_request(request, limits[request.step])
        pages = [each for each in amounts if str(each.step).startswith(_HUGE_PAGES)]
        if pages and not any(each.step in ("cpu", "memory") for each in amounts):
            detail = "a container with huge pages must ask for cpu or memory too"
            yield Finding(limits["memory"], REQUIRED, detail)


def _check_amount(amount: Node) -> Findings:
    name, thousandths = str(amount.step), _thousandths(amount)
    if "/" not in name and name not in _COMPUTE and not name.startswith(_HUGE_PAGES):
        detail = f"is no resource: use {', '.join(_COMPUTE)}, or a device's full name, such as nvidia.com/gpu"
        yield Finding(Node(name, amount.parent, name), INVALID, detail, _COMPUTE)
    elif thousandths is not None and thousandths < 0:
        yield Finding(amount, INVALID, "must be 0 or more")
    elif thousandths is not None and thousandths % 1000 and _is_extended(name):
        yield Finding(amount, INVALID, "a device cannot be divided: ask for a whole number")


def _check_request(request: Node, limit: Node) -> Findings:
    name, asked, most = str(request.step), _thousandths(request), _thousandths(limit)
    must_equal = _is_extended(name) or name.startswith(_HUGE_PAGES)
    if asked is None:
        return
    if must_equal and not limit.present:
        detail = (
            f"{shorten(name)} is requested, and needs a limit of the same amount: set it to {request.value}"
        )
        yield Finding(limit, REQUIRED, detail)
    elif most is not None and must_equal and asked != most:
        yield Finding(request, INVALID, f"must equal the limit, {limit.value}: remove the request")
    elif most is not None and asked > most:
        yield Finding(request, INVALID, f"is above the limit, {limit.value}: lower it, or raise the limit")


def _is_extended(name: str) -> bool:
    return "/" in name and "kubernetes.io/" not in name


def _thousandths(amount: Node) -> int | None:
    """Return the amount as a pod stores it, or None if it is no quantity, which the schema reports."""
    try:
        is_scalar = isinstance(amount.value, str | int | float)
        return math.ceil(parse_quantity(amount.value) * 1000) if is_scalar else None
    except ValueError:
        return None


def check_claims(workload: Workload, clique: Clique) -> Findings:
    claims = clique.pod_spec["resourceClaims"].entries
    for claim in claims:
        if not is_label(claim["name"].text) or len(claim["name"].text) > LONGEST_LABEL:
            yield Finding(claim["name"], INVALID, f"{LABEL_SYNTAX}, with at most 63 in all")
        yield from check_one_of(claim, ("resourceClaimName", "resourceClaimTemplateName"))
    known = dict.fromkeys(claim["name"].text for claim in claims)
    for container in clique.containers:
        for name in (use["name"] for use in container["resources"]["claims"].entries):
            if name.text not in known and not _may_be_added(workload, clique, name.text):
                detail = f"add a claim named {quote(name.text)} to the pod's resourceClaims, or remove this"
                yield Finding(name, NOT_FOUND, detail, known)


def _may_be_added(workload: Workload, clique: Clique, claim: str) -> bool:
    """Say whether Grove may add a claim of this name to the pods, for NVLink or for `resourceSharing`."""
    parts = [part.node for part in (clique, clique.group) if part]
    if claim == names.MNNVL_CLAIM:
        return any(each["annotations"][labels.MNNVL_GROUP].present for each in (workload.metadata, *parts))
    shared = (
        entry["name"].text
        for each in (workload.template, *parts)
        for entry in each["resourceSharing"].entries
    )
    return any(claim.endswith(f"-{name}") for name in shared)
