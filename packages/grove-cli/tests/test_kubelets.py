import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from grove_api import AsyncGroveClient
from grovectl.sandbox.kubelets import Kubelets
from grovectl.sandbox_state import Settings
from harness.waiting import eventually


@pytest.fixture
def pods(scratch):
    return f"/api/v1/namespaces/{scratch}/pods"


def pod(name, image="engine", **spec):
    return {"metadata": {"name": name}, "spec": {"containers": [{"name": "main", "image": image}], **spec}}


def started(control_plane, pods, manifest):
    control_plane.request("POST", pods, manifest)

    def running():
        status = control_plane.request("GET", f"{pods}/{manifest['metadata']['name']}")["status"]
        assert status["phase"] == "Running"
        return status

    return eventually(running)


def conditions(status):
    return {condition["type"]: condition["status"] for condition in status["conditions"]}


def test_a_scheduled_pod_turns_ready_and_its_deletion_finishes(control_plane, pods):
    helpers = [{"name": "init", "image": "a"}, {"name": "sidecar", "image": "a", "restartPolicy": "Always"}]
    status = started(control_plane, pods, pod("a", initContainers=helpers, terminationGracePeriodSeconds=600))
    assert conditions(status) == dict.fromkeys(
        ["PodScheduled", "PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready"], "True"
    )
    assert [list(c["state"]) for c in status["initContainerStatuses"]] == [["terminated"], ["running"]]
    assert [(c["name"], c["ready"]) for c in status["containerStatuses"]] == [("main", True)]

    control_plane.request("DELETE", f"{pods}/a")
    eventually(lambda: not control_plane.request("GET", pods)["items"])


async def test_a_deletion_that_the_api_server_left_half_done_is_finished(control_plane, pods):
    """No request leaves a pod so, only a fault between the server's two writes. So the event is made up."""
    started(control_plane, pods, pod("a"))
    seen = control_plane.request("GET", f"{pods}/a")
    seen["metadata"] |= {"deletionTimestamp": "2026-01-01T00:00:00Z", "deletionGracePeriodSeconds": 0}
    api = control_plane.sandbox.api()
    async with AsyncGroveClient(control_plane.kubeconfig) as client:
        kubelets = Kubelets(client, api, control_plane.sandbox.credentials.authority, Settings())
        worker = asyncio.create_task(kubelets._work())
        kubelets._observe_pod(seen, False)
        await asyncio.to_thread(eventually, lambda: not control_plane.request("GET", pods)["items"])
        worker.cancel()


def test_a_never_ready_image_runs_unready(control_plane, pods):
    status = started(control_plane, pods, pod("a", image="example/never-ready:1"))
    assert conditions(status)["Ready"] == "False"
    assert [(c["started"], c["ready"]) for c in status["containerStatuses"]] == [(True, False)]


def test_a_status_that_someone_else_reported_stays_even_after_a_restart(control_plane, pods):
    reports = {
        "failed": {"phase": "Failed", "reason": "Evicted"},
        "unready": {"conditions": [{"type": "Ready", "status": "False"}]},
        "pending": {"phase": "Pending"},
    }
    written = {}
    for name, report in reports.items():
        started(control_plane, pods, pod(name))
        written[name] = control_plane.request("PATCH", f"{pods}/{name}/status", {"status": report})["status"]
    control_plane.stop("kubelets")
    control_plane.start("kubelets")
    started(control_plane, pods, pod("later"))
    assert {name: control_plane.request("GET", f"{pods}/{name}")["status"] for name in reports} == written


def test_a_burst_of_pods_all_start(control_plane, pods):
    burst = [pod(f"p{i}", nodeName=f"node-{i % 16}") for i in range(200)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda manifest: control_plane.request("POST", pods, manifest), burst))
    running = f"{pods}?fieldSelector=status.phase=Running"
    eventually(lambda: len(control_plane.request("GET", running)["items"]) == len(burst))
