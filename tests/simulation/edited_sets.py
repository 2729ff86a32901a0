"""Sets that a case replaces by another manifest, as `kubectl apply` would."""

import copy

from grove_api import kinds
from grove_api.defaults import default_pod_clique_set
from harness.workloads import pod_clique_set
from simulation import edits
from simulation.invariants import Audits
from simulation.run import Simulation
from simulation.users import SET_NAME
from simulation.world import active, uid


def submit(sim, *entries, strategy=None, **options):
    """Creates or replaces the set. The arguments are those of `pod_clique_set`."""
    manifest = copy.deepcopy(pod_clique_set(*entries, name=SET_NAME, **options))
    manifest["spec"]["updateStrategy"] = {"type": "RollingRecreate"} | (strategy or {})
    stored = sim.world.objects[kinds.SET].get(SET_NAME)
    manifest = default_pod_clique_set(manifest, stored=stored)
    if stored:
        edits.store(sim, manifest)
    else:
        sim.world.create(kinds.SET, manifest)


async def applied(sim, *entries, **options):
    """Submits the set, to a new simulation if `sim` is None, and returns the simulation once it is at rest."""
    if sim is None:
        Audits(sim := Simulation(0))
        sim.world.exit_seconds = 5
    submit(sim, *entries, **options)
    await sim.settle()
    return sim


def pods(sim, prefix=""):
    """Returns the active pods by their hostnames, less the set's name."""
    found = {
        pod["spec"]["hostname"].removeprefix("model-"): pod for pod in sim.world.all(kinds.POD) if active(pod)
    }
    return {host: pod for host, pod in found.items() if host.startswith(prefix)}


def pod_uids(sim, prefix=""):
    return {host: uid(pod) for host, pod in pods(sim, prefix).items()}


def set_condition(sim, kind="UpdateInProgress"):
    return next(
        each for each in sim.world.get(kinds.SET, SET_NAME)["status"]["conditions"] if each["type"] == kind
    )
