"""What a rollback may take, also when the operator has not seen all that happened."""

import asyncio

import pytest

from grove_api import kinds
from grove_operator.model import watched
from grove_operator.model.times import timestamp
from simulation import kubelets, nodes
from simulation.gang_sets import bound, is_bound, is_placed, submit
from simulation.kubelets import container_status
from simulation.kubernetes_parts import chores
from simulation.process import WITHOUT_GANGS
from simulation.world import name, owner, terminating, uid

pytestmark = pytest.mark.no_cover


async def released(gpus, sizes):
    """A gang that the scheduler has yet to look at."""
    sim = submit({"only": gpus}, sizes)
    sim.unschedulable.update(sizes)
    await sim.settle(horizon=5)
    assert any(map(is_placed, sim.world.all(kinds.POD)))
    sim.unschedulable.clear()
    return sim


def without_operator(sim):
    while chore := next(chores(sim.world, ()), None):
        chore()
    sim.world.now += 100


def resize(sim, gpus):
    sim.world.patch(kinds.NODE, "only", {"status": {"allocatable": {nodes.GPU: str(gpus)}}})


def first_bound(sim):
    return next(filter(is_bound, sim.world.all(kinds.POD)))


def vanish(sim):
    sim.world.remove(kinds.POD, name(first_bound(sim)))


def fail(sim):
    sim.world.patch(kinds.POD, name(first_bound(sim)), {"status": {"phase": "Failed"}})


def vanish_and_scale_in(sim):
    vanish(sim)
    sim.world.patch(kinds.CLIQUE, "model-0-worker", {"spec": {"replicas": 3}})


def vanish_and_stall_the_rest(sim):
    vanish(sim)
    for pod in filter(is_bound, sim.world.all(kinds.POD)):
        sim.world.patch(kinds.POD, name(pod), container_status(sim.world, pod, ready=False))


def gang(sim):
    return sim.world.get(kinds.GANG, "model-0")


@pytest.mark.parametrize("replacement", ["has no room", "is never bound"])
@pytest.mark.parametrize(
    ("sizes", "loss"),
    [
        ({"worker": 3}, vanish),
        ({"worker": 3}, fail),
        ({"worker": 3}, vanish_and_stall_the_rest),
        ({"leader": 1, "worker": 2}, vanish),
        ({"leader": (2, 1), "worker": 2}, vanish),
        ({"worker": (5, 3)}, vanish),
        ({"worker": (5, 3)}, vanish_and_scale_in),
    ],
)
def test_a_gang_that_ran_and_lost_a_pod_unseen_keeps_the_others(sizes, loss, replacement):
    async def run():
        sim = await released(3, sizes)
        without_operator(sim)
        assert len(bound(sim)) == 3
        loss(sim)
        serving = bound(sim)
        if replacement == "has no room":
            nodes.steal_gpus(sim)
        else:
            sim.unschedulable.update(sizes)
        await sim.restart()
        await sim.settle()
        assert bound(sim) == serving

        nodes.return_gpus(sim)
        sim.unschedulable.clear()
        await sim.settle()
        assert bound(sim).keys() > serving.keys()

    asyncio.run(run())


def test_a_pod_beyond_the_minimum_cannot_make_a_gang_whole_unseen():
    async def run():
        sim = await released(4, {"worker": (4, 3)})
        assert sum(map(is_placed, sim.world.all(kinds.POD))) == 3
        await sim.settle()
        assert len(bound(sim)) == 4

    asyncio.run(run())


def bind_one(sim):
    pod = next(pod for pod in sim.world.all(kinds.POD) if not is_bound(pod))
    scheduled = {"type": "PodScheduled", "status": "True", "lastTransitionTime": timestamp(sim.world.now)}
    sim.world.patch(
        kinds.POD, name(pod), {"spec": {"nodeName": "only"}, "status": {"conditions": [scheduled]}}
    )


async def test_a_gang_is_rolled_back_only_once_a_slow_scheduler_has_stopped_binding_it(monkeypatch):
    monkeypatch.setattr(kubelets, "tend", lambda world, pod: None)
    sim = await released(4, {"worker": 4})
    sim.unschedulable.add("worker")
    for _ in range(2):
        await sim.wait(200)
        bind_one(sim)
    await sim.restart()
    await sim.wait(290)
    assert (len(bound(sim)), placement(sim)["phase"]) == (2, "Reserved")

    await sim.wait(20)
    assert (bound(sim), gang(sim)["status"]["placementRetries"]) == ({}, 1)


