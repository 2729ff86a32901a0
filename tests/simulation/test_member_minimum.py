"""A member's `minAvailable` changes with its size, and each group replica is judged by the one of its own size."""

import pytest

from grove_api import kinds
from harness.workloads import clique, group, pod_clique_set
from simulation import users
from simulation.invariants import check_converged
from simulation.run import Simulation
from simulation.world import name, ready


async def running():
    sim = Simulation(1)
    manifest = pod_clique_set(clique("worker", 3), group("decode", "worker", replicas=3), name="model")
    sim.world.create(kinds.SET, users.default_pod_clique_set(manifest))
    await sim.settle()
    return sim


def resize(sim, size, *, paused):
    def edit(spec):
        spec["template"]["cliques"][0]["spec"].update(replicas=size, minAvailable=size)
        spec["updateStrategy"] = {"paused": paused}

    users.edit_spec(sim, edit)


def shapes(sim):
    return [(each["spec"]["replicas"], each["spec"]["minAvailable"]) for each in sim.world.all(kinds.CLIQUE)]


@pytest.mark.parametrize("size", [2, 4])
async def test_replicas_of_the_old_size_keep_their_minimum_and_stay_available(size):
    sim = await running()
    resize(sim, size, paused=True)
    await sim.settle()
    sim.world.delete(kinds.CLIQUE, "model-0-decode-1-worker")
    await sim.settle()
    assert shapes(sim) == [(3, 3)] * 3
    assert [each["spec"]["podgroups"][0]["minReplicas"] for each in sim.world.all(kinds.GANG)] == [3] * 3
    assert sim.world.get(kinds.GROUP, "model-0-decode")["status"]["availableReplicas"] == 3


@pytest.mark.parametrize("size", [2, 4])
async def test_the_update_takes_one_replica_at_a_time(size):
    sim = await running()
    serving = []

    def count_serving(*_):
        owners = [
            pod["metadata"]["ownerReferences"][0]["name"] for pod in sim.world.all(kinds.POD) if ready(pod)
        ]
        cliques = sim.world.all(kinds.CLIQUE)
        serving.append(sum(owners.count(name(each)) >= each["spec"]["replicas"] for each in cliques))

    sim.world.observers.append(count_serving)
    resize(sim, size, paused=False)
    await sim.settle()
    assert (shapes(sim), min(serving)) == ([(size, size)] * 3, 2)
    check_converged(sim.world)
