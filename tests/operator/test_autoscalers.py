"""HorizontalPodAutoscalers follow the scaling configs."""

from harness.waiting import eventually
from harness.workloads import clique, group, pod_clique_set


def queue(amount):
    target = {"type": "AverageValue", "averageValue": amount}
    return [{"type": "Pods", "pods": {"metric": {"name": "queue"}, "target": target}}]


def test_an_autoscaler_follows_its_config_and_goes_with_it(user):
    def entries(config):
        return (
            clique("front", **({"autoScalingConfig": config} if config else {})),
            clique("w"),
            group("g", "w", scaleConfig={"maxReplicas": 3, "behavior": slow}),
        )

    def down(name):
        return user.get("hpa", name)["spec"].get("behavior", {}).get("scaleDown", {})

    slow = {"scaleDown": {"stabilizationWindowSeconds": 900, "selectPolicy": "Min"}}
    user.run(*entries({"maxReplicas": 4, "metrics": queue("0.5"), "behavior": slow}))
    pods = user.pod_uids()
    for name, kind, most in ("app-0-front", "PodClique", 4), ("app-0-g", "PodCliqueScalingGroup", 3):
        spec = user.get("hpa", name)["spec"]
        assert spec["scaleTargetRef"] == {"apiVersion": "grove.io/v1alpha1", "kind": kind, "name": name}
        assert (spec["minReplicas"], spec["maxReplicas"]) == (1, most)
        assert down(name).items() >= slow["scaleDown"].items()
    assert user.get("hpa", "app-0-front")["spec"]["metrics"] == queue("500m")

    user.edit(
        *entries({"maxReplicas": 6, "metrics": queue(2), "behavior": {"scaleDown": {"selectPolicy": "Min"}}})
    )
    user.settled()
    spec = user.get("hpa", "app-0-front")["spec"]
    assert (spec["maxReplicas"], spec["metrics"]) == (6, queue("2"))
    assert down("app-0-front")["selectPolicy"] == "Min"
    assert "stabilizationWindowSeconds" not in down("app-0-front")

    user.edit(*entries({"maxReplicas": 6}))
    user.settled()
    spec = user.get("hpa", "app-0-front")["spec"]
    assert "behavior" not in spec
    assert [metric["type"] for metric in spec["metrics"]] == ["Resource"]

    user.edit(*entries(None))
    user.settled()
    assert user.names("hpa") == {"app-0-g"}
    assert user.pod_uids() == pods


def test_a_behavior_is_the_users_unless_the_config_has_one(user):
    frozen, least = ({"scaleUp": {"selectPolicy": policy}} for policy in ("Disabled", "Min"))
    user.run(
        clique("a", autoScalingConfig={"maxReplicas": 4}),
        clique("b", autoScalingConfig={"maxReplicas": 4, "behavior": least}),
    )
    for name in ("app-0-a", "app-0-b"):
        user.patch("hpa", name, {"spec": {"maxReplicas": 9, "behavior": frozen}})
    eventually(lambda: [hpa["spec"]["maxReplicas"] for hpa in user.all("hpa")] == [4, 4])
    assert [hpa["spec"]["behavior"]["scaleUp"]["selectPolicy"] for hpa in user.all("hpa")] == [
        "Disabled",
        "Min",
    ]


def test_a_refused_autoscaler_is_reported_until_its_config_is_corrected(user):
    user.create(
        "pcs", pod_clique_set(clique("a", autoScalingConfig={"maxReplicas": 2, "metrics": queue("-1")}))
    )
    user.condition("pcs", "app", "Available", "False", "HorizontalPodAutoscaler app-0-a")
    assert [error["code"] for error in user.status("pcs", "app")["lastErrors"]] == ["ERR_SYNC_HPA"]
    user.edit(clique("a", autoScalingConfig={"maxReplicas": 2, "metrics": queue("1")}))
    assert "lastErrors" not in user.settled()["status"]


def test_an_idle_group_with_a_scaling_config_does_not_stop_its_siblings(user):
    user.run(clique("front"), clique("w"), group("g", "w", replicas=0, scaleConfig={"maxReplicas": 3}))
    user.ready("app-0-front-0")
    assert user.get("hpa", "app-0-g")["spec"]["minReplicas"] == 1
