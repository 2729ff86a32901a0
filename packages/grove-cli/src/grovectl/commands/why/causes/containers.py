"""What goes wrong on a node: image pulls, crashes, evictions, and the loss of the node itself."""

from grove_api import kinds
from grovectl import output, workloads
from grovectl.commands.why.case import Case
from grovectl.commands.why.findings import Cause, Findings, Reason
from grovectl.commands.why.things import Thing, is_ready
from grovectl.workloads import Object

_PULLS = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "RegistryUnavailable")
_HARMLESS = (None, "ContainerCreating", "PodInitializing", "CrashLoopBackOff")


def find(case: Case, thing: Thing) -> Findings:
    if thing.resource is not kinds.POD or is_ready(thing) or workloads.terminating(thing.body):
        return
    status = thing.status
    if (node := thing.spec.get("nodeName")) in (case.once(_lost_nodes) if node else ()):
        remedy = "repair or delete the node; its pods are replaced once they are evicted"
        yield Cause(Reason.NODE_LOST, f"the node {node} is not ready", remedy)
        return
    if not workloads.active(thing.body) and (status.get("reason") or status["phase"] == "Succeeded"):
        how = status.get("reason") or "Succeeded"
        message = ": ".join(filter(None, (f"a pod has ended as {how}", status.get("message"))))
        yield Cause(Reason.ENDED, message, f"see `kubectl describe -n {case.namespace} {thing}`", how)
        return
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        if cause := _unstarted(thing, container) or _crash(case, thing, container):
            yield cause


def _lost_nodes(case: Case) -> set[str]:
    with case.reader.checking("the pods' nodes"):
        nodes = case.reader.fetch(kinds.NODE) or ()
        return {
            workloads.name_of(n) for n in nodes if workloads.condition(n, "Ready").get("status") != "True"
        }
    return set()


def _image(pod: Thing, container: Object) -> str:
    """As the user wrote it: the status may have another name for it."""
    listed = (*pod.spec.get("initContainers", ()), *pod.spec["containers"])
    return str(next((each.get("image") for each in listed if each["name"] == container["name"]), ""))


def _unstarted(pod: Thing, container: Object) -> Cause | None:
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


def _crash(case: Case, pod: Thing, container: Object) -> Cause | None:
    state, name = container.get("state", {}), container["name"]
    is_looping = state.get("waiting", {}).get("reason") == "CrashLoopBackOff"
    ending = state.get("terminated") or container.get("lastState", {}).get("terminated") or {}
    code = ending.get("exitCode", 0)
    # Between two crashes a container runs for a moment, and is not ready.
    if container.get("ready") or not (is_looping or code):
        return None
    previous = "" if "terminated" in state else " --previous"
    remedy = f"read `kubectl logs -n {case.namespace} {pod.name} -c {name}{previous}`"
    how = f"exits with code {code}"
    if ending.get("reason") == "OOMKilled":
        how, remedy = "is killed for lack of memory", "raise its memory limit, or make it use less"
    image, restarts = _image(pod, container), output.count(container.get("restartCount", 0), "restart")
    words = f": {ending['message']}" if ending.get("message") else ""
    message = f"the container {name} ({image}) {how}, after {restarts}{words}"
    return Cause(Reason.CRASH, message, remedy, f"{name} {image} {how}")
