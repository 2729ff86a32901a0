"""`disruptionBudget` against the API server's own evictions. `tests/gangs` has the drain."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.disruptions import (
    BUDGET_OF_ONE,
    EVICTED,
    FORBIDDEN,
    REFUSED,
    allows,
    evict,
    pairs,
    ranks,
    whole_pairs,
)
from harness.waiting import eventually
from harness.workloads import clique, image_of, uid_of

NO_REPLACEMENTS = {"count/pods": "0"}


def protected(user):
    user.run(*pairs(4, **BUDGET_OF_ONE))
    pods = user.ready(*ranks(0, 1, 2, 3))
    allows(user, "app-0-g", 1, of=8)
    return pods


def test_of_concurrent_evictions_one_gets_through_and_the_rest_of_its_replica_is_free(user):
    pods = protected(user)
    user.limit(NO_REPLACEMENTS)
    leaders = [pods[f"app-0-g-{index}-ldr-0"] for index in range(4)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda pod: evict(user, pod), leaders))
    assert sorted(answers) == [EVICTED, REFUSED, REFUSED, REFUSED]

    allows(user, "app-0-g", 0, of=6)
    assert [evict(user, pods[f"app-0-g-{index}-w-0"]) for index in range(4)] == answers


def test_a_standalone_clique_counts_pods_and_its_budget_goes_with_the_field(user):
    user.run(clique("a", 3, minAvailable=1) | {"disruptionBudget": {"maxUnavailable": 2}})
    pods = user.ready("app-0-a-0", "app-0-a-1", "app-0-a-2")
    allows(user, "app-0-a", 2, of=3)
    user.limit(NO_REPLACEMENTS)
    assert [evict(user, pod) for pod in pods.values()] == [EVICTED, EVICTED, REFUSED]

    user.edit(clique("a", 3, minAvailable=1))
    user.gone("pdb", "app-0-a")
    (last,) = user.pods().values()
    assert evict(user, last) == EVICTED


def test_an_update_waits_for_what_an_eviction_took(user):
    pods = protected(user)
    user.limit(NO_REPLACEMENTS)
    with user.recording() as moments:
        assert evict(user, pods["app-0-g-2-w-0"]) == EVICTED
        user.edit(*pairs(4, {"image": "server:2"}, **BUDGET_OF_ONE))
        # The update may only take the replica that is down anyway, and that one could not be replaced.
        user.condition("pcsg", "app-0-g", "UpdateInProgress", "True", "exceeded quota")
        eventually(lambda: "ERR_REPLACEMENT_IMPOSSIBLE" in str(user.status("pcsg", "app-0-g")))
        assert user.pod_uids() == {name: uid_of(pods[name]) for name in [*ranks(0, 1, 3), "app-0-g-2-ldr-0"]}

        user.delete("quota", "limit")
        for pod in pods.values():
            user.replacement(pod)
    assert min(map(whole_pairs, moments)) == 3
    assert set(map(image_of, moments[-1].serving())) == {"server:2"}


def test_an_eviction_is_refused_for_what_an_update_took(user):
    pods = protected(user)
    with user.watching() as watch:
        user.edit(*pairs(4, {"image": "never-ready"}, **BUDGET_OF_ONE))
        watch.until(lambda: watch.events)
        taken = watch.events[0][1]["spec"]["hostname"].rsplit("-", 2)[0]
        others = [pod for hostname, pod in pods.items() if not hostname.startswith(taken)]
        assert [evict(user, pod) for pod in others] == [REFUSED] * 6
    allows(user, "app-0-g", 0, of=6)
    assert evict(user, others[0]) == REFUSED


def test_while_grove_is_down_the_budget_holds_and_strangers_are_evicted(user, cluster):
    pods = protected(user)
    spec = {"containers": [{"name": "main", "image": "other:1"}]}
    stranger = user.create("pod", {"metadata": {"name": "stranger"}, "spec": spec})
    eventually(lambda: user.status("pod", "stranger")["phase"] == "Running")
    try:
        cluster.stop("operator")
        cluster.stop("webhook")
        assert evict(user, pods["app-0-g-0-w-0"]) == EVICTED
        allows(user, "app-0-g", 0, of=7)
        assert evict(user, pods["app-0-g-1-w-0"]) == REFUSED
        assert evict(user, pods["app-0-g-0-ldr-0"]) == REFUSED  # Only the operator can tell that it is free.
        assert evict(user, stranger) == EVICTED
    finally:
        cluster.sandbox.start("webhook", "operator")
    allows(user, "app-0-g", 1, of=8)


@pytest.mark.parametrize("gains_member", [False, True])
def test_a_replica_that_has_recovered_is_not_evicted_before_its_budget_selects_it(
    user, cluster, gains_member
):
    pods = protected(user)
    if gains_member:
        user.strategy(paused=True)
        *members, entry = pairs(4, **BUDGET_OF_ONE)
        user.edit(*members, clique("extra"), entry | {"cliqueNames": ["ldr", "w", "extra"]})
        eventually(lambda: "extra" in user.get("pcsg", "app-0-g")["spec"]["cliqueNames"])
    for index in (0, 1, 2):
        user.set_ready(pods[f"app-0-g-{index}-w-0"], False)
    allows(user, "app-0-g", 0, of=2)
    try:
        cluster.stop("operator")
        user.set_ready(pods["app-0-g-0-w-0"], True)
        assert [evict(user, pods[name]) for name in ranks(0)] == [REFUSED] * 2
        assert [evict(user, pods[name]) for name in ranks(1)] == [EVICTED] * 2
    finally:
        cluster.sandbox.start("operator")
    user.set_ready(pods["app-0-g-2-w-0"], True)
    allows(user, "app-0-g", 1, of=8)
    assert evict(user, pods["app-0-g-0-ldr-0"]) == EVICTED


def test_while_grove_is_down_a_replica_that_has_recovered_is_not_evicted(user, cluster):
    pods = protected(user)
    spec = {"containers": [{"name": "main", "image": "other:1"}]}
    stranger = user.create("pod", {"metadata": {"name": "other-0-g-0-w-abcde"}, "spec": spec})
    user.set_ready(pods["app-0-g-0-w-0"], False)
    allows(user, "app-0-g", 0, of=6)
    leader, dry_run = pods["app-0-g-0-ldr-0"], {"deleteOptions": {"dryRun": ["All"]}}
    try:
        cluster.stop("operator")
        assert evict(user, leader, **dry_run) == EVICTED
        assert evict(user, leader, apiVersion="policy/v1beta1", **dry_run) == EVICTED
        cluster.stop("webhook")
        user.set_ready(pods["app-0-g-0-w-0"], True)
        assert evict(user, leader) == FORBIDDEN
        assert evict(user, pods["app-0-g-3-ldr-0"]) == REFUSED
        assert evict(user, stranger) == EVICTED
    finally:
        cluster.sandbox.start("webhook", "operator")
    allows(user, "app-0-g", 1, of=8)
    assert evict(user, leader) == EVICTED
