"""How much a change makes the operator do, counted in plans and writes."""

import pytest

from grove_api import kinds
from grove_operator.controller import reconciler
from grove_operator.plan.layout.replica import Replica
from simulation import users
from simulation.invariants import check_converged
from simulation.run import Simulation
from simulation.world import name


def applied(shape, size):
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
    return sim


def calls_of(monkeypatch, holder, function):
    calls, real = [], getattr(holder, function)
    monkeypatch.setattr(holder, function, lambda *given: calls.append(given) or real(*given))
    return calls


@pytest.mark.parametrize("shape", ["wide", "deep"])
async def test_a_lost_pod_concerns_only_its_own_gang_and_those_above_it(shape, monkeypatch):
    sim = applied(shape, 40)
    await sim.settle()
    plans, looks = calls_of(monkeypatch, reconciler, "plan_writes"), calls_of(monkeypatch, Replica, "_clique")
    sim.process.writes.clear()
    sim.world.remove(kinds.POD, max(map(name, sim.world.all(kinds.POD))))
    await sim.settle()
    assert 1 <= len({given[1] for given in plans}) <= 3
    assert 1 <= len({given[1] for given in looks}) <= 3
    assert 2 <= len(sim.process.writes) <= 14


async def test_behind_a_backlog_scaled_gangs_wait_for_their_base_gang_and_so_need_no_gates():
    sim = applied("deep", 40)
    await sim.settle()
    check_converged(sim.world)
    assert sum(write[:2] == ("patch", "Pod") for write in sim.process.writes) < 10


async def test_scaled_gangs_are_made_although_their_base_gang_is_never_placed():
    sim = applied("deep", 40)
    sim.unschedulable.add("worker")
    await sim.settle()
    gated = [pod for pod in sim.world.all(kinds.POD) if pod["spec"].get("schedulingGates")]
    assert len(gated) == 39
