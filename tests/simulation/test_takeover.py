"""What another operator left behind, when it is not quite what the template says."""

import pytest

from grove_api import kinds, labels
from grove_operator.dryrun import check_takeover
from grove_operator.model import watched
from harness.workloads import clique, condition, group, pod_clique_set
from simulation import gang_sets, nodes, users
from simulation.invariants import Watchman, check_converged, check_silent
from simulation.process import configuration
from simulation.run import Simulation
from simulation.world import name, uid


@pytest.fixture
async def sim():
    """Its operator has been stopped, and its hashes are foreign."""
    sim = Simulation(1)
    entries = clique("router"), clique("cache"), clique("worker", 2), group("decode", "worker", replicas=2)
    sim.world.create(kinds.SET, users.default_pod_clique_set(pod_clique_set(*entries, name=users.SET_NAME)))
    await sim.settle()
    world = sim.world
    world.remove(kinds.REVISION, name(*world.all(kinds.REVISION)))
    for resource in (kinds.CLIQUE, kinds.POD):
        for item in world.all(resource):
            theirs = {labels.POD_TEMPLATE_HASH: "5555"}
            world.patch(resource, name(item), {"metadata": {"labels": theirs, "annotations": None}})
    world.patch(kinds.SET, users.SET_NAME, {"status": {"currentGenerationHash": "9999"}})
    return sim


def pods(sim, of):
    return {uid(pod) for pod in sim.world.all(kinds.POD) if of in name(pod)}


def differ(sim, clique_name):
    sim.world.patch(kinds.CLIQUE, clique_name, {"spec": {"podSpec": {"hostNetwork": True}}})


def unverified(sim):
    return condition(sim.world.get(kinds.SET, users.SET_NAME), "TemplateUnverified")


async def take_over(sim):
    await sim.restart()
    await sim.settle()


def foresee(sim, config=None):
    def fetch(resource, namespace, selector):
        return None if resource in watched.OPTIONAL else sim.world.all(resource)

    return check_takeover(config or configuration({}), fetch, sim.world.now)["sim", users.SET_NAME]


async def test_a_clique_that_cannot_be_matched_is_left_and_named_until_it_is_edited(sim):
    differ(sim, "model-0-router")
    routers = pods(sim, "router")
    await take_over(sim)
    assert sim.world.get(kinds.CLIQUE, "model-0-router")["spec"]["podSpec"]["hostNetwork"]
    assert "model-0-router" in unverified(sim)["message"]
    await check_silent(sim)

    users.set_images(sim, ["cache"], "new")
    await sim.settle()
    assert pods(sim, "router") == routers
    assert unverified(sim)

    users.set_images(sim, ["router"], "new")
    await sim.settle()
    assert not pods(sim, "router") & routers
    assert not unverified(sim)
    check_converged(sim.world)


async def test_a_member_that_has_drifted_from_its_twin_is_repaired_without_a_restart(sim):
    differ(sim, "model-0-decode-1-worker")
    workers = pods(sim, "worker")
    await take_over(sim)
    assert "hostNetwork" not in sim.world.get(kinds.CLIQUE, "model-0-decode-1-worker")["spec"]["podSpec"]
    assert (pods(sim, "worker"), unverified(sim)) == (workers, {})


async def test_an_edit_made_between_two_operators_rolls_what_it_changed(sim):
    users.set_images(sim, ["router"], "new")
    watchman = Watchman(sim)
    await take_over(sim)
    assert [pod["spec"]["hostname"] for pod in watchman.deleted_pods] == ["model-0-router-0"]
    check_converged(sim.world)


async def test_the_takeover_check_names_the_writes_that_then_happen(sim):
    differ(sim, "model-0-router")
    sim.world.remove(kinds.SERVICE_ACCOUNT, users.SET_NAME)
    version, changes = sim.world.version, foresee(sim)
    assert sim.world.version == version
    assert [change.name for change in changes if change.verb == "note"] == ["model-0-router"]
    assert not any(change.deletes_pods for change in changes)

    await take_over(sim)
    verbs = {"create": "create", "patch": "update", "delete": "delete"}
    written = {
        (verbs[verb], kind, name(target) if verb == "create" else target)
        for verb, kind, target, *rest in sim.process.writes
        if not (verb == "patch" and "status" in rest[0])
    }
    assert {change[:3] for change in changes if change.verb != "note"} == written


async def test_the_takeover_check_warns_of_what_takes_pods(sim):
    sim.world.patch(kinds.CLIQUE, "model-0-cache", {"spec": {"replicas": 0}})
    users.set_images(sim, ["router"], "new")
    assert [(change.verb, change.kind) for change in foresee(sim) if change.deletes_pods] == [
        ("delete", "Pod"),
        ("note", "PodCliqueSet"),
    ]


async def test_the_takeover_check_lifts_only_the_gates_that_gang_scheduling_would():
    sim = gang_sets.submit({"small": 1}, {"worker": 2})
    await sim.settle()
    assert foresee(sim, gang_sets.CONFIG) == []

    nodes.add_node(sim.world, "large", "large", 2)
    changes = foresee(sim, gang_sets.CONFIG)
    lifted = {change.name for change in changes if "spec.schedulingGates" in change.detail}
    assert lifted == set(map(name, sim.world.all(kinds.POD)))
    assert {change.verb for change in changes} == {"update"}
