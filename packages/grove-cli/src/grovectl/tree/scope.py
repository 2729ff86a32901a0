"""Which sets, or which part of one, a tree shows."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from grove_api import ForbiddenError, GroveClient, kinds, labels
from grovectl.errors import CommandError
from grovectl.following import Mirror
from grovectl.gangs import shares
from grovectl.selection import OURS, Found, Query
from grovectl.tree import pod_list
from grovectl.workloads import Object, Workload, label, name_of, owned_by

_PARTS = (kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.POD)
_REDRAW_SECONDS = 0.25


class Scope:
    def __init__(self, client: GroveClient, query: Query) -> None:
        self._client = client
        self._part: Found | None = None
        self.sets = query
        if query.resource is not kinds.SET:
            (self._part,) = query.read(client)
            if label(self._part.body, labels.MANAGED_BY) != labels.OPERATOR or not query.resource.namespaced:
                remedy = "grove topology" if query.resource is kinds.TOPOLOGY_BINDING else "grove describe"
                raise CommandError(f"{self._part.title} is no part of a set: try `{remedy}`")
            self.sets = Query(kinds.SET, query.namespace, label(self._part.body, labels.PART_OF))
        selector = labels.selector(self.sets.name) if self.sets.name else OURS
        self._parts = [Query(resource, query.namespace, selector=selector) for resource in _PARTS]
        self._revisions = Query(kinds.REVISION, query.namespace, selector=selector)

    @property
    def is_whole(self) -> bool:
        return self._part is None

    def read(self) -> list[Workload]:
        if not (sets := self.sets.read(self._client)):
            return []
        with ThreadPoolExecutor() as pool:
            parts = [*pool.map(self._list, self._parts)]
        revisions = []
        if any("updateProgress" in pcs.body.get("status", {}) for pcs in sets):
            with suppress(ForbiddenError):
                revisions = self._revisions.read(self._client)
        return self._assemble(sets, parts, revisions)

    def follow(self, timeout: float | None) -> Iterator[list[Workload]]:
        optional = [self._revisions]
        try:
            self._client.request("GET", self._revisions.collection, params={"limit": 1})
        except ForbiddenError:
            optional = []
        mirror = Mirror(self._client, [self.sets, *self._parts, *optional])
        for _ in mirror.changes(timeout, pause=_REDRAW_SECONDS):
            if self.sets.name and not mirror[self.sets]:
                raise CommandError(f"PodCliqueSet {self.sets.name} was deleted")
            revisions = mirror[self._revisions] if optional else []
            yield self._assemble(mirror[self.sets], [mirror[part] for part in self._parts], revisions)

    def _list(self, query: Query) -> list[Found]:
        if query.resource is kinds.POD:
            return pod_list.read(self._client, query)
        return query.read(self._client, cached=True)

    def _assemble(
        self, sets: list[Found], parts: list[list[Found]], revisions: list[Found]
    ) -> list[Workload]:
        groups, cliques, gangs, pods, history = map(_by_set, (*parts, revisions))
        seen = []
        for pcs in sets:
            key = pcs.namespace, pcs.name
            own = owned_by(pcs.body, history[key])
            seen.append(
                self._narrow(Workload(pcs.body, groups[key], cliques[key], gangs[key], pods[key], own))
            )
        return seen

    def _narrow(self, whole: Workload) -> Workload:
        """A pod is shown with the rest of its clique."""
        if not (part := self._part):
            return whole
        if part.resource is kinds.GANG:
            held = shares(whole.cliques, whole.gangs, whole.pods)
            return replace(
                whole, groups=[], cliques=[s.clique for s in held if s.gang == part.name], gang=part.name
            )
        if part.resource is kinds.GANG_MAP:
            index = str(part.body["spec"]["podCliqueSetReplicaIndex"])
            groups, cliques = (
                [each for each in things if label(each, labels.SET_REPLICA_INDEX) == index]
                for things in (whole.groups, whole.cliques)
            )
            return replace(whole, groups=groups, cliques=cliques)
        if part.resource is kinds.GROUP:
            cliques = [clique for clique in whole.cliques if label(clique, labels.GROUP) == part.name]
        else:
            name = label(part.body, labels.CLIQUE) if part.resource is kinds.POD else part.name
            cliques = [clique for clique in whole.cliques if name_of(clique) == name]
        groups = [
            group for group in whole.groups if part.resource is kinds.GROUP and name_of(group) == part.name
        ]
        return replace(whole, groups=groups, cliques=cliques)


def _by_set(parts: list[Found]) -> defaultdict[tuple[str, str], list[Object]]:
    found = defaultdict(list)
    for part in parts:
        found[part.namespace, label(part.body, labels.PART_OF)].append(part.body)
    return found
