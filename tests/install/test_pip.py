"""The documented pip commands, and then the demo, outside the checkout."""

import json
import shutil
from pathlib import Path

import pytest

from harness.waiting import eventually

SAMPLE = Path(__file__).parents[2] / "samples/disaggregated.yaml"

EVERYTHING = {
    "wheels": "pip install dist/*.whl",
    "git": 'pip install "git+$URL#subdirectory=packages/grove-"{api,cli,initc,operator,scheduler-api,webhook}',
}
API_ALONE = {
    "wheels": "pip install dist/grove_api-*.whl",
    "git": 'pip install "git+$URL#subdirectory=packages/grove-api"',
}

USE_THE_API = """
import sys
from grove_api import GroveClient, PodCliqueSet
from grove_api.crds import custom_resource_definitions
import yaml

llm = PodCliqueSet.from_manifest(yaml.safe_load(open(sys.argv[1])))
print(llm.metadata.name, *(crd["spec"]["names"]["kind"] for crd in custom_resource_definitions()))
"""


@pytest.fixture(params=["wheels", "git"])
def install(request, shell, tmp_path):
    """Runs the command for one source, and returns the names of Grove's packages that are then installed."""
    shutil.copy(SAMPLE, tmp_path)
    if request.param == "wheels":
        shutil.copytree(request.getfixturevalue("dist"), tmp_path / "dist")
        prelude = ""
    else:
        prelude = f"URL={request.getfixturevalue('repository').as_uri()}; "

    def run(commands, options=""):
        shell(f"{prelude}{commands[request.param]} {options}")
        installed = json.loads(shell("pip inspect"))["installed"]
        ours = {each["metadata"]["name"]: each for each in installed if "grove" in each["metadata"]["name"]}
        # Only a package from an index has no direct URL, and there it would be a stranger's.
        assert [name for name, each in ours.items() if "direct_url" not in each] == []
        return set(ours)

    return run


def test_the_api_installs_and_works_by_itself(install, shell, tmp_path):
    # Most of an install's time goes into compiling the Kubernetes client.
    assert install(API_ALONE, "--no-compile") == {"grove-api"}
    (tmp_path / "use.py").write_text(USE_THE_API)
    name, *kinds = shell(f"python use.py {SAMPLE.name}").split()
    assert name == "llm"
    assert "PodCliqueSet" in kinds


def test_the_sandbox_and_the_demo_work(install, shell, tmp_path):
    assert len(install(EVERYTHING)) == 6
    assert shell("command -v grove").strip() == str(tmp_path / "venv/bin/grove")
    assert list(tmp_path.glob("venv/lib/*/site-packages/grovectl/chart/templates/deployment.yaml"))

    shell("grove sandbox up")

    def in_sandbox(command):
        return shell(f'eval "$(grove sandbox env)"; {command}')

    def running():
        pods = json.loads(in_sandbox("kubectl get pods --field-selector=status.phase=Running -o json"))
        return {pod["metadata"]["uid"] for pod in pods["items"]}

    in_sandbox(f"grove apply -f {SAMPLE.name}")
    picture = in_sandbox("grove tree llm --until-ready --timeout=5m").split("set llm  ")[-1]
    assert picture.startswith("1/1 available")
    assert picture.count("  Ready  node-") == 9

    in_sandbox("kubectl scale pcsg llm-0-decode --replicas=2")
    eventually(lambda: len(running()) == 12, timeout=300)

    before = running()
    in_sandbox("kubectl delete pod -l grove.io/podclique=llm-0-frontend")
    eventually(lambda: len(now := running()) == 12 and now != before, timeout=300)
    in_sandbox("grove wait llm --timeout=5m")

    assert "The sandbox is down." in shell("grove sandbox down")
