"""Where an object stands when nothing is known to be wrong with it, so that it is never taken for healthy."""

import re

from grove_api import kinds, labels
from grovectl import workloads
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Reason
from grovectl.commands.why.things import Thing, gates_of, is_ready

_WAIT = "wait; if it lasts, run `grove doctor`"


def find(case: Case, thing: Thing) -> Findings:
    if workloads.terminating(thing.body):
        return
    if thing.resource is kinds.POD:
        if not is_ready(thing):
            yield _on_node(case, thing) if thing.spec.get("nodeName") else _unbound(thing)
    elif thing.resource in (kinds.CLIQUE, kinds.GROUP, kinds.SET):
        yield from _size(case, thing)
    elif (
        thing.resource is kinds.GANG
        and thing.status.get("phase") != "Running"
        and not case.sees(kinds.CLIQUE)
    ):
        yield Cause(Reason.NOT_READY, f"{thing} is {thing.status.get('phase') or 'Pending'}", _WAIT, "gang")


def _unbound(pod: Thing) -> Cause:
    if gates_of(pod):
        return Cause(Reason.GATED, "Grove has yet to release pods to the scheduler", _WAIT)
    scheduler, verdict = pod.spec.get("schedulerName"), pod.condition("PodScheduled")
    if verdict.get("message") and verdict.get("reason") != "SchedulingGated":
        message = f"{scheduler} finds no node: {verdict['message']}"
        remedy = "free or add such nodes, or change what the pods ask for"
        return Cause(Reason.UNSCHEDULABLE, message, remedy, re.sub(r"\d+", "", message))
    return Cause(Reason.PENDING, f"{scheduler} has said nothing yet", "wait; if it lasts, check that it runs")


def _on_node(case: Case, pod: Thing) -> Cause:
    events = f"`kubectl describe -n {case.namespace} {pod}`"
    if not workloads.active(pod.body):
        return Cause(Reason.ENDED, "a pod has ended as Failed", f"see {events}", "Failed")
    if pod.status.get("phase") != "Running":
        remedy = f"wait for images, volumes and init containers; if it lasts, see {events}"
        return Cause(Reason.STARTING, "pods are placed, and still starting", remedy)
    words = pod.condition("Ready").get("message") or "no reason is given"
    remedy = f"a model may still be loading; else see the readiness probe's failures in {events}"
    return Cause(Reason.NOT_READY, f"pods run, but are not ready: {words}", remedy)


def _size(case: Case, thing: Thing) -> Findings:
    size = thing.spec.get("replicas", 0)
    if 0 < size < (minimum := thing.spec.get("minAvailable", 0)):
        message = f"{thing} is scaled to {size}, below its minAvailable of {minimum}"
        yield Cause(Reason.BELOW_MINIMUM, message, "scale it up, or to 0", "")
    elif thing.resource is kinds.CLIQUE and (lacking := case.pods_lacking(thing)):
        yield Cause(Reason.INCOMPLETE, f"{thing} lacks {lacking} of its {size} pods", _WAIT, "pods")
    elif thing.resource is not kinds.CLIQUE and _lacks_cliques(case, thing):
        yield Cause(Reason.INCOMPLETE, f"{thing} lacks some of its parts", _WAIT, "parts")
    elif not case.sees(kinds.POD if thing.resource is kinds.CLIQUE else kinds.CLIQUE):
        ready = thing.status.get(
            "readyReplicas" if thing.resource is kinds.CLIQUE else "availableReplicas", 0
        )
        if ready < size:
            message = f"{thing} has {ready} of {size} replicas ready"
            yield Cause(Reason.NOT_READY, message, "ask again as someone who may list its parts", "unseen")


def _lacks_cliques(case: Case, thing: Thing) -> bool:
    def count(things: list[Thing]) -> int:
        return sum(not workloads.terminating(each.body) for each in things)

    size: int = thing.spec.get("replicas", 0)
    if not case.sees(kinds.CLIQUE) or not case.sees(kinds.GROUP):
        return False
    if thing.resource is kinds.GROUP:
        return count(case.parts(thing)) < size * len(thing.spec.get("cliqueNames", ()))
    template = thing.spec.get("template", {})
    groups = template.get("podCliqueScalingGroups") or ()
    members = {name for group in groups for name in group["cliqueNames"]}
    standalone = sum(clique["name"] not in members for clique in template.get("cliques", ()))
    have = count(case.labelled(kinds.CLIQUE, labels.GROUP, "")) + count(case.all(kinds.GROUP))
    return have < size * (standalone + len(groups))
