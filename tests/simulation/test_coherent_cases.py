"""Coherent updates that meet scaling, a full cluster or a second edit at the worst moment."""

import pytest

from grove_api import kinds
from grove_api.defaults import default_pod_clique_set
from simulation import nodes, small_sets
from simulation.gang_sets import CONFIG, site
from simulation.run import Simulation
from simulation.users import SET_NAME, set_images, set_readiness
from simulation.world import name, ready, uid


async def running(*, router=None, gpus=None, **groups):
    """`router` is a size and a minimum. Each group has a clique of one pod, named like it in the plural."""

    def clique(key, replicas=1, minimum=1):
        pod_spec = {"containers": [{"name": "main", "image": "v0", "resources": nodes.ONE_GPU}]}
        spec = {"roleName": key, "replicas": replicas, "minAvailable": minimum, "podSpec": pod_spec}
        return {"name": key, "spec": spec}

    pace = {"rollingUpdate": {"maxUnavailable": 3}}
    template = {
        "cliques": [clique(f"{key}s") for key in groups] + ([clique("router", *router)] if router else []),
        "podCliqueScalingGroups": [
            {"name": key, "cliqueNames": [f"{key}s"], "replicas": size, **pace}
            for key, size in groups.items()
        ],
    }
    sim = Simulation(0, CONFIG if gpus else None)
    if gpus:
        nodes.add_node(sim.world, "node", "rack", gpus)
    spec = {"replicas": 1, "updateStrategy": {"type": "Coherent"}, "template": template}
    sim.world.create(kinds.SET, default_pod_clique_set({"metadata": {"name": SET_NAME}, "spec": spec}))
    await sim.settle()
    return sim


def serving(sim, word=""):
    """Their images."""
    pods = (pod for pod in sim.world.all(kinds.POD) if ready(pod) and word in name(pod))
    return sorted(pod["spec"]["containers"][0]["image"] for pod in pods)


def scale(sim, resource, key, replicas):
    sim.world.patch(resource, f"model-0-{key}", {"spec": {"replicas": replicas}})


async def test_scaling_in_during_a_stall_takes_the_broken_pods():
    sim = await running(router=(4, 1))
    set_images(sim, ["router"], "broken")
    for size in (4, 8, 4):
        scale(sim, kinds.CLIQUE, "router", size)
        await sim.settle()
        assert serving(sim) == ["v0"] * 3


async def test_further_broken_edits_take_no_more_of_a_healthy_component():
    sim = await running(router=(4, 1), decode=4)
    set_images(sim, ["router"], "v1")
    for attempt in range(4):
        set_images(sim, ["decodes"], f"broken-{attempt}")
        await sim.settle()
        assert (serving(sim, "router"), serving(sim, "decode")) == (["v0", "v0", "v0", "v1"], ["v0"] * 3)


@pytest.mark.parametrize("when", ["before the edit", "after the first step"])
async def test_a_replica_for_which_there_is_no_room_does_not_stop_the_update(when):
    sim = await running(prefill=3, decode=3, gpus=6)
    if when == "before the edit":
        scale(sim, kinds.GROUP, "decode", 4)
        await sim.settle()
    set_images(sim, ["prefills", "decodes"], "v1")
    await sim.until(lambda: sim.world.all(kinds.GANG_MAP))
    scale(sim, kinds.GROUP, "decode", 4)
    await sim.settle(horizon=3000)
    assert serving(sim) == ["v1"] * 6


async def test_an_anchor_whose_pod_gang_is_lost_keeps_its_serving_pods():
    sim = await running(router=(3, 3), gpus=3)
    set_images(sim, ["router"], "v1")
    await sim.settle()
    victim, *others = sim.world.all(kinds.POD)
    sim.world.remove(kinds.POD, name(victim))
    nodes.steal_gpus(sim)
    await sim.settle()
    (gang,) = sim.world.all(kinds.GANG)
    sim.world.delete(kinds.GANG, name(gang))
    await sim.settle(horizon=3000)
    assert {uid(pod) for pod in sim.world.all(kinds.POD) if ready(pod)} == set(map(uid, others))


