"""`grove rollout` follows a set's updates, and steers them."""

import typer

from grovectl.commands.rollout.edits import pause, promote, restart, resume, undo
from grovectl.commands.rollout.revisions import history
from grovectl.commands.rollout.status import status

app = typer.Typer(
    help="Follow, promote, undo, restart and pause the updates of a PodCliqueSet.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
for command in (status, history, promote, undo, restart, pause, resume):
    app.command()(command)
