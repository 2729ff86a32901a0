"""Disruption budgets, rank recovery, suspension and the brakes, beside rollouts, scaling and restarts."""

import pytest

from grove_api import kinds
from grove_operator.model.times import parse_time
from simulation import coherence, evictions, users
from simulation.budgets import begun_by
from simulation.invariants import Audits, check_converged, check_silent
from simulation.process import configuration
from simulation.run import Simulation
from simulation.seeds import FEW, outcomes
from simulation.test_coherent import keeps_budgets
from simulation.users import set_images
from simulation.world import name, terminating, uid

pytestmark = [pytest.mark.no_cover, pytest.mark.slow]

PERIOD, MOST = 30, 2


def random_set(random, termination_delay="4h"):
    manifest = coherence.random_set(random, termination_delay)
    spec = manifest["spec"]
    spec["updateStrategy"]["type"] = strategy = random.choice(("Coherent", "RollingRecreate"))
    for entry in spec["template"]["cliques"] + spec["template"]["podCliqueScalingGroups"]:
        if "rollingUpdate" in entry:
            entry["disruptionBudget"] = {"maxUnavailable": coherence.budget_of(entry | entry.get("spec", {}))}
            if strategy == "RollingRecreate" and "cliqueNames" not in entry and random.random() < 0.3:
                entry["rollingUpdate"]["maxSurge"] = 1
        if "cliqueNames" in entry and random.random() < 0.6:
            entry["recovery"] = {"policy": "RecreateReplica"}
    return manifest


async def drain(seed):
    """Unlike the other audits, this one does not wait for the operator to hear of each loss."""
    sim = Simulation(seed)
    world, random = sim.world, sim.random
    Audits(sim)
    world.create(kinds.SET, random_set(random))
    await sim.settle()
    world.observers.append(keeps_budgets(world))
    verdicts = []
    for turn in range(60):
        if turn % 30 == 10:
            set_images(sim, [clique["spec"]["roleName"] for clique in world.all(kinds.CLIQUE)], f"v{turn}")
        pods = world.live(kinds.POD)
        verdicts += [
            evictions.evict(world, pod) for pod in random.sample(pods, min(len(pods), random.randint(0, 2)))
        ]
        await sim.stumble(random.choice((1, 5, 30, 100)))
    await sim.settle()
    check_converged(world)
    return verdicts


def toggle_suspension(sim):
    users.edit_spec(sim, lambda spec: spec.update(suspend=not spec.get("suspend")))


def keeps_the_rate(world, times):
    def check(resource, old, new):
        is_deleted = resource is kinds.CLIQUE and old and (new is None or terminating(new))
        for parent, _, entry in begun_by(world, old) if is_deleted else ():
            if "template" not in entry["reason"]:
                times.append(parse_time(parent["status"]["recentTerminations"][entry["token"]]))
                assert sum(abs(then - times[-1]) < PERIOD - 1 for then in times) <= MOST, times

    return check


EVENTS = (users.edit_image, users.scale, users.scale_up, users.recover_pods, toggle_suspension)
EVENTS += (users.crash_pod, users.crash_pod, users.crash_pod, users.delete_pod, users.evict_pod)


async def churn(seed):
    brakes = {"maxTerminations": MOST, "period": f"{PERIOD}s"}
    sim = Simulation(seed, configuration({"brakes": brakes}))
    world, times = sim.world, []
    Audits(sim)
    world.observers.append(keeps_the_rate(world, times))
    world.create(kinds.SET, random_set(sim.random, "8s"))
    await sim.settle()
    for _ in range(20):
        sim.random.choice(EVENTS)(sim)
        await sim.stumble(sim.random.choice((0, 30, 150, 300)))
    users.edit_spec(sim, lambda spec: spec.update(suspend=False))
    users.calm_down(sim)
    await sim.settle()
    check_converged(world)

    def objects():
        resources = (kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.SERVICE, kinds.PDB)
        return {
            (name(item), uid(item), item["spec"].get("replicas")) for r in resources for item in world.all(r)
        }

    before, terminations = objects(), len(times)
    toggle_suspension(sim)
    await sim.settle()
    assert not world.all(kinds.POD)
    assert objects() == before
    for _ in range(5):
        toggle_suspension(sim)
        await sim.stumble(sim.random.choice((0, 30, 150)))
    await sim.settle()
    check_converged(world)
    assert (objects(), len(times)) == (before, terminations)
    await check_silent(sim)
    return terminations


def test_evictions_and_rollouts_share_one_budget():
    verdicts = set().union(*outcomes(drain, FEW))
    assert verdicts == {True, False}


def test_failures_are_answered_within_the_rate_and_a_suspension_loses_nothing():
    terminations = outcomes(churn, FEW)
    assert max(terminations) > MOST
