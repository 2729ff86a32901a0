"""Which scheduler back end a set uses, and each back end's own rules."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from grove_api.configuration import DEFAULT_SCHEDULER, KUEUE, OperatorConfiguration
from grove_api.validation import _kai, _kueue, _volcano
from grove_api.validation._findings import INVALID, Finding, Findings, listing, unchecked, warning
from grove_api.validation._node import quote
from grove_api.validation._topology import constraints
from grove_api.validation._workload import Context, Workload

_Rule = Callable[[Workload, Context], Iterable[Finding]]


def _ignore_constraints(workload: Workload, context: Context) -> Findings:
    config = context.facts.config
    if (
        not (context.stored and constraints(context.stored))
        and config
        and not config.scheduler.gang_scheduling
    ):
        for scoped in constraints(workload)[:1]:
            detail = (
                f"{DEFAULT_SCHEDULER} ignores topology constraints without gang scheduling: set "
                "gangScheduling: true in its profile's config, or use a topology-aware scheduler"
            )
            yield warning(scoped.constraint.node, detail)


def _refuse_constraints(workload: Workload, context: Context) -> Findings:
    for scoped in constraints(workload):
        detail = "the set's scheduler takes no topology constraints: remove this, or use a topology-aware one"
        yield Finding(scoped.constraint.node, INVALID, detail)


@dataclass(frozen=True, kw_only=True)
class Backend:
    rules: tuple[_Rule, ...] = ()
    topology_aware: bool = False
    needed_queue: Callable[[Workload, Context], str | None] | None = None
    """Returns the name of the Queue that the back end's rules will look for among the facts."""


BACKENDS = {
    DEFAULT_SCHEDULER: Backend(rules=(_ignore_constraints,)),
    "kai-scheduler": Backend(
        rules=(_kai.check_queue, _kai.check_durations, _kai.check_subgroups), topology_aware=True
    ),
    "volcano": Backend(
        rules=(_refuse_constraints, _volcano.check_queue, _volcano.check_requests),
        needed_queue=_volcano.needed_queue,
    ),
    "lpx-scheduler": Backend(rules=(_refuse_constraints,)),
    KUEUE: Backend(rules=(_kueue.check,), topology_aware=True),
}


def possible_backends(config: OperatorConfiguration | None) -> list[str]:
    """Return the back ends that are enabled. Without a configuration, any of them might be."""
    return [profile.name for profile in config.scheduler.profiles] if config else list(BACKENDS)


def backend_of(workload: Workload, context: Context) -> Backend | None:
    names = _schedulers(workload, context.facts.config)
    return BACKENDS.get(next(filter(None, names), ""))


def check_scheduler(workload: Workload, context: Context) -> Findings:
    config = context.facts.config
    names, possible = _schedulers(workload, config), possible_backends(config)
    chosen = next(filter(None, names), "")
    if config is None and chosen not in ("", DEFAULT_SCHEDULER) and chosen in possible:
        yield unchecked(f"whether {chosen} is enabled: needs the operator's configuration")
    if "" in names:
        yield unchecked("the rules of the default scheduler back end: needs the operator's configuration")
    for index, (clique, name) in enumerate(zip(workload.cliques, names, strict=True)):
        at = clique.pod_spec["schedulerName"]
        if name and name != chosen:
            detail = f"all cliques must use one scheduler, and an earlier one uses {quote(chosen)}"
            yield Finding(at, INVALID, detail if at.text else f"{detail}: no name means {quote(name)}")
        elif name and name not in possible and index == names.index(chosen):
            detail = (
                f"this scheduler back end is not enabled: use one of {listing(possible)}, "
                "as listed in the operator's scheduler.profiles"
            )
            yield Finding(at, INVALID, detail, possible, about=("scheduler", name))


def check_backend(workload: Workload, context: Context) -> Findings:
    backend = backend_of(workload, context)
    for rule in backend.rules if backend else ():
        yield from rule(workload, context)


def _schedulers(workload: Workload, config: OperatorConfiguration | None) -> list[str]:
    """Return each clique's scheduler, or "" where that is the default and the configuration is unknown."""
    default = config.scheduler.default_profile_name if config else ""
    return [clique.pod_spec["schedulerName"].text or default for clique in workload.cliques]
