"""The garbage collector can miss the deletion of an owner that is recreated under its name."""

import pytest

from grove_api import kinds
from grove_api.configuration import Brakes
from grove_operator.runtime.errors import api_error
from simulation.gang_sets import site
from simulation.kubelets import container_status
from simulation.process import Process
from simulation.small_sets import create, role, serving, uids
from simulation.users import SET_NAME, set_images
from simulation.world import name, owner, uid

pytestmark = pytest.mark.no_cover


async def full():
    """Two group replicas of two pods fill the cluster. The collector will miss the deletion of all that is there."""
    sim = site(dict.fromkeys("abcd", 1))
    create(sim, [role("w", 2)], group={"replicas": 2})
    await sim.settle()
    sim.world.uncollected = {
        uid(each) for kind in (kinds.SET, kinds.GROUP, kinds.CLIQUE) for each in sim.world.all(kind)
    }
    return sim


@pytest.mark.parametrize("restarts", [False, True])
async def test_an_update_goes_on_although_the_old_pods_are_not_collected(restarts):
    sim = await full()
    set_images(sim, ["w"], "v1")
    await sim.wait(10)
    if restarts:
        await sim.restart()
    await sim.settle()
    assert len(serving(sim, "v1")) == len(sim.world.all(kinds.POD)) == 4


async def test_a_recreated_set_gets_its_names_and_its_room():
    sim = await full()
    old = sim.world.uncollected | uids(serving(sim))
    sim.world.delete(kinds.SET, SET_NAME)
    await sim.wait(1)
    create(sim, [role("w", 2)], group={"replicas": 2})
    await sim.settle()
    assert len(serving(sim)) == 4
    assert not [
        each
        for items in sim.world.objects.values()
        for each in items.values()
        if {uid(each), owner(each)} & old
    ]


@pytest.mark.parametrize("other", [{"kind": "StatefulSet"}, {"apiVersion": "example.com/v1"}])
async def test_a_pod_is_kept_whose_owner_of_another_kind_has_a_cliques_name(other):
    sim = await full()
    pod = serving(sim)[0]
    reference = pod["metadata"]["ownerReferences"][0] | other | {"uid": "stranger"}
    sim.world.patch(kinds.POD, name(pod), {"metadata": {"ownerReferences": [reference]}})
    await sim.restart()
    await sim.wait(300)
    assert uid(pod) in uids(serving(sim))


async def test_a_pod_is_kept_whose_clique_the_watch_has_yet_to_show(monkeypatch):
    def list_no_cliques(process, resource):
        if resource is not kinds.CLIQUE:
            return relist(process, resource)
        process.stores[resource].begin_list()
        return process.stores[resource].end_list([], 0)

    sim, relist = await full(), Process.relist
    before = uids(serving(sim))
    monkeypatch.setattr(Process, "relist", list_no_cliques)
    await sim.restart()
    sim.process.marked.clear()  # The other keys would find the cliques by trying to create them.
    assert sim.process.timers
    await sim.settle()
    assert uids(serving(sim)) == before


async def test_a_pod_with_a_second_owner_is_left_to_the_collector():
    sim = await full()
    pod = serving(sim)[0]
    references = [
        *pod["metadata"]["ownerReferences"],
        {"kind": "ConfigMap", "name": "keeper", "uid": "keeper"},
    ]
    sim.world.patch(kinds.POD, name(pod), {"metadata": {"ownerReferences": references}})
    sim.world.delete(kinds.SET, SET_NAME)
    await sim.settle()
    assert uids(serving(sim)) == {uid(pod)}


async def test_nothing_is_deleted_while_a_proxy_answers_404_for_the_cliques(monkeypatch):
    def refusing(send):
        async def request(process, resource, *arguments, **options):
            if resource is kinds.CLIQUE:
                raise api_error(b"404 page not found", 404)
            return await send(process, resource, *arguments, **options)

        return request

    sim = await full()
    before = uids(serving(sim))
    for verb in ("get", "patch", "create"):
        monkeypatch.setattr(Process, verb, refusing(getattr(Process, verb)))
    pod = serving(sim)[0]
    sim.world.patch(kinds.POD, name(pod), container_status(sim.world, pod, ready=False))
    await sim.wait(120)
    monkeypatch.undo()
    await sim.settle()
    assert uids(sim.world.live(kinds.POD)) == before


async def test_nothing_is_deleted_during_a_halt():
    sim = await full()
    before = uids(serving(sim))
    sim.config = sim.config.model_copy(update={"brakes": Brakes(halt=True)})
    sim.world.delete(kinds.SET, SET_NAME)
    await sim.restart()
    await sim.settle()
    assert uids(serving(sim)) == before
