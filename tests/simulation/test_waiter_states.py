"""Whether a waiting pod is replaced depends on what its kubelet reports of the waiter."""

import pytest

from grove_api import kinds
from grove_api.names import WAITER
from simulation.test_first_start import GROUP, crash, delete, pod, running
from simulation.users import set_readiness
from simulation.world import name, ready, uid

EXIT = {"terminated": {"exitCode": 1}}


def report(sim, router, *init_containers, phase="Pending"):
    status = {"phase": phase, "initContainerStatuses": list(init_containers)}
    sim.world.patch(kinds.POD, name(router), {"status": status})


@pytest.mark.parametrize("restarts", [True, False])
async def test_a_waiter_image_that_cannot_wait_for_any_replicas_blocks_no_recovery(restarts):
    sim, created = await running(), []

    def exit_at_unknown_flag(resource, _old, new):
        if resource is kinds.POD and new and "nodeName" in new["spec"] and "status" not in new:
            arguments = [arg for each in new["spec"].get("initContainers", ()) for arg in each["args"]]
            if any(arg.startswith("--any-replicas") for arg in arguments):
                created.append(uid(new))
                assert len(created) < 10
                if restarts:
                    backing_off = {"waiting": {"reason": "CrashLoopBackOff"}}
                    report(sim, new, {"name": WAITER, "state": backing_off, "lastState": EXIT})
                else:
                    report(sim, new, {"name": WAITER, "state": EXIT}, phase="Failed")

    sim.world.observers.append(exit_at_unknown_flag)
    await crash(sim, "g-0-worker", "g-1-worker", "g-2-worker")
    sim.world.delete(kinds.POD, name(pod(sim, "router")))
    await sim.wait(20)
    assert not ready(pod(sim, "router"))

    await delete(sim, "g-2-worker")
    assert ready(pod(sim, "router"))


async def test_a_pod_is_not_replaced_for_its_wait_while_its_own_init_container_runs():
    sim = await running()
    router = pod(sim, "router")
    containers = [{"name": "fetch", "args": []}, *router["spec"]["initContainers"]]
    assert containers[-1]["args"] == [f"--podcliques={GROUP}-0-worker:1"]
    sim.world.patch(kinds.POD, name(router), {"spec": {"initContainers": containers}, "status": None})
    not_started = {"name": WAITER, "state": {"waiting": {"reason": "PodInitializing"}}}
    report(sim, router, {"name": "fetch", "state": {"running": {}}}, not_started)
    set_readiness(sim, [pod(sim, "g-0-worker")], ready=False)
    await sim.settle()
    assert uid(pod(sim, "router")) == uid(router)

    fetched = {"name": "fetch", "state": {"terminated": {"exitCode": 0}}}
    report(sim, router, fetched, {"name": WAITER, "state": {"running": {}}})
    await sim.settle()
    assert ready(pod(sim, "router"))


@pytest.mark.parametrize("state", [{"running": {}}, {"waiting": {"reason": "PodInitializing"}}])
async def test_a_wait_in_vain_ends_although_an_init_container_was_injected_after_the_waiter(state):
    sim = await running()
    router = pod(sim, "router")
    containers = [*router["spec"]["initContainers"], {"name": "istio-init", "args": ["-p", "15001"]}]
    sim.world.patch(kinds.POD, name(router), {"spec": {"initContainers": containers}, "status": None})
    not_started = {"name": "istio-init", "state": {"waiting": {"reason": "PodInitializing"}}}
    report(sim, router, {"name": WAITER, "state": state}, not_started)
    set_readiness(sim, [pod(sim, "g-0-worker")], ready=False)
    await sim.settle()
    assert uid(pod(sim, "router")) != uid(router)
    assert ready(pod(sim, "router"))


async def test_a_pod_whose_waiter_has_ended_is_not_replaced_while_a_later_init_container_runs():
    sim = await running()
    router = pod(sim, "router")
    containers = [*router["spec"]["initContainers"], {"name": "fetch", "args": []}]
    sim.world.patch(kinds.POD, name(router), {"spec": {"initContainers": containers}, "status": None})
    ended = {"name": WAITER, "state": {"terminated": {"exitCode": 0}}}
    report(sim, router, ended, {"name": "fetch", "state": {"running": {}}})
    set_readiness(sim, [pod(sim, "g-0-worker")], ready=False)
    await sim.settle()
    assert uid(pod(sim, "router")) == uid(router)
