"""`grove migrate topology` converts ClusterTopology objects to bindings, and `packDomain` to `pack.required`.

It creates a ClusterTopologyBinding for each ClusterTopology, gives KAI's Topology objects their new owner, updates
the sets, and with `--prune` deletes the old objects and their CRD. A plan takes the same path as a real run,
without the writes. Every write fails if its object has changed since it was read.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import typer

from grove_api import ApiError, ConflictError, NotFoundError, kinds
from grove_api.kube.resource import APIResource
from grovectl import output
from grovectl.cluster import Cluster, connect, path, path_of
from grovectl.errors import CommandError
from grovectl.objects import (
    Object,
    manager_of,
    name_of,
    namespace_of,
    owned_by,
    owner_references,
    terminating,
    uid_of,
)
from grovectl.options import Context, Kubeconfig

_OLD_CRD = "clustertopologies.grove.io"
# The order of a ClusterTopology's levels meant nothing: the domain's name gave its width.
_WIDEST_FIRST = ("region", "zone", "datacenter", "block", "rack", "host", "numa")
_HOST = "kubernetes.io/hostname"
# A set needs two writes, and the rest are retries: the operator's status writes also change its resourceVersion.
_MOST_WRITES = 10

app = typer.Typer(help="Convert what older releases left.", no_args_is_help=True, rich_markup_mode=None)


@app.command("topology")
def migrate_topology(
    apply: Annotated[
        bool, typer.Option("--apply", help="Make the changes. Default: only show them.")
    ] = False,
    prune: Annotated[bool, typer.Option("--prune", help="Then remove the old objects and CRD.")] = False,
    topology: Annotated[str | None, typer.Option(metavar="NAME", help="For sets that name none.")] = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Turn ClusterTopology objects into bindings, and packDomain into pack.required."""
    if prune and not apply:
        raise typer.BadParameter("it needs --apply", param_hint="--prune")
    cluster = connect(kubeconfig, context)
    output.note(f"{'Migrating' if apply else 'Reading'} {cluster.server}")
    run = _Run(cluster, apply)
    crd = cluster.get(kinds.CRD, _OLD_CRD)
    olds = cluster.list(_old_resource(crd)) if crd else []
    bindings = _read_bindings(cluster, crd)
    old_names = [name_of(old) for old in olds]
    if topology is not None and topology not in (known := {*old_names, *bindings}):
        raise CommandError(
            f"--topology: no ClusterTopology or ClusterTopologyBinding is called {topology}: "
            + (f"choose among {', '.join(sorted(known))}" if known else "create the binding first")
        )

    choices = _Choices(_migrate_topologies(run, olds, bindings), [topology] if topology else old_names)
    for pcs in filter(_needs_migration, cluster.list(kinds.SET)):
        with run.attempt(_set_title(pcs)):
            _migrate_set(run, pcs, choices)
    if crd and prune and not run.failures:
        _prune(run, crd)
    _summarise(run, old_crd_stays=crd is not None and (not prune or run.failures > 0))
    if run.failures:
        raise typer.Exit(1)


@dataclass
class _Run:
    """One run of the migration. It knows whether to write, and counts the changes and failures."""

    cluster: Cluster
    apply: bool
    changes: int = 0
    failures: int = 0

    def report(self, subject: str, change: str) -> None:
        """Print a change that was made or, in a plan, would be made."""
        self.changes += 1
        output.result(f"{'done' if self.apply else 'plan'}: {subject}: {change}")

    @contextmanager
    def attempt(self, subject: str) -> Iterator[None]:
        """Report a failure inside the block, and go on with the other objects."""
        try:
            yield
        except (ApiError, CommandError) as error:
            self.failures += 1
            output.error(f"{subject}: {error}")


def _migrate_topologies(run: _Run, olds: list[Object], existing: dict[str, Object]) -> dict[str, Object]:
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


