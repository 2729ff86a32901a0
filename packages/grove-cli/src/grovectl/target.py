"""Which cluster a command talks to."""

import os
from pathlib import Path

import yaml

from grove_api import GroveClient
from grovectl import output
from grovectl.errors import CommandError
from grovectl.sandbox.processes import Processes
from grovectl.sandbox.state import State


def connect(kubeconfig: Path | None, context: str | None, *, timeout: float = 30) -> GroveClient:
    """The cluster that kubectl would use or, if there is none at all, the sandbox."""
    sandbox = State()
    if kubeconfig is None and context is None and not _cluster_configured():
        if not sandbox.kubeconfig.exists():
            raise CommandError("no cluster is configured: pass --kubeconfig, or run `grove sandbox up`")
        output.note("No cluster is configured, so using the sandbox.")
        kubeconfig = sandbox.kubeconfig
    chosen = kubeconfig or os.environ.get("KUBECONFIG")
    if chosen and Path(chosen).resolve() == sandbox.kubeconfig:
        if not Processes(sandbox).alive("apiserver"):
            raise CommandError("the sandbox is not running: start it with `grove sandbox up`")
        # Unlike kubectl, the Python client would send even loopback requests to the user's proxy.
        os.environ["no_proxy"] = "127.0.0.1"
    return GroveClient(kubeconfig, context, timeout=timeout, on_warning=output.warning)


def _cluster_configured() -> bool:
    if os.environ.get("KUBECONFIG") or os.environ.get("KUBERNETES_SERVICE_HOST"):
        return True
    try:
        config = yaml.safe_load(Path("~/.kube/config").expanduser().read_bytes()) or {}
        # Deleting one's last kind or minikube cluster leaves a file with nothing in it.
        return bool(config.get("clusters") or config.get("contexts"))
    except FileNotFoundError:
        return False
    except (OSError, yaml.YAMLError, AttributeError):
        # A broken file is still the user's choice of cluster: the client will say what is wrong with it.
        return True
