"""The operator's memory beside the pods of other workloads, which gang scheduling caches: `make bench-memory`.

The pods are bound, in 50 namespaces. Four in five are like a Deployment's, and the others like a StatefulSet's, with
labels of their own. The peak of a new operator is read without them, after its first list of them, and after a
relist, which a restart of the API server causes. To save time, the other components are stopped meanwhile.
"""

import argparse
import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from measuring import connect, headers, nodes_for, peak_mib, running_sandbox, settle, wait
from workloads import Json

from grovectl.sandbox.api import Server
from grovectl.sandbox.cluster import Sandbox

NAMESPACES, PODS_PER_WORKLOAD, CONNECTIONS = 50, 10, 8


def other_pod(index: int, nodes: int) -> Json:
    workload, ordinal = divmod(index, PODS_PER_WORKLOAD)
    app, revision = f"application-{workload}", f"{workload:010x}"
    name = f"{app}-{revision}-{ordinal}"
    own = {f"app.kubernetes.io/{key}": app for key in ("name", "instance")} | {
        "app.kubernetes.io/version": "1.0",
        "app.kubernetes.io/managed-by": "Helm",
    }
    own |= (
        {"pod-template-hash": revision}
        if workload % 5
        else {"controller-revision-hash": revision, "statefulset.kubernetes.io/pod-name": name}
    )
    requests = {"cpu": f"{10 + workload % 97}m", "memory": f"{64 + workload % 13}Mi"}
    container = {"name": "main", "image": app, "resources": {"requests": requests}}
    return {
        "metadata": {"name": name, "namespace": f"tenant-{workload % NAMESPACES}", "labels": own},
        "spec": {
            "nodeName": f"node-{index % nodes}",
            "containers": [container],
            "automountServiceAccountToken": False,
        },
    }


def create_namespaces(api: Server) -> None:
    for index in range(NAMESPACES):
        api.request("POST", "/api/v1/namespaces", {"metadata": {"name": f"tenant-{index}"}})
        wait(partial(api.has, f"/api/v1/namespaces/tenant-{index}/serviceaccounts/default"), 0.02)


def create_pods(api: Server, nodes: int, indices: range) -> None:
    with closing(connect(api)) as connection:
        for pod in (other_pod(index, nodes) for index in indices):
            path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods"
            connection.request("POST", path, json.dumps(pod), headers(api))
            reply = connection.getresponse()
            if (content := reply.read()) and reply.status != 201:
                raise SystemExit(f"cannot create a pod: {content.decode()}")


def complete_lists(sandbox: Sandbox) -> int:
    """Counts the operator's lists of the other pods that a watch has followed."""
    count, is_listing = 0, False
    with sandbox.state.audit_log.open("rb") as log:
        for line in log:
            if line.endswith(b"\n") and b"/api/v1/pods?" in line and b"labelSelector=%21" in line:
                verb = json.loads(line)["verb"]
                count += is_listing and verb == "watch"
                is_listing = verb == "list"
    return count


def peak_after_restart(sandbox: Sandbox, component: str) -> float:
    """Restarts a component, and returns the operator's peak MiB once it has listed the other pods."""
    sandbox.stop(component, signal.SIGKILL)
    lists = complete_lists(sandbox)
    sandbox.start(component)
    wait(lambda: complete_lists(sandbox) > lists, 1)
    settle(sandbox)
    return peak_mib(sandbox, "operator")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, default=50_000, help="of other workloads")
    options = parser.parse_args()
    if options.pods < 1:
        parser.error("--pods must be positive")
    nodes = nodes_for(options.pods)
    with running_sandbox(nodes) as sandbox:
        api = sandbox.api()
        create_namespaces(api)
        alone = peak_mib(sandbox, "operator")
        print(f"With {nodes} nodes and no pods: {alone:.0f} MiB", flush=True)
        for component in ("operator", "webhook", "kubelets", "scheduler", "controller-manager"):
            sandbox.stop(component)
        with ThreadPoolExecutor(CONNECTIONS) as threads:
            shares = (range(first, options.pods, CONNECTIONS) for first in range(CONNECTIONS))
            list(threads.map(partial(create_pods, api, nodes), shares))
        for component, what in (("operator", "the first list"), ("apiserver", "a relist")):
            peak = peak_after_restart(sandbox, component)
            print(
                f"After {what} of {options.pods} pods: {peak:.0f} MiB, or {peak - alone:.0f} more", flush=True
            )


if __name__ == "__main__":
    main()
