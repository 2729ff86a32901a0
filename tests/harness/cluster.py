"""A running sandbox, as tests drive it."""

import json
import os
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from signal import SIGKILL
from typing import Any

from grovectl import binaries
from grovectl.sandbox import failures
from grovectl.sandbox.api import JSON, MERGE_PATCH, RequestFailed
from grovectl.sandbox.cluster import Sandbox
from grovectl.sandbox.temporary import sandbox_folder
from harness.waiting import eventually

# `make test-oldest-kubernetes` runs the tests on another release than the one that users' sandboxes have.
binaries.KUBERNETES = os.environ.get("GROVE_TEST_KUBERNETES") or binaries.KUBERNETES

FRUGAL_GO = {"GOMAXPROCS": "1", "GOGC": "400", "GOMEMLIMIT": "1GiB"}
"""The environment for Kubernetes' programs where several control planes share a few cores. With Go's defaults they
spend much of those on collecting garbage and on waking idle threads."""

# What takes room on the nodes, keeps a controller busy or is looked for across namespaces. Owners come first.
_WORKLOADS = (
    ("apis/grove.io/v1alpha1", "podcliquesets"),
    ("apis/grove.io/v1alpha1", "podcliquescalinggroups"),
    ("apis/grove.io/v1alpha1", "podcliques"),
    ("apis/scheduler.grove.io/v1alpha1", "podgangs"),
    ("apis/apps/v1", "deployments"),
    ("api/v1", "pods"),
)


class Refused(AssertionError):
    """A request that failed, with its HTTP `status`. As an assertion, it makes `eventually` try again."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Cluster:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.kubeconfig = sandbox.state.kubeconfig
        self.config = sandbox.state.operator_config
        """The operator's and the webhook's configuration. `start` reads it as it finds it."""
        self._api = sandbox.api()
        self._audited: list[dict[str, Any]] = []
        self._audit_offset = 0

    def kubectl(
        self,
        *args: object,
        input: str | None = None,  # noqa: A002
        check: bool = True,
    ) -> subprocess.CompletedProcess[str]:
        __tracebackhide__ = True
        command = [
            binaries.folder() / "kubectl",
            f"--kubeconfig={self.kubeconfig}",
            f"--cache-dir={self.sandbox.state.run / 'kubectl'}",
            *map(str, args),
        ]
        done = subprocess.run(command, input=input or "", text=True, capture_output=True)
        if check and done.returncode:
            raise AssertionError(f"kubectl {' '.join(map(str, args))}: {done.stderr}")
        return done

    def request(
        self, method: str, path: str, body: object = None, content_type: str | None = None
    ) -> dict[str, Any]:
        """One request as the administrator. A PATCH is a merge patch unless `content_type` says otherwise."""
        __tracebackhide__ = True
        content_type = content_type or (MERGE_PATCH if method == "PATCH" else JSON)
        try:
            return self._api.request(method, path, body, content_type)
        except RequestFailed as error:
            raise Refused(str(error), error.status) from None

    def log(self, component: str) -> str:
        """Of etcd, apiserver, controller-manager, scheduler, kubelets, webhook or operator."""
        return self.sandbox.state.log(component).read_text(errors="replace")

    def stop(self, component: str, signal: int = SIGKILL) -> None:
        """Signal the component, and wait until it has gone."""
        self.sandbox.stop(component, signal)

    def start(self, component: str) -> None:
        """Start the component unless it runs, and wait until it answers its probe."""
        self.sandbox.start(component)

    def fail_node(self, name: str) -> None:
        """Silence the node's kubelet, and wait until the node is tainted.

        Its pods lose the Ready condition, are evicted after a second for each minute that they tolerate,
        and stay Terminating.
        """
        failures.report_node(self._api, name, failed=True)

    def recover_node(self, name: str) -> None:
        """Bring the node's kubelet back unless it works, and wait until the taints are gone."""
        failures.report_node(self._api, name, failed=False)

    @contextmanager
    def failed_node(self, name: str) -> Iterator[None]:
        """Fail the node until the block ends. Other tests share the nodes, so prefer this to `fail_node`."""
        try:
            self.fail_node(name)
            yield
        finally:
            self.recover_node(name)

    def operator_requests(self) -> list[dict[str, Any]]:
        """The audit event of every request that the operator's user has made so far, watches left out."""
        with self.sandbox.state.audit_log.open("rb") as log:
            log.seek(self._audit_offset)
            for line in log:
                if not line.endswith(b"\n"):
                    break
                self._audit_offset += len(line)
                if (event := json.loads(line))["verb"] != "watch":
                    self._audited.append(event)
        return list(self._audited)

    @contextmanager
    def namespace(self) -> Iterator[str]:
        """A fresh namespace that accepts pods. Afterwards its workloads are deleted, which is not waited for."""
        name = f"test-{uuid.uuid4().hex[:8]}"
        path = f"/api/v1/namespaces/{name}"
        self.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        eventually(lambda: self.request("GET", f"{path}/serviceaccounts/default"))
        try:
            yield name
        finally:
            # The namespace itself stays. Deleting it makes Kubernetes sweep every kind several times, which
            # costs more CPU than most tests do.
            for api, plural in _WORKLOADS:
                # The test may have deleted the CRD, or an authorizer may leave this to the garbage collector.
                with suppress(Refused):
                    self.request("DELETE", f"/{api}/namespaces/{name}/{plural}", {"gracePeriodSeconds": 0})


@contextmanager
def running(
    *, grove: bool, nodes: int, gang_scheduling: bool = False, start_delay: float = 0
) -> Iterator[Cluster]:
    """A sandbox of its own, whose pods start after `start_delay` and take 0.2 s to end.

    With `gang_scheduling`, gang scheduling and topology-aware scheduling are on, and `bindTimeout` is 3 s.
    """
    with sandbox_folder() as folder:
        sandbox = Sandbox(folder, grove=grove, for_tests=True, gang_scheduling=gang_scheduling)
        try:
            sandbox.up(node_count=nodes, gpus_per_node=8, start_delay=start_delay, exit_delay=0.2)
            yield Cluster(sandbox)
        finally:
            sandbox.down()
