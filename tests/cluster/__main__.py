"""Build the images, then run this folder's tests beside a node. Arguments go to pytest."""

import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from cluster import enclosure, images, tools


def main() -> int | str:
    if sys.platform != "linux" or os.geteuid():
        return "These tests start a kubelet: run them as root, on Debian."
    if missing := tools.missing_packages():
        return f"Some tools are missing: apt-get install --no-install-recommends {' '.join(missing)}"
    # So that the folder and the cgroups are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="grove-node-") as name:
        folder = Path(name)
        (folder / "images").mkdir()
        started = time.monotonic()
        print("Fetching the node's programs, and building the images", flush=True)
        tools.fetch()
        images.build(folder / "images")
        print(f"Built in {time.monotonic() - started:.0f} s", flush=True)
        pytest = [sys.executable, "-m", "pytest", f"--basetemp={folder / 'tests'}", "--timeout=900"]
        return enclosure.call(
            [*pytest, f"--override-ini=testpaths={Path(__file__).parent}", *sys.argv[1:]], folder
        )


sys.exit(main())
