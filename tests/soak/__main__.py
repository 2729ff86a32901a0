"""Run seeded days on a full, shared cluster, and have each one judged: `make soak`."""

import argparse
import os
import secrets
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, as_completed
from itertools import product
from pathlib import Path

from harness.cluster import FRUGAL_GO
from soak import sources
from soak.judge import judge
from soak.judge.history import History
from soak.run import EVENTS, run

_LEAST_WORKING = 0.5
_LEAST_FILL = 0.85
"""Room that is kept for a successor or a waiting gang is free, so a cluster with a queue is seldom wholly full."""


def _arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--first", type=int, default=secrets.randbelow(10**6), help="the first seed; by default a fresh one"
    )
    parser.add_argument("--seeds", type=int, default=1, help="how many")
    parser.add_argument("--minutes", type=float, default=5, help="for how long each seed draws events")
    parser.add_argument(
        "--jobs", type=int, default=1, help="how many seeds run at once, each on its own control plane"
    )
    parser.add_argument(
        "--event", action="append", choices=EVENTS, metavar="NAME", help=f"only these: {', '.join(EVENTS)}"
    )
    parser.add_argument(
        "--folder", type=Path, help="keep every seed's history and logs here, and not only a failed one's"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--commit", help="run the operator of this commit")
    source.add_argument(
        "--plant",
        nargs="*",
        choices=sources.PLANTED,
        help="plant each of these faults, or of all, in turn. The judge must catch it",
    )
    source.add_argument(
        "--judge", type=Path, metavar="FOLDER", help="only judge the history that a seed left there"
    )
    return parser.parse_args()


def _report(folder, errors):
    """Returns the lines that say how the day went, and the rules that it broke."""
    history = History.load(folder / "history.jsonl")
    verdict = judge(history)
    if verdict.mean_fill() < _LEAST_FILL:
        errors = [*errors, "the cluster was not full enough for the day to count"]
    working = (history.working_time(history.calmed) - history.working_time(history.began)) / (
        history.calmed - history.began
    )
    if working < _LEAST_WORKING:
        errors = [*errors, "outages took too much of the day for it to count: run fewer --jobs"]
    if (
        sum(each["name"] == "traffic" for each in history.notes["event"]) > 2
        and not history.notes["autoscaled"]
    ):
        errors = [*errors, "no autoscaler has followed the traffic"]
    accepted = ", ".join(f"{count} {what}" for what, count in sorted(verdict.accepted.items()))
    summary = f"{len(history.notes['event'])} events, {verdict.mean_fill():.0%} full, {1 - working:.0%} in outages, "
    summary += f"{len(history.notes['autoscaled'])} rescales, "
    summary += f"ended {history.ended - history.calmed:.0f} s after them; accepted: {accepted}"
    return [summary, *map(str, verdict.faults), *errors], {each.rule for each in verdict.faults} | set(errors)


def _run_seed(seed, fault, options):
    title = f"{seed}-{fault}" if fault else str(seed)
    folder = (
        options.folder / title if options.folder else Path(tempfile.mkdtemp(prefix=f"grove-soak-{title}-"))
    )
    folder.mkdir(parents=True, exist_ok=True)
    planted = sources.PLANTED.get(fault)
    names = options.event or (planted.events if planted else [*EVENTS])
    with sources.operator_source(options.commit, planted) as variables:
        lines, broken = _report(folder, run(seed, 60 * options.minutes, names, folder, variables))
    has_passed = planted.rule in broken if planted else not broken
    if has_passed and not options.folder:
        shutil.rmtree(folder)
    outcome = ("caught" if planted else "passed") if has_passed else f"FAILED, see {folder}"
    return has_passed, f"seed {title} {outcome}: " + "\n  ".join(lines)


def main():
    options = _arguments()
    if options.judge:
        lines, broken = _report(options.judge, [])
        print("\n  ".join(lines))
        sys.exit(bool(broken))
    os.environ.update(FRUGAL_GO | os.environ)
    faults = [None] if options.plant is None else options.plant or sources.PLANTED
    runs, passed = list(product(range(options.first, options.first + options.seeds), faults)), 0
    with ProcessPoolExecutor(options.jobs) as pool:
        for done in as_completed([pool.submit(_run_seed, *each, options) for each in runs]):
            has_passed, text = (
                (False, f"a seed could not run: {done.exception()!r}") if done.exception() else done.result()
            )
            passed += has_passed
            print(text, flush=True)
    print(f"{passed} of {len(runs)} seeds passed")
    sys.exit(passed < len(runs))


if __name__ == "__main__":
    main()
