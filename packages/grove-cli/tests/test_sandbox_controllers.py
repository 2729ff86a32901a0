"""The sandbox with the controllers of a production cluster: endpoints, autoscalers, exits and lost nodes."""

from datetime import UTC, datetime

import pytest

from grovectl.sandbox.api import STRATEGIC_PATCH
from grovectl.sandbox.exits import EXIT_DELAY, Exit, exit_of
from harness.waiting import eventually
from harness.workloads import Workloads, clique, condition, is_ready, name_of

DELETED = datetime(2026, 1, 1, tzinfo=UTC).timestamp()


@pytest.fixture
def plain(control_plane, scratch):
    return Workloads(control_plane, scratch)


@pytest.fixture
def node(control_plane, scratch):
    """The path of a node that was created by hand, with no conditions."""
    control_plane.request("POST", "/api/v1/nodes", {"metadata": {"name": scratch, "labels": {"by": "hand"}}})
    yield f"/api/v1/nodes/{scratch}"
    control_plane.request("DELETE", f"/api/v1/nodes?fieldSelector=metadata.name={scratch}")


def start(plain, name, **spec):
    plain.create(
        "pod", {"metadata": {"name": name}, "spec": {"containers": [{"name": "c", "image": "a"}], **spec}}
    )
    return eventually(lambda: is_ready(pod := plain.get("pod", name)) and pod)


def deleted_pod(annotation):
    metadata = {"name": "a", "namespace": "n", "annotations": {EXIT_DELAY: annotation} if annotation else {}}
    return {
        "metadata": metadata | {"deletionTimestamp": "2026-01-01T00:00:30Z", "deletionGracePeriodSeconds": 30}
    }


@pytest.mark.parametrize(
    ("annotation", "noticed", "ends", "killed"),
    [
        pytest.param(None, 0.5, 2.5, False, id="the default"),
        pytest.param("10s", 0.5, 10.5, False, id="its own delay"),
        pytest.param("0s", 0.5, 0.5, False, id="at once"),
        pytest.param("1h", 0.5, 30.5, True, id="the grace period"),
        pytest.param("10s", 600, 11, False, id="a kubelet that was away"),
    ],
)
def test_when_a_deleted_pod_ends(annotation, noticed, ends, killed):
    found = exit_of(deleted_pod(annotation), noticed=DELETED + noticed, default_delay=2)
    assert found == Exit(DELETED + ends, killed)


@pytest.mark.parametrize("annotation", ["soon", "-1s"])
def test_a_bad_exit_delay_is_reported_and_the_default_applies(annotation, caplog):
    assert exit_of(deleted_pod(annotation), noticed=DELETED, default_delay=2).at == DELETED + 2
    assert f"pod n/a: ignoring the annotation {EXIT_DELAY}: '{annotation}' is not a duration" in caplog.text


def test_a_deleted_pod_runs_until_its_exit_delay_or_its_grace_period_ends(plain):
    slow, killed = start(plain, "slow"), start(plain, "killed", terminationGracePeriodSeconds=1)
    with plain.watching() as watch:
        for pod in slow, killed:
            plain.set_exit_delay(pod, "1h")
            plain.delete("pod", name_of(pod))
        plain.gone("pod", "killed")
        assert plain.terminating(slow)["status"] == slow["status"]
        plain.set_exit_delay(slow, "0s")
        plain.gone("pod", "slow")
    last = {name_of(pod): pod["status"] for _, pod in watch.events}
    assert {
        name: (status["phase"], status["containerStatuses"][0]["state"]["terminated"]["exitCode"])
        for name, status in last.items()
    } == {"slow": ("Succeeded", 0), "killed": ("Failed", 137)}


def test_a_sets_pods_are_published_and_its_autoscaler_enforces_its_maximum(here):
    here.run(clique("a", autoScalingConfig={"maxReplicas": 2}))
    here.scale("pclq", "app-0-a", 3)
    eventually(lambda: here.get("pclq", "app-0-a")["spec"]["replicas"] == 2)
    pods = here.ready("app-0-a-0", "app-0-a-1")
    wanted = {hostname: [pod["status"]["podIP"]] for hostname, pod in pods.items()}
    assert wanted["app-0-a-0"] != wanted["app-0-a-1"]
    eventually(lambda: {e["hostname"]: e["addresses"] for e in here.endpoints("app-0").values()} == wanted)


def test_a_running_pod_that_was_stored_without_an_address_gets_one(plain):
    before = start(plain, "old")["status"]
    plain.patch("pod", "old/status", {"status": {"podIP": None, "podIPs": None}})
    after = eventually(lambda: "podIP" in (status := plain.status("pod", "old")) and status)
    assert after == before | {"podIP": after["podIP"], "podIPs": [{"ip": after["podIP"]}]}


def test_kubelets_that_were_away_renew_every_lease_and_undo_what_the_controller_concluded(plain, node):
    plane, name = plain.cluster, plain.namespace
    start(plain, "a", nodeName=name)
    plane.stop("kubelets")
    try:
        # The node lifecycle controller makes these writes after an hour of silence.
        for path, status in (node, "Unknown"), (plain.path("pod", "a"), "False"):
            patch = {"status": {"conditions": [{"type": "Ready", "status": status}]}}
            plane.request(
                "PATCH", f"{path}/status?fieldManager=kube-controller-manager", patch, STRATEGIC_PATCH
            )
        eventually(lambda: "taints" in plane.request("GET", node)["spec"])
    finally:
        plane.start("kubelets")
    eventually(lambda: "taints" not in plane.request("GET", node)["spec"])
    assert condition(plane.request("GET", node), "Ready")["status"] == "True"
    eventually(lambda: is_ready(plain.get("pod", "a")))
    eventually(
        lambda: plane.request("GET", f"/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/{name}")
    )


def test_deleting_a_failed_node_removes_its_pods(plain, node):
    name = plain.namespace
    start(plain, "patient", nodeName=name, tolerations=[{"operator": "Exists"}])
    stuck = start(plain, "stuck", nodeName=name)
    plain.cluster.fail_node(name)
    plain.condition("pod", "patient", "Ready", "False")
    plain.delete("pod", "stuck")
    plain.terminating(stuck)
    plain.cluster.request("DELETE", node)
    eventually(lambda: not plain.all("pod"))
