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


def test_absurd_sizes_are_refused_without_counting_up_to_them(admission):
    counts = dict.fromkeys(("spec.replicas", "group.replicas", "worker.spec.replicas"), HUGE)
    cliques = {"T.cliques": [{"name": f"c{index}"} for index in range(5000)]}
    assert "podsPerSet" in admission.create(counts).message
    admission.expect(admission.create(cliques).errors, "T.cliques: Too: 5000 entries")
