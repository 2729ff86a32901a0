"""The rules of the Volcano scheduler."""

from grove_api.validation._facts import Unreadable
from grove_api.validation._findings import INVALID, Finding, Findings, unchecked, warning
from grove_api.validation._metadata import SUBDOMAIN_SYNTAX, is_subdomain
from grove_api.validation._node import Node, quote, shorten
from grove_api.validation._workload import Context, Workload

_QUEUE = "scheduling.grove.io/volcano-queue"


def needed_queue(workload: Workload, context: Context) -> str | None:
    """Return the name of the set's one queue, if the set is new to it.

    A set that is already in the queue is not checked, so that it stays editable after the queue closes.
    """
    names = _names(workload)
    if len(names) != 1 or (context.stored and names <= _names(context.stored)):
        return None
    return min(names) if is_subdomain(min(names)) else None


def check_queue(workload: Workload, context: Context) -> Findings:
    queues = _queues(workload)
    for at, name in queues:
        if at.text.strip() and not is_subdomain(name):
            yield Finding(at, INVALID, f"a queue's name {SUBDOMAIN_SYNTAX}")
    if not (context.stored and _names(workload) <= _names(context.stored)):
        for at, name in queues:
            if name != (first := queues[0][1]):
                detail = f"a set can use only one queue, not both {quote(first)} and {quote(name)}"
                yield Finding(at, INVALID, f"{detail}: name it once, in the set's own annotations")
    if needed := needed_queue(workload, context):
        at = next((at for at, _ in queues if at.text.strip()), workload.metadata["annotations"][_QUEUE])
        yield from _check_open(at, needed, context)


def check_requests(workload: Workload, context: Context) -> Findings:
    """Warn of cliques whose pods request nothing. Volcano counts such a pod as placed while it is pending."""
    for clique in workload.cliques:
        containers = (*clique.pod_spec["containers"].entries, *clique.pod_spec["initContainers"].entries)
        holders = (each["resources"] for each in (clique.pod_spec, *containers))
        if not any(holder[side].fields for holder in holders for side in ("requests", "limits")):
            detail = (
                "Volcano places pods without requests apart from their gang, so half a gang may start: "
                "request some CPU or memory in a container"
            )
            yield warning(clique.pod_spec["containers"], detail)


def _check_open(at: Node, name: str, context: Context) -> Findings:
    subject = f"the Volcano Queue {quote(name)}"
    if name not in context.facts.queues:
        yield unchecked(f"whether {subject} exists and is open: needs that Queue")
        return
    queue = context.facts.queues[name]
    if queue is None:
        yield Finding(at, INVALID, f"{subject} does not exist: create it, or name another")
    elif isinstance(queue, Unreadable):
        yield Finding(at, INVALID, f"cannot read {subject}, so try again: {shorten(queue.reason, 300)}")
    elif (state := Node(queue)["status"]["state"].text) != "Open":
        yield Finding(at, INVALID, f"{subject} is {shorten(state) or 'not open'}: open it, or name another")


def _queues(workload: Workload) -> list[tuple[Node, str]]:
    """Return the set's queue if it names one, and then each clique's own or inherited queue."""
    of_set = workload.metadata["annotations"][_QUEUE]
    inherited = of_set.text.strip()
    queues = [(of_set, inherited)] if inherited else []
    for clique in workload.cliques:
        own = clique.node["annotations"][_QUEUE]
        queues.append((own, own.text.strip() or inherited or "default"))
    return queues


def _names(workload: Workload) -> set[str]:
    return {name for _, name in _queues(workload)}
