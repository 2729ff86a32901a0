"""Which cluster a command talks to."""

import os
from pathlib import Path

from grove_api import GroveClient
from grove_api.kube.kubeconfig import is_configured
from grovectl import output
from grovectl.errors import CommandError
from grovectl.sandbox_state import State


def connect(kubeconfig: Path | None, context: str | None, *, timeout: float = 30) -> GroveClient:
    """The cluster that kubectl would use or, if there is none at all, the sandbox."""
    sandbox = State()
    if kubeconfig is None and context is None and not is_configured():
        if not sandbox.kubeconfig.exists():
            raise CommandError("no cluster is configured: pass --kubeconfig, or run `grove sandbox up`")
        output.note("No cluster is configured, so using the sandbox.")
        kubeconfig = sandbox.kubeconfig
    chosen = kubeconfig or os.environ.get("KUBECONFIG")
    if chosen and Path(chosen).resolve() == sandbox.kubeconfig:
        if not sandbox.is_running("apiserver"):
            raise CommandError("the sandbox is not running: start it with `grove sandbox up`")
        # Unlike kubectl, the Python client would send even loopback requests to the user's proxy.
        os.environ["no_proxy"] = "127.0.0.1"
    return GroveClient(kubeconfig, context, timeout=timeout, on_warning=output.warning)
