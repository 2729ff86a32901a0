"""Sets that are applied again over what `--cascade=orphan` or a restore from backup has left."""

import pytest

from grove_api import kinds, labels
from grove_operator.runtime.errors import ApiError
from simulation import coherence, gang_sets, nodes, small_sets, users
from simulation.backups import BARE, orphan_and_reapply, restore
from simulation.invariants import check_converged, check_silent
from simulation.run import Simulation
from simulation.users import set_images
from simulation.world import label, merged, name, owner, uid

pytestmark = pytest.mark.slow


async def running(seed):
    """With sizes that differ from the template, and on odd seeds with a PodGangMap."""
    sim = Simulation(seed)
    sim.world.create(kinds.SET, coherence.random_set(sim.random))
    await sim.settle()
    users.scale_up(sim)
    if seed % 2:
        set_images(sim, [clique["spec"]["roleName"] for clique in sim.world.all(kinds.CLIQUE)], "v1")
    await sim.settle()
    await sim.process.kill()
    return sim


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("loss", [orphan_and_reapply, restore])
async def test_every_pod_is_taken_back_and_none_restarts(loss, seed):
    sim = await running(seed)
    loss(sim)
    pods = set(map(uid, sim.world.all(kinds.POD)))
    await sim.restart()
    await sim.stumble(400)
    await sim.settle()
    check_converged(sim.world)
    assert set(map(uid, sim.world.all(kinds.POD))) == pods
    assert all(
        owner(item) for resource in (*kinds.OF_A_SET, *kinds.OF_A_REPLICA) for item in sim.world.all(resource)
    )
    await check_silent(sim)


async def test_another_template_is_rolled_out_over_the_orphans():
    sim = await running(0)
    orphan_and_reapply(sim)
    set_images(sim, [clique["spec"]["roleName"] for clique in sim.world.all(kinds.CLIQUE)], "v2")
    await sim.restart()
    await sim.settle()
    check_converged(sim.world)


@small_sets.shapes
@pytest.mark.parametrize("loss", [orphan_and_reapply, restore])
@pytest.mark.parametrize("strategy", ["RollingRecreate", "Coherent"])
async def test_an_update_that_was_under_way_is_finished(shape, loss, strategy):
    sim = await small_sets.running(shape, spec={"updateStrategy": {"type": strategy}})
    set_images(sim, ["w"], "v1")
    await small_sets.die_once(sim, lambda: small_sets.serving(sim, "v1"))
    loss(sim)
    fewest = small_sets.fewest_serving(sim)
    await sim.restart()
    await sim.settle()
    assert (len(small_sets.serving(sim, "v1")), min(fewest)) == (3, 2)
    check_converged(sim.world)


@small_sets.shapes
async def test_a_restored_surge_unit_serves_until_the_ordinary_ones_do(shape):
    sim = await small_sets.running(shape, size=2, rollingUpdate={"maxSurge": 1, "maxUnavailable": 0})
    set_images(sim, ["w"], "v1")
    await small_sets.die_once(sim, lambda: small_sets.serving(sim, "v1"))
    restore(sim)
    fewest, [surge] = small_sets.fewest_serving(sim), small_sets.serving(sim, "v1")
    await sim.restart()
    await sim.settle()
    assert (len(small_sets.serving(sim, "v1")), min(fewest)) == (2, 2)
    assert uid(surge) not in small_sets.uids(sim.world.all(kinds.POD))
    check_converged(sim.world)


@pytest.mark.parametrize("level", ["group", "set"])
@pytest.mark.parametrize("keeps_status", [False, True])
@pytest.mark.parametrize("seed", range(3))
async def test_what_is_restored_above_its_size_keeps_the_replicas_that_serve(level, keeps_status, seed):
    """A restore can drop the status that lists a surge replica, so that looks like a scale-in too."""
    size, replicas = (3, 1) if level == "group" else (1, 3)
    sim = await small_sets.running("group", size, spec={"replicas": replicas})
    await sim.process.kill()
    sim.random.seed(seed)
    scaled = (kinds.GROUP, "model-0-g") if level == "group" else (kinds.SET, users.SET_NAME)
    sim.world.patch(*scaled, {"spec": {"replicas": 2}})
    status = sim.world.get(kinds.SET, users.SET_NAME)["status"]
    restore(sim)
    if keeps_status:
        sim.world.patch(kinds.SET, users.SET_NAME, {"status": status})
    first, *others = sorted(small_sets.serving(sim), key=name)
    users.set_readiness(sim, [first], ready=False)
    await sim.restart()
    await sim.wait(30)
    assert small_sets.uids(sim.world.live(kinds.POD)) == small_sets.uids(others)


