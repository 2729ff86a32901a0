"""Reads PodCliqueSets with their parts from a cluster, once or after each change."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypedDict, cast

from grove_api import ForbiddenError, kinds, labels
from grove_api.parts import is_part, parts_selector
from grovectl.cluster import Cluster, Query, path
from grovectl.errors import CommandError
from grovectl.informer import Informer
from grovectl.names import resource_of
from grovectl.objects import (
    Object,
    by_label,
    label,
    name_of,
    namespace_of,
    owned_by,
    title,
)
from grovectl.workload import Workload, shares

_PARTS = (kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.POD)
_WATCH_PAUSE_SECONDS = 0.25


class WorkloadReader:
    """Reads the sets of a query with their parts. A query for a part of a set narrows the result to that part."""

    def __init__(self, cluster: Cluster, query: Query) -> None:
        self._cluster = cluster
        self.sets = query
        self.part: Object | None = None
        if query.resource is not kinds.SET:
            (self.part,) = cluster.read(query)
            if not is_part(query.resource, self.part["metadata"].get("labels") or {}):
                remedy = "grove topology" if query.resource is kinds.TOPOLOGY_BINDING else "grove describe"
                raise CommandError(f"{title(self.part)} does not belong to a set: try `{remedy}`")
            self.sets = Query(kinds.SET, query.namespace, label(self.part, labels.PART_OF))
        self._revisions, *self._parts = (
            Query(resource, query.namespace, selector=parts_selector(resource, self.sets.name))
            for resource in (kinds.REVISION, *_PARTS)
        )

    def read(self) -> list[Workload]:
        """Read the workloads once. Their pods have only the fields of `_SlimPod`."""
        if not (sets := self._cluster.read(self.sets)):
            return []
        with ThreadPoolExecutor() as pool:
            parts = [*pool.map(self._list, self._parts)]
        revisions = None
        if any("updateProgress" in pcs.get("status", {}) for pcs in sets):
            revisions = self._cluster.list_if_allowed(
                kinds.REVISION, self.sets.namespace, self._revisions.selector
            )
        return self._assemble(sets, parts, revisions or [])

    def watch(self, timeout: float | None) -> Iterator[list[Workload]]:
        """Yield the workloads as they are now, then after each change, and at least about once a second."""
        revisions = [self._revisions]
        try:
            self._cluster.client.request(
                "GET", path(kinds.REVISION, self.sets.namespace), params={"limit": 1}
            )
        except ForbiddenError:
            revisions = []
        informer = Informer(self._cluster, [self.sets, *self._parts, *revisions])
        for _ in informer.changes(timeout, pause=_WATCH_PAUSE_SECONDS):
            if self.sets.name and not informer[self.sets]:
                raise CommandError(f"PodCliqueSet {self.sets.name} was deleted")
            parts = [informer[query] for query in self._parts]
            yield self._assemble(informer[self.sets], parts, informer[revisions[0]] if revisions else [])

    def _list(self, query: Query) -> list[Object]:
        if query.resource is kinds.POD:
            return _list_slim_pods(self._cluster, query)
        return self._cluster.list(query.resource, query.namespace, query.selector, cached=True)

    def _assemble(
        self, sets: list[Object], parts: list[list[Object]], revisions: list[Object]
    ) -> list[Workload]:
        groups, cliques, gangs, pods, history = map(_by_set, (*parts, revisions))
        workloads = []
        for pcs in sets:
            key = namespace_of(pcs), name_of(pcs)
            whole = Workload(
                pcs, groups[key], cliques[key], gangs[key], pods[key], owned_by(pcs, history[key])
            )
            workloads.append(_narrow(whole, self.part) if self.part else whole)
        return workloads


def _by_set(parts: list[Object]) -> defaultdict[tuple[str, str], list[Object]]:
    groups = defaultdict(list)
    for part in parts:
        groups[namespace_of(part), label(part, labels.PART_OF)].append(part)
    return groups


def _narrow(whole: Workload, part: Object) -> Workload:
    """Keep only the groups and cliques that belong to one part of the set. A pod stands for its clique."""
    resource, name = resource_of(part), name_of(part)
    if resource is kinds.GANG:
        in_gang = [
            each.clique for each in shares(whole.cliques, whole.gangs, whole.pods) if each.gang == name
        ]
        return replace(whole, groups=[], cliques=in_gang, gang=name)
    if resource is kinds.GANG_MAP:
        index = str(part["spec"]["podCliqueSetReplicaIndex"])
        groups = by_label(whole.groups, labels.SET_REPLICA_INDEX)[index]
        return replace(whole, groups=groups, cliques=by_label(whole.cliques, labels.SET_REPLICA_INDEX)[index])
    if resource is kinds.GROUP:
        groups = [group for group in whole.groups if name_of(group) == name]
        return replace(whole, groups=groups, cliques=by_label(whole.cliques, labels.GROUP)[name])
    clique_name = label(part, labels.CLIQUE) if resource is kinds.POD else name
    return replace(whole, groups=[], cliques=[each for each in whole.cliques if name_of(each) == clique_name])


class _Metadata(TypedDict, total=False):
    name: str
    namespace: str
    labels: dict[str, str]
    deletionTimestamp: str


class _Container(TypedDict, total=False):
    name: str
    args: list[str]
    state: Any


class _Condition(TypedDict, total=False):
    type: str
    status: str
    reason: str


class _Spec(TypedDict, total=False):
    nodeName: str
    hostname: str
    subdomain: str
    schedulingGates: Any
    initContainers: list[_Container]


class _Status(TypedDict, total=False):
    phase: str
    reason: str
    conditions: list[_Condition]
    initContainerStatuses: list[_Container]
    containerStatuses: list[_Container]


class _SlimPod(TypedDict, total=False):
    """The fields of a pod that `workload.py` and `grove tree` read. Any other field is missing after `read`."""

    metadata: _Metadata
    spec: _Spec
    status: _Status


class _SlimPodList(TypedDict):
    items: list[_SlimPod] | None


def _list_slim_pods(cluster: Cluster, query: Query) -> list[Object]:
    """List pods and decode only some of their fields. Decoding the rest would take most of a command's time."""
    import msgspec

    params = {"labelSelector": query.selector, "resourceVersion": "0"}
    answer = b"".join(cluster.client.stream(path(kinds.POD, query.namespace), params=params))
    try:
        return cast(list[Object], msgspec.json.decode(answer, type=_SlimPodList)["items"] or [])
    except msgspec.DecodeError as error:
        raise CommandError(f"cannot read the pods from {cluster.server}: {error}; try again") from error
