"""The `grove rollout` commands and their flags. As in `main`, each imports what it needs when it runs."""

from typing import Annotated

import typer

from grovectl.options import Context, Kubeconfig, Namespace, seconds
from grovectl.set_argument import SetName, find_set

app = typer.Typer(
    help="Follow, undo, restart and pause the updates of a PodCliqueSet.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def status(
    name: SetName,
    watch: Annotated[
        bool, typer.Option("--watch/--no-watch", "-w", help="With --watch=false, print the state once.")
    ] = True,
    timeout: Annotated[
        float | None,
        typer.Option(parser=seconds, metavar="DURATION", help="When to give up. Default, or 0: never."),
    ] = None,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Follow an update until it is done. Exits 1 if it stalls."""
    from grovectl.rollout.status import follow

    follow(*find_set(name, namespace, context, kubeconfig), watch=watch, timeout=timeout or None)


@app.command()
def history(
    name: SetName,
    revision: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Print this revision's template.")
    ] = None,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """List the revisions of the template."""
    from grovectl.rollout.history import list_revisions, show_revision

    found = find_set(name, namespace, context, kubeconfig)
    if revision:
        show_revision(*found, revision)
    else:
        list_revisions(*found)


@app.command()
def undo(
    name: SetName,
    to_revision: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Default: the previous one.")
    ] = None,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Go back to an earlier template. Counts stay as they are."""
    from grovectl.rollout import edits

    edits.undo(*find_set(name, namespace, context, kubeconfig), to_revision=to_revision or 0)


@app.command()
def restart(
    name: SetName,
    cliques: Annotated[
        list[str] | None,
        typer.Option("--clique", metavar="NAME", help="Only this clique of the template. Repeatable."),
    ] = None,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Replace the pods, as an update would."""
    from grovectl.rollout import edits

    edits.restart(*find_set(name, namespace, context, kubeconfig), cliques=cliques or ())


@app.command()
def pause(
    name: SetName, namespace: Namespace = None, context: Context = None, kubeconfig: Kubeconfig = None
) -> None:
    """Take no more pods for updates."""
    from grovectl.rollout import edits

    edits.set_paused(*find_set(name, namespace, context, kubeconfig), paused=True)


@app.command()
def resume(
    name: SetName, namespace: Namespace = None, context: Context = None, kubeconfig: Kubeconfig = None
) -> None:
    """Let a paused set's updates go on."""
    from grovectl.rollout import edits

    edits.set_paused(*find_set(name, namespace, context, kubeconfig), paused=False)
