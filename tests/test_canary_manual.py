"""The commands of docs/tasks/canary.md run on the sandbox, with a stand-in for the Gateway API's HTTPRoute."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from grovectl import binaries
from harness.third_party import HTTP_ROUTES, install
from harness.waiting import eventually
from harness.workloads import Workloads, image_of, is_active, name_of

ROOT = Path(__file__).parents[1]
START, UPDATE, ROUTE, PROMOTE = re.findall(
    r"```sh\n(.*?)```", (ROOT / "docs/tasks/canary.md").read_text(), re.DOTALL
)
OLD, NEW = "registry.k8s.io/pause:3.9", "registry.k8s.io/pause:3.10"


def test_each_route_leads_to_its_revision(cluster, namespace, tmp_path):
    user, config = Workloads(cluster, namespace), yaml.safe_load(cluster.kubeconfig.read_text())
    config["contexts"][0]["context"]["namespace"] = namespace
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    path = os.pathsep.join((str(Path(sys.executable).parent), str(binaries.folder()), os.environ["PATH"]))
    variables = {
        "PATH": path,
        "HOME": str(tmp_path),
        "KUBECONFIG": str(tmp_path / "kubeconfig"),
        "no_proxy": "127.0.0.1",
    }
    install(cluster, HTTP_ROUTES)

    def run(script):
        done = subprocess.run(
            ["bash", "-ec", script], cwd=ROOT, env=variables, text=True, capture_output=True, timeout=120
        )
        assert done.returncode == 0, done.stderr

    def routes():
        images = {name_of(pod): image_of(pod) for pod in user.all("pod") if is_active(pod)}
        route = cluster.request(
            "GET", f"/apis/gateway.networking.k8s.io/v1/namespaces/{namespace}/httproutes/llama"
        )
        return {
            each["weight"]: [
                images.get(pod)
                for pod, entry in user.endpoints(each["name"]).items()
                if entry["conditions"]["ready"]
            ]
            for each in route["spec"]["rules"][0]["backendRefs"]
            if each["weight"]
        }

    run(START + UPDATE + ROUTE)
    eventually(lambda: routes() == {90: [OLD] * 3, 10: [NEW]})
    run(START[START.index("pin()") :] + PROMOTE)
    eventually(lambda: routes() == {100: [NEW] * 4})
