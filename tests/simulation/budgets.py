"""Checks each disruptive write against the true state of the world, as the operator sends it."""

from grove_api import kinds, labels
from simulation.users import SET_NAME
from simulation.world import label, name, owner, ready, terminating, uid


def _allowed(entry):
    pace = entry.get("rollingUpdate", {})
    return pace.get("maxUnavailable", 0 if pace.get("maxSurge") else 1)


def _needed(spec):
    return min(spec["replicas"], spec["minAvailable"])


def begun_by(world, clique):
    """Yields the owner, replica index and entry of the recreation that begins with this clique's deletion."""
    for parent in world.all(kinds.SET) + world.all(kinds.GROUP):
        for key, entry in parent.get("status", {}).get("recreations", {}).items():
            if entry.get("firstClique") == f"{name(clique)}/{uid(clique)}" and not terminating(clique):
                yield parent, int(key), entry


class Auditor:
    """It holds only if the operator is told at once of what others take away; the rest may be stale."""

    def __init__(self, sim):
        self.sim, self.world = sim, sim.world
        self.rolled = self.terminated = 0
        self._has_run, self._sizes = set(), {}
        self.world.eavesdroppers.append(self._heard)
        self.world.observers.append(self._changed)

    @property
    def _set(self):
        return self.world.get(kinds.SET, SET_NAME)

    def _changed(self, resource, old, new):
        if resource is kinds.POD and new and "nodeName" in new["spec"]:
            self._has_run.add(owner(new))
        if resource is kinds.CLIQUE and new and old is None and name(new) in self._sizes:
            assert new["spec"]["replicas"] == self._sizes.pop(name(new)), f"{name(new)} lost its size"
        if (
            resource in (kinds.SET, kinds.GROUP)
            and old
            and new
            and old["spec"]["replicas"] > new["spec"]["replicas"]
        ):
            self._sizes.clear()
        if resource is kinds.SERVICE and new is None:
            self._sizes.clear()

    def _heard(self, verb, resource, *arguments):
        target = self.world.objects[resource].get(arguments[0]) if verb in ("delete", "evict") else None
        if target and resource is kinds.POD and not label(target, labels.GROUP):
            self._check_pod(target)
        elif target and verb == "evict":
            group = self.world.objects[kinds.GROUP].get(label(target, labels.GROUP))
            self._check_group_replica(group, int(label(target, labels.GROUP_REPLICA_INDEX)))
        elif target and resource is kinds.CLIQUE:
            self._note_size(target)
            for parent, index, entry in begun_by(self.world, target):
                if "below minAvailable" in entry["reason"]:
                    self._check_termination(entry["reason"])
                else:
                    self._check_group_replica(parent, index)

    def _note_size(self, clique):
        """Of one that is deleted in order to come back."""
        group = self.world.objects[kinds.GROUP].get(label(clique, labels.GROUP))
        if group and int(label(clique, labels.GROUP_REPLICA_INDEX)) >= group["spec"]["replicas"]:
            return
        if f"{SET_NAME}-{label(clique, labels.SET_REPLICA_INDEX)}" in self.world.objects[kinds.SERVICE]:
            self._sizes[name(clique)] = clique["spec"]["replicas"]

    def _check_pod(self, pod):
        clique = self.world.objects[kinds.CLIQUE].get(label(pod, labels.CLIQUE))
        cached = self.sim.process.snapshot.cache.pods.get("sim", name(pod))
        if not clique or not (ready(pod) and cached and cached.ready):
            return
        (entry,) = [
            c for c in self._set["spec"]["template"]["cliques"] if c["name"] == clique["spec"]["roleName"]
        ]
        leaving = self._being_deleted()
        staying = [p for p in self.world.children(kinds.POD, clique) if ready(p) and name(p) not in leaving]
        assert len(staying) - 1 >= clique["spec"]["replicas"] - _allowed(entry), (
            f"{name(pod)} is one too many"
        )
        self.rolled += 1

    def _check_group_replica(self, group, index):
        (selected,) = self._set["status"]["updateProgress"]["currentlyUpdating"]
        assert str(selected["replicaIndex"]) == label(group, labels.SET_REPLICA_INDEX)
        if not self._seems_available(group, index):
            return
        size, leaving = group["spec"]["replicas"], self._being_deleted()
        others = {*range(size), *group["status"].get("spareReplicaIndices", ())} - {index}
        staying = [
            i for i in others if leaving.isdisjoint(self._members(group, i)) and self._is_available(group, i)
        ]
        (config,) = self._set["spec"]["template"]["podCliqueScalingGroups"]
        assert len(staying) >= size - _allowed(config), f"replica {index} of {name(group)} is one too many"
        self.rolled += 1

    def _being_deleted(self):
        calls = (call for _, call in self.sim.process.requests)
        return {call.args[1] for call in calls if call.func.__name__ in ("delete", "evict")}

    def _members(self, group, index):
        return [f"{name(group)}-{index}-{key}" for key in group["spec"]["cliqueNames"]]

    def _is_available(self, group, index):
        members = [self.world.objects[kinds.CLIQUE].get(key) for key in self._members(group, index)]
        return all(
            m
            and not terminating(m)
            and sum(map(ready, self.world.children(kinds.POD, m))) >= _needed(m["spec"])
            for m in members
        )

    def _seems_available(self, group, index):
        """One that the operator has not yet seen turn ready was not counted on, and may go."""
        snapshot = self.sim.process.snapshot
        members = [snapshot.cache.cliques.get("sim", key) for key in self._members(group, index)]
        return all(
            m
            and min(m.status.ready_replicas, sum(p.active and p.ready for p in snapshot.cache.pods_of(m)))
            >= _needed(m.spec)
            for m in members
        )

    def _check_termination(self, reason):
        kind, culprit = reason.split()[:2]
        if kind == kinds.CLIQUE.kind and (clique := self.world.objects[kinds.CLIQUE].get(culprit)):
            assert uid(clique) in self._has_run, f"{culprit} was never scheduled"
            assert clique["spec"]["replicas"] >= clique["spec"]["minAvailable"], f"{culprit} was scaled down"
        self.terminated += 1
