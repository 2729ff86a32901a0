"""Labels and annotations count towards `limits.bytesPerSet` where the operator enforces it."""

import pytest

from grove_api import kinds
from grove_operator.plan.layout import limits
from harness.workloads import clique, group, pod_clique_set
from simulation import users
from simulation.invariants import Watchman, check_converged
from simulation.process import configuration
from simulation.run import Simulation
from simulation.world import name

SET, GROUP, ROUTER = (kinds.SET, "model"), (kinds.GROUP, "model-0-decode"), (kinds.CLIQUE, "model-0-router")
LARGE = {"annotations": {"config": "x" * 50_000}}


async def running(most_bytes, *, on_set=None, on_group=None, on_cliques=None):
    sim = Simulation(1, configuration({"limits": {"bytesPerSet": most_bytes}}))
    cliques = (clique(each, 2, **(on_cliques or {})) for each in ("router", "worker"))
    entries = *cliques, group("decode", "worker", replicas=2, **(on_group or {}))
    sim.world.create(
        kinds.SET, users.default_pod_clique_set(pod_clique_set(*entries, name="model", metadata=on_set))
    )
    await sim.settle()
    assert len(sim.world.all(kinds.POD)) == 6
    return sim


@pytest.mark.parametrize(
    ("where", "target", "replicas"),
    [
        ("on_cliques", ROUTER, 5),
        ("on_cliques", GROUP, 3),
        ("on_set", GROUP, 6),
        ("on_set", SET, 3),
        ("on_group", SET, 9),
    ],
)
async def test_a_scale_out_counts_the_annotations(where, target, replicas):
    sim = await running(500_000, **{where: LARGE})
    sim.world.patch(*target, {"spec": {"replicas": replicas}})
    await sim.settle()
    assert len(sim.world.all(kinds.POD)) == 6
    assert "bytesPerSet" in sim.world.get(*target)["status"]["lastErrors"][0]["description"]


async def over_the_limit(monkeypatch, *, routers=2):
    """A running set whose annotations take it over both the configured and the default limit."""
    sim = await running(10**9, on_cliques=LARGE)
    sim.world.patch(*ROUTER, {"spec": {"replicas": routers}})
    await sim.settle()
    sim.config = configuration({"limits": {"bytesPerSet": 100_000}})
    monkeypatch.setattr(limits, "_DEFAULT_LIMITS", sim.config.limits)
    return sim


async def test_a_stored_set_over_the_limit_keeps_its_pods_and_gets_lost_parts_back(monkeypatch):
    sim = await over_the_limit(monkeypatch)
    pods, watchman = sim.world.all(kinds.POD), Watchman(sim)
    await sim.restart()
    await sim.settle()
    assert (sim.world.all(kinds.POD), watchman.deleted_pods) == (pods, [])

    for lost in (kinds.POD, name(pods[0])), ROUTER, GROUP:
        sim.world.delete(*lost)
        await sim.settle()
        assert len(sim.world.all(kinds.POD)) == 6
    check_converged(sim.world)


async def test_an_inherited_clique_over_the_limit_gets_a_lost_pod_back(monkeypatch):
    sim = await over_the_limit(monkeypatch, routers=3)
    sim.world.patch(*ROUTER, {"status": {"acceptedReplicas": None}})
    assert "acceptedReplicas" not in sim.world.get(*ROUTER)["status"]
    sim.world.remove(kinds.POD, next(name(pod) for pod in sim.world.all(kinds.POD) if "router" in name(pod)))
    await sim.restart()
    await sim.settle()
    assert len(sim.world.all(kinds.POD)) == 7
