"""Who gets room first, what is held for a gang that waits, and what node autoscalers are shown meanwhile."""

import json

import pytest

from grove_api import kinds, labels
from grove_operator.model import watched
from simulation import nodes
from simulation.gang_sets import IN_A_RACK, add_set, is_bound, is_placed, of_set, site, wait_of
from simulation.quotas import set_quota
from simulation.world import name

pytestmark = pytest.mark.no_cover

TWO_REPLICAS = [{"name": "g", "cliqueNames": ["w"], "replicas": 2}]


def count(sim, set_name, holds=is_bound):
    return sum(map(holds, of_set(sim, set_name)))


@pytest.mark.parametrize("pause", [20, 60])
async def test_new_nodes_go_to_a_waiting_minimum_for_as_long_as_they_keep_coming(pause):
    sim = site({"a": 1})
    add_set(sim, "wide", {"w": (4, 1)})
    await sim.wait(10)
    add_set(sim, "waiting", {"w": 2})
    for node in "bc":
        await sim.wait(pause)
        nodes.add_node(sim.world, node, node, 1)
    await sim.settle()
    assert (count(sim, "wide"), count(sim, "waiting")) == ((1, 2) if pause == 20 else (3, 0))


async def overtaken():
    """`large` waits for all four GPUs. Three have just come free, and the younger `service` has the other."""
    sim = site({"only": 4})
    for set_name, size in (("old", 1), ("large", 4), ("service", 1)):
        add_set(sim, set_name, {"w": size}, podCliqueScalingGroups=[TWO_REPLICAS[0] | {"replicas": 1}])
        await sim.wait(10)
    sim.world.delete(kinds.SET, "old")
    await sim.wait(3)
    return sim


async def test_held_room_is_open_to_a_set_that_serves():
    sim = await overtaken()
    sim.world.patch(kinds.GROUP, "service-0-g", {"spec": {"replicas": 2}})
    await sim.wait(3)
    assert count(sim, "service") == 2


@pytest.mark.parametrize("is_freeing", [True, False])
async def test_room_is_held_against_a_new_gang_only_while_more_is_coming_free(is_freeing):
    sim = await overtaken()
    add_set(sim, "new", {"w": 1})
    await sim.wait(30)
    assert wait_of(sim, "new-0") == "WaitingInLine"
    assert count(sim, "new", nodes.is_marked) == 0
    if is_freeing:
        sim.world.exit_seconds = 28
        sim.world.delete(kinds.SET, "service")
    await sim.settle()
    assert (count(sim, "large"), count(sim, "new")) == ((4, 0) if is_freeing else (0, 1))


async def test_only_pods_that_lack_room_are_marked_and_their_clique_reports_the_shortage():
    sim = site({"only": 1})
    add_set(sim, "model", {"w": (3, 2)}, podCliqueScalingGroups=TWO_REPLICAS)
    await sim.settle()
    marked = [pod for pod in of_set(sim, "model") if nodes.is_marked(pod)]
    assert sorted(pod["spec"]["hostname"] for pod in marked) == ["model-0-g-0-w-0", "model-0-g-0-w-1"]
    assert marked[0]["status"]["conditions"][0]["message"] == "The gang model-0 needs 2 nvidia.com/gpu"
    status = sim.world.get(kinds.CLIQUE, "model-0-g-0-w")["status"]
    assert (status["observedGeneration"], status["scheduleGatedReplicas"]) == (1, 3)

    nodes.add_node(sim.world, "new", "new", 1)
    await sim.settle()
    marked = sorted(pod["spec"]["hostname"] for pod in of_set(sim, "model") if nodes.is_marked(pod))
    assert marked == ["model-0-g-0-w-2", "model-0-g-1-w-0", "model-0-g-1-w-1"]


async def test_a_gang_keeps_the_level_that_it_had_and_a_new_one_waits_for_it():
    sim = site({"a": 1, "b": 1})
    add_set(sim, "old", {"w": 2}, **IN_A_RACK)
    await sim.settle()
    binding = sim.world.remove(kinds.TOPOLOGY_BINDING, "site")
    await sim.settle()
    add_set(sim, "new", {"w": 2}, **IN_A_RACK)
    await sim.restart()
    await sim.settle()
    assert not any(map(is_placed, sim.world.all(kinds.POD)))
    assert (wait_of(sim, "new-0"), count(sim, "new", nodes.is_marked)) == ("WaitingForTopology", 0)
    constraint = sim.world.get(kinds.GANG, "old-0")["spec"]["topologyConstraint"]
    assert constraint == {"packConstraint": {"required": nodes.RACK}}

    nodes.add_node(sim.world, "c", "c", 4)
    await sim.settle()
    assert (count(sim, "old"), count(sim, "new")) == (2, 0)
    sim.world.create(kinds.TOPOLOGY_BINDING, {"metadata": {"name": "site"}, "spec": binding["spec"]})
    await sim.settle()
    assert {pod["spec"]["nodeName"] for pod in sim.world.all(kinds.POD)} == {"c"}


WEIGHTS = {"volumes": [{"name": "w", "persistentVolumeClaim": {"claimName": "weights"}}]}


async def test_a_pod_waits_for_its_volume_and_then_goes_where_that_is():
    sim = site({"a": 2, "b": 3})
    add_set(sim, "model", {"w": 2}, pod=WEIGHTS)
    sim.world.create(watched.VOLUME_CLAIM, {"metadata": {"name": "weights"}})
    await sim.settle(horizon=5000)
    before = list(map(name, of_set(sim, "model")))
    assert (wait_of(sim, "model-0"), count(sim, "model", nodes.is_marked)) == ("WaitingForVolume", 0)

    term = {"matchExpressions": [{"key": nodes.RACK, "operator": "In", "values": ["b"]}]}
    spec = {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}
    sim.world.create(watched.VOLUME, {"metadata": {"name": "disk"}, "spec": spec})
    sim.world.patch(
        watched.VOLUME_CLAIM, "weights", {"spec": {"volumeName": "disk"}, "status": {"phase": "Bound"}}
    )
    await sim.settle()
    assert {name(pod): pod["spec"]["nodeName"] for pod in of_set(sim, "model")} == dict.fromkeys(before, "b")


