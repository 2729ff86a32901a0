"""The longer text that ends a command's `--help`, and from which the manual's CLI reference is generated.

Each file here is named for its command, such as `rollout-undo.txt`. It is Markdown with only paragraphs and indented
blocks, so that it also reads well in a terminal.
"""

from pathlib import Path
from typing import Any


def details(*words: str) -> str:
    """Return the text for the command that these words name, which is empty if it has none."""
    file = Path(__file__).with_name(f"{'-'.join(words)}.txt")
    return file.read_text(encoding="utf-8").rstrip() if file.exists() else ""


def epilog(*words: str) -> str:
    """Return the same text for Typer, which wraps each paragraph unless it starts with a backspace."""
    paragraphs = details(*words).split("\n\n")
    return "\n\n".join(f"\b\n{each}" if each.startswith(" ") else each for each in paragraphs)


def add_details(command: Any, *words: str) -> None:
    """Give a command, and each of its subcommands, its text."""
    command.epilog = epilog(*words) or command.epilog
    for name, subcommand in getattr(command, "commands", {}).items():
        add_details(subcommand, *words, name)
