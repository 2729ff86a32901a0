"""The flags of `grove install`, `upgrade` and `uninstall`."""

from typing import Annotated

import typer

from grovectl.options import Context, DryRun, Kubeconfig, OwnNamespace, seconds

ValueFiles = Annotated[
    list[str] | None,
    typer.Option("--values", "-f", metavar="FILE", help="The chart's values, or - for stdin. Repeatable."),
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="As for Helm. Repeatable.")
]
HelmWait = Annotated[bool, typer.Option("--wait/--no-wait", help="Return only once it has taken effect.")]
HelmTimeout = Annotated[float, typer.Option(parser=seconds, metavar="DURATION", help="When to give up.")]


def install(
    files: ValueFiles = None,
    settings: Settings = None,
    dry_run: DryRun = False,
    wait: HelmWait = True,
    timeout: HelmTimeout = "5m",  # type: ignore[assignment]
    namespace: OwnNamespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Install the CRDs and Grove's Helm chart."""
    from grovectl.release import commands

    commands.install(
        commands.Options(kubeconfig, context, namespace, dry_run, wait, timeout, files or (), settings or ())
    )


def upgrade(
    files: ValueFiles = None,
    settings: Settings = None,
    dry_run: DryRun = False,
    wait: HelmWait = True,
    timeout: HelmTimeout = "5m",  # type: ignore[assignment]
    namespace: OwnNamespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Upgrade Grove, or replace the Go operator. The release keeps its values."""
    from grovectl.release import commands

    commands.upgrade(
        commands.Options(kubeconfig, context, namespace, dry_run, wait, timeout, files or (), settings or ())
    )


def uninstall(
    dry_run: DryRun = False,
    wait: HelmWait = True,
    timeout: HelmTimeout = "5m",  # type: ignore[assignment]
    namespace: OwnNamespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Remove Grove's Helm release. CRDs and workloads stay."""
    from grovectl.release import commands

    commands.uninstall(commands.Options(kubeconfig, context, namespace, dry_run, wait, timeout))
