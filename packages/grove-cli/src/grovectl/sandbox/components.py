"""The configuration and the command line of each of the sandbox's processes."""

import copy
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from grovectl.errors import CommandError
from grovectl.sandbox.credentials import USERS, Credentials
from grovectl.sandbox.nodes import HEARTBEAT_GRACE_SECONDS
from grovectl.sandbox_state import Settings, State, write_private

CONTROL_PLANE = ("etcd", "apiserver", "controller-manager", "scheduler", "kubelets")
GROVE = ("webhook", "operator")
PORTS = ("apiserver", "webhook", "health", "metrics", "kubelets")

# Sockets in the private folder keep other local users out of etcd. They are named relative to the working
# directory, since a socket's path is limited to about 100 bytes, and etcd insists on the form host:port.
_ETCD_CLIENTS = "unix://etcd-clients:0"
_ETCD_PEERS = "unix://etcd-peers:0"
# These serve the deprecated Endpoints API, and would add a write for each change to a Service's pods.
_IDLE_CONTROLLERS = ("endpoints-controller", "endpointslice-mirroring-controller")
_QPS = 1000
_KUBE_SCHEDULER = "default-scheduler"


@dataclass(frozen=True)
class Launch:
    command: list[str]
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Components:
    state: State
    settings: Settings
    credentials: Credentials
    programs: Path
    for_tests: bool

    def prepare(self, component: str) -> Launch:
        """Write the component's configuration files, and return how to launch it."""
        launchers: dict[str, Callable[[], Launch]] = {
            "etcd": self._etcd,
            "apiserver": self._apiserver,
            "controller-manager": self._controller_manager,
            "scheduler": self._scheduler,
            "kubelets": self._kubelets,
            "webhook": lambda: self._grove("grove_webhook"),
            "operator": lambda: self._grove("grove_operator"),
        }
        return launchers[component]()

    def _etcd(self) -> Launch:
        # An etcd that was killed leaves its socket behind, and the next would refuse to start.
        (self.state.run / _ETCD_CLIENTS.removeprefix("unix://")).unlink(missing_ok=True)
        command = [
            str(self.programs / "etcd"),
            f"--data-dir={self.state.etcd}",
            f"--listen-client-urls={_ETCD_CLIENTS}",
            f"--advertise-client-urls={_ETCD_CLIENTS}",
            f"--listen-peer-urls={_ETCD_PEERS}",
            f"--quota-backend-bytes={8 << 30}",
            "--enable-grpc-gateway=false",
            "--logger=zap",
            *(["--unsafe-no-fsync"] if self.for_tests else []),
        ]
        return Launch(command, {"ETCD_UNSUPPORTED_ARCH": "arm64"})

    def _apiserver(self) -> Launch:
        serving = self.credentials.serving
        command = [
            str(self.programs / "kube-apiserver"),
            f"--etcd-servers={_ETCD_CLIENTS}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            # A loopback address may not be published as the `kubernetes` Service's endpoint.
            "--endpoint-reconciler-type=none",
            f"--secure-port={self.settings.ports['apiserver']}",
            f"--tls-cert-file={serving / 'tls.crt'}",
            f"--tls-private-key-file={serving / 'tls.key'}",
            # The kubelets have the same key pair, and serve logs only to a client that presents it.
            f"--kubelet-client-certificate={serving / 'tls.crt'}",
            f"--kubelet-client-key={serving / 'tls.key'}",
            f"--kubelet-certificate-authority={self.credentials.authority}",
            f"--token-auth-file={self.credentials.tokens}",
            "--anonymous-auth=false",
            "--authorization-mode=RBAC",
            "--allow-privileged=true",
            # etcd 3.4 cannot stream lists. With this feature on, ordinary watches would fail.
            "--feature-gates=WatchList=false",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self.credentials.signing_key}",
            f"--service-account-signing-key-file={self.credentials.signing_key}",
            "--service-cluster-ip-range=10.96.0.0/16",
            # This plugin would taint each new node as not ready, although a simulated node is ready at once.
            "--disable-admission-plugins=TaintNodesByCondition",
        ]
        if self.for_tests:
            policy = {
                "apiVersion": "audit.k8s.io/v1",
                "kind": "Policy",
                "omitStages": ["RequestReceived"],
                "rules": [{"level": "Metadata", "users": [USERS["operator"]]}],
            }
            command += [
                f"--audit-policy-file={self._write('audit.json', policy)}",
                f"--audit-log-path={self.state.audit_log}",
                "--audit-log-maxsize=2000",
                "--audit-log-maxbackup=1",
            ]
        return Launch(command)

    def _controller_manager(self) -> Launch:
        command = [
            str(self.programs / "kube-controller-manager"),
            f"--kubeconfig={self.credentials.kubeconfig('controller-manager')}",
            f"--controllers=*,-{',-'.join(_IDLE_CONTROLLERS)}",
            f"--service-account-private-key-file={self.credentials.signing_key}",
            f"--root-ca-file={self.credentials.authority}",
            # The default is a system folder, which the controller manager would try to create.
            f"--flex-volume-plugin-dir={self.state.run / 'volume-plugins'}",
            f"--node-monitor-grace-period={HEARTBEAT_GRACE_SECONDS}s",
            f"--node-startup-grace-period={HEARTBEAT_GRACE_SECONDS}s",
            # Taint failed nodes promptly, however many have failed.
            "--node-monitor-period=1s",
            f"--node-eviction-rate={_QPS}",
            "--unhealthy-zone-threshold=1",
            # An autoscaler's first run comes a whole period after its creation.
            "--horizontal-pod-autoscaler-sync-period=2s",
            # Pods start in bursts, and each would otherwise cost a write of its Service's slice.
            "--endpointslice-updates-batch-period=250ms",
            f"--kube-api-qps={_QPS}",
            f"--kube-api-burst={_QPS}",
            "--leader-elect=false",
            "--secure-port=0",
        ]
        return Launch(command)

    def _scheduler(self) -> Launch:
        kubeconfig = str(self.credentials.kubeconfig("scheduler"))
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": kubeconfig, "qps": _QPS, "burst": _QPS},
            "leaderElection": {"leaderElect": False},
        }
        file = self._write("scheduler.json", config)
        return Launch([str(self.programs / "kube-scheduler"), f"--config={file}", "--secure-port=0"])

    def _kubelets(self) -> Launch:
        return Launch([sys.executable, "-m", "grovectl.sandbox.kubelets", str(self.state.folder)])

    def _grove(self, module: str) -> Launch:
        variables = {
            "KUBECONFIG": str(self.credentials.kubeconfig("operator")),
            "GROVE_INIT_CONTAINER_IMAGE": "grove-initc",
        }
        return Launch([sys.executable, "-m", module, "--config", str(self.state.operator_config)], variables)

    def write_operator_config(self, *, gang_scheduling: bool) -> bool:
        """Write `operator.yaml`, and return whether it changed.

        The `server` section is always ours. The user's edits to the other sections are kept.
        """
        file = self.state.operator_config
        config: Any = {
            "apiVersion": "operator.config.grove.io/v1alpha1",
            "kind": "OperatorConfiguration",
            "runtimeClientConnection": {"qps": _QPS, "burst": _QPS},
            "leaderElection": {"enabled": False},
            "logLevel": "info",
            "logFormat": "json",
        }
        if file.exists():
            try:
                config = yaml.safe_load(file.read_bytes())
            except yaml.YAMLError:
                config = None
            if not isinstance(config, dict):
                raise CommandError(f"{file} is not a YAML mapping: fix it, or delete it to get the defaults")
        listeners = {
            name: {"bindAddress": "127.0.0.1", "port": port} for name, port in self.settings.ports.items()
        }
        server = {
            "webhooks": listeners["webhook"] | {"certProvisionMode": "auto"},
            "healthProbes": listeners["health"],
            "metrics": listeners["metrics"],
        }
        wanted = copy.deepcopy(config) | {"server": server}
        if gang_scheduling:
            _setting(_setting(wanted, "topologyAwareScheduling", {}), "enabled", True)
        tuning = {"bindTimeout": "3s"} if gang_scheduling and self.for_tests else {}
        _configure_kube_scheduler(wanted, {"gangScheduling": gang_scheduling, **tuning})
        if wanted == config:
            return False
        write_private(file, yaml.safe_dump(wanted, sort_keys=False))
        return True

    def _write(self, name: str, content: dict[str, Any]) -> Path:
        write_private(self.state.run / name, json.dumps(content))
        return self.state.run / name


def _configure_kube_scheduler(config: dict[str, Any], defaults: dict[str, object]) -> None:
    """Add these settings to the default scheduler's profile where `config` does not mention them.

    What is there is the user's choice. A malformed section is left alone, and is reported when the file is
    loaded.
    """
    profiles = _setting(_setting(config, "scheduler", {}), "profiles", [])
    if not isinstance(profiles, list):
        return
    profile = next((p for p in profiles if isinstance(p, dict) and p.get("name") == _KUBE_SCHEDULER), None)
    if profile is None:
        profiles.append(profile := {"name": _KUBE_SCHEDULER})
    for key, value in defaults.items():
        _setting(_setting(profile, "config", {}), key, value)


def _setting(section: object, key: str, default: object) -> object:
    """Return the value of `key`, after setting it to `default` if it is absent or null."""
    if not isinstance(section, dict):
        return None
    if section.get(key) is None:
        section[key] = default
    return section[key]
