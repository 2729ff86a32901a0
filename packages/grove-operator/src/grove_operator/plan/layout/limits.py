"""Enforces the size limits where the webhook cannot, because `/scale` bypasses it.

A size beyond the limits is not clamped, since that would still flood the cluster. It is not acted on at all: the
object stays at the size that it had, and its status says so.
"""

from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

from grove_api import kinds, labels
from grove_api.configuration import Limits
from grove_api.kube.resource import APIResource
from grove_api.limits import Footprint, excess, gang_capacity, with_set_metadata
from grove_operator.model.actions import Blocked, Cause
from grove_operator.model.cache import GANG, OWNER, SET
from grove_operator.model.records import (
    LiveComponent,
    Object,
    PodClique,
    PodCliqueSet,
    Scalable,
    ScalingGroup,
)
from grove_operator.model.snapshot import Snapshot
from grove_operator.model.template import CliqueTemplate, GroupTemplate, Template

LIMIT_EXCEEDED = "ERR_LIMIT_EXCEEDED"
_DEFAULT_LIMITS = Limits()
_REMEDY = "make the template smaller, or raise that limit in the operator's configuration"


class Size(NamedTuple):
    replicas: int
    limit_error: str = ""
    """Why that is fewer than the spec asks for, if it is."""


class _Accepted(NamedTuple):
    """For each name in the template: how many objects have an accepted size, and the sum of those sizes."""

    objects: Counter[str]
    replicas: Counter[str]

    def growth(self, template: CliqueTemplate | GroupTemplate) -> int:
        return self.replicas[template.name] - self.objects[template.name] * template.replicas


class Limiter:
    """Decides the size of a set, a group or a clique. That takes constant time, unless it has just been scaled out."""

    def __init__(self, snapshot: Snapshot, pcs: PodCliqueSet, template: Template) -> None:
        self._snapshot, self._pcs, self._template = snapshot, pcs, template
        self._limits = snapshot.config.limits
        # A running replica must get its parts back, even if a limit was lowered after its template was admitted, or
        # an earlier release admitted it without counting labels, annotations and claims. So the template's own
        # sizes are refused there only if its pod specs alone exceed both the limits and the default limits.
        why = self._template_excess(template.pod_spec_footprint, self._limits)
        exceeds_defaults = why and self._template_excess(template.pod_spec_footprint, _DEFAULT_LIMITS)
        self.why_unbuildable = f"{why}; {_REMEDY}" if exceeds_defaults else ""
        """Why no missing clique or group can be created. Empty if they can."""

    def of_set(self, live_replicas: int) -> Size:
        pcs = self._pcs
        if pcs.replicas <= live_replicas:
            return Size(pcs.replicas)
        one, total = self._template.footprint, self._footprint(pcs.replicas)
        why = self._template_excess(one, self._limits) or self._excess(total)
        return _refuse(pcs, live_replicas, why)

    def of_group(self, template: GroupTemplate, live: ScalingGroup | None) -> Size:
        if live is None or live.replicas <= self._accepted_size(template, live):
            return self._unchecked(template, live)
        growth = template.replica_footprint * (live.replicas - _counted(template, live))
        indices = {member.index for member in self._snapshot.cache.cliques.children(live)}
        running = len(indices) if labels.REPLICA_INDICES in live.annotations else max(indices, default=-1) + 1
        kept = max(self._accepted_size(template, live), running)
        why = self._set_excess(growth) or self._gang_excess(template.replica_footprint.pods)
        return _refuse(live, kept, why)

    def of_clique(
        self,
        template: CliqueTemplate,
        live: PodClique | None,
        gang_of: Callable[[PodClique], tuple[str, int]],
    ) -> Size:
        """Returns the size that the limits allow a clique.

        `gang_of` returns the gang that the clique is in, and how many pods the template gives that gang.
        """
        if live is None or live.replicas <= self._accepted_size(template, live):
            return self._unchecked(template, live)
        growth, (gang, gang_pods) = live.replicas - _counted(template, live), gang_of(live)
        siblings = self._snapshot.cache.cliques.derive(GANG, (live.namespace, gang), _accepted)
        gang_pods += growth + sum(map(siblings.growth, self._template.cliques.values()))
        indices = [pod.index for pod in self._snapshot.cache.pods.find(OWNER, live.uid) if pod.active]
        running = max(indices, default=-1) + 1 if live.is_member else len(indices)
        why = self._gang_excess(gang_pods) or self._set_excess(template.part_size.per_replica * growth)
        return _refuse(live, max(self._accepted_size(template, live), running), why)

    def _unchecked(self, template: CliqueTemplate | GroupTemplate, live: LiveComponent | None) -> Size:
        if live:
            return Size(live.replicas)
        return Size(0, self.why_unbuildable) if self.why_unbuildable else Size(template.replicas)

    def _accepted_size(self, template: CliqueTemplate | GroupTemplate, live: LiveComponent) -> int:
        """Returns the size up to which no check is needed."""
        accepted = live.status.accepted_replicas
        if accepted is None and live.generation == 1 and labels.RECREATED_BY in live.annotations:
            return live.replicas  # We made it at a size that had been accepted before.
        if accepted is not None:
            return accepted
        # The Go operator records no accepted size. A clique's status says how many pods it has given that clique.
        inherited = live.status.replicas if isinstance(live, PodClique) else 0
        return max(inherited, 0 if self.why_unbuildable else template.replicas)

    def _gang_excess(self, pods: int) -> str:
        return _gang_excess(pods, self._limits, self._pcs.namespace)

    def _set_excess(self, growth: Footprint) -> str:
        replicas = max(1, len(self._snapshot.cache[kinds.SERVICE].find(OWNER, self._pcs.uid)))
        return self._excess(self._footprint(replicas) + growth)

    def _excess(self, footprint: Footprint) -> str:
        return excess(with_set_metadata(footprint, self._pcs.labels, self._pcs.annotations), self._limits)

    def _template_excess(self, footprint: Footprint, limits: Limits) -> str:
        """Says how one set replica with this footprint exceeds `limits`, if it does."""
        if len(self._template.cliques) > limits.cliques_per_template:
            return f"limits.cliquesPerTemplate is {limits.cliques_per_template}"
        return excess(footprint, limits) or _gang_excess(
            self._template.base_gang_pods, limits, self._pcs.namespace
        )

    def _footprint(self, replicas: int) -> Footprint:
        """Returns the size of the whole set at `replicas`, with what its groups and cliques have been scaled to."""
        key, template = (self._pcs.namespace, self._pcs.name), self._template
        cliques = self._snapshot.cache.cliques.derive(SET, key, _accepted)
        groups = self._snapshot.cache.groups.derive(SET, key, _accepted)
        total = template.footprint * replicas
        for clique in template.cliques.values():
            total += clique.part_size.per_replica * cliques.growth(clique)
        for group in template.groups.values():
            total += group.replica_footprint * groups.growth(group)
        return total


