"""A group of leader-and-worker replicas, and the evictions that try its budget."""

from collections import Counter
from typing import Any

from harness.cluster import Refused
from harness.waiting import eventually
from harness.workloads import Json, Moment, Workloads, clique, group, name_of

BUDGET_OF_ONE = {"disruptionBudget": {"maxUnavailable": 1}}
RECREATE = {"policy": "RecreateReplica"}
EVICTED, FORBIDDEN, REFUSED = 201, 403, 429


def pairs(replicas: int, container: Json | None = None, **fields: Any) -> tuple[Json, ...]:
    """The group `g`, with the pods `ldr-0` and `w-0` in each replica."""
    members = (clique(name, container=container) for name in ("ldr", "w"))
    return *members, group("g", "ldr", "w", replicas=replicas, **fields)


def ranks(*replicas: int, name: str = "app") -> list[str]:
    """The hostnames in these replicas of `pairs`."""
    return [f"{name}-0-g-{index}-{member}-0" for index in replicas for member in ("ldr", "w")]


def whole_pairs(moment: Moment) -> int:
    """Counted from the pods, and not from what the operator reports."""
    serving = Counter(pod["spec"]["hostname"].rsplit("-", 2)[0] for pod in moment.serving("app-0-g-"))
    return sum(count == 2 for count in serving.values())


def evict(user: Workloads, pod: Json, **fields: Any) -> int:
    """The HTTP status of one eviction."""
    body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(pod)}, **fields}
    try:
        user.cluster.request("POST", user.path("pod", f"{name_of(pod)}/eviction"), body)
    except Refused as error:
        return error.status
    return EVICTED


def allows(user: Workloads, budget: str, evictions: int, *, of: int) -> None:
    """Wait until Kubernetes has taken up a PodDisruptionBudget that selects so many pods."""
    __tracebackhide__ = True

    def check() -> None:
        found = user.get("pdb", budget)
        status = found["status"]
        assert status.get("observedGeneration") == found["metadata"]["generation"], found
        assert (status["disruptionsAllowed"], status["expectedPods"]) == (evictions, of), found

    eventually(check)
