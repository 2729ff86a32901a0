"""The simulated kubelets run the real waiter, with the pod's own token."""

import asyncio

import pytest

from grove_operator.plan.children.waiter import with_waiter
from grovectl.sandbox.waiters import Waiters
from harness.waiting import eventually
from harness.workloads import Workloads, condition, is_ready, name_of


@pytest.fixture
def here(control_plane, scratch):
    """A namespace with a token that may not read pods until `allow` is called."""
    here = Workloads(control_plane, scratch)
    metadata = {"name": "app-ic-sat", "annotations": {"kubernetes.io/service-account.name": "default"}}
    here.create("secret", {"metadata": metadata, "type": "kubernetes.io/service-account-token"})
    eventually(lambda: "data" in here.get("secret", "app-ic-sat"))
    return here


def allow(here):
    rule = {"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch"]}
    here.create("role", {"metadata": {"name": "app"}, "rules": [rule]})
    subject = {"kind": "ServiceAccount", "name": "default", "namespace": here.namespace}
    binding = {"roleRef": {"kind": "Role", "name": "app"}, "subjects": [subject]}
    here.create("rolebinding", {"metadata": {"name": "app"}, **binding})


def pod(name, after=None, gang="app-0"):
    spec = {"containers": [{"name": "main", "image": "engine"}]}
    labels = {"grove.io/podgang": gang, "grove.io/podclique": name}
    return {
        "metadata": {"name": name, "labels": labels},
        "spec": with_waiter(spec, {after: 1}, "app-ic-sat", "grove-initc") if after else spec,
    }


def logged(here, words):
    eventually(lambda: f"{here.namespace}/app-0: {words}" in here.cluster.log("kubelets"))


def test_a_pod_waits_for_its_own_gang_across_a_restart_of_the_kubelets(here):
    allow(here)
    here.create("pod", pod("worker", after="leader"))
    logged(here, "waiting for leader (0 of 1 ready)")
    waiting = here.get("pod", "worker")
    assert waiting["status"]["phase"] == "Pending"
    assert condition(waiting, "Initialized")["status"] == "False"
    assert [list(c["state"]) for c in waiting["status"]["initContainerStatuses"]] == [["running"]]

    here.cluster.stop("kubelets")
    here.cluster.start("kubelets")
    here.create("pod", pod("stranger", after="leader", gang="app-1"))
    here.create("pod", pod("leader"))
    eventually(lambda: is_ready(here.get("pod", "worker")))
    assert "reason" not in condition(here.get("pod", "worker"), "Initialized")
    assert here.status("pod", "stranger")["phase"] == "Pending"
    here.delete("pod", "stranger")
    here.gone("pod", "stranger")


def test_a_token_without_rights_holds_the_pod_back(here):
    here.create("pod", pod("leader"))
    here.create("pod", pod("worker", after="leader"))
    logged(here, "cannot read pods; retrying: the API server answered 403")
    assert here.status("pod", "worker")["phase"] == "Pending"
    allow(here)
    eventually(lambda: is_ready(here.get("pod", "worker")))


def test_a_waiter_without_a_gang_crashes(here):
    here.create("pod", pod("worker", after="leader", gang=""))
    (waiter,) = eventually(lambda: here.status("pod", "worker").get("initContainerStatuses", []))
    assert "podgangname is missing or empty" in waiter["lastState"]["terminated"]["message"]


def test_waiters_take_turns_on_too_few_threads_and_end_with_their_pods(here):
    allow(here)
    here.create("pod", pod("first"))
    sandbox = here.cluster.sandbox

    async def first_released():
        released = asyncio.Queue()
        waiters = Waiters(
            sandbox.api(), sandbox.credentials.authority, released.put_nowait, threads=1, turn_seconds=0.05
        )
        for waiting in (pod("third", after="second"), pod("second", after="first")):
            waiting["metadata"] |= {"uid": name_of(waiting), "namespace": here.namespace}
            waiters.add(waiting)
        try:
            return await asyncio.wait_for(released.get(), 30)
        finally:
            waiters.remove("third")
            left = asyncio.all_tasks() - {asyncio.current_task()}
            assert not left or not (await asyncio.wait(left, timeout=10))[1]

    assert name_of(asyncio.run(first_released())) == "second"