def _gang_excess(pods: int, limits: Limits, namespace: str) -> str:
    capacity = gang_capacity(limits, namespace)
    return (
        f"a gang would have {pods} pods, and limits.podsPerGang allows {capacity}" if pods > capacity else ""
    )


def not_created(resource: APIResource, name: str, parent: Object, why: str) -> Blocked:
    """Reports a clique or group that stays missing. Created with no pods, it would pass for idle and available."""
    description = f"{resource.kind} {name} is not created: {why}"
    return Blocked(resource=resource, cause=Cause(parent, LIMIT_EXCEEDED), name=name, description=description)


def _refuse(live: Scalable, kept: int, why: str) -> Size:
    if not why or live.replicas <= kept:
        return Size(live.replicas)
    return Size(
        kept,
        f"{live.resource.kind} {live.name} stays at {kept} replicas instead of {live.replicas}: {why}; "
        "scale it down, or raise that limit in the operator's configuration",
    )


def _counted(template: CliqueTemplate | GroupTemplate, live: LiveComponent) -> int:
    """Returns the size with which an object is already counted in `_Accepted`."""
    accepted = live.status.accepted_replicas
    return template.replicas if accepted is None else accepted


def _accepted(objects: Collection[LiveComponent]) -> _Accepted:
    result = _Accepted(Counter(), Counter())
    for live in objects:
        if not live.terminating and live.status.accepted_replicas is not None:
            name = live.name_in_template
            result.objects[name] += 1
            result.replicas[name] += live.status.accepted_replicas
    return result


def unbuildable_template(pcs: PodCliqueSet, why: str) -> Blocked | None:
    """Reports a template that the limits do not allow to be built from, if `why` says so."""
    if not why:
        return None
    cause, description = Cause(pcs, LIMIT_EXCEEDED), f"no replica is recreated: {why}"
    return Blocked(resource=kinds.SET, cause=cause, name="template", description=description)
