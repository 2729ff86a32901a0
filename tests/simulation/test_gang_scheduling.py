"""Gang scheduling on a small cluster, with thieves, scaling, rollouts, lost messages and restarts."""

from collections import defaultdict

import pytest

from grove_api import kinds, labels
from simulation import nodes, users
from simulation.gang_sets import CONFIG, is_bound, is_placed
from simulation.invariants import Audits, check_converged, check_silent
from simulation.kubelets import has_started
from simulation.run import Simulation
from simulation.seeds import MANY, outcomes
from simulation.world import label, name, owner, uid

pytestmark = [pytest.mark.no_cover, pytest.mark.slow]

THEFTS = (nodes.steal_gpus, nodes.steal_gpus, nodes.return_gpus)


def has_minimum(world, clique):
    needed = min(clique["spec"]["replicas"], clique["spec"]["minAvailable"])
    return sum(map(is_bound, world.children(kinds.POD, clique))) >= needed


def cliques_of(world, gang):
    return [clique for clique in world.live(kinds.CLIQUE) if label(clique, labels.POD_GANG) == gang]


class PlacementAuditor:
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
            gang = self.world.get(kinds.GANG, label(new, labels.POD_GANG))
            assert old or name(new) in gang["metadata"]["annotations"][labels.FIRST_PLACEMENT], (
                f"{name(new)} has no gate and no record"
            )
            node = new["metadata"]["annotations"][labels.RESERVED_NODE]
            assert "matchFields" not in str(new["spec"]), f"{name(new)} is pinned to {node}"


def start(seed, *, packs):
    sim = Simulation(seed, CONFIG)
    for index in range(sim.random.randint(2, 6)):
        nodes.add_node(sim.world, f"node-{index}", f"rack-{index // 2}", sim.random.randint(1, 5))
    levels = [{"domain": "rack", "key": nodes.RACK}]
    sim.world.create(kinds.TOPOLOGY_BINDING, {"metadata": {"name": "site"}, "spec": {"levels": levels}})
    manifest = users.random_set(sim.random)
    for clique in manifest["spec"]["template"]["cliques"]:
        clique["spec"]["podSpec"]["containers"][0]["resources"] = nodes.ONE_GPU
    if packs:
        manifest["spec"]["template"]["topologyConstraint"] = {
            "topologyName": "site",
            "pack": {"required": "rack"},
        }
    Audits(sim)
    sim.world.create(kinds.SET, manifest)
    return sim, PlacementAuditor(sim)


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
    sim, auditor = start(seed, packs=seed % 2)
    world, whole, has_losses = sim.world, set(), seed % 4 < 2

    def spares_what_ran(resource, old, new):
        if resource is not kinds.POD:
            return
        cliques = cliques_of(world, label(old or new, labels.POD_GANG))
        if old and is_bound(old) and not (new and is_bound(new)):
            # A pod whose start order can no longer be met is replaced, and has never started.
            is_waiting = "initContainers" in old["spec"] and not has_started(old)
            is_taken = sim.process.is_writing and owner(old) in whole and not is_waiting
            assert not is_taken, f"{name(old)} was taken from a gang that was wholly bound"
        elif all(has_minimum(world, clique) for clique in cliques):
            is_news = not whole.issuperset(map(uid, cliques))
            whole.update(map(uid, cliques))
            if is_news and new and is_bound(new) and has_losses:
                # Before the operator can have heard that it was whole.
                world.now += 1
                world.remove(kinds.POD, name(new))
                for node in world.all(kinds.NODE):
                    nodes.steal_gpus(sim, name(node))

    world.observers.append(spares_what_ran)
    for _ in range(30):
        sim.random.choice(THEFTS)(sim)
        await sim.stumble(sim.random.choice((10, 30, 100)))
    await sim.settle(horizon=3000)
    racks = defaultdict(set)
    for pod in filter(is_placed, world.all(kinds.POD)):
        assert owner(pod) in whole, f"{name(pod)} holds a GPU for half a gang"
        if not is_bound(pod):
            continue  # A replacement whose node was stolen waits for kube-scheduler.
        racks[label(pod, labels.SET_REPLICA_INDEX)].add(
            label(world.get(kinds.NODE, pod["spec"]["nodeName"]), nodes.RACK)
        )
    assert not seed % 2 or all(len(used) == 1 for used in racks.values())
    has_losses = False
    await finish(sim)
    return auditor.retries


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
    retries = outcomes(steal, MANY)
    assert any(retries)


def test_no_room_is_given_out_twice_and_all_runs_once_it_fits():
    outcomes(churn, MANY)
