"""Pods that end, go or turn unready."""

from datetime import datetime

from harness.waiting import eventually
from harness.workloads import clique, condition, group, name_of, one_active_pod_per_index, pod_clique_set


def created(pod):
    return datetime.fromisoformat(pod["metadata"]["creationTimestamp"])


def test_a_pod_is_replaced_at_its_index_however_it_ends(user):
    user.run(clique("a", 5))
    pods = list(user.ready(*(f"app-0-a-{n}" for n in range(5))).values())
    with user.watching(one_active_pod_per_index) as watch:
        user.end_pod(pods[0], "Failed", "Evicted")
        user.end_pod(pods[1], "Succeeded")
        user.delete("pod", name_of(pods[2]), gracePeriodSeconds=0)
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(pods[3])}}
        user.cluster.request("POST", user.path("pod", f"{name_of(pods[3])}/eviction"), eviction)
        expected = sorted(map(name_of, [*map(user.replacement, pods[:4]), pods[4]]))
        eventually(lambda: sorted(user.names("pod")) == expected)
    assert len(watch.added()) == 4
    eventually(lambda: user.pod_groups("app-0") == {"app-0-a": expected})


def test_a_pod_stuck_terminating_is_replaced_and_counts_for_nothing(user):
    user.run(clique("a"))
    stuck = user.pods()["app-0-a-0"]
    user.patch("pod", name_of(stuck), {"metadata": {"finalizers": ["example.com/stuck"]}})
    user.delete("pod", name_of(stuck))
    new = user.replacement(stuck)
    assert user.pod_groups("app-0") == {"app-0-a": [name_of(new)]}
    user.set_ready(new, False)
    user.condition("pclq", "app-0-a", "MinAvailableBreached", "True", "0 of 1 pods are ready")
    assert user.status("pclq", "app-0-a")["replicas"] == 1
    user.patch("pod", name_of(stuck), {"metadata": {"finalizers": None}})


def test_a_pod_that_fails_again_is_replaced_after_a_back_off_that_survives_a_restart(user):
    user.run(clique("a"))
    first = user.pods()["app-0-a-0"]
    user.end_pod(first)
    second = user.replacement(first)
    user.cluster.stop("operator")
    user.end_pod(second)
    user.cluster.start("operator")
    third = user.replacement(second)
    assert (created(third) - created(second)).total_seconds() >= 4
    assert [pod["metadata"]["annotations"]["grove.io/attempt"] for pod in (second, third)] == ["2", "3"]

    user.end_pod(third, reason="Evicted")
    user.condition("pcs", "app", "Available", "False", "pod app-0-a-0 ended (Evicted)")
    user.condition("pclq", "app-0-a", "MinAvailableBreached", "True")


def test_unready_pods_show_at_every_level_once_too_few_are_left(user):
    user.run(clique("w", 2, minAvailable=1), group("g", "w"))
    pods = user.ready("app-0-g-0-w-0", "app-0-g-0-w-1")
    eventually(lambda: user.status("pclq", "app-0-g-0-w")["readyReplicas"] == 2)
    user.set_ready(pods["app-0-g-0-w-0"], False)
    user.condition("pclq", "app-0-g-0-w", "MinAvailableBreached", "False", "1 of 2 pods are ready")
    assert condition(user.get("pcs", "app"), "Available")["status"] == "True"

    user.set_ready(pods["app-0-g-0-w-1"], False)
    assert (
        user.condition("pclq", "app-0-g-0-w", "MinAvailableBreached", "True")["reason"]
        == "InsufficientReadyPods"
    )
    user.condition("pcsg", "app-0-g", "MinAvailableBreached", "True")
    user.condition("pcs", "app", "Available", "False", "PodClique app-0-g-0-w")
    user.condition("pg", "app-0", "Ready", "False")
    gang = user.get("pg", "app-0")
    assert (gang["status"]["phase"], condition(gang, "Initialized")["status"]) == ("Starting", "True")
    assert gang["status"].keys() >= {"lastScheduled", "lastReady"}

    user.set_ready(pods["app-0-g-0-w-0"], True)
    user.condition("pcs", "app", "Available", "True")
    assert user.names("pod") == set(map(name_of, pods.values()))


def test_a_pod_that_fits_no_node_says_so_in_the_sets_status(user):
    user.create(
        "pcs", pod_clique_set(clique("a", container={"resources": {"limits": {"nvidia.com/gpu": 9}}}))
    )
    message = user.condition("pcs", "app", "Available", "False", "fits no node")["message"]
    assert "Insufficient nvidia.com/gpu" in message
    assert (
        condition(user.get("pclq", "app-0-a"), "PodCliqueScheduled")["reason"] == "InsufficientScheduledPods"
    )
