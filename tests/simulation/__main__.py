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

_LONGEST_RUN = 60
"""A run takes a few seconds at most. One that takes this long does not come to rest."""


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
            failures += _run(scenario, seeds, is_verbose=options.trace)
    return 1 if failures else 0


def _run(scenario, seeds, *, is_verbose):
    """Returns how many of the seeds fail, and reports the progress on the way."""
    began, failed = time.process_time(), 0
    for done, seed in enumerate(seeds, start=1):
        failed += not _passes(scenario, seed, is_verbose=is_verbose)
        if done % 25 == 0 or done == len(seeds):
            seconds = time.process_time() - began
            print(f"{scenario}: {failed} of {done} seeds failed, in {seconds:.0f} s of CPU", file=sys.stderr)
    return failed


def _passes(scenario, seed, *, is_verbose):
    try:
        asyncio.run(asyncio.wait_for(SCENARIOS[scenario](seed), _LONGEST_RUN))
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
