"""Both Python clients follow and steer an update."""

import asyncio
import inspect
from contextlib import closing

import pytest

from grove_api import AsyncGroveClient, GroveClient, InvalidError, RolloutStalledError, WaitTimeoutError
from harness.workloads import clique, image_of


@pytest.fixture(params=[GroveClient, AsyncGroveClient])
def call(request, user):
    """Calls a method of the client's `pod_clique_sets` for the set `app`."""
    with closing(asyncio.new_event_loop()) as loop:

        def finish(result):
            return loop.run_until_complete(result) if inspect.isawaitable(result) else result

        client = request.param(user.cluster.kubeconfig)
        sets = client.pod_clique_sets
        yield lambda method, **options: finish(
            getattr(sets, method)("app", namespace=user.namespace, **options)
        )
        finish(client.close())


def test_a_canary_is_paused_resumed_promoted_undone_and_restarted(user, call):
    def version(image):
        return clique("w", 2, minAvailable=1, container={"image": image}, rolling={"partition": "50%"})

    def rolled_out():
        call("wait_rollout", timeout=30)
        return sorted(map(image_of, user.pods().values()))

    user.run(version("v1"))
    assert call("promote").spec.template.cliques[0].rolling_update.partition == "50%"
    assert call("pause").spec.update_strategy.paused
    user.edit(version("v2"))
    user.condition("pcs", "app", "UpdateInProgress", "True", "paused")
    with pytest.raises(WaitTimeoutError, match=r"not rolled out after 0s: .*paused"):
        call("wait_rollout", timeout=0)
    call("resume")
    assert rolled_out() == ["v1", "v2"]
    call("promote")
    assert rolled_out() == ["v2", "v2"]
    call("undo")
    assert rolled_out() == ["v1", "v1"]
    before = user.pod_uids()
    call("restart", cliques=["w"])
    rolled_out()
    assert not before.items() & user.pod_uids().items()
    with pytest.raises(InvalidError, match="has no group g"):
        call("restart", group="g")


def test_a_stall_ends_the_wait(user, call):
    user.run(clique("w", rolling={"progressDeadline": "1s"}))
    user.edit(clique("w", container={"image": "never-ready"}, rolling={"progressDeadline": "1s"}))
    with pytest.raises(RolloutStalledError, match="No progress since"):
        call("wait_rollout", timeout=30)
