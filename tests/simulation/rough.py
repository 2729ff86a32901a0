"""A random set in a cluster where everything goes wrong, while its users update, scale and drain it."""

from contextlib import suppress

from grove_api import kinds, labels
from grove_api.configuration import Limits
from grove_api.rollout.undo import partitioned
from grove_operator.runtime.errors import NotFound
from simulation import coherence, evictions, kubelets, nodes, users
from simulation.gang_sets import CONFIG
from simulation.invariants import Audits, check_converged, check_silent
from simulation.process import WITHOUT_GANGS
from simulation.quotas import set_quota
from simulation.run import Simulation
from simulation.world import active, label, name, ready

TURNS, NODES = 14, 8


def random_set(random):
    delay = random.choice(("4h", "20s", "90s"))
    manifest = random.choice((users.random_set, _small_coherent_set))(random, delay)
    spec, template = manifest["spec"], manifest["spec"]["template"]
    strategy = spec.setdefault("updateStrategy", {"type": "RollingRecreate"})["type"]
    tolerations = kubelets.TOLERATES_EVERYTHING if random.random() < 0.25 else {}
    for clique in template["cliques"]:
        clique["spec"]["podSpec"] |= tolerations
        clique["spec"]["podSpec"]["containers"][0]["resources"] = nodes.ONE_GPU
    for entry in _components(spec):
        if random.random() < 0.6:
            least = entry.get("spec", entry)["minAvailable"] if strategy == "Coherent" else 1
            entry["disruptionBudget"] = {"maxUnavailable": random.choice((0, least, least, least + 1))}
        if random.random() < 0.2:
            entry["rollingUpdate"]["progressDeadline"] = "60s"
        if "cliqueNames" in entry and random.random() < 0.4:
            entry["recovery"] = {"policy": "RecreateReplica"}
    return manifest


def _small_coherent_set(random, delay):
    """The largest of these sets would take most of the time, and show nothing that the others do not."""
    while pods_in(manifest := coherence.random_set(random, delay)) > 16:
        pass
    return manifest


def pods_in(manifest):
    template = manifest["spec"]["template"]
    copies = {
        key: g["replicas"] for g in template.get("podCliqueScalingGroups", ()) for key in g["cliqueNames"]
    }
    sizes = (each["spec"]["replicas"] * copies.get(each["name"], 1) for each in template["cliques"])
    return manifest["spec"]["replicas"] * sum(sizes)


def _components(spec):
    entries = spec["template"]["cliques"] + spec["template"].get("podCliqueScalingGroups", [])
    return [entry for entry in entries if "rollingUpdate" in entry]


def _some_ready_pods(sim):
    pods = list(filter(ready, sim.world.all(kinds.POD)))
    return sim.random.sample(pods, min(len(pods), sim.random.choice((1, 2, len(pods)))))


# What users do.


def update(sim):
    roles = [each["name"] for each in sim.world.get(kinds.SET, users.SET_NAME)["spec"]["template"]["cliques"]]
    changed = sim.random.sample(roles, sim.random.randint(1, len(roles)))
    users.set_images(sim, changed, sim.random.choice(("v0", "v1", "v2", "broken", "broken")))


def toggle_pause(sim):
    def change(spec):
        spec["updateStrategy"]["paused"] = not spec["updateStrategy"].get("paused")

    users.edit_spec(sim, change)


def switch_strategy(sim):
    """Admission refuses Coherent for a set with surge, or with a disruption budget below a minimum."""

    def change(spec):
        may_be_coherent = not any(
            entry["rollingUpdate"].get("maxSurge")
            or 0
            < entry.get("disruptionBudget", {}).get("maxUnavailable", 0)
            < entry.get("spec", entry)["minAvailable"]
            for entry in _components(spec)
        )
        choices = ("RollingRecreate", "OnDelete", "Coherent" if may_be_coherent else "RollingRecreate")
        is_bound = spec["updateStrategy"].get("updateScope") or partitioned(spec)
        spec["updateStrategy"]["type"] = (
            spec["updateStrategy"]["type"] if is_bound else sim.random.choice(choices)
        )

    users.edit_spec(sim, change)


def lower_update_budget(sim):
    users.edit_spec(
        sim, lambda spec: sim.random.choice(_components(spec))["rollingUpdate"].update(maxUnavailable=1)
    )


def drain(sim):
    for pod in _some_ready_pods(sim):
        with suppress(NotFound):
            evictions.evict(sim.world, pod)


