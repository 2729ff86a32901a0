"""A shared claim that is stuck on a dead node is replaced, and no other is."""

import pytest

from grove_api import kinds, labels
from grove_api.defaults import default_pod_clique_set
from grove_operator.model.keys import ReplicaKey
from grove_operator.plan.layout.owner_mapping import locate
from grove_operator.plan.status.blockers import blockers_of_clique
from simulation import kubelets
from simulation.invariants import check_converged, check_silent
from simulation.run import Simulation
from simulation.small_sets import running, serving
from simulation.users import SET_NAME
from simulation.world import label, name, terminating, uid

ON_ONE_NODE = {"nodeSelector": {"nodeSelectorTerms": []}}
USUAL = {
    ("set", "AllReplicas"): "model-all-gpu",
    ("set", "PerReplica"): "model-0-gpu",
    ("group", "AllReplicas"): "model-0-g-all-gpu",
    ("group", "PerReplica"): "model-0-g-0-gpu",
    ("clique", "AllReplicas"): "model-0-g-0-w-all-gpu",
    ("clique", "PerReplica"): "model-0-g-0-w-0-gpu",
}


async def sharing(level, scope, replicas=1, allocation=ON_ONE_NODE):
    """Returns a group whose replicas have one pod each, with the claims allocated and reserved."""
    pod_spec = {"containers": [{"name": "main", "image": "v0"}]}
    clique = {"name": "w", "spec": {"roleName": "w", "replicas": 1, "podSpec": pod_spec}}
    group = {"name": "g", "cliqueNames": ["w"], "replicas": replicas}
    inline = {"name": "gpu", "templateSpec": {"spec": {"devices": {"requests": [{"name": "gpu"}]}}}}
    template = {"cliques": [clique], "podCliqueScalingGroups": [group], "resourceClaimTemplates": [inline]}
    {"set": template, "group": group, "clique": clique}[level]["resourceSharing"] = [
        {"name": "gpu", "scope": scope}
    ]
    sim, spec = Simulation(0), {"replicas": 1, "template": template}
    sim.world.create(kinds.SET, default_pod_clique_set({"metadata": {"name": SET_NAME}, "spec": spec}))
    await sim.settle()
    reserve(sim, allocation)
    return sim


def claim_of(pod):
    return pod["spec"]["resourceClaims"][0]["resourceClaimName"]


def reserve(sim, allocation=ON_ONE_NODE):
    """Does what the scheduler and the claim controller do for the pods that are bound."""
    bound = [pod for pod in sim.world.all(kinds.POD) if "nodeName" in pod["spec"]]
    for claim in sim.world.all(kinds.CLAIM):
        users = [{"name": name(pod), "uid": uid(pod)} for pod in bound if claim_of(pod) == name(claim)]
        patch = {
            "metadata": {"finalizers": ["resource.kubernetes.io/delete-protection"] if users else None},
            "status": {"reservedFor": users, "allocation": allocation} if users else None,
        }
        sim.world.patch(kinds.CLAIM, name(claim), patch)


def lose(sim, pods, deleted=kinds.POD):
    """Their nodes die, and their replacements find none."""
    sim.unschedulable = {"w"}
    for pod in pods:
        kubelets.fail_node(sim.world, pod["spec"]["nodeName"])
        sim.world.delete(deleted, name(pod) if deleted is kinds.POD else label(pod, labels.CLIQUE))


def claims_in_use(sim):
    return sorted(map(claim_of, sim.world.live(kinds.POD)))


@pytest.mark.parametrize(("level", "scope"), USUAL)
@pytest.mark.parametrize("deleted", [kinds.POD, kinds.CLIQUE], ids=lambda kind: kind.kind)
async def test_each_dead_node_gives_a_fresh_claim_and_the_old_ones_go_with_their_pods(level, scope, deleted):
    sim, usual = await sharing(level, scope), USUAL[level, scope]
    for fresh in (f"{usual}-fresh-1", f"{usual}-fresh-2"):
        start = sim.world.now
        lose(sim, serving(sim), deleted)
        await sim.settle(horizon=44)
        assert fresh not in sim.world.objects[kinds.CLAIM] or (level, deleted) == ("clique", kinds.CLIQUE)
        await sim.restart()
        await sim.settle(horizon=start + 50 - sim.world.now)
        [pod] = sim.world.live(kinds.POD)
        assert pod["spec"]["resourceClaims"] == [{"name": usual, "resourceClaimName": fresh}]
        assert list(map(name, sim.world.live(kinds.CLAIM))) == [fresh]
        sim.unschedulable = set()
        await sim.settle()
        reserve(sim)

    for node in list(sim.world.dead_nodes):
        kubelets.revive_node(sim.world, node)
    await sim.settle()
    reserve(sim)
    await sim.settle()
    assert (list(map(name, sim.world.all(kinds.CLAIM))), list(map(uid, serving(sim)))) == (
        [fresh],
        [uid(pod)],
    )
    check_converged(sim.world)
    await check_silent(sim)


