"""Translates a set's topology constraints into node label keys, through its ClusterTopologyBinding."""

from collections.abc import Iterable
from dataclasses import replace

from grove_api import labels
from grove_operator.backends import BACKENDS
from grove_operator.backends.topologies import Topologies
from grove_operator.model.records import Object, TopologyBinding
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import Pack, Template
from grove_operator.plan.layout.components import Gang
from grove_operator.plan.layout.replica import Replica
from grove_operator.runtime.json_types import Json
from grove_operator.scheduling.requests import Level, Request


def binding_of(snapshot: Snapshot, template: Template) -> TopologyBinding | None:
    """Returns the binding that the template names, if it exists and topology-aware scheduling is on."""
    is_wanted = template.topology_name and snapshot.config.topology_aware_scheduling.enabled
    return snapshot.cache.bindings.get("", template.topology_name) if is_wanted else None


def levels(binding: Object | None) -> dict[str, str]:
    """Returns the node label key of each domain, the widest domain first."""
    return {level["domain"]: level["key"] for level in binding.spec.get("levels") or ()} if binding else {}


def levels_of(replica: Replica, gang: Gang) -> dict[str, str]:
    """Returns the levels by which a gang is packed.

    They are its binding's. While that lacks a domain which the gang requires, they are those that the gang last had.
    """
    current = levels(binding_of(replica.snapshot, replica.template))
    if gang.live is None or all(domain in current for domain in required_domains(replica, gang)):
        return current
    pairs = (each.partition("=") for each in gang.live.annotations.get(labels.TOPOLOGY_LEVELS, "").split(","))
    return {domain: current.get(domain, key) for domain, _, key in pairs if key} or current


def required_domains(replica: Replica, gang: Gang) -> list[str]:
    """Returns the domains that the gang's pods must be packed into, the outermost first."""
    template = replica.template
    if not (
        template.topology_name
        and template.domains
        and replica.snapshot.config.topology_aware_scheduling.enabled
    ):
        return []
    groups = (clique.group.template.pack for clique in gang.cliques if clique.group)
    packs = (template.pack, *groups, *(clique.template.pack for clique in gang.cliques))
    return list(dict.fromkeys(pack.required for pack in packs if pack and pack.required))


def why_level_is_missing(replica: Replica, gang: Gang) -> str:
    """Says which required domain the gang has never had a node label for. Its pods must not be placed without it."""
    required = required_domains(replica, gang)
    known = levels_of(replica, gang) if required else {}
    missing = next((domain for domain in required if domain not in known), None)
    if missing is None:
        return ""
    name = replica.template.topology_name
    return f"requires one {missing}: create the ClusterTopologyBinding {name} with that level, or add the level to it"


def references(binding: Object) -> dict[str, str]:
    """Returns, by scheduler, the names of the topology objects that an administrator manages."""
    entries = binding.spec.get("schedulerTopologyBindings") or ()
    return {entry["schedulerName"]: entry["topologyReference"] for entry in entries}


def name_for(replica: Replica, scheduler: str) -> str:
    """Returns the name under which that scheduler knows the replica's topology."""
    binding = binding_of(replica.snapshot, replica.template)
    if binding is None:
        is_enabled = replica.snapshot.config.topology_aware_scheduling.enabled
        return replica.template.topology_name if is_enabled else ""
    return references(binding).get(scheduler, binding.name)


def constrain(replica: Replica, gang: Gang, spec: Json) -> bool:
    """Adds the constraints to a PodGang's `spec`, and returns whether any of them could be translated."""
    spec["topologyConstraint"] = spec["topologyConstraintGroupConfigs"] = None
    template = replica.template
    if not template.domains or not replica.snapshot.config.topology_aware_scheduling.enabled:
        return False
    keys = levels_of(replica, gang)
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


def packed(request: Request, pack: Pack | None, levels: tuple[Level, ...], nodes: Iterable[str]) -> Request:
    """Adds a constraint to a request. A gang that lacks the level of a required domain is never asked for."""
    depths = {level.domain: depth for depth, level in enumerate(levels, 1)}
    required, preferred = (levels[: depths.get(domain, 0)] for domain in pack or Pack("", ""))
    if not required and not preferred:
        return request
    return replace(request, required=required, preferred=preferred, placed=tuple(nodes))


def _of_gang(template: Template, gang: Gang) -> Pack | None:
    group = gang.cliques[0].group if gang.is_scaled and gang.cliques else None
    if group is None or group.template.pack is None:
        return template.pack
    # A group that only has a preference still has to meet what the set requires.
    required = group.template.pack.required or (template.pack.required if template.pack else "")
    return Pack(required, group.template.pack.preferred)


def _translated(pack: Pack | None, keys: dict[str, str]) -> Json:
    """Leaves out a domain without a key. If that is required, the gang's pods stay gated."""
    sides = {side: keys[domain] for side, domain in pack._asdict().items() if domain in keys} if pack else {}
    return {"topologyConstraint": {"packConstraint": sides}} if sides else {}


def topology_aware_schedulers(snapshot: Snapshot) -> dict[str, Topologies]:
    """Returns the enabled schedulers that have a topology object of their own."""
    enabled = (BACKENDS[profile.name] for profile in snapshot.config.scheduler.profiles)
    return {backend.profile: backend.topologies for backend in enabled if backend.topologies}
