"""Delays a nomination that would make a node look too full while kube-scheduler binds another pod there.

kube-scheduler counts a nominated pod beside the pod or placeholder whose room it will take. It would refuse the other
pod and drop that pod's nomination, and a queued pod would get the room. Gang scheduling ungates no pod on a node that
looks too full already. This module covers the writes that are in flight, and those that come just after the ungating.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence

from grove_api import labels
from grove_operator.model.actions import Action, Delete, Patch, Reserve, Scope, in_sending_order
from grove_operator.model.cache import PLACEHOLDERS
from grove_operator.model.capacity import Capacity, node_of
from grove_operator.model.keys import GangSchedulingKey, Key
from grove_operator.model.records import Pod
from grove_operator.model.snapshot import Snapshot
from grove_operator.plan.disruption.placeholders import placeholder_name

RETRY_SECONDS = 0.2
_BINDING_SECONDS = 5.0
"""How long kube-scheduler is given to bind a pod. A write waits no longer, however many pods are ungated meanwhile."""


class NominationOrder:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._reserving: dict[Key, dict[str, str]] = {}
        """By key and placeholder, the node for which a write in flight nominates it."""
        self._waiting_since: dict[Key, dict[Scope, float]] = {}
        """By key and scope, since when an action has been delayed."""
        self._binding: dict[tuple[str, str], tuple[str, float]] = {}
        """By namespace and name, the node of each pod that has just been ungated, and until when it is waited for."""

    def admit(self, key: Key, actions: Sequence[Action], now: float) -> list[Action]:
        """Returns the actions that may be sent now. The others have to be planned again."""
        before = self._waiting_since.pop(key, {})
        if is_gang_scheduling := isinstance(key, GangSchedulingKey):
            actions = self._note_ungated(actions, now)
            early = self._early_nominations(actions)
            early += _early_withdrawals(actions, early)
        else:
            early = self._early_placeholders(actions, now)
        if since := {each.scope: before.get(each.scope, now) for each in early}:
            self._waiting_since[key] = since
        delayed = {id(each) for each in early if now < since[each.scope] + _BINDING_SECONDS}
        admitted = [each for each in actions if id(each) not in delayed]
        if not is_gang_scheduling and (nodes := _placeholders(*admitted)):
            self._reserving[key] = nodes
        return admitted

    def answered(self, key: Key, action: Action) -> None:
        """Notes that the cache has the outcome of one of the key's writes."""
        if isinstance(action, Reserve):
            self._reserving.get(key, {}).pop(action.name, None)

    def sent(self, key: Key) -> None:
        """Notes that the key has no write in flight any more."""
        self._reserving.pop(key, None)

    def _early_placeholders(self, actions: Sequence[Action], now: float) -> list[Action]:
        """Returns the actions that nominate a placeholder for a node on which a pod is being bound."""
        if not _placeholders(*actions):
            return []
        self._forget_settled(now)
        busy = {node for node, _ in self._binding.values()}
        return [each for each in actions if not busy.isdisjoint(_placeholders(each).values())]

    def _note_ungated(self, actions: Sequence[Action], now: float) -> list[Action]:
        """Returns the actions that ungate no pod where a placeholder is on its way, and notes their nodes."""
        self._forget_settled(now)
        reserving = {node for nodes in self._reserving.values() for node in nodes.values()}
        admitted = [each for each in actions if reserving.isdisjoint(node for _, node in _ungated(each))]
        for pod, node in (pair for each in admitted for pair in _ungated(each)):
            self._binding[pod.namespace, pod.name] = node, now + _BINDING_SECONDS
        return admitted

    def _early_nominations(self, actions: Sequence[Action]) -> list[Action]:
        """Returns gang scheduling's first nominations that would leave no room for a pod that is being bound.

        A nomination for room that nothing holds any more is left out, because a queued pod could take that room.
        """
        snapshot, capacity = self._snapshot, self._snapshot.capacity
        busy = {node for node, _ in self._binding.values()}
        if not (busy and actions and capacity):
            return []
        placeholders = snapshot.cache.pods.find(PLACEHOLDERS, snapshot.own_namespace)
        nominated = {each.name for each in placeholders if node_of(each)}
        holders = (*placeholders, *(capacity.pods[key] for key in capacity.terminating))
        too_full = self._too_full(capacity, nominated)
        at_risk = self._too_full(capacity, nominated, [pair for each in actions for pair in _nominated(each)])
        held = at_risk.intersection(map(node_of, holders))
        beside_their_pod, unheld = set[str](), set[tuple[str, str, str, int]]()
        for each in capacity.reservations.values():
            old, node = each.pod, each.scheduling.node
            if node in busy and placeholder_name(old) not in nominated:
                if (True, old.uid) not in capacity.pods:
                    unheld.add((node, old.namespace, old.clique, old.pod_index))
                elif node in too_full:
                    beside_their_pod.add(placeholder_name(old))

        def is_early(action: Action) -> bool:
            has_victims = any(isinstance(each, Delete) for each in in_sending_order([action]))
            return not beside_their_pod.isdisjoint(_placeholders(action)) or any(
                node in (at_risk if has_victims else held)
                and (node, pod.namespace, pod.owner_name, pod.index) not in unheld
                for pod, node in _nominated(action)
            )

        # An action that ungates pods was planned for room that is free as kube-scheduler sees it.
        return [each for each in actions if not any(_ungated(each)) and is_early(each)]

    def _too_full(
        self, capacity: Capacity, nominated: Container[str], also_nominated: Sequence[tuple[Pod, str]] = ()
    ) -> set[str]:
        """Returns the nodes on which a pod that is being bound would not fit beside what is about to be nominated.

        That is the pods in `also_nominated`, and the placeholders that are not `nominated` yet. Elsewhere a nomination
        must not wait, because a queued pod gets its room if the old pod ends first.
        """
        uncounted, needed = defaultdict[str, Counter[str]](Counter), defaultdict[str, set[str]](set)
        with_spread = set()
        for name, (node, _) in self._binding.items():
            if (pod := self._snapshot.cache.pods.get(*name)) and pod.scheduling:
                constraints = pod.scheduling.info.constraints
                needed[node].update(constraints.requests)
                uncounted[node].update(constraints.requests if node_of(pod) != node else {})
                if constraints.spread and also_nominated:
                    with_spread.add(node)  # A nominated pod counts towards the skew too.
        succeeded = set()
        for pod, node in also_nominated:
            uncounted[node].update(pod.scheduling.info.constraints.requests if pod.scheduling else {})
            succeeded.add((pod.namespace, pod.owner_name, pod.index))
        for each in capacity.reservations.values():
            old = each.pod
            is_due = (old.namespace, old.clique, old.pod_index) not in succeeded
            if is_due and each.scheduling.node in needed and placeholder_name(old) not in nominated:
                uncounted[each.scheduling.node].update(each.scheduling.info.constraints.requests)
        cluster = capacity.cluster
        return with_spread | {
            node
            for node, resources in needed.items()
            if node in cluster.nodes
            and any(
                cluster.used(node).get(each, 0) + uncounted[node][each]
                > cluster.nodes[node].allocatable.get(each, 0)
                for each in resources
            )
        }

    def _forget_settled(self, now: float) -> None:
        for name, (_, until) in list(self._binding.items()):
            pod = self._snapshot.cache.pods.get(*name)
            if now >= until or pod is None or pod.scheduled or not pod.active:
                del self._binding[name]


