"""Who gets a ResourceQuota: replacements first, then one whole gang at a time."""

from collections import Counter

import pytest

from grove_api import kinds, labels
from grove_api.defaults import default_pod_clique_set
from grove_operator.model import watched
from simulation import nodes
from simulation.quotas import set_quota
from simulation.run import Simulation
from simulation.small_sets import errors, serving, uids
from simulation.users import SET_NAME, edit_spec, set_images
from simulation.world import name

seeds = pytest.mark.parametrize("seed", range(4))
GROUP = f"{SET_NAME}-0-g"


def submit(sim, ranks, *, set_name=SET_NAME, role="w", replicas=1, group=None, minimum=None):
    """Creates a set of one role with a GPU in each pod. `group` is how many replicas its scaling group has."""
    pod = {"containers": [{"name": "main", "image": "v0", "resources": nodes.ONE_GPU}]}
    spec = {"roleName": role, "replicas": ranks, "minAvailable": minimum or ranks, "podSpec": pod}
    template = {"cliques": [{"name": role, "spec": spec}]}
    if group:
        template["podCliqueScalingGroups"] = [{"name": "g", "cliqueNames": [role], "replicas": group}]
    manifest = {"metadata": {"name": set_name}, "spec": {"replicas": replicas, "template": template}}
    sim.world.create(kinds.SET, default_pod_clique_set(manifest))


def sizes(sim):
    """Returns how many pods each clique has that has any."""
    return Counter(pod["metadata"]["labels"][labels.CLIQUE] for pod in sim.world.all(kinds.POD))


def pod_deletes(sim):
    return [write for write in sim.process.writes if write[:2] == ("delete", "Pod")]


def take_gpu(sim, key):
    spec = {"containers": [{"name": "main", "image": "job", "resources": nodes.ONE_GPU}]}
    sim.world.create(watched.OTHER_POD, {"metadata": {"name": key}, "spec": spec})


async def limited(seed, **limits):
    sim = Simulation(seed)
    set_quota(sim.world, **limits)
    await sim.settle()
    return sim


@seeds
async def test_whole_gangs_start_one_at_a_time_and_the_others_wait_in_silence(seed):
    sim = await limited(seed, gpus=7)
    submit(sim, 3, replicas=3)
    submit(sim, 3, set_name="other")
    await sim.settle(horizon=100)
    assert (list(sizes(sim).values()), len(serving(sim)), pod_deletes(sim)) == ([3, 3], 6, [])
    assert "exceeded quota: team, requested: requests.nvidia.com/gpu=3" in errors(sim)[0]["description"]
    assert not sim.process.timers

    set_quota(sim.world, gpus=12)
    await sim.settle(horizon=10)
    assert (len(serving(sim)), errors(sim)) == (12, [])


@seeds
async def test_the_base_gang_goes_before_the_scaled_gangs(seed):
    sim = await limited(seed, gpus=2)
    submit(sim, 2, group=4)
    await sim.settle()
    assert (sizes(sim), len(serving(sim))) == ({f"{GROUP}-0-w": 2}, 2)


async def test_a_gang_that_can_never_fit_holds_up_no_smaller_one():
    sim = await limited(0, gpus=3)
    submit(sim, 4)
    await sim.settle()
    submit(sim, 2, set_name="small")
    await sim.settle()
    assert sizes(sim) == {"small-0-w": 2}


@seeds
@pytest.mark.parametrize("loss", ["eviction", "eviction during a restart", "update"])
async def test_what_a_lost_pod_frees_is_kept_for_its_replacement(seed, loss):
    sim = await limited(seed, gpus=2)
    sim.world.exit_seconds = 20
    submit(sim, 2, group=1)
    await sim.settle()
    submit(sim, 1, set_name="small")
    sim.world.patch(kinds.GROUP, GROUP, {"spec": {"replicas": 1 if loss == "update" else 4}})
    await sim.settle()
    if loss == "update":
        set_images(sim, ["w"], "v1")
    elif loss == "eviction":
        sim.world.delete(kinds.POD, name(serving(sim)[0]))
    else:
        await sim.process.kill()
        sim.world.remove(kinds.POD, name(serving(sim)[0]))
        set_quota(sim.world, gpus=2)
        await sim.restart()
    await sim.settle()
    assert sizes(sim) == {f"{GROUP}-0-w": 2}
    assert len(serving(sim, "v1" if loss == "update" else "v0")) == 2


