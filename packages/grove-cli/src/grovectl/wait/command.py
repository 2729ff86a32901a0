"""The flags of `grove wait`."""

from typing import Annotated

import typer

from grovectl.flags import Context, Kubeconfig, Namespace, seconds


def wait(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A PodCliqueSet.")],
    timeout: Annotated[
        float, typer.Option(parser=seconds, metavar="DURATION", help="When to give up. 0 checks once.")
    ] = "5m",  # type: ignore[assignment]  # Typer passes the default through the parser.
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Wait until a PodCliqueSet is available."""
    from grovectl import target
    from grovectl.wait.availability import wait_available

    client = target.connect(kubeconfig, context)
    wait_available(client, namespace or client.namespace, name, timeout=timeout)
