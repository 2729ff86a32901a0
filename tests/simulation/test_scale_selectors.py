"""The `/scale` selector of a set or a group matches one pod of each replica."""

import pytest

from grove_api import kinds, labels
from grove_api.defaults import default_pod_clique_set
from simulation import users
from simulation.invariants import check_silent
from simulation.run import Simulation
from simulation.small_sets import COHERENT, serving, uids
from simulation.users import SET_NAME, edit_spec, set_images, set_readiness
from simulation.world import active, label, name


async def running(order=("router", "leader", "worker"), spec=None, **router):
    pod_spec = {"containers": [{"name": "main", "image": "v0"}]}
    specs = {
        "router": {"replicas": 2, "minAvailable": 1, **router},
        "leader": {"replicas": 1},
        "worker": {"replicas": 2},
    }
    template = {
        "cliques": [
            {"name": key, "spec": {"roleName": key, "podSpec": pod_spec} | specs[key]} for key in order
        ],
        "podCliqueScalingGroups": [{"name": "g", "cliqueNames": ["leader", "worker"], "replicas": 2}],
    }
    sim, spec = Simulation(0), {"replicas": 2, "template": template, **(spec or {})}
    sim.world.create(kinds.SET, default_pod_clique_set({"metadata": {"name": SET_NAME}, "spec": spec}))
    await sim.settle()
    return sim


def selected(sim, selector):
    terms = {tuple(term.split("=")) for term in selector.split(",")}
    pods = filter(active, sim.world.all(kinds.POD))
    return [pod for pod in pods if terms <= pod["metadata"]["labels"].items()]


def of_set(sim):
    return selected(sim, sim.world.get(kinds.SET, SET_NAME)["status"]["hpaPodSelector"])


def of_group(sim):
    return selected(sim, sim.world.get(kinds.GROUP, "model-0-g")["status"]["selector"])


def hosts(pods):
    return sorted(pod["spec"]["hostname"].removeprefix("model-") for pod in pods)


async def scale(sim, resource, key, replicas):
    sim.world.patch(resource, f"model-{key}", {"spec": {"replicas": replicas}})
    await sim.settle()


async def fail_probes(sim, host):
    set_readiness(sim, [pod for pod in serving(sim) if hosts([pod]) == [host]], ready=False)
    await sim.settle(horizon=10)


async def test_a_group_is_measured_by_rank_0_whichever_member_has_it():
    sim = await running()
    assert hosts(of_group(sim)) == ["0-g-0-leader-0", "0-g-1-leader-0"]
    await scale(sim, kinds.CLIQUE, "0-g-1-leader", 0)
    assert hosts(of_group(sim)) == ["0-g-0-leader-0", "0-g-1-worker-0"]


async def test_the_leader_of_a_set_replica_follows_gaps_and_idle_cliques():
    sim = await running()
    assert hosts(of_set(sim)) == ["0-router-0", "1-router-0"]
    await fail_probes(sim, "0-router-0")
    await scale(sim, kinds.CLIQUE, "0-router", 1)
    assert hosts(of_set(sim)) == ["0-router-1", "1-router-0"]
    await scale(sim, kinds.CLIQUE, "0-router", 0)
    assert hosts(of_set(sim)) == ["0-g-0-leader-0", "1-router-0"]
    await fail_probes(sim, "0-g-0-leader-0")
    await scale(sim, kinds.GROUP, "0-g", 1)
    assert hosts(of_set(sim)) == ["0-g-1-leader-0", "1-router-0"]
    await scale(sim, kinds.CLIQUE, "0-router", 2)
    assert hosts(of_set(sim)) == ["0-router-0", "1-router-0"]
    await check_silent(sim)


@pytest.mark.parametrize(
    "options", [{"order": ("worker", "router", "leader")}, {"autoScalingConfig": {"maxReplicas": 4}}]
)
async def test_a_group_leads_if_it_is_listed_first_or_the_clique_before_it_has_an_autoscaler(options):
    assert hosts(of_set(await running(**options))) == ["0-g-0-leader-0", "1-g-0-leader-0"]


async def test_pods_that_already_run_are_labelled_in_place():
    sim = await running()
    before = uids(serving(sim))
    for pod in serving(sim):
        removed = dict.fromkeys((labels.SET_REPLICA_LEADER, labels.GROUP_POD_INDEX))
        sim.world.patch(kinds.POD, name(pod), {"metadata": {"labels": removed}})
    await sim.restart()
    await sim.settle()
    assert (len(of_set(sim)), len(of_group(sim)), uids(serving(sim))) == (2, 2, before)


@pytest.mark.parametrize("spec", [{}, COHERENT])
async def test_an_update_never_gives_a_set_replica_two_leaders(spec):
    sim = await running(spec=spec)
    edit_spec(sim, lambda spec: spec["template"]["cliques"][0].update(rollingUpdate={"maxSurge": 1}))
    counts = []
    sim.world.observers.append(lambda *_: counts.append(len(of_set(sim))))
    set_images(sim, ["router", "leader"], "v1")
    await sim.settle()
    assert (max(counts), counts[-1], len(serving(sim, "v1"))) == (2, 2, 8)


@pytest.mark.parametrize("seed", range(8))
async def test_every_set_replica_with_pods_comes_to_rest_with_one_leader(seed):
    sim = Simulation(seed)
    sim.world.create(kinds.SET, users.random_set(sim.random))
    await sim.settle()
    for _ in range(8):
        sim.random.choice((users.scale, users.scale, users.scale_up, users.delete_pod, users.delete_child))(
            sim
        )
        await sim.stumble(40)
    await sim.settle()
    with_pods = {label(pod, labels.SET_REPLICA_INDEX) for pod in sim.world.live(kinds.POD)}
    assert sorted(label(pod, labels.SET_REPLICA_INDEX) for pod in of_set(sim)) == sorted(with_pods)
