"""Why a set is not available or ready yet, for `grove wait`, `grove tree` and `grove rollout status`.

Each function returns the reason as a phrase, or None if nothing is missing.
"""

from collections import Counter

from grove_api import labels
from grovectl.objects import Object, by_label, current_condition, errors, name_of, namespace_of, terminating
from grovectl.workload import Workload, count_ready, is_suspended, shares


def why_unavailable(pcs: Object) -> str | None:
    """Check that the set is Available. A status about an earlier generation does not count."""
    if terminating(pcs):
        return "it is being deleted"
    if is_suspended(pcs):
        return f"it is suspended until `grove resume -n {namespace_of(pcs)} {name_of(pcs)}`"
    generation, available = pcs["metadata"]["generation"], current_condition(pcs, "Available")
    observed = available.get("observedGeneration", pcs.get("status", {}).get("observedGeneration"))
    if observed != generation:
        remedy = "" if errors(pcs) else "; check that it is running"
        why = f"the operator has not reported on generation {generation}{remedy}"
    elif not available or available["status"] == "True":
        # The Go operator writes no such condition and does not correct ours, so the count must agree.
        have, want = pcs["status"].get("availableReplicas", 0), pcs["spec"].get("replicas", 0)
        if have >= want:
            return None
        why = f"{have} of {want} replicas are available"
    else:
        why = available.get("message") or available.get("reason") or "its Available condition is not True"
    return with_errors(why, pcs)


def why_unready(workload: Workload) -> str | None:
    """Check that the set is available and that all its pods are ready, also those beyond the minimums."""
    return why_unavailable(workload.pcs) or why_pods_are_missing(workload)


def why_pods_are_missing(workload: Workload) -> str | None:
    """Check that every group has all its cliques, and every clique all its ready pods."""
    members = by_label(workload.cliques, labels.GROUP)
    for group in workload.groups:
        replicas = by_label(members[name_of(group)], labels.GROUP_REPLICA_INDEX).values()
        if sum(len(each) >= _member_count(group, each[0]) for each in replicas) < group["spec"]["replicas"]:
            return f"group {name_of(group)} lacks some of its cliques"
    have, want = Counter[str](), {name_of(clique): clique["spec"]["replicas"] for clique in workload.cliques}
    for share in shares(workload.cliques, workload.gangs, workload.pods):
        if workload.gang in ("", share.gang):
            have[name_of(share.clique)] += count_ready(share.pods)
            if workload.gang:
                want[name_of(share.clique)] = share.size
    for name, size in want.items():
        if have[name] < size:
            return f"clique {name} has {have[name]} of {size} pods ready"
    return None


def with_errors(why: str, obj: Object) -> str:
    """Append to a reason those of the object's `lastErrors` that it does not already mention."""
    return "; ".join([why, *(error for error in dict.fromkeys(errors(obj)) if error not in why)])


def _member_count(group: Object, member: Object) -> int:
    """Count the members that a group replica was built with. A canary may have left it with earlier ones."""
    recorded = member["metadata"].get("annotations", {}).get(labels.MEMBERS)
    return len(recorded.split(",") if recorded else group["spec"]["cliqueNames"])
