"""Reading the objects that names, `-n`, `-A` and `-l` select."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from grove_api import GroveClient, NotFoundError, kinds, labels
from grove_api.kube.resource import APIResource
from grovectl import names, output
from grovectl.errors import CommandError
from grovectl.workloads import Object, name_of

OURS = f"{labels.MANAGED_BY}={labels.OPERATOR}"


class MissingError(CommandError):
    """An object that was named does not exist."""


class Found(NamedTuple):
    resource: APIResource
    body: Object

    @property
    def name(self) -> str:
        return name_of(self.body)

    @property
    def namespace(self) -> str:
        return str(self.body["metadata"].get("namespace", ""))

    @property
    def title(self) -> str:
        return names.title(self.resource, self.name)

    @property
    def path(self) -> str:
        return self.resource.path(self.namespace, self.name)


@dataclass(frozen=True)
class Query:
    """The named object, or those of a kind that fit the selector."""

    resource: APIResource
    namespace: str
    """Empty for all."""
    name: str = ""
    selector: str = ""

    @property
    def collection(self) -> str:
        return self.resource.path(quote(self.namespace, safe=""))

    @property
    def where(self) -> str:
        return f" in namespace {self.namespace}" if self.namespace and self.resource.namespaced else ""

    def read(self, client: GroveClient, *, cached: bool = False) -> list[Found]:
        """`cached` spares etcd, and may be a moment behind."""
        if self.name:
            return [Found(self.resource, self._get(client))]
        params = {"labelSelector": self.selector or None, "resourceVersion": "0" if cached else None}
        try:
            items = client.request("GET", self.collection, params=params).get("items") or ()
        except NotFoundError as error:
            raise CommandError(
                f"{client.server} does not serve {self.resource.plural}: install Grove there first"
            ) from error
        return [self.found(item) for item in items]

    def found(self, body: Object) -> Found:
        # The items of built-in kinds come without these.
        identity = {"apiVersion": self.resource.api_version, "kind": self.resource.kind}
        return Found(self.resource, identity | body)

    def missing(self) -> MissingError:
        remedy = "check the name, or pass --namespace" if self.where else "check the name"
        return MissingError(f"no {self.resource.kind} {self.name}{self.where}: {remedy}")

    def _get(self, client: GroveClient) -> Object:
        try:
            return client.request("GET", f"{self.collection}/{quote(self.name, safe='')}")
        except NotFoundError as error:
            if "does not serve" in error.message:
                raise
            raise self.missing() from error


def queries(
    client: GroveClient,
    wanted: Sequence[names.Reference],
    *,
    namespace: str | None,
    everywhere: bool = False,
    selector: str | None = None,
) -> list[Query]:
    if any(name for _, name in wanted):
        if selector is not None:
            raise CommandError("names and --selector do not go together: drop one of them")
        if everywhere and any(resource.namespaced for resource, _ in wanted):
            raise CommandError("a name needs its namespace: pass --namespace in place of --all-namespaces")
    scope = "" if everywhere else namespace or client.namespace
    return [
        # Other people's pods are not ours to list, still less to delete.
        Query(resource, scope, name, ",".join(filter(None, (selector, OURS if ours else ""))))
        for resource, name in wanted
        for ours in [resource is kinds.POD and not name]
    ]


def read(client: GroveClient, asked: Sequence[Query]) -> tuple[list[Found], list[str]]:
    """The objects, and a message for each name that does not exist."""
    found, missing = [], []
    for query in asked:
        try:
            found += sorted(query.read(client), key=lambda each: (each.namespace, output.natural(each.name)))
        except MissingError as error:
            missing.append(str(error))
    return found, missing


def nothing(asked: Sequence[Query]) -> str:
    kind = f"{asked[0].resource.kind}s" if len(asked) == 1 else "Grove objects"
    return f"No {kind} found{asked[0].where}."
