"""Selects the pods and containers whose logs are shown, and works out their ranks."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial

from grove_api import ForbiddenError, kinds, labels
from grove_api.names import headless_service, member_clique
from grove_api.parts import parts_selector
from grovectl import names, output
from grovectl.cluster import Cluster, Query, path_of
from grovectl.errors import CommandError
from grovectl.objects import Object, label, name_of, namespace_of

# The label by which a pod names its owner of each kind.
_OWNER_LABELS = {
    kinds.SET: labels.PART_OF,
    kinds.GROUP: labels.GROUP,
    kinds.CLIQUE: labels.CLIQUE,
    kinds.GANG: labels.POD_GANG,
}
_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass
class Selection:
    """The pods that the command line means."""

    title: str
    query: Query
    hostname: str = ""
    """If a single pod was named, this is its hostname, which its replacement has too."""
    subdomain: str = ""
    """If a set replica was named, this is its Service. A pod that has been replaced lacks the replica's label."""
    pods: list[Object] = field(default_factory=list)
    """The pods that existed when the command started."""

    def matches(self, pod: Object) -> bool:
        return self.hostname in ("", hostname_of(pod)) and self.subdomain in (
            "",
            pod["spec"].get("subdomain"),
        )


def select_pods(
    cluster: Cluster, namespace: str, name: str, replica: int | None, selector: str | None
) -> Selection:
    obj = cluster.resolve(name, namespace) if name else None
    resource = names.resource_of(obj) if obj else None
    named = names.short_title(obj) if obj else ""
    title = " with ".join(filter(None, (named, selector and f"the selector {selector}")))
    terms, hostname, subdomain = [selector] if selector else [], "", ""
    if replica is not None:
        if obj and resource is kinds.SET:
            subdomain = headless_service(name_of(obj), replica)
        elif resource is kinds.GROUP:
            terms.append(f"{labels.GROUP_REPLICA_INDEX}={replica}")
        else:
            raise CommandError(f"--replica is for a set or a group, not for {title}: drop it")
        title = f"replica {replica} of {title}"
    if obj and resource in _OWNER_LABELS:
        terms += [parts_selector(kinds.POD), f"{_OWNER_LABELS[resource]}={name_of(obj)}"]
    elif obj and resource is kinds.POD:
        hostname = hostname_of(obj)
        terms += [f"{labels.CLIQUE}={clique}"] if (clique := label(obj, labels.CLIQUE)) else []
    elif obj:
        raise CommandError(f"{named} has no pods: name a set, gang, group, clique or pod")
    selection = Selection(title, Query(kinds.POD, namespace, selector=",".join(terms)), hostname, subdomain)
    if obj and hostname and not selector:
        selection.pods = [obj]
    else:
        selection.pods = list(filter(selection.matches, cluster.read(selection.query)))
    return selection


def hostname_of(pod: Object) -> str:
    return str(pod["spec"].get("hostname") or name_of(pod))


@dataclass
class Container:
    """One container of one pod, whose log is shown."""

    pod: Object
    name: str
    rank: int | None
    title: str

    @property
    def log_path(self) -> str:
        return f"{path_of(self.pod)}/log"

    @property
    def status(self) -> Object:
        status = self.pod.get("status", {})
        statuses = (*status.get("containerStatuses", ()), *status.get("initContainerStatuses", ()))
        return next((each for each in statuses if each["name"] == self.name), {})

    def format_line(self, data: bytes) -> str:
        """Prefix a line with the title. Indentation stays, colours go, and other control characters are spelt out."""
        text = data.decode(errors="backslashreplace").removesuffix("\r")
        if not text.isprintable():
            text = "".join(
                char if char.isprintable() or char == "\t" else char.encode("unicode_escape").decode()
                for char in _COLOUR.sub("", text)
            )
        return f"[{self.title}] {text}"


