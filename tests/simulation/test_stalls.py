from grove_api import kinds
from harness.workloads import clique, condition, pod_clique_set
from simulation import users
from simulation.run import Simulation


async def test_a_correction_is_never_reported_as_stalled():
    sim = Simulation(1)
    entry = clique("a") | {"rollingUpdate": {"progressDeadline": "10s"}}
    sim.world.create(kinds.SET, users.default_pod_clique_set(pod_clique_set(entry, name=users.SET_NAME)))
    stalled = set()

    def note(resource, old, new):
        found = condition(new, "UpdateInProgress") if resource is kinds.SET else {}
        if found.get("reason") == "ProgressDeadlineExceeded":
            stalled.add(found["observedGeneration"])

    sim.world.observers.append(note)
    await sim.settle()
    for image in ("broken", "mended"):
        users.set_images(sim, ["a"], image)
        await sim.settle()
    assert stalled == {2}
