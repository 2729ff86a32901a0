"""Topology constraints: their form, the binding that they name, and their domains."""

from dataclasses import dataclass

from grove_api.validation._facts import Unreadable
from grove_api.validation._findings import (
    FORBIDDEN,
    INTERNAL,
    INVALID,
    REQUIRED,
    Finding,
    Findings,
    listing,
    unchecked,
    warning,
)
from grove_api.validation._metadata import SUBDOMAIN_SYNTAX, is_subdomain
from grove_api.validation._node import Node, quote, shorten
from grove_api.validation._workload import Clique, Context, Workload

_THE_SET = "the set"


class Constraint:
    def __init__(self, owner: Node) -> None:
        self.node = node = owner["topologyConstraint"]
        self.name, self.legacy, self.pack = node["topologyName"], node["packDomain"], node["pack"]
        self.required = self.pack["required"] if self.pack["required"].text else self.legacy
        self.preferred = self.pack["preferred"]


@dataclass(frozen=True, slots=True)
class ScopedConstraint:
    """A constraint, with those of the group and the set around it, innermost first."""

    constraint: Constraint
    owner: str
    parents: tuple["ScopedConstraint", ...]

    @property
    def inherited(self) -> str:
        return next(filter(None, (parent.constraint.name.text for parent in self.parents)), "")

    @property
    def binding(self) -> str:
        return self.constraint.name.text or self.inherited


def constraints(workload: Workload) -> list[ScopedConstraint]:
    """Return the set's constraint, then those of the groups, then those of the cliques."""
    found: dict[object, ScopedConstraint] = {}
    for part in (None, *workload.parts):
        owner = part.node if part else workload.template
        if owner["topologyConstraint"].present:
            around = (part.group, None) if isinstance(part, Clique) and part.group else (None,)
            parents = tuple(found[parent] for parent in around if parent in found)
            found[part] = ScopedConstraint(Constraint(owner), str(part or _THE_SET), parents)
    return list(found.values())


def needed_binding(workload: Workload, context: Context) -> str | None:
    """Return the name of the binding whose levels the constraints must be compared with, if there is one."""
    config = context.facts.config
    is_off = config is not None and not config.topology_aware_scheduling.enabled
    if not _asks_for_more(workload, context) or (is_off and not _is_repair(workload, context)):
        return None
    names = {scoped.binding for scoped in constraints(workload)} - {""}
    return names.pop() if len(names) == 1 and is_subdomain(min(names)) else None


def check_topology(workload: Workload, context: Context) -> Findings:
    everywhere, config = constraints(workload), context.facts.config
    if not everywhere:
        return
    stored = constraints(context.stored) if context.stored else []
    legacy = {(scoped.owner, scoped.constraint.legacy.text) for scoped in stored}
    for scoped in everywhere:
        is_new = (scoped.owner, scoped.constraint.legacy.text) not in legacy
        yield from _check_form(scoped.constraint, is_new=is_new)
    if not _asks_for_more(workload, context):
        # A set stays editable after its binding is deleted or the feature is switched off.
        yield from _missing_names(everywhere)
        return
    if config is None:
        yield unchecked("whether topology-aware scheduling is enabled: needs the operator's configuration")
    elif not config.topology_aware_scheduling.enabled and not _is_repair(workload, context):
        detail = (
            "topology-aware scheduling is off: remove this, or set the operator's "
            "topologyAwareScheduling.enabled"
        )
        yield from (Finding(scoped.constraint.node, INVALID, detail) for scoped in everywhere)
        return
    yield from _missing_names(everywhere)
    yield from _check_names(everywhere)
    if name := needed_binding(workload, context):
        yield from _check_binding(name, everywhere, context)


def _asks_for_more(workload: Workload, context: Context) -> bool:
    """Say whether the set is new, or has a constraint that is new, has changed or lies within another one now."""
    return context.stored is None or not _meanings(workload).items() <= _meanings(context.stored).items()


def _is_repair(workload: Workload, context: Context) -> bool:
    """Say whether the update only adds `topologyName` to a set that an early Go operator stored without one."""
    before = _meanings(context.stored) if context.stored else {}
    return bool(before) and all(
        before.get(owner) in (meaning, ("", *meaning[1:])) for owner, meaning in _meanings(workload).items()
    )


