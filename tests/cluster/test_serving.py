"""Real requests to a server of three ranks, which find each other through the cluster's DNS."""

import itertools
import json
import sys
from pathlib import Path

import pytest

from cluster import runtime, sets
from cluster.client import PORT, Client, ready_endpoints, requesting
from cluster.images import BASE
from cluster.node import wait
from cluster.release import Release, containers
from cluster.tools import run
from harness.cluster import Cluster
from harness.workloads import Json, Workloads, clique, group, name_of, pod_clique_set

HOSTNAMES = ["app-0-model-0-leader-0", "app-0-model-0-worker-0", "app-0-model-0-worker-1"]
_NUMBERS = itertools.count()
SURGE = {"maxSurge": 1, "maxUnavailable": 0}
PROBE = {"httpGet": {"path": "/sum?below=1", "port": PORT}, "periodSeconds": 1, "timeoutSeconds": 60}


@pytest.fixture(scope="module")
def cluster_with_grove(real_cluster: Cluster) -> Cluster:
    Release(real_cluster, helm=4).deploy("install")
    return real_cluster


@pytest.fixture
def workloads(cluster_with_grove: Cluster) -> Workloads:
    """A namespace with the server's code."""
    made = sets.namespace(cluster_with_grove, f"serving-{next(_NUMBERS)}")
    code = f"--from-file={Path(__file__).with_name('server.py')}"
    made.cluster.kubectl("create", "configmap", "server", code, f"--namespace={made.namespace}")
    return made


def _pod_spec(arguments: str, version: str, **container: object) -> Json:
    main = {
        "name": "main",
        "image": BASE,
        "command": ["sh", "-c", f"exec python3 /code/server.py {arguments}"],
        "env": [{"name": "VERSION", "value": version}],
        "volumeMounts": [{"name": "code", "mountPath": "/code"}],
        "securityContext": sets.SECURITY,
    }
    return {"containers": [main | container], "volumes": [{"name": "code", "configMap": {"name": "server"}}]}


def _service(selector: dict[str, str]) -> Json:
    spec = {"selector": selector, "ports": [{"port": PORT}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "front"}, "spec": spec}


def _set(version: str) -> Json:
    arguments = (
        "$(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)-leader-0.$(GROVE_HEADLESS_SERVICE) "
        "$(GROVE_PCSG_POD_INDEX) $(GROVE_PCSG_TEMPLATE_NUM_PODS)"
    )
    leader = _pod_spec(arguments, version, readinessProbe=PROBE)
    leader["readinessGates"] = [{"conditionType": "grove.io/replica-ready"}]
    return pod_clique_set(
        clique("leader", pod=leader, labels={"role": "leader"}),
        clique("worker", 2, pod=_pod_spec(arguments, version)),
        group("model", "leader", "worker", rollingUpdate=SURGE, recovery={"policy": "RecreateReplica"}),
    )


def _leader_worker_set() -> Json:
    # The kubelet expands the first variable, and the shell the others.
    arguments = '$(LWS_LEADER_ADDRESS) "$LWS_WORKER_INDEX" "${LWS_GROUP_SIZE}"'
    templates = {
        "size": 3,
        "leaderTemplate": {"spec": _pod_spec(arguments, "1", readinessProbe=PROBE)},
        "workerTemplate": {"spec": _pod_spec(arguments, "1")},
    }
    return {
        "apiVersion": "leaderworkerset.x-k8s.io/v1",
        "kind": "LeaderWorkerSet",
        "metadata": {"name": "app"},
        "spec": {"leaderWorkerTemplate": templates},
    }


def _apply(workloads: Workloads, manifests: str) -> None:
    """Retried, as the API server learns of a webhook's endpoint a moment after its pod is Ready."""
    namespace = f"--namespace={workloads.namespace}"
    wait(lambda: workloads.cluster.kubectl("apply", "--filename=-", namespace, input=manifests))


def _wait_until_served(workloads: Workloads) -> dict[str, Json]:
    """Wait until just the one replica runs and is the Service's endpoint, and return its pods."""
    pods = sets.ready(workloads, *HOSTNAMES)
    wait(lambda: list(ready_endpoints(workloads, "front")) == [name_of(pods[HOSTNAMES[0]])])
    return pods


def _next_answer(client: Client) -> Json:
    seen = len(client.answers)
    return wait(lambda: client.answers[seen:])[0]


def _assert_service_returns_after_killing(hostname: str, workloads: Workloads) -> None:
    before = _wait_until_served(workloads)
    # Grove recreates only a replica that it has seen ready.
    wait(lambda: all(all(each["status"].get("readyRanks", [""])) for each in workloads.all("pclq")))
    with requesting(workloads, "front") as client:
        assert _next_answer(client)["hostnames"] == HOSTNAMES
        assert client.failures == []

        task = containers(before[hostname])[0]["containerID"].removeprefix("containerd://")
        runtime.ctr("tasks", "kill", "--signal=KILL", task)
        wait(lambda: client.failures)

        answer = _next_answer(client)
        after = _wait_until_served(workloads)
    assert (answer["pod"], answer["hostnames"]) == (name_of(after[HOSTNAMES[0]]), HOSTNAMES)
    assert {*map(name_of, before.values())}.isdisjoint(map(name_of, after.values()))


def test_no_request_fails_in_a_surge_update_and_service_returns_after_a_worker_is_killed(
    workloads: Workloads,
) -> None:
    _apply(workloads, json.dumps(_set("1")) + json.dumps(_service({"role": "leader"})))
    _wait_until_served(workloads)

    with requesting(workloads, "front") as client:
        _next_answer(client)
        _apply(workloads, json.dumps(_set("2")))
        wait(lambda: bool(workloads.status("pcs", "app").get("updateProgress", {}).get("updateEndedAt")))
        _wait_until_served(workloads)
        wait(lambda: len(workloads.all("pod")) == len(HOSTNAMES))
        _next_answer(client)

    assert client.failures == []
    spare = [hostname.replace("model-0", "model-1") for hostname in HOSTNAMES]
    served = {(*answer["versions"], *answer["hostnames"]) for answer in client.answers}
    assert served == {("1", *HOSTNAMES), ("2", *spare), ("2", *HOSTNAMES)}

    _assert_service_returns_after_killing(HOSTNAMES[2], workloads)


def test_a_converted_leader_worker_set_serves_and_outlives_its_leader(
    workloads: Workloads, tmp_path: Path
) -> None:
    original = _leader_worker_set()
    service = _service(
        {"leaderworkerset.sigs.k8s.io/name": "app", "leaderworkerset.sigs.k8s.io/worker-index": "0"}
    )
    (tmp_path / "lws.json").write_text(json.dumps(original) + json.dumps(service))
    _apply(workloads, run(sys.executable, "-m", "grovectl", "convert", "-f", tmp_path / "lws.json"))

    [written] = original["spec"]["leaderWorkerTemplate"]["workerTemplate"]["spec"]["containers"]
    for pod in _wait_until_served(workloads).values():
        assert pod["spec"]["containers"][0]["command"] == written["command"]
    _assert_service_returns_after_killing(HOSTNAMES[0], workloads)
