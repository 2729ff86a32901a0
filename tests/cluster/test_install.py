"""`helm install`, and the life of a release, under the chart's own RBAC."""

import re
from pathlib import Path

import psutil
import pytest

from cluster import runtime, sets
from cluster.images import TAG
from cluster.node import wait
from cluster.release import Release, containers, restarts
from cluster.sets import printer
from harness.cluster import Cluster, Refused
from harness.workloads import CHILD_KINDS, Json, Workloads, group, is_ready, name_of, uid_of


@pytest.fixture(scope="module")
def release(real_cluster: Cluster) -> Release:
    installed = Release(real_cluster, helm=4)
    installed.deploy("install")
    return installed


def _container(pod: Json, name: str) -> Json:
    return next(each for each in containers(pod) if each["name"] == name)


def _process(pod: Json, container: str) -> psutil.Process:
    task = _container(pod, container)["containerID"].removeprefix("containerd://")
    rows = (line.split() for line in runtime.ctr("tasks", "list").splitlines())
    return psutil.Process(next(int(row[1]) for row in rows if row[0] == task))


def _processes(workloads: Workloads) -> dict[str, tuple[str, str]]:
    """What would change if a pod were replaced, or its container restarted."""
    return {
        name: (uid_of(pod), _container(pod, "main")["containerID"]) for name, pod in workloads.pods().items()
    }


def test_it_is_ready_with_no_restart(release: Release) -> None:
    assert [is_ready(pod) for pod in release.pods()] == [True]
    [pod] = release.settled()
    assert [each["name"] for each in containers(pod)] == ["crd-installer", "grove-operator", "grove-webhook"]
    assert restarts(pod) == []


def test_start_order_holds_workers_back(release: Release) -> None:
    workloads = sets.namespace(release.cluster, "ordered")
    probe = {
        "readinessProbe": {
            "exec": {"command": ["test", "-e", "/tmp/go"]},
            "periodSeconds": 1,
            "timeoutSeconds": 30,
        }
    }
    sets.create(
        workloads,
        printer("leader", container=probe),
        printer("worker", 2, startsAfter=["leader"]),
        group("model", "leader", "worker"),
        cliqueStartupType="CliqueStartupTypeExplicit",
    )
    leader, workers = "app-0-model-0-leader-0", ["app-0-model-0-worker-0", "app-0-model-0-worker-1"]

    def held_back() -> dict[str, Json]:
        pods = workloads.pods()
        assert pods.keys() == {leader, *workers}
        assert pods[leader]["status"]["phase"] == "Running"
        for name in workers:
            assert containers(pods[name])
            assert "running" in _container(pods[name], "grove-initc")["state"]
            assert "app-0-model-0-leader (0 of 1 ready)" in sets.log(workloads, pods[name], "grove-initc")
        return pods

    pods = wait(held_back)
    for name in workers:
        assert pods[name]["spec"]["initContainers"][0]["image"] == f"grove-initc:{TAG}"
        assert "waiting" in _container(pods[name], "main")["state"]
        waiter = _process(pods[name], "grove-initc")
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{waiter.pid}/status").read_text())
        seconds = sum(waiter.cpu_times()[:2])
        print(f"the waiter has used {peak[1]} kB and {seconds:.2f} s of CPU")
        assert int(peak[1]) * 1024 < 25_000_000

    release.cluster.kubectl("exec", "--namespace=ordered", name_of(pods[leader]), "--", "touch", "/tmp/go")
    pods = sets.ready(workloads, leader, *workers)
    assert restarts(*pods.values()) == []
    for position, (name, pod) in enumerate(sorted(pods.items())):
        clique, _, index = name.rpartition("-")
        assert sets.variables(workloads, pod) == {
            "GROVE_PCS_NAME": "app",
            "GROVE_PCS_INDEX": "0",
            "GROVE_HEADLESS_SERVICE": "app-0.ordered.svc.cluster.local",
            "GROVE_PCLQ_NAME": clique,
            "GROVE_PCLQ_POD_INDEX": index,
            "GROVE_PCSG_NAME": "app-0-model",
            "GROVE_PCSG_INDEX": "0",
            "GROVE_PCSG_POD_INDEX": str(position),
            "GROVE_PCSG_TEMPLATE_NUM_PODS": "3",
        }


