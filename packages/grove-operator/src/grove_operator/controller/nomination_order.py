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
from grove_operator.plan.disruption.placeholders import placeholder_name

RETRY_SECONDS = 0.2
_BINDING_SECONDS = 5.0
"""How long kube-scheduler is given to bind a pod. A write waits no longer, however many pods are ungated meanwhile."""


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
        since = self._waiting_since.pop(key, now)
        is_overdue = now >= since + _BINDING_SECONDS
        if isinstance(key, GangSchedulingKey):
            wanted = self._note_ungated(actions, now)
            admitted = wanted if is_overdue else self._without_overfilling(wanted)
        else:
            wanted = list(actions)
            admitted = self._note_placeholders(key, wanted, now, is_overdue=is_overdue)
        if len(admitted) < len(wanted):
            self._waiting_since[key] = since
        return admitted

    def answered(self, key: Key, action: Action) -> None:
        """Notes that the cache has the outcome of one of the key's writes."""
        if isinstance(action, Reserve):
            self._reserving.get(key, {}).pop(action.name, None)

    def sent(self, key: Key) -> None:
        """Notes that the key has no write in flight any more."""
        self._reserving.pop(key, None)

    def _note_placeholders(
        self, key: Key, actions: list[Action], now: float, *, is_overdue: bool
    ) -> list[Action]:
        """Returns the actions that nominate no placeholder where a pod is being bound, and notes their nodes."""
        wanted = [(each, _placeholders(each)) for each in actions]
        if not any(nodes for _, nodes in wanted):
            return actions
        self._forget_settled(now)
        busy = set() if is_overdue else {node for node, _ in self._binding.values()}
        wanted = [(each, nodes) for each, nodes in wanted if busy.isdisjoint(nodes.values())]
        if reserved := {name: node for _, nodes in wanted for name, node in nodes.items()}:
            self._reserving[key] = reserved
        return [each for each, _ in wanted]

    def _note_ungated(self, actions: Sequence[Action], now: float) -> list[Action]:
        """Returns the actions that ungate no pod where a placeholder is on its way, and notes their nodes."""
        self._forget_settled(now)
        reserving = {node for nodes in self._reserving.values() for node in nodes.values()}
        admitted = [each for each in actions if reserving.isdisjoint(node for _, node in _ungated(each))]
        for pod, node in (pair for each in admitted for pair in _ungated(each)):
            self._binding[pod.namespace, pod.name] = node, now + _BINDING_SECONDS
        return admitted

    def _without_overfilling(self, actions: list[Action]) -> list[Action]:
        """Leaves out gang scheduling's first nominations for a busy node, if something may still hold their room.

        A placeholder whose pod has gone is not delayed, because a queued pod could take that room meanwhile.
        """
        snapshot, capacity = self._snapshot, self._snapshot.capacity
        busy = {node for node, _ in self._binding.values()}
        if not (busy and actions and capacity):
            return actions
        placeholders = snapshot.cache.pods.find(PLACEHOLDERS, snapshot.own_namespace)
        holders = (*placeholders, *(capacity.pods[key] for key in capacity.terminating))
        held = busy.intersection(map(node_of, holders))
        early = {
            placeholder_name(each.pod)
            for each in capacity.reservations.values()
            if each.scheduling.node in busy and (True, each.pod.uid) in capacity.pods
        }.difference(each.name for each in placeholders if node_of(each))

        def may_overfill(action: Action) -> bool:
            has_victims = any(isinstance(each, Delete) for each in in_sending_order([action]))
            return not early.isdisjoint(_placeholders(action)) or not (
                busy if has_victims else held
            ).isdisjoint(_nominated(action))

        # An action that ungates pods was planned for room that is free as kube-scheduler sees it.
        return [each for each in actions if any(_ungated(each)) or not may_overfill(each)]

    def _forget_settled(self, now: float) -> None:
        for name, (_, until) in list(self._binding.items()):
            pod = self._snapshot.cache.pods.get(*name)
            if now >= until or pod is None or pod.scheduled or not pod.active:
                del self._binding[name]


def _placeholders(action: Action) -> dict[str, str]:
    """Returns the node of each placeholder that the action and those chained to it nominate."""
    reserves = (each for each in in_sending_order([action]) if isinstance(each, Reserve))
    return {each.name: each.nomination["status"]["nominatedNodeName"] for each in reserves}


def _nominated(action: Action) -> Iterator[str]:
    """Yields the nodes for which the action and those chained to it nominate a pod. A renewal does not count."""
    for pod, patch in _pod_patches(action):
        if (node := patch.body.get("status", {}).get("nominatedNodeName")) and node != node_of(pod):
            yield node


def _ungated(action: Action) -> Iterator[tuple[Pod, str]]:
    """Yields each pod that the action and those chained to it ungate, with the node that was chosen for it."""
    for pod, patch in _pod_patches(action):
        if node := patch.body.get("metadata", {}).get("annotations", {}).get(labels.RESERVED_NODE):
            yield pod, node


def _pod_patches(action: Action) -> Iterator[tuple[Pod, Patch]]:
    for each in in_sending_order([action]):
        if isinstance(each, Patch) and isinstance(each.record, Pod):
            yield each.record, each
