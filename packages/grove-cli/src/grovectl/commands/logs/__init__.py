"""`grove logs` prints the logs of many pods, each line prefixed by its pod's rank.

It selects the pods, and then the containers in each. Without `--follow`, it fetches several logs at a time and
prints them one after the other. With `--follow`, one thread reads each container and one watches the pods, and
only the main thread prints.
"""

import math
from typing import Annotated

import typer

from grovectl.cluster import connect
from grovectl.commands.logs.following import Followers
from grovectl.commands.logs.reading import print_logs
from grovectl.commands.logs.selection import ContainerFinder, select_pods
from grovectl.errors import CommandError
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
        raise typer.BadParameter(
            "the log of a previous run cannot be followed: drop --previous or --follow",
            param_hint="--previous",
        )
    if container and all_containers:
        raise typer.BadParameter("it contradicts --container: drop one", param_hint="--all-containers")

    cluster = connect(kubeconfig, context)
    selection = select_pods(cluster, namespace or cluster.namespace, name, replica, selector)
    if not selection.pods and not follow:
        raise CommandError(
            f"{selection.title} has no pods{selection.query.where}: `grove tree` shows what runs"
        )
    finder = ContainerFinder(cluster, container, every=all_containers)
    containers = finder.in_selection(selection, previous=previous)
    params = {
        "tailLines": None if tail < 0 else tail,
        "sinceSeconds": math.ceil(since) if since else None,
        "previous": previous or None,
    }
    if follow:
        Followers(cluster, finder, limit=max_log_requests, timestamps=timestamps).run(
            selection, containers, params
        )
    elif not print_logs(cluster, containers, params | {"timestamps": timestamps}):
        raise typer.Exit(1)