@pytest.mark.parametrize("refused", [kinds.POD, kinds.CLIQUE], ids=lambda each: each.kind)
@pytest.mark.parametrize("keeps_status", [False, True])
async def test_a_scale_in_waits_while_an_adoption_is_refused(refused, keeps_status, monkeypatch):
    sim = await small_sets.running("group", 1, spec={"replicas": 3})
    await sim.process.kill()
    sim.world.patch(kinds.SET, users.SET_NAME, {"spec": {"replicas": 2}})
    status = sim.world.get(kinds.SET, users.SET_NAME)["status"]
    restore(sim)
    if keeps_status:
        sim.world.patch(kinds.SET, users.SET_NAME, {"status": status})
    for service in sim.world.all(kinds.SERVICE):
        sim.world.remove(kinds.SERVICE, name(service))
    first, *others = sorted(small_sets.serving(sim), key=name)
    users.set_readiness(sim, [first], ready=False)
    patch = sim.world.patch

    def refuse(resource, key, body):
        if (
            resource is refused
            and key.startswith("model-2-")
            and "ownerReferences" in body.get("metadata", ())
        ):
            raise ApiError(500, "InternalError", "failed calling webhook")
        return patch(resource, key, body)

    with monkeypatch.context() as outage:
        outage.setattr(sim.world, "patch", refuse)
        await sim.restart()
        await sim.wait(30)
        assert small_sets.uids(sim.world.live(kinds.POD)) >= small_sets.uids([first, *others])
        assert len(sim.world.all(kinds.SERVICE)) == (3 if keeps_status else 0)
    await sim.wait(60)
    assert small_sets.uids(sim.world.live(kinds.POD)) == small_sets.uids(others)


@small_sets.shapes
async def test_a_restored_canary_holds_the_same_replicas(shape):
    sim = await small_sets.running(shape, size=1, spec={"replicas": 3})
    set_images(sim, ["w"], "v1")
    await small_sets.die_once(sim, lambda: small_sets.serving(sim, "v1"))
    users.edit_spec(sim, lambda spec: spec.update(updateStrategy={"partition": 2}))
    await sim.restart()
    await sim.settle()
    await sim.process.kill()
    restore(sim)
    pods = small_sets.uids(sim.world.all(kinds.POD))
    await sim.restart()
    await sim.settle()
    assert (small_sets.uids(small_sets.serving(sim)), len(small_sets.serving(sim, "v1"))) == (pods, 1)


@small_sets.shapes
async def test_a_set_that_is_restored_with_fewer_replicas_leaves_no_pod_behind(shape):
    sim = await small_sets.running(shape, size=1, spec={"replicas": 3})
    await sim.process.kill()
    restore(sim)
    users.edit_spec(sim, lambda spec: spec.update(replicas=1))
    await sim.restart()
    await sim.settle()
    assert len(sim.world.all(kinds.POD)) == 1


async def test_pods_that_are_restored_after_their_clique_and_before_the_set_are_adopted():
    sim = await small_sets.running("standalone")
    await sim.process.kill()
    restore(sim)
    for resource in (kinds.POD, kinds.SET):
        sim.world.now += 5
        for item in sim.world.all(resource):
            sim.world.remove(resource, name(item))
            sim.world.create(resource, merged(item, BARE))
    pods = small_sets.uids(sim.world.all(kinds.POD))
    await sim.restart()
    await sim.settle()
    assert small_sets.uids(filter(owner, sim.world.all(kinds.POD))) == pods


