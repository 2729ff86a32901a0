"""One pass of gang scheduling serves all gangs, and one that cannot be planned hurts only itself."""

import asyncio

import pytest

from grove_api import kinds, labels
from grove_operator.plan.gang_scheduling import node_choice, pending_gangs, pod_writes, replica_domains
from simulation import nodes
from simulation.gang_sets import IN_A_RACK, add_set, is_bound, is_placed, site
from simulation.world import label

pytestmark = pytest.mark.no_cover


@pytest.fixture
def uncontained():
    """Here the containment is what is tested."""


def sets_with(sim, pods):
    return {label(pod, labels.PART_OF) for pod in sim.world.all(kinds.POD) if pods(pod)}


def errors(sim):
    return sim.world.get(kinds.SET, "bad")["status"].get("lastErrors", [])


def test_a_gang_with_an_unreadable_status_says_so_and_goes_on_once_it_is_corrected():
    async def run():
        sim = site({})
        add_set(sim, "bad", {"worker": 2})
        await sim.settle()
        # The API server takes this for a date-time, and Python does not.
        sim.world.patch(kinds.GANG, "bad-0", {"status": {"lastPlacementRetry": "2020-01-01t00:00:00z"}})
        await sim.catch_up()
        add_set(sim, "good", {"worker": 2})
        nodes.add_node(sim.world, "only", "only", 4)
        await sim.settle()
        assert sets_with(sim, is_placed) == sets_with(sim, is_bound) == {"good"}
        [error] = errors(sim)
        assert error["code"] == "ERR_ADMIT_GANG"
        assert "2020-01-01t00:00:00z" in error["description"]

        sim.world.patch(kinds.GANG, "bad-0", {"status": {"lastPlacementRetry": None}})
        await sim.settle()
        assert sets_with(sim, is_bound) == {"good", "bad"}
        assert not errors(sim)

    asyncio.run(run())


@pytest.mark.parametrize(
    ("module", "function", "is_bad"),
    [
        (pending_gangs, "locate", lambda snapshot, key: key.name == "bad"),
        (pending_gangs, "listed_pods", lambda gang: gang.owner_name == "bad"),
        (node_choice, "request_for", lambda pending, *_: pending.replica.pcs.name == "bad"),
        (pod_writes, "narrowed_affinity", lambda assumed: assumed.info.name.startswith("bad-0-g-0-worker")),
        (replica_domains, "rest_of_replica", lambda replica, _: replica.pcs.name == "bad"),
    ],
    ids=["finding it", "reading it", "placing it", "releasing it", "keeping its room"],
)
def test_an_exception_at_any_stage_leaves_the_others_served(monkeypatch, module, function, is_bad):
    original, faults = getattr(module, function), []

    def faulty(*arguments):
        if is_bad(*arguments):
            faults.append(arguments)
            raise RuntimeError("a bug")
        return original(*arguments)

    async def run():
        sim = site({"only": 3})
        group = {"name": "g", "cliqueNames": ["leader", "worker"], "replicas": 2, "minAvailable": 1}
        add_set(sim, "bad", {"leader": 1, "worker": 1}, podCliqueScalingGroups=[group], **IN_A_RACK)
        await sim.settle()
        add_set(sim, "good", {"worker": 1})
        await sim.settle()
        assert "good" in sets_with(sim, is_bound)
        assert sum(map(is_placed, sim.world.all(kinds.POD))) in (1, 3), "half a gang is placed"
        assert faults

    monkeypatch.setattr(module, function, faulty)
    asyncio.run(run())
