"""Events in which users edit and scale their sets. Each takes the day and a source of randomness of its own."""

from contextlib import suppress

from grove_api import GroveClient, GroveError
from soak import tenants
from soak.judge.objects import BROKEN, GPU, label, strategy_of
from soak.tenants import counts_of, roles_of

_ADDED = "added"


def _one_set(day, random):
    return random.choice(sorted(day.manifests))


def _container(clique):
    return clique["spec"]["podSpec"]["containers"][0]


def _new_images(day, random, pcs, prefix=""):
    roles = roles_of(pcs)
    for _, cliques in random.sample(roles, random.randint(1, len(roles))):
        for clique in random.sample(cliques, random.randint(1, len(cliques))):
            _container(clique)["image"] = tenants.image(f"{prefix}{next(day.numbers)}")


def _mend_images(day, pcs):
    for container in map(_container, pcs["spec"]["template"]["cliques"]):
        if any(word in container["image"] for word in BROKEN):
            container["image"] = tenants.image(next(day.numbers))


def _remove_partitions(pcs):
    for pace in (
        pcs["spec"]["updateStrategy"],
        *(role.get("rollingUpdate", {}) for role, _ in roles_of(pcs)),
    ):
        pace.pop("partition", None)


def _undo(day, key):
    """Does what `grove rollout undo` does. It may be refused, as when there is no earlier revision."""
    namespace, name = key.split("/")
    with GroveClient(day.cluster.kubeconfig) as client, suppress(GroveError):
        client.pod_clique_sets.undo(name, namespace=namespace)


def _update_under(strategy, day, random):
    def change(pcs):
        tenants.choose_strategy(random, pcs, strategy)
        _new_images(day, random, pcs)

    day.edit(key := _one_set(day, random), change)
    return key


def update(day, random):
    day.edit(_one_set(day, random), lambda pcs: _new_images(day, random, pcs))


def rolling_update(day, random):
    _update_under("RollingRecreate", day, random)


def coherent_update(day, random):
    _update_under("Coherent", day, random)


def update_on_delete(day, random):
    """The user deletes a few pods, and then lets Grove do the rest."""
    key = _update_under("OnDelete", day, random)
    for _ in range(2):
        day.wait(random.uniform(3, 8))
        own = [
            pod for pod in day.running_pods() if key.endswith("/" + label(pod, "app.kubernetes.io/part-of"))
        ]
        for pod in random.sample(own, min(1, len(own))):
            day.delete_pod(pod)
    day.edit(key, lambda pcs: tenants.choose_strategy(random, pcs, random.choice(tenants.STRATEGIES[:2])))


def broken_image(day, random):
    key = _one_set(day, random)
    day.edit(key, lambda pcs: _new_images(day, random, pcs, f"{random.choice(BROKEN)}-"))
    day.wait(random.uniform(15, 45))
    if random.random() < 0.5:
        _undo(day, key)
    day.edit(key, lambda pcs: _mend_images(day, pcs))


def canary(day, random):
    def begin(pcs):
        if strategy_of(pcs) == "OnDelete":
            return
        if pcs["spec"]["replicas"] > 1 and random.random() < 0.5:
            pcs["spec"]["updateStrategy"]["partition"] = pcs["spec"]["replicas"] - 1
        else:
            for role, _ in roles_of(pcs):
                counts = counts_of(role)
                role.setdefault("rollingUpdate", {})["partition"] = (
                    counts["replicas"] - counts["minAvailable"]
                )
        _new_images(day, random, pcs)

    day.edit(key := _one_set(day, random), begin)
    day.wait(random.uniform(20, 45))
    if random.random() < 0.5:
        _undo(day, key)
    day.edit(key, _remove_partitions)


def pause(day, random):
    key = _update_under(random.choice(tenants.STRATEGIES[:2]), day, random)
    day.wait(random.uniform(0, 8))
    day.edit(key, lambda pcs: pcs["spec"]["updateStrategy"].update(paused=True))
    day.wait(random.uniform(10, 30))
    day.edit(key, lambda pcs: pcs["spec"]["updateStrategy"].pop("paused", None))


