"""The choice of victims, against a brute force."""

from hypothesis import given, settings
from hypothesis import strategies as st

from grove_operator.scheduling.fit import find, fits_at
from grove_operator.scheduling.preemption import preempt
from grove_operator.scheduling.requests import Request
from harness.fitting import RACK, anti_affinity, cluster_of, pods

NAMES = ["b1/r1/a", "b1/r1/b", "b1/r2/c", "b1/r2/d"]


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.randoms(use_true_random=True))
def test_the_request_fits_without_its_victims_and_needs_each_of_them(chance):
    cluster = cluster_of(gpus=dict.fromkeys(NAMES, 4))
    running = [(name, index) for name in NAMES for index in range(chance.randint(1, 4))]
    for key in running:
        cluster.add_pod(key, key[0], pods(1, 1, app=chance.choice("xyyy"))[0])
    # Victims may share pods, as a pod beyond a minimum does with its gang.
    candidates = list({tuple(chance.sample(running, chance.randint(1, 3))): None for _ in range(10)})
    affinity = anti_affinity("x", topologyKey="rack") if chance.random() < 0.3 else None
    wanted = pods(chance.randint(1, 3), chance.randint(2, 4), affinity=affinity)
    request = Request(wanted, required=chance.choice([(), RACK]))

    def fits_without(victims, at=None):
        with cluster.trial():
            for key in (key for victim in victims for key in victim):
                cluster.remove_pod(key)
            return fits_at(cluster, at) if at else find(cluster, request) is not None

    if fits_without([]):
        return
    before = [dict(cluster.used(name)) for name in NAMES]
    found = preempt(cluster, lambda: find(cluster, request), candidates, list)
    assert [cluster.used(name) for name in NAMES] == before
    assert (found is not None) == fits_without(candidates)
    if found:
        assert fits_without(found.victims, at=found.placement.pods)
        assert not any(fits_without(set(found.victims) - {victim}) for victim in found.victims)
        dearest = candidates.index(found.victims[-1])
        assert not fits_without(candidates[:dearest])
