"""A temporary sandbox folder. Its sandbox is taken down afterwards, even if the process that uses it is killed."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def sandbox_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="grove-test-")).resolve()
    # The child waits for its input to close, which the kernel does for us however this process ends. Its
    # own session keeps it out of reach of a signal to pytest's process group.
    command = [sys.executable, "-P", __file__, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        yield folder


if __name__ == "__main__":
    sys.stdin.read()
    from grovectl.sandbox.cluster import Sandbox

    Sandbox(Path(sys.argv[1])).down()
    shutil.rmtree(sys.argv[1], ignore_errors=True)
