"""Which writes are throttled, and on whose account."""

from contextlib import asynccontextmanager
from functools import partial

import pytest

from grove_api import kinds
from grove_operator.runtime.write_throttle import WriteThrottle
from simulation import process
from simulation.gang_sets import add_set, submit
from simulation.users import set_images
from simulation.world import name


@pytest.fixture
def throttled(monkeypatch):
    writes = []

    class Noting(WriteThrottle):
        @asynccontextmanager
        async def writing(self, writer, store):
            async with super().writing(writer, store) as write:
                writes.append((writer, write))
                yield write

    monkeypatch.setattr(process, "Reconciler", partial(process.Reconciler, throttle=Noting(lambda: 0)))
    return writes


async def test_a_lone_set_is_not_throttled(throttled):
    sim = submit({"only": 4}, {"worker": 2})
    await sim.settle()
    assert len(sim.world.all(kinds.POD)) == 2
    assert not throttled


async def test_creates_and_statuses_count_for_their_set_and_gates_for_none(throttled):
    sim = submit({"only": 4}, {"worker": 2})
    add_set(sim, "other", {"worker": 1})
    await sim.settle()
    stores = sim.process.snapshot.cache.stores()

    def sets_that_wrote(kind):
        return sorted(
            owner for (_, owner), write in throttled if write.store is stores[kind] and write.version
        )

    assert sets_that_wrote(kinds.POD) == ["model", "model", "other"]
    assert set(sets_that_wrote(kinds.SET)) == {"model", "other"}
    assert {owner for (namespace, owner), _ in throttled if namespace} == {"model", "other"}


def lose_a_worker_for_good(sim):
    sim.unschedulable.add("worker")
    sim.world.remove(kinds.POD, next(name(pod) for pod in sim.world.all(kinds.POD) if "worker" in name(pod)))


def update(strategy):
    def edit(sim):
        sim.world.patch(kinds.SET, "model", {"spec": {"updateStrategy": {"type": strategy}}})
        set_images(sim, ["worker"], "v1")

    return edit


@pytest.mark.parametrize(
    ("cause", "decision"),
    [
        (lose_a_worker_for_good, "below minAvailable"),
        (lose_a_worker_for_good, "placementRetries"),
        (update("RollingRecreate"), "recreations"),
        (update("Coherent"), "entries"),
    ],
    ids=["termination", "retry", "group rollout", "coherent step"],
)
async def test_a_write_that_takes_pods_never_waits_since_its_reason_could_pass(throttled, cause, decision):
    group = {"name": "g", "cliqueNames": ["worker"], "replicas": 1}
    sim = submit({"only": 5}, {"worker": 2}, terminationDelay="10m", podCliqueScalingGroups=[group])
    add_set(sim, "other", {"router": 1})
    await sim.settle()
    versions = []

    def note(resource, old, new):
        if decision in str(new) and decision not in str(old) and not versions:
            versions.append(int(new["metadata"]["resourceVersion"]))

    sim.world.observers.append(note)
    cause(sim)
    await sim.until(lambda: versions)
    await sim.catch_up()
    assert throttled
    assert versions[0] not in {write.version for _, write in throttled}
