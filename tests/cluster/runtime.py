"""containerd, with the images that were built."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cluster import images, tools
from cluster.enclosure import BRIDGE, POD_NETWORK
from harness.waiting import eventually

SOCKET = Path("/run/containerd/containerd.sock")


def ctr(*arguments: object) -> str:
    return tools.run("ctr", "--timeout=5m", "--connect-timeout=2m", "--namespace=k8s.io", *arguments)


def kill_containers() -> None:
    for task in ctr("tasks", "list", "--quiet").split():
        # It may have ended by itself since.
        subprocess.run(
            ["ctr", "--namespace=k8s.io", "tasks", "kill", "--signal=KILL", task], capture_output=True
        )


@contextmanager
def running(folder: Path) -> Iterator[None]:
    addresses = {"type": "host-local", "subnet": POD_NETWORK, "routes": [{"dst": "0.0.0.0/0"}]}
    plugin = {"type": "bridge", "bridge": BRIDGE, "isGateway": True, "ipam": addresses}
    (folder / "cni").mkdir()
    (folder / "cni/pods.conflist").write_text(
        json.dumps({"cniVersion": "0.4.0", "name": "pods", "plugins": [plugin]})
    )
    (folder / "containerd.toml").write_text(f"""
version = 2
# It would create a folder in the machine's /opt.
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{images.BASE}"
# Root in a container or a virtual machine may be unable to lower the score.
restrict_oom_score_adj = true
cni.bin_dir = "{tools.RUNTIME / "usr/lib/cni"}"
cni.conf_dir = "{folder / "cni"}"
""")
    with (folder / "containerd.log").open("wb") as log:
        daemon = subprocess.Popen(
            ["containerd", f"--config={folder / 'containerd.toml'}"], stdout=log, stderr=log
        )
    try:
        eventually(SOCKET.exists, timeout=120)
        for archive in (folder / "images").iterdir():
            ctr("images", "import", archive)
        yield
    finally:
        daemon.kill()
        daemon.wait()
