"""How much a change makes the operator do, counted in plans and writes."""

import pytest

from grove_operator.controllers import reconciler
from grove_operator.plan import kinds
from simulation import users
from simulation.run import Simulation
from simulation.world import name


async def cost_of_a_lost_pod(shape, size, monkeypatch):
    pod_spec = {"containers": [{"name": "main", "image": "v0"}]}
    template = {
        "cliques": [{"name": "worker", "spec": {"roleName": "worker", "replicas": 1, "podSpec": pod_spec}}]
    }
    if shape == "deep":
        template["podCliqueScalingGroups"] = [{"name": "decode", "cliqueNames": ["worker"], "replicas": size}]
    spec = {"replicas": size if shape == "wide" else 1, "template": template}
    sim = Simulation(1)
    sim.world.create(
        kinds.SET, users.default_pod_clique_set({"metadata": {"name": users.SET_NAME}, "spec": spec})
    )
    await sim.settle()

    planned, plan_unit = set(), reconciler.plan_unit
    monkeypatch.setattr(reconciler, "plan_unit", lambda *given: planned.add(given[1]) or plan_unit(*given))
    sim.process.writes.clear()
    sim.world.remove(kinds.POD, max(map(name, sim.world.all(kinds.POD))))
    await sim.settle()
    return len(planned), len(sim.process.writes)


@pytest.mark.parametrize("shape", ["wide", "deep"])
async def test_a_lost_pod_concerns_only_its_own_gang_and_those_above_it(shape, monkeypatch):
    units, writes = await cost_of_a_lost_pod(shape, 40, monkeypatch)
    assert 1 <= units <= 3
    assert 2 <= writes <= 14
