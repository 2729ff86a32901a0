import pytest

HUGE = 2**31 - 1
ROOMY = dict.fromkeys(("podsPerSet", "podsPerGang", "bytesPerSet"), 10**40)

# The set has 10 pods, 6 of them in the base gang.
CASES = {
    "exactly at the limits": ({}, {"podsPerSet": 10, "podsPerGang": 6, "cliquesPerTemplate": 3}, ""),
    "set replicas": ({"spec.replicas": 2}, {"podsPerSet": 19}, "spec.replicas: Invalid: 20 pods"),
    "an idle set counts once": (
        {"spec.replicas": 0},
        {"podsPerSet": 9},
        "worker.spec.replicas: Invalid: 10 pods",
    ),
    "an autoscaler's maximum": (
        {"group.scaleConfig.maxReplicas": 50},
        {"podsPerSet": 200},
        "group.scaleConfig.maxReplicas: Invalid: 202 pods",
    ),
    "gang": (
        {"group.minAvailable": 2},
        {"podsPerGang": 9},
        "worker.spec.replicas: Invalid: podsPerGang is 9",
    ),
    "gang beyond one object": (
        {"front.spec.replicas": 20_000},
        ROOMY,
        "front.spec.replicas: Invalid: one PodGang",
    ),
    "bytes": (
        {"pod.containers[0].args": ["x" * 500_000], "spec.replicas": 1000},
        {},
        "spec.replicas: Invalid: limits.bytesPerSet",
    ),
    "cliques": ({}, {"cliquesPerTemplate": 2}, "T.cliques: Too: 3 entries"),
    "hostnames at scale": (
        {"group.name": "g" * 36, "spec.replicas": HUGE, "group.replicas": 1000},
        ROOMY,
        "worker.name: Invalid: by 1",
    ),
}


@pytest.mark.parametrize(("variation", "limits", "errors"), CASES.values(), ids=CASES)
def test_new_sets(admission, variation, limits, errors):
    admission.expect(admission.create(variation, limits=limits).errors, errors)


@pytest.mark.parametrize(
    ("before", "after", "allowed"), [(5, 5, True), (5, 4, True), (5, 0, True), (5, 6, False), (0, 1, False)]
)
def test_a_set_over_the_limits_may_shrink_but_not_grow(admission, before, after, allowed):
    limits = {"podsPerSet": 5, "podsPerGang": 2, "bytesPerSet": 100, "cliquesPerTemplate": 1}
    assert (
        admission.update({"spec.replicas": before}, {"spec.replicas": after}, limits=limits).allowed
        == allowed
    )


LARGE = "x" * 200_000
CLAIM = {"spec": {"devices": {"requests": [{"name": "d", "exactly": {"deviceClassName": LARGE}}]}}}
MANY_SETS, MANY_GROUP_REPLICAS = {"spec.replicas": 6000}, {"group.replicas": 6000}
COPIED = {
    "a clique's annotations": ({"front.spec.replicas": 6000}, {"front.annotations": {"a": LARGE}}),
    "a member's labels": (MANY_GROUP_REPLICAS, {"worker.labels": {f"l{n}": "x" * 63 for n in range(900)}}),
    "a group's annotations": (MANY_SETS, {"group.annotations": {"a": LARGE}}),
    "the set's annotations, in base gangs": (MANY_SETS, {"metadata.annotations": {"a": LARGE}}),
    "the set's labels, in scaled gangs": (
        MANY_GROUP_REPLICAS,
        {"metadata.labels": {f"l{n}": "x" * 63 for n in range(2000)}},
    ),
    "a role's name": (MANY_GROUP_REPLICAS, {"head.spec.roleName": LARGE}),
    "an autoscaler": (MANY_SETS, {"group.scaleConfig": {"maxReplicas": 2, "metrics": [{"type": LARGE}]}}),
    "an inline claim template": (
        MANY_GROUP_REPLICAS,
        {
            "T.resourceClaimTemplates": [{"name": "c", "templateSpec": CLAIM}],
            "group.resourceSharing": [{"name": "c", "scope": "PerReplica"}],
        },
    ),
}


@pytest.mark.parametrize(("scale", "copied"), COPIED.values(), ids=COPIED)
def test_what_is_copied_to_children_counts(admission, scale, copied):
    assert admission.create(scale).allowed
    assert admission.create(copied).allowed
    assert "limits.bytesPerSet" in admission.create(scale | copied).message
    assert admission.update(scale | copied, {"pod.containers[0].name": "d"}).allowed


@pytest.mark.parametrize("key", ["kubectl.kubernetes.io/last-applied-configuration", "grove.io/note"])
def test_an_annotation_that_is_not_copied_does_not_count(admission, key):
    assert admission.create(MANY_SETS | {"metadata.annotations": {key: LARGE}}).allowed


def test_an_update_of_metadata_alone_cannot_exceed_the_limit(admission):
    assert "limits.bytesPerSet" in admission.update(MANY_SETS, {"metadata.annotations": {"a": LARGE}}).message


def test_absurd_sizes_are_refused_without_counting_up_to_them(admission):
    counts = dict.fromkeys(("spec.replicas", "group.replicas", "worker.spec.replicas"), HUGE)
    cliques = {"T.cliques": [{"name": f"c{index}"} for index in range(5000)]}
    assert "podsPerSet" in admission.create(counts).message
    admission.expect(admission.create(cliques).errors, "T.cliques: Too: 5000 entries")
