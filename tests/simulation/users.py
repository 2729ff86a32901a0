"""What people, autoscalers and accidents do to a set. Each takes the simulation and acts at once."""

import copy

from grove_api import kinds, labels
from grove_api.defaults import default_pod_clique_set
from simulation.kubelets import container_status, has_started, is_broken, is_on_dead_node
from simulation.world import active, name, owner, ready

SET_NAME = "model"


def random_set(random, termination_delay="4h"):
    def clique(clique_name):
        replicas = random.randint(1, 3)
        spec = {"roleName": clique_name, "replicas": replicas, "minAvailable": random.randint(1, replicas)}
        return {
            "name": clique_name,
            "spec": spec | {"podSpec": {"containers": [{"name": "main", "image": "v0"}]}},
        }

    standalones = [clique(key) for key in ("router", "cache")[: random.randint(0, 2)]]
    members = [clique(key) for key in ("leader", "worker")[: random.randint(0 if standalones else 1, 2)]]
    template = {"cliques": standalones + members}
    if members:
        replicas = random.randint(1, 3)
        group = {
            "name": "decode",
            "cliqueNames": [member["name"] for member in members],
            "replicas": replicas,
        }
        template["podCliqueScalingGroups"] = [group | {"minAvailable": random.randint(1, replicas)}]
    if standalones and random.random() < 0.3:
        standalones[0]["spec"]["autoScalingConfig"] = {"maxReplicas": 9}
    for paced in standalones + template.get("podCliqueScalingGroups", []):
        paces = {}, {}, {"maxUnavailable": 2}, {"maxSurge": 1}, {"maxSurge": 2, "maxUnavailable": 1}
        paced["rollingUpdate"] = random.choice(paces) | random.choice(({}, {}, {"minReadySeconds": 5}))
    template["cliqueStartupType"] = "CliqueStartupType" + random.choice(("AnyOrder", "AnyOrder", "InOrder"))
    template["terminationDelay"] = termination_delay
    spec = {"replicas": random.randint(1, 2), "template": template}
    return default_pod_clique_set({"metadata": {"name": SET_NAME}, "spec": spec})


def _some(sim, *resources, where=lambda item: True):
    found = [
        (r, item)
        for r in resources
        for item in sim.world.live(r)
        if owner(item) != "stranger" and where(item)
    ]
    return [sim.random.choice(found)] if found else []


def edit_spec(sim, change, set_name=SET_NAME):
    for _, stored in _some(sim, kinds.SET, where=lambda item: name(item) == set_name):
        spec = copy.deepcopy(stored["spec"])
        change(spec)
        sim.world.patch(kinds.SET, set_name, {"spec": spec})


def set_images(sim, cliques, image):
    def change(spec):
        for clique in spec["template"]["cliques"]:
            if clique["name"] in cliques:
                clique["spec"]["podSpec"]["containers"][0]["image"] = image

    edit_spec(sim, change)


def scale_up(sim):
    for resource, item in _some(
        sim, kinds.SET, kinds.GROUP, kinds.CLIQUE, where=lambda i: i["spec"]["replicas"] < 4
    ):
        sim.world.patch(resource, name(item), {"spec": {"replicas": item["spec"]["replicas"] + 1}})


def scale(sim):
    for resource, item in _some(sim, sim.random.choice((kinds.SET, kinds.GROUP, kinds.CLIQUE, kinds.CLIQUE))):
        sim.world.patch(resource, name(item), {"spec": {"replicas": sim.random.randint(0, 3)}})


def resize_template(sim):
    def change(spec):
        template = spec["template"]
        sized = [clique["spec"] for clique in template["cliques"]] + template.get(
            "podCliqueScalingGroups", []
        )
        chosen = sim.random.choice(sized)
        chosen["replicas"] = chosen["minAvailable"] + sim.random.randint(0, 1)

    edit_spec(sim, change)


def edit_image(sim):
    """A few images only, so that some edits are reverts."""

    def change(spec):
        for clique in sim.random.choices(spec["template"]["cliques"], k=sim.random.randint(1, 2)):
            clique["spec"]["podSpec"]["containers"][0]["image"] = sim.random.choice(
                ("v0", "v1", "v2", "broken")
            )

    edit_spec(sim, change)


def change_strategy(sim):
    strategy = sim.random.choice(
        (("OnDelete", False), ("RollingRecreate", True), *[("RollingRecreate", False)] * 3)
    )
    edit_spec(
        sim, lambda spec: spec.update(updateStrategy=dict(zip(("type", "paused"), strategy, strict=True)))
    )


