"""Which checks run, and in what order."""

from pathlib import Path

from grove_api import kinds
from grovectl import installation, output, target
from grovectl.commands.doctor import admission, control, surroundings, takeover
from grovectl.commands.doctor.findings import report
from grovectl.commands.doctor.patient import Patient


def examine(
    kubeconfig: Path | None,
    context: str | None,
    *,
    namespace: str | None,
    config: Path | None,
    for_takeover: bool,
) -> bool:
    """Print every finding, and say whether none is a failure."""
    client = target.connect(kubeconfig, context)
    patient = Patient(client, installation.sandbox_behind(client, kubeconfig), namespace, config)
    # A cluster that does not answer is one error, not one for each check.
    version = client.request("GET", "/version").get("gitVersion")
    output.note(f"Checking {client.server} (Kubernetes {version})")
    if for_takeover:
        checks = [
            ("workloads", takeover.check_workloads(patient)),
            ("CRDs", takeover.check_installer(patient)),
            ("leftovers", takeover.check_webhooks(patient)),
        ]
    else:
        checks = [
            ("operator", control.check_operator(patient)),
            ("CRDs", control.check_crds(patient)),
            ("leader", control.check_leader(patient)),
            ("webhooks", admission.check_registration(patient)),
            ("webhooks", admission.check_reachable(patient, kinds.SET)),
            ("webhooks", admission.check_reachable(patient, kinds.TOPOLOGY_BINDING)),
            ("certificates", admission.check_certificates(patient)),
            ("schedulers", surroundings.check_schedulers(patient)),
            ("metrics", surroundings.check_metrics(patient)),
        ]
    checks.append(("topology", surroundings.check_topologies(patient)))
    passed = [report(subject, findings) for subject, findings in checks]
    return all(passed)
