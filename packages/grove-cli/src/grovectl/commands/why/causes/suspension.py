"""The set is suspended."""

from grovectl import workloads
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Reason
from grovectl.commands.why.things import Thing


def find(case: Case, thing: Thing) -> Findings:
    if thing == case.subject and case.pcs and not workloads.terminating(case.pcs.body):
        remedy = f"run `grove resume -n {case.namespace} {case.pcs.name}`"
        yield Cause(Reason.SUSPENDED, f"{case.pcs} is suspended, so it is to have no pods", remedy)
