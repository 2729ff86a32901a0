"""A pod as the fit reads it: who it is, and what it asks of a node."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from sys import intern
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from grove_operator.scheduling.amounts import Amounts, Quantity, amount, exact
from grove_operator.scheduling.filters import (
    EVERY_ADDRESS,
    HOSTNAME,
    NAMESPACE_NAME,
    AffinityTerm,
    HostPort,
    NodePreference,
    NodeTerm,
    Requirement,
    Toleration,
)
from grove_operator.scheduling.pod_spec import Container, Pod, PodSpec, PodTerm, Resources, Volume

T = TypeVar("T")
_Exact = dict[str, Decimal]


class Constraints(Struct, frozen=True, kw_only=True, cache_hash=True, gc=False):
    requests: Mapping[str, int] = Amounts(pods=1)
    """Effective requests, without zeros, and with one of `pods`."""
    node_selector: tuple[tuple[str, str], ...] = ()
    node_terms: tuple[NodeTerm, ...] | None = None
    """Required node affinity: a node must match one."""
    node_preferences: tuple[NodePreference, ...] = ()
    """Kept only because steering has to write them back."""
    tolerations: tuple[Toleration, ...] = ()
    ports: tuple[HostPort, ...] = ()
    anti_affinity: tuple[AffinityTerm, ...] = ()
    unmodelled: tuple[str, ...] = ()
    """What else kube-scheduler will check, in words for a user."""


class PodInfo(Struct, frozen=True, gc=False):
    namespace: str
    name: str
    labels: Mapping[str, str]
    constraints: Constraints

    def __hash__(self) -> int:
        return hash((self.namespace, self.name))


_decode_pod = msgspec.json.Decoder(Pod).decode
_decode_spec = msgspec.json.Decoder(PodSpec).decode
_encode = msgspec.json.Encoder().encode


def decode_pod_info(data: bytes | Raw) -> PodInfo:
    """From a whole pod, as an API server has stored it."""
    pod = _decode_pod(data)
    namespace = intern(pod.metadata.namespace)
    labels = {intern(key): intern(value) for key, value in pod.metadata.labels.items()}
    return PodInfo(namespace, pod.metadata.name, labels, _constraints(namespace, _encode(_resized(pod))))


def pod_info_of(namespace: str, name: str, labels: Mapping[str, str], pod_spec: Mapping[str, Any]) -> PodInfo:
    """From a template, which no API server has defaulted or validated."""
    try:
        spec = msgspec.convert(_without_nulls(pod_spec), PodSpec)
    except msgspec.ValidationError:
        return PodInfo(namespace, name, labels, Constraints(unmodelled=("an invalid pod spec",)))
    return PodInfo(namespace, name, labels, _constraints(namespace, _encode(_with_label_keys(spec, labels))))


def _without_nulls(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [_without_nulls(each) for each in value if each is not None]
    return value


def _with_label_keys(spec: PodSpec, labels: Mapping[str, str]) -> PodSpec:
    """Fold `matchLabelKeys` and `mismatchLabelKeys` into the selectors, as the API server does on creation."""

    def fold(term: PodTerm) -> PodTerm:
        if (selector := term.label_selector) is None:
            return term
        sides = (("In", term.match_label_keys), ("NotIn", term.mismatch_label_keys))
        more = (Requirement(key, op, (labels[key],)) for op, keys in sides for key in keys if key in labels)
        selector = replace(selector, match_expressions=(*selector.match_expressions, *more))
        return replace(term, label_selector=selector)

    anti = spec.affinity.pod_anti_affinity
    terms = tuple(map(fold, anti.required_during_scheduling_ignored_during_execution))
    anti = replace(anti, required_during_scheduling_ignored_during_execution=terms)
    return replace(spec, affinity=replace(spec.affinity, pod_anti_affinity=anti))


def _resized(pod: Pod) -> PodSpec:
    """While a pod is resized in place, it holds the larger of what it asks for and what it was given."""
    spec, status = pod.spec, pod.status
    given = {s.name: s for s in (*status.container_statuses, *status.init_container_statuses) if s.resources}
    if not given:
        return spec

    def resize(container: Container) -> Container:
        asked, state = container.resources.requests, given.get(container.name)
        if state is None or state.resources is None:
            return container
        held = [each for each in (state.resources.requests, state.allocated_resources) if each]
        if all(each == asked for each in held):
            return container
        if not any(condition.reason == "Infeasible" for condition in status.conditions):
            held.append(asked)
        most = {name: max((each.get(name, 0) for each in held), key=exact) for one in held for name in one}
        return replace(container, resources=Resources(most))

    return replace(
        spec,
        containers=tuple(map(resize, spec.containers)),
        init_containers=tuple(resize(c) if _is_sidecar(c) else c for c in spec.init_containers),
    )


@lru_cache(maxsize=1024)
def _constraints(namespace: str, encoded: bytes) -> Constraints:
    """Takes the spec encoded again, without all that is not read, because alike pods then have one key."""
    spec = _decode_spec(encoded)
    nodes = spec.affinity.node_affinity
    avoided = spec.affinity.pod_anti_affinity.required_during_scheduling_ignored_during_execution
    return _shared(
        Constraints(
            requests=_requests(_encode(_sizes(spec))),
            node_selector=_shared(tuple(sorted(spec.node_selector.items()))),
            node_terms=nodes.required_during_scheduling_ignored_during_execution.node_selector_terms,
            node_preferences=_shared(nodes.preferred_during_scheduling_ignored_during_execution),
            tolerations=_shared(spec.tolerations),
            ports=tuple(sorted(set(_ports(spec)))),
            anti_affinity=_shared(
                tuple(filter(None, (_anti_affinity_term(term, namespace) for term in avoided)))
            ),
            unmodelled=tuple(_unmodelled(spec)),
        )
    )


@lru_cache(maxsize=1024)
def _first_seen(value: Any) -> Any:
    return value


def _shared(value: T) -> T:
    """One object for equal values, so that even pods pinned to different nodes share most of their needs."""
    first: T = _first_seen(value)
    return first


def _is_sidecar(container: Container) -> bool:
    return container.restart_policy == "Always"


def _sizes(spec: PodSpec) -> PodSpec:
    return PodSpec(spec.containers, spec.init_containers, spec.resources, spec.overhead)


@lru_cache(maxsize=1024)
def _requests(encoded: bytes) -> Amounts:
    spec = _decode_spec(encoded)
    running: _Exact = {}
    starting: list[_Exact] = []
    for container in spec.init_containers:
        # An init container runs beside the sidecars that are listed before it.
        starting.append(_plus(running, container.resources.limits | container.resources.requests))
        if _is_sidecar(container):
            running = starting[-1]
    for container in spec.containers:
        running = _plus(running, container.resources.limits | container.resources.requests)
    total: _Exact = {}
    for stage in (*starting, running):
        total |= {name: max(value, total.get(name, value)) for name, value in stage.items()}
    # A pod-level limit stands in for a request only where no container gives one, except for huge pages.
    limits = {n: v for n, v in spec.resources.limits.items() if n not in total or n.startswith("hugepages-")}
    for name, value in (limits | spec.resources.requests).items():
        if name in ("cpu", "memory") or name.startswith("hugepages-"):
            total[name] = exact(value)
    total = _plus(total, spec.overhead)
    return Amounts({intern(name): amount(name, v) for name, v in sorted(total.items()) if v}, pods=1)


def _plus(total: _Exact, more: Mapping[str, Quantity]) -> _Exact:
    return total | {name: total.get(name, 0) + exact(value) for name, value in more.items()}


def _ports(spec: PodSpec) -> Iterator[HostPort]:
    for container in (*filter(_is_sidecar, spec.init_containers), *spec.containers):
        for port in container.ports:
            number = port.host_port or (port.container_port if spec.host_network else 0)
            if number > 0:
                yield HostPort(number, port.protocol or "TCP", port.host_ip or EVERY_ADDRESS)


def _anti_affinity_term(term: PodTerm, namespace: str) -> AffinityTerm | None:
    if term.topology_key != HOSTNAME or term.label_selector is None:
        return None
    selector, others = term.label_selector.requirements(), term.namespace_selector
    if others is None:
        return AffinityTerm(selector, frozenset(term.namespaces or (namespace,)))
    by_name = None if _reads_namespace_labels(term) else others.requirements()
    return AffinityTerm(selector, frozenset(term.namespaces), by_name)


def _reads_namespace_labels(term: PodTerm) -> bool:
    selector = term.namespace_selector
    return selector is not None and any(each.key != NAMESPACE_NAME for each in selector.requirements())


def _unmodelled(spec: PodSpec) -> Iterator[str]:
    avoided = spec.affinity.pod_anti_affinity.required_during_scheduling_ignored_during_execution
    if any(volume != Volume() for volume in spec.volumes):
        yield "volumes"
    if spec.resource_claims:
        yield "device claims"
    if spec.affinity.pod_affinity.required_during_scheduling_ignored_during_execution:
        yield "pod affinity"
    if any(term.topology_key != HOSTNAME for term in avoided):
        yield "pod anti-affinity beyond one host"
    if any(map(_reads_namespace_labels, avoided)):
        yield "pod anti-affinity by namespace labels"
    if any(each.when_unsatisfiable != "ScheduleAnyway" for each in spec.topology_spread_constraints):
        yield "topology spread"
