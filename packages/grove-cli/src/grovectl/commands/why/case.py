"""The object in question, and the rest of its set."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grovectl.cluster import Cluster
from grovectl.commands.why.reader import Reader
from grovectl.commands.why.things import Thing, is_active, is_ready
from grovectl.gangs import Share, shares

T = TypeVar("T")


class Case:
    def __init__(self, reader: Reader, namespace: str, subject: Thing, cluster: Cluster) -> None:
        self.reader, self.namespace, self.subject, self.cluster = reader, namespace, subject, cluster
        self._things: dict[APIResource, dict[str, Thing]] = {}
        self._indices: dict[tuple[APIResource, str], dict[str, list[Thing]]] = {}
        self._worked_out: dict[object, Any] = {}
        self.warnings: list[str] = []
        """What will get in the way of something else, however healthy the object is."""
        self.pcs = subject if subject.resource is kinds.SET else None
        if name := subject.set_name:
            self._read_set(name)

    def _read_set(self, name: str) -> None:
        with self.reader.checking("its PodCliqueSet"):
            body = self.reader.get(kinds.SET, name, self.namespace)
            self.pcs = Thing.of(kinds.SET, body) if body else None
        for resource in (kinds.GROUP, kinds.CLIQUE, kinds.GANG, kinds.POD):
            with self.reader.checking(f"the set's {resource.plural}"):
                found = self.reader.fetch(resource, self.namespace, labels.selector(name)) or ()
                things = (Thing.of(resource, body) for body in found)
                self._things[resource] = {thing.name: thing for thing in things}

    def once(self, work: "Callable[[Case], T]") -> T:
        """For what is the same for every object of the set."""
        if work not in self._worked_out:
            self._worked_out[work] = work(self)
        return cast(T, self._worked_out[work])

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def sees(self, resource: APIResource) -> bool:
        """Whether an object of that kind that is not here does not exist."""
        return resource in self._things

    def all(self, resource: APIResource) -> list[Thing]:
        return list(self._things.get(resource, {}).values())

    def named(self, resource: APIResource, name: str) -> Thing | None:
        return self._things.get(resource, {}).get(name)

    def labelled(self, resource: APIResource, key: str, value: str) -> list[Thing]:
        if (resource, key) not in self._indices:
            index = self._indices[resource, key] = defaultdict(list)
            for thing in self.all(resource):
                index[thing.label(key)].append(thing)
        return self._indices[resource, key].get(value, [])

    def parts(self, thing: Thing) -> list[Thing]:
        match thing.resource:
            case kinds.SET:
                # A clique is reached through its gang, unless that does not exist or has only a share of it.
                held = {part for gang in self.all(kinds.GANG) for part in self.parts(gang)}
                loose = [clique for clique in self.all(kinds.CLIQUE) if clique not in held]
                return [*self.all(kinds.GANG), *self.all(kinds.GROUP), *loose]
            case kinds.GANG:
                return [part for share in self.shares(thing.name) for part in self.parts_of_share(share)]
            case kinds.GROUP:
                return self.labelled(kinds.CLIQUE, labels.GROUP, thing.name)
            case kinds.CLIQUE:
                return self.labelled(kinds.POD, labels.CLIQUE, thing.name)
        return []

    def shares(self, gang: str) -> list[Share]:
        return self.once(_shares_by_gang).get(gang, [])

    def pods_of(self, share: Share) -> list[Thing]:
        return [Thing.of(kinds.POD, pod) for pod in share.pods]

    def parts_of_share(self, share: Share) -> list[Thing]:
        """Another gang's pods are no concern of this one. But only the clique can say why pods are missing."""
        clique, pods = Thing.of(kinds.CLIQUE, share.clique), self.pods_of(share)
        if share.is_whole or not self.sees(kinds.POD):
            return [clique]
        return [*pods, clique] if sum(map(is_active, pods)) < share.size else pods

    def owners(self, thing: Thing) -> Iterator[Thing]:
        """The nearest first."""
        clique = self.named(kinds.CLIQUE, thing.label(labels.CLIQUE))
        group = self.named(kinds.GROUP, thing.label(labels.GROUP))
        return (owner for owner in (clique, group, self.pcs) if owner and owner != thing)

    def gang_of(self, thing: Thing) -> Thing | None:
        return self.named(kinds.GANG, thing.label(labels.POD_GANG))

    def pods_lacking(self, clique: Thing) -> int:
        have = (
            sum(map(is_active, self.parts(clique)))
            if self.sees(kinds.POD)
            else clique.status.get("replicas", 0)
        )
        return int(max(0, clique.spec.get("replicas", 0) - have))

    def pods_ready(self, clique: Thing) -> int:
        if self.sees(kinds.POD):
            return sum(map(is_ready, self.parts(clique)))
        return int(clique.status.get("readyReplicas", 0))

    @property
    def is_suspended(self) -> bool:
        return bool(self.pcs and self.pcs.spec.get("suspend"))

    @property
    def has_go_status(self) -> bool:
        """Only our operator gives a set the condition `Available`."""
        return bool(self.pcs and self.pcs.status and not self.pcs.condition("Available"))


def _shares_by_gang(case: Case) -> dict[str, list[Share]]:
    found = defaultdict(list)
    bodies = ([thing.body for thing in case.all(kind)] for kind in (kinds.CLIQUE, kinds.GANG, kinds.POD))
    for share in shares(*bodies):
        found[share.gang].append(share)
    return found
