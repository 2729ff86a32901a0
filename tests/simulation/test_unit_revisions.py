"""A unit keeps its revision until an update moves it."""

from collections import Counter

import pytest

from grove_api import kinds, labels
from grove_api.defaults import default_pod_clique_set
from grove_api.revisions import LAYOUT
from simulation import test_resilience, users
from simulation.invariants import Audits, check_converged, check_silent
from simulation.kubelets import container_status
from simulation.run import Simulation
from simulation.seeds import FEW, outcomes
from simulation.small_sets import (
    BUDGET,
    COHERENT,
    blip,
    die_once,
    fewest_serving,
    running,
    serving,
    shapes,
    uids,
)
from simulation.users import SET_NAME, edit_spec, set_images
from simulation.world import label, name, ready

strategies = pytest.mark.parametrize("spec", [{}, COHERENT], ids=["rolling", "coherent"])
RECREATE = {"recovery": {"policy": "RecreateReplica"}}


def images(sim):
    return Counter(pod["spec"]["containers"][0]["image"] for pod in sim.world.live(kinds.POD))


def pause(sim, paused=True):
    edit_spec(sim, lambda spec: spec.setdefault("updateStrategy", {}).update(paused=paused))


def scale(sim, shape, replicas):
    target = (kinds.GROUP, "model-0-g") if shape == "group" else (kinds.CLIQUE, "model-0-w")
    sim.world.patch(*target, {"spec": {"replicas": replicas}})


def crash(sim, pod):
    sim.world.patch(kinds.POD, name(pod), container_status(sim.world, pod, ready=False, exit_code=1))


def resize(sim, replicas):
    edit_spec(sim, lambda spec: spec["template"]["cliques"][0]["spec"].update(replicas=replicas))


def world_sizes(sim):
    """For each group replica, how many pods it has and which size those are told."""
    found = {}
    for pod in sim.world.live(kinds.POD):
        [told] = (each["value"] for each in pod["spec"]["containers"][0]["env"] if "NUM_PODS" in each["name"])
        found.setdefault(label(pod, labels.GROUP_REPLICA_INDEX), []).append(int(told))
    return sorted(found.values())


async def finish(sim):
    set_images(sim, ["w"], "v2")
    pause(sim, False)
    await sim.settle()
    check_converged(sim.world)
    await check_silent(sim)


@shapes
@strategies
@pytest.mark.parametrize("operator_is", ["up", "down"])
async def test_pods_that_are_lost_during_a_stalled_update_come_back_old(shape, spec, operator_is):
    sim = await running(shape, spec=spec)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    for _ in range(2):
        if operator_is == "down":
            await sim.process.kill()
        for pod in serving(sim):
            sim.world.delete(kinds.POD, name(pod))
        if operator_is == "down":
            await sim.restart()
        await sim.settle()
        assert (images(sim), len(serving(sim))) == ({"v0": 2, "broken": 1}, 2)
    await finish(sim)


@shapes
async def test_a_pod_that_is_lost_along_with_a_paused_edit_comes_back_old(shape):
    sim = await running(shape)
    await sim.process.kill()
    pause(sim)
    set_images(sim, ["w"], "v1")
    sim.world.remove(kinds.POD, name(serving(sim)[0]))
    await sim.restart()
    await sim.settle()
    assert images(sim) == {"v0": 3}
    await finish(sim)


async def test_a_lost_pod_is_remembered_while_it_cannot_be_created():
    sim = await running("standalone", size=1, spec={"replicas": 2})
    set_images(sim, ["w"], "broken")
    await sim.settle()
    sim.world.refuses_pods = True
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle(horizon=100)
    await sim.restart()
    sim.world.refuses_pods = False
    await sim.settle()
    assert images(sim) == {"v0": 1, "broken": 1}


async def test_a_lost_pod_does_not_take_a_template_that_the_api_server_refuses():
    sim = await running("standalone")
    set_images(sim, ["w"], "invalid")
    await sim.settle(horizon=60)
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle(horizon=60)
    assert len(serving(sim, "v0")) == 3


