"""`grove sandbox fail` and `recover`. A failure is recorded on its node or pod, so it outlasts a restart."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from urllib.parse import quote

from grovectl import output
from grovectl.errors import CommandError
from grovectl.sandbox import nodes, pod_status
from grovectl.sandbox.api import STRATEGIC_PATCH, RequestFailed, Server
from grovectl.sandbox.cluster import Sandbox
from grovectl.sandbox.conditions import Json

_ATTEMPTS = 5
_TAINT_SECONDS = 30


def set_node(name: str, *, failed: bool) -> None:
    if not report_node(_api(), name, failed=failed):
        output.result(f"node/{name} has {'already' if failed else 'not'} failed")
    elif failed:
        output.result(f"node/{name} failed")
        output.note(
            "It takes no new pods. Its pods turn unready now, by default are evicted after 5s, "
            "and stay Terminating until it recovers."
        )
    else:
        output.result(f"node/{name} recovered")
        output.note("It takes pods again. Its Terminating pods end, and the others carry on.")


def report_node(api: Server, name: str, *, failed: bool) -> bool:
    """Fail or recover a node, and wait until its taints agree. Return whether that was a change.

    This writes the Ready condition, to skip the wait for missed heartbeats. The node lifecycle controller
    then adds or removes the taints.
    """
    path = f"{nodes.PATH}/{quote(name, safe='')}"

    def report(node: Json) -> Json | None:
        if nodes.has_failed(node) == failed:
            return None
        return {"status": {"conditions": [nodes.ready_condition(datetime.now(UTC), failed=failed)]}}

    def is_tainted() -> bool:
        taints = api.request("GET", path)["spec"].get("taints", [])
        return any(taint["key"] == nodes.UNREACHABLE for taint in taints)

    missing = f"the sandbox has no node {name}: `kubectl get nodes` lists them"
    if not _edit(api, f"{path}/status", report, missing):
        return False
    deadline = time.monotonic() + _TAINT_SECONDS
    while is_tainted() != failed:
        if time.monotonic() > deadline:
            raise CommandError(
                f"the controller manager has not updated the taints of node/{name} after {_TAINT_SECONDS} s: "
                "run `grove sandbox down`, then `up`"
            )
        time.sleep(0.05)
    return True


def set_pod(name: str, namespace: str, *, failed: bool) -> None:
    def report(pod: Json) -> Json | None:
        if pod_status.is_crashing(pod) == failed:
            return None
        if (phase := pod["status"]["phase"]) != "Running":
            raise CommandError(f"pod {namespace}/{name} is {phase}, and has nothing running: choose another")
        if pod_status.is_node_lost(pod):
            node = pod["spec"]["nodeName"]
            raise CommandError(f"pod {namespace}/{name} is on a failed node: recover node/{node} first")
        return {"status": (pod_status.crashing if failed else pod_status.restarted)(pod, datetime.now(UTC))}

    path = f"/api/v1/namespaces/{quote(namespace, safe='')}/pods/{quote(name, safe='')}/status"
    missing = f"no pod {name} in namespace {namespace}: `grove tree` lists them; or pass --namespace"
    if not _edit(_api(), path, report, missing):
        output.result(f"pod/{name} has {'already' if failed else 'not'} failed")
    elif failed:
        output.result(f"pod/{name} failed")
        output.note(f"It crash-loops until it is replaced, or until `grove sandbox recover pod/{name}`.")
    else:
        output.result(f"pod/{name} recovered")


def _api() -> Server:
    sandbox = Sandbox()
    if not sandbox.state.exists() or not sandbox.processes.alive("apiserver"):
        raise CommandError("the sandbox is not running: start it with `grove sandbox up`")
    return sandbox.api()


def _edit(api: Server, path: str, change: Callable[[Json], Json | None], missing: str) -> bool:
    """Patch the object with what `change` returns, and retry on a conflict. Return False if it returns None."""
    for _ in range(_ATTEMPTS):
        try:
            found = api.request("GET", path)
            if (patch := change(found)) is None:
                return False
            version = {"resourceVersion": found["metadata"]["resourceVersion"]}
            api.request("PATCH", path, patch | {"metadata": version}, STRATEGIC_PATCH)
        except RequestFailed as error:
            if error.status == 404:
                raise CommandError(missing) from error
            if error.status != 409:
                raise
        else:
            return True
    raise CommandError(f"{path} keeps changing: try again")
