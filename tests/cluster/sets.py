"""Sets whose pods really run."""

from typing import Any

from cluster.images import BASE
from cluster.node import wait
from cluster.release import RESTRICTED
from harness.cluster import Cluster, Refused
from harness.workloads import Json, Workloads, clique, condition, is_ready, pod_clique_set

SECURITY = {
    "runAsNonRoot": True,
    "runAsUser": 1000,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


def namespace(cluster: Cluster, name: str) -> Workloads:
    """A new one, which admits only `restricted` pods."""
    cluster.request("POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": RESTRICTED}})
    workloads = Workloads(cluster, name)
    wait(lambda: workloads.get("sa", "default"))
    return workloads


def printer(name: str, replicas: int = 1, *, container: Json | None = None, **spec: Any) -> Json:
    """A clique whose containers print their environment, then idle."""
    script = "trap exit TERM; env; echo printed; sleep infinity & wait"
    main = {"image": BASE, "command": ["sh", "-c", script], "securityContext": SECURITY, **(container or {})}
    return clique(name, replicas, container=main, pod={"terminationGracePeriodSeconds": 1}, **spec)


def create(workloads: Workloads, *entries: Json, **options: Any) -> Json:
    """Retried, as the API server learns of a webhook's endpoint a moment after its pod is Ready."""
    return wait(lambda: workloads.create("pcs", pod_clique_set(*entries, **options)))


def ready(workloads: Workloads, *hostnames: str) -> dict[str, Json]:
    """Wait until the set `app` is available and has exactly these pods, all Ready."""

    def check() -> dict[str, Json]:
        pods = workloads.pods()
        assert {hostname: is_ready(pod) for hostname, pod in pods.items()} == dict.fromkeys(hostnames, True)
        found = workloads.get("pcs", "app")
        assert found.get("status", {}).get("observedGeneration") == found["metadata"]["generation"]
        assert condition(found, "Available").get("status") == "True"
        return pods

    return wait(check)


def log(workloads: Workloads, pod: Json, container: str) -> str:
    where = (f"--namespace={workloads.namespace}", pod["metadata"]["name"], f"--container={container}")
    return workloads.cluster.kubectl("logs", *where).stdout


def variables(workloads: Workloads, pod: Json) -> dict[str, str]:
    """The `GROVE_*` variables that the pod's container has printed."""
    wait(lambda: "printed" in log(workloads, pod, "main").splitlines())
    lines = log(workloads, pod, "main").splitlines()
    return dict(line.split("=", 1) for line in lines if line.startswith("GROVE_"))


def assert_admission_works(workloads: Workloads) -> None:
    """Both ways: a set gets its defaults, and a wrong one is refused. Neither is stored."""
    path = f"{workloads.path('pcs')}?dryRun=All"
    good = pod_clique_set(printer("server"), name="trial")
    admitted = wait(lambda: workloads.cluster.request("POST", path, good))
    assert admitted["spec"]["template"]["cliques"][0]["spec"]["minAvailable"] == 1

    def is_refused() -> None:
        try:
            workloads.cluster.request(
                "POST", path, pod_clique_set(printer("server", minAvailable=2), name="trial")
            )
        except Refused as refusal:
            reason = str(refusal)
        else:
            raise RuntimeError("a set that needs more pods than it has was admitted")
        assert "denied the request" in reason, reason
        assert "minAvailable" in reason, reason

    wait(is_refused)
