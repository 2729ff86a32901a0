"""No operator is running. A status outlives its writer, so this is checked however well it looks."""

import time
from datetime import datetime

from grove_api import OperatorConfiguration, kinds
from grovectl import output
from grovectl.commands.doctor import operator as control
from grovectl.commands.doctor.context import CheckContext, Finding
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Reason
from grovectl.commands.why.things import Thing

_PATIENCE = 60


def find(case: Case, thing: Thing) -> Findings:
    if thing != case.subject or (thing.resource is kinds.POD and not thing.set_name):
        return
    if (finding := _ask(case) or _silence(case)) and finding.level == "failed":
        message = f"no operator is running, so nothing is repaired and statuses may be old: {finding.text}"
        yield Cause(Reason.NO_OPERATOR, message, finding.remedy)


def _ask(case: Case) -> Finding | None:
    """None if the user may not find out."""
    patient = CheckContext(case.cluster)
    deployed = None
    with case.reader.checking("the operator's Deployment"):
        deployed = next(control.check_operator(patient))
    if patient.sandbox:
        return deployed
    if deployed is None:
        patient.deployment = None
    # A leader is the better evidence either way: it may run outside the cluster, and a ready pod may not lead.
    leading = None
    with case.reader.checking("the operator's Lease"):
        leading = _leader(patient)
    if leading and leading.level == "ok":
        return leading
    return deployed if deployed and deployed.level == "failed" else leading or deployed


def _leader(patient: CheckContext) -> Finding | None:
    config = patient.config_if_readable
    election = (config or OperatorConfiguration()).leader_election
    namespace = (not patient.runs_go and election.resource_namespace) or patient.namespace
    if config and not election.enabled:
        return None
    # Without the configuration, a missing Lease may just mean that election is off.
    if not config and not patient.cluster.get(control.LEASE, election.resource_name, namespace):
        return None
    return next(control.check_leader(patient))


def _silence(case: Case) -> Finding | None:
    if not case.pcs or case.pcs.status:
        return None
    age = time.time() - datetime.fromisoformat(case.pcs.body["metadata"]["creationTimestamp"]).timestamp()
    text = f"{case.pcs} has no status after {output.span(age)}"
    return Finding("failed", text, "have an administrator run `grove doctor`") if age > _PATIENCE else None