async def test_an_old_pod_that_keeps_failing_backs_off_during_a_stalled_update():
    sim = await running("standalone")
    set_images(sim, ["w"], "broken")
    await sim.settle()
    for _ in range(2):
        newest = max(serving(sim), key=lambda pod: int(pod["metadata"]["resourceVersion"]))
        sim.world.patch(kinds.POD, name(newest), {"status": {"phase": "Failed", "conditions": []}})
        await sim.settle(horizon=1.5)
    assert len(serving(sim)) == 1
    await sim.settle()
    assert len(serving(sim, "v0")) == 2


@shapes
@strategies
async def test_a_terminated_set_replica_comes_back_with_its_revision(shape, spec):
    sim = await running(
        shape, size=2, minimum=2, spec={"replicas": 2} | spec, template={"terminationDelay": "5s"}
    )
    set_images(sim, ["w"], "broken")
    await sim.settle(horizon=30)
    old = [pod for pod in serving(sim) if label(pod, labels.SET_REPLICA_INDEX) == "1"]
    crash(sim, old[0])
    await sim.settle(horizon=30)
    new = [pod for pod in serving(sim, "v0") if label(pod, labels.SET_REPLICA_INDEX) == "1"]
    assert (len(new), uids(new) & uids(old)) == (2, set())
    await finish(sim)


@strategies
@pytest.mark.parametrize("stop", ["paused", "stalled"])
@pytest.mark.parametrize("how", ["RecreateReplica", "gang termination", "deleted clique"])
async def test_a_group_replica_is_recovered_with_its_revision_while_the_update_stands_still(spec, stop, how):
    delay = {"terminationDelay": "5s" if how == "gang termination" else "4h"}
    sim = await running(
        "group", size=4, spec=spec, template=delay, **(RECREATE if how == "RecreateReplica" else {})
    )
    pause(sim, stop == "paused")
    set_images(sim, ["w"], "broken")
    await sim.settle(horizon=30)
    before, victim = images(sim), max(serving(sim), key=name)
    if how == "deleted clique":
        sim.world.delete(kinds.CLIQUE, label(victim, labels.CLIQUE))
    else:
        crash(sim, victim)
    await sim.settle(horizon=30)
    assert name(victim) not in sim.world.objects[kinds.POD]
    assert (images(sim), len(serving(sim))) == (before, before["v0"])
    await finish(sim)


@shapes
@strategies
@pytest.mark.parametrize(
    ("state", "expected"), [("running", "broken"), ("paused", "v0"), ("past its deadline", "v0")]
)
async def test_a_scale_out_takes_the_new_template_only_while_the_update_goes_on(shape, spec, state, expected):
    sim = await running(
        shape, spec=spec, rollingUpdate={"progressDeadline": "5s" if state == "past its deadline" else "9h"}
    )
    set_images(sim, ["w"], "broken")
    await sim.settle()
    pause(sim, state == "paused")
    await sim.settle()
    before = images(sim)
    scale(sim, shape, 4)
    sim.world.patch(kinds.SET, SET_NAME, {"spec": {"replicas": 2}})
    await sim.settle()
    assert images(sim) - before == {expected: 4}
    await finish(sim)


@shapes
async def test_under_on_delete_a_lost_pod_comes_back_new(shape):
    sim = await running(shape, spec={"updateStrategy": {"type": "OnDelete"}})
    set_images(sim, ["w"], "v1")
    await sim.settle()
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle()
    assert images(sim) == {"v0": 2, "v1": 1}


async def test_a_member_gets_the_template_of_its_pods_back_when_on_delete_ends():
    sim = await running("group", spec={"updateStrategy": {"type": "OnDelete"}})
    before = uids(serving(sim))
    set_images(sim, ["w"], "broken")
    await sim.settle()
    edit_spec(sim, lambda spec: spec["updateStrategy"].update(type="RollingRecreate", paused=True))
    await sim.settle()
    assert uids(serving(sim)) == before
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle()
    assert images(sim) == {"v0": 3}


