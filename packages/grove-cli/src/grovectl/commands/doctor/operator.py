"""Checks of the operator itself: its Deployment and its leader."""

import time
from collections.abc import Iterator
from datetime import datetime

from grove_api import OperatorConfiguration, kinds
from grove_api.durations import parse_duration
from grovectl.commands.doctor.context import CheckContext, Finding
from grovectl.objects import Object, namespaced_name

_MAX_SECONDS_BETWEEN_READS = 10


def check_operator(ctx: CheckContext) -> Iterator[Finding]:
    if ctx.sandbox:
        if ctx.sandbox.is_running("operator"):
            yield Finding("ok", "the sandbox's operator is running")
        else:
            yield Finding("failed", "the sandbox's operator is not running", ctx.logs("operator"))
    elif ctx.deployment:
        yield _deployment_finding(ctx, ctx.deployment)
    else:
        yield Finding(
            "failed", "there is no Deployment grove-operator", "run `grove install`, or correct --namespace"
        )
    # Reading the configuration checks it: a fault is raised, and becomes a finding.
    _ = ctx.config


def _deployment_finding(ctx: CheckContext, deployment: Object) -> Finding:
    wanted, status = deployment["spec"]["replicas"], deployment.get("status", {})
    ready, updated = status.get("readyReplicas", 0), status.get("updatedReplicas", 0)
    image = deployment["spec"]["template"]["spec"]["containers"][0]["image"]
    which = f"the Go operator, {image}" if ctx.runs_go else image
    text = f"Deployment {namespaced_name(deployment)} ({which}) has {ready} of {wanted} replicas ready"
    remedy = f"see `kubectl describe pods -n {ctx.namespace} -l app.kubernetes.io/name=grove-operator`"
    if not wanted:
        return Finding(
            "failed",
            text,
            f"run `kubectl scale -n {ctx.namespace} deployment/grove-operator --replicas=1`",
        )
    if not ready:
        return Finding("failed", text, remedy)
    if status.get("replicas", 0) > updated:
        return Finding("warning", f"{text}, but pods of its previous version still run", remedy)
    return Finding("warning", text, remedy) if ready < wanted else Finding("ok", text)


def check_leader(ctx: CheckContext) -> Iterator[Finding]:
    config = ctx.config_if_readable
    election = (config or OperatorConfiguration()).leader_election
    if config and not election.enabled:
        replicas = ctx.deployment["spec"]["replicas"] if ctx.deployment else 1
        if replicas > 1:
            remedy = "run `grove upgrade --set config.leaderElection.enabled=true`"
            yield Finding("failed", f"election is off, so all {replicas} replicas write at once", remedy)
        else:
            yield Finding("ok", "election is off, and one replica needs none")
        return
    # The Go operator ignores resourceNamespace.
    namespace = (not ctx.runs_go and election.resource_namespace) or ctx.namespace
    name = f"the Lease {namespace}/{election.resource_name}"

    def read() -> Object:
        return (ctx.cluster.get(kinds.LEASE, election.resource_name, namespace) or {}).get("spec") or {}

    lease = read()
    if not lease.get("holderIdentity"):
        running = ctx.deployment or ctx.sandbox
        yield Finding("failed", f"nobody holds {name}", ctx.logs("operator") if running else ctx.reinstall)
        return
    if _looks_expired(lease):
        # The leader's clock may differ from ours, so only a Lease that stands still has been given up.
        time.sleep(min(2 * parse_duration(election.retry_period), _MAX_SECONDS_BETWEEN_READS))
        if read() == lease:
            text = f"{lease['holderIdentity']} has not renewed {name} since {lease.get('renewTime', 'taking it')}"
            yield Finding("failed", text, ctx.logs("operator"))
            return
    yield Finding("ok", f"{lease['holderIdentity']} holds {name}")


def _looks_expired(lease: Object) -> bool:
    renewed = datetime.fromisoformat(lease["renewTime"]).timestamp() if lease.get("renewTime") else 0
    return bool(abs(time.time() - renewed) > lease.get("leaseDurationSeconds", 0))
