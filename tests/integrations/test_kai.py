"""What Grove writes so that KAI neither evicts nor misplaces a running gang. The tests bind the pods."""

from datetime import datetime

import pytest

from harness.third_party import KAI_POD_GROUPS, older_kai
from harness.waiting import eventually
from harness.why import explains
from harness.workloads import clique, group, name_of, uid_of

pytestmark = pytest.mark.slow

QUEUE = {"labels": {"kai.scheduler/queue": "team"}}
LEADER, WORKER = "app-0-g-0-leader-0", "app-0-g-0-worker-0"
FRONTENDS = ("app-0-front-0", "app-0-front-1")
HOST = "kubernetes.io/hostname"


def role(name, replicas=1, **pod):
    return clique(name, replicas, pod={"schedulerName": "kai-scheduler", **pod})


def model(workers=1, **fields):
    return role("front", 2), role("leader"), role("worker", workers), group("g", "leader", "worker", **fields)


def run(user, *hostnames):
    pods = user.place(*hostnames)
    eventually(lambda: "lastScheduled" in user.status("pg", "app-0"))
    return pods


def needs(user, name, **minimums):
    """Wait until a PodGroup asks for this many pods of exactly these roles."""

    def check():
        spec = user.get("kai", name)["spec"]
        assert {each["name"].rpartition("-")[2]: each["minMember"] for each in spec["subGroups"]} == minimums
        assert spec["minMember"] == sum(minimums.values())

    eventually(check)


def pod_group_of(pod):
    return pod["metadata"]["annotations"]["pod-group-name"]


def lose(user, pod):
    user.delete("pod", name_of(pod))
    user.gone("pod", name_of(pod))


@pytest.fixture
def older(cluster):
    with older_kai(cluster, KAI_POD_GROUPS):
        yield
    # For up to a minute, a watch goes on pruning by the schema that it began with.
    cluster.stop("operator")
    cluster.start("operator")


@pytest.fixture(params=["v0.17", "older"])
def either(request):
    if request.param == "older":
        request.getfixturevalue("older")


def test_a_gang_that_kai_is_to_evict_stays_in_one_pod_group(user):
    user.submit(
        *model(replicas=0), metadata=QUEUE | {"annotations": {"kai.scheduler/staleness-grace-period": "5m"}}
    )
    run(user, *FRONTENDS)
    user.scale("pcsg", "app-0-g", 1)
    assert pod_group_of(user.pending(WORKER)) == "app-0"
    needs(user, "app-0", front=2, leader=1, worker=1)


def test_kai_evicts_no_short_gang_unless_the_user_gives_it_a_valid_time(user):
    user.submit(role("a"), metadata=QUEUE)
    for given, written in ((None, "-1s"), ("5m", "5m"), ("soon", "-1s")):
        user.patch(
            "pcs", "app", {"metadata": {"annotations": {"kai.scheduler/staleness-grace-period": given}}}
        )
        eventually(
            lambda written=written: user.get("kai", "app-0")["spec"]["stalenessGracePeriod"] == written
        )


def test_a_waking_group_has_a_pod_group_of_its_own(either, user):
    user.submit(*model(replicas=0), metadata=QUEUE)
    run(user, *FRONTENDS)
    user.scale("pcsg", "app-0-g", 1)
    assert {pod_group_of(user.pending(name)) for name in (LEADER, WORKER)} == {"app-0-g-0-p1"}
    needs(user, "app-0-g-0-p1", leader=1, worker=1)
    needs(user, "app-0", front=2)

    lose(user, user.place(*FRONTENDS, LEADER, WORKER)[LEADER])
    assert pod_group_of(user.pending(LEADER)) == "app-0-g-0-p1"
    needs(user, "app-0-g-0-p1", worker=2)
    user.scale("pcsg", "app-0-g", 0)
    user.has("kai", "app-0")
    assert not user.errors()


def test_the_minimum_leaves_out_the_pods_that_cannot_run(either, user):
    user.submit(*model(workers=2), metadata=QUEUE)
    pods = run(user, *FRONTENDS, LEADER, WORKER, "app-0-g-0-worker-1")
    lose(user, pods[WORKER])
    waiting = user.pending(WORKER)
    needs(user, "app-0", front=2, leader=1, worker=2)
    user.refuse(waiting)
    needs(user, "app-0", front=2, leader=1, worker=1)

    # KAI takes no minimum of 0, so a clique without a scheduled pod joins the subgroup of another rank.
    lose(user, pods["app-0-g-0-worker-1"])
    needs(user, "app-0", front=2, leader=3)
    for hostname in (WORKER, "app-0-g-0-worker-1"):
        waiting = user.pending(hostname)
        assert waiting["metadata"]["labels"]["kai.scheduler/subgroup-name"] == "app-0-g-0-leader"
        user.refuse(waiting)
    needs(user, "app-0", front=2, leader=1)

    # With no rank left, the replica starts again apart from the frontends.
    lose(user, pods[LEADER])
    needs(user, "app-0", front=2)
    needs(user, "app-0-g-0-p1", leader=1, worker=2)
    assert {uid_of(user.pods()[name]) for name in FRONTENDS} == {uid_of(pods[name]) for name in FRONTENDS}


def test_older_kai_costs_one_more_write_and_is_no_error(older, user):
    user.submit(role("a"), metadata=QUEUE)
    run(user, "app-0-a-0")
    user.let_the_operator_act()
    assert [request.split()[0] for request in user.writes("podgroups")] == ["create", "patch"]
    assert not user.errors()


