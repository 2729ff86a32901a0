"""A gang does not fit, by the arithmetic of gang admission and on any back end; or it has to take its turn."""

import re

from grove_api import labels
from grove_operator.dryrun import check_fit
from grove_operator.scheduling.fit_errors import Shortfall
from grovectl.commands.why.case import Case
from grovectl.commands.why.causes import gates
from grovectl.commands.why.findings import Cause, Findings, Reason
from grovectl.commands.why.things import Thing, awaits_node

_BY_KIND = {"ROOM": Reason.NO_ROOM, "NO_DOMAIN": Reason.NO_DOMAIN, "NO_NODE": Reason.NO_NODE}
_BY_CONDITION = {
    "InsufficientRoom": (Reason.NO_ROOM, "free or add nodes, or ask for less"),
    "WaitingInLine": (Reason.IN_LINE, "wait for the older gang, or give this set a higher priority"),
    "RetryBackOff": (
        Reason.BACK_OFF,
        "wait; if it repeats, read the gang's events for what refuses its pods",
    ),
    "Released": (Reason.PENDING, "wait; if it lasts, check that kube-scheduler runs"),
}


def find(case: Case, thing: Thing) -> Findings:
    if not awaits_node(thing) or gates.awaited_base(case, thing):
        return
    name = thing.label(labels.POD_GANG)
    if shortfall := case.once(_shortfalls).get(name):
        message = f"gang {name} does not fit: {shortfall.message}"
        yield Cause(_BY_KIND[shortfall.kind.name], message, shortfall.remedy, shortfall.message)
        return
    scheduled = gang.condition("Scheduled") if (gang := case.gang_of(thing)) else {}
    if scheduled.get("status") != "False" or scheduled.get("reason") not in _BY_CONDITION:
        return
    reason, remedy = _BY_CONDITION[scheduled["reason"]]
    # Once kube-scheduler has refused a released pod, its words say more.
    if reason is not Reason.PENDING or thing.condition("PodScheduled").get("reason") != "Unschedulable":
        words = scheduled.get("message", "")
        likeness = re.sub(r"\d+", "", words) if reason is Reason.BACK_OFF else words
        yield Cause(reason, f"gang {name} is not placed yet: {words}", remedy, likeness)


def _shortfalls(case: Case) -> dict[str, Shortfall]:
    if case.subject.set_name:
        with case.reader.checking("whether there is room"):
            return check_fit(case.reader.fetch, case.namespace, case.subject.set_name)
    return {}
