"""Every sample is valid, and those that need nothing more than the sandbox do what their index says."""

import json
import re
from pathlib import Path

import pytest
import yaml

from grove_api.configuration import SCHEDULERS
from grove_api.defaults import default_pod_clique_set
from grove_operator.dryrun import permissive_configuration, render_objects
from grovectl.commands.validate.report import validate_files
from harness.disruptions import allows
from harness.waiting import eventually
from harness.workloads import Workloads, condition, is_ready

FOLDER = Path(__file__).parents[1] / "samples"
SAMPLES = sorted(FOLDER.glob("*.yaml"))
INDEX = (FOLDER / "README.md").read_text()
# The index's first table. At most 32 of these pods may ask for GPUs, since each might take a node to itself.
RUNNABLE = {
    name: (int(pods), int(gpus))
    for name, pods, gpus in re.findall(r"^\| \[(\S+)\].* \| (\d+) \| (\d+) \|$", INDEX, re.MULTILINE)
    if name != "production.yaml"  # It has tests of its own.
}
EVERYTHING = {
    "apiVersion": "operator.config.grove.io/v1alpha1",
    "kind": "OperatorConfiguration",
    "scheduler": {"profiles": [{"name": name, "config": {"gangScheduling": True}} for name in SCHEDULERS]},
    "topologyAwareScheduling": {"enabled": True},
    "network": {"autoMNNVLEnabled": True},
}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_sample_is_valid_and_introduces_itself(sample, tmp_path):
    config = tmp_path / "operator.yaml"
    config.write_text(json.dumps(EVERYTHING))
    report = validate_files([str(sample)], against=(), config=config, namespace="default", recursive=False)
    assert report.objects
    assert [found.message for found in report.findings if found.severity != "unchecked"] == []
    assert sample.read_text().startswith("# ")
    assert f"]({sample.name})" in INDEX


def documents(name):
    return list(yaml.safe_load_all((FOLDER / name).read_text()))


@pytest.fixture(scope="module")
def workloads(cluster):
    """All runnable samples, started together in one namespace."""
    cluster.sandbox.start("webhook", "operator")
    with cluster.namespace() as namespace:
        built_in = [each for name in RUNNABLE for each in documents(name) if each["kind"] != "ScaledObject"]
        cluster.kubectl("create", "-n", namespace, "-f", "-", input=yaml.safe_dump_all(built_in))
        yield Workloads(cluster, namespace)


def ready_pods(workloads, sample):
    name = documents(sample)[0]["metadata"]["name"]

    def all_ready():
        pods = workloads.all("pod", f"app.kubernetes.io/part-of={name}")
        assert [is_ready(pod) for pod in pods] == [True] * RUNNABLE[sample][0]
        return pods

    pods = eventually(all_ready, timeout=90)
    workloads.settled(name)
    return pods


def as_started(pod):
    """The variables and arguments of a pod's container, expanded as a kubelet does."""
    (container,) = pod["spec"]["containers"]
    variables = {}

    def expand(text):
        return re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], text)

    for variable in container["env"]:
        if "valueFrom" in variable:
            label = variable["valueFrom"]["fieldRef"]["fieldPath"].split("'")[1]
            variables[variable["name"]] = pod["metadata"]["labels"][label]
        else:
            variables[variable["name"]] = expand(variable["value"])
    return variables, [expand(argument) for argument in container["args"]]


def address(pod):
    return f"{pod['spec']['hostname']}.{pod['spec']['subdomain']}.{pod['metadata']['namespace']}.svc.cluster.local"


@pytest.mark.parametrize("sample", RUNNABLE)
def test_a_sample_turns_ready_at_the_size_in_the_index(workloads, sample):
    containers = [each for pod in ready_pods(workloads, sample) for each in pod["spec"]["containers"]]
    gpus = sum(int(each["resources"].get("limits", {}).get("nvidia.com/gpu", 0)) for each in containers)
    assert gpus == RUNNABLE[sample][1]


