"""The flags of `grove why`."""

from typing import Annotated

import typer

from grovectl.options import Answer, Context, Format, Kubeconfig, Namespace


def why(
    words: Annotated[
        list[str],
        typer.Argument(metavar="[KIND/]NAME", help="A Grove object or a pod, such as llm or pg/llm-0."),
    ],
    output: Answer = Format.TEXT,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Say why something is not running: the root cause first, with its remedy."""
    from grovectl.commands.why import command

    command.why("/".join(words), form=output, namespace=namespace, context=context, kubeconfig=kubeconfig)
