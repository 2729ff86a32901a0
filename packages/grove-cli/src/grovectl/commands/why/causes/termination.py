"""The countdown to gang termination."""

import time
from datetime import datetime

from grove_api import kinds, labels
from grove_api.durations import parse_duration
from grovectl import output
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Lead, Reason
from grovectl.commands.why.things import Thing, is_bound


def find(case: Case, thing: Thing) -> Findings:
    if (due := _due(case, thing)) is not None:
        left = due - time.time()
        when = f"in {output.span(left)}" if left >= 1 else "now"
        message = f"{thing} is below minAvailable, so gang termination is due {when}"
        remedy = (
            "mend its pods before then, or let Grove recreate the replica; terminationDelay sets the time"
        )
        yield Cause(Reason.COUNTDOWN, message, remedy, "")
    if thing == case.subject and thing.resource is not kinds.SET:
        # Healthy itself, it would still go with the rest.
        own = case.parts(thing) if thing.resource is kinds.GANG else [thing]
        for other in (*case.all(kinds.GROUP), *case.all(kinds.CLIQUE)):
            if _due(case, other) is not None and any(takes_along(other, each) for each in own):
                yield Lead(other, "would be terminated with")


def takes_along(failing: Thing, thing: Thing) -> bool:
    """A member clique takes its group replica with it, and any other clique or a group the set replica."""
    unit = [labels.SET_REPLICA_INDEX]
    if failing.resource is kinds.CLIQUE and failing.label(labels.GROUP):
        unit += [labels.GROUP, labels.GROUP_REPLICA_INDEX]
    return all(failing.label(key) == thing.label(key) for key in unit)


def _due(case: Case, thing: Thing) -> float | None:
    if due := thing.status.get("terminationDueAt"):
        return datetime.fromisoformat(due).timestamp()
    # The Go operator publishes no deadline: it counts from the start of the breach.
    breach = thing.condition("MinAvailableBreached")
    if not case.pcs or not case.has_go_status or breach.get("status") != "True":
        return None
    cliques = [thing] if thing.resource is kinds.CLIQUE else case.parts(thing)
    if not any(is_bound(pod) for clique in cliques for pod in case.parts(clique)):
        return None
    delay = parse_duration(case.pcs.spec["template"].get("terminationDelay") or "4h")
    return datetime.fromisoformat(breach["lastTransitionTime"]).timestamp() + delay