@pytest.mark.parametrize("shape", ["group", "standalone"])
async def test_without_the_old_revision_a_member_is_its_own_record_and_a_standalone_clique_says_so(shape):
    sim = await running(shape, **(RECREATE if shape == "group" else {}))
    set_images(sim, ["w"], "broken")
    await sim.settle()
    sim.world.delete(
        kinds.REVISION, name(min(sim.world.all(kinds.REVISION), key=lambda each: each["revision"]))
    )
    await sim.settle()
    conditions = [
        each["type"] for clique in sim.world.all(kinds.CLIQUE) for each in clique["status"]["conditions"]
    ]
    assert ("OldTemplateMissing" in conditions) == (shape == "standalone")
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle()
    assert images(sim) == ({"v0": 2, "broken": 1} if shape == "group" else {"v0": 1, "broken": 2})


@strategies
async def test_resizing_a_member_is_an_update_within_the_budget(spec):
    sim = await running("group", spec=spec, **BUDGET)
    for replicas in (3, 2, 3):
        seen = []

        def count_serving_replicas(*_, seen=seen):
            seen.append(
                len(
                    {label(pod, labels.GROUP_REPLICA_INDEX) for pod in sim.world.all(kinds.POD) if ready(pod)}
                )
            )

        sim.world.observers[:] = [count_serving_replicas]
        resize(sim, replicas)
        await sim.settle()
        assert (world_sizes(sim), min(seen)) == ([[replicas] * replicas] * 3, 2)
    check_converged(sim.world)
    assert len(sim.world.all(kinds.REVISION)) == 3


async def test_a_replica_keeps_its_size_until_the_update_reaches_it():
    sim = await running("group", **RECREATE)
    resize(sim, 3)
    await sim.settle()
    pause(sim)
    resize(sim, 1)
    await sim.settle()
    crash(sim, serving(sim)[0])
    sim.world.delete(kinds.CLIQUE, label(serving(sim)[-1], labels.CLIQUE))
    scale(sim, "group", 4)
    await sim.settle()
    assert world_sizes(sim) == [[3, 3, 3]] * 4


@pytest.mark.parametrize("is_resized_meanwhile", [False, True])
async def test_a_revision_that_was_stored_without_sizes_restarts_only_what_has_been_resized_since(
    is_resized_meanwhile,
):
    sim = await running("group")
    await sim.process.kill()
    [stored], before = sim.world.all(kinds.REVISION), uids(serving(sim))
    sim.world.patch(kinds.REVISION, name(stored), {"metadata": {"annotations": {LAYOUT: None}}})
    if is_resized_meanwhile:
        resize(sim, 2)
    seen = fewest_serving(sim)
    await sim.restart()
    await sim.settle()
    if is_resized_meanwhile:
        assert (world_sizes(sim), min(seen)) == ([[2, 2]] * 3, 2)
    else:
        assert uids(serving(sim)) == before
        assert (
            sim.world.all(kinds.REVISION)[0]["metadata"]["annotations"] == stored["metadata"]["annotations"]
        )
        assert "updateProgress" not in sim.world.get(kinds.SET, SET_NAME)["status"]


LOSSES = (
    users.delete_pod,
    users.evict_pod,
    users.crash_pod,
    users.fail_probe,
    users.recover_pods,
    users.toggle_quota,
)
RESIZES = (users.scale, users.scale_up, users.delete_child, test_resilience.toggle_suspension)


async def suffer_while_paused(seed):
    """No step is taken, so whatever else happens, no pod may get the new template."""
    sim = Simulation(seed)
    world, random = sim.world, sim.random
    Audits(sim)
    world.create(kinds.SET, random.choice((users.random_set, test_resilience.random_set))(random, "8s"))
    await sim.settle()

    def check(resource, old, new):
        if resource is kinds.POD and old is None:
            assert new["spec"]["containers"][0]["image"] == "v0", f"{name(new)} is new"

    def edit(spec):
        spec.setdefault("updateStrategy", {})["paused"] = True
        for clique in spec["template"]["cliques"]:
            clique["spec"]["podSpec"]["containers"][0]["image"] = "v1"

    world.observers.append(check)
    edit_spec(sim, edit)
    for _ in range(16):
        random.choice(LOSSES + RESIZES)(sim)
        await sim.stumble(random.choice((0, 30, 150)))
    world.observers.remove(check)
    edit_spec(sim, lambda spec: spec["updateStrategy"].setdefault("type", "RollingRecreate"))
    edit_spec(sim, lambda spec: spec.update(suspend=False))
    users.calm_down(sim)
    await sim.settle()
    check_converged(world)


