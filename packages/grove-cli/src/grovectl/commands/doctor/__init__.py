"""`grove doctor`: which checks run, in what order, and how their findings are printed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grove_api import ApiError, ConfigurationError, ForbiddenError, UnreachableError, UnreadableError, kinds
from grovectl import output
from grovectl.cluster import connect
from grovectl.options import Context, Kubeconfig, OperatorNamespace

if TYPE_CHECKING:
    from grovectl.commands.doctor.context import Finding


def doctor(
    for_takeover: Annotated[
        bool, typer.Option("--takeover", help="List what replacing the running operator would change.")
    ] = False,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: the running operator's configuration.")
    ] = None,
    namespace: OperatorNamespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Check an installation, changing nothing. Exits 1 on a failure."""
    # These are slow to import, and `grove why` loads this package only for the operator's checks.
    from grovectl.commands.doctor import dependencies, operator, takeover, webhooks
    from grovectl.commands.doctor.context import CheckContext

    cluster = connect(kubeconfig, context)
    ctx = CheckContext(cluster, namespace, config)
    # A cluster that does not answer is one error, not one for each check.
    version = cluster.client.request("GET", "/version").get("gitVersion")
    output.note(f"Checking {cluster.server} (Kubernetes {version})")
    if for_takeover:
        checks = [
            ("workloads", takeover.check_workloads(ctx)),
            ("CRDs", takeover.check_installer(ctx)),
            ("leftovers", takeover.check_webhooks(ctx)),
        ]
    else:
        checks = [
            ("operator", operator.check_operator(ctx)),
            ("CRDs", dependencies.check_crds(ctx)),
            ("leader", operator.check_leader(ctx)),
            ("webhooks", webhooks.check_registration(ctx)),
            ("webhooks", webhooks.check_reachable(ctx, kinds.SET)),
            ("webhooks", webhooks.check_reachable(ctx, kinds.TOPOLOGY_BINDING)),
            ("certificates", webhooks.check_certificates(ctx)),
            ("schedulers", dependencies.check_schedulers(ctx)),
            ("metrics", dependencies.check_metrics(ctx)),
        ]
    checks.insert(0, ("Kubernetes", dependencies.check_kubernetes(version)))
    checks.append(("topology", dependencies.check_topologies(ctx)))
    passed = [report(subject, findings) for subject, findings in checks]
    if not all(passed):
        raise typer.Exit(1)


def report(subject: str, findings: Iterable[Finding]) -> bool:
    """Print a check's findings as it makes them, and return whether none is a failure."""
    passed = True
    for finding in _with_errors_as_findings(findings):
        print(f"{finding.level:9}{subject:14}{output.plain(finding.text)}", flush=True)
        if finding.remedy:
            print(f"{'':23}-> {output.plain(finding.remedy)}", flush=True)
        passed &= finding.level != "failed"
    return passed


def _with_errors_as_findings(findings: Iterable[Finding]) -> Iterator[Finding]:
    from grovectl.commands.doctor.context import Finding

    try:
        yield from findings
    except ForbiddenError as error:
        yield Finding("warning", f"not checked, for lack of permission: {error}", "ask for that permission")
    except ConfigurationError as error:
        yield Finding("failed", str(error), "correct the chart's `config` values, or pass --config FILE")
    except (ApiError, UnreachableError, UnreadableError) as error:
        yield Finding("failed", f"cannot be checked: {error}", "fix that, and run `grove doctor` again")