def fail_an_eviction(sim):
    """Its booking then holds the budget until it lapses."""
    sim.world.fails_next_eviction = True
    if sim.random.random() < 0.5:
        drain(sim)


def change_quota(sim):
    limit = sum(map(active, sim.world.all(kinds.POD))) + sim.random.choice((-2, 0, 0, 1, 3))
    set_quota(sim.world, **sim.random.choice(({}, {"pods": max(0, limit)}, {"gpus": max(0, limit)})))


async def change_limits(sim):
    lowered = Limits.model_validate(
        {sim.random.choice(("podsPerSet", "podsPerGang")): sim.random.randint(1, 8)}
    )
    sim.config = sim.config.model_copy(update={"limits": Limits() if sim.has_lowered_limits else lowered})
    await sim.restart()


# What goes wrong.


def blip(sim):
    kubelets.blip(sim.world, _some_ready_pods(sim), sim.random.choice((2, 2, 10, 45)))


def crash_with_exit_code_0(sim):
    for pod in _some_ready_pods(sim)[:1]:
        sim.world.patch(
            kinds.POD, name(pod), kubelets.container_status(sim.world, pod, ready=False, exit_code=0)
        )


def fail_node(sim):
    for pod in _some_ready_pods(sim)[:2]:
        kubelets.fail_node(sim.world, pod["spec"]["nodeName"])


def revive_nodes(sim):
    for node in list(sim.world.dead_nodes):
        kubelets.revive_node(sim.world, node)


def reject_pods(sim):
    """For a while the kubelets reject the pods of one clique, which has just lost one."""
    for pod in _some_ready_pods(sim)[:1]:
        clique, end = label(pod, labels.CLIQUE), sim.world.now + sim.random.choice((5, 30, 100))
        sim.world.rejects = lambda new, clique=clique, end=end: (
            label(new, labels.CLIQUE) == clique and sim.world.now < end
        )
        sim.world.delete(kinds.POD, name(pod))


async def stop_operator(sim):
    await sim.be_down(sim.random.choice((1, 130, 130)))


EVENTS = (
    *[update] * 5,
    *[blip, drain] * 3,
    *[toggle_pause, users.scale, users.delete_pod, fail_node, change_quota, stop_operator] * 2,
    switch_strategy,
    lower_update_budget,
    fail_an_eviction,
    change_limits,
    crash_with_exit_code_0,
    revive_nodes,
    reject_pods,
    users.scale_up,
    users.resize_template,
    users.delete_child,
    users.crash_pod,
    users.evict_pod,
    users.recover_pods,
)


async def simulate(seed):
    config = CONFIG if seed % 4 == 0 else WITHOUT_GANGS
    sim = Simulation(seed, config)
    world, random = sim.world, sim.random
    audits = Audits(sim)
    for index in range(NODES if config is CONFIG else 0):
        nodes.add_node(world, f"node-{index}", f"rack-{index // 2}", gpus=random.randint(3, 6))
    world.exit_seconds = random.choice((0, 5, 25))
    world.create(kinds.SET, random_set(random))
    await sim.settle()
    for event in (update, *random.choices(EVENTS, k=TURNS)):
        sim.note(event.__name__)
        if waiting := event(sim):
            await waiting
        await sim.stumble(random.choice((0, 20, 60, 200)))
        if random.random() < 0.4:
            await sim.wait(random.choice((3, 30, 130, 320)))
    await end_faults(sim, config)
    check_converged(world)
    await check_silent(sim)
    return audits


async def end_faults(sim, config, *, keeps_dead_nodes=True):
    world = sim.world
    sim.note("the faults end")
    world.rejects, world.fails_next_eviction = lambda _: False, False
    set_quota(world)
    for node in world.all(kinds.NODE):
        world.patch(kinds.NODE, name(node), {"status": {"allocatable": {nodes.GPU: "200"}}})
    users.calm_down(sim)
    if sim.has_lowered_limits:
        sim.config = config
        await sim.restart()
    # A dead node may never return. Only pods that tolerate everything then have to wait, for gang termination.
    if (
        keeps_dead_nodes
        and 0 < len(world.dead_nodes) < NODES
        and not any("tolerations" in pod["spec"] for pod in world.all(kinds.POD))
    ):
        await sim.settle(horizon=3000)
        for clique in world.all(kinds.CLIQUE):
            serving = sum(map(ready, world.children(kinds.POD, clique)))
            assert serving == clique["spec"]["replicas"], f"{name(clique)} waits for a dead node"
    sim.note("the dead nodes return")
    revive_nodes(sim)
    users.recover_pods(sim)
    await sim.settle(horizon=3000)
