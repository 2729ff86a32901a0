"""`status.lastErrors`: quotas, admission and all the rest. Both operators pass on the API server's words."""

import re
from collections.abc import Iterator

from grove_api import kinds
from grove_operator.plan.disruption import rate_limit
from grove_operator.plan.policies.recreate_replica import LIMIT_REACHED
from grovectl.commands.why.case import Case
from grovectl.commands.why.causes import claims
from grovectl.commands.why.findings import Cause, Findings, Reason
from grovectl.commands.why.things import Thing

_REFUSALS = {
    "exceeded quota": (Reason.QUOTA, "raise the ResourceQuota, or ask for less"),
    "failed quota": (Reason.REFUSED, "give every container the requests and limits that the quota demands"),
    "violates PodSecurity": (
        Reason.REFUSED,
        "change the securityContext, or the namespace's Pod Security level",
    ),
    "error looking up service account": (Reason.REFUSED, "create that ServiceAccount, or name another"),
    "no PriorityClass": (Reason.REFUSED, "create that PriorityClass, or name another"),
    "failed calling webhook": (Reason.REFUSED, "repair that admission webhook"),
    "denied the request": (Reason.REFUSED, "change the template to satisfy that admission webhook"),
    "denied request": (Reason.REFUSED, "change the template to satisfy that admission policy"),
    "is invalid": (Reason.REFUSED, "correct the PodCliqueSet's template"),
    "in API group": (Reason.REFUSED, "grant that to the operator's ServiceAccount"),
    "is forbidden": (Reason.REFUSED, "change the template, or the rule that forbids it"),
}
BRAKES = {
    rate_limit.HALTED: (Reason.HALTED, "have an administrator turn brakes.halt off, or mend the pods"),
    rate_limit.RATE_LIMITED: (
        Reason.RATE_LIMITED,
        "wait for its turn, or have an administrator raise brakes.maxTerminations",
    ),
}
_DECISIONS = BRAKES | {
    LIMIT_REACHED: (
        Reason.RECOVERY_LIMIT,
        "inspect the replica's pods; then correct the template, or raise recovery.limit",
    )
}
_OUR_REMEDY = re.compile(r"^(cannot \w+ \S+ \S+) \([^)]*\):")
_QUOTA = re.compile(r"exceeded quota: [^,\s]+")


def find(case: Case, thing: Thing) -> Findings:
    holders = [thing]
    # What keeps a clique from having pods may be reported further up. From above, the walk has seen that.
    if thing.resource is kinds.CLIQUE and case.subject != case.pcs and case.pods_lacking(thing):
        holders += case.owners(thing)
    for holder in holders:
        for code, description in _own_errors(case, holder):
            if case.has_go_status and case.once(_is_whole):
                case.reader.note(f"the Go operator never clears errors, and this seems past: {description}")
            elif code.endswith("_RESOURCE_CLAIM") and (missing := case.once(claims.missing_shared)):
                yield from missing
            else:
                yield _cause(holder, code, description)
    if case.subject != case.pcs and (thing.status.get("terminationDueAt") or thing.status.get("rankFailure")):
        for owner in case.owners(thing):
            yield from (_cause(owner, *error) for error in _own_errors(case, owner) if error[0] in BRAKES)


def _listed(thing: Thing) -> list[tuple[str, str]]:
    return [
        (each.get("code", ""), each.get("description", "")) for each in thing.status.get("lastErrors") or ()
    ]


def _own_errors(case: Case, thing: Thing) -> Iterator[tuple[str, str]]:
    """Sets and groups repeat the errors of their parts, where the walk finds them."""
    for error in _listed(thing):
        is_set = thing.resource is kinds.SET
        below = [*case.all(kinds.GROUP), *case.all(kinds.CLIQUE)] if is_set else case.parts(thing)
        if not any(error in _listed(part) for part in below):
            yield error


def _is_whole(case: Case) -> bool:
    pcs = case.pcs
    return (
        pcs is not None
        and pcs.status.get("observedGeneration") == pcs.body["metadata"]["generation"]
        and pcs.status.get("availableReplicas", 0) >= pcs.spec.get("replicas", 0)
        and all(case.pods_ready(each) >= each.spec.get("replicas", 0) for each in case.all(kinds.CLIQUE))
    )


def _cause(holder: Thing, code: str, description: str) -> Cause:
    # Replicas differ only in their names and indices.
    anonymous = re.sub(rf"{re.escape(holder.name)}[-\w*]*", "", description)
    likeness = quota[0] if (quota := _QUOTA.search(description)) else anonymous
    if code in _DECISIONS:
        reason, remedy = _DECISIONS[code]
        return Cause(reason, description, remedy, likeness)
    for sign, (reason, remedy) in _REFUSALS.items():
        if sign in description:
            return Cause(reason, _OUR_REMEDY.sub(r"\1:", description), remedy, likeness)
    remedy = "put that right, and the operator goes on by itself; its log has more"
    return Cause(Reason.ERROR, f"{code}: {description}", remedy, code + likeness)
