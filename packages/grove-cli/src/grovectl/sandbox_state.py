"""The sandbox's folder and running processes, as any command may look at them.

The folder is a stored format: later releases must open what this one wrote. The code that runs a sandbox is in
`grovectl.sandbox`, which only `grove sandbox` and the pytest fixtures load.
"""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from grovectl.errors import CommandError

FORMAT = 1
FOLDER_VARIABLE = "GROVE_SANDBOX_DIR"
CONTEXT = "grove-sandbox"

_PROCESS_VARIABLE = "GROVE_SANDBOX_PROCESS"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings that `up` remembers. A new field needs a default, so that older folders still open."""

    nodes: int = 16
    gpus_per_node: int = 8
    start_delay: float = 2.0
    exit_delay: float = 1.0
    ports: dict[str, int] = field(default_factory=dict)

    def url(self, server: str) -> str:
        scheme = "https" if server in ("apiserver", "webhook") else "http"
        return f"{scheme}://127.0.0.1:{self.ports[server]}"


class State:
    """The paths in one sandbox's folder, which only its owner can enter."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or _default_folder()).expanduser().resolve()
        self.settings_file = self.folder / "sandbox.json"
        self.kubeconfig = self.folder / "kubeconfig"
        self.operator_config = self.folder / "operator.yaml"
        self.credentials = self.folder / "credentials"
        self.etcd = self.folder / "etcd"
        self.logs = self.folder / "logs"
        self.run = self.folder / "run"
        """The folder for sockets and generated configuration. Nothing in it has to survive `down`."""
        self.audit_log = self.logs / "audit.jsonl"

    def exists(self) -> bool:
        return self.settings_file.exists()

    def log(self, component: str) -> Path:
        return self.logs / f"{component}.log"

    def process_marker(self, component: str) -> dict[str, str]:
        """Return the environment variable that identifies a process as this sandbox's `component`.

        A process has the variable from its first instant, unlike a pid file. So a reused pid is never mistaken
        for ours, and a process is found even if `up` died while starting it or the folder has been deleted.
        """
        return {_PROCESS_VARIABLE: f"{component}:{self.folder}"}

    def processes(self) -> list[tuple[str, psutil.Process]]:
        """Return each running process of this sandbox, with the name of its component."""
        found = []
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                component, _, folder = process.environ().get(_PROCESS_VARIABLE, "").partition(":")
                if folder == str(self.folder):
                    found.append((component, process))
        return found

    def is_running(self, component: str) -> bool:
        return component in dict(self.processes())

    def load(self) -> Settings:
        """Return the stored settings, or the defaults if there is no sandbox yet."""
        if not self.exists():
            return Settings()
        afresh = "start afresh with `grove sandbox down --wipe`"
        try:
            stored = json.loads(self.settings_file.read_bytes())
            if stored["format"] > FORMAT:
                raise CommandError(
                    f"the sandbox in {self.folder} has format {stored['format']}, and this release reads "
                    f"up to {FORMAT}: upgrade grove, or {afresh}"
                )
            known = {
                key: type(default)(stored[key]) for key, default in vars(Settings()).items() if key in stored
            }
        except (ValueError, KeyError, TypeError) as error:
            raise CommandError(f"{self.settings_file} is damaged: {afresh}") from error
        return Settings(**known)

    def save(self, settings: Settings) -> None:
        write_private(self.settings_file, json.dumps({"format": FORMAT, **asdict(settings)}, indent=2))

    def claim(self) -> None:
        """Prepare the folder for a sandbox.

        A folder that holds other files is refused, because `down --wipe` might delete some of them.
        """
        if not self.exists():
            if any(path != _draft(self.settings_file) for path in self.folder.iterdir()):
                raise CommandError(
                    f"{self.folder} holds files that are not a sandbox's: "
                    f"set {FOLDER_VARIABLE} to a new or empty folder"
                )
            self.save(Settings())
        self.folder.chmod(0o700)
        for folder in (self.logs, self.run):
            folder.mkdir(mode=0o700, exist_ok=True)

    def wipe(self) -> None:
        if not self.exists():
            return
        for folder in (self.etcd, self.credentials, self.logs, self.run):
            if folder.exists():
                shutil.rmtree(folder)
        # The settings file goes last, because an interrupted wipe can be run again only while it exists.
        for file in (self.kubeconfig, self.operator_config, self.settings_file):
            _draft(file).unlink(missing_ok=True)
            file.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create `folder` and lock it against other processes. The lock is released if its holder dies."""
    import fcntl  # Not on Windows, where commands that only look for a sandbox must still work.

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def write_private(path: Path, text: str) -> None:
    """Replace `path` in one step with a file that only the user can read."""
    draft = _draft(path)
    draft.touch(mode=0o600)
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}.new")


def _default_folder() -> Path:
    if chosen := os.environ.get(FOLDER_VARIABLE):
        return Path(chosen)
    return Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state") / "grove" / "sandbox"


def no_proxy_with_loopback(environment: Mapping[str, str]) -> str:
    """Return the environment's `no_proxy` with the sandbox's address added.

    Unlike kubectl, the Python clients would send even loopback requests to the user's proxy.
    """
    exempt = (environment.get("no_proxy") or environment.get("NO_PROXY") or "").split(",")
    return "*" if exempt == ["*"] else ",".join(dict.fromkeys(filter(None, [*exempt, "127.0.0.1"])))
