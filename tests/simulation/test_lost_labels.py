"""A pod that loses a label gets it back, and no duplicate."""

import pytest

from grove_api import kinds, labels
from simulation.small_sets import running, shapes
from simulation.world import name, uid


@shapes
@pytest.mark.parametrize("is_running", [True, False], ids=["operator_runs", "operator_is_down"])
@pytest.mark.parametrize("lost", [[labels.MANAGED_BY], [labels.MANAGED_BY, labels.CLIQUE]], ids=len)
async def test_a_pod_gets_its_labels_back(shape, is_running, lost):
    sim = await running(shape)
    before = sim.world.all(kinds.POD)
    sim.world.patch(kinds.POD, name(before[0]), {"metadata": {"labels": dict.fromkeys(lost)}})
    if not is_running:
        # Without the PodGang's list of pods, only the watch can find the pod.
        for gang in sim.world.all(kinds.GANG) if labels.CLIQUE not in lost else ():
            sim.world.remove(kinds.GANG, name(gang))
        await sim.restart()
    await sim.settle()
    assert {uid(pod): pod["metadata"]["labels"] for pod in sim.world.all(kinds.POD)} == {
        uid(pod): pod["metadata"]["labels"] for pod in before
    }
