import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from grovectl.sandbox.cluster import Sandbox
from grovectl.sandbox.temporary import sandbox_folder
from harness.cluster import Cluster
from harness.waiting import eventually

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


def test_the_demo_its_suggestions_and_the_quickstart_work(control_plane):
    """One test, since each sandbox costs 10 s."""
    with sandbox_folder() as folder:
        # `control_plane` stands for a cluster of the user's own.
        environment = os.environ | {
            "GROVE_SANDBOX_DIR": str(folder),
            "KUBECONFIG": str(control_plane.kubeconfig),
            # `make setup` must exist, but not reinstall the packages under the running tests.
            "MAKEFLAGS": "--dry-run",
        }

        def run(*command):
            done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        printed = run(sys.executable, "-m", "nox", "--session", "demo")
        _, *pictures = printed.split("set llm  ")
        # On a busy machine the set may be ready before the first picture.
        assert pictures[-1].startswith("1/1 available")
        assert pictures[-1].count("  Ready  node-") == 9
        assert "gang llm-0-prefill-0" in pictures[-1]
        assert "group llm-0-decode replica 0" in pictures[-1]
        assert control_plane.kubectl("get", "pcs", "--field-selector=metadata.name=llm", "-A").stdout == ""

        suggestions = printed.split("Try next:\n\n")[1].splitlines()
        shell = [line for line in suggestions if "kubectl" in line or "eval" in line]
        run("bash", "-ec", "\n".join([*shell, "grove wait llm --timeout=30s"]))
        sandbox = Cluster(Sandbox(folder))
        running = "/api/v1/namespaces/default/pods?fieldSelector=status.phase=Running"
        eventually(lambda: len(sandbox.request("GET", running)["items"]) == 12)

        quickstart = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/quickstart.md").read_text(), re.DOTALL)
        printed = run("bash", "-ec", "".join(quickstart))
        assert "set chat  1/1 available" in printed
        assert re.search(r"^chat-0-model-1-worker-0 +1$", printed, re.MULTILINE)
        assert re.search(r"^Root cause: .*nvidia.com/gpu", printed, re.MULTILINE), printed
        assert not sandbox.sandbox.processes.running()
        assert control_plane.kubectl("get", "pcs", "--field-selector=metadata.name=chat", "-A").stdout == ""
