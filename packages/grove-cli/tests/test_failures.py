"""`grove sandbox fail` and `recover`, and how `grove tree` shows what follows."""

from dataclasses import replace

import pytest

from grovectl.sandbox import nodes
from harness.waiting import eventually
from harness.workloads import Workloads, clique, condition, is_ready, name_of


def test_a_failed_pod_crash_loops_and_starts_the_countdown(grove, cluster, namespace, monkeypatch):
    monkeypatch.setenv("GROVE_SANDBOX_DIR", str(cluster.sandbox.state.folder))
    here = Workloads(cluster, namespace)
    here.run(clique("a"), clique("b"), cliqueStartupType="CliqueStartupTypeInOrder")
    leader, follower = (name_of(pod) for _, pod in sorted(here.pods().items()))

    def tree_shows(*words):
        eventually(lambda: all(word in grove("tree", "-n", namespace).out for word in words))

    assert grove("sandbox", "fail", f"pod/{leader}", "-n", namespace).out == f"pod/{leader} failed\n"
    tree_shows("CrashLoopBackOff", "gang termination in 3h59m")
    here.delete("pod", follower)
    tree_shows("Waiting", "starts after app-0-a")

    assert grove("sandbox", "recover", "pod", leader, "-n", namespace).code == 0
    (container,) = here.ready("app-0-a-0", "app-0-b-0")["app-0-a-0"]["status"]["containerStatuses"]
    assert (container["restartCount"], container["lastState"]["terminated"]["exitCode"]) == (1, 1)
    assert "has not failed" in grove("sandbox", "recover", "pod", leader, "-n", namespace).out
    assert "no pod typo in namespace default" in grove("sandbox", "fail", "pod/typo").err


def test_a_failed_node_loses_its_pods_until_it_recovers(grove, control_plane, scratch, monkeypatch):
    sandbox, here = control_plane.sandbox, Workloads(control_plane, scratch)
    monkeypatch.setenv("GROVE_SANDBOX_DIR", str(sandbox.state.folder))

    def create(name, **spec):
        spec |= {
            "containers": [{"name": "c", "image": "a"}],
            "nodeSelector": {"kubernetes.io/hostname": "node-15"},
        }
        here.create("pod", {"metadata": {"name": name}, "spec": spec})

    def node_is_ready():
        return condition(control_plane.request("GET", "/api/v1/nodes/node-15"), "Ready")["status"] == "True"

    lost = {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}
    create("evicted", tolerations=[lost | {"tolerationSeconds": 60}])
    create("patient", tolerations=[lost])
    eventually(lambda: all(map(is_ready, here.all("pod"))))
    settings = sandbox.state.load()
    try:
        assert grove("sandbox", "fail", "node/node-15").code == 0
        here.condition("pod", "patient", "Ready", "False", "node has failed")
        evicted = here.terminating(here.get("pod", "evicted"))
        assert condition(evicted, "DisruptionTarget")["reason"] == "DeletionByTaintManager"
        # Not sooner: the scheduler watches nodes and pods apart, and could see the pod before the taint.
        create("new")
        here.condition("pod", "new", "PodScheduled", "False", "taint")
        nodes.converge(sandbox.api(), replace(settings, gpus_per_node=9))
        assert not node_is_ready()
        # The kubelets of the other nodes end a pod that was deleted later.
        here.create(
            "pod", {"metadata": {"name": "other"}, "spec": {"containers": [{"name": "c", "image": "a"}]}}
        )
        eventually(lambda: is_ready(here.get("pod", "other")))
        here.delete("pod", "other")
        here.gone("pod", "other")
        for name, is_deleted in ("evicted", True), ("patient", False):
            pod = here.get("pod", name)
            assert ("deletionTimestamp" in pod["metadata"]) == is_deleted
            assert [condition(pod, kind)["status"] for kind in ("Ready", "ContainersReady")] == [
                "False",
                "True",
            ]
            assert (pod["status"]["phase"], pod["status"]["containerStatuses"][0]["ready"]) == (
                "Running",
                True,
            )
    finally:
        nodes.converge(sandbox.api(), settings)
        assert grove("sandbox", "recover", "node", "node-15").out == "node/node-15 recovered\n"
    assert node_is_ready()
    eventually(lambda: [is_ready(pod) for pod in here.all("pod")] == [True, True])


@pytest.mark.parametrize("words", [["node-3"], ["service/a"], ["pod/"], ["pod/a", "pod/b"]])
def test_what_is_neither_node_nor_pod_is_a_usage_error(grove, words):
    assert grove("sandbox", "fail", *words).code == 2


def test_without_a_sandbox_the_error_says_how_to_start_one(grove):
    assert "grove sandbox up" in grove("sandbox", "fail", "node/node-0").err
