"""Chooses the cluster and the credentials of a client, in the order that kubectl uses."""

import os
from collections.abc import Callable
from pathlib import Path

from kubernetes.client import ApiClient, Configuration
from kubernetes.config import ConfigException, incluster_config

from grove_api.errors import CredentialsError
from grove_api.kube.kubeconfig import (
    DEFAULT_NAMESPACE,
    Kubeconfig,
    KubeconfigError,
    find_files,
    pod_namespace,
    search_path,
)

# How many connections are kept for reuse. The library's default follows the number of cores, which is too
# few for a client that several threads share, since each watch holds a connection.
_POOL_SIZE = 32


def connect(
    kubeconfig: str | Path | None, context: str | None, api_client: ApiClient | None
) -> tuple[ApiClient, str]:
    """Return the ApiClient and the default namespace for a client's arguments."""
    if api_client is None:
        configuration, namespace = _load_credentials(kubeconfig, context)
        configuration.connection_pool_maxsize = _POOL_SIZE
        return ApiClient(configuration), namespace
    if kubeconfig or context:
        raise ValueError("api_client has its own credentials: leave out kubeconfig and context")
    return api_client, DEFAULT_NAMESPACE


def _load_credentials(kubeconfig: str | Path | None, context: str | None) -> tuple[Configuration, str]:
    source = f"the kubeconfig {kubeconfig or search_path()}"
    try:
        if files := find_files(kubeconfig):
            chosen = Kubeconfig(files, context)
            return chosen.authenticate(), chosen.namespace
        if not kubeconfig and not context and "KUBERNETES_SERVICE_HOST" in os.environ:
            source = "the pod's service account"
            configuration = Configuration()
            load_in_cluster: Callable[[Configuration], None] = incluster_config.load_incluster_config
            load_in_cluster(configuration)
            return configuration, pod_namespace() or DEFAULT_NAMESPACE
    except (KubeconfigError, ConfigException, OSError) as error:
        raise CredentialsError(f"cannot use {source}: {error}") from error
    raise CredentialsError(f"{source} is missing or empty: name one that exists, or set KUBECONFIG")
