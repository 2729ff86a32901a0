"""Private namespaces, in which a kubelet can do as it likes and leave no trace on the machine.

The network inside has no way out. When the command ends, so does every process, mount and interface.
"""

import ctypes
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from cluster import tools
from cluster.tools import run

FOLDER_VARIABLE = "GROVE_TEST_NODE_DIR"
API_ADDRESS = "10.96.0.1"
"""That of the `kubernetes` Service. The API server listens on it, since there is no kube-proxy."""
NODE_ADDRESS = "10.244.0.1"
POD_NETWORK = "10.244.0.0/24"
BRIDGE = "pods"

_CGROUPS = Path("/sys/fs/cgroup")
_CLONE_NEWCGROUP = 0x02000000
# A kubelet sets these, and no namespace covers them.
_KERNEL_SETTINGS = (
    "kernel/keys/root_maxbytes",
    "kernel/keys/root_maxkeys",
    "kernel/panic",
    "kernel/panic_on_oops",
    "vm/overcommit_memory",
    "vm/panic_on_oom",
)


class _Hierarchy(NamedTuple):
    mount: Path
    kind: str
    options: str


def call(command: Sequence[str], folder: Path) -> int:
    """Run `command` inside, with `folder` for its files, and return its exit code."""
    with _own_cgroups(folder.name) as cgroups:

        def join() -> None:
            for cgroup in cgroups:
                (cgroup / "cgroup.procs").write_text("0")
            if ctypes.CDLL(None).unshare(_CLONE_NEWCGROUP):
                raise OSError("cannot make a cgroup namespace")
            if _CGROUPS / folder.name in cgroups:
                # Version 2 alone: containers get controllers only if no process is left at the top.
                (cgroups[0] / "node").mkdir()
                (cgroups[0] / "node/cgroup.procs").write_text("0")

        namespaces = ("--net", "--mount", "--pid", "--uts", "--ipc")
        return subprocess.call(
            [
                # If we are killed outright, the namespaces still end.
                *("setpriv", "--pdeathsig=KILL", "unshare", *namespaces, "--kill-child", "--mount-proc"),
                # The shell stays as process 1, to reap containerd's shims.
                *("bash", "-c", '"$@"; exit', "bash", sys.executable, "-m", __name__, *command),
            ],
            env=os.environ | {FOLDER_VARIABLE: str(folder), "PATH": tools.search_path()},
            preexec_fn=join,
        )


def _hierarchies() -> list[_Hierarchy]:
    mounts = (line.split() for line in Path("/proc/self/mounts").read_text().splitlines())
    return [
        _Hierarchy(Path(mount), kind, options)
        for _, mount, kind, options, *_ in mounts
        if kind in ("cgroup", "cgroup2") and Path(mount).is_relative_to(_CGROUPS)
    ]


@contextmanager
def _own_cgroups(name: str) -> Iterator[list[Path]]:
    """One in each hierarchy. A container's cgroup outlives its namespaces, so all go under ours."""
    memberships = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    made = []
    try:
        for mount, kind, options in _hierarchies():
            # Version 2 delegates no controller from a cgroup that has processes, except from the root.
            parent = mount
            if kind == "cgroup":
                ours = next(
                    path for _, names, path in memberships if names.split(",")[0] in options.split(",")
                )
                parent = mount / ours.lstrip("/")
            (parent / name).mkdir()
            made.append(parent / name)
            if "cpuset" in options.split(","):
                for file in ("cpuset.cpus", "cpuset.mems"):
                    (parent / name / file).write_text((parent / file).read_text())
        yield made
    finally:
        for cgroup in made:
            _remove_cgroup(cgroup)


def _remove_cgroup(cgroup: Path) -> None:
    deadline = time.monotonic() + 60
    while cgroup.exists():
        try:
            for folder, _, _ in os.walk(cgroup, topdown=False):
                Path(folder).rmdir()
        except OSError:
            # Its processes have been killed, but may not have gone yet.
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def _furnish(folder: Path) -> None:
    """Runs inside."""
    _remount_cgroups()
    run("mount", "--make-rshared", "/")
    run("mount", "--types=tmpfs", "tmpfs", "/run")
    for shared in (Path("/var/lib"), Path("/var/log")):
        (folder / shared.name).mkdir()
        run("mount", "--bind", folder / shared.name, shared)
    for setting in (Path("/proc/sys", name) for name in _KERNEL_SETTINGS):
        (folder / setting.name).write_text(setting.read_text())
        run("mount", "--bind", folder / setting.name, setting)
    run("ip", "link", "set", "lo", "up")
    run("ip", "address", "add", API_ADDRESS, "dev", "lo")
    # With an address of its own: otherwise it borrows a pod's, and changes it when that pod goes.
    run("ip", "link", "add", BRIDGE, "address", "02:00:00:00:00:01", "up", "type", "bridge")
    run("ip", "address", "add", f"{NODE_ADDRESS}/24", "dev", BRIDGE)


def _remount_cgroups() -> None:
    """Mounted anew, each hierarchy starts at our own cgroup."""
    for mount, kind, options in _hierarchies():
        run("umount", mount)
        run("mount", f"--types={kind}", f"--options={options}", "cgroup", mount)


if __name__ == "__main__":
    if os.getppid() != 1 or FOLDER_VARIABLE not in os.environ:
        sys.exit("this would change the machine's own mounts and network: use `make test-cluster`")
    _furnish(Path(os.environ[FOLDER_VARIABLE]))
    os.execv(sys.argv[1], sys.argv[1:])
