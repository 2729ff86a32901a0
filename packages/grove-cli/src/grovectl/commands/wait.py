"""`grove wait` watches objects until they are available, deleted, or have a condition."""

import re
import time
from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from grove_api import kinds, labels
from grovectl import names, output
from grovectl.availability import why_unavailable, with_errors
from grovectl.cluster import Cluster, Query, connect, nothing_found, query_for
from grovectl.errors import CommandError
from grovectl.informer import Informer, wait_until_deleted
from grovectl.objects import (
    Object,
    condition,
    is_reported,
    label,
    name_of,
    namespace_of,
    namespaced_name,
    owner_references,
    terminating,
    title,
)
from grovectl.options import AllNamespaces, AllObjects, Context, Kubeconfig, Namespace, Selector, seconds
from grovectl.workload import pod_state, update_summary, why_gang_is_not_running, why_scaled_to_zero


def wait(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="[KIND/]NAME...", help="A name with no kind is a set's. Or KIND, with -l or --all."
        ),
    ],
    goal: Annotated[
        str, typer.Option("--for", metavar="GOAL", help="available, delete, or condition=TYPE[=STATUS].")
    ] = "available",
    timeout: Annotated[
        float, typer.Option(parser=seconds, metavar="DURATION", help="When to give up. 0 checks once.")
    ] = "5m",  # type: ignore[assignment]  # Typer passes the default through the parser.
    selector: Selector = None,
    every: AllObjects = False,
    all_namespaces: AllNamespaces = False,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
) -> None:
    """Wait until a set, or another of Grove's objects, is available."""
    if not re.fullmatch(r"available|delete|condition=[^=]+(=[^=]+)?", goal, re.IGNORECASE):
        raise typer.BadParameter("write available, delete or condition=TYPE[=STATUS]", param_hint="--for")
    by_name = len(words) == 1 and selector is None and not every
    references = [names.one(words)] if by_name else names.references(words, bare=kinds.SET)
    cluster = connect(kubeconfig, context)
    queries = cluster.queries(
        references, namespace=namespace, all_namespaces=all_namespaces, selector=selector
    )
    wait_for(cluster, queries, goal, timeout)


def wait_for(cluster: Cluster, queries: Sequence[Query], goal: str, timeout: float) -> None:
    """Wait until the objects that exist now reach `goal`, a value of `--for`. They share the `timeout`."""
    deadline = time.monotonic() + timeout
    for_deletion, wanted_condition = goal.lower() == "delete", goal.partition("=")[2]
    if not for_deletion and any(query.resource is kinds.GANG_MAP for query in queries):
        raise CommandError("a PodGangMap has no status: wait for its set or a gang, or pass --for=delete")
    objects, missing = cluster.read_all(queries)
    if not for_deletion and (missing or not objects):
        raise CommandError(*missing or [nothing_found(queries)])
    state = "gone" if for_deletion else wanted_condition or "available"
    failures = []
    for obj in objects:
        left, latest = max(0, deadline - time.monotonic()), obj
        if for_deletion:
            why = wait_until_deleted(cluster, obj, left)
        else:
            latest, why = _wait_until_met(cluster, obj, wanted_condition, left)
        if why:
            failures.append(f"{obj['kind']} {namespaced_name(obj)} is not {state} after {timeout:g}s: {why}")
        else:
            output.result(f"{title(obj)} is {state}")
            for note in _caveats(latest) if state.lower() in ("available", "available=true") else ():
                output.note(f"note: {note}")
    if failures:
        raise CommandError(*failures)


def _caveats(obj: Object) -> Iterator[str]:
    """Yield what "available" does not tell: the old revision may be what serves, or nothing may serve at all."""
    if summary := update_summary(obj):
        pcs = name_of(obj) if names.resource_of(obj) is kinds.SET else label(obj, labels.PART_OF)
        yield f"an update of {title(obj)} is still under way: {summary}"
        yield f"to follow the update, run `grove rollout status -n {namespace_of(obj)} {pcs}`"
    if words := why_scaled_to_zero(obj):
        yield f"{title(obj)} serves nothing. {words}"


def _wait_until_met(
    cluster: Cluster, obj: Object, wanted_condition: str, timeout: float
) -> tuple[Object, str | None]:
    """Wait for a condition or, without one, for availability.

    Return the object as it was last seen, and what it still lacked, if anything.
    """
    query, now = query_for(obj), obj
    clique_queries = []
    if query.resource is kinds.GANG and not wanted_condition:
        clique_queries.append(
            Query(kinds.CLIQUE, query.namespace, selector=f"{labels.POD_GANG}={query.name}")
        )
    informer, why = Informer(cluster, [query, *clique_queries]), None
    for _ in informer.changes(timeout):
        if not informer[query]:
            # The operator creates a set's part again under the same name, unless that part is a pod.
            if owner_references(obj) and query.resource is not kinds.POD:
                why = "it was deleted"
                continue
            raise CommandError(f"{title(obj)} was deleted")
        now = informer[query][-1]
        cliques = [clique for each in clique_queries for clique in informer[each]]
        why = _why_unmet(now, wanted_condition) if wanted_condition else _why_not_available(now, cliques)
        if not why:
            break
    return now, why


def _why_not_available(obj: Object, cliques: list[Object]) -> str | None:
    """Say why an object of any kind is not available, or return None. A gang is judged with its `cliques`."""
    resource = names.resource_of(obj)
    if resource is kinds.SET:
        return why_unavailable(obj)
    if terminating(obj):
        return "it is being deleted"
    if resource is kinds.POD:
        return None if (state := pod_state(obj)) == "Ready" else f"it is {state}"
    if resource is kinds.GANG:
        return why_gang_is_not_running(obj, cliques)
    if not is_reported(obj):
        return with_errors(
            f"the operator has not reported on generation {obj['metadata']['generation']}", obj
        )
    if resource is kinds.TOPOLOGY_BINDING:
        drift = condition(obj, "SchedulerTopologyDrift")
        return (
            None if drift.get("status", "False") == "False" else str(drift.get("message") or drift["reason"])
        )
    word = "ready" if resource is kinds.CLIQUE else "available"
    have, size = obj["status"].get(f"{word}Replicas", 0), obj["spec"].get("replicas", 0)
    need = min(size, obj["spec"].get("minAvailable", size))
    return (
        None if have >= need else with_errors(f"{have} of the {need} replicas that it needs are {word}", obj)
    )


def _why_unmet(obj: Object, wanted_condition: str) -> str | None:
    """Say why an object lacks the condition `TYPE[=STATUS]`, or return None. Case is ignored, as in kubectl."""
    kind, _, status = wanted_condition.lower().partition("=")
    for each in obj.get("status", {}).get("conditions") or ():
        if each["type"].lower() == kind:
            generation = obj["metadata"].get("generation", 0)
            if (each.get("observedGeneration") or generation) < generation:
                return f"{each['type']} has not been updated for generation {generation}"
            if each["status"].lower() == (status or "true"):
                return None
            return ": ".join(filter(None, (f"{each['type']} is {each['status']}", each.get("message"))))
    if kind == "available" and status in ("", "true") and names.resource_of(obj) is kinds.SET:
        return why_unavailable(obj)
    return "it has no such condition"