async def test_a_placement_is_not_rolled_back_while_its_volume_is_provisioned():
    sim = site({"only": 2})
    sim.unschedulable.add("w")
    sim.world.create(
        watched.STORAGE_CLASS, {"metadata": {"name": "late"}, "volumeBindingMode": "WaitForFirstConsumer"}
    )
    selected = {"volume.kubernetes.io/selected-node": "only"}
    claim = {"metadata": {"name": "weights", "annotations": selected}, "spec": {"storageClassName": "late"}}
    sim.world.create(watched.VOLUME_CLAIM, claim)
    add_set(sim, "model", {"w": 2}, pod=WEIGHTS)
    await sim.wait(3000)
    assert count(sim, "model", is_placed) == 2
    assert "placementRetries" not in sim.world.get(kinds.GANG, "model-0")["status"]


async def test_gpus_that_a_dra_driver_serves_are_counted():
    sim = site({"only": 0})
    sim.unschedulable.add("w")
    selectors = [{"cel": {"expression": "device.driver == 'gpu.example.com'"}}]
    spec = {"extendedResourceName": nodes.GPU, "selectors": selectors}
    sim.world.create(watched.DEVICE_CLASS, {"metadata": {"name": "gpu"}, "spec": spec})
    add_set(sim, "model", {"w": 2})
    for driver in ("nic.example.com", "gpu.example.com"):
        assert count(sim, "model", is_placed) == 0
        spec = {"nodeName": "only", "driver": driver, "devices": [{"name": "a"}, {"name": "b"}]}
        sim.world.create(watched.RESOURCE_SLICE, {"metadata": {"name": driver}, "spec": spec})
        await sim.wait(5)
    assert count(sim, "model", is_placed) == 2


@pytest.mark.parametrize(("racks", "nominated"), [("ab", 2), ("abcde", 0)])
async def test_pods_are_nominated_only_where_the_fit_is_tight(racks, nominated):
    sim = site(dict.fromkeys(racks, 1))
    await sim.settle()
    sim.unschedulable.add("w")
    add_set(sim, "model", {"w": 2})
    await sim.wait(5)
    assert count(sim, "model", is_placed) == 2
    assert count(sim, "model", lambda pod: bool(nodes.nominated_node(pod))) == nominated


async def with_a_second_replica(gpus, prepare=lambda sim: None):
    """Returns the simulation, and the second replica's pods as they were created, each with its gang's placement."""
    sim, created = site({f"node-{index}": 1 for index in range(gpus)}), []
    add_set(sim, "model", {"leader": 1, "w": 1})
    await sim.settle()
    prepare(sim)
    await sim.settle()

    def note(resource, old, new):
        if resource is kinds.POD and old is None:
            annotations = sim.world.get(kinds.GANG, "model-1")["metadata"].get("annotations", {})
            created.append((new, json.loads(annotations.get(labels.FIRST_PLACEMENT, "{}"))))

    sim.world.observers.append(note)
    sim.world.patch(kinds.SET, "model", {"spec": {"replicas": 2}})
    await sim.wait(5)
    return sim, created


async def test_a_further_replica_needs_no_gates_where_there_is_plenty_of_room():
    sim, created = await with_a_second_replica(200)
    assert [(is_placed(pod), name(pod) in placement["pods"]) for pod, placement in created] == [
        (True, True)
    ] * 2
    assert (count(sim, "model"), sim.world.get(kinds.GANG, "model-1")["status"]["placement"]["phase"]) == (
        4,
        "Bound",
    )


@pytest.mark.parametrize(
    ("gpus", "prepare"),
    [
        (20, lambda sim: None),
        (200, lambda sim: add_set(sim, "waiting", {"w": 201})),
        (200, lambda sim: set_quota(sim.world, pods=100)),
    ],
    ids=["little room", "a gang waits", "a quota"],
)
async def test_otherwise_it_goes_through_the_queue(gpus, prepare):
    sim, created = await with_a_second_replica(gpus, prepare)
    assert ([is_placed(pod) for pod, _ in created], count(sim, "model")) == ([False, False], 4)


async def test_a_replica_without_gates_is_rolled_back_like_any_other():
    sim, created = await with_a_second_replica(200, lambda sim: sim.unschedulable.add("w"))
    assert count(sim, "model") == 3
    await sim.wait(305)
    assert not {name(pod) for pod, _ in created[:2]} & set(map(name, of_set(sim, "model")))
    assert not any(is_placed(pod) for pod, _ in created[2:])


@pytest.mark.parametrize(("image", "is_gated"), [("v0", False), ("v1", True)])
async def test_another_set_needs_no_gates_only_if_its_very_pods_run_already(image, is_gated):
    sim, gated = site({f"node-{index}": 1 for index in range(200)}), []
    add_set(sim, "first", {"w": 2})
    await sim.settle()
    sim.world.observers.append(
        lambda resource, old, new: resource is kinds.POD and not old and gated.append(not is_placed(new))
    )
    container = {"name": "main", "image": image, "resources": nodes.ONE_GPU}
    add_set(sim, "second", {"w": 2}, pod={"containers": [container]})
    await sim.settle()
    assert (gated, count(sim, "second")) == ([is_gated] * 2, 2)
