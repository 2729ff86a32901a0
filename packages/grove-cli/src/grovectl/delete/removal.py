"""Saying what will go, deleting just that, and waiting for it."""

import sys
import time
from collections.abc import Sequence
from functools import cache

from grove_api import ApiError, ConflictError, ForbiddenError, GroveClient, NotFoundError, kinds, labels
from grove_api.kube.resource import APIResource
from grovectl import following, managers, output
from grovectl.errors import CommandError
from grovectl.output import some
from grovectl.selection import OURS, Found, Query
from grovectl.workloads import active, label

_POD_LABELS = {kinds.SET: labels.PART_OF, kinds.GROUP: labels.GROUP, kinds.CLIQUE: labels.CLIQUE}


def announce(client: GroveClient, doomed: Sequence[Found]) -> None:
    @cache
    def listed(resource: APIResource, namespace: str, selector: str) -> list[Found] | None:
        try:
            return Query(resource, namespace, selector=selector).read(client, cached=True)
        except ForbiddenError:
            return None

    for each in doomed:
        if each.resource is kinds.POD and label(each.body, labels.MANAGED_BY) != labels.OPERATOR:
            raise CommandError(f"{each.title} is not one of Grove's, so nothing was deleted: use kubectl")
    output.note(f"To delete on {client.server}:")
    for each in doomed:
        line = f"- {each.title}{f' in namespace {each.namespace}' if each.namespace else ''}"
        if key := _POD_LABELS.get(each.resource):
            pods = listed(kinds.POD, each.namespace, OURS)
            own = sum(label(pod.body, key) == each.name and active(pod.body) for pod in pods or ())
            line += f", with {'its pods' if pods is None else output.count(own, 'pod')}"
        if owner := managers.controller_of(each.body):
            line += f"; the {owner['kind']} {owner['name']} will make a new one"
        output.note(line)
        managers.warn_of_revert(each.title, each.body)
        if each.resource is kinds.TOPOLOGY_BINDING:
            sets = listed(kinds.SET, "", "") or ()
            if users := [f"{pcs.namespace}/{pcs.name}" for pcs in sets if each.name in _bindings(pcs)]:
                output.warning(f"{each.title} is the topology of {some(users)}")


def confirm(doomed: Sequence[Found]) -> None:
    what = output.count(len(doomed), doomed[0].resource.kind)
    if not sys.stdin.isatty():
        raise CommandError(f"nothing was deleted: pass --yes to delete {what}")
    print(f"Delete {what}? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CommandError("nothing was deleted")


def remove(client: GroveClient, doomed: Sequence[Found], *, dry_run: bool, timeout: float | None) -> None:
    """With a `timeout`, wait until they are gone. A refusal does not stop the rest."""
    deleted, failures = [], []
    for each in doomed:
        # With a body, the API server ignores the query: `dryRun` there would delete for real.
        options = {
            "preconditions": {"uid": each.body["metadata"]["uid"]},
            "propagationPolicy": "Background",
            "dryRun": ["All"] if dry_run else [],
        }
        try:
            client.request("DELETE", each.path, body=options)
        except NotFoundError:
            output.result(f"{each.title} is already gone")
        except ConflictError:
            failures.append(f"{each.title} was replaced meanwhile, and the new one was left alone")
        except ApiError as error:
            failures.append(f"{each.title}: {error}")
        else:
            deleted.append(each)
            output.result(f"{each.title} deleted{' (dry run)' if dry_run else ''}")
    if timeout is not None and not dry_run:
        deadline = time.monotonic() + timeout
        for each in deleted:
            if why := following.until_gone(client, each, max(0, deadline - time.monotonic())):
                failures.append(f"{each.title} is still there after {timeout:g}s: {why}")
    if failures:
        raise CommandError(*failures)


def _bindings(pcs: Found) -> set[str]:
    template = pcs.body["spec"]["template"]
    parts = (template, *template["cliques"], *(template.get("podCliqueScalingGroups") or ()))
    return {part.get("topologyConstraint", {}).get("topologyName", "") for part in parts}
