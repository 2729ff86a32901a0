"""The command and its flags. It imports what it needs when it runs, so that `--help` is instant."""

from typing import Annotated

import typer

from grovectl.options import Context, Kubeconfig, Namespace, seconds


def logs(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[KIND/]NAME", help="A set (pcs), gang (pg), group (pcsg), clique (pclq) or pod."
        ),
    ] = None,
    replica: Annotated[
        int | None, typer.Option(min=0, metavar="INDEX", help="Only this replica of a set or group.")
    ] = None,
    selector: Annotated[
        str | None,
        typer.Option("--selector", "-l", metavar="LABELS", help="Only the pods with these labels."),
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on, through restarts and replaced pods.")
    ] = False,
    tail: Annotated[int, typer.Option(min=-1, metavar="LINES", help="Of each container; -1 is all.")] = -1,
    since: Annotated[
        float | None, typer.Option(parser=seconds, metavar="DURATION", help="Only newer lines, such as 5m.")
    ] = None,
    container: Annotated[
        str | None, typer.Option("--container", "-c", metavar="NAME", help="Default: as for kubectl.")
    ] = None,
    all_containers: Annotated[bool, typer.Option("--all-containers", help="Init containers too.")] = False,
    previous: Annotated[
        bool, typer.Option("--previous", "-p", help="The run before the last restart.")
    ] = False,
    timestamps: Annotated[bool, typer.Option("--timestamps", help="Show each line's time.")] = False,
    max_log_requests: Annotated[
        int, typer.Option(min=1, metavar="NUMBER", help="The most containers to follow.")
    ] = 256,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Print the logs of many pods, each line prefixed by its rank. Exits 1 if one could not be read."""
    name = "/".join(words or ())
    if words and len(words) > 1 and name.count("/") > 1:
        raise typer.BadParameter("name one object: NAME, KIND/NAME or KIND NAME", param_hint="NAME")
    if not name and not selector:
        raise typer.BadParameter(
            "name a set, gang, group, clique or pod, or pass --selector", param_hint="NAME"
        )
    if follow and previous:
        raise typer.BadParameter("a run that has ended cannot be followed: drop one", param_hint="--previous")
    if container and all_containers:
        raise typer.BadParameter("it contradicts --container: drop one", param_hint="--all-containers")

    import math

    from grovectl import target
    from grovectl.logs import following, reading, scope, sources

    client = target.connect(kubeconfig, context)
    chosen = scope.choose(client, namespace or client.namespace, name, replica, selector, follow=follow)
    finder = sources.Finder(client, container, every=all_containers)
    params = {
        "tailLines": None if tail < 0 else tail,
        "sinceSeconds": math.ceil(since) if since else None,
        "previous": previous or None,
    }
    if follow:
        following.follow(client, chosen, finder, params, timestamps=timestamps, limit=max_log_requests)
    elif not reading.print_all(
        client, finder.of_all(chosen, previous=previous), params | {"timestamps": timestamps}
    ):
        raise typer.Exit(1)
