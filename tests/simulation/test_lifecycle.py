import pytest

from grove_api import kinds
from simulation import users
from simulation.invariants import Audits, check_converged, check_silent
from simulation.kubelets import has_started
from simulation.run import Simulation
from simulation.seeds import MANY, outcomes
from simulation.world import name

# Tracing would triple the time, which is better spent on seeds.
pytestmark = [pytest.mark.no_cover, pytest.mark.slow]

HARMLESS = (
    users.scale_up,
    users.scale_up,
    users.delete_pod,
    users.evict_pod,
    users.crash_pod,
    users.delete_support,
    users.tamper_with_labels,
    users.toggle_quota,
    users.toggle_room,
)
ANYTHING = (
    *HARMLESS,
    users.scale,
    users.scale,
    users.resize_template,
    users.delete_child,
    users.recreate_set,
    users.edit_image,
    users.edit_image,
    users.change_strategy,
)


async def simulate(seed, deeds, termination_delay):
    sim = Simulation(seed)
    audits = Audits(sim)
    users.plant_strangers(sim)
    if sim.random.random() < 0.5:
        users.toggle_room(sim)
    sim.world.create(kinds.SET, users.random_set(sim.random, termination_delay))
    for _ in range(20):
        await sim.stumble(sim.random.choice((0, 10, 60, 250)))
        sim.random.choice(deeds)(sim)
    users.calm_down(sim)
    await sim.settle()
    check_converged(sim.world)
    await check_silent(sim)
    return audits


async def suffer_anything(seed):
    await simulate(seed, ANYTHING, "10s" if seed % 2 else "4h")


async def suffer_harmless_events(seed):
    deleted = (await simulate(seed, HARMLESS, "4h")).watchman.deleted_pods
    # A pod that still waits for its start order is replaced if it names a replica that has failed.
    assert [name(pod) for pod in deleted if has_started(pod) or "initContainers" not in pod["spec"]] == []


def test_whatever_happens_the_set_converges_and_falls_silent():
    outcomes(suffer_anything, MANY)


def test_no_active_pod_is_deleted_unless_something_was_scaled_in_or_removed():
    outcomes(suffer_harmless_events, MANY)


async def test_a_set_that_goes_while_a_status_fails_leaves_nothing_for_its_namesake_to_wait_for():
    sim = Simulation(0)
    world = sim.world
    world.create(kinds.SET, users.random_set(sim.random))
    await sim.settle()
    clique = name(world.all(kinds.CLIQUE)[0])
    world.patch(kinds.CLIQUE, clique, {"status": {"readyReplicas": 99}})
    await sim.restart()
    await sim.until(lambda: sim.process.requests)
    sim.process.serve(*sim.process.requests, "request lost")
    await sim.catch_up()
    assert sim.process.snapshot.state.unreconciled

    for resource in list(world.objects):
        for item in world.all(resource):
            world.remove(resource, name(item))
    await sim.catch_up()
    world.now += 1  # The status is due again, so one run is all that its unit gets.
    await sim.settle()
    await check_silent(sim)
