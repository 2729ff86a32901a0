"""Watching objects until they reach a goal."""

import time
from collections.abc import Sequence

from grove_api import GroveClient, kinds, labels
from grovectl import following, output, selection
from grovectl.errors import CommandError
from grovectl.selection import Found, Query
from grovectl.wait import availability


def wait_for(client: GroveClient, asked: Sequence[Query], goal: str, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    deletion, condition = goal.lower() == "delete", goal.partition("=")[2]
    if not deletion and any(query.resource is kinds.GANG_MAP for query in asked):
        raise CommandError("a PodGangMap has no status: wait for its set or a gang, or pass --for=delete")
    found, missing = selection.read(client, asked)
    if not deletion and (missing or not found):
        raise CommandError(*missing or [selection.nothing(asked)])
    state = "gone" if deletion else condition or "available"
    failures = []
    for each in found:
        left = max(0, deadline - time.monotonic())
        why = following.until_gone(client, each, left) if deletion else _until(client, each, condition, left)
        if why:
            name = "/".join(filter(None, (each.namespace, each.name)))
            failures.append(f"{each.resource.kind} {name} is not {state} after {timeout:g}s: {why}")
        else:
            output.result(f"{each.title} is {state}")
    if failures:
        raise CommandError(*failures)


def _until(client: GroveClient, found: Found, condition: str, timeout: float) -> str | None:
    """What was still missing, if anything."""
    query = Query(found.resource, found.namespace, found.name)
    parts = []
    if found.resource is kinds.GANG and not condition:
        parts.append(Query(kinds.CLIQUE, found.namespace, selector=f"{labels.POD_GANG}={found.name}"))
    mirror, why = following.Mirror(client, [query, *parts]), None
    for _ in mirror.changes(timeout):
        if not mirror[query]:
            # A part that goes is made again.
            if found.body["metadata"].get("ownerReferences") and found.resource is not kinds.POD:
                why = "it was deleted"
                continue
            raise CommandError(f"{found.title} was deleted")
        now = mirror[query][-1]
        cliques = [clique.body for part in parts for clique in mirror[part]]
        why = availability.why_unmet(now.body, condition) if condition else availability.why_not(now, cliques)
        if not why:
            break
    return why
