"""What gang scheduling knows of the cluster: its nodes, the pods on them, and the room that has lately come free.

All but the recent past follows from the watches. A restart forgets which nodes have rejected or freed something, and
the room of a lost pod for which no placeholder was created.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Container, Hashable
from itertools import takewhile
from typing import Any, NamedTuple, cast

from msgspec.structs import replace

from grove_api import kinds, labels
from grove_api.kube.resource import APIResource
from grove_operator.model import watched
from grove_operator.model.cluster_objects import (
    AnyBudget,
    DeviceClass,
    PriorityClass,
    ResourceSlice,
    StorageClass,
    Volume,
    VolumeClaim,
    extended_resources,
)
from grove_operator.model.records import OtherPod, Pod, ReservedFor, SchedulingInfo
from grove_operator.runtime.store import Record, Store
from grove_operator.scheduling.amounts import precedence
from grove_operator.scheduling.cluster_snapshot import ClusterSnapshot
from grove_operator.scheduling.nodes import Node
from grove_operator.scheduling.pod_info import Constraints, PodInfo

NO_ROOM = "InsufficientRoom"
IN_LINE = "WaitingInLine"
ROOM_RESERVED = "RoomReserved"
PREEMPTING = "Preempting"
NO_VOLUME = "WaitingForVolume"
QUEUED = "WaitingForQuota"
NO_TOPOLOGY = "WaitingForTopology"
BACKING_OFF = "RetryBackOff"
RELEASED = "Released"
NOT_READY = "PodGangNotReady"

BY_NAMESPACE, BY_NODE = "namespace", "node"
PodKey = tuple[bool, str]
BINDING_SECONDS = 1.0
"""How long kube-scheduler may take to give room that has come free to a queued pod."""
_PREEMPTION_SECONDS = 10.0
"""How long kube-scheduler may take to delete a pod's victims after it has nominated that pod."""


class Wait(NamedTuple):
    """Why a gang has pods that are not bound, in the words of its `Scheduled` condition."""

    reason: str
    message: str


Waits = dict[tuple[str, str], Wait]
"""By namespace and gang name. The entry that has been shown for longest comes first."""


class Reservation(NamedTuple):
    """The room of a pod that is being replaced."""

    pod: ReservedFor
    scheduling: SchedulingInfo
    """That of the pod as it was, or else of its placeholder."""
    since: float
    """When the pod was last seen."""
    prefers_node: bool = True
    """False if the pod has failed or never started there, so that its successor is as well off elsewhere."""


class PassResult(NamedTuple):
    """What a pass of gang scheduling leaves for the controller to remember."""

    waits: Waits
    reservations: dict[str, Reservation]
    deleted_unbound: dict[tuple[str, str], str]


class Room(NamedTuple):
    """The room that a plan has found free."""

    resources: frozenset[tuple[str, str]]
    """Each node, with the resource that is needed there most."""
    priority: int
    """That of the pods for which it was found."""
    others_placed: int
    """`Capacity.others_placed` at the time."""


