"""A pod whose waiter holds it until other cliques are ready."""

from grove_api import kinds, labels
from grove_api.names import WAITER
from grovectl import pods
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Lead, Reason
from grovectl.commands.why.things import Thing, is_bound, is_ready
from grovectl.workloads import name_of


def find(case: Case, thing: Thing) -> Findings:
    if thing.resource is not kinds.POD or not is_bound(thing):
        return
    statuses = thing.status.get("initContainerStatuses", ())
    if not any(each["name"] == WAITER and "running" in each.get("state", {}) for each in statuses):
        return
    ready = case.once(_ready_pods)
    # The waiter counts only the pods of its own gang.
    divided = {name_of(s.clique): s for s in case.shares(thing.label(labels.POD_GANG)) if not s.is_whole}
    for name, needed in pods.awaited(thing.body):
        share, clique = divided.get(name), case.named(kinds.CLIQUE, name)
        have = sum(map(is_ready, case.pods_of(share))) if share else ready.get(name, 0)
        if have < needed:
            message = f"waiting for the clique {name} to start: {have} of {needed} pods are ready"
            yield Cause(Reason.START_ORDER, message, "none of its own: it starts after that clique", "")
            for part in case.parts_of_share(share) if share else [clique] if clique else []:
                yield Lead(part, "starts after")


def _ready_pods(case: Case) -> dict[str, int]:
    return {clique.name: case.pods_ready(clique) for clique in case.all(kinds.CLIQUE)}
