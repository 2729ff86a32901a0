"""What the pytest fixtures give to a test, and how they set it up. Only `GroveSandbox` is public."""

import os
import shlex
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import yaml
from kubernetes.client import Configuration

from grove_api import GroveClient, kinds
from grovectl import binaries
from grovectl.sandbox import failures, nodes
from grovectl.sandbox.api import MERGE_PATCH, RequestFailed, Server
from grovectl.sandbox.cluster import Sandbox
from grovectl.sandbox.temporary import sandbox_folder
from grovectl.sandbox_state import CONTEXT, FOLDER_VARIABLE, State, no_proxy_with_loopback, write_private

__all__ = ["GroveSandbox"]

_NAMESPACES = "/api/v1/namespaces"
_WAIT_SECONDS = 60
# These name a cluster or a namespace for a client in a pod, for Helm, Ansible and Terraform, whatever KUBECONFIG says.
_FOREIGN_PREFIXES = ("KUBERNETES_", "HELM_KUBE", "HELM_NAMESPACE", "K8S_AUTH_", "KUBE_")
# Nothing can listen on port 0. Without any kubeconfig, kubectl would try port 8080, where a proxy may run.
_NO_SERVER = "https://127.0.0.1:0"


class GroveSandbox:
    """A running sandbox, and one namespace in it."""

    def __init__(self, folder: Path, namespace: str) -> None:
        self.namespace = namespace
        self.kubeconfig = State(folder).kubeconfig
        """The administrator's credentials. `$KUBECONFIG` names this file."""
        self.logs = State(folder).logs
        """The folder with the log of each process, such as `operator.log`."""
        self.client = GroveClient(self.kubeconfig)

    def grove(self, *args: str | Path, stdin: str = "") -> str:
        """Run `grove`, and return its output. If it fails, so does the test."""
        __tracebackhide__ = True
        return self._run("grove", [sys.executable, "-P", "-m", "grovectl"], args, stdin)

    def kubectl(self, *args: str | Path, stdin: str = "") -> str:
        """Run the sandbox's own `kubectl`, and return its output. If it fails, so does the test."""
        __tracebackhide__ = True
        return self._run("kubectl", [str(binaries.folder() / "kubectl")], args, stdin)

    def fail(self, node_or_pod: str) -> None:
        """Make `node/NAME` unreachable, or `pod/NAME` crash-loop."""
        __tracebackhide__ = True
        self.grove("sandbox", "fail", node_or_pod, "--namespace", self.namespace)

    def recover(self, node_or_pod: str) -> None:
        """Undo `fail`."""
        __tracebackhide__ = True
        self.grove("sandbox", "recover", node_or_pod, "--namespace", self.namespace)

    def _run(self, name: str, program: list[str], args: tuple[str | Path, ...], stdin: str) -> str:
        __tracebackhide__ = True
        words = [*map(str, args)]
        # The test may have changed the environment since the fixture set it.
        variables = _environment(State(self.kubeconfig.parent))
        done = subprocess.run(
            [*program, *words], input=stdin, env=variables, encoding="utf-8", capture_output=True
        )
        if done.returncode:
            raise AssertionError(
                f"`{shlex.join([name, *words])}` exited with {done.returncode}:\n{done.stdout}{done.stderr}"
            )
        return done.stdout


@contextmanager
def isolated() -> Iterator[Path]:
    """Yield a new sandbox folder, whose kubeconfig is the only one that this process and its children find.

    Until the sandbox runs, that kubeconfig leads nowhere.
    """
    with sandbox_folder() as folder, ExitStack() as stack:
        state = State(folder)
        state.claim()
        nowhere = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": CONTEXT,
            "clusters": [{"name": CONTEXT, "cluster": {"server": _NO_SERVER}}],
            "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT}}],
        }
        write_private(state.kubeconfig, yaml.safe_dump(nowhere))
        # The official clients read $KUBECONFIG once, when they are imported.
        for module in _kubeconfig_modules():
            stack.enter_context(patch.object(module, "KUBE_CONFIG_DEFAULT_LOCATION", str(state.kubeconfig)))
        # A module may have called `load_kube_config` while it was being collected.
        stack.enter_context(patch.object(Configuration, "_default", Configuration(host=_NO_SERVER)))
        stack.enter_context(patch.dict(os.environ, _environment(state), clear=True))
        yield folder


