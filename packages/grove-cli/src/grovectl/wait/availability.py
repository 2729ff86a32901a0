"""`grove wait`."""

from grove_api import GroveClient
from grovectl import output, workloads
from grovectl.errors import CommandError
from grovectl.workloads import Object


def wait_available(client: GroveClient, namespace: str, name: str, *, timeout: float) -> None:
    missing = None
    for pcs in workloads.poll(lambda: workloads.read_set(client, namespace, name), timeout):
        if (missing := why_unavailable(pcs)) is None:
            output.result(f"podcliqueset.grove.io/{name} is available")
            return
    raise CommandError(f"PodCliqueSet {namespace}/{name} is not available after {timeout:g}s: {missing}")


def why_unavailable(pcs: Object) -> str | None:
    """None if the set is available. A verdict on an earlier generation does not count."""
    if workloads.terminating(pcs):
        return "it is being deleted"
    generation = pcs["metadata"]["generation"]
    available = workloads.condition(pcs, "Available")
    judged = available.get("observedGeneration", pcs.get("status", {}).get("observedGeneration"))
    errors = workloads.errors(pcs)
    if not available or judged != generation:
        remedy = "" if errors else "; check that it is running"
        verdict = f"the operator has not reported on generation {generation}{remedy}"
    elif available["status"] == "True":
        return None
    else:
        verdict = available.get("message") or available.get("reason") or "its Available condition is not True"
    return "; ".join([verdict, *(error for error in dict.fromkeys(errors) if error not in verdict)])
