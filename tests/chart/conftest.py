"""Helm, and the chart as it renders."""

import json
import os
import subprocess
from functools import cache, partial
from pathlib import Path

import pytest
import yaml

from grovectl import binaries
from harness.cluster import running
from harness.releases import running_webhook

CHART = Path(__file__).parents[2] / "charts" / "grove"


class Rendered(list):
    def one(self, kind, name=None):
        [found] = [each for each in self.all(kind) if name in (None, each["metadata"]["name"])]
        return found

    def all(self, kind):
        return [each for each in self if each["kind"].endswith(kind)]

    @property
    def pod(self):
        return self.one("Deployment")["spec"]["template"]["spec"]

    @property
    def containers(self):
        return {each["name"]: each for each in self.pod.get("initContainers", []) + self.pod["containers"]}

    @property
    def config(self):
        [text] = [each["data"]["config.yaml"] for each in self.all("ConfigMap") if each.get("immutable")]
        return yaml.safe_load(text)


class Helm:
    chart = CHART

    def __init__(self, major, home):
        self.major = major
        self._program = binaries.helm(major)
        # The kubeconfig is missing, so no cluster is reached unless a test names one.
        self._variables = {"PATH": os.environ["PATH"], "HOME": str(home), "KUBECONFIG": str(home / "none")}

    def run(self, *args, values=None, check=True):
        command = [self._program, *map(str, args), *([] if values is None else ["--values=-"])]
        done = subprocess.run(
            command, input=json.dumps(values), env=self._variables, text=True, capture_output=True
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def text(self, values=None, namespace="grove-system"):
        return self.run("template", "mine", CHART, "--namespace", namespace, values=values).stdout

    def render(self, values=None, namespace="grove-system"):
        return Rendered(filter(None, yaml.load_all(self.text(values, namespace), yaml.CSafeLoader)))


@pytest.fixture(scope="session")
def helms(tmp_path_factory):
    return cache(lambda major: Helm(major, tmp_path_factory.mktemp("helm")))


@pytest.fixture(params=[3, 4], ids="helm{}".format)
def helm(request, helms):
    return helms(request.param)


@pytest.fixture(scope="session")
def render(helms):
    """With one release of Helm. A test shows that the other renders the same."""
    return helms(4).render


@pytest.fixture(scope="session")
def defaults(render):
    return render()


@pytest.fixture(scope="session")
def everything():
    """Values that switch on every optional object."""
    on = {"enabled": True}
    return {
        "replicaCount": 2,
        "priorityClass": on,
        "metrics": {"serviceMonitor": on, "prometheusRule": on, "dashboard": on},
        "config": {
            "authorizer": on,
            "debugging": {"enableProfiling": True},
            "scheduler": {"profiles": [{"name": "kai-scheduler"}, {"name": "volcano"}, {"name": "kueue"}]},
        },
    }


@pytest.fixture(scope="module")
def plane():
    """Not the shared one, since a release's webhooks refuse every set in the cluster."""
    with running(grove=False, nodes=1) as own:
        yield own


@pytest.fixture
def webhook(plane, tmp_path):
    return partial(running_webhook, plane, tmp_path)
