"""Checks that a recreated clique keeps its size, and that gang termination takes only what has regressed."""

from grove_api import kinds, labels
from simulation.budgets import begun_by
from simulation.world import label, name, owner, uid


class RecreationAuditor:
    """It holds only if the operator is told at once of each scaling; the rest may be stale."""

    def __init__(self, sim):
        self.world = sim.world
        self.terminated = 0
        self._has_run, self._sizes = set(), {}
        self.world.eavesdroppers.append(self._heard)
        self.world.observers.append(self._changed)

    def _changed(self, resource, old, new):
        if resource is kinds.POD and new and "nodeName" in new["spec"]:
            self._has_run.add(owner(new))
        if resource is kinds.CLIQUE and new and old is None and name(new) in self._sizes:
            assert new["spec"]["replicas"] == self._sizes.pop(name(new)), f"{name(new)} lost its size"
        is_scaled_in = (
            old and new and old.get("spec", {}).get("replicas", 0) > new.get("spec", {}).get("replicas", 0)
        )
        if (is_scaled_in and resource is not kinds.CLIQUE) or (resource is kinds.SERVICE and new is None):
            self._sizes.clear()

    def _heard(self, verb, resource, *arguments):
        is_deleted = verb == "delete" and resource is kinds.CLIQUE
        if clique := is_deleted and self.world.objects[resource].get(arguments[0]):
            if self._is_recreated(clique):
                self._sizes[name(clique)] = clique["spec"]["replicas"]
            for _, _, entry in begun_by(self.world, clique):
                if "below minAvailable" in entry["reason"]:
                    self._check_termination(entry["reason"])

    def _is_recreated(self, clique):
        """Says whether it is deleted in order to come back. One that a scale-in may have chosen is not."""
        (pcs,) = self.world.all(kinds.SET)
        services = list(map(name, self.world.all(kinds.SERVICE)))
        if len(services) > pcs["spec"]["replicas"]:
            return False
        if group := self.world.objects[kinds.GROUP].get(label(clique, labels.GROUP)):
            indices = {
                label(each, labels.GROUP_REPLICA_INDEX) for each in self.world.children(kinds.CLIQUE, group)
            }
            if (
                len(indices | group.get("status", {}).get("recreations", {}).keys())
                > group["spec"]["replicas"]
            ):
                return False
        return f"{name(pcs)}-{label(clique, labels.SET_REPLICA_INDEX)}" in services

    def _check_termination(self, reason):
        self.terminated += 1
        kind, culprit = reason.split()[:2]
        if kind == kinds.CLIQUE.kind and (clique := self.world.objects[kinds.CLIQUE].get(culprit)):
            assert uid(clique) in self._has_run, f"{culprit} was never scheduled"
            assert clique["spec"]["replicas"] >= clique["spec"]["minAvailable"], f"{culprit} was scaled down"
