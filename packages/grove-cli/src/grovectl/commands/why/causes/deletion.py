"""The object in question is on its way out."""

from grovectl import workloads
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Reason
from grovectl.commands.why.things import Thing


def find(case: Case, thing: Thing) -> Findings:
    # Parts come and go in every update, and what lacks one says so itself.
    if thing != case.subject or not workloads.terminating(thing.body):
        return
    if finalizers := ", ".join(thing.body["metadata"].get("finalizers") or ()):
        message = f"it is being deleted, and is held by the finalizers {finalizers}"
        yield Cause(Reason.TERMINATING, message, "wait; if it lasts, check the controllers that own them")
    else:
        yield Cause(Reason.TERMINATING, "it is being deleted", "wait; if it lasts, check its node")