def _summarise(run: _Run, *, old_crd_stays: bool) -> None:
    changes = output.count(run.changes, "change")
    if run.changes:
        output.note(f"{changes} made." if run.apply else f"{changes} planned, none made: pass --apply.")
    elif not run.failures:
        output.note("Nothing to migrate.")
    if run.failures:
        stays = " The old CRD stays until then." if old_crd_stays else ""
        output.note(
            f"{output.count(run.failures, 'error')}: fix the errors above, and run this again.{stays}"
        )
    elif old_crd_stays:
        output.note(f"Pass --apply --prune to remove the CRD {_OLD_CRD} and its objects as well.")


# Reading and writing


def _old_resource(crd: Object) -> APIResource:
    """Return the ClusterTopology kind at a version that its CRD serves."""
    for version in crd["spec"]["versions"]:
        if version["served"]:
            return APIResource(
                f"grove.io/{version['name']}", "ClusterTopology", "clustertopologies", namespaced=False
            )
    raise CommandError(f"the CRD {_OLD_CRD} serves no version, so its objects cannot be read: serve one")


def _read_bindings(cluster: Cluster, old_crd: Object | None) -> dict[str, Object]:
    if (bindings := cluster.list_if_served(kinds.TOPOLOGY_BINDING)) is not None:
        return {name_of(binding): binding for binding in bindings}
    remedy = "install this release's CRDs first"
    # The API server does not serve a CRD while another of its group holds one of its names.
    if old_crd and "ct" in old_crd["spec"]["names"].get("shortNames", ()):
        remedy += (
            f", and free the short name ct for them: kubectl patch crd {_OLD_CRD} --type=merge "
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


def _ensure_binding(run: _Run, old: Object, existing: Object | None) -> Object:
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


def _hand_over(run: _Run, topology: Object, old: Object, binding: Object) -> None:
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


# From a set's `packDomain` to `topologyName` and `pack.required`


@dataclass(frozen=True)
class _Choices:
    """The topologies that a set's constraints can name."""

    bindings: Mapping[str, Object]
    """The bindings by name, without those that differ from their ClusterTopology."""
    candidates: Sequence[str]
    """The topology names that a set which names none could get."""


class _Constraint(NamedTuple):
    pointer: str
    fields: Object
    binding: str
    """The constraint's own `topologyName`, or else the one that it inherits."""


class _Update(NamedTuple):
    description: str
    result: Object


def _set_title(pcs: Object) -> str:
    return f"podcliqueset/{name_of(pcs)} in {namespace_of(pcs)}"


def _needs_migration(pcs: Object) -> bool:
    return not terminating(pcs) and any(
        "packDomain" in each.fields or not each.binding for each in _constraints(pcs)
    )


def _migrate_set(run: _Run, pcs: Object, choices: _Choices) -> None:
    if manager := manager_of(pcs):
        output.warning(
            f"{_set_title(pcs)} is managed by {manager}, which will revert this or fail to sync unless its "
            "source gets topologyName and pack.required too"
        )
    if not run.apply:
        for update in _updates(pcs, choices):
            run.report(_set_title(pcs), update.description)
        return
    try:
        _write_updates(run, pcs, choices)
    except NotFoundError:
        output.note(f"{_set_title(pcs)} has been deleted meanwhile.")


def _write_updates(run: _Run, pcs: Object, choices: _Choices) -> None:
    client, url = run.cluster.client, path_of(pcs)
    for _ in range(_MOST_WRITES):
        if not (updates := _updates(pcs, choices)):
            return
        try:
            pcs = client.request(
                "PATCH",
                url,
                body=_constraints_patch(updates[0].result),
                content_type="application/json-patch+json",
            )
        except ConflictError:
            pcs = client.request("GET", url)
        else:
            run.report(_set_title(pcs), updates[0].description)
    if _needs_migration(pcs):
        raise CommandError("something else keeps changing it: run this again")


def _constraints_patch(result: Object) -> list[Object]:
    """Build a JSON patch of the constraints. It requires the resourceVersion, as it addresses cliques by index."""
    values = {"/metadata/resourceVersion": result["metadata"]["resourceVersion"]}
    values |= {each.pointer: each.fields for each in _constraints(result)}
    return [{"op": "replace", "path": pointer, "value": value} for pointer, value in values.items()]


def _updates(pcs: Object, choices: _Choices) -> list[_Update]:
    """Return the updates that a set needs. Admission allows the name and the domains only in separate updates.

    Both are validated before the first is made, since a `topologyName` cannot be taken back.
    """
    from grove_api.defaults import default_pod_clique_set
    from grove_api.validation import Facts, validate_pod_clique_set

    updates: list[_Update] = []
    for step in (_add_name, _move_domains):
        result = copy.deepcopy(pcs)
        if description := step(result, choices):
            verdict = validate_pod_clique_set(
                default_pod_clique_set(result, stored=pcs),
                stored=pcs,
                facts=Facts(bindings=choices.bindings),
            )
            if verdict.errors:
                raise CommandError(f"cannot {description}: {'; '.join(map(str, verdict.errors))}")
            updates.append(_Update(description, result))
            pcs = result
    return updates


def _add_name(pcs: Object, choices: _Choices) -> str | None:
    """Add `topologyName` to the constraints that lack one. Describe the change, or return None if there is none."""
    constraints = list(_constraints(pcs))
    if all(each.binding for each in constraints):
        return None
    name = _choose(sorted({each.binding for each in constraints} - {""}), choices)
    for each in constraints:
        if not each.binding and "packDomain" in each.fields:
            each.fields["topologyName"] = name
    for each in _constraints(pcs):
        if not each.binding:
            raise CommandError(
                f"{each.pointer} names no topology, and only a constraint with packDomain may gain a name: "
                "recreate the set with topologyName"
            )
    return f"set topologyName to {name}"


def _choose(named: Sequence[str], choices: _Choices) -> str:
    if len(named) > 1:
        raise CommandError(f"names the topologies {', '.join(named)}: recreate it with one")
    candidates = named or choices.candidates
    if len(candidates) != 1:
        there = f"there are several ({', '.join(candidates)})" if candidates else "there is no old one"
        raise CommandError(f"names no topology, and {there}: pass --topology NAME")
    if candidates[0] not in choices.bindings:
        raise CommandError(f"needs the ClusterTopologyBinding {candidates[0]}: create or fix that first")
    return candidates[0]


def _move_domains(pcs: Object, choices: _Choices) -> str | None:
    """Move each `packDomain` to `pack.required`. Describe the change, or return None if there is none."""
    legacy = [each.fields for each in _constraints(pcs) if "packDomain" in each.fields]
    for fields in legacy:
        fields.setdefault("pack", {})["required"] = fields.pop("packDomain")
    domains = ", ".join(fields["pack"]["required"] for fields in legacy)
    return f"move packDomain to pack.required ({domains})" if legacy else None


def _constraints(pcs: Object) -> Iterator[_Constraint]:
    """Yield the topology constraints of the set, its groups and its cliques, each with its JSON pointer."""
    template = pcs.get("spec", {}).get("template", {})

    def name_in(owner: Object) -> str:
        return str(owner.get("topologyConstraint", {}).get("topologyName", ""))

    groups = template.get("podCliqueScalingGroups", ())
    of_group = {member: name_in(group) for group in groups for member in group.get("cliqueNames", ())}
    owners = [("", template, "")]
    owners += [(f"/podCliqueScalingGroups/{index}", group, "") for index, group in enumerate(groups)]
    for index, clique in enumerate(template.get("cliques", ())):
        owners.append((f"/cliques/{index}", clique, of_group.get(clique["name"], "")))
    for prefix, owner, inherited in owners:
        if "topologyConstraint" in owner:
            binding = name_in(owner) or inherited or name_in(template)
            yield _Constraint(
                f"/spec/template{prefix}/topologyConstraint", owner["topologyConstraint"], binding
            )


# Removing the old objects and their CRD


def _prune(run: _Run, crd: Object) -> None:
    """Delete the ClusterTopologies and their CRD. That cannot be undone, so all is read and checked again first."""
    cluster, resource = run.cluster, _old_resource(crd)
    olds = cluster.list(resource)
    bindings, topologies = _read_bindings(cluster, crd), _read_kai_topologies(cluster)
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
    subject = f"customresourcedefinition/{_OLD_CRD}"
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


def _delete_old(run: _Run, resource: APIResource, old: Object) -> None:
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