@contextmanager
def running(folder: Path, *, nodes: int, gpus_per_node: int) -> Iterator[GroveSandbox]:
    """Start the sandbox in a folder from `isolated`. Its pods start at once, and take 0.2 s to end."""
    sandbox = Sandbox(folder)
    try:
        sandbox.up(node_count=nodes, gpus_per_node=gpus_per_node, start_delay=0, exit_delay=0.2)
        load_default: Callable[[str], None] = import_module("kubernetes.config").load_kube_config
        load_default(str(sandbox.state.kubeconfig))
        session = GroveSandbox(folder, "default")
        with session.client:
            yield session
    finally:
        sandbox.down()


@contextmanager
def in_new_namespace(session: GroveSandbox) -> Iterator[GroveSandbox]:
    """Yield the sandbox with a new namespace as its default, and afterwards give the next test its room back."""
    sandbox = Sandbox(session.kubeconfig.parent)
    api, name = sandbox.api(), f"test-{uuid.uuid4().hex[:8]}"
    # An earlier test may have stopped the operator to see what its automation does then.
    sandbox.start(*sandbox.components)
    earlier, original = _namespaces(api), session.kubeconfig.read_text(encoding="utf-8")
    try:
        api.request("POST", _NAMESPACES, {"metadata": {"name": name}})
        account = f"{_NAMESPACES}/{name}/serviceaccounts/default"
        _wait(lambda: api.has(account), f"the namespace {name} has no ServiceAccount")
        config = yaml.safe_load(original)
        config["contexts"][0]["context"]["namespace"] = name
        write_private(session.kubeconfig, yaml.safe_dump(config))
        own = GroveSandbox(sandbox.state.folder, name)
        with own.client:
            yield own
    finally:
        write_private(session.kubeconfig, original)
        sandbox.start(*sandbox.components)
        _restore_nodes(api)
        _delete_namespaces(api, _namespaces(api) - earlier)


def _environment(state: State) -> dict[str, str]:
    """Return this process's environment, changed so that it leads only to the sandbox."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN_PREFIXES)}
    no_proxy = no_proxy_with_loopback(variables)
    # Our folder goes last, so that the user's own kubectl wins.
    path = dict.fromkeys([*os.get_exec_path(), str(binaries.folder())])
    return variables | {
        "KUBECONFIG": str(state.kubeconfig),
        "KUBECACHEDIR": str(state.run / "kubectl"),
        FOLDER_VARIABLE: str(state.folder),
        "PATH": os.pathsep.join(path),
        "no_proxy": no_proxy,
        "NO_PROXY": no_proxy,
    }


def _kubeconfig_modules() -> list[object]:
    """Return the imported modules that have remembered where the kubeconfig is."""
    import_module("kubernetes.config")
    return [
        module
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] in ("kubernetes", "kubernetes_asyncio")
        and "KUBE_CONFIG_DEFAULT_LOCATION" in vars(module)
    ]


def _namespaces(api: Server) -> set[str]:
    return {each["metadata"]["name"] for each in api.request("GET", _NAMESPACES)["items"]}


def _restore_nodes(api: Server) -> None:
    """Recover the nodes that have failed, and uncordon those that are cordoned."""
    for node in api.request("GET", nodes.PATH)["items"]:
        name = node["metadata"]["name"]
        if nodes.has_failed(node):
            failures.report_node(api, name, failed=False)
        if node["spec"].get("unschedulable"):
            api.request("PATCH", f"{nodes.PATH}/{name}", {"spec": {"unschedulable": None}}, MERGE_PATCH)


def _delete_namespaces(api: Server, names: set[str]) -> None:
    """Delete namespaces, and wait until their sets and pods are gone. Kubernetes would take 5 s to begin."""

    def delete_workloads(name: str) -> bool:
        paths = kinds.SET.path(name), kinds.POD.path(name)
        for path in paths:
            api.request("DELETE", path, {"gracePeriodSeconds": 0})
        return not any(api.request("GET", f"{path}?limit=1")["items"] for path in paths)

    for name in names:
        with suppress(RequestFailed):  # The test may have deleted it already.
            api.request("DELETE", f"{_NAMESPACES}/{name}")
    for name in names:
        _wait(
            partial(delete_workloads, name),
            f"the namespace {name} still has sets or pods; have the test remove its own finalizers from them",
        )


def _wait(condition: Callable[[], bool], failure: str) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"after {_WAIT_SECONDS} s, {failure}")
        time.sleep(0.1)