async def test_a_pod_above_the_minimum_is_replaced_before_a_new_gang_starts():
    sim = await limited(0, gpus=3)
    submit(sim, 3, minimum=1)
    await sim.settle()
    submit(sim, 1, set_name="small")
    await sim.settle()
    sim.world.delete(kinds.POD, name(serving(sim)[2]))
    await sim.settle()
    assert sizes(sim) == {f"{SET_NAME}-0-w": 3}


async def test_a_scale_out_gets_as_many_pods_as_fit():
    sim = await limited(0, gpus=3)
    submit(sim, 1)
    await sim.settle()
    sim.world.patch(kinds.CLIQUE, f"{SET_NAME}-0-w", {"spec": {"replicas": 9}})
    await sim.settle()
    assert len(serving(sim)) == 3
    assert "exceeded quota" in errors(sim)[0]["description"]


async def half_gangs(seed, count):
    """Returns gangs of 4 that each got 2 pods, as when other workloads took the quota in between."""
    sim = Simulation(seed)

    def only_two(world, pod, *, is_dry_run):
        world.refuses_pods = int(pod["spec"]["hostname"][-1]) >= 2
        try:
            world.admit(kinds.POD, pod)
        finally:
            world.refuses_pods = False

    sim.world.admission_plugins.append(only_two)
    submit(sim, 4, replicas=count)
    await sim.settle(horizon=60)
    sim.world.admission_plugins.clear()
    assert list(sizes(sim).values()) == [2] * count
    return sim


@seeds
async def test_a_gang_that_cannot_be_completed_gives_its_quota_to_one_that_can(seed):
    sim = await half_gangs(seed, 3)
    set_quota(sim.world, gpus=6)
    await sim.settle()
    assert (sorted(sizes(sim).values()), len(pod_deletes(sim))) == ([2, 4], 2)


async def test_no_pod_is_deleted_if_that_would_complete_no_gang():
    sim = await half_gangs(0, 2)
    set_quota(sim.world, gpus=3)
    await sim.settle()
    assert (list(sizes(sim).values()), pod_deletes(sim)) == ([2, 2], [])


@pytest.mark.parametrize("holder", ["pending gang", "pending scale-out", "running gang"])
async def test_a_replacement_takes_quota_only_from_pods_that_have_never_run(holder):
    sim = await limited(0, gpus=4)
    submit(sim, 2)
    submit(sim, 2 if "gang" in holder else 1, set_name="other", role="v")
    sim.unschedulable = {"v"} if holder == "pending gang" else set()
    await sim.settle()
    sim.unschedulable = {"v"}
    sim.world.patch(kinds.CLIQUE, "other-0-v", {"spec": {"replicas": 2}})
    await sim.settle()
    lost, *_ = (pod for pod in serving(sim) if name(pod).startswith(SET_NAME))
    others = uids(serving(sim)) - uids([lost])

    take_gpu(sim, "job")
    sim.world.delete(kinds.POD, name(lost))
    await sim.settle()
    assert others <= uids(serving(sim))
    assert sizes(sim)[f"{SET_NAME}-0-w"] == (1 if holder == "running gang" else 2)


async def test_a_replacement_that_only_waits_for_its_predecessor_takes_nothing():
    sim = await limited(0, gpus=4)
    sim.world.exit_seconds, sim.unschedulable = 25, {"v"}
    submit(sim, 2)
    submit(sim, 2, set_name="other", role="v")
    await sim.settle()
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle()
    assert (len(serving(sim)), pod_deletes(sim)) == (2, [])


@pytest.mark.parametrize(("gpus", "is_updated"), [(5, False), (6, True)])
async def test_an_update_deletes_nothing_unless_all_new_ranks_fit(gpus, is_updated):
    sim = await limited(0, gpus=gpus)
    submit(sim, 3, group=1)
    await sim.settle()
    before = uids(serving(sim))

    def double(spec):
        spec["template"]["cliques"][0]["spec"]["podSpec"]["containers"][0]["resources"] = {
            "limits": {nodes.GPU: "2"}
        }

    edit_spec(sim, double)
    await sim.settle(horizon=100)
    assert len(serving(sim)) == 3
    assert (uids(serving(sim)) != before) == is_updated
    assert [error["code"] for error in errors(sim)] == ([] if is_updated else ["ERR_REPLACEMENT_IMPOSSIBLE"])