@pytest.mark.slow
@pytest.mark.no_cover
def test_no_unit_changes_its_revision_without_a_step():
    outcomes(suffer_while_paused, FEW)


def with_router():
    """Returns the cliques of a set that has a standalone router beside its workers."""
    containers = {"w": "v0", "r": "router"}
    return [
        {
            "name": role,
            "spec": {
                "roleName": role,
                "replicas": 1,
                "podSpec": {"containers": [{"name": "main", "image": image}]},
            },
        }
        for role, image in containers.items()
    ]


async def test_a_terminated_set_replica_does_not_spread_a_stalled_update():
    sim = await running("group", template={"cliques": with_router(), "terminationDelay": "5s"})
    set_images(sim, ["w"], "broken")
    await sim.settle(horizon=30)
    before = uids(sim.world.live(kinds.POD))
    crash(sim, serving(sim, "router")[0])
    await sim.settle(horizon=50)
    assert not before & uids(sim.world.live(kinds.POD))
    assert images(sim) == {"v0": 2, "broken": 1, "router": 1}


@shapes
async def test_units_that_served_beside_a_broken_one_outlast_a_long_probe_failure(shape):
    sim = await running(shape, minimum=2)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    sim.world.now += 30
    users.set_readiness(sim, serving(sim), ready=False)
    await sim.settle(horizon=120)
    assert images(sim) == {"v0": 2, "broken": 1}

    set_images(sim, ["w"], "v1")
    await sim.settle()
    check_converged(sim.world)


async def test_an_old_replica_that_fails_beside_a_broken_one_is_recreated_as_it_was():
    sim = await running("group", size=2, template={"terminationDelay": "5s"})
    set_images(sim, ["w"], "broken")
    await sim.settle(horizon=30)
    for pod in sim.world.live(kinds.POD):
        crash(sim, pod)
    await sim.settle(horizon=600)
    assert len(serving(sim, "v0")) == 1


@pytest.mark.parametrize("recovery", [{}, RECREATE])
async def test_a_recreation_whose_pods_are_refused_does_not_hold_up_the_corrected_template(recovery):
    sim = await running("group", template={"terminationDelay": "5s"}, **recovery)
    admit = sim.world.admit

    def refuse_v0(resource, body):
        if resource is kinds.POD and body["spec"]["containers"][0]["image"] == "v0":
            body = body | {"spec": body["spec"] | {"containers": [{"name": "main", "image": "invalid"}]}}
        return admit(resource, body)

    sim.world.admit = refuse_v0
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle(horizon=60)
    assert images(sim) == {"v0": 2}
    set_images(sim, ["w"], "v1")
    await sim.settle(horizon=600)
    assert len(serving(sim, "v1")) == 3


async def test_a_pod_that_is_lost_during_a_restart_comes_back_old_if_the_new_template_is_refused():
    sim = await running("standalone")
    set_images(sim, ["w"], "invalid")
    await sim.settle(horizon=60)
    await sim.process.kill()
    sim.world.remove(kinds.POD, name(serving(sim)[0]))
    await sim.restart()
    await sim.settle(horizon=300)
    assert len(serving(sim, "v0")) == 3


