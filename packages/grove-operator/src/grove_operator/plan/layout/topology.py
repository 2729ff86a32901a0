"""Translates a set's topology constraints into node label keys, through its ClusterTopologyBinding."""

from grove_operator.backends import BACKENDS
from grove_operator.backends.protocol import Topologies
from grove_operator.model.records import Object, TopologyBinding
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Json, Pack, Template
from grove_operator.plan.layout.components import Gang
from grove_operator.plan.layout.replica import Replica


def binding_of(snapshot: Snapshot, template: Template) -> TopologyBinding | None:
    """Returns the binding that the template names, if it exists and topology-aware scheduling is on."""
    is_wanted = template.topology_name and snapshot.config.topology_aware_scheduling.enabled
    return snapshot.cache.bindings.get("", template.topology_name) if is_wanted else None


def levels(binding: Object | None) -> dict[str, str]:
    """Returns the node label key of each domain, the widest domain first."""
    return {level["domain"]: level["key"] for level in binding.spec.get("levels") or ()} if binding else {}


def references(binding: Object) -> dict[str, str]:
    """Returns, by scheduler, the names of the topology objects that an administrator manages."""
    entries = binding.spec.get("schedulerTopologyBindings") or ()
    return {entry["schedulerName"]: entry["topologyReference"] for entry in entries}


def name_for(replica: Replica, scheduler: str) -> str:
    """Returns the name under which that scheduler knows the replica's topology."""
    binding = binding_of(replica.snapshot, replica.template)
    return references(binding).get(scheduler, binding.name) if binding else ""


def constrain(replica: Replica, gang: Gang, spec: Json) -> bool:
    """Adds the constraints to a PodGang's `spec`, and returns whether any of them could be translated."""
    spec["topologyConstraint"] = spec["topologyConstraintGroupConfigs"] = None
    template = replica.template
    if not template.domains or not replica.snapshot.config.topology_aware_scheduling.enabled:
        return False
    keys = levels(binding_of(replica.snapshot, template))
    cliques = {clique.name: clique for clique in gang.cliques}
    configs: dict[str, Json] = {}
    for pod_group in spec["podgroups"]:
        clique = cliques[pod_group["name"]]
        pod_group |= _translated(clique.template.pack, keys)
        if clique.group and clique.group.template.pack and not gang.is_scaled:
            name = f"{clique.group.name}-{clique.group_replica}"
            new = {"name": name, "podGroupNames": [], **_translated(clique.group.template.pack, keys)}
            configs.setdefault(name, new)["podGroupNames"].append(clique.name)
    spec["topologyConstraintGroupConfigs"] = list(configs.values()) or None
    spec |= _translated(_of_gang(template, gang), keys)
    return any(holder.get("topologyConstraint") for holder in (spec, *spec["podgroups"], *configs.values()))


def _of_gang(template: Template, gang: Gang) -> Pack | None:
    group = gang.cliques[0].group if gang.is_scaled and gang.cliques else None
    if group is None or group.template.pack is None:
        return template.pack
    # A group that only has a preference still has to meet what the set requires.
    required = group.template.pack.required or (template.pack.required if template.pack else "")
    return Pack(required, group.template.pack.preferred)


def _translated(pack: Pack | None, keys: dict[str, str]) -> Json:
    """A domain that the binding lacks is dropped, and the set's status says so."""
    sides = {side: keys[domain] for side, domain in pack._asdict().items() if domain in keys} if pack else {}
    return {"topologyConstraint": {"packConstraint": sides}} if sides else {}


def topology_aware_schedulers(snapshot: Snapshot) -> dict[str, Topologies]:
    """Returns the enabled schedulers that have a topology object of their own."""
    enabled = (BACKENDS[profile.name] for profile in snapshot.config.scheduler.profiles)
    return {backend.name: backend.topologies for backend in enabled if backend.topologies}
