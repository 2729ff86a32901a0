"""Each pod index keeps its PersistentVolumeClaim, and only a retention policy deletes one."""

import pytest

from grove_api import kinds
from harness.workloads import clique, group
from simulation.edited_sets import applied, pods
from simulation.edits import CLAIM
from simulation.small_sets import errors
from simulation.users import SET_NAME, edit_spec
from simulation.world import name, uid

SCALED = {
    "clique": (kinds.CLIQUE, "model-0-w"),
    "member": (kinds.CLIQUE, "model-0-g-0-w"),
    "group": (kinds.GROUP, "model-0-g"),
    "set": (kinds.SET, SET_NAME),
}
levels = pytest.mark.parametrize("level", SCALED)


async def version(sim, level, image="v0", **policy):
    """Applies a set with two pods that have claims, which a scale-in at that level makes one."""
    size = 2 if level in ("clique", "member") else 1
    entry = clique("w", size, minAvailable=1, container={"image": image}) | {"volumeClaimTemplates": [CLAIM]}
    entry["persistentVolumeClaimRetentionPolicy"] = policy
    groups = [group("g", "w", replicas=3 - size)] if level in ("member", "group") else []
    return await applied(sim, clique("front"), entry, *groups, replicas=2 if level == "set" else 1)


def claims(sim):
    return {name(claim): uid(claim) for claim in sim.world.all(kinds.VOLUME_CLAIM)}


def mounted(sim):
    volumes = (volume for pod in pods(sim).values() for volume in pod["spec"].get("volumes", ()))
    return {volume["persistentVolumeClaim"]["claimName"] for volume in volumes}


@levels
async def test_claims_outlast_replacements_updates_and_suspension_under_any_policy(level):
    sim = await version(None, level, whenScaled="Delete", whenDeleted="Delete")
    before = claims(sim)
    assert (
        before.keys()
        == mounted(sim)
        == {f"weights-model-{host}" for host in pods(sim) if "front" not in host}
    )
    for kind in kinds.POD, kinds.CLIQUE:
        for item in sim.world.all(kind):
            sim.world.delete(kind, name(item))
        await sim.settle()
    for suspend in True, False:
        edit_spec(sim, lambda spec, suspend=suspend: spec.update(suspend=suspend))
        await sim.settle()
    await version(sim, level, "v1", whenScaled="Delete", whenDeleted="Delete")
    assert (claims(sim), mounted(sim)) == (before, before.keys())


@levels
@pytest.mark.parametrize("policy", [{}, {"whenDeleted": "Delete"}, {"whenScaled": "Delete"}], ids=str)
async def test_a_scale_in_deletes_a_claim_only_under_its_policy(level, policy):
    sim = await version(None, level, **policy)
    before = claims(sim)
    sim.world.patch(*SCALED[level], {"spec": {"replicas": 1}})
    await sim.settle()
    assert claims(sim) == {key: before[key] for key in (mounted(sim) if "whenScaled" in policy else before)}
    assert len(mounted(sim)) == 1


@pytest.mark.parametrize("level", ["clique", "group"])
@pytest.mark.parametrize("what", ["set", "role"])
@pytest.mark.parametrize("policy", [{}, {"whenDeleted": "Delete"}, {"whenScaled": "Delete"}], ids=str)
async def test_a_deletion_deletes_claims_only_under_the_latest_policy(level, what, policy):
    sim = await version(None, level, **({} if "whenDeleted" in policy else {"whenDeleted": "Delete"}))
    await version(sim, level, **policy)
    before = claims(sim)
    if what == "set":
        sim.world.delete(kinds.SET, SET_NAME)
        await sim.settle()
    else:
        await applied(sim, clique("front"))
    assert claims(sim) == ({} if "whenDeleted" in policy else before)


async def test_a_claim_of_somebody_else_is_used_and_never_deleted():
    sim = await applied(None, clique("front"))
    theirs = sim.world.create(kinds.VOLUME_CLAIM, {"metadata": {"name": "weights-model-0-w-1"}, "spec": {}})
    await version(sim, "clique", whenScaled="Delete", whenDeleted="Delete")
    assert name(theirs) in mounted(sim)
    await applied(sim, clique("front"))
    assert sim.world.all(kinds.VOLUME_CLAIM) == [theirs]


async def test_a_pod_waits_for_a_claim_that_is_being_deleted_and_says_so():
    sim = await version(None, "clique")
    sim.world.patch(kinds.VOLUME_CLAIM, "weights-model-0-w-0", {"metadata": {"finalizers": ["protection"]}})
    sim.world.delete(kinds.VOLUME_CLAIM, "weights-model-0-w-0")
    sim.world.delete(kinds.POD, name(pods(sim)["0-w-0"]))
    await sim.wait(30)
    assert "weights-model-0-w-0, which is being deleted" in str(errors(sim))
    sim.world.remove(kinds.VOLUME_CLAIM, "weights-model-0-w-0")
    await sim.settle()
    assert (len(mounted(sim) & claims(sim).keys()), errors(sim)) == (2, [])


async def test_a_new_policy_does_not_reach_the_claims_that_a_renamed_group_has_left():
    sim = await version(None, "group")
    left, member = claims(sim), clique("w") | {"volumeClaimTemplates": [CLAIM]}
    await applied(sim, member, group("h", "w"))
    await applied(
        sim, member | {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}, group("h", "w")
    )
    assert left.items() < claims(sim).items()


async def test_a_new_member_and_a_grown_one_get_exactly_their_claims():
    def member(key, size):
        policy = {"whenScaled": "Delete"}
        return clique(key, size) | {
            "volumeClaimTemplates": [CLAIM],
            "persistentVolumeClaimRetentionPolicy": policy,
        }

    sim = await applied(None, clique("a", 3), member("w", 1), group("g", "a", "w"))
    await applied(sim, clique("a", 3), member("w", 2), member("x", 1), group("g", "a", "w", "x"))
    assert (
        claims(sim).keys()
        == mounted(sim)
        == {f"weights-model-0-g-0-{each}" for each in ("w-0", "w-1", "x-0")}
    )
