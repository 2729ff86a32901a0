"""Draws the README's picture from what `grove tree` prints in a terminal, on a sandbox of its own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

ROOT = Path(__file__).resolve().parent.parent
COMMAND = ("tree", "llm")


def coloured_tree(folder: str) -> str:
    environment = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | {
        "GROVE_SANDBOX_DIR": folder,
        "KUBECONFIG": f"{folder}/kubeconfig",
        "TERM": "xterm-256color",
        "COLUMNS": "100",
        "LINES": "60",
    }

    def grove(*arguments: str, **variables: str) -> str:
        command = [str(Path(sys.executable).with_name("grove")), *arguments]
        return subprocess.check_output(command, cwd=ROOT, env=environment | variables, text=True)

    try:
        grove("sandbox", "up")
        grove("apply", "-f", "samples/disaggregated.yaml")
        grove(*COMMAND, "--until-ready", "--timeout=2m")
        return grove(*COMMAND, FORCE_COLOR="1")
    finally:
        grove("sandbox", "down")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        printed = coloured_tree(folder)
    tree = Text.from_ansi(printed.rstrip())
    if not tree.spans:
        sys.exit("`grove tree` printed no colours")
    console = Console(record=True, width=max(map(len, tree.plain.splitlines())) + 1)
    console.print(tree)
    svg = console.export_svg(title=" ".join(("grove", *COMMAND)), unique_id="tree")
    # Rich links a web font, which a README's image may not load.
    start, end = svg.index("@font-face"), svg.index(".tree-matrix")
    (ROOT / "docs/tree.svg").write_text(svg[:start] + svg[end:], encoding="utf-8")


if __name__ == "__main__":
    main()
