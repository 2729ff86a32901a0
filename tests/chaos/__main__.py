"""Strike the operator with seeded faults on a real control plane: `make chaos`."""

import argparse
import sys
import time
from random import Random

from chaos.faults import FAULTS
from chaos.operators import arena
from chaos.trial import Trial
from harness.cluster import running

_FAULTS_PER_SEED = 2


def faults_of(seed):
    """Every run of consecutive seeds that is long enough goes through all faults, in an order of its own."""
    cycle, place = divmod(seed * _FAULTS_PER_SEED, len(FAULTS))
    return Random(cycle).sample(FAULTS, len(FAULTS))[place : place + _FAULTS_PER_SEED]


def main():
    by_name = {fault.__name__: fault for fault in FAULTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=50, help="how many")
    parser.add_argument(
        "--minutes", type=float, default=40, help="no seed begins after this, and the run then fails"
    )
    parser.add_argument("--fault", action="append", choices=by_name, help="only these, with every seed")
    options = parser.parse_args()
    deadline = time.monotonic() + 60 * options.minutes
    with running(grove=True, nodes=4) as cluster, arena(cluster) as (proxy, operators):
        for seed in range(options.first, options.first + options.seeds):
            if time.monotonic() > deadline:
                sys.exit(f"out of time before seed {seed}")
            with cluster.namespace() as namespace:
                trial = Trial(seed, cluster, namespace, proxy, *operators)
                trial.begin()
                for fault in [by_name[name] for name in options.fault or ()] or faults_of(seed):
                    print(f"seed {seed}: {fault.__name__}", end=" ", flush=True)
                    began = time.monotonic()
                    fault(trial)
                    trial.check()
                    print(f"passed in {time.monotonic() - began:.0f} s", flush=True)
                trial.end()
                operators[:] = trial.operator, trial.standby
    print(f"{options.seeds} seeds passed")


main()