def test_the_base_gangs_pod_group_is_older_than_those_of_the_scaled_gangs(user):
    user.submit(*model(replicas=3), metadata=QUEUE)
    user.has("kai", "app-0", "app-0-g-0", "app-0-g-1")
    created = {
        name_of(each): datetime.fromisoformat(each["metadata"]["creationTimestamp"])
        for each in user.all("kai")
    }
    assert created.pop("app-0") < min(created.values())


def test_a_deleted_rank_is_not_counted_as_a_recovery_but_a_failed_one_is(user):
    user.submit(*model(recovery={"policy": "RecreateReplica"}), metadata=QUEUE)
    for end, count in ((lambda pod: user.delete("pod", name_of(pod)), None), (user.end_pod, 1)):
        pods = run(user, *FRONTENDS, LEADER, WORKER)
        eventually(lambda: bool(user.status("pclq", "app-0-g-0-worker").get("readyRanks")))
        end(pods[WORKER])
        user.gone("pod", name_of(pods[LEADER]))
        user.pending(LEADER)
        eventually(
            lambda count=count: (
                user.status("pcsg", "app-0-g").get("recoveries", {}).get("0", {}).get("count") == count
            )
        )


def test_a_replacement_is_tied_to_the_domain_of_its_gang_for_as_long_as_that_runs_there(user):
    user.add("ct", user.namespace, spec={"levels": [{"domain": "host", "key": HOST}]})
    own = {"key": "example.com/pool", "operator": "DoesNotExist"}
    required = "requiredDuringSchedulingIgnoredDuringExecution"
    affinity = {"nodeAffinity": {required: {"nodeSelectorTerms": [{"matchExpressions": [own]}]}}}
    constraint = {"topologyName": user.namespace, "pack": {"required": "host"}}
    members = role("leader", affinity=affinity), role("worker")
    user.submit(*members, group("g", "leader", "worker", topologyConstraint=constraint), metadata=QUEUE)
    leader, worker = user.bind(LEADER, "node-1"), user.bind(WORKER, "node-1")

    def expressions():
        [term] = user.pending(LEADER)["spec"]["affinity"]["nodeAffinity"][required]["nodeSelectorTerms"]
        return term["matchExpressions"]

    lose(user, leader)
    assert expressions() == [own, {"key": HOST, "operator": "In", "values": ["node-1"]}]
    lose(user, worker)
    eventually(lambda: expressions() == [own])

    user.bind(LEADER, "node-0")
    user.bind(WORKER, "node-1")
    explains(
        user,
        "app",
        "TopologyConstraintBroken",
        saying="run in node-0, node-1",
        remedy="delete all the pods outside it",
    )
    user.delete("ct", user.namespace)


def test_why_gives_the_numbers_of_a_queue_that_is_over_its_limit(user):
    user.submit(role("a"), metadata=QUEUE)
    user.refuse(user.pending("app-0-a-0"))
    reason = {"reason": "OverLimit", "message": "Limit is 1 GPUs"}
    user.found("kai", "app-0")
    user.patch("kai", "app-0", {"status": {"schedulingConditions": [{"reasons": [reason]}]}})
    explains(
        user,
        "app",
        "QueueQuotaExceeded",
        saying="team has too little quota left: Limit is 1",
        remedy="raised",
    )


def test_an_update_waits_while_its_queue_is_missing(user):
    user.add("kai-queue", user.namespace)
    user.submit(role("a"), metadata={"labels": {"kai.scheduler/queue": user.namespace}})
    before = run(user, "app-0-a-0")["app-0-a-0"]
    user.delete("kai-queue", user.namespace)
    user.edit(role("a", terminationGracePeriodSeconds=5))
    user.reports(f"queue {user.namespace} does not exist")
    assert user.pod_uids() == {"app-0-a-0": uid_of(before)}
    user.add("kai-queue", user.namespace)
    user.gone("pod", name_of(before))


def test_a_coherent_update_waits_for_the_queue_that_its_new_gangs_will_have(user):
    user.submit(role("a"), metadata=QUEUE)
    user.strategy(type="Coherent")
    before = run(user, "app-0-a-0")["app-0-a-0"]
    user.patch("pcs", "app", {"metadata": {"labels": {"kai.scheduler/queue": user.namespace}}})
    user.edit(role("a", terminationGracePeriodSeconds=5))
    user.reports(f"queue {user.namespace} does not exist")
    assert user.pod_uids() == {"app-0-a-0": uid_of(before)}
    user.add("kai-queue", user.namespace)
    user.gone("pod", name_of(before))


def test_under_older_kai_a_waiting_surge_pod_leaves_with_its_clique_though_the_rest_is_unready(older, user):
    surging = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    user.submit(role("a") | surging, role("b"), metadata=QUEUE)
    pods = run(user, "app-0-a-0", "app-0-b-0")
    user.edit(role("a", terminationGracePeriodSeconds=5) | surging, role("b"))
    assert pod_group_of(user.pending("app-0-a-1")) == "app-0"
    user.set_ready(pods["app-0-b-0"], False)
    user.patch("pcs", "app", {"metadata": {"labels": {"kai.scheduler/queue": "later"}}})
    lose(user, pods["app-0-a-0"])
    needs(user, "app-0", b=1)
    assert pod_group_of(user.pending("app-0-a-0")) == "app-0-a-p1"
    assert user.found("kai", "app-0-a-p1")["spec"]["queue"] == "team"
