"""What gang admission knows of the cluster's room. All of it follows from nodes and pods, so a restart loses none."""

from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec.structs import replace

from grove_api import kinds
from grove_api.kube.resource import APIResource
from grove_operator.model import watched
from grove_operator.model.records import OtherPod, Pod
from grove_operator.runtime.store import Store
from grove_operator.scheduling.cluster_snapshot import Room
from grove_operator.scheduling.nodes import Node

NO_ROOM = "InsufficientRoom"
IN_LINE = "WaitingInLine"
BACKING_OFF = "RetryBackOff"
RELEASED = "Released"
NOT_READY = "PodGangNotReady"


class Wait(NamedTuple):
    """Why a gang has pods that are not bound, as its `Scheduled` condition will say."""

    reason: str
    message: str


Waits = dict[tuple[str, str], Wait]
"""By namespace and gang; what has been shown longest comes first."""


class Capacity:
    def __init__(self) -> None:
        self.room = Room()
        self.waits: Waits = {}
        """The outcome of the latest admission, for the units that write statuses."""
        self.on_change: Callable[[], None] = lambda: None
        self._nodes: Store[Node] = Store()
        self._others: Store[OtherPod] = Store()
        self._nodes.on_change, self._others.on_change = self._node_changed, self.pod_changed

    def stores(self) -> dict[APIResource, Store[Any]]:
        return {kinds.NODE: self._nodes, watched.OTHER_POD: self._others}

    def pod_changed(self, old: Pod | OtherPod | None, new: Pod | OtherPod | None) -> None:
        if old and new and old.uid == new.uid and old.seat == new.seat:
            return
        if old and old.seat:
            self.room.vacate(key_of(old))
        if new and new.seat and new.seat.node:
            self.room.occupy(key_of(new), new.seat.node, new.seat.tenant)
        if (old and old.seat) or (new and new.seat):
            self.on_change()

    def _node_changed(self, old: Node | None, new: Node | None) -> None:
        if old and new and replace(old, version=new.version) == new:
            return  # A heartbeat.
        if new:
            self.room.set_node(new)
        elif old:
            self.room.remove_node(old.name)
        self.on_change()


def key_of(pod: Pod | OtherPod) -> tuple[bool, str]:
    """A pod whose label is edited is in both caches for a moment, and must not be lost when it leaves one."""
    return isinstance(pod, Pod), pod.uid
