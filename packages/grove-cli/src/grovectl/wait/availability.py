"""Why an object is not available yet. Each function returns None if it is."""

from collections import Counter

from grove_api import kinds, labels
from grovectl import pods, workloads
from grovectl.gangs import shares
from grovectl.selection import Found
from grovectl.workloads import Object, Workload, label, name_of


def why_not(found: Found, cliques: list[Object]) -> str | None:
    """`cliques` are those of a gang."""
    thing, status = found.body, found.body.get("status", {})
    if found.resource is kinds.SET:
        return why_unavailable(thing)
    if workloads.terminating(thing):
        return "it is being deleted"
    if found.resource is kinds.POD:
        return None if (state := pods.state(thing)) == "Ready" else f"it is {state}"
    if found.resource is kinds.GANG:
        return workloads.gang_shortfall(thing, cliques)
    if not workloads.is_reported(thing):
        why = f"the operator has not reported on generation {thing['metadata']['generation']}"
    elif found.resource is kinds.TOPOLOGY_BINDING:
        drift = workloads.condition(thing, "SchedulerTopologyDrift")
        return (
            None if drift.get("status", "False") == "False" else str(drift.get("message") or drift["reason"])
        )
    else:
        word = "ready" if found.resource is kinds.CLIQUE else "available"
        have, size = status.get(f"{word}Replicas", 0), thing["spec"].get("replicas", 0)
        if have >= (need := min(size, thing["spec"].get("minAvailable", size))):
            return None
        why = f"{have} of the {need} replicas that it needs are {word}"
    return "; ".join([why, *dict.fromkeys(workloads.errors(thing))])


def why_unmet(thing: Object, condition: str) -> str | None:
    """`condition` is `TYPE[=STATUS]`, in any case, as for kubectl."""
    kind, _, wanted = condition.lower().partition("=")
    for each in thing.get("status", {}).get("conditions") or ():
        if each["type"].lower() == kind:
            generation = thing["metadata"].get("generation", 0)
            if (each.get("observedGeneration") or generation) < generation:
                return f"{each['type']} is not yet about generation {generation}"
            if each["status"].lower() == (wanted or "true"):
                return None
            return ": ".join(filter(None, (f"{each['type']} is {each['status']}", each.get("message"))))
    if kind == "available" and wanted in ("", "true") and thing["kind"] == kinds.SET.kind:
        return why_unavailable(thing)
    return "it has no such condition"


def why_unavailable(pcs: Object) -> str | None:
    """A verdict on an earlier generation does not count."""
    if workloads.terminating(pcs):
        return "it is being deleted"
    if workloads.is_suspended(pcs):
        return why_suspended(pcs)
    generation = pcs["metadata"]["generation"]
    available = workloads.condition(pcs, "Available")
    judged = available.get("observedGeneration", pcs.get("status", {}).get("observedGeneration"))
    errors = workloads.errors(pcs)
    if not available and judged == generation:
        # The Go operator writes no such condition.
        have, want = pcs["status"].get("availableReplicas", 0), pcs["spec"].get("replicas", 0)
        if have >= want:
            return None
        verdict = f"{have} of {want} replicas are available"
    elif judged != generation:
        remedy = "" if errors else "; check that it is running"
        verdict = f"the operator has not reported on generation {generation}{remedy}"
    elif available["status"] == "True":
        return None
    else:
        verdict = available.get("message") or available.get("reason") or "its Available condition is not True"
    return "; ".join([verdict, *(error for error in dict.fromkeys(errors) if error not in verdict)])


def why_suspended(pcs: Object) -> str:
    return f"it is suspended until `grove resume -n {pcs['metadata']['namespace']} {name_of(pcs)}`"


def why_unready(workload: Workload) -> str | None:
    """The set must also have all its pods ready, those beyond the minimums too."""
    return why_unavailable(workload.pcs) or why_short(workload)


def why_short(workload: Workload) -> str | None:
    members = Counter(label(clique, labels.GROUP) for clique in workload.cliques)
    for group in workload.groups:
        if members[name_of(group)] < group["spec"]["replicas"] * len(group["spec"]["cliqueNames"]):
            return f"group {name_of(group)} lacks some of its cliques"
    held = shares(workload.cliques, workload.gangs, workload.pods)
    have, want = Counter[str](), {name_of(clique): clique["spec"]["replicas"] for clique in workload.cliques}
    for share in (share for share in held if workload.gang in ("", share.gang)):
        have[name_of(share.clique)] += pods.ready(share.pods)
        if workload.gang:
            want[name_of(share.clique)] = share.size
    for name, size in want.items():
        if have[name] < size:
            return f"clique {name} has {have[name]} of {size} pods ready"
    return None
