"""Everything that a plan may read. It does not change while a plan is made, because planning never awaits."""

import re
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.model import watched
from grove_operator.model.actions import Scope
from grove_operator.model.capacity import Capacity
from grove_operator.model.keys import SetKey
from grove_operator.model.records import Object, Owned, Pod, PodCliqueSet
from grove_operator.model.tally import Tallies
from grove_operator.runtime.store import Store

if TYPE_CHECKING:
    from grove_api import OperatorConfiguration

OWNER = "owner"
PLACE = "place"
SET = "set"
GANG = "gang"
CLIQUE = "clique"
USERS = "users"
UNBOUND = "unbound"
EPOCHS = "epochs"
"""By the name of their replica, the gangs that are named after an epoch, and their cliques and pods."""
ORPHANS = "orphans"
"""What has our labels and no controller: by its set, or if it is a pod by its clique."""
TERMINATED = "terminated"
"""Under the key True, the sets and groups with `status.recentTerminations`."""
TROUBLED = "troubled"
"""By their owner, the cliques and groups whose status has an error, a countdown or a failed rank."""
RETRYING = "retrying"
"""Under the key True, the gangs whose release is being taken back."""
HELD = "held"
"""By the name of their clique, the active pods that have our gate."""

_TROUBLES = frozenset(("lastErrors", "failingSince", "rankFailure"))
_EPOCH_GANG = re.compile(r"(.+?-\d+)-\d{19}(?:-|$)")


@dataclass(frozen=True, slots=True)
class Failure:
    """A write that did not have its effect, and is backing off."""

    description: str
    """Empty if it is nothing that a user has to know."""
    since: float
    name_is_taken: bool = False


def _by_owner(record: Owned) -> Hashable | None:
    return record.owner or None


def _by_place(record: Owned) -> Hashable | None:
    return (record.owner, record.index) if record.owner else None


def _by_clique(pod: Pod) -> Hashable | None:
    return (pod.namespace, pod.clique) if pod.owner else None


def _by_use(pod: Pod) -> Hashable | None:
    return (pod.namespace, *pod.user_of) if pod.user_of else None


def _by_unbound(pod: Pod) -> Hashable | None:
    return (pod.namespace, pod.owner_name) if pod.seat and pod.active and not pod.scheduled else None


def _by_hold(pod: Pod) -> Hashable | None:
    return (pod.namespace, pod.owner_name) if pod.has_our_gate and pod.active else None


def _by_trouble(record: Object) -> Hashable | None:
    return (
        None
        if record.terminating or _TROUBLES.isdisjoint(record.status)
        else (record.namespace, record.owner)
    )


def _by_label(key: str) -> Callable[[Object], Hashable | None]:
    return lambda record: (record.namespace, record.labels.get(key))


def _by_epoch(namespace: str, gang: str) -> Hashable | None:
    match = _EPOCH_GANG.match(gang)
    return (namespace, match[1]) if match else None


def _by_terminations(record: Object) -> Hashable | None:
    return True if record.status.get("recentTerminations") else None


def _orphan_of_set(record: Object) -> Hashable | None:
    if record.owner or record.terminating or record.labels.get(labels.MANAGED_BY) != labels.OPERATOR:
        return None
    return record.namespace, record.labels.get(labels.PART_OF)


def _orphan_of_clique(pod: Pod) -> Hashable | None:
    return None if pod.owner or pod.terminating else (pod.namespace, pod.clique)


def _pod_store() -> Store[Pod]:
    indexes = {
        OWNER: _by_owner,
        CLIQUE: _by_clique,
        USERS: _by_use,
        UNBOUND: _by_unbound,
        HELD: _by_hold,
        ORPHANS: _orphan_of_clique,
    }
    return Store(indexes | {EPOCHS: lambda pod: _by_epoch(pod.namespace, pod.gang) if pod.active else None})


