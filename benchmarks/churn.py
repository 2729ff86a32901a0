"""Whether memory stays flat while sets come, change and go: `make bench-churn`.

Every set has a new name and new templates, so that whatever is cached by name, UID or digest would pile up.
"""

import argparse
import time
from collections import deque

from measuring import GROVE, PODS, is_available, resident_mib, running_sandbox, time_repair, verbs, wait
from workloads import pod_clique_set

from grove_api import labels
from grovectl.sandbox.api import MERGE_PATCH, Server

SETS = f"{GROVE}/podcliquesets"
ALIVE = 5
PROCESSES = ("operator", "webhook")
PERIODS = 10


def exercise_set(api: Server, name: str) -> None:
    """Creates a set, deletes one of its pods, scales it and updates it."""

    def is_done() -> bool:
        stored = api.request("GET", f"{SETS}/{name}")
        is_observed = stored.get("status", {}).get("observedGeneration") == stored["metadata"]["generation"]
        return is_observed and is_available(api)

    manifest = pod_clique_set(name, models=2, router=2)
    api.request("POST", SETS, manifest)
    wait(is_done, 0.2)
    time_repair(api, api.request("GET", f"{PODS}?labelSelector={labels.PART_OF}={name}")["items"][0])
    for replicas in (3, 1):
        api.request(
            "PATCH",
            f"{GROVE}/podcliquescalinggroups/{name}-0-model",
            {"spec": {"replicas": replicas}},
            MERGE_PATCH,
        )
        wait(is_done, 0.2)
    template = api.request("GET", f"{SETS}/{name}")["spec"]["template"]
    for clique in template["cliques"]:
        clique["spec"]["podSpec"]["containers"][0]["image"] = f"engine:{name}"
    api.request("PATCH", f"{SETS}/{name}", {"spec": {"template": template}}, MERGE_PATCH)
    wait(is_done, 0.2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--gang-scheduling", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    if not options.minutes > 0:
        parser.error("--minutes must be above 0")
    print("| Minute | Sets so far | Requests so far | Operator | Webhook |\n|---|---|---|---|---|")
    with running_sandbox(8, gang_scheduling=options.gang_scheduling) as sandbox:
        api, began, alive, made = sandbox.api(), time.monotonic(), deque[str](), 0
        for period in range(1, PERIODS + 1):
            while time.monotonic() < began + 60 * options.minutes * period / PERIODS:
                made += 1
                alive.append(f"set-{made}")
                exercise_set(api, alive[-1])
                if len(alive) > ALIVE:
                    api.request("DELETE", f"{SETS}/{alive.popleft()}")
            memory = " | ".join(f"{resident_mib(sandbox, process):.1f} MiB" for process in PROCESSES)
            minute = (time.monotonic() - began) / 60
            print(f"| {minute:.0f} | {made} | {verbs(sandbox).total()} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
