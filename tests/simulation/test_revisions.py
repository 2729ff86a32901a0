"""Hash labels that we did not write, and revisions that come and go."""

import base64
import json

import pytest

from grove_api import kinds, labels
from simulation import users
from simulation.invariants import check_converged, check_silent
from simulation.run import Simulation
from simulation.world import label, name, uid


def clique(key):
    pod_spec = {"containers": [{"name": "main", "image": "v0"}]}
    return {"name": key, "spec": {"roleName": key, "replicas": 2, "podSpec": pod_spec}}


def hashes(sim, resource):
    return {name(item): label(item, labels.POD_TEMPLATE_HASH) for item in sim.world.all(resource)}


def status(sim):
    return sim.world.get(kinds.SET, users.SET_NAME)["status"]


@pytest.fixture
async def sim():
    sim = Simulation(1)
    group = {"name": "decode", "cliqueNames": ["worker"], "replicas": 2}
    template = {"cliques": [clique("router"), clique("worker")], "podCliqueScalingGroups": [group]}
    spec = {"replicas": 1, "updateStrategy": {"type": "OnDelete"}, "template": template}
    sim.world.create(
        kinds.SET, users.default_pod_clique_set({"metadata": {"name": users.SET_NAME}, "spec": spec})
    )
    await sim.settle()
    return sim


async def leave_as_another_operator(sim):
    world = sim.world
    for revision in world.all(kinds.REVISION):
        world.remove(kinds.REVISION, name(revision))
    for resource in (kinds.CLIQUE, kinds.POD):
        for item in world.all(resource):
            theirs = {labels.POD_TEMPLATE_HASH: "5555" if "router" in name(item) else "7777"}
            world.patch(resource, name(item), {"metadata": {"labels": theirs, "annotations": None}})
    world.patch(kinds.SET, users.SET_NAME, {"status": {"currentGenerationHash": "9999"}})
    await sim.restart()
    await sim.settle()


async def test_inherited_hashes_are_kept_and_count_as_current(sim):
    pods = set(map(uid, sim.world.all(kinds.POD)))
    await leave_as_another_operator(sim)
    assert set(map(uid, sim.world.all(kinds.POD))) == pods
    assert set(hashes(sim, kinds.CLIQUE).values()) == {"5555", "7777"}
    assert (status(sim)["currentGenerationHash"], status(sim)["updatedReplicas"]) == ("9999", 1)
    check_converged(sim.world)
    await check_silent(sim)


async def test_an_edit_changes_the_hash_of_the_edited_clique_only(sim):
    await leave_as_another_operator(sim)
    users.set_images(sim, ["router"], "v1")
    await sim.settle()
    found = hashes(sim, kinds.CLIQUE)
    assert found.pop("model-0-router") != "5555"
    assert set(found.values()) == {"7777"}
    assert status(sim)["currentGenerationHash"] != "9999"


async def test_a_lost_revision_is_rebuilt_with_its_aliases(sim):
    await leave_as_another_operator(sim)
    (lost,) = sim.world.all(kinds.REVISION)
    sim.world.remove(kinds.REVISION, name(lost))
    await sim.settle()
    (rebuilt,) = sim.world.all(kinds.REVISION)
    assert (rebuilt["metadata"]["annotations"], rebuilt["data"]) == (
        lost["metadata"]["annotations"],
        lost["data"],
    )
    check_converged(sim.world)


async def test_history_is_bounded_but_keeps_the_revision_that_pods_still_run(sim):
    for number in range(1, 15):
        users.set_images(sim, ["router"], f"v{number}")
        await sim.settle()
    images = []
    for revision in sorted(sim.world.all(kinds.REVISION), key=lambda revision: revision["revision"]):
        stored = json.loads(base64.b64decode(revision["data"]["template"]))
        images.append(stored["cliques"]["router"]["podSpec"]["containers"][0]["image"])
    assert images == ["v0", *(f"v{number}" for number in range(4, 15))]


async def test_a_revert_makes_the_old_revision_the_newest(sim):
    (first,) = sim.world.all(kinds.REVISION)
    for image in ("v1", "v0"):
        users.set_images(sim, ["router"], image)
        await sim.settle()
    assert len(sim.world.all(kinds.REVISION)) == 2
    assert sim.world.get(kinds.REVISION, name(first))["revision"] == 3
