"""When pods are let through to the scheduler."""

from harness.waiting import eventually
from harness.workloads import GATE, clique, gates, group, name_of, pod_clique_set

HOLD = {"schedulingGates": [{"name": "example.com/hold"}]}


def release(user, pod):
    user.patch("pod", name_of(pod), {"spec": {"schedulingGates": None}})


def has_gates(user, expected):
    assert {hostname: gates(pod) for hostname, pod in user.pods().items()} == expected


def test_scaled_gangs_wait_until_the_base_gang_is_scheduled_but_not_until_it_is_ready(user):
    def no_scaled_pod_is_early(pods):
        is_placed = any(p["spec"]["hostname"] == "app-0-front-0" and p["spec"].get("nodeName") for p in pods)
        scaled = [pod for pod in pods if "grove.io/base-podgang" in pod["metadata"]["labels"]]
        assert is_placed or all(GATE in gates(pod) for pod in scaled)

    front = clique("front", pod=HOLD, container={"image": "never-ready"})
    with user.watching(no_scaled_pod_is_early):
        user.create("pcs", pod_clique_set(front, clique("w"), group("g", "w", replicas=3)))
        waiting = {"app-0-front-0": ["example.com/hold"], "app-0-g-0-w-0": []}
        eventually(lambda: has_gates(user, waiting | {"app-0-g-1-w-0": [GATE], "app-0-g-2-w-0": [GATE]}))
        user.condition("pclq", "app-0-g-1-w", "PodCliqueScheduled", "False", "base gang app-0")
        user.condition("pcs", "app", "Available", "False", "example.com/hold")
        assert user.status("pclq", "app-0-g-1-w")["scheduleGatedReplicas"] == 1
        user.condition("pg", "app-0", "Scheduled", "False")
        assert user.status("pg", "app-0")["phase"] == "Pending"

        release(user, user.pods()["app-0-front-0"])
        user.condition("pg", "app-0-g-0", "Ready", "True")
        user.condition("pg", "app-0-g-1", "Ready", "True")
    user.condition("pg", "app-0", "Scheduled", "True")
    assert user.status("pg", "app-0")["phase"] == "Starting"


def test_lifting_groves_gate_leaves_the_templates(user):
    user.create("pcs", pod_clique_set(clique("w", pod=HOLD), group("g", "w", replicas=2)))
    held = ["example.com/hold"]
    eventually(lambda: has_gates(user, {"app-0-g-0-w-0": held, "app-0-g-1-w-0": [*held, GATE]}))
    release(user, user.pods()["app-0-g-0-w-0"])
    eventually(lambda: has_gates(user, {"app-0-g-0-w-0": [], "app-0-g-1-w-0": held}))


def test_a_gang_lists_each_pod_before_it_can_be_scheduled(user):
    with user.watching() as watch:
        user.run(clique("w"), group("g", "w", replicas=2))
        user.scale("pclq", "app-0-g-0-w", 2)
        user.ready("app-0-g-0-w-0", "app-0-g-0-w-1", "app-0-g-1-w-0")
    ungated = [pod for _, pod in watch.events if GATE not in gates(pod)]
    assert len(set(map(name_of, ungated))) == 3
    for pod in ungated:
        then = f"resourceVersion={pod['metadata']['resourceVersion']}&resourceVersionMatch=Exact"
        gangs = user.cluster.request("GET", f"{user.path('pg')}?{then}")["items"]
        listed = [
            each for gang in gangs for entry in gang["spec"]["podgroups"] for each in entry["podReferences"]
        ]
        assert {"name": name_of(pod), "namespace": user.namespace} in listed


def test_an_idle_clique_does_not_hold_back_scaled_gangs(user):
    user.create("pcs", pod_clique_set(clique("front", pod=HOLD), clique("w"), group("g", "w", replicas=2)))
    eventually(lambda: [gates(pod) for pod in user.pods("app-0-g-1-w").values()] == [[GATE]])
    user.scale("pclq", "app-0-front", 0)
    user.ready("app-0-g-0-w-0", "app-0-g-1-w-0")
