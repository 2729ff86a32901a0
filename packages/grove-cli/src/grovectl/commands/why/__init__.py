"""`grove why`: follow an object's parts and whatever they wait for, and print the root cause first.

The operator's rules are not repeated here. `blockers` asks the operator's own plan what holds an object up. The
other modules add what the plan cannot see: `statuses`, `pods`, `dependencies`, `queues`, `kueue`, `domains` and
`operator`. `trace` runs them all on each object, and leaves out the `consequences`.
The command only reads, and also serves a cluster that the Go operator runs.
"""

from typing import Annotated

import typer

from grovectl.cluster import connect
from grovectl.options import Context, Format, Kubeconfig, Namespace, OutputFormat


def why(
    words: Annotated[
        list[str],
        typer.Argument(metavar="[KIND/]NAME", help="A Grove object or a pod, such as llm or pg/llm-0."),
    ],
    output: OutputFormat = Format.TEXT,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Say why something is not running: the root cause first, with its remedy."""
    # These import the operator's plan, which would slow down the shell's completion of names.
    from grovectl.commands.why import report, trace
    from grovectl.commands.why.context import CheckContext

    cluster = connect(kubeconfig, context)
    namespace = namespace or cluster.namespace
    ctx = CheckContext(cluster, namespace, cluster.resolve("/".join(words), namespace))
    report.print_answer(ctx, trace.explain(ctx), output)
