"""Reads pods, nodes and the roles of a template from their JSON."""

from dataclasses import dataclass
from typing import NamedTuple

GPU = "nvidia.com/gpu"
GANG = "grove.io/podgang"
BROKEN = ("broken", "no-such-image")
"""A pod with one of these words in its image never becomes Ready."""


def condition(found, kind):
    return next((each for each in found.get("status", {}).get("conditions", ()) if each["type"] == kind), {})


def label(found, key):
    return found["metadata"].get("labels", {}).get(key, "")


def owner_of(found):
    return next((each["uid"] for each in found["metadata"].get("ownerReferences", ())), "")


def is_terminating(found):
    return "deletionTimestamp" in found["metadata"]


def is_usable(node):
    """Says whether a new pod may be bound to the node."""
    spec = node["spec"]
    return condition(node, "Ready").get("status") == "True" and not (
        spec.get("unschedulable") or spec.get("taints")
    )


def gpus_in(pod_spec):
    return sum(
        int(each.get("resources", {}).get("limits", {}).get(GPU, 0)) for each in pod_spec["containers"]
    )


@dataclass(frozen=True)
class Pod:
    uid: str
    namespace: str
    name: str
    clique: str
    """The name of its PodClique. It is empty for a plain pod."""
    owner: str
    node: str
    nominated: str
    priority: int
    gpus: int
    image: str
    gang: str
    is_deleted: bool
    has_ended: bool
    is_ready: bool
    is_crashing: bool
    is_surge: bool
    is_gated: bool
    restarts: int
    disruption: dict
    """Its DisruptionTarget condition."""

    @classmethod
    def read(cls, found):
        metadata, spec, status = found["metadata"], found["spec"], found["status"]
        containers = status.get("containerStatuses", ())
        return cls(
            *(metadata["uid"], metadata["namespace"], metadata["name"], label(found, "grove.io/podclique")),
            *(owner_of(found), spec.get("nodeName", ""), status.get("nominatedNodeName", "")),
            *(spec.get("priority", 0), gpus_in(spec), spec["containers"][0]["image"]),
            gang=label(found, GANG),
            is_deleted=is_terminating(found),
            has_ended=status["phase"] in ("Failed", "Succeeded"),
            is_ready=condition(found, "Ready").get("status") == "True",
            is_crashing=any(
                c["state"].get("waiting", {}).get("reason") == "CrashLoopBackOff" for c in containers
            ),
            is_surge=label(found, "grove.io/spare") == "true",
            is_gated=bool(spec.get("schedulingGates")),
            restarts=sum(each["restartCount"] for each in containers),
            disruption=condition(found, "DisruptionTarget"),
        )

    @property
    def is_active(self):
        return not self.is_deleted and not self.has_ended

    @property
    def holds_gpus(self):
        return bool(self.node and self.gpus) and not self.has_ended

    @property
    def is_broken(self):
        return any(word in self.image for word in BROKEN)


def is_preempted(pod):
    return pod.disruption.get("reason") == "PreemptionByScheduler"


class RoleSpec(NamedTuple):
    """What one version of a set asks of a role."""

    replicas: int
    minimum: int
    version: frozenset
    """What each of its units should consist of. A unit's own `version` equals this if it is up to date."""
    max_unavailable: int
    disruption_budget: int | None
    partition: int
    recreates_replicas: bool


def strategy_of(pcs):
    return pcs["spec"].get("updateStrategy", {}).get("type", "RollingRecreate")


def termination_delay(pcs):
    """The run writes it in whole seconds."""
    return int(pcs["spec"]["template"]["terminationDelay"].removesuffix("s"))


def role_specs(pcs):
    """Returns the set's groups and standalone cliques by name."""
    template = pcs["spec"]["template"]
    cliques = {each["name"]: each for each in template["cliques"]}
    roles = {}
    for group in template.get("podCliqueScalingGroups", ()):
        members = [cliques.pop(name) for name in group["cliqueNames"]]
        version = {
            *map(_pod_version, members),
            *((each["name"], each["spec"]["replicas"]) for each in members),
        }
        roles[group["name"]] = _role_spec(pcs, group, version)
    for name, clique in cliques.items():
        roles[name] = _role_spec(pcs, clique | clique["spec"], {_pod_version(clique)})
    return roles


def _pod_version(clique):
    pod = clique["spec"]["podSpec"]
    return clique["name"], pod["containers"][0]["image"], gpus_in(pod)


def _role_spec(pcs, entry, version):
    pace, minimum = entry.get("rollingUpdate", {}), entry["minAvailable"]
    most = pace.get("maxUnavailable", 0 if pace.get("maxSurge") else 1)
    return RoleSpec(
        replicas=entry["replicas"],
        minimum=minimum,
        version=frozenset(version),
        max_unavailable=max(most, minimum) if strategy_of(pcs) == "Coherent" else most,
        disruption_budget=entry.get("disruptionBudget", {}).get("maxUnavailable"),
        partition=pace.get("partition", 0),
        recreates_replicas=entry.get("recovery", {}).get("policy") == "RecreateReplica",
    )
