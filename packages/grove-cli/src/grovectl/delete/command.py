"""The flags of `grove delete`."""

from typing import Annotated

import typer

from grovectl.errors import CommandError
from grovectl.options import (
    AllNamespaces,
    Context,
    DryRun,
    Every,
    Kubeconfig,
    Namespace,
    refuse_empty,
    seconds,
)


def delete(
    objects: Annotated[
        list[str],
        typer.Argument(metavar="KIND NAME... | KIND/NAME...", help="Or one KIND, with -l or --all."),
    ],
    selectors: Annotated[
        list[str] | None,
        typer.Option("--selector", "-l", metavar="LABELS", help="Such as team=a. If repeated, all must fit."),
    ] = None,
    every: Every = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="With -l or --all, do not ask first.")] = False,
    ignore_not_found: Annotated[
        bool, typer.Option("--ignore-not-found", help="A name that does not exist is no error.")
    ] = False,
    dry_run: DryRun = False,
    wait: Annotated[bool, typer.Option("--wait/--no-wait", help="Return only once they are gone.")] = True,
    timeout: Annotated[
        float, typer.Option(parser=seconds, metavar="DURATION", help="When to stop waiting.")
    ] = "5m",  # type: ignore[assignment]
    everywhere: AllNamespaces = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Delete Grove's objects or pods, with all that they own."""
    from grovectl import names, output, selection, target
    from grovectl.delete import removal

    first = objects[0]
    if first == "all" or "," in first:
        raise typer.BadParameter("name one kind, such as pcs: a set takes its parts with it")
    if "/" not in first and first.lower() not in names.SPELLINGS:
        raise typer.BadParameter(f"{first!r} is not a kind: to delete a set, write pcs/NAME")
    for each in selectors or ():
        refuse_empty(each, "--selector")
    # Keeping only the last, as kubectl does, would delete more than was asked for.
    selector = ",".join(selectors) if selectors else None
    wanted = names.references(objects)
    if [bool(wanted[0].name), selector is not None, every].count(True) != 1:
        raise typer.BadParameter("say which by exactly one of names, --selector and --all")
    if everywhere and namespace:
        raise typer.BadParameter("it does not go with --namespace", param_hint="--all-namespaces")

    client = target.connect(kubeconfig, context)
    asked = selection.queries(client, wanted, namespace=namespace, everywhere=everywhere, selector=selector)
    found, missing = selection.read(client, asked)
    if missing and not ignore_not_found:
        raise CommandError(*missing, *(["nothing was deleted"] if found else ()))
    if not found:
        output.note(selection.nothing(asked))
        return
    removal.announce(client, found)
    if not (wanted[0].name or yes or dry_run):
        removal.confirm(found)
    removal.remove(client, found, dry_run=dry_run, timeout=timeout if wait else None)