def _meanings(workload: Workload) -> dict[str, tuple[str, ...]]:
    return {
        scoped.owner: (
            scoped.binding,
            scoped.constraint.required.text,
            scoped.constraint.preferred.text,
            *(parent.owner for parent in scoped.parents if parent.owner != _THE_SET),
        )
        for scoped in constraints(workload)
    }


def _check_form(constraint: Constraint, *, is_new: bool) -> Findings:
    """Check the constraint's fields. The CRD has the same checks as CEL rules, which only an API server can
    run.
    """
    pack, legacy = constraint.pack, constraint.legacy
    if not pack.present and not legacy.present:
        yield Finding(pack, REQUIRED, "set pack.required or pack.preferred")
    elif pack.present and not pack["required"].present and not constraint.preferred.present:
        yield Finding(pack, REQUIRED, "set required, preferred or both")
    if not legacy.present:
        return
    if pack["required"].present:
        yield Finding(pack["required"], INVALID, "pack.required replaces packDomain: remove packDomain")
    if is_new:
        yield Finding(
            legacy, FORBIDDEN, "packDomain is refused in new sets and constraints: use pack.required"
        )
    else:
        yield warning(legacy, "deprecated: move its value to pack.required")


def _missing_names(everywhere: list[ScopedConstraint]) -> Findings:
    for scoped in everywhere:
        if not scoped.binding:
            detail = "name a ClusterTopologyBinding, here or in the constraint of the enclosing group or set"
            name = scoped.constraint.name
            yield Finding(name, REQUIRED, detail, about=name.identity)


def _check_names(everywhere: list[ScopedConstraint]) -> Findings:
    named = [scoped for scoped in everywhere if scoped.constraint.name.text]
    uninherited = dict.fromkeys(scoped.binding for scoped in named if not scoped.inherited)
    for scoped in named:
        name = scoped.constraint.name
        if not is_subdomain(name.text):
            yield Finding(
                name, INVALID, f"no ClusterTopologyBinding can have this name: it {SUBDOMAIN_SYNTAX}"
            )
        elif scoped.inherited and name.text != scoped.inherited:
            detail = f"a set can use only one binding: remove this to inherit {quote(scoped.inherited)}"
            yield Finding(name, INVALID, detail)
        elif not scoped.inherited and len(uninherited) > 1:
            yield Finding(
                name, INVALID, f"a set can use only one binding: choose among {listing(uninherited)}"
            )


def _check_binding(name: str, everywhere: list[ScopedConstraint], context: Context) -> Findings:
    if name not in context.facts.bindings:
        yield unchecked(f"the topology domains: needs the ClusterTopologyBinding {quote(name)}")
        return
    binding = context.facts.bindings[name]
    at = next(scoped.constraint.name for scoped in everywhere if scoped.constraint.name.text)
    if binding is None:
        detail = "no ClusterTopologyBinding has this name: see `kubectl get clustertopologybindings`"
        yield Finding(at, INVALID, detail)
    elif isinstance(binding, Unreadable):
        detail = f"cannot read the ClusterTopologyBinding {quote(name)}, so try again: "
        yield Finding(at, INTERNAL, detail + shorten(binding.reason, 300))
    else:
        levels = Node(binding)["spec"]["levels"].entries
        depths = {level["domain"].text: depth for depth, level in enumerate(levels) if level["domain"].text}
        for scoped in everywhere:
            yield from _check_domains(scoped, name, depths)


def _check_domains(scoped: ScopedConstraint, binding: str, depths: dict[str, int]) -> Findings:
    def narrower(one: Node, other: Node) -> bool:
        return one.text in depths and other.text in depths and depths[one.text] > depths[other.text]

    own = scoped.constraint
    for domain in (own.required, own.preferred):
        if domain.text and domain.text not in depths:
            detail = f"the ClusterTopologyBinding {quote(binding)} has only the domains {listing(depths, 16)}"
            yield Finding(domain, INVALID, detail, depths)
    if narrower(own.required, own.preferred):
        yield warning(own.preferred, f"has no effect, as it is wider than {own.required.path}")
    for parent in scoped.parents:
        outer = parent.constraint
        for at, around, inside in (
            (outer.node, outer.required, own.required),
            (outer.preferred, outer.preferred, own.preferred),
        ):
            if narrower(around, inside):
                detail = (
                    f"the domain {quote(around.text)} of {parent.owner} is narrower than the domain "
                    f"{quote(inside.text)} of {scoped.owner} within it: widen the one or narrow the other"
                )
                yield Finding(at, INVALID, detail)
