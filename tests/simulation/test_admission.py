"""Gang admission on a small cluster, with thieves, scaling, rollouts, lost messages and restarts."""

import asyncio
from collections import defaultdict

import pytest
from hypothesis import given

from grove_api import OperatorConfiguration, labels
from grove_operator.plan import kinds
from simulation import nodes, users
from simulation.invariants import Watchman, check_converged, check_silent
from simulation.run import Simulation
from simulation.seeds import seeded, seeds
from simulation.world import active, label, name, owner, uid

pytestmark = [pytest.mark.no_cover, pytest.mark.slow]

CONFIG = OperatorConfiguration.model_validate(
    {
        "topologyAwareScheduling": {"enabled": True},
        "scheduler": {"profiles": [{"name": "default-scheduler", "config": {"gangScheduling": True}}]},
    }
)
THEFTS = (nodes.steal_gpus, nodes.steal_gpus, nodes.return_gpus)


def is_placed(pod):
    return active(pod) and not pod["spec"].get("schedulingGates")


def is_bound(pod):
    return active(pod) and "nodeName" in pod["spec"]


def has_minimum(world, clique):
    needed = min(clique["spec"]["replicas"], clique["spec"]["minAvailable"])
    return sum(map(is_bound, world.children(kinds.POD, clique))) >= needed


def cliques_of(world, gang):
    return [clique for clique in world.live(kinds.CLIQUE) if label(clique, labels.POD_GANG) == gang]


class Usher:
    """Judges each release and each retry by the true state."""

    def __init__(self, sim):
        self.sim, self.world = sim, sim.world
        self.retries = 0
        self.world.observers.append(self._changed)

    def _changed(self, resource, old, new):
        if resource is kinds.GANG and old and new:
            self.retries += new.get("status", {}).get("placementRetries", 0) > old.get("status", {}).get(
                "placementRetries", 0
            )
        if resource is kinds.POD and new and is_placed(new) and not (old and is_placed(old)):
            assert old, f"{name(new)} was created without a gate"
            node = nodes.pin_of(new)
            ours = [pod for pod in self.world.all(kinds.POD) if is_placed(pod) and nodes.pin_of(pod) == node]
            gpus = int(self.world.get(kinds.NODE, node)["status"]["allocatable"][nodes.GPU])
            assert len(ours) <= gpus, f"{node} is given out twice"


def start(seed, *, packs):
    sim = Simulation(seed, CONFIG)
    for index in range(sim.random.randint(2, 6)):
        nodes.add_node(sim.world, f"node-{index}", f"rack-{index // 2}", sim.random.randint(1, 5))
    levels = [{"domain": "rack", "key": nodes.RACK}]
    sim.world.create(kinds.BINDING, {"metadata": {"name": "site"}, "spec": {"levels": levels}})
    manifest = users.random_set(sim.random)
    for clique in manifest["spec"]["template"]["cliques"]:
        clique["spec"]["podSpec"]["containers"][0]["resources"] = nodes.ONE_GPU
    if packs:
        manifest["spec"]["template"]["topologyConstraint"] = {
            "topologyName": "site",
            "pack": {"required": "rack"},
        }
    sim.world.create(kinds.SET, manifest)
    Watchman(sim)
    return sim, Usher(sim)


async def finish(sim):
    """With room for all, all runs."""
    nodes.return_gpus(sim)
    for node in sim.world.all(kinds.NODE):
        sim.world.patch(kinds.NODE, name(node), {"status": {"allocatable": {nodes.GPU: "200"}}})
    users.calm_down(sim)
    await sim.settle(horizon=3000)
    check_converged(sim.world)
    await check_silent(sim)


async def steal(seed):
    sim, usher = start(seed, packs=seed % 2)
    world, whole = sim.world, set()

    def spares_what_ran(resource, old, new):
        if resource is not kinds.POD:
            return
        cliques = cliques_of(world, label(old or new, labels.POD_GANG))
        if old and is_bound(old) and not (new and is_bound(new)):
            assert owner(old) not in whole, f"{name(old)} was taken from a gang that was wholly bound"
        elif all(has_minimum(world, clique) for clique in cliques):
            whole.update(map(uid, cliques))

    world.observers.append(spares_what_ran)
    for _ in range(30):
        sim.random.choice(THEFTS)(sim)
        await sim.stumble(sim.random.choice((10, 30, 100)))
    await sim.settle(horizon=3000)
    racks = defaultdict(set)
    for pod in filter(is_placed, world.all(kinds.POD)):
        assert is_bound(pod)
        assert owner(pod) in whole, f"{name(pod)} holds a GPU for half a gang"
        racks[label(pod, labels.SET_REPLICA_INDEX)].add(
            label(world.get(kinds.NODE, nodes.pin_of(pod)), nodes.RACK)
        )
    assert not seed % 2 or all(len(used) == 1 for used in racks.values())
    await finish(sim)
    return usher.retries


async def churn(seed):
    sim, _ = start(seed, packs=seed % 2)
    events = (
        *THEFTS,
        users.scale,
        users.scale_up,
        users.edit_image,
        users.delete_pod,
        users.evict_pod,
        users.delete_support,
    )
    for _ in range(20):
        sim.random.choice(events)(sim)
        await sim.stumble(sim.random.choice((0, 30, 150, 400)))
    await finish(sim)


def test_a_gang_is_bound_whole_or_holds_nothing_whoever_takes_its_room():
    retries = []

    @seeded
    @given(seeds)
    def run(seed):
        retries.append(asyncio.run(steal(seed)))

    run()
    assert any(retries)


@seeded
@given(seeds)
def test_no_room_is_given_out_twice_and_all_runs_once_it_fits(seed):
    asyncio.run(churn(seed))
