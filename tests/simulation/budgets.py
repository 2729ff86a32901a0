"""The invariant that no delete exceeds a budget, judged by the true state of the world as the delete arrives.

No operator can allow for what its watches have yet to tell it. So a delete is not judged if somebody else had edited
the workload, or taken a pod of the same component, and that event had not been delivered when the delete was planned.
"""

from collections import Counter

from grove_api import kinds, labels
from simulation.components import component_of, components_of, is_member, is_spare, owner_of, place_of
from simulation.world import active, label, name, owner, ready, terminating, uid

WORKLOAD = (kinds.SET, kinds.GROUP, kinds.CLIQUE)


def begun_by(world, clique):
    """Yields the owner, replica index and entry of the recreation that begins with this clique's deletion."""
    for parent in world.all(kinds.SET) + world.all(kinds.GROUP):
        for key, entry in parent.get("status", {}).get("recreations", {}).items():
            if entry.get("firstClique") == f"{name(clique)}/{uid(clique)}" and not terminating(clique):
                yield parent, int(key), entry


def _restarts(pod):
    return sum(each["restartCount"] for each in pod.get("status", {}).get("containerStatuses", ()))


class BudgetAuditor:
    def __init__(self, sim):
        self.sim, self.world = sim, sim.world
        self.counts = Counter()
        """How many deletes of serving units were judged, not judged, and gang terminations."""
        self._edited, self._lost, self._recovered = {}, {}, {}
        self._has_failed, self._has_run, self._terminated = set(), set(), set()
        self.world.observers.append(self._changed)
        self.world.delete_observers.append(self._deleting)

    def _changed(self, resource, old, new):
        position, is_ours = len(self.world.log[resource]), self.sim.process.is_writing
        if resource in WORKLOAD and not is_ours:
            self._edited[resource] = position
        if resource is not kinds.POD or old is None:
            return
        if active(old) and not (new and active(new) and _restarts(new) == _restarts(old)):
            self._has_failed.add(owner(old))
        if new and "nodeName" in new["spec"] and "nodeName" not in old["spec"]:
            self._note_placement(new)
        if ready(old) != bool(new and ready(new)) and not is_ours:
            component = label(old, labels.GROUP) or label(old, labels.CLIQUE)
            if ready(old):
                self._lost[component] = position
            else:
                self._recovered[component] = position
                self._recovered[component, label(old, labels.GROUP_REPLICA_INDEX)] = position

    def _note_placement(self, pod):
        """Notes the pods of a gang that has its minimum bound. Until then its placement may be undone."""
        gang = self.world.objects[kinds.GANG].get(label(pod, labels.POD_GANG))
        if gang is None or not self.sim.process.snapshot.capacity:
            self._has_run.add(uid(pod))
            return
        bound = [
            each
            for each in self.world.all(kinds.POD)
            if active(each) and "nodeName" in each["spec"] and label(each, labels.POD_GANG) == name(gang)
        ]
        counts = Counter(label(each, labels.CLIQUE) for each in bound)
        if all(counts[group["name"]] >= group["minReplicas"] for group in gang["spec"].get("podgroups", ())):
            self._has_run.update(map(uid, bound))

    def _deleting(self, resource, target):
        if not self.sim.process.is_writing or resource not in (kinds.POD, kinds.CLIQUE, kinds.GROUP):
            return
        component = None if terminating(target) else component_of(self.sim, resource, target)
        if component is None or self._is_terminated(component, resource, target):
            return
        before = component.serving()
        after = {} if resource is kinds.GROUP else component.serving(without=uid(target))
        taken = [key for key in before if key not in after and self._has_served(component, key)]
        if not taken or self._is_not_desired(component, resource, target):
            return
        # A group replica that seemed to be down was not counted on.
        news = max(self._lost.get(component.name, 0), self._recovered.get((component.name, str(taken[0])), 0))
        if not self._has_heard_edits() or not self.sim.process.had_heard(kinds.POD, news):
            self.counts["unheard"] += 1
            return
        self.counts["judged"] += 1
        what = f"deleting {name(target)} leaves {component.name} with"
        is_recovery = self._may_be_recovered(component, taken[0])
        if not is_recovery:
            ripe = self.world.now - component.pace.get("minReadySeconds", 0)
            left, most = sum(since <= ripe for since in after.values()), component.update_budget
            assert left >= component.size - most, (
                f"{what} {left} of {component.size} available, and maxUnavailable is {most}"
            )
        # At a disruption budget of 0, an update keeps to its own budget alone.
        if (most := component.disruption_budget) or (
            most == 0 and is_recovery and not self._is_rolling(component)
        ):
            assert len(after) >= component.size - most, (
                f"{what} {len(after)} of {component.size} serving, and its disruption budget is {most}"
            )

    def _has_heard_edits(self):
        return all(self.sim.process.had_heard(*edit) for edit in self._edited.items())

    def _has_served(self, component, key):
        """Says whether a unit has a ready pod that is not part of a placement that may still be undone."""
        if not component.is_group:
            return key in self._has_run
        pods = (pod for member in component.members()[key] for pod in component.pods(member))
        return any(ready(pod) and uid(pod) in self._has_run for pod in pods)

    def _may_be_recovered(self, component, index):
        """Says whether `RecreateReplica` has a reason to take this replica, to which no update budget applies."""
        return component.entry.get("recovery", {}).get("policy") == "RecreateReplica" and any(
            uid(member) in self._has_failed for member in component.members()[index]
        )

    def _is_rolling(self, component):
        return "updateEndedAt" not in component.pcs["status"].get("updateProgress", ["updateEndedAt"])

    def _is_terminated(self, component, resource, target):
        """Says whether gang termination takes the whole set replica. That may begin only while it is in breach."""
        pcs, index = component.pcs, component.set_replica
        entry = pcs.get("status", {}).get("recreations", {}).get(str(index))
        if entry is None or entry["token"] in self._terminated:
            return entry is not None
        first_name, _, first_uid = entry.get("firstClique", "").partition("/")
        first = self.world.objects[kinds.CLIQUE].get(first_name)
        if first and uid(first) == first_uid and not terminating(first):
            if uid(target) != first_uid:
                return False
            parts = components_of(self.sim, pcs, index)
            has_heard = self._has_heard_edits() and all(
                self.sim.process.had_heard(kinds.POD, self._recovered.get(each.name, 0)) for each in parts
            )
            assert not has_heard or any(len(each.serving()) < each.minimum <= each.size for each in parts), (
                f"deleting {name(target)} terminates a set replica that is not in breach"
            )
        self._terminated.add(entry["token"])
        self.counts["terminated"] += 1
        return True

    def _is_not_desired(self, component, resource, target):
        """Says whether a suspension, a removed role or a scale-in accounts for the delete."""
        world, pcs = self.world, component.pcs
        if pcs["spec"].get("suspend") or (component.is_removed and uid(target) == uid(component.live)):
            return True
        if resource is kinds.POD:
            clique = owner_of(world, target)
            if is_member(clique):
                return int(label(target, labels.POD_INDEX)) >= clique["spec"]["replicas"]
            return sum(not is_spare(pod) for pod in component.pods()) > clique["spec"]["replicas"]
        if resource is kinds.CLIQUE and is_member(target):
            indices = {*component.members(), *map(int, component.status.get("recreations", ()))}
            return len(indices - component.spares) > component.live["spec"]["replicas"]
        children = world.children(kinds.CLIQUE, pcs) + world.children(kinds.GROUP, pcs)
        return len({place_of(child)[0] for child in children}) > pcs["spec"]["replicas"]
