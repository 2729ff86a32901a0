"""Whether an operator is running. A status outlives its writer, so this is checked however well the status looks."""

import time
from datetime import datetime

from grove_api import OperatorConfiguration, kinds
from grovectl import output
from grovectl.commands.doctor import context as doctor
from grovectl.commands.doctor.operator import check_leader, check_operator
from grovectl.commands.why.causes import Cause, Findings, Reason
from grovectl.commands.why.context import CheckContext, status_of
from grovectl.names import resource_of, short_title
from grovectl.objects import Object

_SECONDS_FOR_A_FIRST_STATUS = 60


def check_running(ctx: CheckContext, obj: Object) -> Findings:
    if obj is not ctx.subject or (resource_of(obj) is kinds.POD and not ctx.set_name):
        return
    if (finding := _ask_doctor(ctx) or _missing_status(ctx)) and finding.level == "failed":
        message = f"no operator is running, so nothing is repaired and statuses may be old: {finding.text}"
        yield Cause(Reason.NO_OPERATOR, message, finding.remedy)


def _ask_doctor(ctx: CheckContext) -> doctor.Finding | None:
    """Run the doctor's checks of the Deployment and the Lease. Returns None if the user may read neither."""
    installation = doctor.CheckContext(ctx.cluster)
    deployed = None
    with ctx.checking("the operator's Deployment"):
        deployed = next(check_operator(installation))
    if installation.sandbox:
        return deployed
    if deployed is None:
        installation.deployment = None
    # A leader is the better evidence either way: it may run outside the cluster, and a ready pod may not lead.
    leading = None
    with ctx.checking("the operator's Lease"):
        leading = _leader(installation)
    if leading and leading.level == "ok":
        return leading
    return deployed if deployed and deployed.level == "failed" else leading or deployed


def _leader(installation: doctor.CheckContext) -> doctor.Finding | None:
    config = installation.config_if_readable
    if config and not config.leader_election.enabled:
        return None
    # Without the configuration, a missing Lease may just mean that election is off.
    usual_name = OperatorConfiguration().leader_election.resource_name
    if not config and not installation.cluster.get(kinds.LEASE, usual_name, installation.namespace):
        return None
    return next(check_leader(installation))


def _missing_status(ctx: CheckContext) -> doctor.Finding | None:
    if not ctx.pcs or status_of(ctx.pcs):
        return None
    age = time.time() - datetime.fromisoformat(ctx.pcs["metadata"]["creationTimestamp"]).timestamp()
    if age <= _SECONDS_FOR_A_FIRST_STATUS:
        return None
    text = f"{short_title(ctx.pcs)} has no status after {output.span(age)}"
    return doctor.Finding("failed", text, "have an administrator run `grove doctor`")
