"""Finds the cluster and the credentials for it, the way kubectl does."""

import os
from pathlib import Path
from typing import Any

import yaml
from kubernetes.client import ApiClient, Configuration
from kubernetes.config import ConfigException, incluster_config, kube_config

from grove_api.errors import CredentialsError

DEFAULT_NAMESPACE = "default"

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
# The loader checks little, so a malformed kubeconfig surfaces as any of these.
_MALFORMED = (ConfigException, OSError, yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError)
# Its functions have no annotations.
_kube_config: Any = kube_config
_incluster_config: Any = incluster_config


def connect(
    kubeconfig: str | Path | None, context: str | None, api_client: ApiClient | None
) -> tuple[ApiClient, str]:
    """What a client's arguments stand for: its ApiClient and its namespace."""
    if api_client is None:
        configuration, namespace = load_credentials(kubeconfig, context)
        return ApiClient(configuration), namespace
    if kubeconfig or context:
        raise ValueError("api_client has its own credentials: leave out kubeconfig and context")
    return api_client, DEFAULT_NAMESPACE


def load_credentials(kubeconfig: str | Path | None, context: str | None) -> tuple[Configuration, str]:
    """The connection settings and the namespace to use when none is named."""
    listed = os.environ.get("KUBECONFIG") or "~/.kube/config"
    candidates = [kubeconfig] if kubeconfig else [path for path in listed.split(os.pathsep) if path]
    source = f"the kubeconfig {kubeconfig or listed}"
    try:
        paths = [Path(path).expanduser() for path in candidates]
        if files := [path for path in paths if path.is_file() and path.stat().st_size]:
            return _from_kubeconfig(files, context)
        if not kubeconfig and not context and "KUBERNETES_SERVICE_HOST" in os.environ:
            source = "the pod's service account"
            return _from_service_account()
    except _MALFORMED as error:
        raise CredentialsError(f"cannot use {source}: {_cause(error)}") from error
    raise CredentialsError(f"{source} is missing or empty: name one that exists, or set KUBECONFIG")


def _from_kubeconfig(files: list[Path], context: str | None) -> tuple[Configuration, str]:
    merged = _kube_config.KubeConfigMerger(os.pathsep.join(map(str, files)))
    # kubectl takes the first file's current context. The loader would take the last's: another cluster.
    currents = (file.get("current-context") for file in merged.config_files.values())
    context = context or next(filter(None, currents), None)
    if not context:
        raise ConfigException("it has no current context: choose one with `kubectl config use-context`")
    contexts = [entry["name"] for entry in merged.config.value["contexts"]]
    if context not in contexts:
        raise ConfigException(f"it has no context {context!r}, only: {', '.join(contexts) or 'none'}")
    loader = _kube_config.KubeConfigLoader(
        merged.config, active_context=context, config_base_path=None, config_persister=merged.save_changes
    )
    configuration = Configuration(host="")
    loader.load_and_set(configuration)
    if not configuration.host:
        raise ConfigException(f"the cluster of context {context!r} has no server")

    chosen = loader.current_context["context"]
    users = {entry["name"]: entry["user"] for entry in merged.config.value["users"]}
    user = users.get(chosen.get("user")) or {}
    # The loader only logs a plugin's failure, and would go on as an anonymous user.
    if "exec" in user and not configuration.api_key and not configuration.cert_file:
        raise ConfigException(f"its plugin {user['exec']['command']!r} gave no credentials: log in again")
    return configuration, chosen.get("namespace") or DEFAULT_NAMESPACE


def _from_service_account() -> tuple[Configuration, str]:
    configuration = Configuration()
    _incluster_config.load_incluster_config(client_configuration=configuration)
    namespace = _POD_NAMESPACE.read_text().strip() if _POD_NAMESPACE.exists() else ""
    return configuration, namespace or DEFAULT_NAMESPACE


def _cause(error: Exception) -> str:
    # A YAML error quotes the offending line, which may hold a token.
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1} is not valid YAML"
    if isinstance(error, ConfigException | OSError):
        return " ".join(str(error).split())
    return "it does not have the form of a kubeconfig"
