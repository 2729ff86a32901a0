"""The synchronous typed client."""

import builtins
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Generic, Self, TypeVar
from urllib.parse import quote

from kubernetes.client import ApiClient
from pydantic import ValidationError

from grove_api._credentials import DEFAULT_NAMESPACE, load_credentials
from grove_api._problems import describe, field_path
from grove_api._transport import Transport, bad_request
from grove_api.errors import UnreadableError
from grove_api.models import ClusterTopologyBinding, PodClique, PodCliqueScalingGroup, PodCliqueSet, Resource

__all__ = ["GroveClient", "ResourceClient"]

_R = TypeVar("_R", bound=Resource)

_FIELD_MANAGER = "grove"
_STRICT = {"fieldManager": _FIELD_MANAGER, "fieldValidation": "Strict"}


class GroveClient:
    """A connection to one cluster. Every failure is a GroveError.

    Credentials come from `kubeconfig`, else `$KUBECONFIG`, else `~/.kube/config`, else the pod's service
    account; or from `api_client`, which stays the caller's to close. `timeout` is in seconds, for each
    request. `on_warning` is given each warning that the API server sends.
    """

    def __init__(
        self,
        kubeconfig: str | Path | None = None,
        context: str | None = None,
        *,
        api_client: ApiClient | None = None,
        timeout: float = 30.0,
        on_warning: Callable[[str], None] | None = None,
    ) -> None:
        self._owns_connections = api_client is None
        self.namespace: str = DEFAULT_NAMESPACE
        if api_client is None:
            configuration, self.namespace = load_credentials(kubeconfig, context)
            api_client = ApiClient(configuration)
        elif kubeconfig or context:
            raise ValueError("api_client has its own credentials: leave out kubeconfig and context")
        self._transport = Transport(api_client, timeout=timeout, on_warning=on_warning)
        self.server: str = self._transport.server
        self.pod_clique_sets = self.resource(PodCliqueSet)
        self.pod_cliques = self.resource(PodClique)
        self.pod_clique_scaling_groups = self.resource(PodCliqueScalingGroup)
        self.cluster_topology_bindings = self.resource(ClusterTopologyBinding)

    def resource(self, model: type[_R]) -> "ResourceClient[_R]":
        """The client for the kind that `model` describes."""
        return ResourceClient(self, model)

    def request(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        body: Any = None,
        content_type: str | None = None,
    ) -> dict[str, Any]:
        """Any request that the API server answers with a JSON object, such as `GET /api/v1/nodes`.

        Parameters that are None are left out. A PATCH is a merge patch unless `content_type` says otherwise.
        """
        method = method.upper()
        usual = "application/merge-patch+json" if method == "PATCH" else "application/json"
        return self._transport.request(method, path, params or {}, body, content_type or usual)

    def close(self) -> None:
        """Release the connections."""
        if self._owns_connections:
            self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class ResourceClient(Generic[_R]):
    """The objects of one kind.

    `namespace` defaults to the object's own, then to the client's. Cluster-wide kinds ignore it.
    Writes refuse fields that the cluster's schema does not have.
    """

    def __init__(self, client: GroveClient, model: type[_R]) -> None:
        self._client = client
        self._model = model
        self._type = model.resource_type

    def get(self, name: str, *, namespace: str | None = None) -> _R:
        """The object. Raises NotFoundError if there is none."""
        return self._read(self._client.request("GET", self._object_path(name, namespace)))

    def list(
        self,
        *,
        namespace: str | None = None,
        all_namespaces: bool = False,
        label_selector: str | None = None,
        page_size: int = 500,
    ) -> builtins.list[_R]:
        """All matching objects as of one moment, fetched `page_size` at a time."""
        path = self._path(None if all_namespaces else namespace or self._client.namespace)
        params = {"labelSelector": label_selector, "limit": page_size}
        found: builtins.list[_R] = []
        while True:
            page = self._client.request("GET", path, params=params)
            # The items of built-in kinds come without apiVersion and kind.
            identity = {"apiVersion": page.get("apiVersion"), "kind": self._type.kind}
            found.extend(self._read(identity | item) for item in page.get("items") or ())
            params["continue"] = page.get("metadata", {}).get("continue")
            if not params["continue"]:
                return found

    def create(self, obj: _R | Mapping[str, Any], *, namespace: str | None = None) -> _R:
        """Create the object and return it as stored. Raises ConflictError if it exists."""
        manifest, namespace = self._outgoing(obj, namespace)
        path = self._path(namespace, manifest["apiVersion"])
        return self._read(self._client.request("POST", path, params=_STRICT, body=manifest))

    def apply(
        self,
        obj: _R | Mapping[str, Any],
        *,
        namespace: str | None = None,
        field_manager: str = _FIELD_MANAGER,
        force: bool = False,
    ) -> _R:
        """Create or update by server-side apply, and return the object as stored.

        Raises ConflictError if another manager owns a field that would change, unless `force` is set,
        or if `obj` has a resourceVersion and the stored object has moved on.
        """
        manifest, namespace = self._outgoing(obj, namespace)
        reply = self._client.request(
            "PATCH",
            self._object_path(manifest["metadata"].get("name"), namespace, manifest["apiVersion"]),
            params=_STRICT | {"fieldManager": field_manager, "force": force},
            body=manifest,
            content_type="application/apply-patch+yaml",
        )
        return self._read(reply)

    def patch(self, name: str, patch: Mapping[str, Any], *, namespace: str | None = None) -> _R:
        """Apply a JSON merge patch: None removes a field, and a list replaces the whole list."""
        path = self._object_path(name, namespace)
        return self._read(self._client.request("PATCH", path, params=_STRICT, body=dict(patch)))

    def scale(self, name: str, replicas: int, *, namespace: str | None = None) -> None:
        """Set `spec.replicas` through `/scale`, as an autoscaler does."""
        if self._type.scale_selector is None:
            raise bad_request(f"a {self._type.kind} has no replicas to scale")
        path = f"{self._object_path(name, namespace)}/scale"
        self._client.request("PATCH", path, params=_STRICT, body={"spec": {"replicas": replicas}})

    def delete(self, name: str, *, namespace: str | None = None) -> None:
        """Start deleting the object and all that it owns. Raises NotFoundError if there is none."""
        path = self._object_path(name, namespace)
        self._client.request("DELETE", path, params={"propagationPolicy": "Background"})

    def _api_version(self, version: str) -> str:
        return f"{self._type.group}/{version}" if self._type.group else version

    def _path(self, namespace: str | None, api_version: str | None = None) -> str:
        root = "/apis" if self._type.group else "/api"
        scope = (
            f"/namespaces/{_segment('namespace', namespace)}" if namespace and self._type.namespaced else ""
        )
        return f"{root}/{api_version or self._api_version(self._type.versions[0])}{scope}/{self._type.plural}"

    def _object_path(self, name: object, namespace: str | None, api_version: str | None = None) -> str:
        collection = self._path(namespace or self._client.namespace, api_version)
        return f"{collection}/{_segment(f'{self._type.kind} name', name)}"

    def _outgoing(self, obj: _R | Mapping[str, Any], namespace: str | None) -> tuple[dict[str, Any], str]:
        """What to send, and to which namespace. The manifest's own apiVersion decides its defaults."""
        served = [self._api_version(version) for version in self._type.versions]
        given = obj.to_manifest() if isinstance(obj, Resource) else obj
        manifest = {"apiVersion": served[0], "kind": self._type.kind, **given}
        if manifest["kind"] != self._type.kind or manifest["apiVersion"] not in served:
            raise bad_request(
                f"expected a {self._type.kind} of {' or '.join(served)}, "
                f"not a {manifest['kind']!r} of {manifest['apiVersion']!r}"
            )
        metadata = manifest.get("metadata") or {}
        if not isinstance(metadata, Mapping):
            raise bad_request(f"the metadata of a {self._type.kind} must be a mapping")
        # An object that was read has these, but they are the server's to write.
        manifest.pop("status", None)
        manifest["metadata"] = {key: value for key, value in metadata.items() if key != "managedFields"}
        own = metadata.get("namespace")
        if self._type.namespaced and namespace and own and own != namespace:
            raise bad_request(
                f"{self._type.kind} {metadata.get('name')!r} names the namespace {own!r}, "
                f"not {namespace!r}: leave one of them out"
            )
        return manifest, namespace or own or self._client.namespace

    def _read(self, manifest: dict[str, Any]) -> _R:
        try:
            return self._model.from_manifest(manifest)
        except ValidationError as error:
            problems = "; ".join(f"{field_path(each['loc'])}: {describe(each)}" for each in error.errors())
            name = manifest.get("metadata", {}).get("name")
            raise UnreadableError(
                f"cannot read {self._type.kind} {name!r}: {problems}; correct it, or upgrade grove-api"
            ) from error


def _segment(what: str, value: object) -> str:
    # An empty name would address the whole collection, and a DELETE would then empty it.
    if not isinstance(value, str) or value in ("", ".", "..") or "/" in value:
        raise bad_request(f"{value!r} is not a valid {what}" if value else f"the {what} is missing")
    return quote(value, safe="")
