"""What kubelets and schedulers report of a pod: image pulls, crashes, evictions, lost nodes and plain waiting."""

import re
import time
from datetime import datetime
from functools import cache

from grove_api import kinds, labels
from grove_api.names import WAITER
from grovectl import output
from grovectl.commands.why.causes import WAIT, Cause, Findings, Reason
from grovectl.commands.why.context import CheckContext, awaits_node, is_ready, status_of
from grovectl.names import resource_of, short_title
from grovectl.objects import Object, active, condition, name_of, terminating

_PULLS = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "RegistryUnavailable")
_HARMLESS = (None, "ContainerCreating", "PodInitializing", "CrashLoopBackOff")
_WAITER_SECONDS = 30
"""A waiter that can reach the API server has noticed by then that its wait is over, even after a back-off."""
_MESH_ANNOTATIONS = {
    "istio-proxy": "traffic.sidecar.istio.io/excludeOutboundIPRanges: ADDRESS/32, with the address that "
    "`kubectl get service kubernetes -n default` shows",
    "linkerd-proxy": 'config.linkerd.io/skip-outbound-ports: "443"',
}
"""By the name of a mesh's proxy container, the annotation that lets requests to the API server bypass it."""


def check_foreign_gates(ctx: CheckContext, pod: Object) -> Findings:
    for gate in pod["spec"].get("schedulingGates") or () if awaits_node(pod) else ():
        if gate["name"] != labels.SCHEDULING_GATE:
            message = f"the scheduling gate {gate['name']}, which is not Grove's, is set"
            remedy = (
                "have the controller that owns it lift it, or take it out of the template's schedulingGates"
            )
            yield Cause(Reason.FOREIGN_GATE, message, remedy)


def node_lost(node: str) -> Cause:
    """Return the cause for a pod on a node that is not ready. Causes with one message are shown as one."""
    remedy = "repair or delete the node; its pods are replaced once they are evicted"
    return Cause(Reason.NODE_LOST, f"the node {node} is not ready", remedy)


def check_containers(ctx: CheckContext, pod: Object) -> Findings:
    if resource_of(pod) is not kinds.POD or is_ready(pod) or terminating(pod):
        return
    status, node = status_of(pod), pod["spec"].get("nodeName")
    if node and node in lost_nodes(ctx):
        yield node_lost(node)
    elif not active(pod) and (status.get("reason") or status["phase"] == "Succeeded"):
        how = status.get("reason") or "Succeeded"
        message = ": ".join(filter(None, (f"a pod has ended as {how}", status.get("message"))))
        yield Cause(Reason.ENDED, message, f"see {_describe_command(ctx, pod)}", how)
    else:
        for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
            if cause := _not_started(pod, container) or _crash(ctx, pod, container):
                yield cause
            elif container["name"] == WAITER and active(pod):
                yield from _check_waiter(ctx, pod, container)


def check_progress(ctx: CheckContext, pod: Object) -> Findings:
    """Say how far a pod has come that is not ready, though nothing is known to be wrong with it."""
    if resource_of(pod) is kinds.POD and not is_ready(pod):
        yield _on_node(ctx, pod) if pod["spec"].get("nodeName") else _unbound(pod)


@cache
def lost_nodes(ctx: CheckContext) -> set[str]:
    """Return the names of the nodes that are not ready, or none if the user may not list nodes."""
    with ctx.checking("the pods' nodes"):
        nodes = ctx.fetch(kinds.NODE) or ()
        return {name_of(node) for node in nodes if condition(node, "Ready").get("status") != "True"}
    return set()


def _describe_command(ctx: CheckContext, pod: Object) -> str:
    return f"`kubectl describe -n {ctx.namespace} {short_title(pod)}`"


