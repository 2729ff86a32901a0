"""The production sample does what its comments say. It runs apart from the other samples, for which it has no room."""

import re
from pathlib import Path

import pytest
import yaml

from harness.disruptions import allows
from harness.waiting import eventually
from harness.workloads import Workloads, image_of, name_of, uid_of

SAMPLE = Path(__file__).parents[1] / "samples" / "production.yaml"
RANKS = [f"chat-0-model-{index}-{role}-0" for index in (0, 1) for role in ("leader", "worker")]


@pytest.fixture
def user(cluster, namespace):
    enforce = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    cluster.request("PATCH", f"/api/v1/namespaces/{namespace}", enforce)
    cluster.kubectl("create", "-n", namespace, "-f", SAMPLE)
    yield Workloads(cluster, namespace)
    cluster.kubectl("delete", "-n", namespace, "-f", SAMPLE, "--wait=false")


def served_by(user):
    return {name for name, entry in user.endpoints("chat-api").items() if entry["conditions"]["ready"]}


def test_it_serves_within_a_budget_and_recovers_from_a_restarted_rank(user):
    pods = user.ready(*RANKS)
    gpus = sum(
        int(pod["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"]) for pod in pods.values()
    )
    assert re.search(
        rf"\(production.yaml\).* \| {len(pods)} \| {gpus} \|", SAMPLE.with_name("README.md").read_text()
    )
    assert {pod["spec"]["priority"] for pod in pods.values()} == {100000}
    eventually(lambda: served_by(user) == {name_of(pods[leader]) for leader in RANKS[::2]})
    allows(user, "chat-0-model", 1, of=4)
    assert (
        eventually(lambda: user.get("hpa", "chat-0-model"))["spec"]["scaleTargetRef"]["name"]
        == "chat-0-model"
    )

    eventually(lambda: user.status("pclq", "chat-0-model-0-worker").get("readyRanks", False))
    user.crash(pods[RANKS[1]], recovers=True)
    leader, _ = (user.replacement(pods[rank]) for rank in RANKS[:2])
    eventually(lambda: served_by(user) == {name_of(leader), name_of(pods[RANKS[2]])})
    assert [user.pod_uids()[rank] for rank in RANKS[2:]] == [uid_of(pods[rank]) for rank in RANKS[2:]]


def test_an_update_takes_no_instance_before_an_extra_one_serves(user):
    user.ready(*RANKS)
    user.settled("chat")
    _, edited, _ = yaml.safe_load_all(SAMPLE.read_text().replace("v0.12.0", "next"))
    edited["spec"]["template"]["podCliqueScalingGroups"][0]["rollingUpdate"]["minReadySeconds"] = 0
    with user.recording() as moments:
        user.patch("pcs", "chat", {"spec": edited["spec"]})
        eventually(lambda: [image_of(pod)[-5:] for pod in user.pods().values()] == [":next"] * 4)
        user.ready(*RANKS)
    leaders = [sum("-leader-" in pod["spec"]["hostname"] for pod in moment.serving()) for moment in moments]
    assert (min(leaders[leaders.index(2) :]), max(leaders)) == (2, 3)
