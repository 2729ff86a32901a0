"""Builds the requests for the objects of one kind, and reads the answers. Both clients use it."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar
from urllib.parse import quote

from pydantic import ValidationError

from grove_api._availability import Wait
from grove_api._problems import describe, field_path
from grove_api._protocol import Request
from grove_api._watch import Listing, WatchEvent
from grove_api.errors import UnreadableError, bad_request
from grove_api.models import Resource

_R = TypeVar("_R", bound=Resource)

FIELD_MANAGER = "grove"
_STRICT = {"fieldManager": FIELD_MANAGER, "fieldValidation": "Strict"}


class Kind(Generic[_R]):
    def __init__(self, model: type[_R], default_namespace: Callable[[], str]) -> None:
        self._model = model
        self._type = model.resource_type
        self._default_namespace = default_namespace

    def collection(self, namespace: str | None, all_namespaces: bool = False) -> str:
        return self._path(None if all_namespaces else namespace or self._default_namespace())

    def get(self, name: str, namespace: str | None) -> Request:
        return Request("GET", self._object_path(name, namespace))

    def listing(
        self, namespace: str | None, all_namespaces: bool, selector: str | None, size: int
    ) -> Listing:
        return Listing(self.collection(namespace, all_namespaces), {"labelSelector": selector, "limit": size})

    def create(self, obj: _R | Mapping[str, Any], namespace: str | None) -> Request:
        manifest, namespace = self._outgoing(obj, namespace)
        return Request("POST", self._path(namespace, manifest["apiVersion"]), _STRICT, manifest)

    def apply(self, obj: _R | Mapping[str, Any], namespace: str | None, manager: str, force: bool) -> Request:
        manifest, namespace = self._outgoing(obj, namespace)
        path = self._object_path(manifest["metadata"].get("name"), namespace, manifest["apiVersion"])
        params = _STRICT | {"fieldManager": manager, "force": force}
        return Request("PATCH", path, params, manifest, "application/apply-patch+yaml")

    def patch(self, name: str, patch: Mapping[str, Any], namespace: str | None) -> Request:
        return Request("PATCH", self._object_path(name, namespace), _STRICT, dict(patch))

    def scale(self, name: str, replicas: int, namespace: str | None) -> Request:
        if self._type.scale_selector is None:
            raise bad_request(f"a {self._type.kind} has no replicas to scale")
        path = f"{self._object_path(name, namespace)}/scale"
        return Request("PATCH", path, _STRICT, {"spec": {"replicas": replicas}})

    def delete(self, name: str, namespace: str | None) -> Request:
        return Request("DELETE", self._object_path(name, namespace), {"propagationPolicy": "Background"})

    def wait(
        self, name: str, namespace: str | None, timeout: float | None, *, for_rollout: bool = False
    ) -> Wait:
        _segment(f"{self._type.kind} name", name)
        namespace = namespace or self._default_namespace()
        return Wait(
            self._type.kind, self.collection(namespace), namespace, name, timeout, for_rollout=for_rollout
        )

    def read_event(self, event: WatchEvent[dict[str, Any]]) -> WatchEvent[_R]:
        return WatchEvent(event.type, self.read(event.object))

    def read(self, manifest: dict[str, Any]) -> _R:
        try:
            return self._model.from_manifest(manifest)
        except ValidationError as error:
            problems = "; ".join(f"{field_path(each['loc'])}: {describe(each)}" for each in error.errors())
            name = manifest.get("metadata", {}).get("name")
            raise UnreadableError(
                f"cannot read {self._type.kind} {name!r}: {problems}; correct it, or upgrade grove-api"
            ) from error

    def _api_version(self, version: str) -> str:
        return f"{self._type.group}/{version}" if self._type.group else version

    def _path(self, namespace: str | None, api_version: str | None = None) -> str:
        root = "/apis" if self._type.group else "/api"
        scope = (
            f"/namespaces/{_segment('namespace', namespace)}" if namespace and self._type.namespaced else ""
        )
        return f"{root}/{api_version or self._api_version(self._type.versions[0])}{scope}/{self._type.plural}"

    def _object_path(self, name: object, namespace: str | None, api_version: str | None = None) -> str:
        collection = self._path(namespace or self._default_namespace(), api_version)
        return f"{collection}/{_segment(f'{self._type.kind} name', name)}"

    def _outgoing(self, obj: _R | Mapping[str, Any], namespace: str | None) -> tuple[dict[str, Any], str]:
        """Return the manifest to send and its namespace. The manifest keeps its apiVersion, which decides its
        defaults.
        """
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
        # An object that was read has a status and managedFields, but only the server may write those.
        manifest.pop("status", None)
        manifest["metadata"] = {key: value for key, value in metadata.items() if key != "managedFields"}
        own = metadata.get("namespace")
        if self._type.namespaced and namespace and own and own != namespace:
            raise bad_request(
                f"{self._type.kind} {metadata.get('name')!r} names the namespace {own!r}, "
                f"not {namespace!r}: leave one of them out"
            )
        return manifest, namespace or own or self._default_namespace()


def _segment(what: str, value: object) -> str:
    # An empty name would address the whole collection, and a DELETE would then empty it.
    if not isinstance(value, str) or value in ("", ".", "..") or "/" in value:
        raise bad_request(f"{value!r} is not a valid {what}" if value else f"the {what} is missing")
    return quote(value, safe="")