async def test_a_look_alike_pod_that_is_younger_than_its_clique_is_left_alone():
    sim = await running(0)
    sim.world.now += 5
    copy = merged(merged(sim.world.all(kinds.POD)[0], BARE), {"metadata": {"name": "copy"}})
    stored = sim.world.create(kinds.POD, copy)
    await sim.restart()
    await sim.settle()
    assert sim.world.get(kinds.POD, "copy") == stored


async def test_a_pod_that_lost_the_watched_label_while_no_operator_ran_gets_it_back_and_no_twin():
    sim = await running(0)
    before = sim.world.all(kinds.POD)
    sim.world.patch(kinds.POD, name(before[0]), {"metadata": {"labels": {labels.MANAGED_BY: None}}})
    await sim.restart()
    await sim.settle()
    assert {uid(pod): label(pod, labels.MANAGED_BY) for pod in sim.world.all(kinds.POD)} == {
        uid(pod): labels.OPERATOR for pod in before
    }


@pytest.mark.parametrize("is_refused", [False, True], ids=["unbound", "not restored"])
@pytest.mark.parametrize("group", [None, {"cliqueNames": ["l", "w"]}], ids=["standalone", "group"])
async def test_a_gang_that_is_restored_half_bound_frees_its_gpus_after_the_termination_delay(
    group, is_refused
):
    sim = gang_sets.site({"a": 1, "b": 1})
    roles = (
        [small_sets.role("l", 1), small_sets.role("w", 1)] if group else [small_sets.role("w", 2, minimum=2)]
    )
    small_sets.create(sim, roles, group=group, terminationDelay="5m")
    await sim.wait(60)
    await sim.process.kill()
    [lost] = nodes.pods_on(sim.world, "b")
    sim.world.remove(kinds.POD, name(lost))
    nodes.add_other_pod(sim.world, nodeName="b")
    if not is_refused:
        sim.world.create(kinds.POD, merged(lost, {"spec": {"nodeName": None}}) | {"status": {}})
    restore(sim)
    sim.world.now += 2
    await sim.restart()
    await sim.wait(280)
    assert [*gang_sets.bound(sim).values()] == ["a"]
    await sim.wait(60)
    assert not gang_sets.bound(sim)
    nodes.add_node(sim.world, "c", "c", 1)
    await sim.settle()
    assert sorted(gang_sets.bound(sim).values()) == ["a", "c"]


async def test_a_restored_scale_out_that_has_found_no_room_terminates_nothing():
    sim = gang_sets.site({"a": 3})
    small_sets.create(sim, [small_sets.role("w", 3, minimum=3)], terminationDelay="5m")
    await sim.wait(60)
    [clique] = map(name, sim.world.all(kinds.CLIQUE))
    sim.world.patch(kinds.CLIQUE, clique, {"spec": {"replicas": 1}})
    await sim.wait(60)
    nodes.add_other_pod(sim.world, 2, nodeName="a")
    sim.world.patch(kinds.CLIQUE, clique, {"spec": {"replicas": 3}})
    await sim.wait(60)
    await sim.process.kill()
    restore(sim)
    before = gang_sets.bound(sim)
    await sim.restart()
    await sim.wait(900)
    assert (gang_sets.bound(sim), len(before)) == (before, 1)


async def test_a_member_that_is_recreated_long_after_a_restore_does_not_count_as_placed():
    sim = gang_sets.site(dict.fromkeys("ab", 1))
    roles = [small_sets.role("l", 1), small_sets.role("w", 1)]
    small_sets.create(sim, roles, group={"cliqueNames": ["l", "w"]}, terminationDelay="5m")
    await sim.wait(60)
    await sim.process.kill()
    restore(sim)
    await sim.restart()
    await sim.wait(60)
    [lost] = nodes.pods_on(sim.world, "b")
    sim.world.patch(kinds.NODE, "b", {"spec": {"unschedulable": True}})
    sim.world.delete(kinds.CLIQUE, clique := label(lost, labels.CLIQUE))
    await sim.wait(60)
    assert "establishedAt" not in sim.world.get(kinds.CLIQUE, clique)["status"]
