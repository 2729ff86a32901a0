"""The metrics of each set, and the condition of one that is scaled to 0."""

import json

import pytest
from prometheus_client import REGISTRY

from grove_api import kinds
from grove_operator.controller.metrics import reporting
from grove_operator.model.decoding.pods import decode_pod
from harness.workloads import clique, condition, group, name_of, pod_clique_set
from simulation import users
from simulation.run import Simulation


def gpus(number, resource="nvidia.com/gpu"):
    return {"resources": {"limits": {resource: str(number)}}}


ROUTER = clique("router")
DECODE = (
    clique("leader", container=gpus(2)),
    clique("worker", 2, container=gpus(4)),
    group("decode", "leader", "worker", replicas=2),
)


async def running(*entries, replicas=1):
    sim = Simulation(1)
    manifest = pod_clique_set(*entries, name=users.SET_NAME, replicas=replicas)
    sim.world.create(kinds.SET, users.default_pod_clique_set(manifest))
    await sim.settle()
    return sim


def scrape():
    """By the metric's name without `grove_`, and its role or state."""
    found = {}
    for family in REGISTRY.collect():
        for name, labels, value, *_ in (
            family.samples if family.name.startswith(("grove_set_", "grove_role_")) else ()
        ):
            assert (labels["namespace"], labels["name"]) == ("sim", users.SET_NAME)
            found[
                f"{name.removeprefix('grove_')} {labels.get('role') or labels.get('state', '')}".strip()
            ] = value
    return found


def shows(**expected):
    found = scrape()
    assert {name: found[name.replace("__", " ")] for name in expected} == expected


async def edit(sim, kind, name, **spec):
    sim.world.patch(kind, name, {"spec": spec})
    await sim.settle()


def make_unready(sim, hostname):
    (pod,) = (each for each in sim.world.all(kinds.POD) if each["spec"]["hostname"] == hostname)
    sim.world.patch(kinds.POD, name_of(pod), users.container_status(sim.world, pod, ready=False))


async def test_only_the_leader_reports_a_set_and_only_while_it_exists():
    sim = await running(ROUTER, *DECODE, replicas=2)
    assert sim.process.snapshot.capacity is None, "gang scheduling is off"
    assert scrape() == {}
    with reporting(sim.process.snapshot):
        assert scrape() == {
            "set_desired_replicas": 2,
            "set_available_replicas": 2,
            "set_scaled_to_zero": 0,
            "set_gpus": 40,
            "set_gpus_not_serving": 0,
            "set_update_state none": 1,
            "role_desired_replicas router": 2,
            "role_available_replicas router": 2,
            "role_desired_replicas decode": 4,
            "role_available_replicas decode": 4,
        }
    assert scrape() == {}
    with reporting(sim.process.snapshot):
        await edit(sim, kinds.SET, users.SET_NAME, suspend=True)
        shows(set_desired_replicas=0, role_desired_replicas__decode=0, set_gpus=0, set_scaled_to_zero=0)
        sim.world.remove(kinds.SET, users.SET_NAME)
        await sim.settle()
        assert scrape() == {}


@pytest.mark.parametrize(
    ("hostname", "idle", "available", "decodes"),
    [("model-0-decode-1-leader-0", 10, 2, 3), ("model-1-router-0", 20, 1, 4)],
    ids=["a rank idles its group replica", "a router idles its set replica"],
)
async def test_gpus_that_do_not_serve(hostname, idle, available, decodes):
    sim = await running(ROUTER, *DECODE, replicas=2)
    make_unready(sim, hostname)
    with reporting(sim.process.snapshot):
        await sim.wait(30)
        shows(
            set_gpus=40,
            set_gpus_not_serving=idle,
            set_available_replicas=available,
            role_available_replicas__decode=decodes,
        )


async def test_pods_without_a_node_hold_nothing_and_their_ready_peers_serve_nothing():
    sim = await running(*DECODE)
    sim.unschedulable.add("worker")
    await edit(sim, kinds.GROUP, "model-0-decode", replicas=3)
    with reporting(sim.process.snapshot):
        shows(set_gpus=22, set_gpus_not_serving=2, role_desired_replicas__decode=3)


async def test_a_member_that_is_scaled_below_its_minimum_serves_with_what_it_has():
    sim = await running(*DECODE)
    await edit(sim, kinds.CLIQUE, "model-0-decode-0-worker", replicas=1)
    with reporting(sim.process.snapshot):
        shows(set_gpus=16, set_gpus_not_serving=0)


async def test_the_updates_state():
    sim = await running(ROUTER)
    with reporting(sim.process.snapshot):
        await edit(sim, kinds.SET, users.SET_NAME, updateStrategy={"paused": True})
        users.set_images(sim, ["router"], "new")
        await sim.settle()
        assert [name for name in scrape() if "update" in name] == ["set_update_state paused"]


@pytest.mark.parametrize(
    ("containers", "init_containers", "expected"),
    [
        ([{}, {"resources": None}, {"resources": {"limits": {"cpu": "8", "rdma/ib": "1"}}}], [], 0),
        ([gpus(2), gpus(1, "amd.com/gpu"), gpus(4096, "volcano.sh/vgpu-memory")], [], 3),
        ([gpus(2)], [gpus(8)], 8),
        ([gpus(2)], [gpus(1), gpus(1) | {"restartPolicy": "Always"}], 3),
    ],
)
def test_a_pods_gpus(containers, init_containers, expected):
    spec = {"containers": containers, "initContainers": [each | {"name": "init"} for each in init_containers]}
    pod = {"metadata": {"name": "p", "uid": "u", "resourceVersion": "1"}, "spec": spec}
    assert decode_pod(False, json.dumps(pod).encode()).gpus == expected


@pytest.mark.parametrize("resource", ["nvidia.com/gpu", "nvidia.com/mig-1g.5gb", "volcano.sh/vgpu-number"])
async def test_a_set_says_when_every_model_is_scaled_to_zero_and_stays_available(resource):
    sim = await running(ROUTER, clique("embed", container=gpus(1, resource)), *DECODE, replicas=2)

    def of_set(kind):
        (pcs,) = sim.world.all(kinds.SET)
        return condition(pcs, kind)

    for index in "01":
        await edit(sim, kinds.GROUP, f"model-{index}-decode", replicas=0)
        assert not of_set("ScaledToZero")
        await edit(sim, kinds.CLIQUE, f"model-{index}-embed", replicas=0)
    assert of_set("ScaledToZero")["message"] == "Every model is scaled to 0: decode, embed"
    assert (of_set("Available")["status"], of_set("Available")["reason"]) == ("True", "AllReplicasAvailable")
    assert "Every model is scaled to 0" in of_set("Available")["message"]
    with reporting(sim.process.snapshot):
        shows(set_scaled_to_zero=1, set_available_replicas=2, role_desired_replicas__decode=0)

    await edit(sim, kinds.GROUP, "model-1-decode", replicas=1)
    assert not of_set("ScaledToZero")
    await edit(sim, kinds.SET, users.SET_NAME, replicas=0)
    assert of_set("ScaledToZero")["reason"] == "NoReplicas"
