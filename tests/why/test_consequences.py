"""The real cause comes first, and what merely follows from it is left out."""

from harness.waiting import eventually
from harness.why import answer, explains, heals, relations
from harness.workloads import clique, group, name_of, pod_clique_set

UNPULLABLE, UNREADY = {"image": "no-such-image:1"}, {"image": "never-ready:1"}


def test_a_leader_that_waits_for_its_worker_is_no_cause_but_one_in_another_model_is(user):
    model = clique("leader", container=UNREADY), clique("worker", container=UNPULLABLE)
    user.create(
        "pcs", pod_clique_set(*model, group("g", "leader", "worker"), clique("other", container=UNREADY))
    )

    def check():
        _, unready = explains(user, "app", "ImagePull", "NotReady", saying="pulled", remedy="name")
        assert [each["name"].rpartition("-")[0] for each in unready["objects"]] == ["app-0-other"]
        assert user.pods()["app-0-g-0-leader-0"]["status"]["phase"] == "Running"

    eventually(check)
    leader = name_of(user.pods()["app-0-g-0-leader-0"])
    (root,) = explains(user, leader, "ImagePull", saying="pulled", remedy="name")
    assert relations(root) == ["shares its replica with", "has"]


def test_a_chain_of_waiting_cliques_has_one_cause(user):
    entries = clique("a", container=UNREADY), clique("b"), clique("c")
    user.create("pcs", pod_clique_set(*entries, cliqueStartupType="CliqueStartupTypeInOrder"))
    last = name_of(eventually(lambda: user.pods().get("app-0-c-0", False)))
    for name in (last, "app"):
        explains(user, name, "NotReady", saying="not ready", remedy="readiness probe")


def test_scaled_gangs_behind_a_base_gang_that_does_not_fit_are_left_out(user):
    worker = clique("w", container={"resources": {"limits": {"nvidia.com/gpu": "9"}}})
    user.create("pcs", pod_clique_set(worker, group("g", "w", replicas=3)))
    eventually(lambda: len(user.pods()) == 3)
    explains(user, "app", "NoRoom", saying="gang app-0 does not fit", remedy="smaller pods")


def test_a_lost_node_comes_before_the_replacement_that_finds_no_other(user):
    pinned = {
        "nodeSelector": {"kubernetes.io/hostname": "node-7"},
        "tolerations": [
            {
                "key": "node.kubernetes.io/unreachable",
                "effect": "NoExecute",
                "operator": "Exists",
                "tolerationSeconds": 0,
            }
        ],
    }
    user.run(clique("a", pod=pinned), terminationDelay="1h")
    with user.cluster.failed_node("node-7"):
        eventually(lambda: len(user.all("pod")) == 2)
        root, *others = answer(user, "app")["causes"]
        assert (root["reason"], root["message"]) == ("NodeLost", "the node node-7 is not ready")
        assert others
    heals(user)


def test_a_rank_that_ran_out_of_memory_comes_before_the_many_that_exit_after_it(user):
    user.run(clique("leader"), clique("worker", 2), group("g", "leader", "worker"), terminationDelay="1h")
    for hostname, pod in user.pods().items():
        ending = {"exitCode": 137, "reason": "OOMKilled"} if "leader" in hostname else {"exitCode": 1}
        container = pod["status"]["containerStatuses"][0] | {
            "ready": False,
            "started": False,
            "restartCount": 1,
            "state": {"waiting": {"reason": "CrashLoopBackOff"}},
            "lastState": {"terminated": ending},
        }
        status = {"conditions": [{"type": "Ready", "status": "False"}], "containerStatuses": [container]}
        user.patch("pod", f"{name_of(pod)}/status", {"status": status})
    explains(user, "app", "Crash", "Crash", "TerminationCountdown", saying="lack of memory", remedy="limit")
