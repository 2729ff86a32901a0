"""Who gets room first."""

from contextlib import contextmanager

import pytest

from harness.gangs import holds_nothing, workers


@contextmanager
def slow_to_end(user, prefix):
    """Once deleted, these pods keep running until the block ends."""
    pods = user.members(prefix)
    for pod in pods:
        user.set_exit_delay(pod, "1h")
    try:
        yield
    finally:
        for pod in pods:
            user.set_exit_delay(pod, "0s")


def test_priority_goes_first_and_then_age(user, site, cluster):
    urgent = {"metadata": {"name": user.namespace}, "value": 1000, "preemptionPolicy": "Never"}
    cluster.request("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", urgent)
    nodes = site.nodes(0, 0, 0)
    # Neither the names nor the ages are in the order of service.
    for name, priority in (("old", None), ("new", None), ("urgent", user.namespace)):
        user.submit(name, workers(2, pod={"priorityClassName": priority}), priorityClassName=priority)
        user.waits(f"{name}-0")
        user.age()

    line = ["urgent", "old", "new"]
    for node in nodes:
        first = line.pop(0)
        with user.watching(holds_nothing(*line), site.never_overbooked):
            site.resize(node, 2)
            user.runs(first, 2)


@pytest.mark.usefixtures("overtaken")
def test_a_stream_of_small_gangs_does_not_starve_a_large_one(user, site):
    with user.watching(holds_nothing("third", "fourth"), site.never_overbooked):
        user.submit("third", workers(2))
        user.waits("third-0", "WaitingInLine", saying="large-0")
        with slow_to_end(user, "second"):
            user.delete("pcs", "second")
            user.gone("pg", "second-0")
            user.submit("fourth", workers(2))
            user.waits("large-0", "RoomReserved")
            user.waits("fourth-0")
        user.runs("large", 4)
        user.waits("third-0")


def test_a_gang_that_can_never_fit_blocks_nobody(user, site):
    site.nodes(2, 2)
    with user.watching(holds_nothing("giant")):
        user.submit("giant", workers(5))
        user.waits("giant-0")
        user.age()
        for name in ("first", "second"):
            user.submit(name, workers(2))
            user.runs(name, 2)
