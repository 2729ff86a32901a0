"""A pod that has been replaced, and still exists, is in nobody's way."""

import pytest

from grove_api import kinds, labels
from grove_operator.runtime.errors import ApiError
from simulation import kubelets
from simulation.invariants import check_converged, check_silent
from simulation.small_sets import errors, running, serving, shapes
from simulation.users import edit_spec
from simulation.world import active, finished, label, name, terminating, uid


def endpoints(sim):
    """Returns the host names of the pods that the headless Service selects."""
    selector = sim.world.all(kinds.SERVICE)[0]["spec"]["selector"].items()
    selected = (pod for pod in sim.world.all(kinds.POD) if selector <= pod["metadata"]["labels"].items())
    return sorted(pod["spec"]["hostname"] for pod in selected)


def label_patches(sim):
    """Returns a list that gains each pod whose labels change."""
    patched = []

    def observe(resource, old, new):
        if resource is kinds.POD and old and new and old["metadata"]["labels"] != new["metadata"]["labels"]:
            patched.append(name(new))

    sim.world.observers.append(observe)
    return patched


def failed_pods(sim):
    return [pod for pod in sim.world.live(kinds.POD) if finished(pod)]


def fail(sim, pod):
    sim.world.patch(kinds.POD, name(pod), {"status": {"phase": "Failed"}})


async def never_restarting(shape):
    sim = await running(shape)
    edit_spec(
        sim, lambda spec: spec["template"]["cliques"][0]["spec"]["podSpec"].update(restartPolicy="Never")
    )
    await sim.settle()
    return sim


@shapes
@pytest.mark.parametrize("deleted", [kinds.POD, kinds.CLIQUE, kinds.SERVICE], ids=lambda kind: kind.kind)
async def test_a_pod_on_a_dead_node_leaves_the_service_and_is_not_force_deleted(shape, deleted):
    sim = await running(shape)
    before, victim = endpoints(sim), serving(sim)[0]
    kubelets.fail_node(sim.world, victim["spec"]["nodeName"])
    if deleted is kinds.SERVICE:  # The whole set replica goes, and comes back.
        edit_spec(sim, lambda spec: spec.update(replicas=0))
        await sim.settle(horizon=5)
        edit_spec(sim, lambda spec: spec.update(replicas=1))
    else:
        sim.world.delete(deleted, name(victim) if deleted is kinds.POD else label(victim, labels.CLIQUE))
    await sim.settle(horizon=35)
    assert (endpoints(sim), len(serving(sim))) == (before, 3)
    stuck = sim.world.get(kinds.POD, name(victim))
    assert (terminating(stuck), label(stuck, labels.MANAGED_BY)) == (True, labels.OPERATOR)
    await sim.settle()
    await check_silent(sim)


@shapes
async def test_a_draining_pod_leaves_the_service_as_soon_as_its_replacement_runs(shape):
    sim = await running(shape)
    before, victim = endpoints(sim), serving(sim)[0]
    sim.world.exit_seconds = 20
    sim.world.delete(kinds.POD, name(victim))
    await sim.settle(horizon=1)
    assert (endpoints(sim), len(sim.world.all(kinds.POD))) == (before, 4)


async def test_a_draining_pod_keeps_its_name_while_its_replacement_is_gated():
    sim = await running("group")
    patched, sim.world.exit_seconds = label_patches(sim), 20
    sim.world.delete(kinds.CLIQUE, label(serving(sim)[0], labels.CLIQUE))
    await sim.settle()
    check_converged(sim.world)
    assert patched == []


@shapes
async def test_a_pod_that_exits_before_its_replacement_starts_costs_no_write(shape):
    sim = await running(shape)
    patched, sim.world.exit_seconds, sim.unschedulable = label_patches(sim), 2, {"w"}
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle()
    assert (patched, len(sim.world.all(kinds.POD))) == ([], 3)


@shapes
async def test_a_failed_pod_that_never_restarts_stays_for_a_minute_beside_its_replacement(shape):
    sim = await never_restarting(shape)
    before, victim, start = endpoints(sim), serving(sim)[0], sim.world.now
    fail(sim, victim)
    await sim.settle(horizon=2)
    assert (endpoints(sim), len(serving(sim))) == (before, 3)
    sim.world.now = start + 40
    await sim.restart()
    await sim.settle(horizon=19)
    assert list(map(uid, failed_pods(sim))) == [uid(victim)]
    clique = sim.world.get(kinds.CLIQUE, label(victim, labels.CLIQUE))
    assert clique["status"]["replicas"] == clique["status"]["readyReplicas"] == clique["spec"]["replicas"]
    await sim.settle(horizon=start + 65 - sim.world.now)
    check_converged(sim.world)


async def test_a_failed_pod_with_another_restart_policy_goes_at_once():
    sim = await running("standalone")
    fail(sim, serving(sim)[0])
    await sim.settle(horizon=2)
    assert (failed_pods(sim), len(serving(sim))) == ([], 3)


async def test_pods_that_keep_failing_back_off_and_do_not_pile_up():
    sim = await never_restarting("standalone")
    counts, created = [], set()

    def observe(resource, _old, new):
        counts.append(len(failed_pods(sim)))
        if resource is kinds.POD and new and active(new):
            created.add(uid(new))

    sim.world.rejects = lambda pod: True
    sim.world.observers.append(observe)
    fail(sim, serving(sim)[0])
    await sim.settle(horizon=600)
    assert 1 < max(counts) <= 6
    assert len(created) <= 9


async def test_a_failed_pod_makes_way_for_its_replacement_under_a_quota_that_counts_it():
    sim = await never_restarting("standalone")

    def count_pods(world, _pod, **_):
        if len(world.all(kinds.POD)) >= 3:
            raise ApiError(403, "Forbidden", "exceeded quota: team, requested: count/pods=1")

    sim.world.admission_plugins.append(count_pods)
    fail(sim, serving(sim)[0])
    await sim.settle(horizon=5)
    assert (len(serving(sim)), errors(sim)) == (3, [])


async def test_a_suspended_set_keeps_no_failed_pod():
    sim = await never_restarting("standalone")
    fail(sim, serving(sim)[0])
    await sim.settle(horizon=2)
    assert failed_pods(sim)
    edit_spec(sim, lambda spec: spec.update(suspend=True))
    await sim.settle(horizon=2)
    assert sim.world.all(kinds.POD) == []
