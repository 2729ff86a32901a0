"""Sorts a set's PodCliques and pods into roles and units, and says which of them serve.

A role is a group or a standalone clique in one set replica. A unit is a group replica or a standalone pod. Only
specs, labels and the pods' own statuses are read, and no count that the operator reports.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from soak.judge.objects import gpus_in, is_terminating, label, owner_of

_SET_REPLICA = "grove.io/podcliqueset-replica-index"
_GROUP = "grove.io/podcliquescalinggroup"


class Clique(NamedTuple):
    found: dict
    template_name: str
    pods: list
    """The active ones."""

    @property
    def uid(self):
        return self.found["metadata"]["uid"]

    @property
    def name(self):
        return self.found["metadata"]["name"]

    @property
    def size(self):
        return self.found["spec"]["replicas"]

    @property
    def gpus(self):
        """Of each new pod."""
        return gpus_in(self.found["spec"]["podSpec"])

    @property
    def needed(self):
        return min(self.size, self.found["spec"]["minAvailable"])

    @property
    def bound(self):
        return sum(bool(pod.node) for pod in self.pods)

    @property
    def ready(self):
        return sum(pod.is_ready for pod in self.pods)


class Unit(NamedTuple):
    name: str
    pods: list
    cliques: list
    version: frozenset
    is_bound: bool
    is_serving: bool
    is_surge: bool


@dataclass
class Role:
    set_key: str
    replica: int
    name: str
    found: dict
    """Its PodCliqueScalingGroup or PodClique."""
    cliques: list = field(default_factory=list)
    units: dict = field(default_factory=dict)

    @property
    def key(self):
        return f"{self.set_key}-{self.replica}-{self.name}"

    @property
    def is_group(self):
        return self.found["kind"] == "PodCliqueScalingGroup"

    @property
    def size(self):
        return self.found["spec"]["replicas"]

    @property
    def minimum(self):
        return self.found["spec"]["minAvailable"] if self.size else 0

    @property
    def serving(self):
        return sum(unit.is_serving for unit in self.units.values())

    @property
    def pods(self):
        return [pod for clique in self.cliques for pod in clique.pods]


def roles_of(set_key, groups, cliques, pods_of):
    """Returns the roles by key. `pods_of` gives the pods that have a clique's name in their label."""
    roles = [_role(set_key, each) for each in groups if not is_terminating(each)]
    by_name = {role.found["metadata"]["name"]: role for role in roles}
    members = {}
    for found in (each for each in cliques if not is_terminating(each)):
        name, uid = found["metadata"]["name"], found["metadata"]["uid"]
        pods = [pod for pod in pods_of(name) if pod.is_active and pod.owner in (uid, "")]
        if not label(found, _GROUP):
            roles.append(role := _role(set_key, found))
            role.cliques.append(clique := Clique(found, role.name, pods))
            role.units = {pod.name: _pod_unit(clique, pod) for pod in pods}
        elif (role := by_name.get(label(found, _GROUP))) and owner_of(found) in (
            role.found["metadata"]["uid"],
            "",
        ):
            index, _, member = name.removeprefix(f"{label(found, _GROUP)}-").partition("-")
            role.cliques.append(clique := Clique(found, member, pods))
            members.setdefault((label(found, _GROUP), int(index)), []).append(clique)
    for (group, index), own in members.items():
        unit = _group_unit(by_name[group].found, index, own)
        by_name[group].units[unit.name] = unit
    return {role.key: role for role in roles}


def _role(set_key, found):
    replica = int(label(found, _SET_REPLICA))
    name = found["metadata"]["name"].removeprefix(f"{set_key.partition('/')[2]}-{replica}-")
    return Role(set_key, replica, name, found)


def _pod_unit(clique, pod):
    version = frozenset({(clique.template_name, pod.image, pod.gpus)})
    return Unit(pod.name, [pod], [clique], version, bool(pod.node), pod.is_ready, pod.is_surge)


def _group_unit(group, index, cliques):
    is_whole = {each.template_name for each in cliques} == set(group["spec"]["cliqueNames"])
    version = {(each.template_name, pod.image, pod.gpus) for each in cliques for pod in each.pods}
    return Unit(
        name=f"{group['metadata']['name']}-{index}",
        pods=[pod for each in cliques for pod in each.pods],
        cliques=cliques,
        version=frozenset(version | {(each.template_name, each.size) for each in cliques}),
        is_bound=is_whole and all(each.bound >= each.needed for each in cliques),
        is_serving=is_whole and all(each.ready >= each.needed for each in cliques),
        is_surge=index in group.get("status", {}).get("spareReplicaIndices", ()),
    )
