"""The flags and arguments that several commands share, each with its guard against bad values."""

import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from grove_api import durations, kinds
from grovectl import names
from grovectl.cluster import Cluster, Query, connect
from grovectl.errors import CommandError


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    YAML = "yaml"


def refuse_empty(text: str, flag: str) -> str:
    """Return `text`, unless it is empty.

    An unset shell variable leaves an empty flag. Read as "not given", that would point a command at the current
    cluster or namespace, or at every object.
    """
    if not text.strip():
        raise typer.BadParameter("it is empty: give it a value, or leave the flag out", param_hint=flag)
    return text


def namespace_option(description: str) -> Any:
    """Declare `--namespace` with its guard. Commands differ only in how they describe the flag."""
    return typer.Option(
        "--namespace",
        "-n",
        metavar="NAME",
        help=description,
        parser=lambda text: refuse_empty(text, "--namespace"),
    )


OutputFormat = Annotated[Format, typer.Option("--output", "-o", help="The output format.")]
Namespace = Annotated[str | None, namespace_option("Default: the context's namespace.")]
AllNamespaces = Annotated[bool, typer.Option("--all-namespaces", "-A", help="In every namespace.")]
AllObjects = Annotated[bool, typer.Option("--all", help="Every object of the kind.")]
Selector = Annotated[
    str | None, typer.Option("--selector", "-l", metavar="LABELS", help="Such as team=a,tier!=test.")
]
Context = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The kubeconfig context to use.",
        parser=lambda text: refuse_empty(text, "--context"),
    ),
]
Kubeconfig = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Default: as for kubectl.",
        parser=lambda text: Path(refuse_empty(text, "--kubeconfig")),
    ),
]
Filenames = Annotated[
    list[str],
    typer.Option("--filename", "-f", metavar="PATH", help="A file, a folder, or - for stdin. Repeatable."),
]
Recursive = Annotated[bool, typer.Option("--recursive", "-R", help="Also read the subfolders of a folder.")]
LenientPods = Annotated[
    bool,
    typer.Option(
        "--lenient-pods", help="Only warn of mistakes in pods, for a cluster whose admission corrects them."
    ),
]
OperatorNamespace = Annotated[
    str | None,
    namespace_option("The operator's namespace. Default: where it is installed, or else grove-system."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be done, and change nothing.")]


def seconds(text: str) -> float:
    """Parse a duration such as `5m`, or a bare number of seconds."""
    try:
        parsed = float(text)
    except ValueError:
        try:
            parsed = durations.parse_duration(text)
        except ValueError:
            parsed = math.nan
    if not 0 <= parsed < math.inf:
        raise typer.BadParameter(f"{text!r} is not a duration such as 500ms, 30s or 5m")
    return parsed


WatchTimeout = Annotated[
    float | None,
    typer.Option(parser=seconds, metavar="DURATION", help="When to stop watching. Default: never."),
]

SetName = Annotated[
    list[str], typer.Argument(metavar="NAME", help="A PodCliqueSet, as NAME, pcs/NAME or pcs NAME.")
]


def connect_to_set(
    words: list[str], namespace: str | None, context: str | None, kubeconfig: Path | None
) -> tuple[Cluster, Query]:
    """Check that a `SetName` argument names one set, then connect, and return the query for that set."""
    try:
        resource, name = names.one(words)
    except CommandError:
        resource = None
    if resource is not kinds.SET:
        problem = f"{' '.join(words)!r} is not a PodCliqueSet: write NAME or pcs/NAME"
        raise typer.BadParameter(problem, param_hint="NAME")
    cluster = connect(kubeconfig, context)
    return cluster, Query(kinds.SET, namespace or cluster.namespace, name)
