"""Reading PodCliqueSets and their parts. They stay JSON: a set can have thousands of pods."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from grove_api import GroveClient, NotFoundError, kinds, labels
from grovectl.errors import CommandError

Object = dict[str, Any]

_GENERATION_HASH = "grove.io/generation-hash"
_TEMPLATE_HASHES = "grove.io/pod-template-hashes"


@dataclass(frozen=True)
class Workload:
    """A set and everything under it."""

    pcs: Object
    groups: list[Object]
    cliques: list[Object]
    gangs: list[Object]
    pods: list[Object]
    revisions: list[Object]
    """Empty if the set has never been updated, or the user may not list them."""
    gang: str = ""
    """If it is set, only this gang's share of the cliques is meant."""


def set_path(namespace: str, name: str) -> str:
    return kinds.SET.path(quote(namespace, safe=""), quote(name, safe=""))


def read_set(client: GroveClient, namespace: str, name: str) -> Object:
    try:
        return client.request("GET", set_path(namespace, name))
    except NotFoundError as error:
        raise CommandError(
            f"no PodCliqueSet {name} in namespace {namespace}: check the name, or pass --namespace"
        ) from error


def owned_by(owner: Object, things: list[Object]) -> list[Object]:
    """By UID, because labels also fit what an earlier set of the same name left behind."""
    uid = owner["metadata"]["uid"]
    return [
        thing
        for thing in things
        if any(reference["uid"] == uid for reference in thing["metadata"].get("ownerReferences", ()))
    ]


def template_hashes(revision: Object) -> set[tuple[str, str]]:
    """Each `version_of` a pod that runs this revision."""
    try:
        listed = json.loads(revision["metadata"]["annotations"][_TEMPLATE_HASHES])
        return {(clique, found) for clique, hashes in listed.items() for found in hashes}
    except (ValueError, KeyError, TypeError, AttributeError):
        return set()


def version_of(pod: Object) -> tuple[str, str]:
    """The name of its clique in the template, and its template's hash."""
    if group := label(pod, labels.GROUP):
        prefix = f"{group}-{label(pod, labels.GROUP_REPLICA_INDEX)}-"
    else:
        prefix = f"{label(pod, labels.PART_OF)}-{label(pod, labels.SET_REPLICA_INDEX)}-"
    return label(pod, labels.CLIQUE).removeprefix(prefix), label(pod, labels.POD_TEMPLATE_HASH)


def current_revision(workload: Workload) -> Object | None:
    announced = workload.pcs.get("status", {}).get("currentGenerationHash")
    named = (
        r
        for r in workload.revisions
        if r["metadata"].get("annotations", {}).get(_GENERATION_HASH) == announced
    )
    return next(filter(template_hashes, named), None)


def old_pods(workload: Workload) -> set[str]:
    """The names of the active pods that do not run the current template."""
    pods, status = list(filter(active, workload.pods)), workload.pcs.get("status", {})
    if "updateProgress" not in status:
        return set()
    if revision := current_revision(workload):
        current = template_hashes(revision)
        return {name_of(pod) for pod in pods if version_of(pod) not in current}
    # Second best: in a rolling update, a clique has the new hash only once its turn has come.
    hashes = {name_of(clique): label(clique, labels.POD_TEMPLATE_HASH) for clique in workload.cliques}
    return {
        name_of(pod)
        for pod in pods
        if label(pod, labels.POD_TEMPLATE_HASH) != hashes.get(label(pod, labels.CLIQUE))
    }


def name_of(thing: Object) -> str:
    return str(thing["metadata"]["name"])


def label(thing: Object, key: str) -> str:
    return str(thing["metadata"].get("labels", {}).get(key, ""))


def by_label(things: list[Object], key: str) -> defaultdict[str, list[Object]]:
    found = defaultdict(list)
    for thing in things:
        found[label(thing, key)].append(thing)
    return found


def condition(thing: Object, kind: str) -> Object:
    """Empty if the object has none of that type."""
    return next((c for c in thing.get("status", {}).get("conditions") or [] if c["type"] == kind), {})


def errors(thing: Object) -> list[str]:
    return [error.get("description", "") for error in thing.get("status", {}).get("lastErrors") or []]


def terminating(thing: Object) -> bool:
    return "deletionTimestamp" in thing["metadata"]


def active(pod: Object) -> bool:
    return not terminating(pod) and pod.get("status", {}).get("phase") not in ("Failed", "Succeeded")


def is_reported(thing: Object) -> bool:
    """Whether the status is about the current spec."""
    return bool(thing.get("status", {}).get("observedGeneration") == thing["metadata"]["generation"])


def gang_shortfall(gang: Object, cliques: list[Object]) -> str | None:
    """None if the gang runs. The Go operator leaves every gang Pending, so then its condition or cliques tell."""
    verdict = condition(gang, "Ready")
    if gang.get("status", {}).get("phase") == "Running" or verdict.get("status") == "True":
        return None
    if verdict.get("status") == "False":  # A clique's count may include pods of other gangs.
        return str(verdict.get("message") or "its Ready condition is False")
    if label(gang, labels.EPOCH):
        return "it has no Ready condition yet"
    ready = {name_of(clique): clique.get("status", {}).get("readyReplicas", 0) for clique in cliques}
    for group in gang["spec"].get("podgroups") or ():
        if (have := ready.get(group["name"], 0)) < group["minReplicas"]:
            return f"clique {group['name']} has {have} of the {group['minReplicas']} ready pods that it needs"
    return None if any(ready.values()) else "it has no ready pod"


def is_suspended(pcs: Object) -> bool:
    return bool(pcs["spec"].get("suspend"))


def is_paused(pcs: Object) -> bool:
    return bool(pcs["spec"].get("updateStrategy", {}).get("paused"))


def is_on_delete(pcs: Object) -> bool:
    return bool(pcs["spec"].get("updateStrategy", {}).get("type") == "OnDelete")


def is_coherent(pcs: Object) -> bool:
    return bool(pcs["spec"].get("updateStrategy", {}).get("type") == "Coherent")
