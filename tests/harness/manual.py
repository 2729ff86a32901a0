"""Follows a task page of the manual, as a reader would in one shell at the root of the repository.

A page's fenced blocks mean this:

    sh      Commands that work on the sandbox. They are run, and must succeed.
    bash    Commands that need more than the sandbox has. They are run only on request.
    text    The whole output of the block before, in which `...` stands for anything. That block must only read,
            because it is repeated until it prints this.
    yaml    If its first line is `# NAME.yaml`, a file that the reader saves. If it is `# samples/NAME.yaml`, lines
            of that sample.
"""

import os
import re
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

from markdown_it import MarkdownIt

from grovectl import binaries
from harness.cluster import Cluster
from harness.waiting import eventually

ROOT = Path(__file__).parents[2]
TASKS = ROOT / "docs/tasks"


def blocks(page: str) -> list[tuple[str, str]]:
    """The language and the content of each fenced block."""
    tokens = MarkdownIt().parse((TASKS / f"{page}.md").read_text())
    return [(token.info, token.content) for token in tokens if token.type == "fence"]


def matches(shown: str, printed: str) -> bool:
    """Whether the output is what a page shows. The amount of white space does not matter."""
    pattern = ".*".join(re.escape(part.strip()) for part in " ".join(shown.split()).split("..."))
    return re.fullmatch(pattern, " ".join(printed.split())) is not None


class Reader:
    """A shell in `folder` that is pointed at the sandbox. Its variables and functions last from block to block."""

    def __init__(self, cluster: Cluster, folder: Path) -> None:
        self._folder = folder
        (folder / "samples").symlink_to(ROOT / "samples")
        (folder / ".state").touch()
        programs = (str(Path(sys.executable).parent), str(binaries.folder()), os.environ["PATH"])
        self._environment = {
            "PATH": os.pathsep.join(programs),
            "HOME": str(folder),
            "KUBECONFIG": str(cluster.kubeconfig),
            "GROVE_SANDBOX_DIR": str(cluster.sandbox.state.folder),
            "no_proxy": "127.0.0.1",
        }

    def save_files(self, page: str) -> None:
        """Saves the files that the page shows, and checks its excerpts of samples."""
        for language, content in blocks(page):
            if language != "yaml" or not (named := re.match(r"# (\S+\.yaml)\n", content)):
                continue
            file = self._folder / named[1]
            if named[1].startswith("samples/"):
                lines = {line.strip() for line in file.read_text().splitlines()}
                assert {line.strip() for line in content.splitlines()[1:]} <= lines
            else:
                file.write_text(content)

    def follow(self, steps: list[tuple[str, str]], languages: Collection[str] = ("sh",)) -> None:
        for (language, script), (following, shown) in zip(steps, [*steps[1:], ("", "")], strict=True):
            if language in languages and following == "text":
                self._expect(script, shown)
            elif language in languages:
                self._run(script)

    def _expect(self, script: str, shown: str) -> None:
        def check() -> None:
            printed = self._run(script)
            assert matches(shown, printed), f"{script}printed:\n{printed}and the page shows:\n{shown}"

        eventually(check, timeout=60)

    def _run(self, script: str) -> str:
        # The shell's own variables are in upper case, and some of them cannot be set.
        save = "{ declare -p $(compgen -v | grep '^[a-z]'); declare -f; } > .state"
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", f"source .state\n{script}{save}"],
            cwd=self._folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            text=True,
            capture_output=True,
            timeout=400,
        )
        assert done.returncode == 0, f"{script}failed:\n{done.stdout}{done.stderr}"
        return done.stdout
