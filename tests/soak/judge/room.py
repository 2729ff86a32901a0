"""Rule: a pod that is replaced leaves its room to its successor, and only a higher priority may take it.

The room counts as lost if a pod of no higher priority is bound into it while the successor has no other, and the
successor then stays without a node.
"""

from dataclasses import dataclass, field

from soak.judge.objects import GPU, Pod, is_preempted, is_terminating, is_usable, role_specs
from soak.judge.state import LAG
from soak.judge.verdict import Rule

_REBIND_SECONDS = 8
"""How long after the room was taken the successor may still find other room."""


@dataclass
class ReplacedPod:
    pod: Pod
    set_key: str
    replica: int
    role_name: str
    unit_name: str
    gpus_of_unit: int
    since: float
    """The working time of the delete, or of the edit that made its successor need all of the room again."""
    is_groves: bool
    """Grove itself acted then, and so could keep the room beforehand."""
    wanted: dict = field(default_factory=dict)
    """By PodClique, the GPUs that the successors of its unit were last seen to need."""
    nodes: set = field(default_factory=set)
    """Where the pods that may be placed together with its successor have been, or have been nominated."""
    taken: tuple | None = None
    """The working time at which the room was taken, and by which pod."""


@dataclass
class _ScaleIn:
    count: int = 0
    """How many replicas it may remove."""
    removed: set = field(default_factory=set)
    too_large_at: float = 0
    """The last working time at which the group had more replicas than its size."""