class ContainerFinder:
    """Finds the containers that `-c` and `--all-containers` ask for, and works out their pods' ranks."""

    def __init__(self, cluster: Cluster, name: str | None, *, every: bool) -> None:
        self._name, self._every = name, every
        # Thousands of pods may ask about the same group.
        self._member_sizes = cache(partial(_member_sizes, cluster))

    def in_selection(self, selection: Selection, *, previous: bool) -> list[Container]:
        """Return the containers by group replica or standalone clique, and by rank within each."""
        found = sorted((each for pod in selection.pods for each in self.in_pod(pod)), key=_print_order)
        if selection.pods and not found:
            known = ", ".join(sorted({name for pod in selection.pods for name in _container_names(pod)}))
            raise CommandError(
                f"{selection.title} has no container {self._name}: pass -c with one of {known}"
            )
        if previous and not (found := [each for each in found if each.status.get("lastState")]):
            raise CommandError(f"no such container of {selection.title} has restarted: drop --previous")
        return found

    def in_pod(self, pod: Object) -> list[Container]:
        """Return a pod's containers to show. There are none if the pod lacks the one that was named."""
        own, main = _container_names(pod), pod["spec"]["containers"]
        if self._every or self._name:
            chosen = [name for name in own if self._every or name == self._name]
        else:
            default = pod["metadata"].get("annotations", {}).get(_DEFAULT_CONTAINER)
            chosen = [default if default in own else main[0]["name"]]
        rank = self._rank(pod)
        title = hostname_of(pod) if rank is None else f"rank {rank} {hostname_of(pod)}"
        with_name = len(main) > 1 or len(chosen) > 1
        return [
            Container(pod, name, rank, output.plain(f"{title}/{name}" if with_name else title))
            for name in chosen
        ]

    def _rank(self, pod: Object) -> int | None:
        """Return the pod's index in its group replica, or in its standalone clique."""
        labelled = label(pod, labels.GROUP_POD_INDEX)
        index = labelled or (label(pod, labels.CLIQUE) and hostname_of(pod).rpartition("-")[2])
        if not index.isdecimal():
            return None
        offset = 0 if labelled or not label(pod, labels.GROUP) else self._offset(pod)
        return None if offset is None else offset + int(index)

    def _offset(self, pod: Object) -> int | None:
        """Count the pods of the cliques before the pod's own in its group replica, for the Go operator's pods."""
        group, replica, offset = label(pod, labels.GROUP), label(pod, labels.GROUP_REPLICA_INDEX), 0
        members, sizes = self._member_sizes(namespace_of(pod), group)
        for member in members if replica.isdecimal() else ():
            name = member_clique(group, int(replica), member)
            if name == label(pod, labels.CLIQUE):
                return offset
            if name not in sizes:
                break
            offset += sizes[name]
        return None


def _member_sizes(cluster: Cluster, namespace: str, group_name: str) -> tuple[list[str], dict[str, int]]:
    """Return a group's `cliqueNames` and the size of each of its PodCliques, or nothing if they cannot be read."""
    with suppress(ForbiddenError):
        if group := cluster.get(kinds.GROUP, group_name, namespace):
            cliques = cluster.list_if_served(kinds.CLIQUE, namespace, f"{labels.GROUP}={group_name}") or ()
            return group["spec"]["cliqueNames"], {
                name_of(each): each["spec"].get("replicas", 0) for each in cliques
            }
    return [], {}


def _container_names(pod: Object) -> list[str]:
    return [each["name"] for each in (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"])]


def _print_order(container: Container) -> tuple[object, ...]:
    pod = container.pod
    group = label(pod, labels.GROUP)
    parent = f"{group}-{label(pod, labels.GROUP_REPLICA_INDEX)}" if group else label(pod, labels.CLIQUE)
    return (
        output.natural(parent),
        container.rank or 0,
        output.natural(hostname_of(pod)),
        pod["metadata"]["creationTimestamp"],
    )
