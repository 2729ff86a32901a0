"""The containers' ports, and the fields that refer to a port."""

import re

from grove_api.validation._findings import DUPLICATE, INVALID, Finding, Findings, repeats
from grove_api.validation._node import Node
from grove_api.validation._pod_mistakes.fields import check_choice
from grove_api.validation._workload import Clique

_NAME = re.compile(r"(?=.{1,15}\Z)(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*")
_NAME_SYNTAX = (
    "a port's name must be at most 15 lower-case letters, digits and single '-' between them, with a letter"
)
_HIGHEST = 65535


def check_ports(clique: Clique) -> Findings:
    for container in clique.containers:
        ports = container["ports"].entries
        names = [port["name"] for port in ports if port["name"].text]
        for name in names:
            if not _NAME.fullmatch(name.text):
                yield Finding(name, INVALID, _NAME_SYNTAX)
        # Two containers may use one name, of which the API server only warns.
        yield from repeats(names, "give each port of a container a name of its own")
        for port in ports:
            yield from check_port(port["containerPort"])
            yield from check_port(port["hostPort"]) if port["hostPort"].count else ()
            yield from check_choice(port["protocol"], ("TCP", "UDP", "SCTP"))
    yield from _check_host_ports(clique.pod_spec)


def check_port(port: Node) -> Findings:
    """Check a port's number, or the name that stands for it."""
    if port.count is not None and not 1 <= port.count <= _HIGHEST:
        yield Finding(port, INVALID, f"must be from 1 to {_HIGHEST}")
    elif port.text.isdecimal():
        yield Finding(port, INVALID, "in quotes this is a port's name: write the number without them")
    elif isinstance(port.value, str) and not _NAME.fullmatch(port.text):
        yield Finding(port, INVALID, _NAME_SYNTAX)


def _check_host_ports(spec: Node) -> Findings:
    on_host, taken = spec["hostNetwork"].value is True, set()
    for port in (port for container in spec["containers"].entries for port in container["ports"].entries):
        own, host = port["containerPort"], port["hostPort"]
        if on_host and host.count and host.count != own.count:
            yield Finding(host, INVALID, "must equal containerPort on the host's network: remove it")
        used = own if on_host and not host.count else host
        key = used.count, port["protocol"].text or "TCP", port["hostIP"].text
        if used.count and key in taken:
            yield Finding(used, DUPLICATE, "the pod uses this port of the node already: choose another")
        taken.add(key)
