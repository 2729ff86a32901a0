"""The readiness gate `grove.io/replica-ready`, with the sandbox's kubelets and their real start-order waiters."""

import pytest

from harness.disruptions import ranks
from harness.waiting import eventually
from harness.workloads import clique, condition, group, is_ready, name_of

GATE = "grove.io/replica-ready"
GATED = {"readinessGates": [{"conditionType": GATE}]}


def test_a_leader_is_ready_only_while_the_workers_of_its_own_replica_are(user):
    user.run(clique("ldr", pod=GATED), clique("w"), group("g", "ldr", "w", replicas=2))
    pods = user.ready(*ranks(0, 1))
    assert not condition(pods["app-0-g-0-w-0"], GATE)
    user.crash(pods["app-0-g-0-w-0"], recovers=False)
    user.condition("pod", name_of(pods["app-0-g-0-ldr-0"]), GATE, "False", "app-0-g-0-w")
    eventually(lambda: {host for host, pod in user.pods().items() if is_ready(pod)} == {*ranks(1)})
    user.crash(pods["app-0-g-0-w-0"], recovers=True)
    user.ready(*ranks(0, 1))


@pytest.mark.parametrize("worker", [{}, GATED], ids=["the leader", "both"])
def test_it_does_not_deadlock_with_a_start_order(user, worker):
    members = clique("ldr", pod=GATED), clique("w", pod=worker)
    user.run(
        *members,
        clique("fe", pod=GATED),
        group("g", "ldr", "w", replicas=2),
        cliqueStartupType="CliqueStartupTypeInOrder",
    )
    pods = user.ready("app-0-fe-0", *ranks(0, 1))
    user.delete("pod", name_of(pods["app-0-g-1-w-0"]))
    user.replacement(pods["app-0-g-1-w-0"])
    user.ready("app-0-fe-0", *ranks(0, 1))
