"""Reading PodCliqueSets and their parts. They stay JSON: a set can have thousands of pods."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

from grove_api import ApiError, GroveClient, NotFoundError, UnreachableError, labels
from grovectl.errors import CommandError

Object = dict[str, Any]
T = TypeVar("T")

_GROVE = "/apis/grove.io/v1alpha1"
_PARTS = {
    "groups": (_GROVE, "podcliquescalinggroups"),
    "cliques": (_GROVE, "podcliques"),
    "gangs": ("/apis/scheduler.grove.io/v1alpha1", "podgangs"),
    "pods": ("/api/v1", "pods"),
}
_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Workload:
    """A set and everything under it."""

    pcs: Object
    groups: list[Object]
    cliques: list[Object]
    gangs: list[Object]
    pods: list[Object]


def read_set(client: GroveClient, namespace: str, name: str) -> Object:
    try:
        return client.request(
            "GET", f"{_collection(_GROVE, 'podcliquesets', namespace)}/{quote(name, safe='')}"
        )
    except NotFoundError as error:
        raise CommandError(
            f"no PodCliqueSet {name} in namespace {namespace}: check the name, or pass --namespace"
        ) from error


def read(client: GroveClient, namespace: str, name: str | None) -> list[Workload]:
    """The named set, or all in the namespace."""
    if name:
        sets, selector = [read_set(client, namespace, name)], labels.selector(name)
    else:
        sets, selector = (
            _list(client, _GROVE, "podcliquesets", namespace),
            f"{labels.MANAGED_BY}={labels.OPERATOR}",
        )
    parts = {
        part: by_label(_list(client, root, plural, namespace, selector), labels.PART_OF)
        for part, (root, plural) in _PARTS.items()
    }
    return [Workload(pcs, **{part: found[name_of(pcs)] for part, found in parts.items()}) for pcs in sets]


def poll(look: Callable[[], T], timeout: float | None) -> Iterator[T]:
    """What `look` sees, again and again. Once the cluster has answered, a spell of trouble is sat out."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    yield look()
    took = 0.0
    while (left := deadline - time.monotonic()) > 0:
        # The more a look costs the API server, the less often we take one.
        time.sleep(min(max(_POLL_SECONDS, 2 * took), left))
        began = time.monotonic()
        try:
            seen = look()
        except (UnreachableError, ApiError) as error:
            passing = not isinstance(error, ApiError) or error.code == 429 or error.code >= 500
            if not passing or time.monotonic() >= deadline:
                raise
        else:
            took = time.monotonic() - began
            yield seen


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


def _collection(root: str, plural: str, namespace: str) -> str:
    return f"{root}/namespaces/{quote(namespace, safe='')}/{plural}"


def _list(client: GroveClient, root: str, plural: str, namespace: str, selector: str = "") -> list[Object]:
    # Version 0 is served from the API server's cache, and spares etcd.
    params = {"labelSelector": selector, "resourceVersion": "0"}
    try:
        return list(client.request("GET", _collection(root, plural, namespace), params=params)["items"])
    except NotFoundError as error:
        raise CommandError(f"{client.server} does not serve {plural}: install Grove there first") from error
