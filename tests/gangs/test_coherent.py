"""A Coherent update needs no spare GPU, and an anchor takes all of its room or none."""

import pytest

from harness.coherent import (
    ANCHOR,
    NEW,
    anchors,
    check_budget,
    check_proportion,
    coherent_set,
    gang_of,
    hostnames,
    model,
    tally,
    updated,
)
from harness.gangs import GPU, released
from harness.waiting import eventually
from harness.workloads import image_of

pytestmark = pytest.mark.slow

ONE_GPU = {"limits": {GPU: "1"}}


def test_on_a_full_cluster_each_anchor_is_released_whole_or_not_at_all(user, site):
    def no_new_pod_is_released(pods):
        assert not tally(released(pods), NEW)

    [node] = site.nodes(16)
    user.create("pcs", coherent_set(*model(resources=ONE_GPU)))
    user.ready(*hostnames())
    user.settled()
    with user.recording() as moments:
        # The first step frees three GPUs, of which one has failed.
        site.resize(node, 15)
        with user.watching(no_new_pod_is_released):
            user.edit(*model(NEW, resources=ONE_GPU))
            [first] = eventually(lambda: anchors(user))
            eventually(lambda: "2 free" in user.waits(first, saying="needs 3 nvidia.com/gpu"))
        site.resize(node, 16)
        with user.watching(site.never_overbooked):
            updated(user)
    check_budget(moments)
    check_proportion(moments)
    opened = anchors(user)
    assert len(opened) == 4
    for gang in opened:
        # Gates are lifted one by one, so the first one is the decision.
        moment = next(m for m in moments if gang in map(gang_of, released(m.pods())))
        assert tally(pod for pod in moment.pods() if gang_of(pod) == gang) == ANCHOR
        others = [pod for pod in released(moment.pods()) if gang_of(pod) != gang]
        assert len(others) == 1 + 16 - 3
        pods = [pod for pod in moments[-1].serving() if gang_of(pod) == gang]
        eventually(lambda gang=gang: user.status("pg", gang)["placement"]["phase"] == "Bound")
        assert set(map(image_of, pods)) == {NEW}
    assert not user.events("PlacementRetried")