@pytest.mark.parametrize("level", ["set", "group"])
async def test_a_claim_is_kept_until_its_last_pod_is_stuck_and_then_replaced_in_every_gang(level):
    sim, usual = await sharing(level, "AllReplicas", replicas=3), USUAL[level, "AllReplicas"]
    lose(sim, serving(sim)[:2])
    await sim.settle()
    assert (claims_in_use(sim), len(serving(sim))) == ([usual] * 3, 1)
    lose(sim, serving(sim))
    await sim.settle()
    assert claims_in_use(sim) == [f"{usual}-fresh-1"] * 3


async def test_a_claim_that_every_node_can_use_is_kept():
    sim = await sharing("set", "PerReplica", allocation={"devices": {}})
    lose(sim, serving(sim))
    await sim.settle()
    assert claims_in_use(sim) == list(map(name, sim.world.all(kinds.CLAIM))) == ["model-0-gpu"]


async def test_a_pod_that_uses_its_whole_grace_period_leaves_the_claim_as_it_is():
    sim = await sharing("set", "PerReplica")
    sim.world.exit_seconds, sim.unschedulable = 35, {"w"}
    sim.world.delete(kinds.POD, name(serving(sim)[0]))
    await sim.settle()
    assert claims_in_use(sim) == list(map(name, sim.world.all(kinds.CLAIM))) == ["model-0-gpu"]


async def test_a_replacement_that_the_claim_has_brought_to_the_dead_node_is_replaced_too():
    sim = await sharing("set", "PerReplica")
    [victim] = serving(sim)
    lose(sim, [victim])
    await sim.settle(horizon=5)
    [bound] = sim.world.live(kinds.POD)
    sim.world.patch(kinds.POD, name(bound), {"spec": {"nodeName": victim["spec"]["nodeName"]}})
    reserve(sim)
    await sim.settle(horizon=100)
    assert claims_in_use(sim) == ["model-0-gpu-fresh-1"]
    assert terminating(sim.world.get(kinds.POD, name(bound)))


async def test_an_orphaned_fresh_claim_is_adopted_and_stays_in_use():
    sim = await sharing("set", "PerReplica")
    lose(sim, serving(sim))
    await sim.settle()
    sim.unschedulable = set()
    kubelets.revive_node(sim.world, *sim.world.dead_nodes)
    await sim.settle()
    reserve(sim)
    await sim.settle()
    sim.world.patch(kinds.CLAIM, "model-0-gpu-fresh-1", {"metadata": {"ownerReferences": None}})
    await sim.restart()
    await sim.settle()
    claims = sim.world.children(kinds.CLAIM, sim.world.get(kinds.SET, SET_NAME))
    assert list(map(name, claims)) == claims_in_use(sim) == ["model-0-gpu-fresh-1"]


async def test_the_status_names_the_missing_claim_of_a_lost_pod():
    inline = {"name": "gpu", "templateSpec": {"spec": {"devices": {"requests": [{"name": "gpu"}]}}}}
    sharing = [{"name": "gpu", "scope": "PerReplica"}]
    sim = await running(
        "standalone", minimum=3, template={"resourceClaimTemplates": [inline]}, resourceSharing=sharing
    )
    pod = next(pod for pod in serving(sim) if claim_of(pod) == "model-0-w-0-gpu")
    sim.world.patch(kinds.CLAIM, claim_of(pod), {"metadata": {"finalizers": ["example.com/keep"]}})
    sim.world.delete(kinds.CLAIM, claim_of(pod))
    await sim.wait(1)
    sim.world.delete(kinds.POD, name(pod))
    await sim.wait(20)
    replica, (gang,) = locate(sim.process.snapshot, ReplicaKey(pod["metadata"]["namespace"], SET_NAME, 0))
    blockers = blockers_of_clique(replica, gang, gang.cliques[0], (), sim.world.now)
    assert "its pods wait for the ResourceClaim model-0-w-0-gpu" in [each.message for each in blockers]
