"""Starts and stops a sandbox's processes. `State.processes` finds the ones that are running."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

from grovectl.errors import CommandError
from grovectl.sandbox_state import State

_GRACE_SECONDS = 8
# Settings meant for the user's other clusters, or for their own etcd, would redirect ours.
_FOREIGN_PREFIXES = ("ETCD_", "KUBERNETES_", "KUBECONFIG")


class Processes:
    def __init__(self, state: State) -> None:
        self._state = state
        self._children: dict[str, subprocess.Popen[bytes]] = {}

    def running(self) -> dict[str, psutil.Process]:
        """Return the running process of each component."""
        return dict(self._state.processes())

    def alive(self, component: str) -> bool:
        if child := self._children.get(component):
            return child.poll() is None
        return self._state.is_running(component)

    def start(self, component: str, command: Sequence[str], variables: Mapping[str, str]) -> None:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_FOREIGN_PREFIXES) and not name.lower().endswith("_proxy")
        }
        log_file = self._state.log(component)
        log_file.touch(mode=0o600)
        with log_file.open("ab") as log:
            self._children[component] = subprocess.Popen(
                command,
                cwd=self._state.run,
                env={**inherited, **variables, **self._state.process_marker(component)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                umask=0o077,
            )

    def stop(self, component: str, signal_number: int = signal.SIGTERM) -> None:
        """Signal the component and wait for it to exit. If it outlasts its grace period, kill it."""
        targets = {process for name, process in self._state.processes() if name == component}
        child = self._children.pop(component, None)
        if child and child.poll() is None:
            targets.add(psutil.Process(child.pid))
        if not (_end(targets, signal_number) or _end(targets, signal.SIGKILL)):
            pids = ", ".join(str(process.pid) for process in targets)
            raise CommandError(f"the sandbox's {component} (process {pids}) survived SIGKILL: try again")
        if child:
            child.wait()


def _end(processes: set[psutil.Process], signal_number: int) -> bool:
    for process in processes:
        # psutil checks that the pid still belongs to the process that we found.
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal_number)
    deadline = time.monotonic() + _GRACE_SECONDS
    while not all(map(_gone, processes)):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def _gone(process: psutil.Process) -> bool:
    try:
        # In a container, the first process may never reap zombies. A zombie holds no port once its last
        # thread has ended, so it counts as gone.
        return not process.is_running() or (
            process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        )
    except psutil.NoSuchProcess:
        return True
