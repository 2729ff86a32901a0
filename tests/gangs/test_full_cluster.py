"""Reservations, preemption and node autoscalers, on a cluster that is exactly full."""

import os
from itertools import cycle

import pytest

from harness.gangs import BLOCK, IN_ONE_RACK, workers
from harness.waiting import eventually
from harness.why import explains
from harness.workloads import condition, group, image_of, is_ready, name_of, uid_of

ROUNDS = int(os.environ.get("GROVE_ROUNDS", "6"))
PLACEHOLDERS = "/api/v1/namespaces/grove-system/pods"


def model(image):
    cliques = [workers(1, "leader"), workers(1), workers(1, "front")]
    for each in cliques[:2]:
        each["spec"]["podSpec"]["containers"][0]["image"] = image
    return *cliques, group("g", "leader", "w", recovery={"policy": "RecreateReplica"})


def is_bound(pod):
    return "nodeName" in pod["spec"]


def fill(user, site):
    """Three pods have all three GPUs. A plain pod and a gang of the same priority each wait for one."""
    site.nodes(1, 1, 1)
    user.run(*model("server:0"))
    user.submit("rival", workers(1))
    user.queue("batch")
    user.waits("rival-0")
    user.condition("pod", "batch", "PodScheduled", "False", "Insufficient")


def nominated(user, count):
    def check():
        pods = [
            pod for pod in user.members("app") if not is_bound(pod) and pod["status"].get("nominatedNodeName")
        ]
        assert len(pods) == count
        return {name_of(pod): condition(pod, "PodScheduled")["lastProbeTime"] for pod in pods}

    return eventually(check)


def restart_scheduler(user, cluster):
    """Returns once kube-scheduler is at work again, and the nominations have been renewed since."""
    cluster.stop("scheduler")
    cluster.start("scheduler")
    user.queue("probe", nodeSelector={"no": "node"})
    user.condition("pod", "probe", "PodScheduled", "False", "didn't match")
    user.delete("pod", "probe")
    before = nominated(user, 2)
    eventually(lambda: all(time > before[name] for name, time in nominated(user, 2).items()))


@pytest.mark.slow
def test_every_update_and_recovery_gets_its_room_back(user, site, cluster):
    """`GROVE_ROUNDS` makes this longer."""
    fill(user, site)
    causes, restarts = (
        cycle(("update", "lost rank", "lost pod")),
        cycle(("", "operator", "", "scheduler", "", "operator", "")),
    )
    for number, cause, restart in zip(range(1, ROUNDS + 1), causes, restarts, strict=False):
        old = user.members("app-0-front" if cause == "lost pod" else "app-0-g")
        restart = "operator" if restart and cause == "lost pod" else restart
        # The first pod ends at once where the operator deletes it, unless kube-scheduler is to forget its room.
        slow = old if restart == "scheduler" else old[-1:]
        for pod in old:
            user.set_exit_delay(pod, "1h" if pod in slow else "0s")
        if cause == "update":
            user.edit(*model(f"server:{number}"))
        else:
            user.delete("pod", name_of(old[-1]))
        if restart == "operator":
            eventually(lambda old=old: not {*map(uid_of, old)} <= {*map(uid_of, user.members("app"))})
            cluster.stop("operator")
            cluster.start("operator")
        nominated(user, len(old))
        if restart == "scheduler":
            restart_scheduler(user, cluster)
        for pod in slow:
            user.set_exit_delay(pod, "0s")
        new = {pod["spec"]["hostname"]: pod for pod in user.runs("app", 3)}
        for pod in old:
            successor = new[pod["spec"]["hostname"]]
            assert (successor["spec"]["nodeName"], uid_of(successor) == uid_of(pod)) == (
                pod["spec"]["nodeName"],
                False,
            )
            assert cause != "update" or image_of(successor) == f"server:{number}"
        eventually(lambda: user.status("pclq", "app-0-g-0-w").get("readyRanks", ()) != ())
        user.condition("pcs", "app", "UpdateInProgress", "False")
    assert not any(map(is_bound, [user.get("pod", "batch"), *user.members("rival")]))
    eventually(lambda: not cluster.request("GET", PLACEHOLDERS)["items"])


def test_an_update_under_a_full_quota_gets_its_room_back(user, site):
    fill(user, site)
    user.limit({"pods": "5"})
    user.edit(*model("server:1"))
    eventually(lambda: sorted(map(image_of, user.runs("app-0-g", 2))) == ["server:1"] * 2)


def test_a_gang_preempts_a_plain_pod_and_one_whole_replica(user, site):
    site.nodes(1, 1, 1, 1, 1)
    user.run(workers(2), group("g", "w", replicas=2), name="low")
    user.queue("batch")
    eventually(lambda: is_ready(user.get("pod", "batch")))
    base, victims = user.members("low-0-g-0"), [user.get("pod", "batch"), *user.members("low-0-g-1")]
    for pod in victims:
        user.set_exit_delay(pod, "1h")

    user.submit("app", workers(3), priorityClassName=user.priority_class(100))
    explains(user, "app", "Preempting", saying="lower priority", remedy="grace period")
    for pod in victims:
        user.condition("pod", name_of(pod), "DisruptionTarget", "True", "the gang app-0")
    eventually(
        lambda: (
            {each["involvedObject"]["uid"] for each in user.events("Preempted")} == {*map(uid_of, victims)}
        )
    )
    for pod in victims:
        user.set_exit_delay(pod, "0s")
    assert [pod["spec"]["priority"] for pod in user.runs("app", 3)] == [100] * 3
    assert list(map(uid_of, user.runs("low", 2))) == list(map(uid_of, base))


def test_a_gang_that_lacks_room_is_shown_to_node_autoscalers_until_it_has_some(user, site):
    [node] = site.nodes(1)
    user.submit("app", workers(2))
    for pod in eventually(lambda: len(pods := user.members("app")) == 2 and pods):
        user.condition("pod", name_of(pod), "PodScheduled", "False", "needs 2 nvidia.com/gpu")
    assert {condition(pod, "PodScheduled")["reason"] for pod in user.members("app")} == {"Unschedulable"}
    explains(user, "app", "NoRoom", saying="1 free", remedy="priority of 0")
    eventually(lambda: user.status("pclq", "app-0-w").get("observedGeneration") == 1)
    site.resize(node, 2)
    user.runs("app", 2)


def test_replicas_that_must_be_spread_are_each_packed_in_a_rack_of_their_own(user, site):
    site.rack("block-0/rack-0", 4)
    site.rack("block-1/rack-1", 8)
    selector = {"matchLabels": {"grove.io/podcliquescalinggroup-pod-index": "0"}}
    rule = {
        "maxSkew": 1,
        "topologyKey": BLOCK,
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": selector,
    }
    pod = {"topologySpreadConstraints": [rule]}
    user.run(
        workers(1, pod=pod), workers(1, "x"), group("g", "w", "x", replicas=2, topologyConstraint=IN_ONE_RACK)
    )
    racks = [site.racks_of(user.members(f"app-0-g-{index}")) for index in (0, 1)]
    assert racks == [{"block-0/rack-0"}, {"block-1/rack-1"}]
    assert not user.events("PlacementRetried")


def test_a_gang_waits_for_its_claim_with_its_gates_on(user, site):
    site.nodes(2)
    volumes = [{"name": "weights", "persistentVolumeClaim": {"claimName": "weights"}}]
    user.submit("app", workers(2, pod={"volumes": volumes}))
    user.waits("app-0", "WaitingForVolume", saying="weights")
    explains(user, "app", "WaitingForVolume", saying="weights", remedy="claim")
