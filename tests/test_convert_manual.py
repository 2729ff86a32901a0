"""The commands of docs/tasks/move-from-leaderworkerset.md run on the sandbox."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import yaml

from grovectl import binaries
from harness.waiting import eventually
from harness.workloads import Workloads, name_of

PAGE = Path(__file__).parents[1] / "docs/tasks/move-from-leaderworkerset.md"
FILES, CONVERT, START, SWITCH = map(
    textwrap.dedent, re.findall(r"```sh\n(.*?) *```", PAGE.read_text(), re.DOTALL)
)


def test_the_service_moves_to_the_new_leaders_and_back(cluster, namespace, tmp_path):
    user, config = Workloads(cluster, namespace), yaml.safe_load(cluster.kubeconfig.read_text())
    config["contexts"][0]["context"]["namespace"] = namespace
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    variables = {
        "PATH": os.pathsep.join(
            (str(Path(sys.executable).parent), str(binaries.folder()), os.environ["PATH"])
        ),
        "HOME": str(tmp_path),
        "KUBECONFIG": str(tmp_path / "kubeconfig"),
        "no_proxy": "127.0.0.1",
    }

    def run(script):
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(
            command, cwd=tmp_path, env=variables, text=True, capture_output=True, timeout=120
        )
        assert done.returncode == 0, done.stderr
        assert "warning" not in done.stderr

    run(f"{FILES}kubectl create -f service.yaml")
    old = user.get("svc", "llm-api")["spec"]["selector"]
    run(CONVERT + START)
    pods = user.pods()
    assert len(pods) == 6
    assert user.get("svc", "llm-api")["spec"]["selector"] == old

    run(SWITCH)
    leaders = {name_of(pods[f"llm-0-model-{index}-leader-0"]) for index in (0, 1)}
    eventually(lambda: user.endpoints("llm-api").keys() == leaders)

    run("grove apply -f service.yaml --force-conflicts")
    assert user.get("svc", "llm-api")["spec"]["selector"] == old
