"""The examples of docs/reference/python.md run on the sandbox, and discovery agrees with their pods."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import grove_api
from grove_api import DiscoveryError, GroveClient
from grove_api.discovery import this_pod

*CLIENT, IN_POD = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs/reference/python.md").read_text(), re.DOTALL
)
DECODE = {"d-leader": 1, "d-worker": None}


def environment(pod):
    """As a kubelet resolves it."""
    labels = {f"metadata.labels['{key}']": value for key, value in pod["metadata"]["labels"].items()}
    return {
        each["name"]: each["value"] if "value" in each else labels[each["valueFrom"]["fieldRef"]["fieldPath"]]
        for each in pod["spec"]["containers"][0]["env"]
    }


@pytest.fixture(scope="module")
def ran(cluster, tmp_path_factory):
    """What the examples printed, and their pods by DNS name, once one clique has outgrown the template."""
    cluster.sandbox.start("webhook", "operator")
    with cluster.namespace() as namespace, pytest.MonkeyPatch.context() as patch:
        config = yaml.safe_load(cluster.kubeconfig.read_text())
        config["contexts"][0]["context"]["namespace"] = namespace
        kubeconfig = tmp_path_factory.mktemp("manual") / "kubeconfig"
        kubeconfig.write_text(json.dumps(config))
        patch.setenv("KUBECONFIG", str(kubeconfig))
        printed = []
        exec("\n".join(CLIENT), {"print": lambda *words: printed.append(" ".join(map(str, words)))})

        with GroveClient() as grove:
            grove.pod_cliques.scale("llm-0-prefill-0-p-worker", 2)
            grove.pod_cliques.wait_available("llm-0-prefill-0-p-worker", timeout=60)
            pods = grove.request("GET", f"/api/v1/namespaces/{namespace}/pods")["items"]
    domain = f"llm-0.{namespace}.svc.cluster.local"
    assert {pod["spec"]["subdomain"] for pod in pods} == {"llm-0"}
    return printed, {pod["spec"]["hostname"]: environment(pod) for pod in pods}, domain


def test_the_client_examples(ran):
    printed, _, _ = ran
    expected = {
        "llm available: 1",
        "missing: it does not exist",
        "ADDED llm-0-decode-0-d-worker 2",
        "gang llm-0",
    }
    assert expected <= set(printed)
    assert "gang llm-0-decode-0" in printed


def test_the_discovery_example_needs_only_the_standard_library(ran):
    _, pods, domain = ran
    variables = pods["llm-0-decode-1-d-worker-1"] | {"PYTHONPATH": str(Path(grove_api.__file__).parents[1])}
    output = subprocess.check_output([sys.executable, "-SBc", IN_POD], env=variables, text=True)
    leader = f"llm-0-decode-1-d-leader-0.{domain}"
    assert output.splitlines() == [
        f"--node-rank=2 --nnodes=3 --master-addr={leader}",
        f"peers: {leader} llm-0-decode-1-d-worker-0.{domain}",
        f"frontend: llm-0-frontend-0.{domain}",
    ]


def test_every_pod_knows_its_address_and_agrees_with_its_peers(ran):
    _, pods, domain = ran
    assert len(pods) == 10
    for hostname, variables in pods.items():
        assert this_pod(variables).address == f"{hostname}.{domain}"
    hosts = ["llm-0-decode-1-d-leader-0", "llm-0-decode-1-d-worker-0", "llm-0-decode-1-d-worker-1"]
    for rank, host in enumerate(hosts):
        pod = this_pod(pods[host])
        world = pod.world(DECODE)
        assert (pod.group, pod.group_replica, pod.rank, pod.world_size) == ("decode", 1, rank, 3)
        assert (world.rank, world.addresses) == (rank, tuple(f"{each}.{domain}" for each in hosts))
        assert this_pod(pods[host] | {"GROVE_PCSG_POD_INDEX": ""}).world(DECODE) == world

    frontend = this_pod(pods["llm-0-frontend-0"])
    assert frontend.address_of("d-worker", 1, group="decode", group_replica=1) == f"{hosts[2]}.{domain}"
    world = frontend.world({"router": 1, "frontend": 2})
    assert (world.rank, world.size, world.leader) == (1, 3, f"llm-0-router-0.{domain}")


WORKER, EXTRA, FRONTEND = "llm-0-decode-0-d-worker-0", "llm-0-prefill-0-p-worker-1", "llm-0-frontend-0"


@pytest.mark.parametrize(
    ("host", "ask", "complaint"),
    [
        (EXTRA, lambda pod: pod.rank, "rank 2 is beyond .* in the template is 2"),
        (EXTRA, lambda pod: pod.world({"p-leader": 1, "p-worker": None}), "pod 1 is beyond clique"),
        (WORKER, lambda pod: pod.world({"d-leader": 1}), "'d-worker' is not among"),
        (WORKER, lambda pod: pod.world({"d-leader": 1, "d-worker": 3}), "does not add up to the 3 pods"),
        (WORKER, lambda pod: pod.world({"d-leader": 3, "d-worker": None}), "does not add up"),
        (WORKER, lambda pod: pod.world({"d-worker": 2, "d-leader": 1}), "order of cliqueNames"),
        (WORKER, lambda pod: pod.world({"d-leader": None, "d-worker": None}), "all but one"),
        (WORKER, lambda pod: pod.address_of("p-leader", group="prefill"), "group_replica"),
        (FRONTEND, lambda pod: pod.world_size, "no variable holds its size"),
        (FRONTEND, lambda pod: pod.world({"frontend": None}), "no variable holds the size"),
        (FRONTEND, lambda pod: pod.world({"frontend": 0}), "whole number from 1"),
    ],
)
def test_what_the_variables_do_not_bear_out_is_refused(ran, host, ask, complaint):
    with pytest.raises(DiscoveryError, match=complaint):
        ask(this_pod(ran[1][host]))


def test_missing_and_altered_variables_are_named(ran):
    with pytest.raises(
        DiscoveryError, match="GROVE_PCS_NAME is not set: run this in a pod of a PodCliqueSet"
    ):
        this_pod({})
    for name in ("GROVE_PCLQ_POD_INDEX", "GROVE_PCLQ_NAME"):
        with pytest.raises(DiscoveryError, match=f"{name} must be"):
            this_pod(ran[1][WORKER] | {name: "x"})
