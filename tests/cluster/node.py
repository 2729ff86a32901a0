"""An empty cluster: the sandbox's control plane, one node with a real kubelet, and CoreDNS."""

import json
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from cluster import runtime
from cluster.enclosure import API_ADDRESS, NODE_ADDRESS
from cluster.tools import run
from grovectl import binaries
from grovectl.sandbox.cluster import Sandbox
from grovectl.sandbox.components import Components
from grovectl.sandbox_state import Settings
from harness.cluster import Cluster
from harness.waiting import eventually
from harness.workloads import condition

T = TypeVar("T")

PATIENCE = 240
"""Seconds. Every wait ends as soon as its condition holds, so only a failure costs this much."""

_NODE = "node-0"
_DOMAIN = "cluster.local"
# Component: the flags that replace, or add to, the sandbox's.
_FLAGS = {
    "etcd": {},
    "apiserver": {
        "--bind-address": "0.0.0.0",
        "--advertise-address": API_ADDRESS,
        # With no kube-proxy, it must reach webhooks and the kubelet by their own addresses.
        "--enable-aggregator-routing": "true",
        "--kubelet-preferred-address-types": "InternalIP",
        # Unlike the simulated ones, this kubelet signs its own certificate.
        "--kubelet-certificate-authority": "",
        # Some distributions turn this on, and it asks more of the operator's RBAC.
        "--enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
    },
    # A machine that stalls must not cost the node its pods.
    "controller-manager": {"--controllers": "*,-node-lifecycle-controller"},
    "scheduler": {},
}


def wait(check: Callable[[], T]) -> T:
    __tracebackhide__ = True
    return eventually(check, timeout=PATIENCE)


@contextmanager
def running(folder: Path) -> Iterator[Cluster]:
    """Only for use inside the enclosure."""
    sandbox = Sandbox(folder, grove=False, for_tests=True)
    settings = Settings(ports={"apiserver": 443})
    sandbox.state.claim()
    sandbox.state.save(settings)
    _create_credentials(sandbox, settings)
    components = Components(sandbox.state, settings, sandbox.credentials, binaries.folder(), for_tests=True)
    cluster = Cluster(sandbox)
    try:
        for component, flags in _FLAGS.items():
            launch = components.prepare(component)
            kept = [word for word in launch.command if word.partition("=")[0] not in flags]
            sandbox.processes.start(component, [*kept, *map("=".join, flags.items())], launch.variables)
            if component == "apiserver":
                wait(lambda: sandbox.ready("apiserver"))
        sandbox.processes.start("kubelet", _kubelet(sandbox), {})
        sandbox.processes.start("coredns", _coredns(sandbox), {})

        def node_is_ready() -> bool:
            if not sandbox.processes.alive("kubelet"):
                raise RuntimeError(f"the kubelet has exited:\n{cluster.log('kubelet')[-3000:]}")
            return (
                condition(cluster.request("GET", f"/api/v1/nodes/{_NODE}"), "Ready").get("status") == "True"
            )

        wait(node_is_ready)
        wait(lambda: cluster.request("GET", "/api/v1/namespaces/default/serviceaccounts/default"))
        yield cluster
    finally:
        for component in ("coredns", "kubelet", *reversed(_FLAGS)):
            sandbox.stop(component, signal.SIGKILL)
        runtime.kill_containers()


def _create_credentials(sandbox: Sandbox, settings: Settings) -> None:
    """The sandbox's, but with a certificate that also names the address that pods use."""
    credentials = sandbox.credentials
    credentials.create()
    certificate = credentials.serving / "tls.crt"
    run(
        *("openssl", "req", "-x509", "-noenc", "-newkey", "rsa:2048", "-subj", "/CN=apiserver"),
        *("-addext", f"subjectAltName=IP:127.0.0.1,IP:{API_ADDRESS}"),
        *("-addext", "keyUsage=critical,digitalSignature,keyEncipherment,keyCertSign"),
        *("-keyout", credentials.serving / "tls.key", "-out", certificate),
    )
    credentials.authority.write_bytes(certificate.read_bytes())
    credentials.write_kubeconfigs(settings.url("apiserver"))


def _coredns(sandbox: Sandbox) -> list[str]:
    """It listens on the node's address, since no kube-proxy would lead a Service's address to it."""
    corefile = sandbox.state.run / "Corefile"
    corefile.write_text(f"""
.:53 {{
    bind {NODE_ADDRESS}
    errors
    kubernetes {_DOMAIN} {{
        kubeconfig {sandbox.credentials.kubeconfig("kubelets")}
    }}
}}
""")
    return ["coredns", f"-conf={corefile}"]


def _kubelet(sandbox: Sandbox) -> list[str]:
    folder = sandbox.state.run
    config = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": f"unix://{runtime.SOCKET}",
        # Nothing outside the namespaces can reach it.
        "address": NODE_ADDRESS,
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "clusterDNS": [NODE_ADDRESS],
        "clusterDomain": _DOMAIN,
        # The machine is not the kubelet's to manage, and a full disk must not cost us the images.
        "cgroupsPerQOS": False,
        "enforceNodeAllocatable": [],
        "evictionHard": {"memory.available": "1Mi"},
        "failSwapOn": False,
        "imageGCHighThresholdPercent": 100,
        "makeIPTablesUtilChains": False,
        "oomScoreAdj": 0,
        "podLogsDir": str(sandbox.state.logs / "pods"),
        "resolvConf": "",
        "volumePluginDir": str(folder / "volume-plugins"),
    }
    (folder / "kubelet.json").write_text(json.dumps(config))
    return [
        "kubelet",
        f"--config={folder / 'kubelet.json'}",
        f"--kubeconfig={sandbox.credentials.kubeconfig('kubelets')}",
        f"--root-dir=/var/lib/{sandbox.state.folder.name}",
        f"--hostname-override={_NODE}",
        f"--node-ip={NODE_ADDRESS}",
    ]
