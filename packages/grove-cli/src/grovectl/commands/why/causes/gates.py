"""What holds a pod back from the scheduler: someone else's gate, an anchor gang, or pods that it replaces."""

import time
from collections.abc import Iterator

from grove_api import kinds, labels
from grove_operator.dryrun import Explainer
from grovectl import workloads
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Lead, Reason
from grovectl.commands.why.things import Thing, awaits_node, gates_of
from grovectl.gangs import epoch_of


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
        kind = "anchor" if epoch_of(base) else "base gang"
        message = f"a scaled gang waits until its {kind} {base} is scheduled"
        yield Cause(Reason.BASE_GANG, message, f"none of its own: it follows the {kind}", "")
        if gang := case.named(kinds.GANG, base):
            yield Lead(gang, f"waits for the {kind}")
        return
    if old := case.once(_predecessors).get(thing.label(labels.CLIQUE)):
        message = f"new pods wait until those that they replace, such as {old}, are gone"
        yield Cause(Reason.OLD_PODS, message, "wait for the end of their grace period", "")
    if gang := case.gang_of(thing):
        yield Lead(gang, "is released with")


def awaited_base(case: Case, pod: Thing) -> str:
    """The name of the base gang or anchor that the pod waits for, if it does."""
    blocker = case.once(_explainer).gate_blocker(pod.body)
    return blocker.name if blocker and blocker.reason == Reason.BASE_GANG.value else ""


def _explainer(case: Case) -> Explainer:
    kinds_read = (kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.POD)
    parts = {resource: [thing.body for thing in case.all(resource)] for resource in kinds_read}
    if any(epoch_of(pod.label(labels.POD_GANG)) for pod in case.all(kinds.POD)):
        with case.reader.checking("which gangs wait for which"):
            selector = labels.selector(case.subject.set_name)
            parts[kinds.GANG_MAP] = case.reader.fetch(kinds.GANG_MAP, case.namespace, selector) or []
    return Explainer(case.pcs.body if case.pcs else None, parts, time.time())


def _predecessors(case: Case) -> dict[str, Thing]:
    """By PodClique, a pod of an earlier one of its name."""
    return {clique.name: pod for clique in case.all(kinds.CLIQUE) for pod in _left_over(case, clique)}


def _left_over(case: Case, clique: Thing) -> Iterator[Thing]:
    return (pod for pod in case.parts(clique) if not workloads.owned_by(clique.body, [pod.body]))
