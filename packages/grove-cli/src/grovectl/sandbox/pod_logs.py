"""What a simulated container has logged. It follows from the pod's status, so nothing is stored."""

from datetime import UTC, datetime
from typing import NamedTuple

from grovectl.sandbox.pod_status import Json, timestamp


class NoLog(Exception):
    """In a real kubelet's words."""


class Run(NamedTuple):
    """One life of a container."""

    lines: list[tuple[str, str]]
    """Each with its time, as a kubelet writes it."""
    started: str
    restarts: int
    has_ended: bool


def run_of(pod: Json, container: str, *, previous: bool = False) -> Run:
    status, where = pod.get("status", {}), f'container "{container}" in pod "{pod["metadata"]["name"]}"'
    statuses = (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
    own: Json = next((each for each in statuses if each["name"] == container), {})
    state, last = own.get("state", {}), own.get("lastState", {}).get("terminated")
    if previous and not last:
        raise NoLog(f"previous terminated {where} not found")
    run = last if previous else state.get("running") or state.get("terminated") or last
    if not run:
        raise NoLog(
            f"{where} is waiting to start: {state.get('waiting', {}).get('reason', 'ContainerCreating')}"
        )
    started = run.get("startedAt") or pod["metadata"]["creationTimestamp"]
    host = pod["spec"].get("hostname") or pod["metadata"]["name"]
    events = [
        (started, f"starting {container} from {own.get('image')}; no container runs in the sandbox"),
        (started, f"running as {host} on {pod['spec'].get('nodeName')}"),
    ]
    if "exitCode" in run:
        why = f": {run['message']}" if run.get("message") else ""
        events.append((run.get("finishedAt") or started, f"exited with code {run['exitCode']}{why}"))
    elif own.get("ready"):
        events.append((started, "ready"))
    restarts, has_ended = own.get("restartCount", 0), "exitCode" in run
    # A crash counts as a restart at once, so at one count the run that has ended is the earlier.
    return Run(_numbered(events, 100 * restarts + (0 if has_ended else 50)), started, restarts, has_ended)


def stopped(run: Run) -> Run:
    """The same run, once its pod is deleted."""
    line = _numbered([(timestamp(datetime.now(UTC)), "stopping: the pod was deleted")], 999_999_999)
    return run._replace(lines=run.lines + line, has_ended=True)


def _numbered(events: list[tuple[str, str]], first: int) -> list[tuple[str, str]]:
    """Statuses have whole seconds, so the nanoseconds keep the order."""
    return [
        (f"{at.removesuffix('Z')}.{number:09}Z", f"(simulated) {' '.join(text.splitlines())}")
        for number, (at, text) in enumerate(events, first)
    ]
