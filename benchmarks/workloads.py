"""The four shapes of workload."""

from typing import Any

Json = dict[str, Any]

SHAPES = {
    "wide": "one set, with a replica for every 2 pods",
    "deep": "one group, with a leader and 3 workers in each replica",
    "many": "sets of 10 pods",
    "flat": "one clique",
}
ENGINE: Json = {
    "name": "engine",
    "image": "engine:1",
    "args": [f"--flag-{index}=on" for index in range(10)],
    "env": [{"name": f"VARIABLE_{index}", "value": str(index)} for index in range(20)],
    "resources": {"requests": {"cpu": "10m", "memory": "1Mi"}},
}


def pod_clique_set(
    name: str, replicas: int = 1, models: int = 0, container: Json = ENGINE, **standalones: int
) -> Json:
    sizes = standalones | ({"leader": 1, "worker": 3} if models else {})
    specs = (
        {"roleName": key, "replicas": size, "podSpec": {"containers": [container]}}
        for key, size in sizes.items()
    )
    template: Json = {"cliques": [{"name": spec["roleName"], "spec": spec} for spec in specs]}
    if models:
        template["podCliqueScalingGroups"] = [
            {"name": "model", "cliqueNames": ["leader", "worker"], "replicas": models}
        ]
    head = {"apiVersion": "grove.io/v1alpha1", "kind": "PodCliqueSet", "metadata": {"name": name}}
    return head | {"spec": {"replicas": replicas, "template": template}}


def sets_of(shape: str, pods: int) -> list[Json]:
    if shape == "many":
        return [pod_clique_set(f"set-{index}", models=2, router=2) for index in range(pods // 10)]
    if shape == "deep":
        return [pod_clique_set(shape, models=pods // 4)]
    return [
        pod_clique_set(shape, pods // 2, engine=2) if shape == "wide" else pod_clique_set(shape, engine=pods)
    ]
