"""Finding and reading kubeconfig files as kubectl does.

The `kubernetes` package does the merging and runs the credential plugins. It is imported only when there is a
file to read, because it takes half a second and some 20 MiB, which a process in a pod can do without.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

if TYPE_CHECKING:
    from kubernetes.client import Configuration

DEFAULT_NAMESPACE = "default"
SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
"""The folder in which a pod finds its token, its namespace and the cluster's CA."""


class KubeconfigError(Exception):
    """A kubeconfig cannot be used. The text gives the cause, and the caller adds which file it asked for."""


def search_path() -> str:
    """Return the files in which kubectl would look: `$KUBECONFIG`, else `~/.kube/config`."""
    return os.environ.get("KUBECONFIG") or "~/.kube/config"


def find_files(named: str | Path | None = None) -> list[Path]:
    """Return the `named` file or else those of the search path, without any that is missing or empty."""
    candidates = [named] if named else search_path().split(os.pathsep)
    paths = [Path(path).expanduser() for path in candidates if path]
    return [path for path in paths if path.is_fifo() or (path.is_file() and path.stat().st_size)]


def is_configured() -> bool:
    """Return whether the user has chosen any cluster: by `$KUBECONFIG`, as a pod, or in `~/.kube/config`."""
    if os.environ.get("KUBECONFIG") or os.environ.get("KUBERNETES_SERVICE_HOST"):
        return True
    try:
        configs = [yaml.safe_load(file.read_bytes()) or {} for file in find_files()]
        # Deleting one's last kind or minikube cluster leaves a file with nothing in it.
        return any(config.get("clusters") or config.get("contexts") for config in configs)
    except (OSError, yaml.YAMLError, AttributeError):
        # A broken file is still the user's choice of cluster, and connecting will say what is wrong with it.
        return True


def pod_namespace(service_account: Path = SERVICE_ACCOUNT) -> str | None:
    """Return the namespace of the pod in which this process runs, or None outside a pod."""
    file = service_account / "namespace"
    return (file.read_text().strip() or None) if file.exists() else None


def context_namespace(files: list[Path]) -> str:
    """Return the namespace of the current context, or the default one if the files do not say.

    This spares a process that may never connect the second and the memory that importing the library costs.
    """
    try:
        configs = [yaml.safe_load(file.read_bytes()) or {} for file in files]
        current = next(config["current-context"] for config in configs if config.get("current-context"))
        contexts = (entry for config in configs for entry in config.get("contexts") or ())
        chosen = next(entry["context"] for entry in contexts if entry["name"] == current)
        return str(chosen.get("namespace") or DEFAULT_NAMESPACE)
    except (OSError, yaml.YAMLError, StopIteration, LookupError, TypeError, AttributeError):
        return DEFAULT_NAMESPACE  # Connecting will say what is wrong with the files.


class Kubeconfig:
    """One context of the merged `files`: the named `context`, or else the current one.

    The files are read once, so a later `kubectl config use-context` does not move a running process to another
    cluster. No credential plugin runs before `authenticate` is called. Raises KubeconfigError.
    """

    def __init__(self, files: list[Path], context: str | None = None) -> None:
        if not files:
            raise KubeconfigError("it is missing or empty")
        with _library() as library:
            merged = library.KubeConfigMerger(os.pathsep.join(map(str, files)))
            # kubectl takes the first file's current context. The library would take the last file's.
            currents = (file.get("current-context") for file in merged.config_files.values())
            context = context or next(filter(None, currents), None)
            if not context:
                raise KubeconfigError(
                    "it has no current context: choose one with `kubectl config use-context`"
                )
            contexts = [entry["name"] for entry in merged.config.value["contexts"]]
            if context not in contexts:
                raise KubeconfigError(f"it has no context {context!r}, only: {', '.join(contexts) or 'none'}")
            self._loader = library.KubeConfigLoader(
                merged.config, context, config_base_path=None, config_persister=merged.save_changes
            )
            chosen = self._loader.current_context["context"]
            cluster = merged.config["clusters"].get_with_name(chosen["cluster"])["cluster"].value
            if not cluster.get("server"):
                raise KubeconfigError(f"the cluster of context {context!r} has no server")
            entry = merged.config["users"].get_with_name(chosen.get("user"), safe=True)
            user = (entry.safe_get("user") if entry else None) or {}
            self._plugin: str | None = user["exec"]["command"] if "exec" in user else None
        self.server: str = cluster["server"]
        self.namespace: str = chosen.get("namespace") or DEFAULT_NAMESPACE
        self.proxy: str | None = cluster.get("proxy-url") or None
        self.tls_server_name: str | None = cluster.get("tls-server-name") or None

    def authenticate(self) -> "Configuration":
        """Return the connection settings with fresh credentials. Raises KubeconfigError.

        Each call reads the token file or runs the credential plugin again, so it can block.
        """
        from kubernetes.client import Configuration

        configuration = Configuration(host="")
        with _library():
            self._loader.load_and_set(configuration)
        # The library only logs a plugin's failure, and would go on as an anonymous user.
        if self._plugin and not configuration.api_key and not configuration.cert_file:
            raise KubeconfigError(f"its plugin {self._plugin!r} gave no credentials: log in again")
        return configuration

    @property
    def expiry(self) -> datetime | None:
        """When the credentials from the last `authenticate` expire, if their plugin said so."""
        return getattr(self._loader, "expiry", None)


@contextmanager
def _library() -> Iterator[Any]:
    """Yield the library's kubeconfig module, which has no annotations, and translate what it raises."""
    from kubernetes.config import ConfigException, kube_config

    try:
        yield kube_config
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the offending line, which may hold a token.
        where = f"line {error.problem_mark.line + 1}" if error.problem_mark else "it"
        raise KubeconfigError(f"{where} is not valid YAML") from error
    except (ConfigException, OSError) as error:
        raise KubeconfigError(" ".join(str(error).split())) from error
    # The library checks little, so a malformed kubeconfig surfaces as any of these.
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise KubeconfigError("it does not have the form of a kubeconfig") from error
