"""What a new set will consist of: every object, or a summary that takes no longer for a large set."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from grove_api import OperatorConfiguration, kinds, labels, names
from grove_api.kube.resource import APIResource
from grove_api.limits import excess
from grove_operator.dryrun.fake_cluster import Json, Rehearsal, Unplannable, patched
from grove_operator.model.keys import ScaledGangKey, SetKey
from grove_operator.model.template import (
    CliqueTemplate,
    GroupTemplate,
    Template,
    TemplateError,
    read_template,
)
from grove_operator.scheduling.amounts import is_device
from grove_operator.scheduling.pod_info import tenant_of

_ASSIGNED = dict.fromkeys(("uid", "generation", "creationTimestamp", "resourceVersion"))
_CONSULTED = {(kind.group, kind.kind): kind for kind in (kinds.TOPOLOGY_BINDING, kinds.CLAIM_TEMPLATE)}


@dataclass(frozen=True)
class Role:
    """All pods of one clique of the template."""

    clique: str
    pods: int
    devices: dict[str, int]
    """Of each pod, by resource."""
    hostnames: str
    """With ranges as a shell expands them: `llm-0-worker-{0..3}`."""


@dataclass(frozen=True)
class Outline:
    objects: Counter[str]
    """By kind."""
    roles: list[Role]
    domain: str
    """Under which the hostnames resolve."""
    base_gang: Counter[str]
    """The devices of one base gang, and its `pods`."""
    obstacles: list[str]
    is_suspended: bool
    """Then all this is what it has once it is resumed."""

    @property
    def devices(self) -> Counter[str]:
        return sum(
            (Counter({k: n * role.pods for k, n in role.devices.items()}) for role in self.roles), Counter()
        )


def devices_of(pod: Json) -> dict[str, int]:
    """GPUs and other extended resources, as kube-scheduler counts them."""
    requests = tenant_of("", "", {}, pod["spec"]).needs.requests
    return {resource: number for resource, number in requests.items() if is_device(resource)}


def objects_of(
    config: OperatorConfiguration, manifest: Json, beside: Iterable[Json]
) -> tuple[list[Json], list[str]]:
    """All that the operator creates for a defaulted set, and what holds the rest back.

    Of the objects `beside` it, topology bindings and claim templates count.
    """
    _template(config, manifest)
    rehearsal = _rehearse(config, manifest, beside)
    found = (_created(rehearsal, manifest, resource, name) for _, resource, name in rehearsal.created)
    return [_unassigned(body) for body in found if body], list(rehearsal.obstacles)


def outline(config: OperatorConfiguration, manifest: Json, beside: Iterable[Json] = ()) -> Outline:
    """Set replicas are alike, and so are a group's scaled gangs. So one of each is planned, and stands for all."""
    template, replicas = _template(config, manifest), manifest["spec"].get("replicas") or 0
    groups = [
        group | {"replicas": min(group["replicas"], group["minAvailable"] + 1)}
        for group in manifest["spec"]["template"].get("podCliqueScalingGroups") or ()
    ]
    smaller = {"replicas": min(replicas, 1), "template": {"podCliqueScalingGroups": groups or None}}
    rehearsal = _rehearse(config, patched(manifest, {"spec": smaller | {"suspend": None}}), beside)

    objects: Counter[str] = Counter()
    pods: Counter[str] = Counter()
    base_gang: Counter[str] = Counter()
    devices: dict[str, dict[str, int]] = {}
    for unit, resource, name in rehearsal.created:
        if (body := _created(rehearsal, manifest, resource, name)) is None:
            continue
        own = body["metadata"].get("labels", {})
        times = 1 if isinstance(unit, SetKey) and labels.SET_REPLICA_INDEX not in own else replicas
        if isinstance(unit, ScaledGangKey):
            times *= template.groups[unit.group].replicas - template.groups[unit.group].min_available
        objects[resource.kind] += times
        if resource is kinds.POD:
            clique = template_name(own[labels.CLIQUE], own)
            pods[clique] += times
            if clique not in devices:
                devices[clique] = devices_of(body)
            if not isinstance(unit, ScaledGangKey):
                base_gang.update({"pods": 1, **devices[clique]})

    metadata = manifest["metadata"]
    group_of = {clique.name: group for group in template.groups.values() for clique in group.cliques}
    roles = [
        Role(
            name,
            pods[name],
            devices[name],
            _hostnames(metadata["name"], replicas, group_of.get(name), clique),
        )
        for name, clique in template.cliques.items()
        if pods[name]
    ]
    domain = names.service_address(
        metadata["name"], _range(replicas), metadata["namespace"], config.cluster_domain
    )
    return Outline(
        objects, roles, domain, base_gang, list(rehearsal.obstacles), bool(manifest["spec"].get("suspend"))
    )


def template_name(clique: str, own: dict[str, str]) -> str:
    """A PodClique's name in the template. `own` are its labels, or those of one of its pods."""
    parent = own.get(labels.GROUP) or own[labels.PART_OF]
    return clique[len(parent) + 1 :].partition("-")[2]


def _template(config: OperatorConfiguration, manifest: Json) -> Template:
    try:
        template = read_template(manifest["spec"]["template"])
    except TemplateError as error:
        raise Unplannable(str(error)) from error
    if why := excess(template.footprint * (manifest["spec"].get("replicas") or 0), config.limits):
        raise Unplannable(why)
    return template


def _rehearse(config: OperatorConfiguration, manifest: Json, beside: Iterable[Json]) -> Rehearsal:
    rehearsal, metadata = Rehearsal(config, now=0), manifest["metadata"]
    for body in beside:
        if resource := _CONSULTED.get((body["apiVersion"].rpartition("/")[0], body["kind"])):
            namespace = (
                (body["metadata"].get("namespace") or metadata["namespace"]) if resource.namespaced else None
            )
            rehearsal.put(resource, patched(body, {"metadata": _ASSIGNED | {"namespace": namespace}}))
    # A set that was exported from a cluster is rendered as if it were new.
    afresh = {"metadata": _ASSIGNED | {"deletionTimestamp": None}, "status": None}
    rehearsal.put(kinds.SET, patched(manifest, afresh))
    owner = rehearsal.settle(metadata["namespace"], metadata["name"])
    if owner.replicas and not any(rehearsal.all(kinds.SERVICE)):
        raise Unplannable("a gang or the template is larger than the operator's limits allow")
    return rehearsal


def _created(rehearsal: Rehearsal, manifest: Json, resource: APIResource, name: str) -> Json | None:
    return rehearsal.get(resource, manifest["metadata"]["namespace"], name)


def _unassigned(body: Json) -> Json:
    """Without what only an API server can give it."""
    owners = [patched(owner, {"uid": None}) for owner in body["metadata"].get("ownerReferences", ())]
    return patched(body, {"metadata": _ASSIGNED | {"ownerReferences": owners or None}, "status": None})


def _hostnames(set_name: str, replicas: int, group: GroupTemplate | None, clique: CliqueTemplate) -> str:
    if group:
        parent = names.group(set_name, _range(replicas), group.name)
        name = names.member_clique(parent, _range(group.replicas), clique.name)
    else:
        name = names.standalone_clique(set_name, _range(replicas), clique.name)
    return names.hostname(name, _range(clique.replicas))


def _range(size: int) -> Any:
    """Stands where `names` takes an index."""
    return f"{{0..{size - 1}}}" if size > 1 else 0
