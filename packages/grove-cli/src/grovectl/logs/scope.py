"""Which pods a name on the command line stands for."""

from dataclasses import dataclass, field

from grove_api import GroveClient, kinds, labels
from grovectl.commands.why.names import resolve
from grovectl.commands.why.reader import Reader
from grovectl.errors import CommandError
from grovectl.workloads import Object, name_of

_LABELS = {
    kinds.SET: labels.PART_OF,
    kinds.GROUP: labels.GROUP,
    kinds.CLIQUE: labels.CLIQUE,
    kinds.GANG: labels.POD_GANG,
}
_REPLICA_LABELS = {kinds.SET: labels.SET_REPLICA_INDEX, kinds.GROUP: labels.GROUP_REPLICA_INDEX}


@dataclass
class Scope:
    title: str
    namespace: str
    selector: str
    host: str = ""
    """Of a single pod. Its replacement has it too."""
    pods: list[Object] = field(default_factory=list)
    """Those that there are to begin with."""

    def has(self, pod: Object) -> bool:
        return not self.host or host_of(pod) == self.host


def host_of(pod: Object) -> str:
    return str(pod["spec"].get("hostname") or name_of(pod))


def choose(
    client: GroveClient,
    namespace: str,
    name: str | None,
    replica: int | None,
    selector: str | None,
    *,
    follow: bool,
) -> Scope:
    reader = Reader(client)
    thing = resolve(reader, namespace, name) if name else None
    title = " with ".join(filter(None, (str(thing or ""), selector and f"the selector {selector}")))
    terms, host = [selector] if selector else [], ""
    if replica is not None:
        if thing is None or thing.resource not in _REPLICA_LABELS:
            raise CommandError(f"--replica is for a set or a group, not for {title}: drop it")
        terms.append(f"{_REPLICA_LABELS[thing.resource]}={replica}")
        title = f"replica {replica} of {title}"
    if thing and thing.resource in _LABELS:
        terms += [f"{labels.MANAGED_BY}={labels.OPERATOR}", f"{_LABELS[thing.resource]}={thing.name}"]
    elif thing and thing.resource is kinds.POD:
        host = host_of(thing.body)
        terms += [f"{labels.CLIQUE}={clique}"] if (clique := thing.label(labels.CLIQUE)) else []
    elif thing:
        raise CommandError(f"{thing} has no pods: name a set, gang, group, clique or pod")
    scope = Scope(title, namespace, ",".join(terms), host)
    if thing and host and not selector:
        scope.pods = [thing.body]
    else:
        scope.pods = list(filter(scope.has, reader.fetch(kinds.POD, namespace, scope.selector) or ()))
    if not scope.pods and not follow:
        raise CommandError(f"{title} has no pods in namespace {namespace}: `grove tree` shows what runs")
    return scope
