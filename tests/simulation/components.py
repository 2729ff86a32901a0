"""Standalone cliques and groups as they truly are, read from the world without the plan's own code."""

import math
from itertools import chain

from grove_api import kinds, labels
from grove_operator.model.times import parse_time
from simulation.world import active, label, name, owner, ready, terminating, uid

_OWNERS = {kind.kind: kind for kind in (kinds.SET, kinds.GROUP, kinds.CLIQUE)}


def owner_of(world, item):
    """Returns the item's controller, unless that is gone or terminating."""
    for reference in item["metadata"].get("ownerReferences", ()):
        found = world.objects[_OWNERS[reference["kind"]]].get(reference["name"])
        if found and uid(found) == reference["uid"] and not terminating(found):
            return found
    return None


def place_of(item):
    """Returns the replica index and the name in the template of a clique or a group."""
    prefix = item["metadata"]["ownerReferences"][0]["name"]
    index, _, key = name(item)[len(prefix) + 1 :].partition("-")
    return int(index), key


def is_member(clique):
    return clique["metadata"]["ownerReferences"][0]["kind"] == kinds.GROUP.kind


def is_spare(pod):
    return label(pod, labels.SPARE) is not None


def image_of(pod_spec):
    return pod_spec["containers"][0]["image"]


def needed(clique):
    return min(clique["spec"]["replicas"], clique["spec"]["minAvailable"])


def roles_of(template):
    """Returns the entries of the standalone cliques and the groups, by their name and whether they are a group."""
    groups = template.get("podCliqueScalingGroups", ())
    members = {key for group in groups for key in group["cliqueNames"]}
    standalones = {(each["name"], False): each for each in template["cliques"] if each["name"] not in members}
    return standalones | {(each["name"], True): each for each in groups}


def _count(value, size, rounding):
    return rounding(int(value[:-1]) * size / 100) if isinstance(value, str) else value


def component_of(sim, resource, item):
    """Returns the component that a pod, a clique or a group is a part of, or None if one of its owners is going."""
    world = sim.world
    if resource is kinds.POD:
        resource, item = kinds.CLIQUE, owner_of(world, item)
    if item and resource is kinds.CLIQUE and owner(item) and is_member(item):
        item = owner_of(world, item)
    pcs = item and owner_of(world, item)
    return Component(sim, pcs, item) if pcs else None


def components_of(sim, pcs, set_replica):
    children = (item for kind in (kinds.CLIQUE, kinds.GROUP) for item in sim.world.children(kind, pcs))
    return [Component(sim, pcs, item) for item in children if place_of(item)[0] == set_replica]


class Component:
    """A standalone clique, whose units are pods, or a group, whose units are replicas."""

    def __init__(self, sim, pcs, live):
        self.world, self.pcs, self.live, self.name = sim.world, pcs, live, name(live)
        self.is_group = "cliqueNames" in live["spec"]
        self.set_replica, self.key = place_of(live)
        role, template = (self.key, self.is_group), pcs["spec"]["template"]
        self.is_removed = role not in roles_of(template)
        known = map(roles_of, chain([template], reversed(sim.world.templates)))
        self.entry = next(roles[role] for roles in known if role in roles)
        self.minimum, self.size = live["spec"]["minAvailable"], live["spec"]["replicas"]
        self.status = live.get("status", {})
        if any(error["code"] == "ERR_LIMIT_EXCEEDED" for error in self.status.get("lastErrors", ())) or (
            sim.has_lowered_limits
        ):
            self.size = min(self.size, self.status.get("acceptedReplicas", 0))
        self.is_coherent = pcs["spec"].get("updateStrategy", {}).get("type") == "Coherent"
        self.pace = self.entry.get("rollingUpdate", {})
        self.disruption_budget = self.entry.get("disruptionBudget", {}).get("maxUnavailable")
        self.spares = set(self.status.get("spareReplicaIndices", ()))

    @property
    def update_budget(self):
        most = _count(self.pace.get("maxUnavailable", 0), self.size, math.floor)
        return max(most, 0 if self.surge else 1, self.minimum if self.is_coherent else 0)

    @property
    def surge(self):
        return _count(self.pace.get("maxSurge", 0), self.size, math.ceil)

    def pods(self, clique=None):
        return list(filter(active, self.world.children(kinds.POD, clique or self.live)))

    def members(self):
        """Returns the cliques of a group by replica index."""
        found = {}
        for clique in self.world.children(kinds.CLIQUE, self.live):
            found.setdefault(place_of(clique)[0], []).append(clique)
        return found

    def is_whole(self, index):
        """Says whether a group replica has all its members, and no recreation of them is on record."""
        is_recreated = str(index) in self.status.get("recreations", ()) or str(self.set_replica) in self.pcs[
            "status"
        ].get("recreations", ())
        return not is_recreated and self._are_all(self.members()[index])

    def serving(self, without=None):
        """Returns since when each unit has served, by pod UID or replica index, if the object `without` were gone."""
        if not self.is_group:
            pods = [] if without == uid(self.live) else self.pods()
            return {uid(pod): _ready_since(pod) for pod in pods if ready(pod) and uid(pod) != without}
        found = {}
        for index, members in self.members().items():
            since = [self._serves_since(each, without) for each in members if uid(each) != without]
            if len(since) == len(members) and self._are_all(members) and None not in since:
                found[index] = max(since)
        return found

    def _are_all(self, members):
        """Says whether these are all the members that their replica was built with."""
        recorded = {each["metadata"].get("annotations", {}).get(labels.MEMBERS) for each in members}
        listed = {text or ",".join(self.live["spec"]["cliqueNames"]) for text in recorded}
        return len(listed) == 1 and sorted(listed.pop().split(",")) == sorted(
            place_of(each)[1] for each in members
        )

    def _serves_since(self, member, without):
        times = sorted(_ready_since(pod) for pod in self.pods(member) if ready(pod) and uid(pod) != without)
        return [0, *times][needed(member)] if len(times) >= needed(member) else None


def _ready_since(pod):
    (condition,) = (each for each in pod["status"]["conditions"] if each["type"] == "Ready")
    return parse_time(condition["lastTransitionTime"])
