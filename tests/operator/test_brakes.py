"""The cluster-wide halt, and the limit on terminations."""

from urllib.request import ProxyHandler, build_opener

import pytest
import yaml

from harness.disruptions import RECREATE, pairs
from harness.waiting import eventually
from harness.workloads import clique, condition, image_of, name_of, uid_of

pytestmark = pytest.mark.slow


@pytest.fixture
def restart(cluster):
    """Restarts the operator with these brakes."""
    original = cluster.config.read_text()

    def with_brakes(**brakes):
        cluster.stop("operator")
        config = yaml.safe_dump(yaml.safe_load(original) | {"brakes": brakes})
        cluster.config.write_text(config if brakes else original)
        cluster.start("operator")

    yield with_brakes
    if cluster.config.read_text() != original:
        with_brakes()


def reports(cluster, *samples):
    port = yaml.safe_load(cluster.config.read_text())["server"]["metrics"]["port"]

    def check():
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics", timeout=30) as reply:
            assert not set(samples) - set(reply.read().decode().splitlines())

    eventually(check)


def codes(user, *sets):
    return [error["code"] for name in sets for error in user.status("pcs", name).get("lastErrors", ())]


def test_the_halt_holds_all_but_replacements_and_the_limit_spans_sets_and_restarts(user, cluster, restart):
    user.run(clique("a"), name="breached", terminationDelay="1s")
    user.run(*pairs(1, recovery=RECREATE), name="ranked")
    user.run(clique("a"), clique("b"), name="edited")
    eventually(lambda: user.status("pclq", "ranked-0-g-0-w").get("readyRanks", []))
    pods = user.pods()
    failed = [pods["breached-0-a-0"], pods["ranked-0-g-0-w-0"]]

    def survivors():
        return [pod for pod in failed if uid_of(pod) in user.pod_uids().values()]

    restart(halt=True)
    for pod in failed:
        user.crash(pod, recovers=False)
    user.edit(clique("a", container={"image": "server:2"}), clique("b"), name="edited")
    eventually(lambda: codes(user, "breached", "ranked") == ["ERR_BRAKES_HALTED"] * 2)
    eventually(lambda: condition(user.get("pcs", "edited"), "UpdateInProgress")["reason"] == "Halted")
    reports(
        cluster,
        "grove_brakes_halted 1.0",
        "grove_terminations_held 2.0",
        'grove_rollouts{state="halted"} 1.0',
    )
    lost = pods.pop("edited-0-b-0")
    user.delete("pod", name_of(lost))
    user.replacement(lost)
    assert set(map(uid_of, pods.values())) <= set(user.pod_uids().values())

    restart(maxTerminations=1, period="1h")
    assert image_of(user.replacement(pods["edited-0-a-0"])) == "server:2"
    eventually(lambda: codes(user, "breached", "ranked") == ["ERR_TERMINATION_RATE_LIMITED"])
    eventually(lambda: len(survivors()) == 1)

    restart(maxTerminations=1, period="1h")
    reports(cluster, "grove_brakes_halted 0.0", "grove_terminations_held 1.0")
    (held,) = survivors()

    restart()
    user.replacement(held)
    eventually(lambda: not codes(user, "breached", "ranked"))
