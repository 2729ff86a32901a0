"""`grove logs`, through the real API server to the sandbox's kubelets."""

import re
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest

from grove_api import labels
from grovectl.cluster import connect
from grovectl.sandbox import pod_status
from grovectl.sandbox.api import STRATEGIC_PATCH, RequestFailed, Server
from harness.waiting import eventually
from harness.workloads import Workloads, clique, group, name_of, pod_clique_set

LEADER, WORKER = "rank 0 app-0-model-0-leader-0", "rank 1 app-0-model-0-worker-0"


@pytest.fixture
def live(cluster, namespace):
    return Workloads(cluster, namespace)


@pytest.fixture
def logs(grove, cluster, namespace):
    return lambda *args: grove("logs", *args, "-n", namespace, "--kubeconfig", cluster.kubeconfig)


def speakers(outcome):
    return list(dict.fromkeys(re.findall(r"^\[(.*?)\] ", outcome.out, re.MULTILINE)))


def report(live, pod, status):
    live.cluster.request(
        "PATCH", live.path("pod", f"{name_of(pod)}/status"), {"status": status}, STRATEGIC_PATCH
    )


def crash(live, pod, message):
    status = pod_status.crashing(pod, datetime.now(UTC))
    status["containerStatuses"][0]["lastState"]["terminated"]["message"] = message
    report(live, pod, status)


def test_each_kind_selects_its_pods_in_order_of_rank(logs, live):
    two = {"containers": [{"name": "main", "image": "a"}, {"name": "proxy", "image": "b"}]}
    model = group("model", "leader", "worker", replicas=2, minAvailable=1)
    live.run(clique("router", pod=two), clique("worker"), clique("leader"), model)
    members = [f"app-0-model-{index}-{role}-0" for index in (0, 1) for role in ("leader", "worker")]
    pods = live.ready("app-0-router-0", *members)
    second, router = (
        [each.replace("model-0", "model-1") for each in (LEADER, WORKER)],
        "rank 0 app-0-router-0",
    )
    for args, expected in {
        ("app",): [LEADER, WORKER, *second, f"{router}/main"],
        ("pg/app-0",): [LEADER, WORKER, f"{router}/main"],
        ("pcsg/app-0-model",): [LEADER, WORKER, *second],
        ("pcsg/app-0-model", "--replica", 1): second,
        ("pclq", "app-0-model-0-worker"): [WORKER],
        (name_of(pods[members[0]]),): [LEADER],
        ("app", "-c", "proxy"): [f"{router}/proxy"],
        ("-l", f"{labels.CLIQUE}=app-0-router", "--all-containers"): [f"{router}/main", f"{router}/proxy"],
        ("app", "--tail", 0): [],
    }.items():
        outcome = logs(*args)
        assert (outcome.code, outcome.err, speakers(outcome)) == (0, "", expected), args
    assert logs("pclq/app-0-model-0-worker", "--tail", 1).out == f"[{WORKER}] (simulated) ready\n"
    for args, words in {
        ("app", "-c", "nope"): "one of main, proxy",
        ("app", "--previous"): "drop --previous",
        ("pg/app-0", "--replica", 0): "--replica is for a set or a group",
        ("app", "--replica", 7): "has no pods",
        ("app", "-f", "--max-log-requests", 2): "raise --max-log-requests",
    }.items():
        outcome = logs(*args)
        assert (outcome.code, words in outcome.err) == (1, True), outcome

    worker = pods[members[1]]
    worker["status"]["containerStatuses"][0]["state"]["running"]["startedAt"] = "2020-01-01T00:00:00Z"
    report(live, worker, worker["status"])
    assert speakers(logs("pcsg/app-0-model", "--replica", 0, "--since", "1h")) == [LEADER]
    crash(live, worker, "\x1b[31mred\x1b[0m \x1b]0;title\x07 \x9b2J")
    before = logs("app", "--previous")
    assert speakers(before) == [WORKER]
    assert before.out.endswith("exited with code 1: red \\x1b]0;title\\x07 \\x9b2J\n")


def test_a_pod_without_a_log_does_not_end_the_rest(logs, live):
    nowhere = {"nodeSelector": {"no": "such-node"}}
    entries = clique("a", container={"image": "no-such-image"}), clique("b", pod=nowhere), clique("c")
    live.create("pcs", pod_clique_set(*entries))

    def check():
        outcome = logs("app")
        assert (outcome.code, speakers(outcome)) == (1, ["rank 0 app-0-c-0"])
        assert re.search(r"app-0-a-0: .*ImagePullBackOff\n.*app-0-b-0: it has no node yet", outcome.err)

    eventually(check)


def test_following_goes_through_a_restart_and_a_replacement(live, cluster, tmp_path):
    live.run(clique("worker"))
    (pod,) = live.ready("app-0-worker-0").values()
    file = tmp_path / "out"
    command = [sys.executable, "-m", "grovectl", "logs", "app", "-f", "--tail=1", "-n", live.namespace]

    def said():
        return re.findall(r"\(simulated\) (\w+)", file.read_text())

    def shows(*words):
        def check():
            assert said() == list(words), file.read_text()

        eventually(check)

    life = ("starting", "running", "ready")
    with file.open("w") as out:
        process = subprocess.Popen([*command, "--kubeconfig", cluster.kubeconfig], stdout=out, stderr=out)
    try:
        shows("ready")
        crash(live, pod, "out of memory")
        shows("ready", "exited")
        report(live, pod, pod_status.restarted(live.get("pod", name_of(pod)), datetime.now(UTC)))
        shows("ready", "exited", *life)
        live.delete("pod", name_of(pod))
        eventually(lambda: sorted(said()[5:]) == sorted(("stopping", *life)))
    finally:
        process.send_signal(signal.SIGTERM)
        process.wait()
    assert "Traceback" not in file.read_text()


def test_a_terminating_pod_has_the_same_last_line_in_every_request(live, cluster):
    live.run(clique("worker"))
    (pod,) = live.ready("app-0-worker-0").values()
    name = name_of(pod)
    live.patch("pod", name, {"metadata": {"finalizers": ["example.com/keep"]}})
    live.delete("pod", name)
    client = connect(cluster.kubeconfig, None).client

    def log():
        return list(
            client.stream(live.path("pod", f"{name}/log"), params={"follow": True, "timestamps": True})
        )

    first, began = log(), int(time.time())
    eventually(lambda: int(time.time()) > began and live.status("pod", name)["phase"] == "Succeeded")
    second = log()
    live.patch("pod", name, {"metadata": {"finalizers": None}})
    assert first[-1].endswith(b"stopping: the pod was deleted")
    assert second[-1] == first[-1]


def test_the_kubelets_answer_only_the_api_servers_certificate(cluster):
    credentials = cluster.sandbox.credentials
    url = f"https://127.0.0.1:{cluster.sandbox.state.load().ports['kubelets']}"

    def status(trust):
        with pytest.raises(RequestFailed) as refusal:
            Server(url, trust).request("GET", "/containerLogs/default/none/main")
        return refusal.value.status

    known = credentials.trust()
    known.load_cert_chain(credentials.serving / "tls.crt", credentials.serving / "tls.key")
    eventually(lambda: status(known) == 404)
    assert status(credentials.trust()) == 0
