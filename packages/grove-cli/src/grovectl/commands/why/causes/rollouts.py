"""An update that has stalled, is paused, or is still running."""

from grove_api import kinds, labels
from grovectl import steps, workloads
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Lead, Reason
from grovectl.commands.why.things import Thing
from grovectl.gangs import epoch_of


def find(case: Case, thing: Thing) -> Findings:
    # A set or a group speaks for its parts, so only the object in question is asked.
    if thing != case.subject:
        return
    condition, progress = thing.condition("UpdateInProgress"), thing.status.get("updateProgress") or {}
    if condition:
        is_open = condition["status"] != "False"
    else:
        is_open = "updateStartedAt" in progress and "updateEndedAt" not in progress
    if not is_open:
        return
    words = steps.words(thing.body) or f"it began at {progress.get('updateStartedAt')}"
    # What holds a Coherent step may be in another clique or group.
    in_flight = steps.in_flight(case.pcs.body) if case.pcs else []
    for gang in case.all(kinds.GANG) if in_flight else ():
        replica = gang.label(labels.SET_REPLICA_INDEX)
        if (replica, epoch_of(gang.name)) in in_flight and thing.label(labels.SET_REPLICA_INDEX) in (
            "",
            replica,
        ):
            yield Lead(gang, "has a step that waits for")
    which = f"-n {case.namespace} {thing.set_name}"
    is_paused = case.pcs and workloads.is_paused(case.pcs.body)
    if any(
        each.condition("UpdateInProgress").get("reason") == "Halted" for each in (thing, *case.owners(thing))
    ):
        message = "the rollout is halted, like every other in the cluster"
        yield Cause(Reason.ROLLOUT_HALTED, message, "have an administrator turn brakes.halt off")
        if not is_paused:
            return
    if is_paused:
        yield Cause(Reason.PAUSED, "the rollout is paused", f"run `grove rollout resume {which}`")
    elif condition.get("reason") == "ProgressDeadlineExceeded":
        remedy = f"correct the template, or run `grove rollout undo {which}`"
        yield Cause(Reason.STALLED, f"the rollout has stalled: {words}", remedy)
    else:
        remedy = f"follow it with `grove tree --watch {which}`"
        yield Cause(Reason.UPDATING, f"a rollout is under way: {words}", remedy)
