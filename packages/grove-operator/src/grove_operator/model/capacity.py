"""What gang scheduling knows of the cluster's nodes and free room. It all follows from nodes and pods, so a restart
loses nothing.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec.structs import replace

from grove_api import kinds
from grove_api.kube.resource import APIResource
from grove_operator.model import watched
from grove_operator.model.records import OtherPod, Pod
from grove_operator.runtime.store import Store
from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.nodes import Node

NO_ROOM = "InsufficientRoom"
IN_LINE = "WaitingInLine"
BACKING_OFF = "RetryBackOff"
RELEASED = "Released"
NOT_READY = "PodGangNotReady"


class Wait(NamedTuple):
    """Why a gang has pods that are not bound, in the words of its `Scheduled` condition."""

    reason: str
    message: str


Waits = dict[tuple[str, str], Wait]
"""By namespace and gang name. The entry that has been shown for longest comes first."""


class Capacity:
    """Keeps the fit's view of the cluster in step with the watches of nodes and pods."""

    def __init__(self) -> None:
        self.cluster = ClusterSnapshot()
        self.waits: Waits = {}
        """Why each gang waits, for the keys that write statuses."""
        self.on_change: Callable[[], None] = lambda: None
        self._nodes: Store[Node] = Store()
        self._others: Store[OtherPod] = Store()
        self._nodes.on_change, self._others.on_change = self._node_changed, self.pod_changed

    def stores(self) -> dict[APIResource, Store[Any]]:
        return {kinds.NODE: self._nodes, watched.OTHER_POD: self._others}

    def pod_changed(self, old: Pod | OtherPod | None, new: Pod | OtherPod | None) -> None:
        if old and new and old.uid == new.uid and old.scheduling == new.scheduling:
            return
        if old and old.scheduling:
            self.cluster.remove_pod(key_of(old))
        if new and new.scheduling and new.scheduling.node:
            self.cluster.add_pod(key_of(new), new.scheduling.node, new.scheduling.info)
        if (old and old.scheduling) or (new and new.scheduling):
            self.on_change()

    def _node_changed(self, old: Node | None, new: Node | None) -> None:
        if old and new and replace(old, version=new.version) == new:
            return  # Only a heartbeat has changed.
        if new:
            self.cluster.set_node(new)
        elif old:
            self.cluster.remove_node(old.name)
        self.on_change()


def key_of(pod: Pod | OtherPod) -> tuple[bool, str]:
    """Returns the key under which a pod occupies its node.

    A pod whose label is edited is in both pod caches for a moment. It has a key for each, so that leaving one does
    not free its room.
    """
    return isinstance(pod, Pod), pod.uid
