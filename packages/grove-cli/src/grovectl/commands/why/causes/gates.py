"""What holds a pod back from the scheduler: someone else's gate, an anchor gang, or pods that it replaces."""

from collections import defaultdict
from collections.abc import Iterator

from grove_api import kinds, labels
from grove_operator.plan.layout.gang_assignment import ANCHOR, BASE, SCALED
from grovectl import workloads
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Lead, Reason
from grovectl.commands.why.things import Thing, awaits_node, gates_of, is_bound, minimum_of
from grovectl.gangs import Share, epoch_of
from grovectl.workloads import Object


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
    if labels.SCHEDULING_GATE not in gates_of(pod):
        return ""
    group = case.named(kinds.GROUP, pod.label(labels.GROUP))
    spares = map(str, group.status.get("spareReplicaIndices") or ()) if group else ()
    if pod.label(labels.GROUP_REPLICA_INDEX) in spares:
        return ""
    base, replica = pod.label(labels.BASE_POD_GANG), pod.label(labels.SET_REPLICA_INDEX)
    epoch = epoch_of(pod.label(labels.POD_GANG)) or (str(SCALED) if base else "")
    awaited = case.once(_dependencies).get((replica, epoch), [base]) if epoch else []
    return next((name for name in awaited if name and name not in case.once(_placed_gangs)), "")


def _dependencies(case: Case) -> dict[tuple[str, str], list[str]]:
    """By set replica and epoch, the gangs that have to be scheduled first."""
    maps: list[Object] = []
    if any(epoch_of(pod.label(labels.POD_GANG)) for pod in case.all(kinds.POD)):
        with case.reader.checking("which gangs wait for which"):
            selector = labels.selector(case.subject.set_name)
            maps = case.reader.fetch(kinds.GANG_MAP, case.namespace, selector) or []
    named = defaultdict(list)
    for gang in case.all(kinds.GANG):
        named[gang.label(labels.SET_REPLICA_INDEX), epoch_of(gang.name)].append(gang.name)
    found = {}
    for gang_map in maps:
        index, base = str(gang_map["spec"]["podCliqueSetReplicaIndex"]), workloads.name_of(gang_map)
        entries = gang_map["spec"].get("entries") or ()
        # An anchor is awaited before its PodGang is made, and not after its entry has gone.
        for epoch in (entry["epoch"] for entry in entries if entry["role"] == ANCHOR):
            named[index, epoch] = [base if epoch == str(BASE) else f"{base}-{epoch}"]
        for entry in entries:
            found[index, entry["epoch"]] = [n for e in entry.get("dependsOn") or () for n in named[index, e]]
    return found


def _placed_gangs(case: Case) -> set[str]:
    def is_placed(share: Share) -> bool:
        needed = min(share.size, minimum_of(Thing.of(kinds.CLIQUE, share.clique)))
        return sum(map(is_bound, case.pods_of(share))) >= needed

    gangs = case.all(kinds.GANG)
    return {gang.name for gang in gangs if all(map(is_placed, case.shares(gang.name)))}


def _predecessors(case: Case) -> dict[str, Thing]:
    """By PodClique, a pod of an earlier one of its name."""
    return {clique.name: pod for clique in case.all(kinds.CLIQUE) for pod in _left_over(case, clique)}


def _left_over(case: Case, clique: Thing) -> Iterator[Thing]:
    return (pod for pod in case.parts(clique) if not workloads.owned_by(clique.body, [pod.body]))
