"""`grove sandbox fail` and `recover`. A failure is recorded on its node or pod, so it outlasts a restart."""

from collections.abc import Callable
from datetime import UTC, datetime
from urllib.parse import quote

from grovectl import output
from grovectl.errors import CommandError
from grovectl.sandbox import nodes, pod_status
from grovectl.sandbox.api import STRATEGIC_PATCH, RequestFailed, Server
from grovectl.sandbox.cluster import Sandbox
from grovectl.sandbox.pod_status import Json

_ATTEMPTS = 5


def set_node(name: str, *, failed: bool) -> None:
    api, path, now = _api(), f"/api/v1/nodes/{quote(name, safe='')}", datetime.now(UTC)

    def taint(node: Json) -> Json | None:
        if (nodes.failed_since(node) is not None) == failed:
            return None
        taints = [taint for taint in node["spec"].get("taints", []) if taint["key"] != nodes.UNREACHABLE]
        if failed:
            added = {"key": nodes.UNREACHABLE, "timeAdded": pod_status.timestamp(now)}
            taints += [added | {"effect": effect} for effect in ("NoSchedule", "NoExecute")]
        return {"spec": {"taints": taints}}

    def report(node: Json) -> Json | None:
        wanted = nodes.ready_condition(now, failed=failed)
        if any((c["type"], c["status"]) == ("Ready", wanted["status"]) for c in node["status"]["conditions"]):
            return None
        return {"status": {"conditions": [wanted]}}

    missing = f"the sandbox has no node {name}: `kubectl get nodes` lists them"
    if not any([_edit(api, path, taint, missing), _edit(api, f"{path}/status", report, missing)]):
        output.result(f"node/{name} has {'already' if failed else 'not'} failed")
    elif failed:
        output.result(f"node/{name} failed")
        output.note("It takes no new pods. Its pods turn unready now, and by default are evicted after 5s.")
    else:
        output.result(f"node/{name} recovered")
        output.note("It takes pods again, and those still on it carry on.")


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