async def test_one_degraded_anchor_does_not_hold_back_a_scale_out():
    sim = await running(router=(3, 1), decode=3)
    set_images(sim, ["router", "decodes"], "v1")
    await sim.settle()
    sim.unschedulable.add("router")
    for index, router in enumerate([pod for pod in sim.world.all(kinds.POD) if "router" in name(pod)][1:]):
        sim.world.remove(kinds.POD, name(router))
        scale(sim, kinds.GROUP, "decode", 4 + index)
        await sim.settle()
        assert len(serving(sim, "decode")) == 4 + index


async def test_a_role_that_is_added_before_an_anchor_is_ready_restarts_none_of_its_pods():
    sim = await running(router=(2, 1), decode=2)
    sim.unschedulable.add("decodes")
    set_images(sim, ["router", "decodes"], "v1")
    await sim.settle(horizon=20)
    anchor = {uid(pod) for pod in sim.world.live(kinds.POD) if pod["spec"]["containers"][0]["image"] == "v1"}
    cliques = sim.world.get(kinds.SET, SET_NAME)["spec"]["template"]["cliques"]
    added = {"name": "cache", "spec": cliques[-1]["spec"] | {"roleName": "cache"}}
    sim.world.patch(kinds.SET, SET_NAME, {"spec": {"template": {"cliques": [*cliques, added]}}})
    await sim.settle(horizon=20)
    assert serving(sim, "decode") == ["v0"]
    sim.unschedulable.clear()
    await sim.settle()
    assert (serving(sim), len(anchor)) == (["v1"] * 6, 2)
    assert anchor <= set(map(uid, sim.world.live(kinds.POD)))


async def test_an_added_role_does_not_end_the_wait_for_a_broken_anchor():
    sim = await running(router=(1, 1), decode=3)
    set_images(sim, ["decodes"], "v1")
    set_images(sim, ["router"], "broken")
    await sim.settle(horizon=20)
    cliques = sim.world.get(kinds.SET, SET_NAME)["spec"]["template"]["cliques"]
    added = {"name": "cache", "spec": cliques[0]["spec"] | {"roleName": "cache"}}
    sim.world.patch(kinds.SET, SET_NAME, {"spec": {"template": {"cliques": [*cliques, added]}}})
    await sim.settle(horizon=100)
    assert serving(sim, "decode") == ["v0", "v0", "v1"]


async def test_renaming_a_role_that_does_not_fit_frees_its_anchor():
    def edit(key, gpus):
        decodes, router = sim.world.get(kinds.SET, SET_NAME)["spec"]["template"]["cliques"]
        (container,) = router["spec"]["podSpec"]["containers"]
        pod_spec = {"containers": [container | {"resources": {"limits": {nodes.GPU: str(gpus)}}}]}
        router = {"name": key, "spec": router["spec"] | {"roleName": key, "podSpec": pod_spec}}
        sim.world.patch(kinds.SET, SET_NAME, {"spec": {"template": {"cliques": [decodes, router]}}})

    sim = await running(router=(1, 1), decode=2, gpus=4)
    set_images(sim, ["router", "decodes"], "v1")
    edit("router", 8)
    await sim.settle(horizon=20)
    assert serving(sim) == ["v0"]
    edit("front", 1)
    await sim.settle()
    assert serving(sim) == ["v1"] * 3


async def short_of_room(shape, routers=1):
    """One of the two units of `w` has no room."""
    sim = site({"a": 1})
    router = small_sets.role("router", routers, minimum=1, gpu=False)
    if shape == "group":
        cliques, group = [small_sets.role("w"), router], {"replicas": 2}
    else:
        cliques, group = (
            [small_sets.role("w", 2, minimum=1) | {"rollingUpdate": {"maxUnavailable": 2}}, router],
            None,
        )
    small_sets.create(sim, cliques, group=group, spec=small_sets.COHERENT)
    await sim.settle()
    return sim


