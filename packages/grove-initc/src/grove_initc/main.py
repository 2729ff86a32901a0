"""The command `grove-initc`: a waiter fed from the pod's own arguments, files and environment."""

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from grove_initc import Cluster, UsageError, Waiter, _logs, parse_arguments

__all__ = ["main"]

_POD_INFO = "var/grove/pod-info"
_SERVICE_ACCOUNT = "var/run/secrets/kubernetes.io/serviceaccount"


def main(arguments: Sequence[str] | None = None, *, root: Path = Path("/")) -> int:
    """Return 0 once the cliques are ready, else 1. `root` is where the container's file system starts."""
    try:
        # As process 1 of its container, the waiter gets no signal for which it has no handler.
        _on_stop(signal.default_int_handler)
        ready = _waiter(sys.argv[1:] if arguments is None else arguments, root).run()
        _on_stop(signal.SIG_IGN)
    except UsageError as error:
        _logs.write(_logs.record("error", str(error)))
        return 1
    except KeyboardInterrupt:
        _logs.write(_logs.record("error", "stopped by a signal before the cliques were ready"))
        return 1
    return 0 if ready else 1


def _on_stop(handler: "signal._HANDLER") -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handler)


def _waiter(arguments: Sequence[str], root: Path) -> Waiter:
    needs = parse_arguments(arguments)
    namespace = _read(root / _POD_INFO / "namespace", volume="pod-info-vol")
    gang = _read(root / _POD_INFO / "podgangname", volume="pod-info-vol")
    ca_file, token_file = root / _SERVICE_ACCOUNT / "ca.crt", root / _SERVICE_ACCOUNT / "token"
    for credential in (ca_file, token_file):
        _read(credential, volume="sa-token-secret-vol")
    cluster = Cluster(server=_server(), ca_file=ca_file, token=token_file.read_text)
    return Waiter(needs, namespace=namespace, gang=gang, cluster=cluster)


def _read(path: Path, *, volume: str) -> str:
    try:
        content = path.read_text(errors="replace").strip()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; check the volume {volume}") from error
    if not content:
        raise UsageError(f"{path} is empty; check the volume {volume}")
    return content


def _server() -> str:
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT")
    if not host or not port:
        raise UsageError(
            "KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT must be set; run grove-initc inside a pod"
        )
    return f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