class Room(Rule):
    name = "lost room"

    def __init__(self, state, verdict):
        super().__init__(state, verdict)
        self._replaced = {}
        """By UID, the pods that have a right to their room and no bound successor."""
        self._placed_at = {}
        """By UID, the working time at which each pod was first nominated or bound."""
        self._scale_ins = {}
        """By a group's key, its latest scale-in."""

    def observe(self, change):
        old, new = change.old, change.new
        if change.set_key and not self.state.is_set_deleted(change.set_key):
            self._note_replaced(change)
            self._note_scale_in(change)
        if change.kind == "Pod":
            if new.node or new.nominated:
                self._placed_at.setdefault(new.uid, self.state.working)
            if new.uid in self._replaced and old and old.holds_gpus and not new.holds_gpus:
                self._note_freed(self._replaced[new.uid])
            if new.node and not (old and old.node):
                self._note_binding(new)
            elif new.nominated and not new.node and new.is_active:
                self._note_nomination(new, change.set_key)
        for each in list(self._replaced.values()):
            if not self._is_wanted(each) or (each.taken and self._is_short_of_quota(each)):
                self._replaced.pop(each.pod.uid, None)
            elif self._has_bad_node(each) or self._has_grown(each):
                self._excuse(each)
            else:
                self._note_wanted(each)

    def each_second(self):
        for uid, each in list(self._replaced.items()):
            if each.taken and self.state.working - each.taken[0] > _REBIND_SECONDS:
                del self._replaced[uid]
                pod, taker = each.pod, each.taken[1]
                message = (
                    f"lost its room on {pod.node} to {taker.namespace}/{taker.name} {_REBIND_SECONDS} s ago"
                )
                if not self._has_other_room(each):
                    self.fail(f"{pod.namespace}/{pod.name}", f"{message}, and its successor has no node")

    def _note_replaced(self, change):
        """The pods of a group replica go one by one. They keep their room if the replica was whole before the first."""
        left = {pod.uid for role in self.state.roles[change.set_key].values() for pod in role.pods}
        for role in (each for each in change.roles_before.values() if not self._is_scaled_in(change, each)):
            for unit in (each for each in role.units.values() if not each.is_surge):
                for pod in (each for each in unit.pods if each.holds_gpus and each.uid not in left):
                    replaced = ReplacedPod(
                        *(pod, role.set_key, role.replica, role.name, unit.name),
                        gpus_of_unit=sum(each.gpus for each in unit.pods if each.node),
                        since=self.state.working,
                        is_groves=change.cause == "grove",
                        nodes={each.node for each in unit.pods},
                    )
                    earlier = [each for each in self._beside(replaced) if each.unit_name == unit.name]
                    if pod.name in self.state.being_rolled_back(role.set_key, pod.gang):
                        continue  # It has never run, and a rollback is there to give its room back.
                    if change.kind == "Pod" and is_preempted(change.new):
                        self._excuse(replaced)
                    # The operator may have decided on the delete before it could see that the pod has room.
                    elif (unit.is_bound or earlier) and self._placed_at[pod.uid] < self.state.working - LAG:
                        replaced.gpus_of_unit = (earlier[0] if earlier else replaced).gpus_of_unit
                        self._replaced[pod.uid] = replaced
                        nodes = {node for each in self._beside(replaced) for node in each.nodes}
                        for each in self._beside(replaced):
                            each.nodes |= nodes

    def _is_scaled_in(self, change, role):
        """Says whether a scale-in of the set removes this role. It gives up its room, even if a scale-out follows."""
        if role.key in self.state.roles[change.set_key]:
            return False
        replicas = len({each.replica for each in change.roles_before.values()})
        return any(pcs["spec"]["replicas"] < replicas for pcs in self.state.recent_specs(change.set_key))

    def _note_scale_in(self, change):
        """A group replica that a scale-in removes gives up its room, even if a scale-out follows at once."""
        now, roles = self.state.working, self.state.roles[change.set_key]
        for role in (each for each in change.roles_before.values() if each.is_group):
            units = [unit.name for unit in role.units.values() if not unit.is_surge]
            scale_in = self._scale_ins.get(role.key)
            if scale_in and len(units) > role.size:
                scale_in.too_large_at = now
            if role.key in roles and (size := roles[role.key].size) < role.size:
                if not scale_in or now - scale_in.too_large_at >= LAG:
                    scale_in = self._scale_ins[role.key] = _ScaleIn()
                scale_in.too_large_at = now
                scale_in.count += max(0, min(role.size, len(units)) - size)
                for unit in units if size == 0 else ():  # That includes one whose pods are being replaced.
                    self._forget_unit(role, unit)
            is_clique_deleted = change.kind == "PodClique" and (not change.new or is_terminating(change.new))
            if is_clique_deleted and scale_in and now - scale_in.too_large_at < LAG:
                deleted = (change.new or change.old)["metadata"]["name"]
                for unit in (each for each in units if deleted.startswith(f"{each}-")):
                    if len(scale_in.removed | {unit}) <= scale_in.count:
                        scale_in.removed.add(unit)
                        self._forget_unit(role, unit)

    def _forget_unit(self, role, unit_name):
        for uid, each in list(self._replaced.items()):
            if not each.taken and (each.set_key, each.unit_name) == (role.set_key, unit_name):
                del self._replaced[uid]

    def _beside(self, replaced):
        """Returns the replaced pods of the same set replica, whose successors may have to be placed together."""
        place = replaced.set_key, replaced.replica
        return [each for each in self._replaced.values() if (each.set_key, each.replica) == place]

    def _excuse(self, replaced):
        """Excuses whatever happens from now on, but no room that has been taken already."""
        for each in self._beside(replaced):
            if not each.taken:
                del self._replaced[each.pod.uid]

    def _note_freed(self, replaced):
        """Nobody can keep the room of a pod that someone else has ended before the operator could see that."""
        if not replaced.is_groves and self.state.working - replaced.since < LAG:
            self._excuse(replaced)

    def _note_wanted(self, replaced):
        """Smaller successors give up the rest of the room. If that edit is undone, only what is still held is owed."""
        role = self._role(replaced)
        for clique in self._cliques(replaced):
            gpus = clique.gpus * (clique.size if role.is_group else 1)
            if gpus > replaced.wanted.get(clique.name, gpus):
                replaced.since, replaced.is_groves = self.state.working, False
                if not self._is_held(replaced):
                    self._replaced.pop(replaced.pod.uid, None)
            # Room that was taken before the successors became smaller stays lost.
            replaced.wanted[clique.name] = max(
                gpus, replaced.wanted.get(clique.name, 0) if replaced.taken else 0
            )

    def _note_nomination(self, pod, set_key):
        for each in self._replaced.values():
            if set_key == each.set_key:
                each.nodes.add(pod.nominated)
        self._excuse_for_priority(pod, pod.nominated)

    def _note_binding(self, pod):
        state, replaced = self.state, self._replaced
        if own := [each for each in replaced.values() if _is_successor(pod, each)]:
            del replaced[min(own, key=lambda each: (each.pod.node != pod.node, not each.taken)).pod.uid]
            self.verdict.accepted["room kept"] += 1
        self._excuse_for_priority(pod, pod.node)
        # The room of each replaced pod is either still held by it, or has to be free.
        freed = [each for each in replaced.values() if each.pod.node == pod.node and not self._is_held(each)]
        freed = [each for each in freed if not each.taken and not self._has_other_room(each)]
        if pod.node in state.nodes and state.free_gpus(pod.node) < self._owed_gpus(freed):
            # The order in which a set's own pods get its room is the set's business.
            for each in (c for c in freed if not f"{pod.namespace}/{pod.clique}".startswith(f"{c.set_key}-")):
                if pod.priority <= each.pod.priority:
                    each.taken = state.working, pod

    def _owed_gpus(self, freed):
        """Returns how many of these pods' GPUs are owed. A clique that has shrunk is owed only what it needs.

        If its pods have become smaller, that leaves out the successors that are nominated for other nodes.
        """
        owed = {}
        for each in freed:
            key = each.pod.namespace, each.pod.clique
            elsewhere = sum(pod.nominated != each.pod.node for pod in self._nominated_successors(each))
            needed = (
                max(0, c.size - elsewhere * (c.gpus < each.pod.gpus)) * c.gpus
                for c in self._cliques(each)
                if c.name == each.pod.clique
            )
            owed[key] = min([owed.get(key, 0) + each.pod.gpus, *needed])
        return sum(owed.values())

    def _excuse_for_priority(self, pod, node):
        """Excuses the less important pods if this one leaves too little of the node for their successors.

        An ungated successor cannot wait for a pod to end, since kube-scheduler drops the nomination of one that does
        not fit.
        """
        state = self.state
        for each in list(self._replaced.values()):
            if node in each.nodes and node in state.nodes and pod.priority > each.pod.priority:
                is_due = any(p.nominated == node and not p.is_gated for p in self._nominated_successors(each))
                others = [
                    other
                    for other in state.pods.values()
                    if (other.is_active or (is_due and other.holds_gpus))
                    and other.uid not in self._replaced
                    and other.clique != "placeholder"
                ]
                wanted = sum(other.gpus for other in others if (other.node or other.nominated) == node)
                wanted += sum(
                    r.pod.gpus
                    for r in self._replaced.values()
                    if r.pod.node == node and not self._has_room(r)
                )
                if wanted > int(state.nodes[node]["status"]["allocatable"][GPU]):
                    self._excuse(each)

    def _nominated_successors(self, replaced):
        return [
            p
            for c in self._cliques(replaced)
            for p in c.pods
            if _is_successor(p, replaced) and not p.node and p.nominated
        ]

    def _has_room(self, replaced):
        """Says whether its clique has a nominated pod for each of its replaced ones."""
        return len(self._nominated_successors(replaced)) >= sum(
            _is_successor(r.pod, replaced) for r in self._replaced.values()
        )

    def _has_other_room(self, replaced):
        """Says whether its clique has a pod nominated elsewhere that stands for no other replaced pod.

        A clique that has shrunk also has other room if all the pods that it still needs are nominated elsewhere.
        """
        own = [
            r.pod.node
            for r in self._replaced.values()
            if r is not replaced and _is_successor(r.pod, replaced)
        ]
        elsewhere = [
            pod for pod in self._nominated_successors(replaced) if pod.nominated != replaced.pod.node
        ]
        cliques = (each for each in self._cliques(replaced) if each.name == replaced.pod.clique)
        is_complete = any(each.bound + len(elsewhere) >= each.size for each in cliques)
        return is_complete or len(elsewhere) > sum(
            node in {pod.nominated for pod in elsewhere} for node in own
        )

    def _is_held(self, replaced):
        return replaced.pod.uid in self.state.pods and self.state.pods[replaced.pod.uid].holds_gpus

    def _role(self, replaced):
        return self.state.roles[replaced.set_key].get(
            f"{replaced.set_key}-{replaced.replica}-{replaced.role_name}"
        )

    def _cliques(self, replaced):
        """Returns the PodCliques that its unit has now."""
        role = self._role(replaced)
        if role is None or not role.is_group:
            return role.cliques if role else []
        return role.units[replaced.unit_name].cliques if replaced.unit_name in role.units else []

    def _is_wanted(self, replaced):
        """Says whether the pod is to get a successor. Its clique or its role may be missing while it is recreated."""
        pcs, role, cliques = (
            self.state.sets.get(replaced.set_key),
            self._role(replaced),
            self._cliques(replaced),
        )
        if pcs is None or is_terminating(pcs):
            return False
        if role is None:
            others = {each.replica for each in self.state.roles[replaced.set_key].values()} - {
                replaced.replica
            }
            return replaced.role_name in role_specs(pcs) and len(others) < pcs["spec"]["replicas"]
        if not cliques:
            return sum(not unit.is_surge for unit in role.units.values()) < role.size
        return all(each.bound < each.size for each in cliques if each.name == replaced.pod.clique)

    def _has_bad_node(self, replaced):
        state = self.state
        return any(
            name not in state.nodes
            or not is_usable(state.nodes[name])
            or state.history.is_noted("rejecting", state.now, state.now, node=name)
            for name in filter(None, replaced.nodes)
        )

    def _has_grown(self, replaced):
        """Says whether the successors need more room than their predecessors had."""
        cliques, role = self._cliques(replaced), self._role(replaced)
        is_larger = any(
            each.name == replaced.pod.clique and each.gpus > replaced.pod.gpus for each in cliques
        )
        total = sum(each.size * each.gpus for each in cliques) if role and role.is_group else 0
        return is_larger or total > replaced.gpus_of_unit

    def _is_short_of_quota(self, replaced):
        return self.state.lacks_quota(replaced.pod.namespace, self._cliques(replaced))


def _is_successor(pod, replaced):
    return (pod.namespace, pod.clique) == (replaced.pod.namespace, replaced.pod.clique)
