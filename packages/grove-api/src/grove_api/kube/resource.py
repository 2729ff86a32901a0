"""Where a kind of object lives in the Kubernetes API."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, eq=False)
class APIResource:
    """One kind at one API version. Declare each only once, because instances compare by identity."""

    api_version: str
    kind: str
    plural: str
    namespaced: bool = True

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    def path(self, namespace: str = "", name: str = "", subresource: str = "") -> str:
        """The URL path of an object or, without `name`, of a collection; without `namespace`, of all."""
        root = "apis" if "/" in self.api_version else "api"
        scope = f"namespaces/{namespace}" if namespace and self.namespaced else ""
        return "/" + "/".join(filter(None, (root, self.api_version, scope, self.plural, name, subresource)))
