"""What a new set will consist of: every object, or a summary that takes no longer for a large set."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from grove_api import OperatorConfiguration, kinds, labels, names
from grove_api.limits import excess
from grove_operator.dryrun.fake_cluster import FakeCluster, PlanError, apply_patch
from grove_operator.model.keys import ScaledGangKey, SetKey
from grove_operator.model.template import CliqueTemplate, GroupTemplate, Template
from grove_operator.model.template_reader import TemplateError, read_template
from grove_operator.runtime.json_types import Json
from grove_operator.scheduling.amounts import is_device
from grove_operator.scheduling.pod_info import pod_info_of

_SERVER_FIELDS = dict.fromkeys(("uid", "generation", "creationTimestamp", "resourceVersion"))
"""A merge patch of `metadata` that removes what an API server assigns."""

_READ_BY_THE_PLAN = {(kind.group, kind.kind): kind for kind in (kinds.TOPOLOGY_BINDING, kinds.CLAIM_TEMPLATE)}


@dataclass(frozen=True)
class CliqueSummary:
    """All the pods that one clique of the template makes."""

    name: str
    pods: int
    devices: dict[str, int]
    """What each pod requests, by resource."""
    hostnames: str
    """A pattern with ranges as a shell expands them, such as `llm-0-worker-{0..3}`."""


@dataclass(frozen=True)
class Summary:
    objects: Counter[str]
    """How many there are of each kind."""
    cliques: list[CliqueSummary]
    domain: str
    """The DNS domain under which the hostnames resolve."""
    base_gang: Counter[str]
    """The devices of one base gang, and under `pods` its number of pods."""
    blocked: list[str]
    """Why the operator would not create the rest."""
    is_suspended: bool
    """If so, the summary is of what the set has once it is resumed."""

    @property
    def devices(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for clique in self.cliques:
            total += Counter({resource: each * clique.pods for resource, each in clique.devices.items()})
        return total


def devices_of(pod: Json) -> dict[str, int]:
    """Returns a pod's GPUs and other extended resources, as kube-scheduler counts them."""
    requests = pod_info_of("", "", {}, pod["spec"]).constraints.requests
    return {resource: number for resource, number in requests.items() if is_device(resource)}


def render_objects(
    config: OperatorConfiguration, manifest: Json, others: Iterable[Json]
) -> tuple[list[Json], list[str]]:
    """Returns all that the operator creates for a defaulted set, and why it would not create the rest.

    Of the `others`, which are applied with the set, only topology bindings and claim templates count.
    """
    _checked_template(config, manifest)
    cluster, namespace = create_set(config, manifest, others), manifest["metadata"]["namespace"]
    found = (cluster.get(resource, namespace, name) for _, resource, name in cluster.created)
    return [_without_server_fields(body) for body in found if body], list(cluster.blocked)


