"""Brings a sandbox up and down."""

import random
import signal
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from grovectl import binaries
from grovectl.errors import CommandError
from grovectl.sandbox import install, nodes
from grovectl.sandbox.api import RequestFailed, Server
from grovectl.sandbox.components import CONTROL_PLANE, GROVE, PORTS, Components
from grovectl.sandbox.credentials import Credentials
from grovectl.sandbox.processes import Processes
from grovectl.sandbox_state import Settings, State, locked

_START_SECONDS = 120
# For each component that has a probe, the name of its port and the path that answers once it is ready.
_PROBES = {
    "apiserver": ("apiserver", "/readyz"),
    "webhook": ("webhook", "/readyz"),
    "operator": ("health", "/healthz"),
}


class _PortTaken(CommandError):
    pass


class Sandbox:
    """The sandbox in `folder`, whether or not it is running.

    Without `grove` it has the CRDs, but neither operator nor webhook. With `for_tests`, etcd does not wait
    for the disk, and the API server logs the operator's requests. `gang_scheduling` turns on gang scheduling
    and topology-aware scheduling where the configuration is silent on them; it is the default but for tests.
    """

    def __init__(
        self,
        folder: Path | None = None,
        *,
        grove: bool = True,
        for_tests: bool = False,
        gang_scheduling: bool | None = None,
    ) -> None:
        self.state = State(folder)
        self.credentials = Credentials(self.state)
        self.processes = Processes(self.state)
        self.components = CONTROL_PLANE + GROVE if grove else CONTROL_PLANE
        self._grove = grove
        self._for_tests = for_tests
        self._gang_scheduling = not for_tests if gang_scheduling is None else gang_scheduling

    def api(self) -> Server:
        """Return a connection to the API server as its administrator."""
        url = self.state.load().url("apiserver")
        return Server(url, self.credentials.trust(), self.credentials.token("admin"))

    def up(
        self,
        *,
        node_count: int | None = None,
        gpus_per_node: int | None = None,
        start_delay: float | None = None,
        exit_delay: float | None = None,
        on_step: Callable[[str], None] = lambda step: None,
    ) -> Settings:
        """Start whatever is not running, and return once all is ready. An omitted setting stays as it was."""
        binaries.fetch()
        with locked(self.state.folder):
            if not self.state.exists():
                # Processes may be left from a sandbox whose folder was deleted while it ran.
                self._stop_all()
            self.state.claim()
            stored = self.state.load()
            settings = replace(
                stored,
                nodes=stored.nodes if node_count is None else node_count,
                gpus_per_node=stored.gpus_per_node if gpus_per_node is None else gpus_per_node,
                start_delay=stored.start_delay if start_delay is None else start_delay,
                exit_delay=stored.exit_delay if exit_delay is None else exit_delay,
            )
            cold = not self.processes.running()
            if cold:
                settings = replace(settings, ports=_free_ports(stored.ports))
                for component in self.components:
                    self.state.log(component).unlink(missing_ok=True)
            elif (settings.start_delay, settings.exit_delay) != (stored.start_delay, stored.exit_delay):
                self.stop("kubelets")
            self.state.save(settings)
            try:
                try:
                    self._converge(settings, on_step)
                except _PortTaken:
                    if not cold:
                        raise
                    # The port was free when we chose it, but another sandbox that is starting may have chosen
                    # it too.
                    self._stop_all()
                    self.state.save(settings := replace(settings, ports=_free_ports({})))
                    self._converge(settings, on_step)
            except BaseException:
                if cold:
                    self._stop_all()
                raise
        return settings

    def down(self, *, wipe: bool = False) -> bool:
        """Stop every process, and return whether any was running. This works even if the folder is damaged."""
        with locked(self.state.folder) if self.state.folder.is_dir() else nullcontext():
            was_running = bool(self.processes.running())
            self._stop_all()
            if wipe:
                self.state.wipe()
        return was_running

    def start(self, *components: str) -> None:
        """Start those of `components` that are not running, and wait until all are ready."""
        self._launch(*components)
        for component in components:
            self._wait_ready(component)

    def stop(self, component: str, signal_number: int = signal.SIGTERM) -> None:
        self.processes.stop(component, signal_number)

    def ready(self, component: str) -> bool:
        """Return whether a running component passes its probe. One that has no probe counts as ready."""
        if component not in _PROBES:
            return True
        port, path = _PROBES[component]
        if component == "apiserver":
            return self.api().answers(path)
        # Like a kubelet's probe, this one sends no token and checks no certificate, since the webhook has a
        # CA of its own.
        unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
        return Server(self.state.load().url(port), unverified).answers(path)

    def _converge(self, settings: Settings, on_step: Callable[[str], None]) -> None:
        self.credentials.create()
        self.credentials.write_kubeconfigs(settings.url("apiserver"))
        if self._components().write_operator_config(gang_scheduling=self._gang_scheduling):
            # The operator and the webhook read their configuration only when they start.
            for component in GROVE:
                self.stop(component)
        api = self.api()

        on_step("Starting etcd and the API server")
        self._launch("etcd", "apiserver")
        from grove_scheduler_api.crds import all_crds  # This slow import runs while the API server starts.

        crds = all_crds()
        self._wait_ready("apiserver")

        # The garbage collector looks for new kinds only every 30 s, so install the CRDs before it starts.
        on_step("Installing the CRDs and the nodes")
        install.apply_definitions(api, crds)
        install.apply_namespace(api)
        if self._grove:
            install.apply_webhooks(api, settings.url("webhook"))
            if install.converge_authorizer(api, settings.url("webhook"), self.state.operator_config):
                self.stop("webhook")
        nodes.converge(api, settings)
        self._wait("apiserver", lambda: install.served(api, crds))

        on_step("Starting the controllers")
        self.start(*self.components)
        # Until the controller manager has made this account, every pod is refused.
        account = "/api/v1/namespaces/default/serviceaccounts/default"
        self._wait("controller-manager", lambda: api.answers(account))
        self._raise_if_exited(*self.components)

    def _components(self) -> Components:
        return Components(self.state, self.state.load(), self.credentials, binaries.folder(), self._for_tests)

    def _launch(self, *components: str) -> None:
        for component in components:
            if not self.processes.alive(component):
                launch = self._components().prepare(component)
                self.processes.start(component, launch.command, launch.variables)

    def _wait_ready(self, component: str) -> None:
        self._wait(component, lambda: self.ready(component))

    def _wait(self, component: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while True:
            self._raise_if_exited("etcd", component)
            with suppress(RequestFailed):
                if condition():
                    return
            if time.monotonic() > deadline:
                raise self._failure(component, f"was not ready after {_START_SECONDS} s")
            time.sleep(0.1)

    def _raise_if_exited(self, *components: str) -> None:
        for component in components:
            if not self.processes.alive(component):
                raise self._failure(component, "has exited")

    def _failure(self, component: str, what: str) -> CommandError:
        log = self.state.log(component)
        lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
        last_line = f" ({lines[-1][:300]})" if lines else ""
        failure = _PortTaken if "address already in use" in " ".join(lines[-5:]).lower() else CommandError
        return failure(f"the sandbox's {component} {what}{last_line}: see {log}")

    def _stop_all(self) -> None:
        # A later release may have started components that this one does not know.
        unknown = self.processes.running().keys() - {*CONTROL_PLANE, *GROVE}
        for component in (*unknown, *reversed(CONTROL_PLANE + GROVE)):
            # The API server holds no state, and would wait a minute for other people's watches to end.
            self.stop(component, signal.SIGKILL if component == "apiserver" else signal.SIGTERM)


def _free_ports(previous: dict[str, int]) -> dict[str, int]:
    """Choose a free port for each server. A previous port is kept if it is free, so that clients can
    reconnect.
    """
    ports: dict[str, int] = {}
    for name in PORTS:
        # Stay below the ephemeral range, in which an outgoing connection could take the port before we bind
        # it.
        candidates = [previous.get(name), *random.sample(range(20000, 32000), 100)]
        port = next((port for port in candidates if port and port not in ports.values() and _free(port)), 0)
        if not port:
            raise CommandError("cannot listen on 127.0.0.1: check that the loopback interface is up")
        ports[name] = port
    return ports


def _free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True
