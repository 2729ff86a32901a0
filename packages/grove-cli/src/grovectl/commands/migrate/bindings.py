"""Replaces each ClusterTopology with a binding, hands over KAI's Topology objects, and prunes the old objects."""

from typing import Any

from grove_api import kinds
from grove_api.kube.resource import APIResource
from grovectl import output
from grovectl.cluster import Cluster, path
from grovectl.commands.migrate.run import OLD_CRD, Run
from grovectl.errors import CommandError
from grovectl.objects import (
    Object,
    manager_of,
    name_of,
    owned_by,
    owner_references,
    terminating,
    uid_of,
)

# The order of a ClusterTopology's levels meant nothing: the domain's name gave its width.
_WIDEST_FIRST = ("region", "zone", "datacenter", "block", "rack", "host", "numa")
_HOST = "kubernetes.io/hostname"


def migrate_topologies(run: Run, olds: list[Object], existing: dict[str, Object]) -> dict[str, Object]:
    """Give each ClusterTopology its binding, and return the bindings that sets can name afterwards."""
    usable = dict(existing)
    topologies = _read_kai_topologies(run.cluster) if olds else []
    for old in olds:
        name = name_of(old)
        with run.attempt(f"clustertopology/{name}"):
            usable[name] = _ensure_binding(run, old, usable.pop(name, None))
            for topology in owned_by(old, topologies):
                with run.attempt(_kai_title(topology)):
                    _hand_over(run, topology, old, usable[name])
    return usable


# Reading and writing


def old_resource(crd: Object) -> APIResource:
    """Return the ClusterTopology kind at a version that its CRD serves."""
    for version in crd["spec"]["versions"]:
        if version["served"]:
            return APIResource(
                f"grove.io/{version['name']}", "ClusterTopology", "clustertopologies", namespaced=False
            )
    raise CommandError(f"the CRD {OLD_CRD} serves no version, so its objects cannot be read: serve one")


def read_bindings(cluster: Cluster, old_crd: Object | None) -> dict[str, Object]:
    if (bindings := cluster.list_if_served(kinds.TOPOLOGY_BINDING)) is not None:
        return {name_of(binding): binding for binding in bindings}
    remedy = "install this release's CRDs first"
    # The API server does not serve a CRD while another of its group holds one of its names.
    if old_crd and "ct" in old_crd["spec"]["names"].get("shortNames", ()):
        remedy += (
            f", and free the short name ct for them: kubectl patch crd {OLD_CRD} --type=merge "
            """-p '{"spec":{"names":{"shortNames":null}}}'"""
        )
    raise CommandError(f"the cluster does not serve ClusterTopologyBindings: {remedy}")


def _read_kai_topologies(cluster: Cluster) -> list[Object]:
    return cluster.list_if_served(kinds.KAI_TOPOLOGY) or []


def _patch_metadata(cluster: Cluster, resource: APIResource, obj: Object, **fields: Any) -> Object:
    metadata = {"resourceVersion": obj["metadata"]["resourceVersion"], **fields}
    return cluster.client.request("PATCH", path(resource, name=name_of(obj)), body={"metadata": metadata})


def _delete(cluster: Cluster, resource: APIResource, obj: Object) -> None:
    preconditions = {key: obj["metadata"][key] for key in ("uid", "resourceVersion")}
    cluster.client.request("DELETE", path(resource, name=name_of(obj)), body={"preconditions": preconditions})


# From a ClusterTopology to the ClusterTopologyBinding of the same name


