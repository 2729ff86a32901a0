"""Checks of the operator itself: its Deployment, its CRDs and its leader."""

import time
from collections.abc import Iterator
from datetime import datetime

from grove_api import OperatorConfiguration, crds, kinds
from grove_api.durations import parse_duration
from grove_api.kube.resource import APIResource
from grove_scheduler_api.crds import all_crds
from grovectl.commands.doctor.findings import Finding
from grovectl.commands.doctor.patient import Patient
from grovectl.installation import Object, get, title

LEASE = APIResource("coordination.k8s.io/v1", "Lease", "leases")
_LONGEST_SECOND_LOOK = 10


def check_operator(patient: Patient) -> Iterator[Finding]:
    if patient.sandbox:
        if patient.sandbox.is_running("operator"):
            yield Finding("ok", "the sandbox's operator is running")
        else:
            yield Finding("failed", "the sandbox's operator is not running", patient.logs("operator"))
    elif patient.deployment:
        yield _rollout(patient, patient.deployment)
    else:
        yield Finding(
            "failed", "there is no Deployment grove-operator", "run `grove install`, or correct --namespace"
        )
    # Reading it is the check: a fault is raised, and becomes a finding.
    _ = patient.config


def _rollout(patient: Patient, deployment: Object) -> Finding:
    wanted, status = deployment["spec"]["replicas"], deployment.get("status", {})
    ready, updated = status.get("readyReplicas", 0), status.get("updatedReplicas", 0)
    image = deployment["spec"]["template"]["spec"]["containers"][0]["image"]
    which = f"the Go operator, {image}" if patient.runs_go else image
    text = f"Deployment {title(deployment)} ({which}) has {ready} of {wanted} replicas ready"
    remedy = f"see `kubectl describe pods -n {patient.namespace} -l app.kubernetes.io/name=grove-operator`"
    if not wanted:
        return Finding(
            "failed",
            text,
            f"run `kubectl scale -n {patient.namespace} deployment/grove-operator --replicas=1`",
        )
    if not ready:
        return Finding("failed", text, remedy)
    if status.get("replicas", 0) > updated:
        return Finding("warning", f"{text}, but pods of its previous version still run", remedy)
    return Finding("warning", text, remedy) if ready < wanted else Finding("ok", text)


def check_crds(patient: Patient) -> Iterator[Finding]:
    live = [(crd, get(patient.client, kinds.CRD, crd["metadata"]["name"]) or {}) for crd in all_crds()]
    problems = [(problem, found) for crd, found in live if (problem := crds.why_outdated(crd, found))]
    if not problems:
        yield Finding("ok", f"all {len(live)} are current")
    elif all(crds.is_established(found) for _, found in problems) and patient.runs_go:
        text = f"{len(problems)} of {len(live)} are the Go operator's, and too old for this release"
        yield Finding("warning", text, "see `grove doctor --takeover`; `grove upgrade` replaces them")
    else:
        yield from (Finding("failed", problem, patient.reinstall) for problem, _ in problems)


def check_leader(patient: Patient) -> Iterator[Finding]:
    config = patient.config_if_readable
    election = (config or OperatorConfiguration()).leader_election
    if config and not election.enabled:
        replicas = patient.deployment["spec"]["replicas"] if patient.deployment else 1
        if replicas > 1:
            remedy = "run `grove upgrade --set config.leaderElection.enabled=true`"
            yield Finding("failed", f"election is off, so all {replicas} replicas write at once", remedy)
        else:
            yield Finding("ok", "election is off, and one replica needs none")
        return
    # The Go operator ignores the setting.
    namespace = (not patient.runs_go and election.resource_namespace) or patient.namespace
    name = f"the Lease {namespace}/{election.resource_name}"

    def read() -> Object:
        return (get(patient.client, LEASE, election.resource_name, namespace) or {}).get("spec") or {}

    lease = read()
    if not lease.get("holderIdentity"):
        running = patient.deployment or patient.sandbox
        yield Finding(
            "failed", f"nobody holds {name}", patient.logs("operator") if running else patient.reinstall
        )
        return
    if _looks_expired(lease):
        # The leader's clock may differ from ours, so only a Lease that stands still has been given up.
        time.sleep(min(2 * parse_duration(election.retry_period), _LONGEST_SECOND_LOOK))
        if read() == lease:
            text = f"{lease['holderIdentity']} has not renewed {name} since {lease.get('renewTime', 'taking it')}"
            yield Finding("failed", text, patient.logs("operator"))
            return
    yield Finding("ok", f"{lease['holderIdentity']} holds {name}")


def _looks_expired(lease: Object) -> bool:
    renewed = datetime.fromisoformat(lease["renewTime"]).timestamp() if lease.get("renewTime") else 0
    return bool(abs(time.time() - renewed) > lease.get("leaseDurationSeconds", 0))
