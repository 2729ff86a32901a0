"""What the rules need to know about a cluster."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grove_api.configuration import OperatorConfiguration


@dataclass(frozen=True)
class Unreadable:
    """An object that could not be read, so that nobody knows whether it exists."""

    reason: str


class TemplateName(NamedTuple):
    """Names a ResourceClaimTemplate."""

    namespace: str
    name: str


@dataclass(frozen=True, kw_only=True)
class Facts:
    """The configuration and the cluster's objects, as far as they are known.

    A check whose facts are unknown is skipped, and is named in `Verdict.unchecked`. A field that is None is
    unknown. In `bindings` and `queues`, which map names to manifests, a missing key is unknown and None is an
    object that is known not to exist. Without a `config`, the default limits apply.
    """

    config: OperatorConfiguration | None = None
    bindings: Mapping[str, dict[str, Any] | Unreadable | None] = field(default_factory=dict)
    queues: Mapping[str, dict[str, Any] | Unreadable | None] = field(default_factory=dict)
    readable_templates: Mapping[TemplateName, bool | Unreadable] = field(default_factory=dict)
    """Whether the requesting user may read each claim template. A missing key is unknown."""
    operator_namespace: str | None = None
    operator_service_account: str | None = None


@dataclass(frozen=True, kw_only=True)
class Needs:
    """The ClusterTopologyBindings and Volcano Queues to look up. Each name is a valid object name."""

    bindings: tuple[str, ...] = ()
    queues: tuple[str, ...] = ()
    templates: tuple[TemplateName, ...] = ()
    """The claim templates for `Facts.readable_templates`. These names are as the user wrote them."""


NO_FACTS = Facts()
