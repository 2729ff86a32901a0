"""What holds a pod back from the scheduler: someone else's gate, the base gang, or pods that it replaces."""

from collections.abc import Iterator

from grove_api import labels
from grove_operator.plan import kinds
from grovectl import workloads
from grovectl.why.case import Case
from grovectl.why.findings import Cause, Findings, Lead, Reason
from grovectl.why.things import Thing, awaits_node, gates_of, is_bound, minimum_of


def find(case: Case, thing: Thing) -> Findings:
    if not awaits_node(thing):
        return
    gates = gates_of(thing)
    for gate in gates:
        if gate != labels.SCHEDULING_GATE:
            remedy = (
                "have the controller that owns it lift it, or take it out of the template's schedulingGates"
            )
            yield Cause(
                Reason.FOREIGN_GATE, f"the scheduling gate {gate}, which is not Grove's, is set", remedy
            )
    if labels.SCHEDULING_GATE not in gates:
        return
    if base := awaited_base(case, thing):
        message = f"a scaled gang waits until its base gang {base} is scheduled"
        yield Cause(Reason.BASE_GANG, message, "none of its own: it follows the base gang", "")
        if gang := case.named(kinds.GANG, base):
            yield Lead(gang, "waits for the base gang")
        return
    if old := case.once(_predecessors).get(thing.label(labels.CLIQUE)):
        message = f"new pods wait until those that they replace, such as {old}, are gone"
        yield Cause(Reason.OLD_PODS, message, "wait for the end of their grace period", "")
    if gang := case.gang_of(thing):
        yield Lead(gang, "is released with")


def awaited_base(case: Case, pod: Thing) -> str:
    """The name of the base gang that the pod waits for, if it does."""
    base = pod.label(labels.BASE_POD_GANG)
    if not base or labels.SCHEDULING_GATE not in gates_of(pod) or base in case.once(_placed_gangs):
        return ""
    group = case.named(kinds.GROUP, pod.label(labels.GROUP))
    spares = map(str, group.status.get("spareReplicaIndices") or ()) if group else ()
    return "" if pod.label(labels.GROUP_REPLICA_INDEX) in spares else base


def _placed_gangs(case: Case) -> set[str]:
    def is_placed(clique: Thing) -> bool:
        return sum(map(is_bound, case.parts(clique))) >= minimum_of(clique)

    return {gang.name for gang in case.all(kinds.GANG) if all(map(is_placed, case.parts(gang)))}


def _predecessors(case: Case) -> dict[str, Thing]:
    """By PodClique, a pod of an earlier one of its name."""
    return {clique.name: pod for clique in case.all(kinds.CLIQUE) for pod in _left_over(case, clique)}


def _left_over(case: Case, clique: Thing) -> Iterator[Thing]:
    return (pod for pod in case.parts(clique) if not workloads.owned_by(clique.body, [pod.body]))
