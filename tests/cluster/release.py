"""The chart as its users install it, and the pods that it runs."""

import json

from cluster.images import ROOT
from cluster.node import PATIENCE, wait
from cluster.tools import run
from grove_scheduler_api.crds import all_crds
from grovectl import binaries
from grovectl.sandbox.credentials import NAMESPACE
from harness.cluster import Cluster
from harness.workloads import Json, Workloads, is_ready, name_of

CHART = ROOT / "charts/grove"
DEPLOYMENT = f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/grove-operator"
_LEASE = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/grove-operator-leader-election"
_NEW_KINDS = [
    f"cannot find RESTMapping for APIVersion {spec['group']}/v1alpha1 Kind {spec['names']['kind']}:"
    for spec in (crd["spec"] for crd in all_crds())
]
RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


def containers(pod: Json) -> list[Json]:
    """The status of each, init containers first."""
    return [*pod["status"].get("initContainerStatuses", ()), *pod["status"].get("containerStatuses", ())]


def restarts(*pods: Json) -> list[str]:
    return [
        f"{name_of(pod)}/{each['name']}" for pod in pods for each in containers(pod) if each["restartCount"]
    ]


class Release:
    def __init__(self, cluster: Cluster, *, helm: int) -> None:
        self.cluster = cluster
        self.objects = Workloads(cluster, NAMESPACE)
        self._helm = binaries.helm(helm)
        cluster.request("POST", "/api/v1/namespaces", {"metadata": {"name": NAMESPACE, "labels": RESTRICTED}})

    def helm(self, *arguments: object) -> str:
        home = self.cluster.sandbox.state.run
        places = (
            f"KUBECACHEDIR={home}",
            *(f"HELM_{kind}_HOME={home}" for kind in ("CACHE", "CONFIG", "DATA")),
        )
        target = (f"--kubeconfig={self.cluster.kubeconfig}", f"--namespace={NAMESPACE}")
        return run("env", *places, self._helm, *target, *arguments)

    def deploy(self, verb: str, *values: str, chart: object = CHART) -> None:
        """`helm install` or `helm upgrade`, with `--wait`."""
        self.helm(
            verb, "grove", chart, "--wait", f"--timeout={PATIENCE}s", *(f"--set={each}" for each in values)
        )

    def pods(self) -> list[Json]:
        return self.objects.all("pod", "app.kubernetes.io/name=grove-operator")

    def settled(self, count: int = 1) -> list[Json]:
        """Wait until there are just that many pods, all Ready, and one of them leads."""

        def check() -> list[Json]:
            pods = self.pods()
            assert [is_ready(pod) for pod in pods] == [True] * count
            assert self.leader() in map(name_of, pods)
            return pods

        return wait(check)

    def leader(self) -> str:
        """The name of its pod."""
        return self.cluster.request("GET", _LEASE)["spec"].get("holderIdentity", "").partition("_")[0]

    def logs(self) -> dict[str, str]:
        return {
            f"{name_of(pod)}/{each['name']}": self.cluster.kubectl(
                "logs", f"--namespace={NAMESPACE}", name_of(pod), f"--container={each['name']}"
            ).stdout
            for pod in self.pods()
            for each in containers(pod)
        }

    def assert_nothing_was_denied(self) -> None:
        """The API server's own record, which also has the denials that the programs keep quiet about.

        Its check of owner references reads discovery only every 30 seconds, and until then refuses everyone an owner
        of a new kind. No permission helps against that, so it is excused for Grove's kinds.
        """
        lines = self.cluster.sandbox.state.audit_log.read_text().splitlines(keepends=True)
        events = [json.loads(line) for line in lines if line.endswith("\n")]
        assert events
        statuses = (each.get("responseStatus", {}) for each in events)
        denied = {each.get("message", "") for each in statuses if each.get("code") == 403}
        assert not {message for message in denied if not any(each in message for each in _NEW_KINDS)}
