"""Operators that compete for the Lease, and reach the API server only through the proxy."""

import os
import secrets
import signal
import socket
import subprocess
import sys

import yaml

from harness.waiting import eventually

LEASE = "/apis/coordination.k8s.io/v1/namespaces/grove-system/leases/grove-operator-leader-election"
_ELECTION = {"enabled": True, "leaseDuration": "5s", "renewDeadline": "4s", "retryPeriod": "500ms"}


def _listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return {"bindAddress": "127.0.0.1", "port": server.getsockname()[1]}


class Operator:
    def __init__(self, name, cluster, proxy):
        self.name, self._cluster, self._proxy = name, cluster, proxy
        self._folder = cluster.sandbox.state.folder / name
        self._folder.mkdir()
        config = yaml.safe_load(cluster.sandbox.credentials.kubeconfig("operator").read_text())
        config["clusters"][0]["cluster"] = {"server": proxy.url}
        config["users"][0]["user"] = {"tokenFile": str(self._folder / "token")}
        (self._folder / "kubeconfig").write_text(yaml.safe_dump(config))
        self._process = None
        self.renew_token()

    def renew_token(self):
        """The old one is refused from now on."""
        token = secrets.token_hex(8)
        (self._folder / "next").write_text(token)
        (self._folder / "next").replace(self._folder / "token")
        others = {key: caller for key, caller in self._proxy.callers.items() if caller != self.name}
        self._proxy.callers = others | {token: self.name}

    def start(self):
        config = yaml.safe_load(self._cluster.config.read_text()) | {"leaderElection": _ELECTION}
        config["server"] |= {"healthProbes": _listener(), "metrics": _listener()}
        (self._folder / "config").write_text(yaml.safe_dump(config))
        variables = {
            "KUBECONFIG": str(self._folder / "kubeconfig"),
            "GROVE_INIT_CONTAINER_IMAGE": "grove-initc",
        }
        command = [sys.executable, "-m", "grove_operator", "--config", self._folder / "config"]
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log)

    def send(self, number):
        self._process.send_signal(number)

    def stop(self, number=signal.SIGKILL):
        if self._process:
            self.send(number)
            self._process.wait(60)

    def has_run(self):
        return self._process is not None

    def is_running(self):
        return self._process.poll() is None

    def log(self):
        return (self._folder / "log").read_text(errors="replace")


def leader(cluster):
    return eventually(lambda: cluster.request("GET", LEASE)["spec"].get("holderIdentity") or False)
