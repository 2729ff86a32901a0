"""The one way in which commands connect to a cluster, and get, list and watch its objects.

`connect` returns a `Cluster`. A `Query` names one object or selects several, and `informer` keeps the results
of queries up to date. Writes go straight to `Cluster.client`.

The API client takes longer to import than most commands take to run, so only `connect` imports it. That keeps a
command's help and its shell completion quick.
"""

import difflib
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from grove_api import ForbiddenError, NotFoundError, kinds
from grove_api.kube.resource import APIResource
from grove_api.parts import parts_selector
from grovectl import names, output
from grovectl.errors import CommandError
from grovectl.objects import Object, name_of, namespace_of
from grovectl.sandbox_state import State, no_proxy_with_loopback

if TYPE_CHECKING:
    from grove_api import GroveClient

_PAGE_SIZE = 500

_Objects = list[Object]


class MissingError(CommandError):
    """An object that the user named does not exist."""


class NotServedError(CommandError):
    """The cluster does not serve a kind."""


@dataclass(frozen=True)
class Query:
    """One object by name or, without a name, the objects of a kind that match a label selector."""

    resource: APIResource
    namespace: str
    """An empty namespace means all namespaces."""
    name: str = ""
    selector: str = ""

    @property
    def where(self) -> str:
        """The words " in namespace NAME" for a message, or "" if the query has no namespace."""
        return f" in namespace {self.namespace}" if self.namespace and self.resource.namespaced else ""

    def missing(self) -> MissingError:
        remedy = "check the name, or pass --namespace" if self.where else "check the name"
        return MissingError(f"no {self.resource.kind} {self.name}{self.where}: {remedy}")


class Change(NamedTuple):
    """An object that a watch saw being added, modified or deleted."""

    obj: Object
    deleted: bool = False


def path(resource: APIResource, namespace: str = "", name: str = "") -> str:
    """Return the URL path of an object or a collection. The names are escaped, since users type them."""
    return resource.path(quote(namespace, safe=""), quote(name, safe=""))


def path_of(obj: Object) -> str:
    """Return the URL path of one of Grove's objects, or of a pod."""
    return path(names.resource_of(obj), namespace_of(obj), name_of(obj))


def query_for(obj: Object) -> Query:
    """Return the query that reads one of Grove's objects, or a pod, again."""
    return Query(names.resource_of(obj), namespace_of(obj), name_of(obj))


def nothing_found(queries: Sequence[Query]) -> str:
    """Return the sentence that tells the user that no object matched."""
    kind = f"{queries[0].resource.kind}s" if len(queries) == 1 else "Grove objects"
    return f"No {kind} found{queries[0].where}."


def connect(kubeconfig: Path | None, context: str | None, *, timeout: float = 30) -> "Cluster":
    """Connect to the cluster that kubectl would use or, if none is configured at all, to the sandbox."""
    from grove_api import GroveClient
    from grove_api.kube.kubeconfig import is_configured

    sandbox, file = State(), kubeconfig
    if kubeconfig is None and context is None and not is_configured():
        if not sandbox.kubeconfig.exists():
            raise CommandError("no cluster is configured: pass --kubeconfig, or run `grove sandbox up`")
        output.note("No cluster is configured, so using the sandbox.")
        file = sandbox.kubeconfig
    chosen = file or os.environ.get("KUBECONFIG")
    if chosen and Path(chosen).resolve() == sandbox.kubeconfig:
        if not sandbox.is_running("apiserver"):
            raise CommandError("the sandbox is not running: start it with `grove sandbox up`")
        os.environ["no_proxy"] = no_proxy_with_loopback(os.environ)
    return Cluster(GroveClient(file, context, timeout=timeout, on_warning=output.warning), kubeconfig)