def _ensure_binding(run: Run, old: Object, existing: Object | None) -> Object:
    """Return the binding that replaces `old`, creating it if needed. In a plan, a new one has no UID."""
    from grove_api.validation import validate_cluster_topology_binding

    if existing:
        _check_equal(old, existing)
        return existing
    if unknown := _unknown_domains(old):
        raise CommandError(
            f"cannot order the level {', '.join(unknown)}, as it is none of {', '.join(_WIDEST_FIRST)}: "
            f"create the ClusterTopologyBinding {name_of(old)} with these levels, widest first, and run "
            f"this again: {_shown(_levels(old))}"
        )
    levels = _ordered(old)
    spec: Object = {"levels": [{"domain": domain, "key": key} for domain, key in levels]}
    if references := _references(old):
        spec["schedulerTopologyBindings"] = references
    # Labels and annotations are not copied: a deployment tool would take the binding for its own, and prune it.
    binding = {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "ClusterTopologyBinding",
        "metadata": {"name": name_of(old)},
        "spec": spec,
    }
    if errors := validate_cluster_topology_binding(binding).errors:
        raise CommandError(f"its binding would be refused, so fix it first: {'; '.join(map(str, errors))}")
    if run.apply:
        binding = run.cluster.client.request("POST", path(kinds.TOPOLOGY_BINDING), body=binding)
    run.report(f"clustertopologybinding/{name_of(old)}", f"create with the levels {_shown(levels)}")
    return binding


def _check_equal(old: Object, binding: Object) -> None:
    """Raise unless `binding` has the levels and the scheduler references of `old`."""
    title, theirs = f"the ClusterTopologyBinding {name_of(binding)}", _levels(binding)
    if terminating(binding):
        raise CommandError(f"{title} is being deleted: run this again once it is gone")
    # Where a domain of unknown width goes is for the binding's author to say.
    known = [level for level in theirs if level[0] in _WIDEST_FIRST]
    if sorted(theirs) != sorted(_levels(old)) or known != _ordered(old):
        wanted = _levels(old) if _unknown_domains(old) else _ordered(old)
        raise CommandError(
            f"{title} exists with the levels {_shown(theirs)}, not {_shown(wanted)}, and is left as it is: "
            "make the two agree, or delete the binding"
        )
    for reference in _references(old):
        if reference not in binding["spec"].get("schedulerTopologyBindings", ()):
            raise CommandError(
                f"{title} exists without the topology {reference.get('topologyReference')} of "
                f"{reference.get('schedulerName')}: add it to spec.schedulerTopologyBindings"
            )


def _levels(obj: Object) -> list[tuple[str, str]]:
    levels = obj.get("spec", {}).get("levels") or ()
    return [(str(level.get("domain", "")), str(level.get("key", ""))) for level in levels]


def _ordered(old: Object) -> list[tuple[str, str]]:
    return [level for domain in _WIDEST_FIRST for level in _levels(old) if level[0] == domain]


def _unknown_domains(old: Object) -> list[str]:
    return [repr(domain) for domain, _ in _levels(old) if domain not in _WIDEST_FIRST]


def _references(old: Object) -> list[Object]:
    return list(old.get("spec", {}).get("schedulerTopologyReferences") or ())


def _shown(levels: list[tuple[str, str]]) -> str:
    return ", ".join(f"{domain}={key}" for domain, key in levels)


# KAI's Topology objects


def _hand_over(run: Run, topology: Object, old: Object, binding: Object) -> None:
    """Take a KAI Topology from the ClusterTopology `old`, with which the garbage collector would delete it.

    One write swaps the owners, so the Topology never has an owner that does not exist.
    """
    owners = [owner for owner in owner_references(topology) if owner["uid"] != uid_of(old)]
    if _is_kept_by(topology, binding):
        _check_levels(topology, binding)
        owner = {"apiVersion": binding["apiVersion"], "kind": binding["kind"], "name": name_of(binding)}
        uid = binding["metadata"].get("uid")
        owners.append(owner | {"uid": uid, "controller": True, "blockOwnerDeletion": True})
        change = f"hand over to the ClusterTopologyBinding {name_of(binding)}"
    else:
        change = f"detach from the ClusterTopology {name_of(old)}, so that it stays"
    if run.apply:
        _patch_metadata(run.cluster, kinds.KAI_TOPOLOGY, topology, ownerReferences=owners)
    run.report(_kai_title(topology), change)


