"""A failed rank, for which `recovery.policy` is about to recreate its group replica."""

import time
from datetime import datetime

from grove_api import kinds, labels
from grove_operator.model.times import RECREATE_BACKOFF
from grove_operator.plan.policies.recreate_replica import LIMIT_REACHED
from grovectl import output
from grovectl.commands.why.case import Case
from grovectl.commands.why.causes.errors import BRAKES
from grovectl.commands.why.causes.termination import takes_along
from grovectl.commands.why.findings import Cause, Findings, Lead, Reason
from grovectl.commands.why.things import Thing


def find(case: Case, thing: Thing) -> Findings:
    if (failure := thing.status.get("rankFailure")) and LIMIT_REACHED not in thing.error_codes:
        name, index = thing.label(labels.GROUP), thing.label(labels.GROUP_REPLICA_INDEX)
        when = _when(case, case.named(kinds.GROUP, name), index)
        message = f"a rank has failed, so replica {index} of pcsg/{name} is recreated {when}: {failure}"
        remedy = (
            f"read `grove logs -n {case.namespace} {thing}` before then; recovery.limit keeps failed pods"
        )
        yield Cause(Reason.RANK_FAILURE, message, remedy, "")
    if thing == case.subject and thing.resource in (kinds.CLIQUE, kinds.POD):
        for other in case.all(kinds.CLIQUE):
            if other != thing and other.status.get("rankFailure") and takes_along(other, thing):
                yield Lead(other, "shares its replica with")


def _when(case: Case, group: Thing | None, index: str) -> str:
    past = (group.status.get("recoveries") or {}).get(index) if group else None
    if (
        past
        and case.pcs
        and past["podCliqueSetGenerationHash"] == case.pcs.status.get("currentGenerationHash")
    ):
        pause = RECREATE_BACKOFF.delay(past["count"])
        if (left := datetime.fromisoformat(past["lastRecreatedAt"]).timestamp() + pause - time.time()) >= 1:
            return f"in {output.span(left)}, backing off after {output.count(past['count'], 'recreation')}"
    return "once the brakes allow it" if group and group.error_codes & BRAKES.keys() else "now"
