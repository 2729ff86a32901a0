"""What `grove why` learns from the plan, on the objects of a simulated cluster."""

import asyncio

import pytest

from grove_api import kinds
from grove_api.defaults import default_pod_clique_set
from grove_operator.dryrun import Explainer
from harness.workloads import clique, condition, group, pod_clique_set
from simulation import coherence, users
from simulation.run import Simulation
from simulation.seeds import FEW
from simulation.world import name

PARTS = (kinds.REVISION, kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.GANG_MAP, kinds.POD)


def listed(sim, resource):
    return [item | {"kind": resource.kind} for item in sim.world.all(resource)]


def one(sim, resource, prefix):
    return next(item for item in listed(sim, resource) if name(item).startswith(prefix))


def explainer(sim, parts=PARTS):
    return Explainer(one(sim, kinds.SET, ""), {each: listed(sim, each) for each in parts}, sim.world.now)


def ask_everything(sim, explain):
    for resource in (kinds.SET, kinds.GROUP, kinds.CLIQUE, kinds.POD):
        for item in listed(sim, resource):
            yield from explain.recreation_blockers(item)
            yield from explain.recreated_with(item)
            yield from (
                explain.budget_blocker(item),
                explain.size_blocker(item),
                explain.lacks_children(item),
            )
    for pod in listed(sim, kinds.POD):
        yield from (explain.gate_blocker(pod), *explain.start_order_blockers(pod))


@pytest.fixture
async def sim():
    sim = Simulation(1)
    entries = clique("router", 2, minAvailable=1), clique("worker"), group("decode", "worker", replicas=2)
    manifest = pod_clique_set(*entries, name=users.SET_NAME, terminationDelay="2h")
    sim.world.create(kinds.SET, default_pod_clique_set(manifest))
    await sim.settle()
    return sim


async def test_a_healthy_set_has_no_blockers(sim):
    assert not any(ask_everything(sim, explainer(sim)))


@pytest.mark.parametrize(("seconds", "when"), [(30, "in 1h59m"), (7110, "in 1m30s"), (7200, "now")])
async def test_under_the_go_operator_the_countdown_runs_from_the_breach(sim, seconds, when):
    router = one(sim, kinds.CLIQUE, "model-0-router")
    breach = condition(router, "MinAvailableBreached") | {"status": "True"}
    breach["lastTransitionTime"] = "2000-01-01T00:00:00Z"
    sim.world.patch(
        kinds.CLIQUE, name(router), {"status": {"acceptedReplicas": None, "conditions": [breach]}}
    )
    sim.world.now = 946_684_800 + seconds

    (blocker,) = explainer(sim).recreation_blockers(router)
    assert blocker.message == f"pclq/model-0-router is below minAvailable, so gang termination is due {when}"
    assert [*explainer(sim).recreated_with(one(sim, kinds.POD, "model-0-decode-1"))] == [blocker]


async def test_a_scale_out_beyond_the_limits_is_not_taken_for_missing_cliques(sim):
    sim.world.patch(kinds.GROUP, "model-0-decode", {"spec": {"replicas": 10**9}})
    await sim.settle()
    assert not explainer(sim).lacks_children(one(sim, kinds.GROUP, "model-0-decode"))


async def test_without_the_set_nothing_is_blamed(sim):
    explain = Explainer(None, {each: listed(sim, each) for each in PARTS}, sim.world.now)
    assert not any(ask_everything(sim, explain))
    assert explain.claim_templates() == []


@pytest.mark.no_cover
@pytest.mark.parametrize("seed", FEW)
def test_it_answers_at_any_moment_of_an_update_whatever_the_user_may_read(seed):
    async def run():
        sim = Simulation(seed)
        sim.world.create(kinds.SET, coherence.random_set(sim.random))
        await sim.settle()
        for _ in range(10):
            sim.random.choice((users.edit_image, users.scale, users.delete_child, users.crash_pod))(sim)
            await sim.stumble(sim.random.choice((10, 60, 200)))
            for readable in (PARTS, sim.random.sample(PARTS, 4)):
                blockers = filter(None, ask_everything(sim, explainer(sim, readable)))
                assert all(each is True or (each.message and each.remedy) for each in blockers)
        await sim.process.kill()

    asyncio.run(run())
