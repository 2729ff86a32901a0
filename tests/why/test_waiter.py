"""Pods whose waiter has other init containers after it, or no network."""

import pytest

from grove_api.names import WAITER
from grovectl import workload
from grovectl.sandbox import pod_status
from harness.waiting import eventually
from harness.why import explains
from harness.workloads import clique, name_of, pod_clique_set

LONG_AGO = "2020-01-01T00:00:00Z"
IN_ORDER = {"cliqueStartupType": "CliqueStartupTypeInOrder"}


def report(user, pod, status):
    path = user.path("pod", f"{name_of(pod)}/status")
    user.cluster.request("PATCH", path, {"status": status}, "application/strategic-merge-patch+json")


def test_a_wait_is_kept_and_shown_when_an_init_container_was_injected_after_the_waiter(user):
    user.create(
        "pcs", pod_clique_set(clique("a", container={"image": "never-ready"}), clique("b"), **IN_ORDER)
    )
    made = eventually(lambda: pod_status.runs_waiter(b := user.pods().get("app-0-b-0", {})) and b)
    spec = made["spec"] | {"hostname": "injected"}
    spec["initContainers"] = [*spec["initContainers"], {"name": "istio-init", "image": "proxy"}]
    gang = {"grove.io/podgang": made["metadata"]["labels"]["grove.io/podgang"]}
    user.create("pod", {"metadata": {"name": "injected", "labels": gang}, "spec": spec})

    pod = eventually(lambda: pod_status.runs_waiter(found := user.get("pod", "injected")) and found)
    assert [[*each["state"]] for each in pod["status"]["initContainerStatuses"]] == [["running"], ["waiting"]]
    assert (workload.pod_state(pod), workload.awaited_cliques(pod)) == ("Waiting", [("app-0-a", 1)])
    user.set_ready(eventually(lambda: pod_status.is_running(a := user.pods()["app-0-a-0"]) and a), True)
    eventually(lambda: pod_status.is_ready(user.get("pod", "injected")))


@pytest.mark.parametrize(
    ("sidecar", "remedy"),
    [
        ("istio-proxy", "traffic.sidecar.istio.io/excludeOutboundIPRanges"),
        ("linkerd-proxy", "config.linkerd.io/skip-outbound-ports"),
        ("logger", "NetworkPolicy"),
    ],
)
def test_a_waiter_that_outlasts_its_wait_is_told_how_to_reach_the_api_server(user, sidecar, remedy):
    containers = [{"name": name, "image": "server:1"} for name in ("main", sidecar)]
    # The test binds this pod once it has given it a status, which the simulated kubelet then leaves alone.
    later = clique("b", pod={"containers": containers, "nodeSelector": {"no-such": "node"}})
    user.create("pcs", pod_clique_set(clique("a"), later, **IN_ORDER))
    first = eventually(lambda: pod_status.is_ready(a := user.pods().get("app-0-a-0", {})) and a)
    pod = eventually(lambda: user.pods().get("app-0-b-0", False))
    user.condition("pod", name_of(pod), "PodScheduled", "False", "nodes are available")
    waiter = {"name": WAITER, "image": "grove-initc", "state": {"running": {"startedAt": LONG_AGO}}}
    report(user, pod, {"startTime": LONG_AGO, "initContainerStatuses": [waiter]})
    node = {"kind": "Node", "name": first["spec"]["nodeName"]}
    binding = {"metadata": {"name": name_of(pod)}, "target": node}
    user.cluster.request("POST", user.path("pod", f"{name_of(pod)}/binding"), binding)

    report(user, first, {"conditions": [{"type": "Ready", "lastTransitionTime": "2100-01-01T00:00:00Z"}]})
    explains(user, name_of(pod), "Starting", saying="still waits", remedy=remedy)
    report(user, first, {"conditions": [{"type": "Ready", "lastTransitionTime": LONG_AGO}]})
    explains(user, name_of(pod), "ContainerNotCreated", saying="still waits", remedy=remedy)
