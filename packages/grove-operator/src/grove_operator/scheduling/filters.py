"""The parts of a pod spec that rule nodes out whatever is free, each matched as kube-scheduler matches it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from grove_operator.scheduling.nodes import Node, Taint

HOSTNAME = "kubernetes.io/hostname"
NAMESPACE_NAME = "kubernetes.io/metadata.name"
NODE_NAME = "metadata.name"
EVERY_ADDRESS = "0.0.0.0"

_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")


class _Rule(Struct, rename="camel", frozen=True, omit_defaults=True, gc=False):
    pass


class Requirement(_Rule, frozen=True):
    key: str = ""
    operator: str = ""
    values: tuple[str, ...] = ()

    def holds(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
        return value is not None and len(self.values) == 1 and _compare(value, self.operator, self.values[0])


class NodeTerm(_Rule, frozen=True):
    match_expressions: tuple[Requirement, ...] = ()
    match_fields: tuple[Requirement, ...] = ()

    @property
    def empty(self) -> bool:
        return not self.match_expressions and not self.match_fields

    def selects(self, node: Node) -> bool:
        return (
            not self.empty
            and all(each.holds(node.labels) for each in self.match_expressions)
            and all(each.holds({NODE_NAME: node.name}) for each in self.match_fields)
        )


class NodePreference(_Rule, frozen=True):
    weight: int = 0
    preference: NodeTerm = NodeTerm()


class Toleration(_Rule, frozen=True):
    key: str = ""
    operator: str = ""
    value: str = ""
    effect: str = ""

    def tolerates(self, taint: Taint) -> bool:
        if self.effect not in ("", taint.effect) or self.key not in ("", taint.key):
            return False
        if self.operator in ("", "Equal"):
            return self.value == taint.value
        return self.operator == "Exists" or _compare(taint.value, self.operator, self.value)


class HostPort(NamedTuple):
    port: int
    protocol: str = "TCP"
    address: str = EVERY_ADDRESS

    def clashes(self, other: "HostPort") -> bool:
        return self[:2] == other[:2] and (
            self.address == other.address or EVERY_ADDRESS in (self.address, other.address)
        )


class AffinityTerm(Struct, frozen=True, cache_hash=True, gc=False):
    """The pods that an affinity, an anti-affinity or a spread constraint is about, and the label of its domains."""

    selector: tuple[Requirement, ...]
    namespaces: frozenset[str]
    namespace_selector: tuple[Requirement, ...] | None = None
    """Selects further namespaces, by their name alone."""
    topology_key: str = HOSTNAME

    def selects(self, namespace: str, labels: Mapping[str, str]) -> bool:
        # The namespace is checked first, since it rules out most of a cluster's pods at the least cost.
        in_namespace = namespace in self.namespaces or (
            self.namespace_selector is not None
            and all(each.holds({NAMESPACE_NAME: namespace}) for each in self.namespace_selector)
        )
        return in_namespace and all(each.holds(labels) for each in self.selector)


class SpreadConstraint(NamedTuple):
    term: AffinityTerm
    max_skew: int
    is_required: bool
    min_domains: int
    honours_affinity: bool
    """Only the nodes that the pod's selector and node affinity allow make up the domains."""
    honours_taints: bool


def _compare(value: str, operator: str, limit: str) -> bool:
    if not _INTEGER.fullmatch(value) or not _INTEGER.fullmatch(limit):
        return False
    return (operator == "Gt" and int(value) > int(limit)) or (operator == "Lt" and int(value) < int(limit))
