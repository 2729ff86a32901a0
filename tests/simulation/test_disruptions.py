"""Rollouts and gang termination, mixed with scaling, crashes, evictions and restarts of the operator."""

import pytest

from grove_api import kinds
from simulation import users
from simulation.invariants import Audits, check_converged, check_silent
from simulation.recreations import RecreationAuditor
from simulation.run import Simulation
from simulation.seeds import MANY, outcomes

# Tracing would triple the time, which is better spent on seeds.
pytestmark = [pytest.mark.no_cover, pytest.mark.slow]

EDITS = (users.edit_image, users.edit_image, users.edit_image, users.change_strategy, users.recover_pods)
LOSSES = (users.scale, users.scale_up, users.crash_pod, users.crash_pod, users.evict_pod, users.delete_pod)
LOSSES += (users.fail_probe,)


async def simulate(seed):
    sim = Simulation(seed)
    audits = Audits(sim)
    recreations = RecreationAuditor(sim)
    sim.world.create(kinds.SET, users.random_set(sim.random, "8s" if seed % 2 else "4h"))
    await sim.settle()
    for _ in range(16):
        await sim.suffer(EDITS, LOSSES, chance_of_edit=0.5)
    users.calm_down(sim)
    await sim.settle()
    check_converged(sim.world)
    await check_silent(sim)
    return audits.budgets.counts["judged"], recreations.terminated


def test_budgets_and_sizes_hold_and_every_pod_ends_up_current():
    judged, terminated = zip(*outcomes(simulate, MANY), strict=True)
    assert sum(judged) > len(judged)
    assert any(terminated)
