"""The real webhook beside a release of the chart, whose own pod is only simulated."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager

import yaml


@contextmanager
def running_webhook(plane, folder, namespace, port=None, **config):
    """Run the webhook on loopback with only the chart's rights. Its log is the file `log` in `folder`."""
    kubeconfig = yaml.safe_load(plane.kubeconfig.read_text())
    token = plane.kubectl("create", "token", "grove-operator", "--namespace", namespace).stdout.strip()
    kubeconfig["users"][0]["user"] = {"token": token}
    kubeconfig["contexts"][0]["context"]["namespace"] = namespace
    (folder / "webhook.kubeconfig").write_text(json.dumps(kubeconfig))
    if port is None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
    server = {"bindAddress": "127.0.0.1", "port": port}
    (folder / "config").write_text(json.dumps({"server": {"webhooks": server}} | config))
    command = [sys.executable, "-m", "grove_webhook", "--config", folder / "config"]
    variables = {"KUBECONFIG": str(folder / "webhook.kubeconfig")}
    with (folder / "log").open("w") as log, subprocess.Popen(command, stderr=log, env=variables) as process:
        try:
            yield
        finally:
            process.kill()