async def half_bound(sizes):
    sim = await released(3, sizes)
    resize(sim, 2)
    without_operator(sim)
    assert len(bound(sim)) == 2
    await sim.restart()
    return sim


async def die_once(sim, condition):
    """Kills the operator right after the write that makes `condition` true."""
    process = sim.process
    for _ in range(1000):
        if condition():
            process.requests.clear()
            return await sim.restart()
        await process.breathe()
        next(process.options(), lambda: None)()
    raise AssertionError("it never came to that")


def placement(sim):
    return gang(sim).get("status", {}).get("placement", {})


def with_finalizer(sim):
    return [pod for pod in sim.world.all(kinds.POD) if pod["metadata"].get("finalizers")]


MOMENTS = {
    "the finalizer": with_finalizer,
    "the first delete": lambda sim: any(map(terminating, with_finalizer(sim))),
    "the record": lambda sim: placement(sim).get("phase") == "RollingBack",
    "the second delete": lambda sim: len(bound(sim)) == 1,
    "the last delete": lambda sim: not bound(sim),
}


@pytest.mark.parametrize("has_quota", [True, False])
@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("sizes", [{"worker": 3}, {"worker": (5, 3)}, {"leader": 1, "worker": 2}])
async def test_a_half_bound_gang_is_rolled_back_wherever_the_operator_dies(sizes, moment, has_quota):
    sim = await half_bound(sizes)
    sim.world.refuses_pods = not has_quota
    await die_once(sim, lambda: MOMENTS[moment](sim))
    without_operator(sim)
    await sim.settle(horizon=200)
    assert not any(map(is_placed, sim.world.all(kinds.POD)))
    assert gang(sim)["status"]["placementRetries"] == 1
    assert (placement(sim), with_finalizer(sim)) == ({}, [])


async def test_the_record_is_written_before_any_gate_is_lifted():
    sim, seen = submit({"only": 3}, {"leader": 1, "worker": 2}), []
    sim.world.observers.append(
        lambda resource, old, new: (
            resource is kinds.POD
            and new
            and is_placed(new)
            and not is_placed(old)
            and seen.append(placement(sim))
        )
    )
    await sim.settle()
    assert [(each["phase"], sorted(each["pods"])) for each in seen] == [
        ("Reserved", sorted(map(name, sim.world.all(kinds.POD))))
    ] * 3
    assert placement(sim).keys() == {"attempt", "phase", "reservedAt"}
    assert placement(sim)["phase"] == "Bound"


@pytest.mark.parametrize("has_quota", [True, False])
async def test_a_half_bound_gang_whose_unbound_pod_is_deleted_by_somebody_else_is_rolled_back(has_quota):
    sim = await released(3, {"worker": 3})
    resize(sim, 2)
    await sim.wait(5)
    [unbound] = (pod for pod in sim.world.all(kinds.POD) if not is_bound(pod))
    sim.world.refuses_pods = not has_quota
    sim.world.delete(kinds.POD, name(unbound))
    await sim.settle()
    assert not bound(sim)


async def test_if_that_happens_unseen_gang_termination_frees_the_others():
    sim = await half_bound({"worker": 3})
    [unbound] = (pod for pod in sim.world.all(kinds.POD) if not is_bound(pod))
    sim.world.delete(kinds.POD, name(unbound))
    await sim.restart()
    await sim.settle(horizon=3 * 3600)
    assert len(bound(sim)) == 2
    await sim.settle(horizon=5 * 3600)
    assert not bound(sim)


async def test_a_gang_that_is_recreated_while_it_is_being_bound_keeps_its_room():
    sim = await released(3, {"leader": 1, "worker": 2})
    sim.unschedulable.add("leader")
    await sim.wait(5)
    rival = nodes.add_other_pod(sim.world, 2)
    sim.world.exit_seconds = 1
    # The garbage collector gets to the unbound pod first.
    workers = list(filter(is_bound, sim.world.all(kinds.POD)))
    sim.world.uncollected.add(owner(workers[0]))
    for clique in ("model-0-worker", "model-0-leader"):
        sim.world.delete(kinds.CLIQUE, clique)
    await sim.wait(2)
    assert not gang(sim)["status"].get("placementRetries")
    sim.unschedulable.clear()
    await sim.settle()
    assert len(bound(sim)) == 3
    assert not is_bound(sim.world.get(watched.OTHER_POD, name(rival)))


