"""Probes and lifecycle hooks."""

from grove_api.validation._findings import FORBIDDEN, INVALID, REQUIRED, Finding, Findings
from grove_api.validation._node import Node
from grove_api.validation._pod_mistakes.fields import check_choice, check_one_of
from grove_api.validation._pod_mistakes.ports import check_port
from grove_api.validation._workload import Clique

_PROBES = ("startupProbe", "readinessProbe", "livenessProbe")
_COUNTS = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")


def check_probes(clique: Clique) -> Findings:
    for container in clique.containers:
        for probe in (container[key] for key in _PROBES if container[key].present):
            yield from _check_probe(probe)
        for hook in (container["lifecycle"][key] for key in ("postStart", "preStop")):
            yield from _check_handler(hook, "sleep") if hook.present else ()
    for container in clique.pod_spec["initContainers"].entries:
        for field in (container[key] for key in (*_PROBES, "lifecycle")):
            if field.present and container["restartPolicy"].text != "Always":
                detail = "remove this, or make the init container a sidecar with restartPolicy: Always"
                yield Finding(field, FORBIDDEN, detail)


def _check_probe(probe: Node) -> Findings:
    yield from _check_handler(probe, "grpc")
    for key in _COUNTS:
        if (probe[key].count or 0) < 0:
            yield Finding(probe[key], INVALID, "must be 0 or more")
    if probe.step == "readinessProbe":
        if (grace := probe["terminationGracePeriodSeconds"]).present:
            yield Finding(grace, FORBIDDEN, "a readiness probe ends no container: remove this")
    elif (probe["successThreshold"].count or 0) > 1:
        yield Finding(
            probe["successThreshold"], INVALID, "can be above 1 only in a readiness probe: remove it"
        )


def _check_handler(owner: Node, own_kind: str) -> Findings:
    """Check what a probe or a hook does. Each has one kind of handler that the other lacks."""
    yield from check_one_of(owner, ("exec", "httpGet", "tcpSocket", own_kind))
    if owner["exec"].present and not owner["exec"]["command"].entries:
        yield Finding(owner["exec"]["command"], REQUIRED, "give the command to run")
    yield from check_choice(owner["httpGet"]["scheme"], ("HTTP", "HTTPS"))
    for kind in "httpGet", "tcpSocket", "grpc":
        yield from check_port(owner[kind]["port"])
