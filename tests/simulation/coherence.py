"""Sets under the Coherent strategy, and a check of each step against the true state of the world."""

from collections import Counter

from grove_api import kinds, labels
from grove_api.defaults import default_pod_clique_set
from simulation.invariants import gang_of
from simulation.users import SET_NAME
from simulation.world import label, name, ready, terminating


def random_set(random, termination_delay="4h", container=None):
    def clique(key, most):
        replicas = random.randint(1, most)
        spec = {"roleName": key, "replicas": replicas, "minAvailable": random.randint(1, min(2, replicas))}
        containers = [{"name": "main", "image": "v0", **(container or {})}]
        return {"name": key, "spec": spec | {"podSpec": {"containers": containers}}}

    def group(key, *members):
        replicas = random.randint(1, 5)
        minimum = random.randint(1, min(2, replicas))
        return {"name": key, "cliqueNames": list(members), "replicas": replicas, "minAvailable": minimum}

    standalones = [clique(key, 5) for key in ("router", "cache")[: random.choice((0, 1, 1, 2))]]
    groups = [group("prefill", "pre"), group("decode", "leader", "worker")]
    groups = groups[: random.choice((0, 1, 2, 2) if standalones else (1, 2))]
    for paced in standalones + groups:
        pace = random.choice(({}, {}, {"maxUnavailable": 2}, {"maxUnavailable": 3}))
        paced["rollingUpdate"] = pace | random.choice(({}, {}, {}, {"minReadySeconds": 5}))
    cliques = standalones + [clique(key, 2) for each in groups for key in each["cliqueNames"]]
    random.shuffle(cliques)
    template = {
        "cliques": cliques,
        "podCliqueScalingGroups": groups,
        "cliqueStartupType": "CliqueStartupType" + random.choice(("AnyOrder", "InOrder")),
        "terminationDelay": termination_delay,
    }
    spec = {
        "replicas": random.choice((1, 1, 2)),
        "updateStrategy": {"type": "Coherent"},
        "template": template,
    }
    return default_pod_clique_set({"metadata": {"name": SET_NAME}, "spec": spec})


def components(world):
    """The template's standalone cliques and groups, by name."""
    template = world.get(kinds.SET, SET_NAME)["spec"]["template"]
    groups = {group["name"]: group for group in template["podCliqueScalingGroups"]}
    members = {key for group in groups.values() for key in group["cliqueNames"]}
    return {c["name"]: c | c["spec"] for c in template["cliques"] if c["name"] not in members} | groups


def budget_of(component):
    return max(component["rollingUpdate"].get("maxUnavailable", 1), component["minAvailable"])


def size_of(world, replica, component):
    kind = kinds.GROUP if "cliqueNames" in component else kinds.CLIQUE
    live = world.objects[kind].get(f"{replica}-{component['name']}")
    return live["spec"]["replicas"] if live else 0


def slots_of(entry, key):
    return entry.get("podCliques", {}).get(key, 0) + len(entry.get("pcsgReplicaIndices", {}).get(key, ()))


def available(world, replica, component, entries=None, is_ready=ready):
    """Pods or group replicas. With `entries`, only those that these leave in their gang."""
    key = component["name"]

    def serving(clique):
        live = world.objects[kinds.CLIQUE].get(clique)
        return (
            list(filter(is_ready, world.children(kinds.POD, live))) if live and not terminating(live) else []
        )

    if "cliqueNames" not in component:
        by_gang = Counter(label(pod, labels.POD_GANG) for pod in serving(f"{replica}-{key}"))
        if entries is None:
            return by_gang.total()
        return sum(
            min(by_gang[gang_of(replica, e)], slots_of(e, key)) for e in entries if e["role"] == "Anchor"
        )
    listed = {i: e for e in entries or () for i in e.get("pcsgReplicaIndices", {}).get(key, ())}

    def holds(clique, index):
        live = world.objects[kinds.CLIQUE].get(clique)
        stays = live and (
            index not in listed
            or label(live, labels.POD_GANG) == gang_of(replica, listed[index], component, index)
        )
        return stays and len(serving(clique)) >= min(live["spec"]["replicas"], live["spec"]["minAvailable"])

    return sum(
        all(holds(f"{replica}-{key}-{index}-{member}", index) for member in component["cliqueNames"])
        for index in _indices(world, f"{replica}-{key}")
    )


def _indices(world, group):
    """Returns the replicas that a group has, without its spares."""
    live = world.objects[kinds.GROUP].get(group)
    members = world.children(kinds.CLIQUE, live) if live else ()
    spares = live.get("status", {}).get("spareReplicaIndices", ()) if live else ()
    return {int(label(member, labels.GROUP_REPLICA_INDEX)) for member in members}.difference(spares)


class StepAuditor:
    """It holds only if the operator is told at once of what others take away; the rest may be stale."""

    def __init__(self, sim):
        self.sim, self.world = sim, sim.world
        self.steps = 0
        self.world.eavesdroppers.append(self._heard)

    def _heard(self, verb, resource, *arguments):
        if resource is not kinds.GANG_MAP or verb == "delete":
            return
        replica = name(arguments[0]) if verb == "create" else arguments[0]
        entries = arguments[-1].get("spec", {}).get("entries")
        stored = self.world.objects[kinds.GANG_MAP].get(replica)
        before = stored["spec"]["entries"] if stored else None
        for key, component in components(self.world).items() if entries else ():
            seen = [
                available(self.world, replica, component, each, self._seems_ready)
                for each in (before, entries)
            ]
            size = size_of(self.world, replica, component)
            if seen[1] < min(seen[0], size) and sum(slots_of(entry, key) for entry in entries) == size:
                left = available(self.world, replica, component, entries) + self._spares(replica, component)
                assert left >= size - budget_of(component), f"{replica}-{key} loses too many: {entries}"
                self.steps += 1

    def _seems_ready(self, pod):
        cached = self.sim.process.snapshot.cache.pods.get("sim", name(pod))
        return ready(pod) and cached is not None and cached.ready

    def _spares(self, replica, component):
        group = self.world.objects[kinds.GROUP].get(f"{replica}-{component['name']}", {})
        return len(group.get("status", {}).get("spareReplicaIndices", ()))
