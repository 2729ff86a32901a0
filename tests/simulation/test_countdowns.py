"""What starts and ends the countdown of gang termination, at rest and during an update."""

import pytest

from grove_api import kinds
from simulation.kubelets import TOLERATES_EVERYTHING, container_status, fail_node
from simulation.small_sets import COHERENT, die_once, running, serving, shapes, uids
from simulation.users import edit_spec, set_images, set_readiness
from simulation.world import name, stamp, uid

DELAY = {"terminationDelay": "60s"}


async def wait(sim, seconds):
    sim.world.after(seconds)
    await sim.settle(horizon=seconds + 0.5)


async def started(shape, size=2, minimum=2, **more):
    sim = await running(shape, size, minimum, template=DELAY, **more)
    await wait(sim, 10)
    return sim


def crash(sim, pods):
    for pod in pods:
        sim.world.patch(kinds.POD, name(pod), container_status(sim.world, pod, ready=False, exit_code=1))


def cliques(sim):
    return uids(sim.world.live(kinds.CLIQUE))


def countdowns(sim):
    components = (*sim.world.all(kinds.CLIQUE), *sim.world.all(kinds.GROUP))
    return {since for each in components if (since := each["status"].get("failingSince"))}


def unready(sim):
    return [pod for pod in sim.world.live(kinds.POD) if uid(pod) not in uids(serving(sim))]


def load_slowly(sim):
    """New pods run from here on, and become Ready only when the test says so."""

    def start(resource, old, new):
        if resource is kinds.POD and new and "nodeName" in new["spec"] and "status" not in new:
            sim.world.patch(kinds.POD, name(new), container_status(sim.world, new, ready=False))

    sim.world.observers.append(start)


async def replace_slowly(sim, pod):
    load_slowly(sim)
    sim.unschedulable.add("w")
    sim.world.delete(kinds.POD, name(pod))
    await wait(sim, 5)
    sim.unschedulable.clear()
    await wait(sim, 5)


@shapes
@pytest.mark.parametrize("failure", ["hang", "exit code 0", "dead node"])
async def test_a_pod_that_stops_being_ready_is_a_failure(shape, failure):
    sim = await started(shape)
    before, pod = cliques(sim), serving(sim)[0]
    if failure == "hang":
        set_readiness(sim, [pod], ready=False)
    elif failure == "exit code 0":
        status = container_status(sim.world, pod, ready=False, exit_code=0)
        status["status"]["containerStatuses"][0]["started"] = False
        sim.world.patch(kinds.POD, name(pod), status)
    else:
        sim.world.patch(kinds.POD, name(pod), {"spec": {"nodeName": "lost", **TOLERATES_EVERYTHING}})
        fail_node(sim.world, "lost")
    await wait(sim, 30)
    await sim.restart()
    await wait(sim, 25)
    assert cliques(sim) == before
    await wait(sim, 10)
    assert not cliques(sim) & before


@shapes
async def test_a_first_load_starts_no_countdown_and_ends_an_inherited_one(shape):
    sim = await started(shape)
    load_slowly(sim)
    crash(sim, serving(sim))
    await wait(sim, 100)
    loading = cliques(sim)
    assert (len(unready(sim)), countdowns(sim)) == (2, set())

    await sim.process.kill()
    for resource in (kinds.CLIQUE, kinds.GROUP):
        for each in sim.world.all(resource):
            sim.world.patch(resource, name(each), {"status": {"failingSince": stamp(sim.world.now)}})
    sim.world.now += 10_000
    await sim.restart()
    await wait(sim, 10_000)
    assert (cliques(sim), countdowns(sim)) == (loading, set())


@shapes
async def test_rejected_replacements_do_not_restart_the_countdown(shape):
    sim = await started(shape)
    before = cliques(sim)
    sim.world.rejects = lambda pod: True
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await wait(sim, 1)
    since, seen = countdowns(sim), set()
    sim.world.observers.append(lambda *_: seen.add(frozenset(countdowns(sim))))
    await wait(sim, 55)
    assert since
    assert seen == {frozenset(since)}
    sim.world.observers.pop()
    await wait(sim, 10)
    assert not cliques(sim) & before