class Cluster:
    """A connection to one cluster. Every object that it returns has its `apiVersion` and `kind`."""

    def __init__(self, client: "GroveClient", kubeconfig: Path | None = None) -> None:
        self.client = client
        self.server = client.server
        self.namespace = client.namespace
        """The namespace of the kubeconfig's context."""
        self._kubeconfig = kubeconfig

    @cached_property
    def sandbox(self) -> State | None:
        """The sandbox that this cluster is, if any: the user's usual one, or the one beside the kubeconfig."""
        from_environment = filter(None, os.environ.get("KUBECONFIG", "").split(os.pathsep))
        files = [self._kubeconfig] if self._kubeconfig else [*map(Path, from_environment)]
        for state in (State(), *(State(file.parent) for file in files)):
            if (
                state.exists()
                and state.is_running("apiserver")
                and state.load().url("apiserver") == self.server
            ):
                return state
        return None

    def get(self, resource: APIResource, name: str, namespace: str = "") -> Object | None:
        """Return an object, or None if it does not exist or the cluster does not serve its kind."""
        try:
            return self.client.request("GET", path(resource, namespace, name))
        except NotFoundError:
            return None

    def list(
        self,
        resource: APIResource,
        namespace: str = "",
        selector: str = "",
        *,
        fields: str = "",
        cached: bool = False,
    ) -> _Objects:
        """List the objects that match a label selector and a field selector. No namespace means all.

        With `cached`, the API server answers from its watch cache, which spares etcd and may be a moment behind.
        Raises NotServedError if the cluster does not serve the kind.
        """
        params: dict[str, object] = {"labelSelector": selector or None, "fieldSelector": fields or None}
        if cached:
            params["resourceVersion"] = "0"
        elif not namespace:
            # A list of the whole cluster can be too large for one answer.
            params["limit"] = _PAGE_SIZE
        # The items of built-in kinds come without these two fields.
        identity = {"apiVersion": resource.api_version, "kind": resource.kind}
        objects: _Objects = []
        while True:
            try:
                page = self.client.request("GET", path(resource, namespace), params=params)
            except NotFoundError as error:
                problem = f"{self.server} does not serve {resource.plural}: install Grove there first"
                raise NotServedError(problem) from error
            objects += [identity | item for item in page.get("items") or ()]
            params["continue"] = page["metadata"].get("continue")
            if not params["continue"]:
                return objects

    def list_if_served(
        self, resource: APIResource, namespace: str = "", selector: str = "", *, fields: str = ""
    ) -> _Objects | None:
        """List as `list` does, but return None if the cluster does not serve the kind."""
        try:
            return self.list(resource, namespace, selector, fields=fields)
        except NotServedError:
            return None

    def list_if_allowed(
        self, resource: APIResource, namespace: str = "", selector: str = "", *, cached: bool = False
    ) -> _Objects | None:
        """List as `list` does, but return None if the user may not list the kind."""
        try:
            return self.list(resource, namespace, selector, cached=cached)
        except ForbiddenError:
            return None

    def queries(
        self,
        references: Sequence[names.Reference],
        *,
        namespace: str | None,
        all_namespaces: bool = False,
        selector: str | None = None,
    ) -> Sequence[Query]:
        """Turn the names on a command line, with `-n`, `-A` and `-l`, into one query for each."""
        if any(name for _, name in references):
            if selector is not None:
                raise CommandError("names and --selector do not go together: drop one of them")
            if all_namespaces and any(resource.namespaced for resource, _ in references):
                raise CommandError(
                    "a name needs its namespace: pass --namespace in place of --all-namespaces"
                )
        namespace = "" if all_namespaces else namespace or self.namespace
        queries = []
        for resource, name in references:
            # Other people's pods are not ours to list, still less to delete.
            only_ours = parts_selector(resource) if resource is kinds.POD and not name else ""
            queries.append(Query(resource, namespace, name, ",".join(filter(None, (selector, only_ours)))))
        return queries

    def read(self, query: Query) -> _Objects:
        """Return the objects of a query. Raises MissingError if it names an object that does not exist."""
        if not query.name:
            return self.list(query.resource, query.namespace, query.selector)
        try:
            return [self.client.request("GET", path(query.resource, query.namespace, query.name))]
        except NotFoundError as error:
            if "does not serve" in error.message:
                raise
            raise query.missing() from error

    def read_all(self, queries: Sequence[Query]) -> tuple[_Objects, Sequence[str]]:
        """Return the objects of several queries, sorted for printing, and a message for each missing name."""
        objects, missing = [], []
        for query in queries:
            try:
                found = self.read(query)
            except MissingError as error:
                missing.append(str(error))
            else:
                objects += sorted(found, key=lambda obj: (namespace_of(obj), output.natural(name_of(obj))))
        return objects, missing

    def resolve(self, text: str, namespace: str) -> Object:
        """Find the object that `KIND/NAME` means or, for a bare `NAME`, the only Grove object or pod so named."""
        kind, name = names.parse(text)
        if kind is kinds.GANG_MAP:
            raise CommandError(
                f"pgm/{name} only lists gangs: name one that `grove tree pgm/{name}` shows, or the set"
            )
        candidates = [kind] if kind else names.USUAL
        found, refusals = [], {}
        for resource in candidates:
            try:
                if obj := self.get(resource, name, namespace):
                    found.append(obj)
            except ForbiddenError as error:
                refusals[resource.plural] = error
        if len(found) == 1:
            return found[0]
        if found:
            raise CommandError(f"{name} is ambiguous: write {' or '.join(map(names.short_title, found))}")
        if len(refusals) == len(candidates):
            raise next(iter(refusals.values()))
        what = kind.kind if kind else "Grove object or pod"
        if kind is kinds.TOPOLOGY_BINDING:
            raise CommandError(f"no {what} {name}: `kubectl get ct` lists them")
        unseen = f" (you may not read {', '.join(refusals)})" if refusals else ""
        raise CommandError(
            f"no {what} {name} in namespace {namespace}{unseen}: {self._hint(name, namespace)}"
        )

    def _hint(self, name: str, namespace: str) -> str:
        with suppress(ForbiddenError):
            sets = [name_of(pcs) for pcs in self.list_if_served(kinds.SET, namespace) or ()]
            if close := difflib.get_close_matches(name, sets, n=1):
                return f"did you mean pcs/{close[0]}?"
        return "`grove tree` lists them; or pass --namespace"

    def watch(self, query: Query, timeout: float | None = None) -> Iterator[Change]:
        """Yield each object of a query that exists, and then each change. An `Informer` also keeps the objects."""
        events = self.client.watch(
            path(query.resource, query.namespace),
            label_selector=query.selector or None,
            field_selector=f"metadata.name={query.name}" if query.name else None,
            timeout=timeout,
        )
        with closing(events):
            for event in events:
                yield Change(event.object, event.type == "DELETED")
