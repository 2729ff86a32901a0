"""Operators that compete for the Lease, and reach the API server only through the proxy."""

import secrets
import socket
import sys
from contextlib import contextmanager

import yaml

from chaos.proxy import Proxy
from harness.waiting import eventually

LEASE = "/apis/coordination.k8s.io/v1/namespaces/grove-system/leases/grove-operator-leader-election"
_QUICK_ELECTION = {"leaseDuration": "5s", "renewDeadline": "4s", "retryPeriod": "500ms"}


def _listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return {"bindAddress": "127.0.0.1", "port": server.getsockname()[1]}


class Operator:
    """One of the sandbox's processes, so that it has its own share of the CPU and ends with the sandbox."""

    def __init__(self, name, cluster, proxy, election, variables):
        self.name, self._cluster, self._proxy = name, cluster, proxy
        self._election, self._variables = election, variables
        self._processes, self._folder = cluster.sandbox.processes, cluster.sandbox.state.folder / name
        self._folder.mkdir()
        config = yaml.safe_load(cluster.sandbox.credentials.kubeconfig("operator").read_text())
        config["clusters"][0]["cluster"] = {"server": proxy.url}
        config["users"][0]["user"] = {"tokenFile": str(self._folder / "token")}
        (self._folder / "kubeconfig").write_text(yaml.safe_dump(config))
        self.renew_token()

    def renew_token(self):
        """The old one is refused from now on."""
        token = secrets.token_hex(8)
        (self._folder / "next").write_text(token)
        (self._folder / "next").replace(self._folder / "token")
        others = {key: caller for key, caller in self._proxy.callers.items() if caller != self.name}
        self._proxy.callers = others | {token: self.name}

    def start(self):
        config = yaml.safe_load(self._cluster.config.read_text()) | {
            "leaderElection": {"enabled": True, **self._election}
        }
        config["server"] |= {"healthProbes": _listener(), "metrics": _listener()}
        (self._folder / "config").write_text(yaml.safe_dump(config))
        variables = self._variables | {
            "KUBECONFIG": str(self._folder / "kubeconfig"),
            "GROVE_INIT_CONTAINER_IMAGE": "grove-initc",
        }
        command = [sys.executable, "-m", "grove_operator", "--config", str(self._folder / "config")]
        self._processes.start(self.name, command, variables)

    def send(self, number):
        self._processes.running()[self.name].send_signal(number)

    def stop(self):
        self._cluster.stop(self.name)

    def has_run(self):
        return self._cluster.sandbox.state.log(self.name).exists()

    def is_running(self):
        return self._processes.alive(self.name)

    def log(self):
        return self._cluster.log(self.name)


@contextmanager
def arena(cluster, election=_QUICK_ELECTION, variables=None):
    """Replaces the sandbox's operator with one behind a proxy, and a standby that has not been started."""
    cluster.stop("operator")
    with Proxy(cluster.sandbox.api(), cluster.sandbox.credentials.token("operator")).serving() as proxy:
        operators = [
            Operator(name, cluster, proxy, election, variables or {}) for name in ("first", "second")
        ]
        try:
            operators[0].start()
            yield proxy, operators
        except BaseException:
            for operator in filter(Operator.has_run, operators):
                print(f"The end of the log of the {operator.name} operator:\n{operator.log()[-3000:]}")
            raise
        finally:
            for operator in operators:
                operator.stop()


def leader(cluster):
    return eventually(lambda: cluster.request("GET", LEASE)["spec"].get("holderIdentity") or False)
