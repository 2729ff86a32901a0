"""The containers whose logs are shown, and how their lines are printed."""

import re
from contextlib import suppress
from dataclasses import dataclass

from grove_api import ForbiddenError, GroveClient, kinds, labels, names
from grovectl import output
from grovectl.commands.why.reader import Reader
from grovectl.errors import CommandError
from grovectl.logs.scope import Scope, host_of
from grovectl.workloads import Object, label, name_of

_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass
class Source:
    pod: Object
    container: str
    rank: int | None
    title: str

    @property
    def path(self) -> str:
        return kinds.POD.path(self.pod["metadata"]["namespace"], name_of(self.pod), "log")

    @property
    def status(self) -> Object:
        status = self.pod.get("status", {})
        statuses = (*status.get("containerStatuses", ()), *status.get("initContainerStatuses", ()))
        return next((each for each in statuses if each["name"] == self.container), {})

    def line(self, data: bytes) -> str:
        """Indentation stays and colours go. Any other escape or control character is spelt out."""
        text = data.decode(errors="backslashreplace").removesuffix("\r")
        if not text.isprintable():
            text = "".join(
                char if char.isprintable() or char == "\t" else char.encode("unicode_escape").decode()
                for char in _COLOUR.sub("", text)
            )
        return f"[{self.title}] {text}"


class Finder:
    def __init__(self, client: GroveClient, container: str | None, *, every: bool) -> None:
        self._reader, self._container, self._every = Reader(client), container, every

    def of_all(self, scope: Scope, *, previous: bool = False) -> list[Source]:
        """Each group replica and standalone clique by rank. A pod without the container is passed over."""
        found = sorted((source for pod in scope.pods for source in self.of(pod)), key=_order)
        if scope.pods and not found:
            known = ", ".join(sorted({name for pod in scope.pods for name in _containers(pod)}))
            raise CommandError(
                f"{scope.title} has no container {self._container}: pass -c with one of {known}"
            )
        if previous and not (found := [each for each in found if each.status.get("lastState")]):
            raise CommandError(f"no such container of {scope.title} has restarted: drop --previous")
        return found

    def of(self, pod: Object) -> list[Source]:
        own, main = _containers(pod), pod["spec"]["containers"]
        if self._every or self._container:
            chosen = [name for name in own if self._every or name == self._container]
        else:
            default = pod["metadata"].get("annotations", {}).get(_DEFAULT_CONTAINER)
            chosen = [default if default in own else main[0]["name"]]
        rank = self._rank(pod)
        title = host_of(pod) if rank is None else f"rank {rank} {host_of(pod)}"
        is_named = len(main) > 1 or len(chosen) > 1
        return [
            Source(pod, name, rank, output.plain(f"{title}/{name}" if is_named else title)) for name in chosen
        ]

    def _rank(self, pod: Object) -> int | None:
        """Its place in its group replica, or in its standalone clique."""
        given = label(pod, labels.GROUP_POD_INDEX)
        index = given or (label(pod, labels.CLIQUE) and host_of(pod).rpartition("-")[2])
        if not index.isdecimal():
            return None
        offset = 0 if given or not label(pod, labels.GROUP) else self._offset(pod)
        return None if offset is None else offset + int(index)

    def _offset(self, pod: Object) -> int | None:
        """The pods of the members before its own. The Go operator does not label that."""
        namespace, parent = pod["metadata"]["namespace"], label(pod, labels.GROUP)
        replica, offset = label(pod, labels.GROUP_REPLICA_INDEX), 0
        with suppress(ForbiddenError, ValueError):
            group = self._reader.get(kinds.GROUP, parent, namespace)
            members = self._reader.fetch(kinds.CLIQUE, namespace, f"{labels.GROUP}={parent}") or ()
            sizes = {name_of(member): member["spec"].get("replicas", 0) for member in members}
            for member in group["spec"]["cliqueNames"] if group else ():
                name = names.member_clique(parent, int(replica), member)
                if name == label(pod, labels.CLIQUE):
                    return offset
                if name not in sizes:
                    break
                offset += sizes[name]
        return None


def _containers(pod: Object) -> list[str]:
    return [each["name"] for each in (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"])]


def _order(source: Source) -> tuple[object, ...]:
    pod = source.pod
    group = label(pod, labels.GROUP)
    place = f"{group}-{label(pod, labels.GROUP_REPLICA_INDEX)}" if group else label(pod, labels.CLIQUE)
    return (
        output.natural(place),
        source.rank or 0,
        output.natural(host_of(pod)),
        pod["metadata"]["creationTimestamp"],
    )
