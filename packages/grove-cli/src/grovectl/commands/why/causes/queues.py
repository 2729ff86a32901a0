"""KAI and Volcano pass over a gang whose queue is missing, and say nothing on its pods."""

from typing import NamedTuple

from grove_api import labels
from grove_api.kube.resource import APIResource
from grove_operator.dryrun import BACKENDS
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Reason
from grovectl.commands.why.things import Thing, awaits_node
from grovectl.output import some
from grovectl.workloads import name_of


class _Queues(NamedTuple):
    product: str
    resource: APIResource
    key: str
    default: str


_BY_SCHEDULER = {
    "kai-scheduler": _Queues(
        "KAI",
        APIResource("scheduling.run.ai/v2", "Queue", "queues", namespaced=False),
        "kai.scheduler/queue",
        "",
    ),
    "volcano": _Queues(
        "Volcano",
        APIResource("scheduling.volcano.sh/v1beta1", "Queue", "queues", namespaced=False),
        "scheduling.grove.io/volcano-queue",
        "default",
    ),
}


def find(case: Case, thing: Thing) -> Findings:
    queues = _BY_SCHEDULER.get(thing.spec.get("schedulerName", "")) if awaits_node(thing) else None
    if not queues or not (name := _queue_of(case, thing, queues)):
        return
    title = f"the {queues.product} queue {name}"
    with case.reader.checking(title):
        queue = case.reader.get(queues.resource, name)
        if queue is None:
            yield Cause(Reason.QUEUE, f"{title} does not exist", _remedy(case, queues))
        elif (state := queue.get("status", {}).get("state", "Open")) != "Open":
            yield Cause(Reason.QUEUE, f"{title} is {state}", f"open it, or name another in {queues.key}")


def _queue_of(case: Case, pod: Thing, queues: _Queues) -> str:
    """The PodGroup's comes first: under KAI it stays when the set names another."""
    with case.reader.checking("PodGroups"):
        held = case.once(_queues_of_pod_groups)
        if queue := held.get((pod.spec["schedulerName"], pod.label(labels.POD_GANG))):
            return queue
    named = (each.label(queues.key) or each.annotation(queues.key) for each in (pod, *case.owners(pod)))
    return next(filter(None, named), queues.default)


def _queues_of_pod_groups(case: Case) -> dict[tuple[str, str], str]:
    return {
        (scheduler, name_of(group)): group.get("spec", {}).get("queue", "")
        for scheduler in _BY_SCHEDULER
        if (resource := BACKENDS[scheduler].pod_groups)
        for group in case.reader.fetch(resource, case.namespace) or ()
    }


def _remedy(case: Case, queues: _Queues) -> str:
    others = ""
    with case.reader.checking(f"which {queues.product} queues exist"):
        existing = case.reader.fetch(queues.resource)
        if existing is None:
            return f"install {queues.product}: the cluster serves no queues of it"
        others = f" (there are: {some(sorted(map(name_of, existing)), 5)})" if existing else ""
    return f"create it, or recreate the set with another in {queues.key}{others}"