def _image(pod: Object, container: Object) -> str:
    """Return a container's image as the user wrote it. The status may have another name for it."""
    listed = (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"])
    return str(next((each.get("image") for each in listed if each["name"] == container["name"]), ""))


def _not_started(pod: Object, container: Object) -> Cause | None:
    waiting = container.get("state", {}).get("waiting", {})
    if (reason := waiting.get("reason")) in _HARMLESS:
        return None
    words = waiting.get("message") or reason
    if reason in _PULLS:
        image = _image(pod, container)
        remedy = "correct the image's name, or give the pods imagePullSecrets for its registry"
        return Cause(Reason.IMAGE, f"the image {image} cannot be pulled: {words}", remedy, image)
    message = f"the container {container['name']} cannot be started: {words}"
    return Cause(Reason.CONTAINER, message, "create what it lacks, or correct the template")


def _crash(ctx: CheckContext, pod: Object, container: Object) -> Cause | None:
    state, name = container.get("state", {}), container["name"]
    is_looping = state.get("waiting", {}).get("reason") == "CrashLoopBackOff"
    ending = state.get("terminated") or container.get("lastState", {}).get("terminated") or {}
    code = ending.get("exitCode", 0)
    # Between two crashes a container runs for a moment, and is not ready.
    if container.get("ready") or not (is_looping or code):
        return None
    previous = "" if "terminated" in state else " --previous"
    remedy = f"read `kubectl logs -n {ctx.namespace} {name_of(pod)} -c {name}{previous}`"
    how = f"exits with code {code}"
    if ending.get("reason") == "OOMKilled":
        how, remedy = "is killed for lack of memory", "raise its memory limit, or make it use less"
    image, restarts = _image(pod, container), output.count(container.get("restartCount", 0), "restart")
    words = f": {ending['message']}" if ending.get("message") else ""
    message = f"the container {name} ({image}) {how}, after {restarts}{words}"
    return Cause(Reason.CRASH, message, remedy, f"{name} {image} {how}")


def _check_waiter(ctx: CheckContext, pod: Object, waiter: Object) -> Findings:
    """Report a waiter that still runs although its wait is over, which means that it cannot read pods."""
    running = waiter.get("state", {}).get("running")
    sees_all = ctx.pcs and ctx.gang_of(pod) and ctx.sees(kinds.POD) and ctx.sees(kinds.CLIQUE)
    if running is None or not sees_all or ctx.explainer.start_order_blockers(pod):
        return
    if time.time() - max(_seconds(running.get("startedAt")), _last_turned_ready(ctx)) < _WAITER_SECONDS:
        reason, when = Reason.STARTING, "wait; if it lasts, "
    else:
        reason, when = Reason.CONTAINER, ""
    message = f"the init container {WAITER} still waits, although the cliques that it waits for are ready"
    logs = f"`kubectl logs -n {ctx.namespace} {name_of(pod)} -c {WAITER}`"
    # A native sidecar is among the init containers, and runs before the waiter does.
    proxy = next((c["name"] for c in pod["spec"]["containers"] if c["name"] in _MESH_ANNOTATIONS), None)
    if proxy:
        message += f"; a service mesh can leave init containers without a network until {proxy} starts"
        remedy = (
            f"run {proxy} as a native sidecar, or give the clique the annotation {_MESH_ANNOTATIONS[proxy]}; "
            f"{logs} shows the error"
        )
    else:
        remedy = f"read {logs}: a NetworkPolicy or a service mesh may keep it from the API server"
    yield Cause(reason, message, when + remedy)


@cache
def _last_turned_ready(ctx: CheckContext) -> float:
    """Return when a pod of the set last turned Ready. No wait can have ended later."""
    times = (condition(pod, "Ready").get("lastTransitionTime") for pod in ctx.all(kinds.POD) if is_ready(pod))
    return max(map(_seconds, times), default=0.0)


def _seconds(timestamp: str | None) -> float:
    return datetime.fromisoformat(timestamp).timestamp() if timestamp else 0.0


def _unbound(pod: Object) -> Cause:
    if pod["spec"].get("schedulingGates"):
        return Cause(Reason.GATED, "Grove has not removed the pods' scheduling gate yet", WAIT)
    scheduler, scheduled = pod["spec"].get("schedulerName"), condition(pod, "PodScheduled")
    if scheduled.get("message") and scheduled.get("reason") != "SchedulingGated":
        message = f"{scheduler} finds no node: {scheduled['message']}"
        remedy = "free or add such nodes, or change what the pods ask for"
        return Cause(Reason.UNSCHEDULABLE, message, remedy, re.sub(r"\d+", "", message))
    return Cause(
        Reason.PENDING, f"{scheduler} has not looked at the pods yet", "wait; if it lasts, check that it runs"
    )


def _on_node(ctx: CheckContext, pod: Object) -> Cause:
    events = _describe_command(ctx, pod)
    if not active(pod):
        return Cause(Reason.ENDED, "a pod has ended as Failed", f"see {events}", "Failed")
    if status_of(pod).get("phase") != "Running":
        remedy = f"wait for images, volumes and init containers; if it lasts, see {events}"
        return Cause(Reason.STARTING, "pods are placed, and still starting", remedy)
    words = condition(pod, "Ready").get("message") or "no reason is given"
    remedy = f"a model may still be loading; else see the readiness probe's failures in {events}"
    return Cause(Reason.NOT_READY, f"pods run, but are not ready: {words}", remedy)
