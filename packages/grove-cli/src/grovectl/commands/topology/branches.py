"""The rows of the tree, and which of them are alike."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from grovectl.commands.topology.usage import Host, Usage

_HOSTNAME = "kubernetes.io/hostname"


@dataclass
class Branch:
    kind: str
    """A level's name, `node`, or nothing for the nodes that lack a label."""
    names: list[str]
    """Several if alike siblings were collapsed into it."""
    hosts: list[Host]
    children: list["Branch"] = field(default_factory=list)


def grow(usage: Usage, hosts: list[Host], depth: int = 0) -> list[Branch]:
    """What is directly inside the domain of that depth which these hosts make up."""
    if depth == len(usage.levels):
        return _nodes(hosts)
    level = usage.levels[depth]
    inside: defaultdict[str, list[Host]] = defaultdict(list)
    lacking: list[Host] = []
    for host in hosts:
        (inside[host.path[depth]] if len(host.path) > depth else lacking).append(host)
    branches = []
    for value, members in inside.items():
        if depth + 1 == len(usage.levels) and level.key == _HOSTNAME and len(members) == 1:
            # The domain is the node, and kubectl knows it by the node's name.
            branches.append(Branch(level.domain, [members[0].name], members))
        else:
            branches.append(Branch(level.domain, [value or '""'], members, grow(usage, members, depth + 1)))
    if lacking:
        branches.append(Branch("", [f"no {level.key} label"], lacking, _nodes(lacking)))
    return branches


def collapse(branches: list[Branch]) -> list[Branch]:
    """Idle siblings of one shape become one row, where the first of them was."""
    alike: defaultdict[Hashable, list[Branch]] = defaultdict(list)
    for index, branch in enumerate(branches):
        idle = not any(host.figures.used or host.gangs for host in branch.hosts)
        alike[_shape(branch) if idle else index].append(branch)
    rows = []
    for same in alike.values():
        names = [name for each in same for name in each.names]
        hosts = [host for each in same for host in each.hosts]
        rows.append(Branch(same[0].kind, names, hosts, collapse(same[0].children) if len(same) == 1 else []))
    return rows


def _nodes(hosts: list[Host]) -> list[Branch]:
    return [Branch("node", [host.name], [host]) for host in hosts]


def _shape(branch: Branch) -> Hashable:
    if not branch.children:
        [host] = branch.hosts
        return branch.kind, host.figures, host.cordoned, host.ready, host.taints
    return branch.kind, frozenset(Counter(map(_shape, branch.children)).items())
