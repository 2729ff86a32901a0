"""What every check is given: the object in question, the rest of its set, and a way to read more."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from grove_api import ForbiddenError, kinds, labels
from grove_api.configuration import KUEUE
from grove_api.kube.resource import APIResource
from grove_api.parts import is_part, parts_selector
from grove_operator.dryrun import Explainer
from grovectl import workload
from grovectl.cluster import Cluster, Query
from grovectl.names import resource_of
from grovectl.objects import Object, active, by_label, condition, label, name_of
from grovectl.workload import Share

_PARTS = (kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.POD)


def spec_of(obj: Object) -> Object:
    return obj.get("spec") or {}


def status_of(obj: Object) -> Object:
    return obj.get("status") or {}


def is_ready(pod: Object) -> bool:
    return active(pod) and condition(pod, "Ready").get("status") == "True"


def awaits_node(obj: Object) -> bool:
    return resource_of(obj) is kinds.POD and active(obj) and not obj["spec"].get("nodeName")


class CheckContext:
    """Reads each thing once, and notes what the user may not read. Its objects can be compared with `is`."""

    def __init__(self, cluster: Cluster, namespace: str, subject: Object) -> None:
        self.cluster, self.namespace, self.subject = cluster, namespace, subject
        self.notes: dict[str, None] = {}
        """What could not be checked, in order and without repeats."""
        self.warnings: dict[str, None] = {}
        """What will get in the way of something else, however healthy the subject is."""
        self._answers: dict[Query, list[Object] | ForbiddenError | None] = {}
        self._parts: dict[APIResource, dict[str, Object]] = {}

        is_set = resource_of(subject) is kinds.SET
        is_ours = is_part(resource_of(subject), subject["metadata"].get("labels") or {})
        self.set_name = name_of(subject) if is_set else label(subject, labels.PART_OF) if is_ours else ""
        self.pcs = subject if is_set else None
        if self.set_name:
            self._read_set()

    def _read_set(self) -> None:
        with self.checking("its PodCliqueSet"):
            self.pcs = self.pcs or self.get(kinds.SET, self.set_name, self.namespace)
        for resource in _PARTS:
            with self.checking(f"the set's {resource.plural}"):
                found = self._fetch_parts(resource)
                self._parts[resource] = {name_of(part): part for part in found if not _is_replaced(part)}
        self.subject = self.named(resource_of(self.subject), name_of(self.subject)) or self.subject

    def _fetch_parts(self, resource: APIResource) -> list[Object]:
        return self.fetch(resource, self.namespace, parts_selector(resource, self.set_name)) or []

    # Reading

    @contextmanager
    def checking(self, what: str) -> Iterator[None]:
        """End the block at a read that is forbidden, and leave a note."""
        try:
            yield
        except ForbiddenError as error:
            self.notes[f"could not check {what}: {error}"] = None

    def get(self, resource: APIResource, name: str, namespace: str = "") -> Object | None:
        return next(iter(self._answer(Query(resource, namespace, name)) or ()), None)

    def fetch(self, resource: APIResource, namespace: str = "", selector: str = "") -> list[Object] | None:
        """List a kind, or return None if the cluster does not serve it. No namespace means all."""
        return self._answer(Query(resource, namespace, selector=selector))

    def _answer(self, query: Query) -> list[Object] | None:
        # Thousands of pods ask the same question, so refusals are remembered too.
        if query not in self._answers:
            try:
                self._answers[query] = self._read(query)
            except ForbiddenError as error:
                self._answers[query] = error
        if isinstance(answer := self._answers[query], ForbiddenError):
            raise answer.with_traceback(None)
        return answer

    def _read(self, query: Query) -> list[Object] | None:
        if not query.name:
            return self.cluster.list_if_served(query.resource, query.namespace, query.selector)
        found = self.cluster.get(query.resource, query.name, query.namespace)
        return [found] if found else None

    @cached_property
    def explainer(self) -> Explainer:
        """The operator's plan, on as much of the set as the user may read."""
        parts = {resource: self.all(resource) for resource in self._parts}
        # Only a set that has had a Coherent update needs these, and older roles may not read them.
        if any(workload.epoch_of(label(pod, labels.POD_GANG)) for pod in self.all(kinds.POD)):
            with self.checking("which gangs wait for which"):
                parts[kinds.GANG_MAP] = self._fetch_parts(kinds.GANG_MAP)
            with suppress(ForbiddenError):
                parts[kinds.REVISION] = self._fetch_parts(kinds.REVISION)
        if self.is_under_kueue:
            with self.checking("Kueue's Workloads"):
                parts[kinds.KUEUE_WORKLOAD] = self._fetch_parts(kinds.KUEUE_WORKLOAD)
        return Explainer(self.pcs, parts, time.time())

    @cached_property
    def is_under_kueue(self) -> bool:
        return any(label(gang, labels.SCHEDULER_NAME) == KUEUE for gang in self.all(kinds.GANG))

    # The set's parts

    def sees(self, resource: APIResource) -> bool:
        """Say whether the user may list the set's objects of a kind. If so, one that is not here does not exist."""
        return resource in self._parts

    def all(self, resource: APIResource) -> list[Object]:
        return list(self._parts.get(resource, {}).values())

    def named(self, resource: APIResource, name: str) -> Object | None:
        return self._parts.get(resource, {}).get(name)

    def parts(self, obj: Object) -> list[Object]:
        """Return the objects directly under a set, a gang, a group or a clique."""
        match resource_of(obj):
            case kinds.SET:
                # A clique is reached through its gang, unless that does not exist or has only a share of it.
                in_gangs = {id(part) for gang in self.all(kinds.GANG) for part in self.parts(gang)}
                loose = [clique for clique in self.all(kinds.CLIQUE) if id(clique) not in in_gangs]
                return [*self.all(kinds.GANG), *self.all(kinds.GROUP), *loose]
            case kinds.GANG:
                return [part for share in self.shares[name_of(obj)] for part in self.parts_of_share(share)]
            case kinds.GROUP:
                return self._cliques_by_group[name_of(obj)]
            case kinds.CLIQUE:
                return self._pods_by_clique[name_of(obj)]
        return []

    def parts_of_share(self, share: Share) -> list[Object]:
        """Return a whole clique, or else only the gang's own pods of it. If some are missing, the clique says why."""
        if share.is_whole or not self.sees(kinds.POD):
            return [share.clique]
        return [*share.pods, share.clique] if sum(map(active, share.pods)) < share.size else share.pods

    def owners(self, obj: Object) -> Iterator[Object]:
        """Yield the clique, the group and the set above an object, the nearest first."""
        clique = self.named(kinds.CLIQUE, label(obj, labels.CLIQUE))
        group = self.named(kinds.GROUP, label(obj, labels.GROUP))
        return (owner for owner in (clique, group, self.pcs) if owner and owner is not obj)

    def gang_of(self, pod: Object) -> Object | None:
        return self.named(kinds.GANG, label(pod, labels.POD_GANG))

    def missing_pods(self, clique: Object) -> int:
        sees_pods = self.sees(kinds.POD)
        have = sum(map(active, self.parts(clique))) if sees_pods else status_of(clique).get("replicas", 0)
        return int(max(0, spec_of(clique).get("replicas", 0) - have))

    @cached_property
    def shares(self) -> defaultdict[str, list[Share]]:
        """What each gang holds of each clique, by the gang's name."""
        found = defaultdict(list)
        for share in workload.shares(self.all(kinds.CLIQUE), self.all(kinds.GANG), self.all(kinds.POD)):
            found[share.gang].append(share)
        return found

    @cached_property
    def _cliques_by_group(self) -> defaultdict[str, list[Object]]:
        return by_label(self.all(kinds.CLIQUE), labels.GROUP)

    @cached_property
    def _pods_by_clique(self) -> defaultdict[str, list[Object]]:
        return by_label(self.all(kinds.POD), labels.CLIQUE)


def _is_replaced(part: Object) -> bool:
    """Say whether this is a Failed pod that only stays for a while beside its replacement, and so holds nothing up."""
    return labels.REPLACED_AT in part["metadata"].get("annotations", {}) and not active(part)