def _store(resource: APIResource) -> Store[Object]:
    indexes: dict[str, Callable[[Object], Hashable | None]] = {
        OWNER: _by_owner,
        PLACE: _by_place,
        ORPHANS: _orphan_of_set,
    }
    if resource in (kinds.CLIQUE, kinds.GROUP, kinds.COMPUTE_DOMAIN):
        indexes[SET] = _by_label(labels.PART_OF)
    if resource in (kinds.CLIQUE, kinds.GROUP):
        indexes[TROUBLED] = _by_trouble
    if resource is kinds.CLIQUE:
        indexes[GANG] = _by_label(labels.POD_GANG)
        indexes[EPOCHS] = lambda clique: _by_epoch(clique.namespace, clique.labels.get(labels.POD_GANG, ""))
    if resource is kinds.GROUP:
        indexes[TERMINATED] = _by_terminations
    if resource is kinds.GANG:
        indexes[EPOCHS] = lambda gang: _by_epoch(gang.namespace, gang.name)
        indexes[RETRYING] = lambda gang: labels.RETRY in gang.annotations or None
    return Store(indexes)


@dataclass(slots=True)
class Snapshot:
    config: "OperatorConfiguration"
    waiter_image: str = ""
    sets: Store[PodCliqueSet] = field(default_factory=lambda: Store({TERMINATED: _by_terminations}))
    pods: Store[Pod] = field(default_factory=_pod_store)
    objects: dict[APIResource, Store[Object]] = field(
        default_factory=lambda: {
            resource: _store(resource)
            for resource in (*kinds.OF_A_SET, *kinds.OF_A_REPLICA, kinds.TOPOLOGY_BINDING, *watched.OPTIONAL)
        }
    )
    served: dict[APIResource, str] = field(default_factory=dict)
    """The optional kinds about which the cluster has answered: empty if they are cached, else why not."""
    failures: dict[str, dict[Scope, Failure]] = field(default_factory=dict)
    """By the UID of the object on whose behalf the write was made."""
    unvisited: dict[SetKey, set[Hashable]] = field(default_factory=dict)
    """For each set, the units that have yet to act on its latest edit."""
    terminations: dict[Hashable, int] = field(default_factory=dict)
    """By unit, how many it has sent that the caches may not show yet."""
    established: set[str] = field(default_factory=set)
    """The UIDs of the cliques and groups whose `establishedAt` is in a status that has yet to be written."""
    is_dry_run: bool = False
    """For a preview. No clique or group will report, so what would wait for their statuses is planned at once."""
    tallies: Tallies = field(default_factory=dict)
    capacity: Capacity | None = None
    """None while gang admission is off."""

    def stores(self) -> dict[APIResource, Store[Any]]:
        return {kinds.SET: self.sets, kinds.POD: self.pods, **self.objects}

    def child(self, resource: APIResource, owner: Object | None, name: str) -> Object | None:
        """The object of that name, if it is `owner`'s and not terminating."""
        found = self.objects[resource].get(owner.namespace, name) if owner else None
        return found if found and owner and found.owner == owner.uid and not found.terminating else None

    def children(self, resource: APIResource, owner: Object, index: int | None = None) -> list[Object]:
        """Those of `owner`'s that are not terminating; with `index`, of one of its replicas only."""
        store = self.objects[resource]
        found = store.find(OWNER, owner.uid) if index is None else store.find(PLACE, (owner.uid, index))
        return [child for child in found if not child.terminating and child.namespace == owner.namespace]

    def troubled(self, resource: APIResource, owner: Object) -> Collection[Object]:
        """Those of `children` that are in the index of that name."""
        return self.objects[resource].find(TROUBLED, (owner.namespace, owner.uid))

    def pods_of(self, clique: Object) -> Collection[Pod]:
        """Terminating and finished ones too."""
        return self.pods.find(OWNER, clique.uid)

    def is_established(self, live: Object) -> bool:
        return "establishedAt" in live.status or live.uid in self.established

    def is_taken(self, scope: Scope) -> bool:
        """Whether the name that we tried to create is a stranger's."""
        return self.is_failing(scope) and self.failures[scope.subject][scope].name_is_taken

    def is_failing(self, scope: Scope) -> bool:
        return scope in self.failures.get(scope.subject, ())
