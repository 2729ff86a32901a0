"""`grove delete` says what will be deleted, deletes exactly that, and waits until it is gone."""

import sys
import time
from collections.abc import Sequence
from functools import cache, partial
from typing import Annotated

import typer

from grove_api import ApiError, ConflictError, NotFoundError, kinds, labels
from grove_api.parts import is_part, parts_selector
from grovectl import names, output
from grovectl.cluster import Cluster, connect, nothing_found, path_of
from grovectl.errors import CommandError
from grovectl.informer import wait_until_deleted
from grovectl.objects import (
    Object,
    active,
    controller_of,
    label,
    name_of,
    namespace_of,
    namespaced_name,
    title,
    uid_of,
    warn_of_revert,
)
from grovectl.options import (
    AllNamespaces,
    AllObjects,
    Context,
    DryRun,
    Kubeconfig,
    Namespace,
    refuse_empty,
    seconds,
)

# The label by which a pod names its owner of each kind.
_POD_LABELS = {kinds.SET: labels.PART_OF, kinds.GROUP: labels.GROUP, kinds.CLIQUE: labels.CLIQUE}


def delete(
    words: Annotated[
        list[str],
        typer.Argument(metavar="KIND NAME... | KIND/NAME...", help="Or one KIND, with -l or --all."),
    ],
    selectors: Annotated[
        list[str] | None,
        typer.Option("--selector", "-l", metavar="LABELS", help="Such as team=a. If repeated, all must fit."),
    ] = None,
    every: AllObjects = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="With -l or --all, do not ask first.")] = False,
    ignore_not_found: Annotated[
        bool, typer.Option("--ignore-not-found", help="A name that does not exist is no error.")
    ] = False,
    dry_run: DryRun = False,
    wait: Annotated[bool, typer.Option("--wait/--no-wait", help="Return only once they are gone.")] = True,
    timeout: Annotated[
        float, typer.Option(parser=seconds, metavar="DURATION", help="When to stop waiting.")
    ] = "5m",  # type: ignore[assignment]
    all_namespaces: AllNamespaces = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Delete Grove's objects or pods, with all that they own."""
    first = words[0]
    if first == "all" or "," in first:
        raise typer.BadParameter("name one kind, such as pcs: deleting a set also deletes its parts")
    if "/" not in first and first.lower() not in names.SPELLINGS:
        raise typer.BadParameter(f"{first!r} is not a kind: to delete a set, write pcs/NAME")
    # Keeping only the last selector, as kubectl does, would delete more than was asked for.
    selector = ",".join(refuse_empty(each, "--selector") for each in selectors) if selectors else None
    references = names.references(words)
    by_name = bool(references[0].name)
    if [by_name, selector is not None, every].count(True) != 1:
        raise typer.BadParameter("give exactly one of: names, --selector, --all")
    if all_namespaces and namespace:
        raise typer.BadParameter("it cannot be used with --namespace", param_hint="--all-namespaces")

    cluster = connect(kubeconfig, context)
    queries = cluster.queries(
        references, namespace=namespace, all_namespaces=all_namespaces, selector=selector
    )
    objects, missing = cluster.read_all(queries)
    if missing and not ignore_not_found:
        raise CommandError(*missing, *(["nothing was deleted"] if objects else ()))
    if not objects:
        output.note(nothing_found(queries))
        return
    for obj in objects:
        if names.resource_of(obj) is kinds.POD and not is_part(
            kinds.POD, obj["metadata"].get("labels") or {}
        ):
            raise CommandError(f"{title(obj)} is not one of Grove's, so nothing was deleted: use kubectl")
    _announce(cluster, objects)
    if not (by_name or yes or dry_run):
        _confirm(objects)
    delete_by_uid(cluster, objects, dry_run=dry_run, timeout=timeout if wait else None)


def _announce(cluster: Cluster, objects: Sequence[Object]) -> None:
    """List the objects, each with the pods that go with it and with whatever will create it again."""
    list_once = cache(partial(cluster.list_if_allowed, cached=True))
    output.note(f"To delete on {cluster.server}:")
    for obj in objects:
        resource, name, namespace = names.resource_of(obj), name_of(obj), namespace_of(obj)
        line = f"- {title(obj)}{f' in namespace {namespace}' if namespace else ''}"
        if key := _POD_LABELS.get(resource):
            pods = list_once(kinds.POD, namespace, parts_selector(kinds.POD))
            own = sum(label(pod, key) == name and active(pod) for pod in pods or ())
            line += f", with {'its pods' if pods is None else output.count(own, 'pod')}"
        if owner := controller_of(obj):
            line += f"; the {owner['kind']} {owner['name']} will make a new one"
        output.note(line)
        warn_of_revert(obj)
        if resource is kinds.TOPOLOGY_BINDING:
            sets = list_once(kinds.SET) or ()
            if users := [namespaced_name(pcs) for pcs in sets if name in _topology_names(pcs)]:
                output.warning(f"{title(obj)} is the topology of {output.some(users)}")


def _topology_names(pcs: Object) -> set[str]:
    template = pcs["spec"]["template"]
    parts = (template, *template["cliques"], *(template.get("podCliqueScalingGroups") or ()))
    return {part.get("topologyConstraint", {}).get("topologyName", "") for part in parts}


def _confirm(objects: Sequence[Object]) -> None:
    what = output.count(len(objects), objects[0]["kind"])
    if not sys.stdin.isatty():
        raise CommandError(f"nothing was deleted: pass --yes to delete {what}")
    print(f"Delete {what}? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CommandError("nothing was deleted")


def delete_by_uid(
    cluster: Cluster, objects: Sequence[Object], *, dry_run: bool, timeout: float | None
) -> None:
    """Delete the objects and, given a `timeout`, wait until they are gone. A refusal does not stop the rest."""
    deleted, failures = [], []
    for obj in objects:
        # With a body, the API server ignores the query string: `dryRun` there would delete for real.
        options = {
            "preconditions": {"uid": uid_of(obj)},
            "propagationPolicy": "Background",
            "dryRun": ["All"] if dry_run else [],
        }
        try:
            cluster.client.request("DELETE", path_of(obj), body=options)
        except NotFoundError:
            output.result(f"{title(obj)} is already gone")
        except ConflictError:
            failures.append(f"{title(obj)} was replaced meanwhile, and the new one was left alone")
        except ApiError as error:
            failures.append(f"{title(obj)}: {error}")
        else:
            deleted.append(obj)
            output.result(f"{title(obj)} deleted{' (dry run)' if dry_run else ''}")
    if timeout is not None and not dry_run:
        deadline = time.monotonic() + timeout
        for obj in deleted:
            if why := wait_until_deleted(cluster, obj, max(0, deadline - time.monotonic())):
                failures.append(f"{title(obj)} is still there after {timeout:g}s: {why}")
    if failures:
        raise CommandError(*failures)
