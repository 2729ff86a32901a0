"""Leases last minutes here, and tests move the election's clock past them."""

import asyncio
import re
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest
from prometheus_client import REGISTRY
from structlog.testing import capture_logs

from grove_operator.runtime.leader_election import LeaderElector

DURATION, DEADLINE = 300, 200


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(ahead=0, monotonic=lambda: time.monotonic() + clock.ahead)
    monkeypatch.setattr("grove_operator.runtime.leader_election.time", clock)
    return clock


class Candidate:
    def __init__(self, client, namespace, spawn):
        self.elector = LeaderElector(
            client,
            namespace=namespace,
            name="lock",
            lease_duration=DURATION,
            renew_deadline=DEADLINE,
            retry_period=0.02,
        )
        self.history = []
        self.task = spawn(self.elector.run(self.lead))

    async def lead(self):
        self.history.append("began")
        try:
            await asyncio.Event().wait()
        finally:
            self.history.append("ended")

    async def stop(self):
        self.task.cancel()
        await asyncio.wait([self.task])


@pytest.fixture
def start_candidate(client, namespace, clock, monkeypatch, spawn):
    # A release is timed by the loop's real clock, and a busy API server may need more than its 2 s.
    monkeypatch.setattr("grove_operator.runtime.leader_election._RELEASE_SECONDS", 20)
    return lambda: Candidate(client, namespace, spawn)


@pytest.fixture
def lease(control_plane, namespace):
    """The stored Lease, past the proxy."""
    path = f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases"
    return SimpleNamespace(
        spec=lambda: control_plane.request("GET", f"{path}/lock")["spec"],
        create=lambda **spec: control_plane.request(
            "POST", path, {"metadata": {"name": "lock"}, "spec": spec}
        ),
        patch=lambda **spec: control_plane.request("PATCH", f"{path}/lock", {"spec": spec}),
        delete=lambda: control_plane.request("DELETE", f"{path}/lock"),
    )


@pytest.fixture
def looked_again(proxy, until):
    """Waits until a waiting candidate has acted on the Lease as it is now."""

    async def looked_again():
        before = proxy.count("GET")
        await until(lambda: proxy.count("GET") >= before + 2)

    return looked_again


async def test_the_leader_writes_client_gos_record_and_renews_it_without_reading(
    start_candidate, lease, proxy, until
):
    leader = start_candidate()
    await until(lambda: proxy.count("PUT") >= 3)
    spec = lease.spec()
    assert re.fullmatch(r".+_[0-9a-f-]{36}", spec["holderIdentity"])
    assert spec["holderIdentity"] == leader.elector.identity
    assert (spec["leaseDurationSeconds"], spec["leaseTransitions"]) == (DURATION, 0)
    assert spec["renewTime"] > spec["acquireTime"]
    assert (leader.history, proxy.count("GET")) == (["began"], 1)
    assert REGISTRY.get_sample_value("leader_election_master_status", {"name": "lock"}) == 1


async def test_one_of_two_leads_and_hands_over_at_once_when_stopped(
    start_candidate, lease, until, looked_again
):
    candidates = [start_candidate(), start_candidate()]
    await looked_again()
    await until(lambda: any(candidate.history for candidate in candidates))
    await looked_again()
    follower, leader = sorted(candidates, key=lambda candidate: candidate.history)
    assert (follower.history, follower.elector.is_leader()) == ([], False)
    await leader.stop()
    assert (leader.history, leader.elector.is_leader()) == (["began", "ended"], False)
    await until(lambda: follower.history)
    assert lease.spec()["leaseTransitions"] == 1


async def test_a_stopped_follower_leaves_the_lease_alone(start_candidate, lease, looked_again):
    before = lease.create(holderIdentity="other", leaseDurationSeconds=60)["spec"]
    follower = start_candidate()
    await looked_again()
    await follower.stop()
    assert lease.spec() == before