@pytest.mark.parametrize(
    ("sample", "flag"), [("vllm.yaml", "--master-addr={}"), ("sglang.yaml", "--dist-init-addr={}:20000")]
)
def test_an_engine_is_told_its_rank_and_its_leader(workloads, sample, flag):
    pods = sorted(ready_pods(workloads, sample), key=address)
    assert pods[0]["spec"]["hostname"].endswith("-leader-0")
    for rank, pod in enumerate(pods):
        assert {"--nnodes=2", f"--node-rank={rank}", flag.format(address(pods[0]))} <= {*as_started(pod)[1]}
    ((key, value),) = documents(sample)[1]["spec"]["selector"].items()
    assert list(map(address, workloads.all("pod", f"{key}={value}"))) == [address(pods[0])]


@pytest.mark.parametrize(("sample", "rank"), [("vllm.yaml", 0), ("sglang.yaml", 1)])
def test_an_engine_starts_again_as_a_whole_when_one_rank_restarts(workloads, sample, rank):
    pods = sorted(ready_pods(workloads, sample), key=address)
    assert condition(pods[0], "grove.io/replica-ready").get("status") == "True"
    assert {"startupProbe", "readinessProbe", "livenessProbe"} <= pods[0]["spec"]["containers"][0].keys()
    workloads.crash(pods[rank], recovers=True)
    for pod in pods:
        workloads.replacement(pod)


def test_the_ranks_of_the_nvlink_sample_are_packed_into_one_nvlink_clique():
    binding, manifest = documents("nvlink.yaml")
    manifest["metadata"]["namespace"] = "default"
    objects, _ = render_objects(permissive_configuration(), default_pod_clique_set(manifest), [binding])
    (gang,) = (each for each in objects if each["kind"] == "PodGang")
    (packed,) = gang["spec"]["topologyConstraintGroupConfigs"]
    assert packed["topologyConstraint"]["packConstraint"] == {"required": "nvidia.com/gpu.clique"}
    assert packed["podGroupNames"] == ["nvlink-0-model-0-leader", "nvlink-0-model-0-worker"]


@pytest.mark.parametrize(
    ("sample", "role", "variable"),
    [("discovery-standalone.yaml", "server", "SERVER"), ("discovery-leader-worker.yaml", "leader", "LEADER")],
)
def test_a_pod_finds_the_peer_of_its_own_replica(workloads, sample, role, variable):
    pods = {pod["spec"]["hostname"]: pod for pod in ready_pods(workloads, sample)}
    for hostname, pod in pods.items():
        variables, (script,) = as_started(pod)
        assert set(re.findall(r"\$(GROVE_\w+)", script)) <= variables.keys()
        replica, own_role, _ = hostname.rsplit("-", 2)
        if own_role != role:
            assert variables[variable] == address(pods[f"{replica}-{role}-0"])


def test_the_selectors_in_the_manual_select_what_it_says(workloads):
    ready_pods(workloads, "disaggregated.yaml")
    section = (FOLDER.parent / "docs/reference/names.md").read_text().split("## Selectors")[1]
    selectors = re.findall(r"`(\S+=\S+)` \|", section)
    assert [len(workloads.all("pod", selector)) for selector in selectors] == [9, 2, 2, 7, 2]


def test_the_autoscalers_have_targets_that_they_can_scale(workloads):
    ready_pods(workloads, "autoscaling-hpa.yaml")
    ready_pods(workloads, "autoscaling-keda.yaml")
    autoscalers = [*workloads.all("hpa"), documents("autoscaling-keda.yaml")[1]]
    targets = [each["spec"]["scaleTargetRef"] for each in autoscalers]
    assert [target["name"] for target in targets] == ["hpa-0-frontend", "hpa-0-model", "keda-0-model"]
    for target in targets:
        kind = {"PodClique": "pclq", "PodCliqueScalingGroup": "pcsg"}[target["kind"]]
        assert workloads.all("pod", workloads.status(kind, f"{target['name']}/scale")["selector"])


def test_the_resilient_sample_lets_one_frontend_and_one_instance_go(workloads):
    ready_pods(workloads, "resilient.yaml")
    allows(workloads, "resilient-0-frontend", 1, of=2)
    allows(workloads, "resilient-0-model", 1, of=4)