@shapes
@pytest.mark.parametrize("outcome", ["becomes ready", "crashes", "is stuck"])
async def test_termination_waits_for_a_replacement_that_is_loading(shape, outcome):
    sim = await started(shape)
    before = cliques(sim)
    await replace_slowly(sim, serving(sim)[0])
    since = countdowns(sim)
    await wait(sim, 3000)
    assert since
    assert (cliques(sim), countdowns(sim)) == (before, since)

    if outcome == "becomes ready":
        set_readiness(sim, unready(sim), ready=True)
        await wait(sim, 1000)
        assert (cliques(sim), countdowns(sim)) == (before, set())
    else:
        crash(sim, unready(sim) if outcome == "crashes" else [])
        await wait(sim, 5 if outcome == "crashes" else 700)
        assert not cliques(sim) & before


async def test_a_rank_may_be_unready_while_its_peer_is_loading():
    sim = await started("standalone")
    before, (lost, peer) = cliques(sim), serving(sim)
    await replace_slowly(sim, lost)
    crash(sim, [peer])
    await wait(sim, 3000)
    assert cliques(sim) == before


@shapes
@pytest.mark.parametrize("spec", [None, COHERENT])
async def test_a_broken_template_terminates_nothing(shape, spec):
    sim = await started(shape, 3, 3 if spec is None else 1, spec=spec)
    set_images(sim, ["w"], "broken")
    await wait(sim, 10)
    old, before = uids(serving(sim)), cliques(sim)
    crash(sim, unready(sim))
    await wait(sim, 10_000)
    assert len(old) == 2
    assert (uids(serving(sim)), cliques(sim), countdowns(sim)) == (old, before, set())

    # The broken units are not the newest any more, and the pause keeps them from being replaced.
    edit_spec(sim, lambda spec: spec.setdefault("updateStrategy", {}).update(paused=True))
    set_images(sim, ["w"], "v2")
    await wait(sim, 10_000)
    assert (uids(serving(sim)), cliques(sim), countdowns(sim)) == (old, before, set())


@shapes
@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize("minimum", [1, 2])
async def test_recovery_goes_on_during_a_stalled_update(shape, paused, minimum):
    sim = await started(shape, 2, minimum, rollingUpdate={"progressDeadline": "5s"})
    set_images(sim, ["w"], "broken")
    await wait(sim, 10)
    edit_spec(sim, lambda spec: spec.setdefault("updateStrategy", {}).update(paused=paused))
    [old] = serving(sim, "v0")
    crash(sim, [old])
    await wait(sim, 55)
    assert countdowns(sim)
    await wait(sim, 10)
    [new] = serving(sim, "v0")
    assert new["metadata"]["ownerReferences"] != old["metadata"]["ownerReferences"]


@shapes
async def test_a_countdown_goes_on_when_an_update_begins(shape):
    sim = await started(shape, 3, 3)
    crash(sim, serving(sim)[:2])
    await wait(sim, 30)
    since, before = countdowns(sim), cliques(sim)
    set_images(sim, ["w"], "broken")
    await wait(sim, 20)
    assert countdowns(sim) == since
    await wait(sim, 15)
    assert not cliques(sim) & before
    assert len(serving(sim, "v0")) == 2


@shapes
async def test_a_broken_template_does_not_spread_under_on_delete(shape):
    sim = await started(shape, spec={"updateStrategy": {"type": "OnDelete"}})
    set_images(sim, ["w"], "broken")
    await wait(sim, 10)
    deleted, kept = serving(sim)
    sim.world.delete(kinds.POD, name(deleted))
    await wait(sim, 10)
    crash(sim, unready(sim))
    await wait(sim, 10_000)
    assert uids(serving(sim)) == {uid(kept)}


async def test_a_replacement_that_is_bound_to_a_dead_node_is_replaced_in_turn():
    sim = await running("standalone", size=1)
    sim.unschedulable.add("w")
    sim.world.remove(kinds.POD, name(serving(sim)[0]))
    await sim.settle(horizon=5)
    (pod,) = sim.world.all(kinds.POD)
    fail_node(sim.world, "dead")
    bound = {"type": "PodScheduled", "status": "True", "lastTransitionTime": stamp(sim.world.now)}
    spec = {"nodeName": "dead", **TOLERATES_EVERYTHING}
    sim.world.patch(kinds.POD, name(pod), {"spec": spec, "status": {"conditions": [bound]}})
    sim.unschedulable.clear()
    await sim.wait(590)
    assert uids(sim.world.live(kinds.POD)) == uids([pod])
    await sim.wait(20)
    assert len(serving(sim)) == 1


