"""What `--cascade=orphan` and a restore from backup leave of a set."""

from grove_api import kinds
from grove_operator.model import watched
from simulation import users
from simulation.world import merged, name, owner, uid

BARE = {"metadata": dict.fromkeys(("ownerReferences", "uid", "resourceVersion", "generation"))}


def orphan_and_reapply(sim):
    world = sim.world
    stored = world.remove(kinds.SET, users.SET_NAME)
    for resource in list(world.objects):
        for item in world.all(resource):
            if owner(item) == uid(stored):
                world.patch(resource, name(item), {"metadata": {"ownerReferences": None}})
    world.create(kinds.SET, merged(stored, BARE | {"status": None}))


def restore(sim, without=lambda _resource, _item: False):
    stay = (kinds.POD, kinds.NODE, watched.OTHER_POD)
    for resource in (kinds.POD, *(each for each in list(sim.world.objects) if each not in stay)):
        for item in sim.world.all(resource):
            sim.world.remove(resource, name(item))
            if not without(resource, item):
                sim.world.create(
                    resource, merged(item, BARE | ({} if resource is kinds.POD else {"status": None}))
                )
