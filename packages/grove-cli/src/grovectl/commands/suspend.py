"""`grove suspend` and `grove resume` write `spec.suspend`, and can wait for what follows."""

from typing import Annotated

import typer

from grove_api import kinds
from grove_api.parts import parts_selector
from grovectl import output
from grovectl.cluster import Cluster, Query, path_of, query_for
from grovectl.commands.wait import wait_for
from grovectl.errors import CommandError
from grovectl.informer import Informer
from grovectl.objects import (
    Object,
    active,
    condition,
    manager_of,
    namespaced_name,
    terminating,
    title,
    uid_of,
    warn_of_revert,
)
from grovectl.options import Context, DryRun, Kubeconfig, Namespace, SetName, connect_to_set, seconds
from grovectl.workload import is_paused, is_suspended

_Timeout = Annotated[float, typer.Option(parser=seconds, metavar="DURATION", help="When --wait gives up.")]


def suspend(
    name: SetName,
    wait: Annotated[bool, typer.Option("--wait", help="Return once the pods are gone.")] = False,
    timeout: _Timeout = "5m",  # type: ignore[assignment]  # Typer passes the default through the parser.
    dry_run: DryRun = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Remove a set's pods, and keep all its other objects and counts."""
    cluster, query = connect_to_set(name, namespace, context, kubeconfig)
    pcs = _read_set(cluster, query, "Suspending")
    if is_suspended(pcs):
        output.result(f"{title(pcs)} is already suspended")
    else:
        pods = cluster.list_if_allowed(
            kinds.POD, query.namespace, parts_selector(kinds.POD, query.name), cached=True
        )
        _write_suspend(cluster, pcs, True, dry_run=dry_run)
        effect = "its pods" if pods is None else output.count(sum(map(active, pods)), "pod")
        output.result(f"{title(pcs)} suspended, which removes {effect}{' (dry run)' if dry_run else ''}")
    if wait and not dry_run:
        _wait_until_no_pods(cluster, pcs, timeout)


def resume(
    name: SetName,
    wait: Annotated[bool, typer.Option("--wait", help="Return once the set is available.")] = False,
    timeout: _Timeout = "5m",  # type: ignore[assignment]  # Typer passes the default through the parser.
    dry_run: DryRun = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Bring a suspended set's pods back."""
    cluster, query = connect_to_set(name, namespace, context, kubeconfig)
    pcs = _read_set(cluster, query, "Resuming")
    if is_suspended(pcs):
        cliques = cluster.list_if_allowed(
            kinds.CLIQUE, query.namespace, parts_selector(kinds.CLIQUE, query.name), cached=True
        )
        # The field is removed, so that we own nothing which a manifest could conflict with.
        _write_suspend(cluster, pcs, None, dry_run=dry_run)
        size = sum(clique["spec"].get("replicas", 0) for clique in cliques or ())
        effect = output.count(size, "pod") if cliques else "its pods"
        output.result(f"{title(pcs)} resumed, which creates {effect}{' (dry run)' if dry_run else ''}")
    else:
        output.result(f"{title(pcs)} is not suspended")
        if is_paused(pcs):
            command = f"grove rollout resume -n {query.namespace} {query.name}"
            output.note(f"Its updates are paused: run `{command}` to continue them.")
    if wait and not dry_run:
        wait_for(cluster, [query], "available", timeout)


def _read_set(cluster: Cluster, query: Query, doing: str) -> Object:
    output.note(f"{doing} on {cluster.server}{query.where}")
    (pcs,) = cluster.read(query)
    if terminating(pcs):
        raise CommandError(f"{title(pcs)} is being deleted: apply it again once it has gone")
    return pcs


def _write_suspend(cluster: Cluster, pcs: Object, value: bool | None, *, dry_run: bool) -> None:
    # Without Strict, a CRD that lacks the field would drop it silently. The UID refuses a set that was replaced.
    params = {
        "fieldManager": "grove-suspend",
        "fieldValidation": "Strict",
        "dryRun": "All" if dry_run else None,
    }
    body = {"metadata": {"uid": uid_of(pcs)}, "spec": {"suspend": value}}
    cluster.client.request("PATCH", path_of(pcs), params=params, body=body)
    warn_of_revert(pcs)


def _wait_until_no_pods(cluster: Cluster, pcs: Object, timeout: float) -> None:
    sets = query_for(pcs)
    pods = Query(kinds.POD, sets.namespace, selector=parts_selector(kinds.POD, sets.name))
    informer, why = Informer(cluster, [sets, pods]), ""
    for _ in informer.changes(timeout):
        if not informer[sets]:
            raise CommandError(f"{title(pcs)} was deleted")
        pcs = informer[sets][-1]
        if not is_suspended(pcs):
            raise CommandError(f"{title(pcs)} was resumed meanwhile, by {manager_of(pcs) or 'someone else'}")
        if condition(pcs, "Suspended").get("status") != "True":
            why = "the operator has not reported it as suspended; check that it is running"
        elif left := informer[pods]:
            why = f"it has {output.count(len(left), 'pod')} left; see `grove why -n {sets.namespace} {sets.name}`"
        else:
            output.result(f"{title(pcs)} has no pods")
            return
    raise CommandError(f"PodCliqueSet {namespaced_name(pcs)} is not empty after {timeout:g}s: {why}")