@shapes
@pytest.mark.parametrize("obstacle", ["no node", "quota"])
async def test_a_scale_out_makes_no_failures_of_the_pods_that_an_update_has_just_deleted(shape, obstacle):
    sim = await started(shape, rollingUpdate={"maxUnavailable": 2})
    role = (kinds.GROUP, "model-0-g") if shape == "group" else (kinds.CLIQUE, "model-0-w")
    sim.unschedulable.add("w")
    set_images(sim, ["w"], "v1")
    await die_once(sim, lambda: not serving(sim))
    sim.world.refuses_pods = obstacle == "quota"
    sim.world.patch(*role, {"spec": {"replicas": 3}})
    await sim.restart()
    await wait(sim, 30)
    before = cliques(sim)
    assert not countdowns(sim)
    await wait(sim, 120)
    assert cliques(sim) == before

    sim.unschedulable.clear()
    sim.world.refuses_pods = False
    await wait(sim, 120)
    assert len(serving(sim, "v1")) == 3


@pytest.mark.parametrize("has_quota", [True, False])
async def test_a_scale_out_does_not_give_a_broken_template_to_more_lost_pods_under_a_percentage(has_quota):
    sim = await started("standalone", 4, 1, rollingUpdate={"maxUnavailable": "25%"})
    set_images(sim, ["w"], "broken")
    await wait(sim, 10)
    await sim.process.kill()
    sim.world.refuses_pods = not has_quota
    sim.world.patch(kinds.CLIQUE, "model-0-w", {"spec": {"replicas": 16}})
    for pod in serving(sim):
        sim.world.remove(kinds.POD, name(pod))
    await sim.restart()
    await wait(sim, 20)
    assert bool(countdowns(sim)) != has_quota

    sim.world.refuses_pods = False
    await wait(sim, 30)
    assert len(serving(sim, "v0")) == 3


@pytest.mark.parametrize("minimum", [1, 2], ids=["only its replica", "the whole group"])
async def test_a_group_announces_one_gang_termination(minimum):
    sim = await started("group", minimum=minimum)
    crash(sim, serving(sim)[:1])
    await wait(sim, 10)
    [status] = [each["status"] for each in sim.world.all(kinds.GROUP)]
    [message] = [each["message"] for each in status["conditions"] if each["type"] == "MinAvailableBreached"]
    assert message.count("gang termination is due") == 1
    assert message.endswith(status["terminationDueAt"]) if minimum == 2 else "terminationDueAt" not in status


TERMINATED_SHAPES = pytest.mark.parametrize(
    ("shape", "minimum"), [("standalone", 2), ("group", 2), ("group", 1)]
)


@TERMINATED_SHAPES
async def test_a_recovery_that_the_watch_has_not_shown_stops_a_termination(shape, minimum):
    sim = await started(shape, minimum=minimum)
    before, failed = uids(serving(sim)), serving(sim)[:1]
    set_readiness(sim, failed, ready=False)
    await wait(sim, 30)
    position = sim.process.cursors.pop(kinds.POD)
    set_readiness(sim, failed, ready=True)
    await wait(sim, 100)
    assert uids(serving(sim)) == before
    assert not [write for write in sim.process.writes if "firstClique" in str(write)]

    sim.process.cursors[kinds.POD] = position
    await wait(sim, 100)
    assert uids(serving(sim)) == before


async def test_such_a_recovery_counts_although_a_pod_of_a_stalled_update_is_still_down():
    sim = await started("standalone", 3, 3)
    set_images(sim, ["w"], "broken")
    await wait(sim, 4000)
    before, failed = uids(serving(sim)), serving(sim)[:1]
    set_readiness(sim, failed, ready=False)
    await wait(sim, 30)
    assert (len(before), len(countdowns(sim))) == (2, 1)
    del sim.process.cursors[kinds.POD]
    set_readiness(sim, failed, ready=True)
    await wait(sim, 100)
    assert uids(serving(sim)) == before


@TERMINATED_SHAPES
@pytest.mark.parametrize("step", ["dry_run", "patch"])
async def test_a_recovery_stops_a_termination_that_was_planned_and_is_not_sent_yet(shape, minimum, step):
    sim = await started(shape, minimum=minimum)
    before, failed = uids(serving(sim)), serving(sim)[:1]
    set_readiness(sim, failed, ready=False)
    await wait(sim, 55)
    await sim.until(lambda: any(call.func == sim.world.dry_run for _, call in sim.process.requests))
    await sim.until(lambda: any(call.func.__name__ == step for _, call in sim.process.requests))
    set_readiness(sim, failed, ready=True)
    await wait(sim, 100)
    assert uids(serving(sim)) == before

    set_readiness(sim, failed, ready=False)
    await wait(sim, 70)
    assert not uids(failed) & uids(sim.world.all(kinds.POD))
