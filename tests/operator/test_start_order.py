"""The sandbox's kubelets run the real waiter, with the pod's own token."""

from harness.waiting import eventually
from harness.workloads import clique, group, pod_clique_set

RESOURCES = {"cpu": "1", "memory": "1Gi"}
RESTRICTED = {
    "resources": {"requests": RESOURCES, "limits": RESOURCES},
    "securityContext": {
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    },
}
UNREADY = {"image": "never-ready"}


def test_cliques_start_in_order_under_the_restricted_level_and_a_quota(user, cluster):
    enforce = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    cluster.request("PATCH", f"/api/v1/namespaces/{user.namespace}", enforce)
    user.limit({"requests.cpu": "8", "limits.cpu": "8", "requests.memory": "8Gi", "limits.memory": "8Gi"})
    entries = (
        clique("a", 2, container=RESTRICTED | UNREADY),
        clique("b", container=RESTRICTED),
        clique("c", container=RESTRICTED),
        group("g", "b", "c"),
    )
    with user.recording() as moments:
        user.create("pcs", pod_clique_set(*entries, cliqueStartupType="CliqueStartupTypeInOrder"))
        user.condition("pclq", "app-0-g-0-b", "MinAvailableBreached", "False", "starts only after app-0-a")
        eventually(
            lambda: [pod["status"]["phase"] for pod in user.pods("app-0-a").values()] == ["Running"] * 2
        )
        for count, pod in enumerate(user.pods("app-0-a").values(), start=1):
            user.set_ready(pod, True)
            eventually(lambda count=count: user.status("pclq", "app-0-a")["readyReplicas"] == count)
        user.settled()
    for moment in moments:
        for later, earlier, needed in ("app-0-g-0-b", "app-0-a", 2), ("app-0-g-0-c", "app-0-g-0-b", 1):
            if any(pod["status"]["phase"] == "Running" for pod in moment.pods(later)):
                assert len(moment.serving(earlier)) == needed
    assert [pod["status"]["qosClass"] for pod in moments[-1].serving()] == ["Guaranteed"] * 4


def test_nobody_waits_for_a_clique_that_is_scaled_away(user):
    entries = clique("a", container=UNREADY), clique("b", startsAfter=["a"])
    user.create("pcs", pod_clique_set(*entries, cliqueStartupType="CliqueStartupTypeExplicit"))
    user.condition("pclq", "app-0-b", "MinAvailableBreached", "False", "starts only after app-0-a")
    user.scale("pclq", "app-0-a", 0)
    assert "initContainers" not in user.ready("app-0-b-0")["app-0-b-0"]["spec"]