async def test_a_half_bound_gang_is_rolled_back_if_its_clique_turns_out_to_orphan_its_pods():
    sim = await released(3, {"leader": 1, "worker": 2})
    sim.unschedulable.add("leader")
    await sim.wait(5)
    workers = list(filter(is_bound, sim.world.all(kinds.POD)))
    sim.world.uncollected.add(owner(workers[0]))
    for clique in ("model-0-worker", "model-0-leader"):
        sim.world.delete(kinds.CLIQUE, clique)
    await sim.wait(2)
    for pod in workers:
        sim.world.patch(kinds.POD, name(pod), {"metadata": {"ownerReferences": None}})
    await sim.wait(20)
    assert bound(sim).keys().isdisjoint(map(uid, workers))


@pytest.mark.parametrize("has_room", [True, False])
async def test_ungating_that_was_cut_short_is_finished_or_rolled_back(has_room):
    sim = submit({"only": 3}, {"worker": (5, 3)})
    await sim.until(lambda: any(map(is_placed, sim.world.all(kinds.POD))))
    await die_once(sim, lambda: True)
    without_operator(sim)
    first = bound(sim)
    assert len(first) == 1
    if not has_room:
        nodes.steal_gpus(sim)
    await sim.settle()
    assert (first.items() < bound(sim).items(), len(bound(sim))) == ((True, 3) if has_room else (False, 0))


@pytest.mark.parametrize("loses", ["nothing", "another pod", "that pod"])
async def test_a_rollback_is_called_off_if_its_unbound_pod_is_bound_after_all(loses):
    sim = await half_bound({"worker": 3})
    await die_once(sim, lambda: with_finalizer(sim))
    resize(sim, 3)
    without_operator(sim)
    if loses != "nothing":
        sim.world.delete(kinds.POD, name(with_finalizer(sim)[0] if loses == "that pod" else first_bound(sim)))
        resize(sim, 2)
    serving = bound(sim)
    await sim.restart()
    await sim.settle()
    assert bound(sim) == serving
    assert (len(serving), with_finalizer(sim)) == (2 + (loses == "nothing"), [])


async def test_a_gang_that_a_scale_in_has_made_whole_is_not_rolled_back_when_it_grows_again():
    sim = await released(3, {"worker": 3})
    resize(sim, 2)
    await sim.wait(5)
    serving = bound(sim)
    for replicas in (2, 3):
        sim.world.patch(kinds.CLIQUE, "model-0-worker", {"spec": {"replicas": replicas}})
        await sim.settle()
        assert bound(sim) == serving


async def test_a_stored_pod_that_is_pinned_to_a_full_node_is_replaced_and_its_gang_keeps_running():
    sim = await released(3, {"worker": 3})
    await sim.process.kill()
    sim.world.patch(kinds.GANG, "model-0", {"status": {"placement": None}})
    pin = {
        "nodeSelectorTerms": [
            {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["only"]}]}
        ]
    }
    for pod in sim.world.all(kinds.POD):
        affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": pin}}
        sim.world.patch(kinds.POD, name(pod), {"spec": {"affinity": affinity}})
    resize(sim, 2)
    nodes.add_node(sim.world, "other", "other", 1)
    without_operator(sim)
    serving = bound(sim)
    await sim.restart()
    await sim.settle()
    assert sorted(bound(sim).values()) == ["only", "only", "other"]
    assert serving.items() < bound(sim).items()


async def test_switching_gang_scheduling_off_ends_a_rollback_and_leaves_no_finalizer():
    sim = await half_bound({"worker": 3})
    await die_once(sim, lambda: MOMENTS["the record"](sim))
    serving, sim.config = bound(sim), WITHOUT_GANGS
    await sim.restart()
    await sim.settle()
    assert (bound(sim), placement(sim), with_finalizer(sim)) == (serving, {}, [])


async def test_a_gang_that_loses_a_pod_while_its_status_waits_is_still_terminated(monkeypatch):
    monkeypatch.setattr(kubelets, "_may_start", lambda world, pod: False)
    sim = submit({"only": 3}, {"worker": 3}, terminationDelay="1m")
    with monkeypatch.context() as busy:
        busy.setattr(sim.process.reconciler.debouncer, "has_backlog", lambda: True)
        busy.setattr(sim.process.reconciler.debouncer, "_enqueue_due_keys", lambda: None)
        await sim.settle(horizon=5)
        assert len(bound(sim)) == 3
        assert "establishedAt" not in sim.world.all(kinds.CLIQUE)[0].get("status", {})
        vanish(sim)
        nodes.steal_gpus(sim)
        await sim.settle(horizon=1)
    await sim.settle()
    assert not bound(sim)
