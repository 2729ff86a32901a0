"""Who gets a ResourceQuota: replacements first, then one whole gang at a time."""

from collections import Counter

import pytest

from grove_api import kinds, labels
from grove_operator.controller import reconciler
from grove_operator.model import watched
from grove_operator.runtime.errors import ApiError
from simulation import nodes, quotas
from simulation.gang_sets import site
from simulation.quotas import set_quota
from simulation.run import Simulation
from simulation.small_sets import (
    COHERENT,
    create,
    errors,
    images,
    raise_budget_as_advised,
    role,
    serving,
    uids,
)
from simulation.test_scale_in import crash, scale
from simulation.users import SET_NAME, edit_spec, set_images
from simulation.world import name

seeds = pytest.mark.parametrize("seed", range(4))
GROUP = f"{SET_NAME}-0-g"


def submit(sim, ranks, *, set_name=SET_NAME, key="w", replicas=1, group=None, minimum=None):
    """Creates a set of one role. `group` is how many replicas its scaling group has."""
    cliques = [role(key, ranks, minimum=minimum)]
    create(sim, cliques, group=group and {"replicas": group}, set_name=set_name, spec={"replicas": replicas})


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
    submit(sim, 2 if "gang" in holder else 1, set_name="other", key="v")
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
    submit(sim, 2, set_name="other", key="v")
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


async def suspend(sim, value, *names):
    for each in names or (SET_NAME,):
        sim.world.patch(kinds.SET, each, {"spec": {"suspend": value}})
    await sim.settle()


@seeds
async def test_the_base_gang_gets_quota_first_when_a_set_replica_resumes(seed):
    sim = await limited(seed, gpus=9)
    create(sim, [role("r"), role("w", 2)], group={"replicas": 4}, terminationDelay="30s")
    await sim.settle()
    assert len(serving(sim)) == 9
    await suspend(sim, True)
    create(sim, [role("v", 5)], set_name="other")
    await sim.settle()
    await suspend(sim, False)
    assert len(serving(sim)) == 5 + 3, sizes(sim)


@seeds
async def test_a_resumed_gang_gets_all_of_its_quota_or_none(seed):
    sim = await limited(seed, gpus=6)
    for each in (SET_NAME, "other"):
        create(sim, [role("r"), role("w", 2)], set_name=each)
    await sim.settle()
    await suspend(sim, True, SET_NAME, "other")
    set_quota(sim.world, gpus=2)
    await suspend(sim, False, SET_NAME, "other")
    set_quota(sim.world, gpus=3)
    await sim.settle()
    assert sorted(sizes(sim).values()) == [1, 2], sizes(sim)


async def test_a_replacement_that_can_never_fit_holds_up_nobody():
    sim = await limited(0, gpus=4)
    submit(sim, 4)
    await sim.settle()
    set_quota(sim.world, gpus=3)
    for p in serving(sim):
        sim.world.delete(kinds.POD, name(p))
    await sim.settle()
    submit(sim, 1, set_name="small")
    await sim.settle(horizon=20000)
    assert sizes(sim) == {"small-0-w": 1}


@pytest.mark.parametrize("exit_seconds", [0, 10])
async def test_an_update_under_a_full_quota_deletes_each_pod_once(exit_seconds):
    sim = await limited(0, gpus=3)
    sim.world.exit_seconds = exit_seconds
    create(sim, [role("w", 3, minimum=1)])
    await sim.settle()
    set_images(sim, ["w"], "v1")
    await sim.settle(horizon=200)
    assert (len(pod_deletes(sim)), images(sim)) == (3, ["v1"] * 3)


@pytest.mark.parametrize("seed", [1, 2])
async def test_scaled_gangs_that_no_quota_charges_follow_their_base_gang(seed):
    sim = await limited(seed, gpus=8)
    create(sim, [role("r", gpu=False), role("w", gpu=False)], group={"replicas": 4})
    sim.world.refuses_pods = True
    await sim.settle(horizon=30)
    sim.world.refuses_pods = False
    await sim.settle(horizon=20000)
    assert len(serving(sim)) == 5


async def test_an_updated_coherent_group_scales_to_0_and_back_under_a_quota():
    sim = await limited(0, gpus=9)
    create(sim, [role("w")], group={"replicas": 2}, spec=COHERENT)
    await sim.settle()
    set_images(sim, ["w"], "v1")
    await sim.settle()
    await scale(sim, "group", 0)
    assert not sim.world.all(kinds.POD)
    await scale(sim, "group", 2)
    assert len(serving(sim)) == 2