@small_sets.shapes
@pytest.mark.parametrize("then", ["room is added", "w is scaled in"])
async def test_the_last_router_is_not_taken_for_an_anchor_that_has_no_room(shape, then):
    sim = await short_of_room(shape)
    before = small_sets.serving(sim)
    set_images(sim, ["w", "router"], "v1")
    await sim.settle(horizon=100)
    await small_sets.blip(sim, [pod for pod in before if "router" in name(pod)])
    assert small_sets.uids(small_sets.serving(sim)) == small_sets.uids(before)
    if then == "room is added":
        nodes.add_node(sim.world, "b", "b", 1)
    else:
        kind, key = (kinds.GROUP, "g") if shape == "group" else (kinds.CLIQUE, "w")
        sim.world.patch(kind, f"{SET_NAME}-0-{key}", {"spec": {"replicas": 1}})
    await sim.settle()
    assert len(small_sets.serving(sim, "v1")) == (3 if then == "room is added" else 2)


async def test_a_spare_router_may_join_an_anchor_that_has_no_room():
    sim = await short_of_room("group", routers=2)
    set_images(sim, ["w", "router"], "v1")
    await sim.settle(horizon=100)
    assert (small_sets.images(sim), len(small_sets.serving(sim))) == (["v0", "v0", "v1", "v1"], 2)


async def test_a_second_edit_does_not_put_the_last_router_into_an_anchor_that_has_no_room():
    sim = await short_of_room("group")
    for key in "w", "router":
        set_images(sim, [key], "v1")
        await sim.settle(horizon=100)
    assert len(small_sets.serving(sim, "v0")) == 2


async def test_an_anchor_does_not_wait_for_room_to_spare_a_router_that_is_broken():
    sim = await short_of_room("group")
    set_readiness(sim, [pod for pod in small_sets.serving(sim) if "router" in name(pod)], ready=False)
    set_images(sim, ["w", "router"], "v1")
    await sim.wait(30)
    assert small_sets.images(sim) == ["v0"] * 3
    await sim.wait(40)
    assert small_sets.images(sim) == ["v0", "v1", "v1"]


async def scaled_out_during_a_step(has_begun, *, router=False):
    """A group of two on a full node gets a third replica once a step is recorded and `has_begun(sim)` holds."""
    sim = site({"a": 2})
    budgets = {"rollingUpdate": {"maxUnavailable": 2}, "disruptionBudget": {"maxUnavailable": 2}}
    group = {"replicas": 2, "minAvailable": 2, **budgets}
    roles = [small_sets.role("w")] + [small_sets.role("router", gpu=False)] * router
    small_sets.create(sim, roles, group=group, spec=small_sets.COHERENT)
    await sim.settle()
    set_images(sim, [each["name"] for each in roles], "v1")
    await sim.settle()
    [before] = (each["spec"] for each in sim.world.all(kinds.GANG_MAP))
    sim.world.exit_seconds = 10
    set_images(sim, [each["name"] for each in roles], "v2")
    await small_sets.die_once(
        sim, lambda: sim.world.all(kinds.GANG_MAP)[0]["spec"] != before and has_begun(sim)
    )
    sim.world.patch(kinds.GROUP, name(sim.world.all(kinds.GROUP)[0]), {"spec": {"replicas": 3}})
    await sim.restart()
    await sim.wait(20)
    return sim


async def test_a_scale_out_between_two_deletes_of_a_step_does_not_block_that_step():
    sim = await scaled_out_during_a_step(lambda sim: len(sim.world.live(kinds.CLIQUE)) < 2)
    assert len(small_sets.serving(sim, "v1")) == 1
    nodes.add_node(sim.world, "b", "b", 1)
    await sim.settle()
    assert len(small_sets.serving(sim, "v2")) == 3


@pytest.mark.parametrize("router", [False, True])
async def test_a_step_deletes_nothing_while_a_scale_out_without_room_spends_a_budget_that_it_needs(router):
    sim = await scaled_out_during_a_step(lambda _: True, router=router)
    await sim.wait(300)
    assert len(small_sets.serving(sim, "v1")) == 2 + router
    nodes.add_node(sim.world, "b", "b", 1)
    await sim.settle()
    assert len(small_sets.serving(sim, "v2")) == 3 + router