def _placeholders(*actions: Action) -> dict[str, str]:
    """Returns the node of each placeholder that the actions and those chained to them nominate."""
    reserves = (each for each in in_sending_order(actions) if isinstance(each, Reserve))
    return {each.name: each.nomination["status"]["nominatedNodeName"] for each in reserves}


def _nominated(action: Action) -> Iterator[tuple[Pod, str]]:
    """Yields each pod that the action and those chained to it nominate, with its node. A renewal does not count."""
    for pod, patch in _pod_patches(action):
        if (node := patch.body.get("status", {}).get("nominatedNodeName")) and node != node_of(pod):
            yield pod, node


def _early_withdrawals(actions: Sequence[Action], early: Sequence[Action]) -> list[Action]:
    """Returns the actions that take back a nomination to make room for one of the `early` nominations.

    A displaced pod stays nominated while the displacing pod waits, because that pod may yet get another node. Nothing
    is held back on a node for which a pod is nominated or ungated now, since that pod may need the room.
    """
    delayed = {id(each) for each in early}
    awaited = {node for each in early for _, node in _nominated(each)}
    for each in (each for each in actions if id(each) not in delayed) if awaited else ():
        awaited.difference_update(node for _, node in (*_nominated(each), *_ungated(each)))
    return [each for each in actions if _withdrawn_from(each) in awaited] if awaited else []


def _withdrawn_from(action: Action) -> str:
    """Returns the node for which the action takes back a pod's nomination, if that is all it does."""
    if isinstance(action, Patch) and isinstance(action.record, Pod) and not (action.then or action.after):
        return (
            node_of(action.record)
            if action.body.get("status", {}).get("nominatedNodeName", "") is None
            else ""
        )
    return ""


def _ungated(action: Action) -> Iterator[tuple[Pod, str]]:
    """Yields each pod that the action and those chained to it ungate, with the node that was chosen for it."""
    for pod, patch in _pod_patches(action):
        if node := patch.body.get("metadata", {}).get("annotations", {}).get(labels.RESERVED_NODE):
            yield pod, node


def _pod_patches(action: Action) -> Iterator[tuple[Pod, Patch]]:
    for each in in_sending_order([action]):
        if isinstance(each, Patch) and isinstance(each.record, Pod):
            yield each.record, each
