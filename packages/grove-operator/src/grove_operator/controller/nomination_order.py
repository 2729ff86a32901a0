"""Keeps the gate's placeholders from being nominated for a node while kube-scheduler binds another pod there.

kube-scheduler counts both a placeholder and the pod that it stands for, so a full node looks too full. It would refuse
the other pod and drop its nomination, and a queued pod would get that room. Gang scheduling ungates no pod beside a
placeholder that it can see, but the two writes come from different keys, and either may still be in flight.
"""

from collections.abc import Iterator, Sequence

from grove_api import labels
from grove_operator.model.actions import Action, Patch, Reserve, in_sending_order
from grove_operator.model.cache import Cache
from grove_operator.model.keys import GangSchedulingKey, Key
from grove_operator.model.records import Pod

RETRY_SECONDS = 0.2
_BINDING_SECONDS = 5.0
"""How long a delete waits for kube-scheduler, however many pods are ungated meanwhile."""


class NominationOrder:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._reserving: dict[Key, dict[str, str]] = {}
        """By key and placeholder, the node for which a write in flight nominates it."""
        self._waiting_since: dict[Key, float] = {}
        self._binding: dict[tuple[str, str], tuple[str, float]] = {}
        """By namespace and name, the node of each pod that has just been ungated, and until when it is waited for."""

    def admit(self, key: Key, actions: Sequence[Action], now: float) -> list[Action]:
        """Returns the actions that may be sent now. The others have to be planned again."""
        if isinstance(key, GangSchedulingKey):
            busy = {node for nodes in self._reserving.values() for node in nodes.values()}
            admitted = [each for each in actions if busy.isdisjoint(node for _, node in _ungated(each))]
            self._forget_settled(now)
            for pod, node in (pair for each in admitted for pair in _ungated(each)):
                self._binding[pod.namespace, pod.name] = node, now + _BINDING_SECONDS
            return admitted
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

    def _forget_settled(self, now: float) -> None:
        for name, (_, until) in list(self._binding.items()):
            pod = self._cache.pods.get(*name)
            if now >= until or pod is None or pod.scheduled or not pod.active:
                del self._binding[name]


def _placeholders(action: Action) -> dict[str, str]:
    """Returns the node of each placeholder that the action and those chained to it nominate."""
    reserves = (each for each in in_sending_order([action]) if isinstance(each, Reserve))
    return {each.name: each.nomination["status"]["nominatedNodeName"] for each in reserves}


def _ungated(action: Action) -> Iterator[tuple[Pod, str]]:
    """Yields each pod that the action and those chained to it ungate, with the node that was chosen for it."""
    for each in in_sending_order([action]):
        if isinstance(each, Patch) and isinstance(each.record, Pod):
            annotations = each.body.get("metadata", {}).get("annotations", {})
            if node := annotations.get(labels.RESERVED_NODE):
                yield each.record, node
