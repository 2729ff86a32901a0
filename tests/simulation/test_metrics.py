from prometheus_client import REGISTRY

from grove_api import kinds
from grove_api.configuration import parse_configuration
from grove_operator.controller.metrics import reporting
from harness.workloads import clique, group, pod_clique_set
from simulation import users
from simulation.run import Simulation

COUNTERS = {
    "ready": ("grove_gang_time_to_ready_seconds_count", {}),
    "scheduled": ("grove_gang_time_to_scheduled_seconds_count", {}),
    "terminated": ("grove_gang_terminations_total", {"level": "set"}),
    "finished": ("grove_rollouts_finished_total", {}),
}


def counters():
    return {key: REGISTRY.get_sample_value(*sample) for key, sample in COUNTERS.items()}


def gauge(name, state):
    return REGISTRY.get_sample_value(name, {"state": state})


async def test_metrics_follow_a_set_through_a_failure_and_an_update():
    sim, before = Simulation(1), counters()
    entries = clique("router"), clique("worker"), group("decode", "worker", replicas=2)
    manifest = pod_clique_set(*entries, name=users.SET_NAME, terminationDelay="5s")
    sim.world.create(kinds.SET, users.default_pod_clique_set(manifest))
    with reporting(sim.process.snapshot):
        await sim.settle()
        assert gauge("grove_gangs", "running") == 2
        for pod in sim.world.all(kinds.POD):
            sim.world.patch(
                kinds.POD, pod["metadata"]["name"], users.container_status(sim.world, pod, ready=False)
            )
        await sim.settle()
        users.set_images(sim, ["router"], "broken")
        await sim.settle()
        assert (gauge("grove_gangs", "starting"), gauge("grove_rollouts", "progressing")) == (1, 1)
        users.set_images(sim, ["router"], "mended")
        await sim.settle()
    grown = {key: value - before[key] for key, value in counters().items()}
    assert grown == {"ready": 2, "scheduled": 2, "terminated": 1, "finished": 1}
    assert gauge("grove_gangs", "running") == 0


async def test_the_cluster_domain_reaches_the_pods():
    sim = Simulation(1, parse_configuration({"clusterDomain": "gpu.example"}))
    sim.world.create(
        kinds.SET, users.default_pod_clique_set(pod_clique_set(clique("a"), name=users.SET_NAME))
    )
    await sim.settle()
    (pod,) = sim.world.all(kinds.POD)
    assert {"name": "GROVE_HEADLESS_SERVICE", "value": "model-0.sim.svc.gpu.example"} in pod["spec"][
        "containers"
    ][0]["env"]