def delete_pod(sim):
    for resource, pod in _some(sim, kinds.POD):
        (sim.world.delete if sim.random.random() < 0.7 else sim.world.remove)(resource, name(pod))


def evict_pod(sim):
    for resource, pod in _some(sim, kinds.POD, where=lambda pod: "nodeName" in pod["spec"]):
        sim.world.patch(
            resource, name(pod), {"status": {"phase": "Failed", "reason": "Evicted", "conditions": []}}
        )


def _is_running(world, pod):
    return active(pod) and has_started(pod) and not is_on_dead_node(world, pod)


def crash_pod(sim):
    for resource, pod in _some(sim, kinds.POD, where=lambda pod: _is_running(sim.world, pod)):
        sim.world.patch(resource, name(pod), container_status(sim.world, pod, ready=False, exit_code=1))


def recover_pods(sim):
    for pod in sim.world.live(kinds.POD):
        if _is_running(sim.world, pod) and not ready(pod) and not is_broken(pod):
            sim.world.patch(kinds.POD, name(pod), container_status(sim.world, pod, ready=True, exit_code=1))


def delete_support(sim):
    """Nothing whose loss takes a pod with it."""
    for resource, item in _some(sim, *kinds.OF_A_SET, kinds.SERVICE, kinds.HPA, kinds.GANG):
        sim.world.delete(resource, name(item))


def delete_child(sim):
    for resource, item in _some(sim, kinds.CLIQUE, kinds.GROUP):
        sim.world.delete(resource, name(item))


def tamper_with_labels(sim):
    for resource, item in _some(
        sim, kinds.SERVICE, kinds.SERVICE_ACCOUNT, kinds.CLIQUE, kinds.GROUP, kinds.GANG
    ):
        key = sim.random.choice((labels.MANAGED_BY, labels.PART_OF, labels.COMPONENT))
        sim.world.patch(resource, name(item), {"metadata": {"labels": {key: None}}})


def recreate_set(sim):
    if SET_NAME not in sim.world.objects[kinds.SET]:
        sim.world.create(kinds.SET, random_set(sim.random))
    elif sim.random.random() < 0.3:
        sim.world.delete(kinds.SET, SET_NAME)


def toggle_quota(sim):
    sim.world.refuses_pods = not sim.world.refuses_pods


def toggle_room(sim):
    sim.unschedulable ^= {sim.random.choice(("router", "leader"))}


def plant_strangers(sim):
    """Objects that look like the set's in everything but their owner."""
    theirs = {
        "ownerReferences": [
            {"kind": "PodClique", "name": "model-0-router", "uid": "stranger", "controller": True}
        ]
    }
    theirs["labels"] = labels.common(SET_NAME) | {
        labels.CLIQUE: "model-9-router",
        labels.SET_REPLICA_INDEX: "9",
    }
    spec = {"hostname": "model-0-router-0", "containers": []}
    sim.world.create(kinds.POD, {"metadata": theirs | {"name": "model-0-router-other"}, "spec": spec})
    for resource in (kinds.SERVICE, kinds.GANG, kinds.HPA):
        sim.world.create(resource, {"metadata": theirs | {"name": "model-9"}, "spec": {}})


def calm_down(sim):
    sim.world.refuses_pods = False
    sim.unschedulable.clear()

    def mend(spec):
        if "updateStrategy" in spec:
            kept = spec["updateStrategy"]["type"].replace("OnDelete", "RollingRecreate")
            spec["updateStrategy"] = {"type": kept, "paused": False}
        for clique in spec["template"]["cliques"]:
            container = clique["spec"]["podSpec"]["containers"][0]
            container["image"] = container["image"].replace("broken", "mended")

    edit_spec(sim, mend)
    recover_pods(sim)


def set_readiness(sim, pods, *, ready):
    """A readiness probe fails or passes again. The containers keep running."""
    for pod in pods:
        if name(pod) in sim.world.objects[kinds.POD]:
            pod = sim.world.get(kinds.POD, name(pod))
            sim.world.patch(kinds.POD, name(pod), container_status(sim.world, pod, ready=ready))


def fail_probe(sim):
    """`recover_pods` ends it."""
    set_readiness(sim, [pod for _, pod in _some(sim, kinds.POD, where=ready)], ready=False)
