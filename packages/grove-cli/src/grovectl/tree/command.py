"""The flags of `grove tree`."""

from typing import Annotated

import typer

from grovectl.options import (
    AllNamespaces,
    Answer,
    Context,
    Format,
    Kubeconfig,
    Namespace,
    Selector,
    WatchTimeout,
)


def tree(
    objects: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[[KIND/]NAME]", help="A set, or a part of one. Default: all in the namespace."
        ),
    ] = None,
    expand: Annotated[bool, typer.Option("--all", help="Show every row, however many.")] = False,
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Keep the tree up to date.")] = False,
    until_ready: Annotated[
        bool, typer.Option("--until-ready", help="Watch, and stop once every pod is ready.")
    ] = False,
    timeout: WatchTimeout = None,
    form: Answer = Format.TEXT,
    selector: Selector = None,
    everywhere: AllNamespaces = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Show sets with their gangs, groups, cliques and pods."""
    if (watch or until_ready) and form is not Format.TEXT:
        raise typer.BadParameter(
            "a watch is drawn as text: for data, use `grove get --watch`", param_hint="-o"
        )

    from grove_api import kinds
    from grovectl import names, selection, target
    from grovectl.tree import showing
    from grovectl.tree.scope import Scope

    wanted = names.one(objects) if objects else names.Reference(kinds.SET)
    client = target.connect(kubeconfig, context)
    (query,) = selection.queries(
        client, [wanted], namespace=namespace, everywhere=everywhere, selector=selector
    )
    scope = Scope(client, query)
    if watch or until_ready:
        showing.watch(scope, expand=expand, until_ready=until_ready, timeout=timeout)
    else:
        showing.show(scope, form, expand=expand)
