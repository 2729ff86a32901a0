"""Budgets, failed ranks and brakes."""

from datetime import UTC, datetime

import pytest
import yaml

from harness.waiting import eventually
from harness.why import answer, explains, heals, why
from harness.workloads import clique, group, name_of

pytestmark = pytest.mark.slow

ONE = {"maxUnavailable": 1}
RECREATE = {"policy": "RecreateReplica"}


def cause(user, name, reason):
    """Wait until that is among the causes."""

    def find():
        found = {each["reason"]: each for each in answer(user, name)["causes"]}
        assert reason in found, why(user, name).out
        return found[reason]

    return eventually(find)


def serving_ranks(user, *cliques):
    eventually(lambda: all(any(user.status("pclq", name).get("readyRanks", ())) for name in cliques))


@pytest.fixture
def brake(cluster):
    """Restarts the operator with these brakes."""
    original = cluster.config.read_text()

    def restart(text):
        cluster.stop("operator")
        cluster.config.write_text(text)
        cluster.start("operator")

    yield lambda **brakes: restart(yaml.safe_dump(yaml.safe_load(original) | {"brakes": brakes}))
    restart(original)


def test_a_budget_that_is_spent_and_one_that_another_overlaps(user):
    front = clique("a", 2, minAvailable=1) | {"disruptionBudget": ONE}
    user.run(front, clique("b", 2), group("g", "b", replicas=2, disruptionBudget=ONE))
    heals(user)
    pods = user.pods()
    user.set_ready(pods["app-0-g-1-b-0"], False)
    spent = cause(user, "app", "DisruptionBudgetSpent")
    assert "pcsg/app-0-g, 1, is used up by replica 1: further evictions" in spent["message"]
    explains(user, name_of(pods["app-0-g-0-b-0"]), "DisruptionBudgetSpent", saying="429", remedy="raise")
    user.set_ready(pods["app-0-g-1-b-0"], True)
    user.set_ready(pods["app-0-a-1"], False)
    spent = cause(user, "app-0-a", "DisruptionBudgetSpent")
    assert f"used up by pod/{name_of(pods['app-0-a-1'])}" in spent["message"]
    user.set_ready(pods["app-0-a-1"], True)
    heals(user)

    path = f"/apis/policy/v1/namespaces/{user.namespace}/poddisruptionbudgets"
    eventually(
        lambda: set(map(name_of, user.cluster.request("GET", path)["items"])) >= {"app-0-a", "app-0-g"}
    )
    assert answer(user, "app")["warnings"] == []
    for name, selector in {
        "mine": {"matchLabels": {"grove.io/podclique": "app-0-a"}},
        "apart": {"matchExpressions": [{"key": "grove.io/podclique", "operator": "DoesNotExist"}]},
    }.items():
        user.cluster.request("POST", path, {"metadata": {"name": name}, "spec": ONE | {"selector": selector}})
    (warning,) = answer(user, "app")["warnings"]
    assert "mine also selects pods of pclq/app-0-a" in warning
    assert f"warning: {warning}" in why(user, "app").err

    # Changing a budget or the recovery restarts nothing.
    before = user.pod_uids()
    closed = group("g", "b", replicas=2, disruptionBudget={"maxUnavailable": 0}, recovery=RECREATE)
    user.edit(clique("a", 2, minAvailable=1), clique("b", 2), closed)
    assert "updateProgress" not in user.settled()["status"]
    assert user.pod_uids() == before
    (warning,) = answer(user, "app")["warnings"]
    assert "pcsg/app-0-g is 0" in warning


def test_a_failed_rank_that_backs_off_and_then_is_at_the_limit(user):
    members = clique("a"), clique("b")
    owner = user.run(*members, group("g", "a", "b", recovery=RECREATE))
    serving_ranks(user, "app-0-g-0-a", "app-0-g-0-b")
    past = {
        "count": 9,
        "lastRecreatedAt": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "reason": "earlier",
        "podCliqueSetGenerationHash": owner["status"]["currentGenerationHash"],
    }
    user.patch("pcsg", "app-0-g/status", {"status": {"recoveries": {"0": past}}})
    user.crash(user.pods()["app-0-g-0-a-0"], recovers=False)
    for name in ("app", "app-0-g-0-b"):
        message = cause(user, name, "RankFailure")["message"]
        assert "replica 0 of pcsg/app-0-g is recreated in 4m" in message
        assert "backing off after 9 recreations: a container of pod app-0-g-0-a-0 has restarted" in message
    user.edit(*members, group("g", "a", "b", recovery=RECREATE | {"limit": 9}))
    # Both members report the limit, each in a write of its own.
    eventually(lambda: all("lastErrors" in each["status"] for each in user.all("pclq")))
    assert "left for inspection" in cause(user, "app", "RecoveryLimitReached")["message"]
    assert "RankFailure" not in [each["reason"] for each in answer(user, "app")["causes"]]


def test_what_the_brakes_hold(user, brake):
    user.run(clique("a"), group("g", "a", replicas=2, recovery=RECREATE))
    user.run(clique("a"), name="next")
    serving_ranks(user, "app-0-g-0-a", "app-0-g-1-a")
    brake(halt=True)
    for index in range(2):
        user.crash(user.pods()[f"app-0-g-{index}-a-0"], recovers=False)
    user.edit(clique("a", container={"image": "server:2"}), name="next")
    for name in ("app", "app-0-g-0-a"):
        assert "brakes.halt" in cause(user, name, "TerminationHalted")["remedy"]
    assert (
        "once `brakes` in the operator's configuration allows it"
        in cause(user, "app", "RankFailure")["message"]
    )
    explains(user, "next", "RolloutHalted", saying="halted", remedy="brakes.halt")

    brake(maxTerminations=1, period="1h")
    assert "brakes.maxTerminations" in cause(user, "app", "TerminationRateLimited")["remedy"]
    heals(user, "next")