@pytest.mark.parametrize("year", [2001, 2999])
async def test_expiry_is_judged_by_our_own_clock(start_candidate, lease, clock, until, looked_again, year):
    lease.create(holderIdentity="other", leaseDurationSeconds=60, renewTime=f"{year}-01-01T00:00:00.000000Z")
    candidate = start_candidate()
    await looked_again()
    clock.ahead += 40
    lease.patch(renewTime=f"{year}-01-01T00:00:01.000000Z")
    await looked_again()
    clock.ahead += 40
    await looked_again()
    assert candidate.history == []
    clock.ahead += 21
    assert await until(lambda: candidate.history) == ["began"]


async def test_a_leader_that_was_frozen_knows_it_before_anything_else_runs(start_candidate, clock, until):
    leader = start_candidate()
    await until(lambda: leader.history)
    clock.ahead += DEADLINE
    assert not leader.elector.is_leader()
    await until(lambda: leader.history == ["began", "ended", "began"])


async def test_a_leader_that_loses_the_lease_stops_its_work_and_tries_again(start_candidate, lease, until):
    leader = start_candidate()
    await until(lambda: leader.history)
    lease.patch(holderIdentity="other")
    await until(lambda: leader.history == ["began", "ended"])
    assert not leader.elector.is_leader()
    lease.patch(holderIdentity="")
    await until(lambda: leader.history == ["began", "ended", "began"])


async def test_failing_renewals_lose_the_lease_only_at_the_deadline(start_candidate, proxy, clock, until):
    leader = start_candidate()
    await until(lambda: leader.history)
    with capture_logs() as logs:
        proxy.refuse("PUT", 503, times=10_000)
        failed = proxy.count("PUT") + 4
        await until(lambda: proxy.count("PUT") >= failed)
    assert (leader.history, len(logs)) == (["began"], 1)
    clock.ahead += DEADLINE
    await until(lambda: leader.history == ["began", "ended"])
    proxy.mend()
    await until(leader.elector.is_leader)


@pytest.mark.parametrize("fault", ["lost reply", "deleted"])
async def test_the_leader_outlasts_a_passing_fault(start_candidate, lease, proxy, until, fault):
    leader = start_candidate()
    await until(lambda: leader.history)
    if fault == "deleted":
        lease.delete()
    else:
        proxy.lose_reply("PUT")
    later = proxy.count("PUT") + 5
    await until(lambda: proxy.count("PUT") >= later)
    assert (leader.history, lease.spec()["holderIdentity"]) == (["began"], leader.elector.identity)


async def test_deleting_the_lease_does_not_cut_its_holders_time_short(
    start_candidate, lease, clock, until, looked_again
):
    lease.create(holderIdentity="other", leaseDurationSeconds=60)
    candidate = start_candidate()
    await looked_again()
    lease.delete()
    await looked_again()
    assert candidate.history == []
    clock.ahead += 60
    await until(lambda: candidate.history)


async def test_work_that_fails_ends_the_election_and_frees_the_lease(start_candidate, lease, monkeypatch):
    async def lead(self):
        raise ValueError("a bug")

    monkeypatch.setattr(Candidate, "lead", lead)
    with pytest.raises(ValueError, match="a bug"):
        await start_candidate().task
    assert lease.spec()["holderIdentity"] == ""


async def test_work_that_outlasts_the_lease_ends_the_process(start_candidate, clock, until, monkeypatch):
    async def ignore_cancellation(candidate):
        candidate.history.append("began")
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await released.wait()

    released = asyncio.Event()
    monkeypatch.setattr(Candidate, "lead", ignore_cancellation)
    monkeypatch.setattr("grove_operator.runtime.leader_election._STOP_SECONDS", 0.05)
    candidate = start_candidate()
    await until(lambda: candidate.history)
    clock.ahead += DEADLINE
    with pytest.raises(RuntimeError, match="has not stopped"):
        await candidate.task
    released.set()
    assert candidate.history == ["began"]
