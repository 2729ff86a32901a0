"""The operator may die between any two writes."""

from random import Random

import pytest

from harness.waiting import eventually
from harness.workloads import clique, group, name_of, one_active_pod_per_index

pytestmark = pytest.mark.slow

KILLS = 3


@pytest.mark.parametrize("seed", [1, 2])
def test_killing_the_operator_during_scale_ups_never_gives_an_index_two_pods(user, cluster, seed):
    random = Random(seed)
    user.run(clique("a", 2, minAvailable=1), clique("w", 2), group("g", "w"))
    with user.watching(one_active_pod_per_index) as watch:
        for step in range(1, KILLS + 1):
            # Each step asks for 16 more pods, and the operator dies some way into what they cause.
            moment = len(watch.added()) + random.randint(1, 10)
            user.scale("pclq", "app-0-a", 2 + 8 * step)
            user.scale("pcsg", "app-0-g", 1 + 2 * step)
            user.scale("pcs", "app", 1 + step)
            cluster.start("operator")
            watch.until(lambda moment=moment: len(watch.added()) >= moment)
            cluster.stop("operator")
        cluster.start("operator")
        user.ready(
            *(f"app-0-a-{n}" for n in range(2 + 8 * KILLS)),
            *(f"app-0-g-{j}-w-{n}" for j in range(1 + 2 * KILLS) for n in range(2)),
            *(
                f"app-{i}-{name}-{n}"
                for i in range(1, 1 + KILLS)
                for name in ("a", "g-0-w")
                for n in range(2)
            ),
        )
    assert len(watch.added()) == 16 * KILLS

    def listed():
        return sorted(
            pod for gang in user.names("pg") for pods in user.pod_groups(gang).values() for pod in pods
        )

    eventually(lambda: listed() == sorted(map(name_of, user.pods().values())))
    assert "lastErrors" not in user.settled()["status"]
