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
"""How long a delete waits for kube-scheduler to bind an ungated pod."""


class PlaceholderOrder:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._reserving: dict[Key, set[str]] = {}
        """By key, the nodes for which its writes in flight nominate placeholders."""
        self._binding: dict[tuple[str, str], tuple[str, float]] = {}
        """By namespace and name, the node of each pod that has just been ungated, and until when it is waited for."""

    def admit(self, key: Key, actions: Sequence[Action], now: float) -> list[Action]:
        """Returns the actions that may be sent now. The others have to be planned again."""
        if isinstance(key, GangSchedulingKey):
            busy = set[str]().union(*self._reserving.values())
            admitted = [each for each in actions if busy.isdisjoint(node for _, node in _ungated(each))]
            self._forget_settled(now)
            for pod, node in (pair for each in admitted for pair in _ungated(each)):
                self._binding[pod.namespace, pod.name] = node, now + _BINDING_SECONDS
            return admitted
        wanted = [(each, _reserved_nodes(each)) for each in actions]
        if not any(nodes for _, nodes in wanted):
            return list(actions)
        self._forget_settled(now)
        busy = {node for node, _ in self._binding.values()}
        wanted = [(each, nodes) for each, nodes in wanted if busy.isdisjoint(nodes)]
        if reserved := {node for _, nodes in wanted for node in nodes}:
            self._reserving[key] = reserved
        return [each for each, _ in wanted]

    def sent(self, key: Key) -> None:
        """Notes that the key has no write in flight any more."""
        self._reserving.pop(key, None)

    def _forget_settled(self, now: float) -> None:
        for name, (_, until) in list(self._binding.items()):
            pod = self._cache.pods.get(*name)
            if now >= until or pod is None or pod.scheduled or not pod.active:
                del self._binding[name]


def _reserved_nodes(action: Action) -> set[str]:
    writes = in_sending_order([action])
    return {each.nomination["status"]["nominatedNodeName"] for each in writes if isinstance(each, Reserve)}


def _ungated(action: Action) -> Iterator[tuple[Pod, str]]:
    """Yields each pod that the action and those chained to it ungate, with the node that was chosen for it."""
    for each in in_sending_order([action]):
        if isinstance(each, Patch) and isinstance(each.record, Pod):
            annotations = each.body.get("metadata", {}).get("annotations", {})
            if node := annotations.get(labels.RESERVED_NODE):
                yield each.record, node
