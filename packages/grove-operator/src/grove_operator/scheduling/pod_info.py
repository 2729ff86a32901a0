"""A pod as the fit reads it: who it is, and what it asks of a node."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import lru_cache, partial
from sys import intern
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from grove_operator.scheduling.amounts import Amounts, Quantity, amount, exact
from grove_operator.scheduling.filters import (
    EVERY_ADDRESS,
    NAMESPACE_NAME,
    AffinityTerm,
    HostPort,
    NodePreference,
    NodeTerm,
    Requirement,
    SpreadConstraint,
    Toleration,
)
from grove_operator.scheduling.pod_spec import Container, Pod, PodSpec, PodTerm, Resources

T = TypeVar("T")
_Exact = dict[str, Decimal]


class Constraints(Struct, frozen=True, kw_only=True, cache_hash=True, gc=False):
    requests: Mapping[str, int] = Amounts(pods=1)
    """Effective requests, without zeros, and with one of `pods`."""
    node_selector: tuple[tuple[str, str], ...] = ()
    node_terms: tuple[NodeTerm, ...] | None = None
    """Required node affinity: a node must match one."""
    node_preferences: tuple[NodePreference, ...] = ()
    volume_terms: tuple[tuple[NodeTerm, ...], ...] = ()
    """The node affinity of each of its volumes that has one. The caller fills this in."""
    tolerations: tuple[Toleration, ...] = ()
    ports: tuple[HostPort, ...] = ()
    anti_affinity: tuple[AffinityTerm, ...] = ()
    affinity: tuple[AffinityTerm, ...] = ()
    pod_preferences: tuple[tuple[int, AffinityTerm], ...] = ()
    """Preferred pod affinity with its weight, which is negative for anti-affinity."""
    spread: tuple[SpreadConstraint, ...] = ()

    def terms(self) -> Iterator[AffinityTerm]:
        """Yields every term that selects other pods."""
        yield from (*self.anti_affinity, *self.affinity)
        yield from (term for _, term in self.pod_preferences)
        yield from (each.term for each in self.spread)


class PodInfo(Struct, frozen=True, gc=False):
    namespace: str
    name: str
    labels: Mapping[str, str]
    constraints: Constraints
    volume_claims: tuple[str, ...] = ()
    """The names of its PersistentVolumeClaims, including those of ephemeral volumes."""
    terminating: bool = False

    def __hash__(self) -> int:
        return hash((self.namespace, self.name))


_decode_pod = msgspec.json.Decoder(Pod).decode
_decode_spec = msgspec.json.Decoder(PodSpec).decode
_encode = msgspec.json.Encoder().encode


def decode_pod_info(data: bytes | Raw) -> PodInfo:
    """Decodes a whole pod, as an API server has stored it."""
    pod = _decode_pod(data)
    namespace = intern(pod.metadata.namespace)
    labels = _shared_labels(tuple(pod.metadata.labels.items()))
    name, volumes = pod.metadata.name, pod.spec.volumes
    claims = [each.persistent_volume_claim.claim_name for each in volumes if each.persistent_volume_claim]
    claims += [f"{name}-{each.name}" for each in volumes if each.ephemeral]
    constraints = _constraints_of(namespace, labels, _resized(pod))
    return PodInfo(
        namespace, name, labels, constraints, tuple(claims), pod.metadata.deletion_timestamp is not None
    )


@lru_cache(maxsize=256)
def _shared_labels(items: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    """Returns one mapping for equal labels. The pods of a Deployment have those, and are listed one after another."""
    return {intern(key): intern(value) for key, value in items}


def pod_info_of(namespace: str, name: str, labels: Mapping[str, str], pod_spec: Mapping[str, Any]) -> PodInfo:
    """Reads a pod template, which no API server has defaulted or validated."""
    try:
        spec = msgspec.convert(_without_nulls(pod_spec), PodSpec)
    except msgspec.ValidationError:
        return PodInfo(namespace, name, labels, Constraints())
    return PodInfo(namespace, name, labels, _constraints_of(namespace, labels, spec))


def _without_nulls(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [_without_nulls(each) for each in value if each is not None]
    return value


def _constraints_of(namespace: str, labels: Mapping[str, str], spec: PodSpec) -> Constraints:
    """Returns the constraints from a cache. Its key leaves out the volumes and most labels, so alike pods share it."""
    keys = (key for term in _pod_terms(spec) for key in (*term.match_label_keys, *term.mismatch_label_keys))
    own = tuple((key, labels[key]) for key in keys if key in labels)
    return _constraints(namespace, _encode(replace(spec, volumes=())), own)


def _pod_terms(spec: PodSpec) -> Iterator[PodTerm]:
    yield from spec.topology_spread_constraints
    for side in (spec.affinity.pod_affinity, spec.affinity.pod_anti_affinity):
        yield from side.required
        yield from (each.pod_affinity_term for each in side.preferred)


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
def _constraints(namespace: str, encoded: bytes, labels: tuple[tuple[str, str], ...]) -> Constraints:
    spec = _decode_spec(encoded)
    nodes, near, apart = (
        spec.affinity.node_affinity,
        spec.affinity.pod_affinity,
        spec.affinity.pod_anti_affinity,
    )
    term_of = partial(_affinity_term, namespace, dict(labels))
    preferences = [(each.weight, term_of(each.pod_affinity_term)) for each in near.preferred]
    preferences += [(-each.weight, term_of(each.pod_affinity_term)) for each in apart.preferred]
    spread = (
        SpreadConstraint(
            term_of(each),
            each.max_skew,
            is_required=each.when_unsatisfiable != "ScheduleAnyway",
            min_domains=each.min_domains,
            honours_affinity=each.node_affinity_policy != "Ignore",
            honours_taints=each.node_taints_policy == "Honor",
        )
        for each in spec.topology_spread_constraints
    )
    return _shared(
        Constraints(
            requests=_requests(_encode(_sizes(spec))),
            node_selector=_shared(tuple(sorted(spec.node_selector.items()))),
            node_terms=nodes.required_during_scheduling_ignored_during_execution.node_selector_terms,
            node_preferences=_shared(nodes.preferred_during_scheduling_ignored_during_execution),
            tolerations=_shared(spec.tolerations),
            ports=tuple(sorted(set(_ports(spec)))),
            anti_affinity=_shared(tuple(map(term_of, apart.required))),
            # Namespaces are not watched. Rather than rule out too much, kube-scheduler is left to judge such a term.
            affinity=tuple(term_of(each) for each in near.required if not _reads_namespace_labels(each)),
            pod_preferences=tuple(preferences),
            spread=tuple(spread),
        )
    )


@lru_cache(maxsize=1024)
def _first_seen(value: Any) -> Any:
    return value


def _shared(value: T) -> T:
    """One object for equal values, so that even pods whose constraints differ share most of them."""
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


def _affinity_term(namespace: str, labels: Mapping[str, str], term: PodTerm) -> AffinityTerm:
    """Converts a term of a pod with these labels. One without a selector selects no pod."""
    if term.label_selector is None:
        return AffinityTerm((), frozenset(), None, term.topology_key)
    sides = (("In", term.match_label_keys), ("NotIn", term.mismatch_label_keys))
    by_own_labels = (
        Requirement(key, op, (labels[key],)) for op, keys in sides for key in keys if key in labels
    )
    selector = tuple(dict.fromkeys((*term.label_selector.requirements(), *by_own_labels)))
    if (others := term.namespace_selector) is None:
        return AffinityTerm(selector, frozenset(term.namespaces or (namespace,)), None, term.topology_key)
    by_name = None if _reads_namespace_labels(term) else others.requirements()
    return AffinityTerm(selector, frozenset(term.namespaces), by_name, term.topology_key)


def _reads_namespace_labels(term: PodTerm) -> bool:
    selector = term.namespace_selector
    return selector is not None and any(each.key != NAMESPACE_NAME for each in selector.requirements())