def render_summary(config: OperatorConfiguration, manifest: Json, others: Iterable[Json] = ()) -> Summary:
    """Counts what the operator creates for a defaulted set.

    Set replicas are alike, and so are a group's scaled gangs. So one of each is planned, and stands for all.
    """
    template, replicas = _checked_template(config, manifest), manifest["spec"].get("replicas") or 0
    namespace, set_name = manifest["metadata"]["namespace"], manifest["metadata"]["name"]
    groups = [
        group | {"replicas": min(group["replicas"], group["minAvailable"] + 1)}
        for group in manifest["spec"]["template"].get("podCliqueScalingGroups") or ()
    ]
    smaller = {"replicas": min(replicas, 1), "template": {"podCliqueScalingGroups": groups or None}}
    cluster = create_set(config, apply_patch(manifest, {"spec": smaller | {"suspend": None}}), others)

    objects: Counter[str] = Counter()
    pods: Counter[str] = Counter()
    base_gang: Counter[str] = Counter()
    devices: dict[str, dict[str, int]] = {}
    for key, resource, name in cluster.created:
        if (body := cluster.get(resource, namespace, name)) is None:
            continue
        own = body["metadata"].get("labels", {})
        times = 1 if isinstance(key, SetKey) and labels.SET_REPLICA_INDEX not in own else replicas
        if isinstance(key, ScaledGangKey):
            times *= template.groups[key.group].replicas - template.groups[key.group].min_available
        objects[resource.kind] += times
        if resource is kinds.POD:
            clique = template_name(own)
            pods[clique] += times
            if clique not in devices:
                devices[clique] = devices_of(body)
            if not isinstance(key, ScaledGangKey):
                base_gang.update({"pods": 1, **devices[clique]})

    group_of = {clique.name: group for group in template.groups.values() for clique in group.cliques}
    cliques = [
        CliqueSummary(
            name, pods[name], devices[name], _hostnames(set_name, replicas, group_of.get(name), each)
        )
        for name, each in template.cliques.items()
        if pods[name]
    ]
    domain = names.service_address(set_name, _range(replicas), namespace, config.cluster_domain)
    is_suspended = bool(manifest["spec"].get("suspend"))
    return Summary(objects, cliques, domain, base_gang, list(cluster.blocked), is_suspended)


def template_name(pod_labels: dict[str, str]) -> str:
    """Returns the name that a pod's clique has in the template."""
    parent = pod_labels.get(labels.GROUP) or pod_labels[labels.PART_OF]
    return pod_labels.get(labels.CLIQUE, "")[len(parent) + 1 :].partition("-")[2]


def _checked_template(config: OperatorConfiguration, manifest: Json) -> Template:
    try:
        template = read_template(manifest["spec"]["template"])
    except TemplateError as error:
        raise PlanError(str(error)) from error
    if why := excess(template.footprint * (manifest["spec"].get("replicas") or 0), config.limits):
        raise PlanError(why)
    return template


def create_set(config: OperatorConfiguration, manifest: Json, others: Iterable[Json]) -> FakeCluster:
    """Creates the set in an empty fake cluster, and lets the plan build it."""
    cluster, metadata = FakeCluster(config, now=0), manifest["metadata"]
    for body in others:
        if resource := _READ_BY_THE_PLAN.get((body["apiVersion"].rpartition("/")[0], body["kind"])):
            namespace = (
                (body["metadata"].get("namespace") or metadata["namespace"]) if resource.namespaced else None
            )
            cluster.put(resource, apply_patch(body, {"metadata": _SERVER_FIELDS | {"namespace": namespace}}))
    # A set that was exported from a cluster is rendered as if it were new.
    as_new = {"metadata": _SERVER_FIELDS | {"deletionTimestamp": None}, "status": None}
    cluster.put(kinds.SET, apply_patch(manifest, as_new))
    owner = cluster.settle(metadata["namespace"], metadata["name"])
    if owner.replicas and not any(cluster.all(kinds.SERVICE)):
        raise PlanError("a gang or the template is larger than the operator's limits allow")
    return cluster


def _without_server_fields(body: Json) -> Json:
    owners = [apply_patch(owner, {"uid": None}) for owner in body["metadata"].get("ownerReferences", ())]
    metadata = _SERVER_FIELDS | {"ownerReferences": owners or None}
    return apply_patch(body, {"metadata": metadata, "status": None})


def _hostnames(set_name: str, replicas: int, group: GroupTemplate | None, clique: CliqueTemplate) -> str:
    if group:
        parent = names.group(set_name, _range(replicas), group.name)
        name = names.member_clique(parent, _range(group.replicas), clique.name)
    else:
        name = names.standalone_clique(set_name, _range(replicas), clique.name)
    return names.hostname(name, _range(clique.replicas))


def _range(size: int) -> Any:
    """Returns a shell range over that many indices, to pass where `names` expects one index."""
    return f"{{0..{size - 1}}}" if size > 1 else 0