def test_nothing_is_forbidden_in_the_life_of_a_set(release: Release) -> None:
    workloads = sets.namespace(release.cluster, "life")

    def entries(model: str) -> list[Json]:
        container = {"env": [{"name": "GROVE_TEST_MODEL", "value": model}]}
        front = printer("front", container=container, autoScalingConfig={"minReplicas": 1, "maxReplicas": 2})
        return [front, printer("engine", container=container, startsAfter=["front"]), group("pool", "engine")]

    first = ["app-0-front-0", "app-0-pool-0-engine-0"]
    sets.create(workloads, *entries("old"), cliqueStartupType="CliqueStartupTypeExplicit")
    old = set(map(uid_of, sets.ready(workloads, *first).values()))

    workloads.edit(*entries("new"))
    wait(lambda: old.isdisjoint(workloads.pod_uids().values()))
    for pod in sets.ready(workloads, *first).values():
        assert sets.variables(workloads, pod)["GROVE_TEST_MODEL"] == "new"

    workloads.scale("pcsg", "app-0-pool", 2)
    sets.ready(workloads, *first, "app-0-pool-1-engine-0")
    workloads.scale("pcsg", "app-0-pool", 1)
    sets.ready(workloads, *first)

    workloads.delete("pcs", "app")
    wait(lambda: not workloads.all("pcs") and not any(workloads.names(kind) for kind in CHILD_KINDS))

    logs = release.logs()
    assert all(logs.values()), logs
    assert [line for log in logs.values() for line in log.splitlines() if "forbidden" in line.lower()] == []
    release.assert_nothing_was_denied()
    assert restarts(*release.pods()) == []


def test_a_configuration_change_rolls_the_operator_and_no_workload(release: Release) -> None:
    workloads = sets.namespace(release.cluster, "steady")
    sets.create(workloads, printer("first"), printer("second"), cliqueStartupType="CliqueStartupTypeInOrder")
    hostnames = ["app-0-first-0", "app-0-second-0"]
    sets.ready(workloads, *hostnames)
    before, [old] = _processes(workloads), release.settled()

    release.deploy("upgrade")
    assert list(map(uid_of, release.pods())) == [uid_of(old)]

    release.deploy("upgrade", "config.authorizer.enabled=true")
    [new] = release.settled()
    assert uid_of(new) != uid_of(old)
    assert restarts(new) == []

    # Once the new operator has acted on this set, it has had its chance to replace the old pods.
    wait(lambda: workloads.scale("pcs", "app", 2))
    sets.ready(workloads, *hostnames, "app-1-first-0", "app-1-second-0")
    assert before.items() <= _processes(workloads).items()
    with pytest.raises(Refused, match=r"authorizer\.webhooks\.grove\.io.* denied"):
        workloads.delete("svc", "app-0")
    release.assert_nothing_was_denied()


def test_work_goes_on_when_the_leader_is_killed(release: Release) -> None:
    release.deploy("upgrade", "replicaCount=2", "config.authorizer.enabled=true")
    pods = {name_of(pod): pod for pod in release.settled(2)}
    workloads = sets.namespace(release.cluster, "failover")
    sets.create(workloads, printer("server"))
    sets.ready(workloads, "app-0-server-0")
    before = _processes(workloads)

    # No pod may replace the leader's, so whatever happens next is the standby's doing.
    release.objects.limit({"pods": "0"})
    leader = pods.pop(release.leader())
    _process(leader, "grove-operator").kill()
    release.objects.delete("pod", name_of(leader))

    wait(lambda: workloads.patch("pcs", "app", {"spec": {"replicas": 2}}))
    sets.ready(workloads, "app-0-server-0", "app-1-server-0")
    [survivor] = release.settled()
    assert [name_of(survivor)] == list(pods)
    assert restarts(survivor) == []
    assert before.items() <= _processes(workloads).items()
    sets.assert_admission_works(workloads)
