"""Runs a scenario with fresh random seeds and prints those that fail, or shows all that one seed does."""

import argparse
import asyncio
import secrets
import sys
import time
import traceback

from simulation import trace
from simulation.run import raise_planning_errors, silence_logs
from simulation.scenarios import SCENARIOS


def main():
    parser = argparse.ArgumentParser(prog="make simulate", description=__doc__)
    parser.add_argument("--scenario", choices=[*SCENARIOS, "all"], default="rough")
    parser.add_argument("--count", type=int, default=50, help="how many fresh seeds to run (default: 50)")
    parser.add_argument("--seed", type=int, nargs="+", help="run these seeds instead")
    parser.add_argument(
        "--trace", action="store_true", help="print every change, and each failure's traceback"
    )
    options = parser.parse_args()
    trace.output = print if options.trace else None
    silence_logs()
    failures = 0
    with raise_planning_errors():
        for scenario in SCENARIOS if options.scenario == "all" else [options.scenario]:
            seeds = options.seed or [secrets.randbelow(2**32) for _ in range(options.count)]
            began = time.process_time()
            failed = sum(not _passes(scenario, seed, is_verbose=options.trace) for seed in seeds)
            seconds = time.process_time() - began
            print(
                f"{scenario}: {failed} of {len(seeds)} seeds failed, in {seconds:.0f} s of CPU",
                file=sys.stderr,
            )
            failures += failed
    return 1 if failures else 0


def _passes(scenario, seed, *, is_verbose):
    try:
        asyncio.run(SCENARIOS[scenario](seed))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        why = f"{type(error).__name__} in {frame.name}: {str(error)[:300] or frame.line}"
        print(f"--scenario {scenario} --seed {seed}  # {why}", flush=True)
        if is_verbose:
            traceback.print_exc()
        return False
    return True


if __name__ == "__main__":
    sys.exit(main())
