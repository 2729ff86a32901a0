"""The flags of `grove tree`."""

from typing import Annotated

import typer

from grovectl.flags import Context, Kubeconfig, Namespace, seconds


def tree(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A PodCliqueSet. Default: all in the namespace.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Keep the tree up to date.")] = False,
    until_ready: Annotated[
        bool, typer.Option("--until-ready", help="Watch, and stop once every pod is ready.")
    ] = False,
    timeout: Annotated[
        float | None,
        typer.Option(parser=seconds, metavar="DURATION", help="When to stop watching. Default: never."),
    ] = None,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Show sets with their gangs, groups, cliques and pods."""
    from grovectl import target
    from grovectl.tree.drawing import show, watch_tree

    client = target.connect(kubeconfig, context)
    namespace = namespace or client.namespace
    if watch or until_ready:
        watch_tree(client, namespace, name, until_ready=until_ready, timeout=timeout)
    else:
        show(client, namespace, name)
