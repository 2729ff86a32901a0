"""What a retry may take, when the operator has not seen all that happened."""

import asyncio

import pytest

from grove_api import kinds, labels
from simulation import kubelets, nodes
from simulation.admission import add_set, bound, is_bound, is_placed, submit
from simulation.kubelets import container_status
from simulation.kubernetes_parts import chores
from simulation.users import set_readiness
from simulation.world import label, name, uid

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


def test_a_retry_of_one_clique_spares_a_pod_of_another_that_is_bound_meanwhile():
    async def run():
        sim = await released(3, {"leader": 1, "worker": (2, 1)})
        world, latecomers = sim.world, []
        without_operator(sim)
        [leader] = (pod for pod in world.all(kinds.POD) if "leader" in name(pod))
        world.remove(kinds.POD, name(leader))
        sim.unschedulable.update(("leader", "worker"))

        def bind_the_extra_worker(resource, old, new):
            if resource is kinds.POD and new is None and not latecomers:
                latecomers.extend(p for p in world.all(kinds.POD) if is_placed(p) and not is_bound(p))
                world.patch(kinds.POD, name(latecomers[0]), {"spec": {"nodeName": "only"}})

        world.observers.append(bind_the_extra_worker)
        await sim.restart()
        await sim.settle(horizon=400)
        assert uid(latecomers[0]) in bound(sim)

    asyncio.run(run())


def test_a_pod_beyond_the_minimum_cannot_make_a_gang_whole_unseen():
    async def run():
        sim = await released(4, {"worker": (4, 3)})
        assert sum(map(is_placed, sim.world.all(kinds.POD))) == 3
        await sim.settle()
        assert len(bound(sim)) == 4

    asyncio.run(run())


def test_the_room_of_pods_beyond_the_minimum_is_kept_until_that_is_bound():
    async def run():
        sim = await released(4, {"worker": (4, 3)})
        sim.unschedulable.add("worker")
        add_set(sim, "younger", {"other": 1})
        await sim.settle(horizon=5)
        sim.unschedulable.clear()
        await sim.settle()
        owners = [label(pod, labels.PART_OF) for pod in sim.world.all(kinds.POD) if is_bound(pod)]
        assert owners == ["model"] * 4

    asyncio.run(run())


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


@pytest.mark.parametrize("has_quota", [True, False])
@pytest.mark.parametrize("taken", [0, 1, 2])
@pytest.mark.parametrize("sizes", [{"worker": 3}, {"worker": (5, 3)}, {"leader": 1, "worker": 2}])
def test_a_half_bound_gang_is_taken_back_wherever_the_operator_dies(sizes, taken, has_quota):
    async def run():
        sim = await half_bound(sizes)
        sim.world.refuses_pods = not has_quota
        if taken == 1:  # Here Ready pods would be kept, as the last test shows.
            set_readiness(sim, list(filter(is_bound, sim.world.all(kinds.POD))), ready=False)
        await die_once(sim, lambda: sum(map(is_placed, sim.world.all(kinds.POD))) == 3 - taken)
        await sim.settle(horizon=200)
        assert not any(map(is_placed, sim.world.all(kinds.POD)))
        assert gang(sim)["status"]["placementRetries"] == 1
        assert "grove.io/retry" not in gang(sim)["metadata"].get("annotations", {})

    asyncio.run(run())


async def with_an_unbound_replacement(sizes):
    sim = await released(3, sizes)
    await sim.settle()
    sim.unschedulable.update(sizes)
    vanish(sim)
    return sim


async def overtake_the_first_delete(sim):
    """Holds its reply back until the watch has told of it, and the gang has been rewritten for a replacement."""
    process, pods = sim.process, {uid(pod) for pod in sim.world.all(kinds.POD)}
    for _ in range(1000):
        await process.breathe()
        if process.requests:
            process.serve(process.requests[0])
            if not pods <= (pods := {uid(pod) for pod in sim.world.all(kinds.POD)}):
                break
        elif lagging := process.lagging():
            process.deliver(lagging[0], 1)
        elif step := next(process.options(), None):
            step()
        else:
            sim.world.now = min(process.timers.values())
    reply, generation = process.replies.pop(), gang(sim)["metadata"]["generation"]
    while chore := next(chores(sim.world, sim.unschedulable), None):
        chore()
    process.deliver(kinds.POD, 1000)
    while step := next(process.options(), None):
        step()
        await process.breathe()
    assert gang(sim)["metadata"]["generation"] > generation
    process.replies.append(reply)


@pytest.mark.parametrize("stuck", [half_bound, with_an_unbound_replacement])
async def test_a_retry_counts_although_its_gang_is_rewritten_before_the_delete_is_answered(stuck):
    sim = await stuck({"worker": 3})
    await overtake_the_first_delete(sim)
    await sim.catch_up()
    assert gang(sim)["status"].get("placementRetries") == 1
    assert gang(sim)["status"]["refusedNodes"] == ["only"]


@pytest.mark.parametrize("loses_a_pod", [True, False])
def test_a_retry_is_called_off_if_its_unbound_pod_is_bound_after_all(loses_a_pod):
    async def run():
        sim = await half_bound({"worker": 3})
        await die_once(sim, lambda: "grove.io/retry" in gang(sim)["metadata"].get("annotations", {}))
        resize(sim, 3)
        without_operator(sim)
        if loses_a_pod:
            vanish(sim)
            nodes.steal_gpus(sim)
        serving = bound(sim)
        await sim.restart()
        await sim.settle()
        assert bound(sim) == serving
        assert len(serving) == 3 - loses_a_pod
        assert "grove.io/retry" not in gang(sim)["metadata"]["annotations"]

    asyncio.run(run())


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


async def test_a_gang_that_was_bound_after_all_keeps_its_pods_if_it_loses_the_one_that_a_retry_names():
    sim = await half_bound({"worker": 3})
    await die_once(sim, lambda: "grove.io/retry" in gang(sim)["metadata"].get("annotations", {}))
    resize(sim, 3)
    without_operator(sim)
    sim.world.remove(kinds.POD, gang(sim)["metadata"]["annotations"]["grove.io/retry"].partition("/")[2])
    serving = bound(sim)
    await sim.restart()
    await sim.settle()
    assert len(serving) == 2
    assert serving.items() < bound(sim).items()
