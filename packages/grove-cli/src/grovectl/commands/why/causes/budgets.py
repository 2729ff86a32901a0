"""A disruption budget that is spent, or that someone else's PodDisruptionBudget breaks."""

from collections import Counter

from grove_api import kinds, labels
from grovectl import workloads
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Reason
from grovectl.commands.why.things import Thing, is_ready, minimum_of
from grovectl.output import some
from grovectl.workloads import Object


def find(case: Case, thing: Thing) -> Findings:
    if not case.sees(kinds.POD) or not case.sees(kinds.CLIQUE):
        return
    # Whoever cannot evict a pod asks about that pod.
    for holder in (thing, *case.owners(thing)) if thing == case.subject else (thing,):
        if (most := _declared(case, holder)) is None:
            continue
        _warn_of_others(case, holder)
        if most == 0:
            case.warn(f"the disruption budget of {holder} is 0, so every eviction of its pods gets a 429")
        elif len(down := _down(case, holder)) >= most:
            message = (
                f"the disruption budget of {holder}, {most}, is spent by {some(down, 3)}: "
                "evictions that would take more get a 429, and updates wait"
            )
            remedy = "mend what is down, or raise disruptionBudget.maxUnavailable; a drain retries by itself"
            yield Cause(Reason.BUDGET_SPENT, message, remedy)


def _declared(case: Case, thing: Thing) -> int | None:
    """The `maxUnavailable` of a scaling group or a standalone clique."""
    if not case.pcs or thing.resource not in (kinds.GROUP, kinds.CLIQUE):
        return None
    name = thing.name.removeprefix(f"{case.pcs.name}-{thing.label(labels.SET_REPLICA_INDEX)}-")
    key = "podCliqueScalingGroups" if thing.resource is kinds.GROUP else "cliques"
    entry: Object = next((e for e in case.pcs.spec["template"].get(key) or () if e["name"] == name), {})
    most: int | None = (entry.get("disruptionBudget") or {}).get("maxUnavailable")
    return most


def _down(case: Case, holder: Thing) -> list[str]:
    size = holder.spec.get("replicas", 0)
    if holder.resource is kinds.CLIQUE:
        pods = case.parts(holder)
        short = max(0, size - sum(map(is_ready, pods)))
        return [*(str(pod) for pod in pods if not is_ready(pod)), *["a missing pod"] * short][:short]
    serving = Counter(
        member.label(labels.GROUP_REPLICA_INDEX)
        for member in case.parts(holder)
        if not workloads.terminating(member.body) and case.pods_ready(member) >= minimum_of(member)
    )
    whole = {index for index, members in serving.items() if members == len(holder.spec["cliqueNames"])}
    # A spare that serves stands in for one of them.
    short = max(0, size - len(whole))
    return [f"replica {index}" for index in range(size) if str(index) not in whole][:short]


def _warn_of_others(case: Case, holder: Thing) -> None:
    cliques = case.parts(holder) if holder.resource is kinds.GROUP else [holder]
    for other in case.once(_foreign_budgets):
        selector = other["spec"].get("selector")
        pods = (pod for clique in cliques for pod in case.parts(clique))
        if selector is not None and any(_selects(selector, pod) for pod in pods):
            case.warn(
                f"the PodDisruptionBudget {workloads.name_of(other)} also selects pods of {holder}, and Kubernetes "
                "answers the eviction of a pod under two budgets with a 500: delete it, or narrow its selector"
            )


def _foreign_budgets(case: Case) -> list[Object]:
    with case.reader.checking("the namespace's PodDisruptionBudgets"):
        found = case.reader.fetch(kinds.PDB, case.namespace) or []
        ours = workloads.owned_by(case.pcs.body, found) if case.pcs else []
        return [each for each in found if each not in ours]
    return []


def _selects(selector: Object, pod: Thing) -> bool:
    own = pod.body["metadata"].get("labels", {})
    return (selector.get("matchLabels") or {}).items() <= own.items() and all(
        (own.get(term["key"]) in term["values"] if term.get("values") else term["key"] in own)
        == (term["operator"] in ("In", "Exists"))
        for term in selector.get("matchExpressions") or ()
    )