async def test_gang_termination_recovers_the_base_gang_under_a_lowered_quota():
    sim = await limited(0, gpus=9)
    create(sim, [role("r"), role("w", 2)], group={"replicas": 4}, terminationDelay="30s")
    await sim.settle()
    set_quota(sim.world, gpus=4)
    crash(sim, serving(sim))
    await sim.settle()
    assert len(serving(sim)) == 3, errors(sim)


async def test_one_free_gpu_wakes_one_of_many_waiting_gangs(monkeypatch):
    sim = await limited(0, gpus=1)
    submit(sim, 1, group=30)
    await sim.settle()
    planned, plan_writes = set(), reconciler.plan_writes
    monkeypatch.setattr(
        reconciler, "plan_writes", lambda *given: planned.add(given[1]) or plan_writes(*given)
    )
    set_quota(sim.world, gpus=2)
    await sim.settle()
    assert len(serving(sim)) == 2
    assert len(planned) < 8


def refuse_gpus(world, pod, *, is_dry_run):
    """Acts as a full quota that the operator is not allowed to watch."""
    if nodes.gpus_of(pod):
        raise ApiError(403, "Forbidden", f'pods "{name(pod)}" is forbidden: exceeded quota: team')


async def lose_pods_under_a_full_quota(sim, seconds, *, may_watch_quotas=True):
    if may_watch_quotas:
        set_quota(sim.world, gpus=0)
    else:
        sim.process.reconciler.set_served(kinds.QUOTA, "resourcequotas is forbidden")
        sim.world.admission_plugins.append(refuse_gpus)
    for pod in sim.world.live(kinds.POD):
        sim.world.remove(kinds.POD, name(pod))
    await sim.wait(seconds)


async def after_the_shortage(sim):
    set_quota(sim.world)
    sim.world.admission_plugins.clear()
    await sim.wait(400)
    return sorted(images(sim))


@pytest.mark.parametrize("case", ["image only", "more GPUs", "sidecar", "unwatched quota"])
@pytest.mark.parametrize("minimum", [1, 3])
async def test_a_full_quota_does_not_give_a_broken_template_to_lost_pods(monkeypatch, minimum, case):
    def broken(spec):
        entry = spec["template"]["cliques"][0]
        entry["annotations"] = {} if case == "image only" else {"version": "2"}
        limits = {nodes.GPU: "2" if case == "more GPUs" else "1"}
        entry["spec"]["podSpec"]["containers"][0].update(image="broken", resources={"limits": limits})

    monkeypatch.setattr(quotas, "gpus_of", lambda pod: nodes.gpus_of(pod) + (case == "sidecar"))
    sim = site({"a": 5})
    create(sim, [role("w", 4, minimum=minimum)])
    await sim.settle()
    edit_spec(sim, broken)
    await sim.wait(10)
    await lose_pods_under_a_full_quota(sim, 200, may_watch_quotas=case != "unwatched quota")
    assert await after_the_shortage(sim) == ["broken", "v0", "v0", "v0"]


@pytest.mark.parametrize("delay", ["4h", "30s"])
async def test_a_full_quota_does_not_give_a_broken_image_to_lost_group_replicas(delay):
    sim = site({"a": 4})
    create(sim, [role("w")], group={"replicas": 4, "minAvailable": 3}, terminationDelay=delay)
    await sim.settle()
    set_images(sim, ["w"], "broken")
    await sim.wait(10)
    await lose_pods_under_a_full_quota(sim, 200)
    assert await after_the_shortage(sim) == ["broken", "v0", "v0", "v0"]


@pytest.mark.parametrize("may_watch_quotas", [True, False])
async def test_the_status_names_the_budget_for_replacing_lost_pods_that_the_quota_refuses(may_watch_quotas):
    def without_gpus(spec):
        spec["template"]["cliques"][0]["spec"]["podSpec"]["containers"] = [{"name": "main", "image": "v1"}]

    sim = site({"a": 3})
    create(sim, [role("w", 3)])
    await sim.settle()
    await lose_pods_under_a_full_quota(sim, 10, may_watch_quotas=may_watch_quotas)
    edit_spec(sim, without_gpus)
    await sim.wait(200)
    assert raise_budget_as_advised(sim) == 3
    await sim.wait(400)
    assert len(serving(sim, "v1")) == 3