class RecentNodes:
    """Records when something last happened on each node, and forgets it after `seconds`.

    `of` names the resource, the set or the pod concerned.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds, self._times = seconds, dict[tuple[str, Hashable], float]()

    def note(self, node: str, moment: float, of: Hashable = None) -> None:
        oldest = next(iter(self._times), None)
        if oldest is not None and self._times[oldest] + self._seconds < moment:
            del self._times[oldest]
        self._times.pop((node, of), None)
        self._times[node, of] = moment

    def forget(self, node: str, of: Hashable) -> None:
        self._times.pop((node, of), None)

    def at(self, now: float, after: float = -math.inf, of: Hashable = None) -> dict[str, float]:
        """Returns the nodes to which it has happened since `after`, each with the time until which that matters."""
        return {
            name: then + self._seconds
            for (name, what), then in self._times.items()
            if of in (None, what) and after < then > now - self._seconds
        }


class Capacity:
    """Keeps the fit's view of the cluster in step with the watches."""

    def __init__(self, own_namespace: str = "") -> None:
        self.own_namespace = own_namespace
        """The operator's namespace, which has the placeholders. Without one, none are created."""
        self.cluster = ClusterSnapshot()
        self.pods: dict[PodKey, Pod | OtherPod] = {}
        """Those that take room, by their key in `cluster`."""
        self.terminating: set[PodKey] = set()
        self.priorities = Counter[int]()
        """How many of `pods` have each priority."""
        self.pending_others: dict[PodKey, SchedulingInfo] = {}
        """The ungated pods that no scheduler has found a node for, and that would take any room which comes free."""
        self._preemptors: dict[PodKey, float] = {}
        """When each pod was nominated, for those that kube-scheduler has nominated and not bound yet."""

        self.waits: Waits = {}
        """Why each gang waits, for the keys that write statuses."""
        self.reservations: dict[str, Reservation] = {}
        """By the UID of the pod that is being replaced."""
        self.deleted_unbound: dict[tuple[str, str], str] = {}
        """By namespace and name, the gang of each pod that was refused, or seen deleted before it was bound."""
        self.rejecting = RecentNodes(600)
        """The nodes whose kubelet has rejected a pod of a set."""
        self.rejected_indices = RecentNodes(600)
        """The same by namespace, PodClique and pod index, until a pod of that index has started there."""
        self.arrived, self.freed = RecentNodes(45), RecentNodes(45)
        """The nodes that have joined the cluster or gained capacity, and those on which a pod has freed a resource."""
        self.withdrawn = RecentNodes(45)
        """The nodes for which a pod is no longer nominated."""
        self.others_placed = 0
        """How often a pod of another workload has been bound or nominated."""
        self._last_placed = deque[tuple[int, SchedulingInfo, bool]](maxlen=1000)
        """The latest such pods, the newest first, each with its number in that count and whether it was bound."""
        self._ended: dict[str, list[tuple[float, PodInfo]]] = {}
        """By node, the pods that have just ended there since its last binding, each with the time."""

        self.clock: Callable[[], float] = lambda: 0.0
        self.on_change: Callable[[], None] = lambda: None
        self.priority_classes: Store[PriorityClass] = Store()
        self.budgets: Store[AnyBudget] = Store({BY_NAMESPACE: lambda budget: budget.namespace})
        self.volume_claims: Store[VolumeClaim] = Store()
        self.volumes: Store[Volume] = Store()
        self.storage_classes: Store[StorageClass] = Store()
        self.device_classes: Store[DeviceClass] = Store()
        self._slices: Store[ResourceSlice] = Store({BY_NODE: lambda each: each.node})
        self._nodes: Store[Node] = Store()
        self._others: Store[OtherPod] = Store()
        self._nodes.on_change, self._others.on_change = self._node_changed, self.pod_changed
        self.device_classes.on_change, self._slices.on_change = (
            self._device_class_changed,
            self._slice_changed,
        )
        self.volume_claims.on_change = self.volumes.on_change = self.storage_classes.on_change = (
            self._other_changed
        )

    def stores(self) -> dict[APIResource, Store[Any]]:
        return {
            kinds.NODE: self._nodes,
            watched.OTHER_POD: self._others,
            watched.PRIORITY_CLASS: self.priority_classes,
            watched.ANY_PDB: self.budgets,
            watched.VOLUME_CLAIM: self.volume_claims,
            watched.VOLUME: self.volumes,
            watched.STORAGE_CLASS: self.storage_classes,
            watched.DEVICE_CLASS: self.device_classes,
            watched.RESOURCE_SLICE: self._slices,
        }

    def priority_of(self, class_name: str) -> float:
        """Returns the value of a PriorityClass, or minus infinity if there is none of that name."""
        found = self.priority_classes.get("", class_name) if class_name else None
        return found.value if found else -math.inf

    def queued(self) -> set[Constraints]:
        """Returns the constraints of the pods that would take any room which comes free, preemptors included."""
        preemptors = (self.pods[key].scheduling for key in self._preemptors)
        return {each.info.constraints for each in (*self.pending_others.values(), *preemptors) if each}

    def new_preemptors(self, nodes: Container[str], now: float) -> dict[PodKey, float]:
        """Returns the pods that kube-scheduler has just nominated for these nodes, and until when each is that new.

        It nominates a pod before it deletes the victims. Until then the node holds both, and looks too full.
        """
        return {
            key: since + _PREEMPTION_SECONDS
            for key, since in self._preemptors.items()
            if now < since + _PREEMPTION_SECONDS and node_of(self.pods[key]) in nodes
        }

    def unbound_on(self, node: str, priority: int) -> list[Pod]:
        """Returns our ungated pods of at most this priority that have yet to be bound on a node.

        If the node is too full with one, then another pod was bound just before it was ungated. kube-scheduler refuses
        it, as long as the pods that were nominated for that node earlier stay so.
        """
        pods = (self.pods.get(cast(PodKey, key)) for key in self.cluster.node_info(node).pods)
        return [
            pod
            for pod in pods
            if isinstance(pod, Pod)
            and not (pod.scheduled or pod.gated)
            and pod.scheduling
            and pod.scheduling.priority <= priority
        ]

    def may_be_taken(self, room: Room) -> bool:
        """Says whether a pod of another workload has been placed in this room since it was found.

        The mere nomination of a less important pod takes nothing.
        """
        return any(
            (is_bound or pod.priority >= room.priority)
            and (pod.node, scarcest_of(pod.info)) in room.resources
            for _, pod, is_bound in takewhile(lambda each: each[0] > room.others_placed, self._last_placed)
        )

    def just_ended(self, now: float) -> dict[str, list[PodInfo]]:
        """Returns, by node, the pods whose room kube-scheduler may be giving away just now.

        Once it has bound a pod on a node, it has passed over the more important ones in its queue.
        """
        since = now - BINDING_SECONDS
        return {
            node: [info for then, info in pods if then > since]
            for node, pods in self._ended.items()
            if pods[-1][0] > since
        }

    def pod_changed(self, old: Pod | OtherPod | None, new: Pod | OtherPod | None) -> None:
        if old and new and old.uid != new.uid:
            self.pod_changed(old, None)
            old = None
        if old:
            self._forget(old)
        if new:
            self._note(new)
        before, after = _room_taken(old), _room_taken(new)
        if (pod := new or old) and before != after:
            if new and new.scheduling and (node := node_of(new)):
                self.cluster.add_pod(key_of(pod), node, new.scheduling.info)
                if isinstance(new, OtherPod) and not (
                    old and (node_of(old), old.scheduled) == (node, new.scheduled)
                ):
                    self.others_placed += 1
                    self._last_placed.appendleft((self.others_placed, new.scheduling, new.scheduled))
            else:
                self.cluster.remove_pod(key_of(pod))
            if old and old.scheduling and old.scheduled and node_of(old) and not (new and node_of(new)):
                self.freed.note(node_of(old), self.clock(), scarcest_of(old.scheduling.info))
                self._note_end(node_of(old), old.scheduling.info)
            elif new and new.scheduled and not (old and old.scheduled):
                self._ended.pop(node_of(new), None)
        if pod:
            self._note_nomination(old, pod, is_gone=new is None)
        if isinstance(pod, Pod):
            self._note_loss(old if isinstance(old, Pod) else None, pod, is_gone=new is None)
        if before != after:
            self.on_change()

    def _note(self, pod: Pod | OtherPod) -> None:
        if pod.scheduling and node_of(pod):
            self.pods[key_of(pod)] = pod
            self.priorities[pod.scheduling.priority] += 1
            if pod.terminating:
                self.terminating.add(key_of(pod))
        elif (
            pod.scheduling
            and not pod.terminating
            and (isinstance(pod, OtherPod) or (pod.active and not pod.gated))
        ):
            self.pending_others[key_of(pod)] = pod.scheduling

    def _forget(self, pod: Pod | OtherPod) -> None:
        self.pending_others.pop(key_of(pod), None)
        self.terminating.discard(key_of(pod))
        if (known := self.pods.pop(key_of(pod), None)) and known.scheduling:
            self.priorities[known.scheduling.priority] -= 1

    def _note_end(self, node: str, pod: PodInfo) -> None:
        now = self.clock()
        recent = [each for each in self._ended.get(node, ()) if each[0] > now - BINDING_SECONDS]
        if node in self.cluster.nodes:
            self._ended[node] = [*recent, (now, pod)]

    def _note_nomination(self, old: Pod | OtherPod | None, pod: Pod | OtherPod, *, is_gone: bool) -> None:
        """Gang scheduling nominates only gated pods of ours, so any other new nomination is kube-scheduler's."""
        has_moved = old is None or node_of(old) != node_of(pod)
        if old and old.scheduling and not old.scheduled and node_of(old) and (is_gone or has_moved):
            self.withdrawn.note(node_of(old), self.clock())
        if is_gone or not (pod.scheduling and pod.scheduling.is_nominated and node_of(pod)):
            self._preemptors.pop(key_of(pod), None)
        elif has_moved and (isinstance(pod, OtherPod) or (old and not pod.gated)):
            self._preemptors[key_of(pod)] = self.clock()

    def _note_loss(self, old: Pod | None, pod: Pod, *, is_gone: bool) -> None:
        """Notes the room that one of our pods leaves, and what its end says about its node or its placement."""
        if pod.scheduling is None:
            return
        if pod.reserved_for:
            if pod.namespace == self.own_namespace and node_of(pod) and not is_gone:
                self.reservations.setdefault(
                    pod.reserved_for.uid, Reservation(pod.reserved_for, pod.scheduling, self.clock())
                )
            return
        # The watch reports the deletion time. Our own note that a pod is deleted may be about a pod that was bound.
        if not pod.scheduled and pod.grace_ends_at < math.inf and not is_gone:
            self.deleted_unbound[pod.namespace, pod.name] = pod.gang
        was = old or pod
        if pod.scheduling.is_rejected and node_of(was):
            self.rejecting.note(node_of(was), self.clock(), (pod.namespace, reserved_for(pod).set_name))
            self.rejected_indices.note(node_of(was), self.clock(), (pod.namespace, pod.clique, pod.index))
        elif pod.active and pod.has_started:
            self.rejected_indices.forget(node_of(pod), (pod.namespace, pod.clique, pod.index))
        has_left = (is_gone or not pod.active) and (old is None or old.active or pod.uid in self.reservations)
        if has_left and was.scheduling and node_of(was) and pod.owner and not pod.is_surge:
            if pod.scheduling.is_preempted:
                return
            known = self.reservations.get(pod.uid)
            prefers_node = (was.is_reported or was.gated) and not pod.finished
            if known and not was.active:
                prefers_node = known.prefers_node  # A kubelet ends every deleted pod as Failed or Succeeded.
            self.reservations[pod.uid] = Reservation(
                reserved_for(pod), was.scheduling, self.clock(), prefers_node
            )

    def _node_changed(self, old: Node | None, new: Node | None) -> None:
        if old and new and replace(old, version=new.version) == new:
            return  # Only a heartbeat has changed.
        if new:
            if old is None or _offers_more(old, new):
                # This is compared with the creation of pods, which is rounded down too.
                self.arrived.note(new.name, math.floor(self.clock()) if old else new.created)
            self._set_node(new)
        elif old:
            self.cluster.remove_node(old.name)
            self._ended.pop(old.name, None)
        self.on_change()

    def _set_node(self, node: Node) -> None:
        if slices := list(self._slices.find(BY_NODE, node.name)):
            served = extended_resources(list(self.device_classes), slices)
            node = replace(
                node, allocatable=served | {key: has for key, has in node.allocatable.items() if has}
            )
        self.cluster.set_node(node)

    def _slice_changed(self, old: ResourceSlice | None, new: ResourceSlice | None) -> None:
        for each in filter(None, (old, new)):
            if node := self._nodes.get("", each.node):
                self._set_node(node)
        self._other_changed(old, new)

    def _device_class_changed(self, old: DeviceClass | None, new: DeviceClass | None) -> None:
        for node in self._nodes if self._slices else ():
            self._set_node(node)
        self._other_changed(old, new)

    def _other_changed(self, old: Record | None, new: Record | None) -> None:
        if not (old and new and replace(old, version=new.version) == new):
            self.on_change()


