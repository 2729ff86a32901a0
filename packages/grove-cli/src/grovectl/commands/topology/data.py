"""The answer for `-o json` and `-o yaml`. Nothing in it is collapsed."""

from collections import defaultdict

from grove_operator.scheduling.topology import Domain
from grovectl.commands.topology.usage import Gang, Host, Usage, add_up
from grovectl.output import natural
from grovectl.workloads import Object


def as_data(usage: Usage) -> Object:
    domains: defaultdict[Domain, list[Host]] = defaultdict(list)
    for host in usage.hosts:
        for depth in range(len(host.path)):
            domains[host.path[: depth + 1]].append(host)
    return {
        "binding": usage.binding,
        "levels": [level._asdict() for level in usage.levels],
        "resource": usage.resource,
        **add_up(usage.hosts)._asdict(),
        "domains": [
            {"level": usage.levels[len(path) - 1].domain, "path": list(path), **add_up(hosts)._asdict()}
            for path, hosts in domains.items()
        ],
        "nodes": [_node(usage, host) for host in usage.hosts],
        "gangs": list(map(_gang, usage.gangs)),
    }


def _node(usage: Usage, host: Host) -> Object:
    lacking = usage.levels[len(host.path) :]
    return {
        "name": host.name,
        "path": list(host.path),
        "missingLabel": lacking[0].key if lacking else None,
        **host.figures._asdict(),
        "ready": host.ready,
        "cordoned": host.cordoned,
        "taints": list(host.taints),
        "gangs": host.gangs,
    }


def _gang(gang: Gang) -> Object:
    namespace, _, name = gang.name.partition("/")
    return {
        "namespace": namespace,
        "name": name,
        "pods": gang.pods,
        "bound": gang.bound,
        "used": gang.used,
        "path": list(gang.path) if gang.nodes else None,
        "nodes": sorted(gang.nodes, key=natural),
        "waiting": gang.waiting or None,
    }
