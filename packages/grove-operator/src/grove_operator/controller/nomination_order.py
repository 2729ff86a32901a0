"""Delays a nomination that would make a node look too full while kube-scheduler binds another pod there.

kube-scheduler counts a nominated pod beside the pod or placeholder whose room it will take. It would refuse the other
pod and drop that pod's nomination, and a queued pod would get the room. Gang scheduling ungates no pod on a node that
looks too full already. This module covers the writes that are in flight, and those that come just after the ungating.
"""

from collections.abc import Iterator, Sequence

from grove_api import labels
from grove_operator.model.actions import Action, Delete, Patch, Reserve, in_sending_order
from grove_operator.model.cache import PLACEHOLDERS
from grove_operator.model.capacity import node_of
from grove_operator.model.keys import GangSchedulingKey, Key
from grove_operator.model.records import Pod
from grove_operator.model.snapshot import Snapshot

RETRY_SECONDS = 0.2
_BINDING_SECONDS = 5.0
"""How long kube-scheduler is given to bind a pod. A delete waits no longer, however many pods are ungated meanwhile."""


class NominationOrder:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._reserving: dict[Key, dict[str, str]] = {}
        """By key and placeholder, the node for which a write in flight nominates it."""
        self._waiting_since: dict[Key, float] = {}
        self._binding: dict[tuple[str, str], tuple[str, float]] = {}
        """By namespace and name, the node of each pod that has just been ungated, and until when it is waited for."""

    def admit(self, key: Key, actions: Sequence[Action], now: float) -> list[Action]:
        """Returns the actions that may be sent now. The others have to be planned again."""
        if isinstance(key, GangSchedulingKey):
            return self._admit_gang_scheduling(actions, now)
        wanted = [(each, _placeholders(each)) for each in actions]
        since = self._waiting_since.pop(key, now)
        if not any(nodes for _, nodes in wanted):
            return list(actions)
        self._forget_settled(now)
        busy = {node for node, _ in self._binding.values() if now < since + _BINDING_SECONDS}
        wanted = [(each, nodes) for each, nodes in wanted if busy.isdisjoint(nodes.values())]
        if len(wanted) < len(actions):
            self._waiting_since[key] = since
        if reserved := {name: node for _, nodes in wanted for name, node in nodes.items()}:
            self._reserving[key] = reserved
        return [each for each, _ in wanted]

    def answered(self, key: Key, action: Action) -> None:
        """Notes that the cache has the outcome of one of the key's writes."""
        if isinstance(action, Reserve):
            self._reserving.get(key, {}).pop(action.name, None)

    def sent(self, key: Key) -> None:
        """Notes that the key has no write in flight any more."""
        self._reserving.pop(key, None)

    def _admit_gang_scheduling(self, actions: Sequence[Action], now: float) -> list[Action]:
        """Ungates no pod where a placeholder is on its way, and then orders the nominations after the ungated pods."""
        self._forget_settled(now)
        reserving = {node for nodes in self._reserving.values() for node in nodes.values()}
        wanted = [(each, [*_ungated(each)]) for each in actions]
        wanted = [(each, pods) for each, pods in wanted if reserving.isdisjoint(node for _, node in pods)]
        for pod, node in (pair for _, pods in wanted for pair in pods):
            self._binding[pod.namespace, pod.name] = node, now + _BINDING_SECONDS
        busy = {node for node, _ in self._binding.values()}
        return [each for each, pods in wanted if pods or not self._may_overfill(each, busy)]

    def _may_overfill(self, action: Action, busy: set[str]) -> bool:
        """Says whether the action nominates a pod for a busy node, where something else may still hold its room.

        A nomination for room that is free is not delayed, because a queued pod could take that room meanwhile.
        """
        snapshot, capacity = self._snapshot, self._snapshot.capacity
        nodes = busy.intersection(self._new_nominations(action))
        if not nodes or capacity is None:
            return False
        holders = (
            *(capacity.pods[key] for key in capacity.terminating),
            *snapshot.cache.pods.find(PLACEHOLDERS, snapshot.own_namespace),
        )
        has_victims = any(isinstance(each, Delete) for each in in_sending_order([action]))
        return has_victims or not nodes.isdisjoint(map(node_of, holders))

    def _new_nominations(self, action: Action) -> Iterator[str]:
        """Yields the nodes for which the action and those chained to it nominate a pod. A renewal does not count."""
        for name, node in _placeholders(action).items():
            placeholder = self._snapshot.cache.pods.get(self._snapshot.own_namespace, name)
            if placeholder is None or node_of(placeholder) != node:
                yield node
        for pod, patch in _pod_patches(action):
            if (node := patch.body.get("status", {}).get("nominatedNodeName")) and node != node_of(pod):
                yield node

    def _forget_settled(self, now: float) -> None:
        for name, (_, until) in list(self._binding.items()):
            pod = self._snapshot.cache.pods.get(*name)
            if now >= until or pod is None or pod.scheduled or not pod.active:
                del self._binding[name]


def _placeholders(action: Action) -> dict[str, str]:
    """Returns the node of each placeholder that the action and those chained to it nominate."""
    reserves = (each for each in in_sending_order([action]) if isinstance(each, Reserve))
    return {each.name: each.nomination["status"]["nominatedNodeName"] for each in reserves}


def _ungated(action: Action) -> Iterator[tuple[Pod, str]]:
    """Yields each pod that the action and those chained to it ungate, with the node that was chosen for it."""
    for pod, patch in _pod_patches(action):
        if node := patch.body.get("metadata", {}).get("annotations", {}).get(labels.RESERVED_NODE):
            yield pod, node


def _pod_patches(action: Action) -> Iterator[tuple[Pod, Patch]]:
    for each in in_sending_order([action]):
        if isinstance(each, Patch) and isinstance(each.record, Pod):
            yield each.record, each