def key_of(pod: Pod | OtherPod) -> PodKey:
    """Returns the key under which a pod is in the cluster snapshot.

    A pod whose label is edited is in both pod caches for a moment. It has a key for each, so that leaving one does
    not free its room.
    """
    return isinstance(pod, Pod), pod.uid


def node_of(pod: Pod | OtherPod) -> str:
    """Returns the node on which a pod takes room, if it does."""
    return pod.scheduling.node if pod.scheduling and (pod.scheduled or not pod.terminating) else ""


def scarcest_of(pod: PodInfo) -> str:
    """Returns the resource by which a pod is mainly counted: its GPUs, or else its other devices, or else its CPU."""
    return min(pod.constraints.requests, key=precedence)


def reserved_for(pod: Pod) -> ReservedFor:
    set_name = pod.scheduling.info.labels.get(labels.PART_OF, "") if pod.scheduling else ""
    return ReservedFor(pod.namespace, set_name, pod.owner_name, pod.index, pod.name, pod.uid)


def _room_taken(pod: Pod | OtherPod | None) -> object:
    """Returns all that can change a pass of gang scheduling, as far as any pod has it."""
    if pod is None or pod.scheduling is None:
        return None
    return node_of(pod), pod.scheduling.info, pod.scheduled, pod.terminating


def _offers_more(old: Node, new: Node) -> bool:
    return (
        (new.ready and not old.ready)
        or (old.cordoned and not new.cordoned)
        or len(new.taints) < len(old.taints)
        or any(has > old.allocatable.get(resource, 0) for resource, has in new.allocatable.items())
    )
