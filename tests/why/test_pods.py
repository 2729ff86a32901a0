"""Pods that are placed but do not serve, and what follows from that."""

import re
import shutil

from grovectl.sandbox import failures
from harness.waiting import eventually
from harness.why import answer, explains, heals, relations
from harness.workloads import clique, group, name_of, pod_clique_set


def test_an_image_that_cannot_be_pulled_is_one_cause_for_all_its_pods(user):
    user.create("pcs", pod_clique_set(clique("a", 3, container={"image": "no-such-image:1"}), clique("b")))
    (cause,) = explains(user, "app", "ImagePull", saying="no-such-image:1 cannot be pulled", remedy="name")
    assert {each["name"] for each in cause["objects"]} == set(map(name_of, user.pods("app-0-a").values()))
    heals(user, "app-0-b")


def test_a_pod_that_waits_for_a_clique_is_told_what_ails_that_clique(user):
    leader = clique("leader", container={"image": "no-such-image:1"})
    entries = leader, clique("worker", startsAfter=["leader"])
    user.create("pcs", pod_clique_set(*entries, cliqueStartupType="CliqueStartupTypeExplicit"))
    worker = name_of(eventually(lambda: user.pods().get("app-0-worker-0", False)))
    (root,) = explains(user, worker, "ImagePull", saying="pulled", remedy="name")
    assert relations(root) == ["starts after", "has"]


def test_a_crash_comes_before_the_countdown_that_it_starts(user, monkeypatch):
    monkeypatch.setenv("GROVE_SANDBOX_DIR", str(user.cluster.kubeconfig.parent))
    user.run(clique("a"), clique("b"), replicas=2, terminationDelay="1h")
    victim, bystander, _, elsewhere = (name_of(pod) for _, pod in sorted(user.pods().items()))
    failures.set_pod(victim, user.namespace, failed=True)
    logs = f"kubectl logs -n {user.namespace} {victim} -c main --previous"
    for name in ("app", victim, bystander):
        _, countdown = explains(
            user, name, "Crash", "TerminationCountdown", saying="exits with code 1", remedy=logs
        )
        assert re.search(r"gang termination is due in (1h0m|5\dm)", countdown["message"])
        assert "terminationDelay" in countdown["remedy"]
    assert relations(countdown) == ["would be terminated with"]
    assert answer(user, elsewhere)["healthy"]

    failures.set_pod(victim, user.namespace, failed=False)
    heals(user)


def test_a_members_countdown_concerns_only_its_group_replica(user):
    user.run(clique("a"), clique("b"), group("g", "a", "b", replicas=2))
    pods = user.ready(*(f"app-0-g-{index}-{name}-0" for index in "01" for name in "ab"))
    user.crash(pods["app-0-g-1-a-0"], recovers=False)
    explains(user, "app-0-g-1-b", "Crash", "TerminationCountdown", saying="code 1", remedy="kubectl logs")
    assert answer(user, "app-0-g-0-b")["healthy"]


def test_a_stalled_rollout_follows_its_cause_and_offers_the_way_back(user):
    user.run(clique("a", 2, minAvailable=1))
    broken = {"image": "never-ready:1"}
    user.edit(clique("a", 2, minAvailable=1, container=broken, rolling={"progressDeadline": "1s"}))
    _, stall = explains(
        user, "app", "NotReady", "RolloutStalled", saying="not ready", remedy="readiness probe"
    )
    assert f"grove rollout undo -n {user.namespace} app" in stall["remedy"]


def test_a_paused_rollout(user):
    user.run(clique("a"))
    user.strategy(paused=True)
    user.edit(clique("a", container={"image": "server:2"}))
    explains(user, "app", "RolloutPaused", saying="paused", remedy="grove rollout resume")
    user.strategy(paused=None)
    heals(user)


def test_no_operator_comes_first_however_well_the_status_looks(user, tmp_path):
    user.run(clique("a"))
    user.cluster.stop("operator")
    try:
        explains(user, "app", "NoOperator", saying="no operator is running", remedy="grove sandbox up")
        (cause,) = answer(user, "app", shutil.copyfile(user.cluster.kubeconfig, tmp_path / "config"))[
            "causes"
        ]
        assert cause["reason"] == "NoOperator"
        assert "grove install" in cause["remedy"]
        user.create("pcs", pod_clique_set(clique("a"), name="new"))
        explains(user, "new", "NoOperator", saying="no operator", remedy="grove sandbox up")
    finally:
        user.cluster.start("operator")
    heals(user, "new")
