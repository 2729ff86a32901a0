"""An unreadable part of a set is never taken for a missing one."""

import msgspec
import pytest
from msgspec.structs import asdict

from grove_api import kinds
from grove_operator.model.decoding import decoder
from grove_operator.runtime.store import Unreadable
from simulation.small_sets import errors, running, serving, shapes, uids
from simulation.users import SET_NAME
from simulation.world import name

BAD_STATUS = {"status": {"replicas": "many"}}


def relist_without_reading(sim, resource, record):
    """Lists a kind as an informer does that has never been able to decode this object."""
    store = sim.process.stores[resource]
    identity = {key: value for key, value in asdict(record).items() if key in Unreadable.__struct_fields__}
    others = [each for each in store if each is not record]
    listener, store.on_change = store.on_change, lambda old, new: None
    store.forget(record)
    store.on_change = listener
    store.end_list(others, sim.world.version, [Unreadable(**identity, reason="too odd")])


@shapes
@pytest.mark.parametrize("resource", [kinds.POD, kinds.CLIQUE], ids=lambda each: each.kind)
async def test_its_replica_is_left_as_it_is_and_the_others_go_on(shape, resource):
    sim = await running(shape, 2, 2, spec={"replicas": 2}, template={"terminationDelay": "10s"})
    pods = sorted(serving(sim), key=name)
    record = min(sim.process.stores[resource], key=lambda each: each.name)
    relist_without_reading(sim, resource, record)
    sim.world.delete(kinds.POD, name(pods[-1]))
    await sim.settle()
    assert len(serving(sim)) == 4
    assert uids(serving(sim)) > uids(pods[:-1])
    [error] = errors(sim)
    assert f"{resource.kind} sim/{record.name} cannot be read (too odd)" in error["description"]

    sim.process.relist(resource)
    await sim.settle()
    assert uids(serving(sim)) > uids(pods[:-1])
    assert not errors(sim)


async def test_a_set_with_an_unreadable_status_says_so_and_keeps_its_pods():
    sim = await running("standalone")
    pods = uids(serving(sim))
    sim.world.patch(kinds.SET, SET_NAME, {"status": {"updateProgress": "soon"}})
    await sim.settle()
    assert "updateProgress" in errors(sim)[0]["description"]
    assert uids(serving(sim)) == pods


async def test_an_unreadable_clique_can_be_deleted():
    sim = await running("standalone")
    [clique] = sim.world.all(kinds.CLIQUE)
    with pytest.raises(msgspec.ValidationError):
        decoder(kinds.CLIQUE)(msgspec.json.encode(clique | BAD_STATUS))
    sim.world.delete(kinds.CLIQUE, name(clique))
    sim.world.patch(kinds.CLIQUE, name(clique), BAD_STATUS)
    sim.process.relist(kinds.CLIQUE)
    await sim.settle()
    assert not uids([clique]) & uids(sim.world.all(kinds.CLIQUE))
    assert len(serving(sim)) == 3
