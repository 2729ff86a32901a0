"""A pod that has been replaced, and still exists, is in nobody's way."""

import pytest

from harness.waiting import eventually
from harness.why import answer
from harness.workloads import clique, name_of, uid_of

DEVICES = "/apis/resource.k8s.io/v1"


def in_service(user):
    selector = user.get("svc", "app-0")["spec"]["selector"]
    return [name_of(pod) for pod in user.all("pod", ",".join(map("=".join, selector.items())))]


@pytest.fixture
def device_class(cluster, namespace):
    """Returns a DeviceClass of which each node has one device."""
    driver = f"{namespace}.example.com"
    selector = {"cel": {"expression": f'device.driver == "{driver}"'}}
    specs = {("deviceclasses", driver): {"selectors": [selector]}}
    for node in map(name_of, cluster.request("GET", "/api/v1/nodes?limit=2")["items"]):
        pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
        spec = {"driver": driver, "nodeName": node, "pool": pool, "devices": [{"name": "gpu"}]}
        specs["resourceslices", f"{namespace}-{node}"] = spec
    for (plural, name), spec in specs.items():
        cluster.request("POST", f"{DEVICES}/{plural}", {"metadata": {"name": name}, "spec": spec})
    yield driver
    for plural, name in specs:
        cluster.request("DELETE", f"{DEVICES}/{plural}/{name}")


def test_a_failed_pod_that_never_restarts_stays_and_is_no_problem(user):
    user.run(clique("a", pod={"restartPolicy": "Never"}))
    failed = user.ready("app-0-a-0")["app-0-a-0"]
    user.end_pod(failed, reason="Error")
    new = user.replacement(failed)
    eventually(lambda: in_service(user) == [name_of(new)])
    eventually(lambda: answer(user, "app")["causes"] == [])
    assert user.pod_groups("app-0") == {"app-0-a": [name_of(new)]}
    assert uid_of(user.get("pod", name_of(failed))) == uid_of(failed)


@pytest.mark.slow
def test_a_pod_that_cannot_end_gives_up_its_name_and_its_claim(user, device_class):
    def claims():
        listed = user.cluster.request("GET", f"{DEVICES}/namespaces/{user.namespace}/resourceclaims")
        return list(map(name_of, listed["items"]))

    request = {"name": "gpu", "exactly": {"deviceClassName": device_class}}
    user.run(
        clique("a", pod={"terminationGracePeriodSeconds": 1}),
        resourceClaimTemplates=[
            {"name": "gpu", "templateSpec": {"spec": {"devices": {"requests": [request]}}}}
        ],
        resourceSharing=[{"name": "gpu", "scope": "PerReplica"}],
    )
    stuck = user.ready("app-0-a-0")["app-0-a-0"]
    node = f"/api/v1/nodes/{stuck['spec']['nodeName']}"
    user.cluster.request("PATCH", node, {"spec": {"unschedulable": True}})
    try:
        with user.slow_shutdowns():
            user.delete("pod", name_of(stuck))
            [new] = eventually(lambda: [pod for pod in user.pods().values() if "nodeName" in pod["spec"]])
            assert new["spec"]["resourceClaims"] == [
                {"name": "app-0-gpu", "resourceClaimName": "app-0-gpu-fresh-1"}
            ]
            assert in_service(user) == [name_of(new)]
            assert "deletionTimestamp" in user.get("pod", name_of(stuck))["metadata"]
    finally:
        user.cluster.request("PATCH", node, {"spec": {"unschedulable": None}})
    eventually(lambda: claims() == ["app-0-gpu-fresh-1"])
