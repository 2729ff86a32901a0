"""The flags of `grove install`, `upgrade` and `uninstall`."""

from typing import Annotated

import typer

from grovectl.flags import Context, DryRun, Kubeconfig, OwnNamespace, seconds

ValueFiles = Annotated[
    list[str] | None,
    typer.Option("--values", "-f", metavar="FILE", help="The chart's values, or - for stdin. Repeatable."),
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="As for Helm. Repeatable.")
]
HelmWait = Annotated[bool, typer.Option("--wait/--no-wait", help="Return only once it has taken effect.")]
HelmTimeout = Annotated[float, typer.Option(parser=seconds, metavar="DURATION", help="When to give up.")]


def deploy(
    invocation: typer.Context,
    files: ValueFiles = None,
    settings: Settings = None,
    dry_run: DryRun = False,
    wait: HelmWait = True,
    timeout: HelmTimeout = "5m",  # type: ignore[assignment]
    namespace: OwnNamespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    from grovectl.release import commands

    run = commands.install if invocation.info_name == "install" else commands.upgrade
    run(commands.Options(kubeconfig, context, namespace, dry_run, wait, timeout, files or (), settings or ()))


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
