"""The sets that share the cluster, with their namespaces, quotas and priorities. The seed chooses their policies."""

from grovectl.sandbox.exits import EXIT_DELAY
from harness.workloads import clique, group, pod_clique_set
from soak.judge.objects import GPU

NODES = 12
GPUS_PER_NODE = 8
PRIORITIES = {"low": 100, "medium": 200, "high": 300}
QUOTAS = {"team-a": 34, "team-b": 44, "team-c": 22}
"""In GPUs. Each leaves its sets room for some surge or growth, but not for all that they may ask."""
STRATEGIES = ("RollingRecreate", "Coherent", "OnDelete")
METRIC = "requests_waiting"


def image(tag):
    """The sandbox's kubelets leave a pod of this image unready, and `engines.py` then decides when it has loaded."""
    return f"never-ready/engine:{tag}"


def engine(random, name, replicas, gpus, priority, **spec):
    """Returns a clique whose pods take some seconds to end."""
    container = {"image": image(0)} | ({"resources": {"limits": {GPU: str(gpus)}}} if gpus else {})
    annotations = {EXIT_DELAY: f"{random.randint(2, 6)}s"}
    pod = {"priorityClassName": priority}
    return clique(name, replicas, container=container, pod=pod, annotations=annotations, **spec)


def model(random, name, replicas, gpus, priority, *, workers=1, least_workers=None, **fields):
    """Returns a group of a leader and its workers, after its two cliques."""
    leader = engine(random, f"{name}-leader", 1, gpus, priority)
    worker = engine(random, f"{name}-worker", workers, gpus, priority, minAvailable=least_workers or workers)
    entry = group(name, leader["name"], worker["name"], replicas=replicas, **{"minAvailable": 1} | fields)
    if random.random() < 0.5:
        entry["recovery"] = {"policy": "RecreateReplica"}
    return leader, worker, entry


def roles_of(pcs):
    """Returns each group and standalone clique of the template, with the cliques that it consists of."""
    template = pcs["spec"]["template"]
    cliques = {each["name"]: each for each in template["cliques"]}
    groups = template.get("podCliqueScalingGroups", ())
    roles = [(each, [cliques.pop(name) for name in each["cliqueNames"]]) for each in groups]
    return roles + [(each, [each]) for each in cliques.values()]


def counts_of(role):
    """Returns the part of a group or a clique that has `replicas` and `minAvailable`."""
    return role.get("spec", role)


def choose_strategy(random, pcs, strategy):
    """Gives the set this strategy, and each role a pace that is valid under it."""
    pcs["spec"]["updateStrategy"] = {"type": strategy}
    for role, _ in roles_of(pcs):
        least = counts_of(role)["minAvailable"]
        paces = [{"maxUnavailable": least}, {"maxUnavailable": least + 1}]
        if strategy == "RollingRecreate" and least == 1:
            paces += [{"maxSurge": 1, "maxUnavailable": 0}, {"maxSurge": 1, "maxUnavailable": 1}]
        role["rollingUpdate"] = random.choice(paces)
        if strategy == "OnDelete":
            del role["rollingUpdate"]


def _autoscaler(least, most):
    metric = {"metric": {"name": METRIC}, "target": {"type": "AverageValue", "averageValue": "1"}}
    behavior = {"scaleDown": {"stabilizationWindowSeconds": 4}}
    return {
        "minReplicas": least,
        "maxReplicas": most,
        "metrics": [{"type": "Pods", "pods": metric}],
        "behavior": behavior,
    }


def sets(random):
    """Returns the manifests, which together ask for 73 of the 96 GPUs."""
    a, b, c, d, e, f = random.sample([*PRIORITIES] * 2, 6)
    in_order = {"cliqueStartupType": "CliqueStartupTypeInOrder"}
    entries = {
        "team-a/chat": [
            engine(random, "front", 2, 0, a, minAvailable=1),
            *model(random, "prefill", 2, 2, a),
            *model(random, "decode", 3, 2, a, scaleConfig=_autoscaler(2, 5)),
        ],
        "team-a/embed": [
            engine(random, "server", 4, 1, b, minAvailable=1, autoScalingConfig=_autoscaler(2, 7))
        ],
        "team-b/large": [
            *model(random, "model", 2, 4, c, workers=2),
            engine(random, "router", 1, 0, c, minAvailable=1),
        ],
        "team-b/ranks": [
            engine(random, "router", 1, 0, d, minAvailable=1),
            engine(random, "rank", 2, 2, d, minAvailable=2),
        ],
        "team-c/code": model(random, "model", 3, 1, e, workers=2, least_workers=1),
        "team-c/vision": model(random, "model", 2, 1, f, minAvailable=2),
    }
    found = []
    for (key, own), priority in zip(entries.items(), (a, b, c, d, e, f), strict=True):
        namespace, _, name = key.partition("/")
        pcs = pod_clique_set(
            *own,
            name=name,
            replicas=2 if name in ("ranks", "vision") else 1,
            metadata={"namespace": namespace},
            priorityClassName=priority,
            terminationDelay=f"{random.choice((15, 25))}s",
            **in_order if name == "large" else {},
        )
        choose_strategy(random, pcs, random.choice(STRATEGIES[:2]))
        for role, _ in roles_of(pcs):
            if random.random() < 0.6:
                role["disruptionBudget"] = {"maxUnavailable": counts_of(role)["minAvailable"]}
        found.append(pcs)
    return found