def _kai_title(topology: Object) -> str:
    return f"topology.kai.scheduler/{name_of(topology)}"


def _is_kept_by(topology: Object, binding: Object) -> bool:
    """Say whether the operator will manage this KAI Topology on behalf of the binding."""
    external = (entry["schedulerName"] for entry in binding["spec"].get("schedulerTopologyBindings", ()))
    return name_of(topology) == name_of(binding) and "kai-scheduler" not in external


def _check_levels(topology: Object, binding: Object) -> None:
    """Raise if the levels differ, because the operator would then delete the Topology and create it again."""
    theirs = [str(level.get("nodeLabel")) for level in topology.get("spec", {}).get("levels") or ()]
    ours = [level["key"] for level in binding["spec"]["levels"]]
    if theirs == ours:
        return
    if _HOST in ours[:-1] and theirs == ours[: ours.index(_HOST) + 1]:
        output.warning(
            f"{_kai_title(topology)}: KAI takes no level below {_HOST}, so Grove will keep it as it is and report "
            f"drift: remove those levels from the ClusterTopologyBinding {name_of(binding)} after --prune"
        )
        return
    raise CommandError(
        f"has the levels {', '.join(theirs)}, not {', '.join(ours)}, so Grove would recreate it under running "
        f"workloads: to keep it, name it in spec.schedulerTopologyBindings of the ClusterTopologyBinding "
        f"{name_of(binding)}; or delete it at a quiet time"
    )


# Removing the old objects and their CRD


def prune_old_topologies(run: Run, crd: Object) -> None:
    """Delete the ClusterTopologies and their CRD. That cannot be undone, so all is read and checked again first."""
    cluster, resource = run.cluster, old_resource(crd)
    olds = cluster.list(resource)
    bindings, topologies = read_bindings(cluster, crd), _read_kai_topologies(cluster)
    for old in olds:
        with run.attempt(f"clustertopology/{name_of(old)}"):
            _check_prunable(old, bindings.get(name_of(old)), topologies)
    if run.failures:
        return
    for old in olds:
        with run.attempt(f"clustertopology/{name_of(old)}"):
            _delete_old(run, resource, old)
    if run.failures:
        return
    subject = f"customresourcedefinition/{OLD_CRD}"
    with run.attempt(subject):
        if left := cluster.list(resource):
            names = ", ".join(map(name_of, left))
            raise CommandError(f"has objects again ({names}): stop whatever writes them, and run this again")
        _delete(cluster, kinds.CRD, crd)
        run.report(subject, "delete")


def _check_prunable(old: Object, binding: Object | None, topologies: list[Object]) -> None:
    if binding is None:
        raise CommandError("has no ClusterTopologyBinding: run this again")
    _check_equal(old, binding)
    if owned := owned_by(old, topologies):
        raise CommandError(f"still owns {_kai_title(owned[0])}: stop the old operator, and run this again")
    if others := [name for name in old["metadata"].get("finalizers", ()) if not _is_groves(name)]:
        raise CommandError(
            f"has finalizers that are not Grove's ({', '.join(others)}): remove them if their controller is gone"
        )


def _is_groves(finalizer: str) -> bool:
    return f".{finalizer.partition('/')[0]}".endswith(".grove.io")


def _delete_old(run: Run, resource: APIResource, old: Object) -> None:
    subject = f"clustertopology/{name_of(old)}"
    if manager := manager_of(old):
        output.warning(f"{subject} is managed by {manager}: replace it with the binding in its source too")
    is_terminating = terminating(old)
    if old["metadata"].get("finalizers"):
        # The operator that would have removed them is gone.
        old = _patch_metadata(run.cluster, resource, old, finalizers=None)
    if not is_terminating:
        _delete(run.cluster, resource, old)
    run.report(subject, "delete")
