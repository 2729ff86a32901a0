"""The rules for replica counts, autoscalers, delays and `rollingUpdate`."""

from contextlib import suppress

from grove_api.durations import parse_duration
from grove_api.percentages import is_positive, percent_of
from grove_api.validation._findings import FORBIDDEN, INVALID, REQUIRED, Finding, Findings, warning
from grove_api.validation._node import Node
from grove_api.validation._workload import Clique, Context, Group, Part, Workload


def check_counts(workload: Workload, context: Context) -> Findings:
    yield from at_least(workload.replicas, 0)
    delay = workload.template["terminationDelay"]
    if not delay.present:
        yield Finding(delay, REQUIRED, "set a duration, such as 4h")
    yield from _positive_duration(delay)
    for part in workload.parts:
        yield from _check_size(part)
        if not part.scaling.present:
            continue
        if isinstance(part, Clique) and part.group:
            detail = f"a member cannot scale alone: set scaleConfig on {part.group} in podCliqueScalingGroups"
            yield Finding(part.scaling, INVALID, detail)
        else:
            yield from _check_autoscaler(part)


def check_rolling_updates(workload: Workload, context: Context) -> Findings:
    strategy = workload.spec["updateStrategy"]
    on_delete = strategy["type"].text == "OnDelete"
    if on_delete and strategy["paused"].value is True:
        detail = "has no effect, as type OnDelete replaces no pods: remove this, or use RollingRecreate"
        yield warning(strategy["paused"], detail)
    if on_delete and is_positive(strategy["partition"].value):
        detail = "type OnDelete replaces no pods: remove this, or use RollingRecreate"
        yield Finding(strategy["partition"], FORBIDDEN, detail)
    if strategy["updateScope"].text == "AllComponents" and not workload.is_coherent:
        yield Finding(strategy["updateScope"], FORBIDDEN, "needs type Coherent: set that, or remove this")
    yield from _check_share(strategy["partition"])
    yield from at_least(workload.spec["revisionHistoryLimit"], 0)
    for part in workload.parts:
        rolling_update = part.node["rollingUpdate"]
        if not rolling_update.present:
            continue
        if on_delete:
            detail = "updateStrategy.type OnDelete replaces no pods: remove this, or use RollingRecreate"
            yield Finding(rolling_update, FORBIDDEN, detail)
        if isinstance(part, Clique) and part.group:
            yield Finding(
                rolling_update, FORBIDDEN, f"a member is updated with its group: set this on {part.group}"
            )
        yield from (
            _check_coherent_budget(rolling_update, part)
            if workload.is_coherent
            else _check_budget(rolling_update)
        )
        yield from at_least(rolling_update["maxSurge"], 0)
        yield from _check_share(rolling_update["partition"])
        yield from _at_most_all(rolling_update["maxUnavailable"])
        yield from at_least(rolling_update["minReadySeconds"], 0)
        yield from _positive_duration(rolling_update["progressDeadline"])


def _check_coherent_budget(rolling_update: Node, part: Part) -> Findings:
    unavailable, least = rolling_update["maxUnavailable"], max(part.min_available.count or 1, 1)
    if unavailable.count is not None and unavailable.count < least:
        detail = (
            f"must be at least minAvailable ({least}), which each step of a Coherent update replaces at once: "
            "raise or remove it"
        )
        yield out_of_range(unavailable, "minAvailable", least - unavailable.count, detail)
    if is_positive(rolling_update["maxSurge"].value):
        detail = "updateStrategy.type Coherent does not support maxSurge: remove this, or use RollingRecreate"
        yield Finding(rolling_update["maxSurge"], FORBIDDEN, detail)


def _check_budget(rolling_update: Node) -> Findings:
    unavailable = rolling_update["maxUnavailable"]
    if is_positive(rolling_update["maxSurge"].value):
        yield from at_least(unavailable, 0)
    elif unavailable.present and not is_positive(unavailable.value):
        detail = "must be at least 1, or nothing could be replaced; 0 needs a maxSurge above 0"
        yield out_of_range(unavailable, 1, 1 - (unavailable.count or 0), detail)


def _check_share(share: Node) -> Findings:
    yield from at_least(share, 0)
    yield from _at_most_all(share)


def _at_most_all(share: Node) -> Findings:
    if (percent := percent_of(share.value) or 0) > 100:
        yield out_of_range(share, "100%", percent - 100, "must be at most 100%")


def _check_size(part: Part) -> Findings:
    can_idle = isinstance(part, Group)
    yield from at_least(part.replicas, 0 if can_idle else 1)
    yield from at_least(part.min_available, 1)
    replicas, needed = part.replicas.count, part.min_available.count
    if replicas is None:
        return
    if needed is None:
        yield Finding(part.min_available, REQUIRED, "set how many replicas must be available")
    elif 0 < replicas < needed:
        detail = f"must not exceed replicas ({replicas}): raise replicas to {needed}"
        if replicas == 1 and not can_idle:
            detail += " (in a clique's template, 0 means 1)"
        yield out_of_range(part.min_available, "replicas", needed - replicas, detail)


def _check_autoscaler(part: Part) -> Findings:
    floor, ceiling = part.scaling["minReplicas"], part.scaling["maxReplicas"]
    if not floor.present and part.replicas.count is not None:
        yield Finding(floor, REQUIRED, "set the fewest replicas")
    for count, bound in ((floor, part.min_available), (ceiling, floor), (ceiling, part.replicas)):
        if count.count is not None and bound.count is not None and count.count < bound.count:
            detail = f"must be at least {bound.step} ({bound.count})"
            yield out_of_range(count, bound.step, bound.count - count.count, detail)


def at_least(count: Node, least: int) -> Findings:
    if count.count is not None and count.count < least:
        yield out_of_range(count, least, least - count.count, f"must be at least {least}")


def out_of_range(count: Node, bound: str | int, distance: int, detail: str) -> Finding:
    return Finding(count, INVALID, detail, degree=(distance,), about=(count.identity, bound))


def _positive_duration(duration: Node) -> Findings:
    with suppress(ValueError):
        if parse_duration(duration.text) <= 0:
            # Go clients respell durations, so the value does not identify the problem.
            yield Finding(duration, INVALID, "must be above 0, such as 30m", about=duration.identity)