async def test_a_member_with_an_unverified_hash_needs_no_revision_of_its_own():
    sim = await running(
        "group", size=1, spec={"revisionHistoryLimit": 0}, template={"cliques": with_router()}
    )
    await sim.process.kill()
    unverified = {"grove.io/unverified-hashes": '{"w": ["gohash"]}'}
    for revision in sim.world.all(kinds.REVISION):
        sim.world.patch(kinds.REVISION, name(revision), {"metadata": {"annotations": unverified}})
    for kind in kinds.CLIQUE, kinds.POD:
        for item in sim.world.all(kind):
            if label(item, labels.GROUP):
                sim.world.patch(
                    kind, name(item), {"metadata": {"labels": {labels.POD_TEMPLATE_HASH: "gohash"}}}
                )
    await sim.restart()
    await sim.settle()
    set_images(sim, ["r"], "broken")
    await sim.settle(horizon=20)
    assert len([write for write in sim.process.writes if write[:2] == ("create", "ControllerRevision")]) == 1


async def test_a_replica_of_the_base_gang_that_has_just_lost_a_pod_is_not_taken_for_stuck():
    sim = await running("group", minimum=2)
    await sim.wait(100)
    set_images(sim, ["w"], "broken")
    await sim.settle()
    sim.world.remove(kinds.POD, name(min(serving(sim), key=name)))
    await sim.settle()
    assert images(sim) == {"v0": 2, "broken": 1}


@shapes
async def test_a_terminated_set_replica_keeps_the_steps_of_its_stalled_coherent_update(shape):
    template = {"cliques": with_router(), "terminationDelay": "5s"}
    if shape == "standalone":
        template["cliques"][0]["spec"] |= {"replicas": 3, "minAvailable": 1}
    sim = await running(shape, spec=COHERENT, template=template)
    set_images(sim, ["w"], "broken")
    await sim.settle(horizon=30)
    before = uids(sim.world.live(kinds.POD))
    crash(sim, serving(sim, "router")[0])
    await sim.settle(horizon=50)
    assert not before & uids(sim.world.live(kinds.POD))
    assert (images(sim), len(serving(sim))) == ({"v0": 2, "broken": 1, "router": 1}, 3)
    await finish(sim)


@pytest.mark.parametrize("pace", [{}, {"maxSurge": 1}], ids=["in place", "surge"])
@pytest.mark.parametrize("delay", ["4h", "10s"])
async def test_a_corrected_template_gets_past_broken_replicas_that_the_new_ones_wait_for(pace, delay):
    template = {
        "cliques": with_router()[::-1],
        "cliqueStartupType": "CliqueStartupTypeInOrder",
        "terminationDelay": delay,
        "podCliqueScalingGroups": [
            {"name": "g", "cliqueNames": ["r", "w"], "replicas": 2, "minAvailable": 2, "rollingUpdate": pace}
        ],
    }
    template["cliques"][0]["spec"]["podSpec"]["containers"][0]["image"] = "broken"
    manifest = {"metadata": {"name": SET_NAME}, "spec": {"replicas": 1, "template": template}}
    sim = Simulation(0)
    sim.world.create(kinds.SET, default_pod_clique_set(manifest))
    await sim.wait(5)
    set_images(sim, ["r"], "v1")
    await sim.wait(300)
    assert (images(sim), len(serving(sim))) == ({"v1": 2, "v0": 2}, 4)


@shapes
async def test_an_old_unit_that_was_replaced_and_served_during_a_stalled_update_outlasts_a_blip(shape):
    sim = await running(shape, minimum=3, **(RECREATE if shape == "group" else {}))
    set_images(sim, ["w"], "broken")
    await sim.wait(100)
    sim.world.remove(kinds.POD, name(serving(sim)[0]))
    await sim.wait(100)
    await blip(sim, serving(sim))
    assert images(sim) == {"v0": 2, "broken": 1}


async def test_a_scale_out_between_a_coherent_step_and_its_deletes_does_not_stop_the_update():
    sim = await running("group", spec=COHERENT)
    set_images(sim, ["w"], "v1")
    await die_once(sim, lambda: sim.world.all(kinds.GANG_MAP))
    scale(sim, "group", 5)
    await sim.restart()
    await sim.settle()
    assert len(serving(sim, "v1")) == 5