def undo(day, random):
    day.edit(key := _one_set(day, random), lambda pcs: _new_images(day, random, pcs))
    day.wait(random.uniform(1, 15))
    _undo(day, key)


def resize(day, random):
    """Changes a role's `replicas` in the template."""

    def change(pcs):
        counts = counts_of(random.choice(roles_of(pcs))[0])
        scaler = counts.get("scaleConfig") or counts.get("autoScalingConfig") or {}
        counts["replicas"] = scaler.get("minReplicas", counts["minAvailable"]) + random.randint(0, 2)

    day.edit(_one_set(day, random), change)


def reshape(day, random):
    """Gives a model another number of workers, or its pods another number of GPUs."""

    def change(pcs):
        cliques = random.choice(roles_of(pcs))[1]
        if len(cliques) > 1 and random.random() < 0.6:
            counts = cliques[1]["spec"]
            counts["replicas"] = counts["minAvailable"] = 3 - counts["replicas"]
        elif limits := _container(cliques[-1]).get("resources", {}).get("limits"):
            limits[GPU] = "1" if limits[GPU] == "2" else "2"

    day.edit(_one_set(day, random), change)


def added_role(day, random):
    """Adds a clique, or a group whose leader has Grove's readiness gate, and later removes it."""
    name = f"{_ADDED}{next(day.numbers)}"

    def add(pcs):
        template = pcs["spec"]["template"]
        priority = template["priorityClassName"]
        if random.random() < 0.5:
            template["cliques"].append(tenants.engine(random, name, 2, 1, priority, minAvailable=1))
            return
        leader, worker, group = tenants.model(random, name, random.randint(1, 2), 1, priority)
        if "InOrder" not in template.get("cliqueStartupType", ""):
            leader["spec"]["podSpec"]["readinessGates"] = [{"conditionType": "grove.io/replica-ready"}]
        template["cliques"] += leader, worker
        template.setdefault("podCliqueScalingGroups", []).append(group)

    def remove(pcs):
        template = pcs["spec"]["template"]
        for field in template.keys() & {"cliques", "podCliqueScalingGroups"}:
            template[field] = [each for each in template[field] if each["name"].partition("-")[0] != name]

    day.edit(key := _one_set(day, random), add)
    day.wait(random.uniform(20, 60))
    day.edit(key, remove)


def _one_target(day, random):
    """Returns the key, plural and minimum of a set or a role, and the size that the template gave it."""
    key = _one_set(day, random)
    pcs = day.manifests[key]
    if pcs["spec"]["replicas"] > 1 and random.random() < 0.6:
        return key, "podcliquesets", 1, pcs["spec"]["replicas"]
    role, cliques = random.choice(roles_of(pcs))
    plural = "podcliques" if role is cliques[0] else "podcliquescalinggroups"
    return f"{key}-0-{role['name']}", plural, counts_of(role)["minAvailable"], counts_of(role)["replicas"]


def _scale(day, key, plural, replicas):
    day.recorder.note("scaled", role=key, replicas=replicas)
    day.request(
        "PATCH", f"{day.path(key, plural)}/scale", {"spec": {"replicas": replicas}}, allowed=(404, 409)
    )


def scale(day, random):
    key, plural, least, usual = _one_target(day, random)
    _scale(day, key, plural, random.randint(least, usual + 1))


def scale_to_zero(day, random):
    key, plural, _, usual = _one_target(day, random)
    _scale(day, key, plural, 0)
    day.wait(random.choice((0.2, 4, 15)))
    _scale(day, key, plural, usual)


def traffic(day, random):
    for name, load in day.traffic.items():
        day.traffic[name] = random.randint(1, 2) if load > 3 else random.randint(4, 7)


def mend(day):
    """Takes back what an undo may have brought back after the event that caused it had ended."""

    def change(pcs):
        _mend_images(day, pcs)
        _remove_partitions(pcs)
        pcs["spec"]["updateStrategy"].pop("paused", None)

    for key in day.manifests:
        day.edit(key, change)


EVENTS = (
    *(update, rolling_update, coherent_update, update_on_delete, broken_image, canary, pause, undo),
    *(resize, reshape, added_role, scale, scale_to_zero, traffic),
)
