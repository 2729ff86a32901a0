"""The rules of the KAI scheduler."""

import re

from grove_api.durations import parse_duration
from grove_api.validation._findings import INVALID, Finding, Findings, warning
from grove_api.validation._node import Node, quote
from grove_api.validation._workload import Context, Workload

_QUEUE = "kai.scheduler/queue"
_DURATIONS = ("kai.scheduler/staleness-grace-period", "kai.scheduler/preemption-delay")
_INDEX = re.compile(r"0|[1-9][0-9]{0,9}")


def check_queue(workload: Workload, context: Context) -> Findings:
    queues = _queues(workload)
    if not queues:
        detail = "kai-scheduler needs a queue: set this label on the set or on a clique"
        yield Finding(workload.metadata["labels"][_QUEUE], INVALID, detail, about=_QUEUE)
    if context.stored and {queue.text for queue in queues} <= {
        queue.text for queue in _queues(context.stored)
    }:
        return
    for queue in queues:
        if queue.text != queues[0].text:
            detail = f"a set can use only one queue, and {queues[0].path} is {quote(queues[0].text)}"
            yield Finding(queue, INVALID, detail)


def check_durations(workload: Workload, context: Context) -> Findings:
    for owner in (workload.metadata, *(clique.node for clique in workload.cliques)):
        for at in (owner["annotations"][key] for key in _DURATIONS):
            try:
                parse_duration(at.text.strip() or "0")
            except ValueError as error:
                yield warning(at, f"this is ignored, because {error}")


def check_subgroups(workload: Workload, context: Context) -> Findings:
    """Refuse a standalone clique that has the name of a KAI subgroup.

    The first replicas of a group with a topology constraint become subgroups of the base gang, and so do the
    standalone cliques.
    """
    constrained = {group.name: group for group in workload.groups if group.node["topologyConstraint"].present}
    for clique in workload.standalones:
        prefix, _, index = clique.name.rpartition("-")
        group = constrained.get(prefix)
        if group and _INDEX.fullmatch(index) and int(index) < (group.min_available.count or 0):
            detail = f"replica {index} of {group} would be a KAI subgroup of the same name: rename one"
            yield Finding(clique.node["name"], INVALID, detail)


def _queues(workload: Workload) -> list[Node]:
    """Return the labels and annotations that name a queue, with the set's own first."""
    named = []
    for owner in (workload.metadata, *(clique.node for clique in workload.cliques)):
        label = owner["labels"][_QUEUE]
        named.append(label if label.text else owner["annotations"][_QUEUE])
    return [queue for queue in named if queue.text]
