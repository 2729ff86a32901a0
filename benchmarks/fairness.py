"""How soon a small set gets a lost pod back while a large one is being created: `make bench-fairness`.

The small set's pod is deleted every 3 s. On saturated cores the API server's watches lag, and that lag counts twice:
for the operator, and for this benchmark.
"""

import argparse
import statistics

from measuring import GROVE, PODS, is_available, nodes_for, running_sandbox, time_repair, wait
from workloads import SHAPES, pod_clique_set, sets_of

from grove_api import labels
from grovectl.sandbox.api import Server

PAUSE_SECONDS = 3


def count_pods(api: Server) -> int:
    page = api.request("GET", f"{PODS}?limit=1")
    return len(page["items"]) + int(page["metadata"].get("remainingItemCount", 0))


def measure(shape: str, pods: int, *, gang_scheduling: bool) -> str:
    with running_sandbox(nodes_for(pods), gang_scheduling=gang_scheduling) as sandbox:
        api, repairs = sandbox.api(), list[float]()
        api.request("POST", f"{GROVE}/podcliquesets", pod_clique_set("small", engine=2))
        wait(lambda: is_available(api), 0.2)
        for manifest in sets_of(shape, pods):
            api.request("POST", f"{GROVE}/podcliquesets", manifest)

        def lose_a_pod_unless_done() -> bool:
            small = api.request("GET", f"{PODS}?resourceVersion=0&labelSelector={labels.PART_OF}=small")
            repairs.append(time_repair(api, small["items"][0]))
            return count_pods(api) >= pods + 2

        wait(lose_a_pod_unless_done, PAUSE_SECONDS)
    return f"| {shape} | {len(repairs)} | {statistics.median(repairs):.2f} s | {max(repairs):.2f} s |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--shape", action="append", choices=SHAPES, help="of the large set. Default: wide, flat"
    )
    parser.add_argument("--pods", type=int, default=5000, help="of the large set; a multiple of 20")
    parser.add_argument("--gang-scheduling", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    if options.pods < 1 or options.pods % 20:
        parser.error("--pods must be a positive multiple of 20")
    print("| Being created | Pods lost | Back after, median | Longest |\n|---|---|---|---|")
    for shape in options.shape or ("wide", "flat"):
        print(measure(shape, options.pods, gang_scheduling=options.gang_scheduling), flush=True)


if __name__ == "__main__":
    main()
