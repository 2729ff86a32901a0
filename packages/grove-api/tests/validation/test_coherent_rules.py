import pytest

COHERENT = {"spec.updateStrategy.type": "Coherent"}
# With the set's name, the indices and the epoch, a gang of this group has 63 characters.
FULL = {"group.name": "g" * 35}
NO_GROUPS = {"T.podCliqueScalingGroups": [], "head.name": "h", "worker.name": "w", "front.name": "f"}
CASES = {
    "no budget": ({}, ""),
    "the least budget": ({"front.rollingUpdate.maxUnavailable": 2, "group.rollingUpdate.maxSurge": 0}, ""),
    "a clique's budget": (
        {"front.rollingUpdate.maxUnavailable": 1},
        "front.rollingUpdate.maxUnavailable: Invalid: at least minAvailable (2)",
    ),
    "a group's budget": (
        {"group.minAvailable": 2, "group.rollingUpdate.maxUnavailable": 1},
        "group.rollingUpdate.maxUnavailable: Invalid: at least minAvailable (2)",
    ),
    "surge": (
        {"group.rollingUpdate.maxSurge": 1},
        "group.rollingUpdate.maxSurge: Forbidden: does not support maxSurge",
    ),
    "names that just fit": (FULL | {"spec.replicas": 10, "group.replicas": 10}, ""),
    "a longer set index": (FULL | {"spec.replicas": 11}, "group.name: Invalid: by 1"),
    "a longer group index": (FULL | {"group.scaleConfig.maxReplicas": 11}, "group.name: Invalid: by 1"),
    "an anchor that just fits": (NO_GROUPS | {"metadata.name": "s" * 41}, ""),
    "a longer anchor": (NO_GROUPS | {"metadata.name": "s" * 42}, "metadata.name: Invalid: by 1"),
}


@pytest.mark.parametrize(("variation", "errors"), CASES.values(), ids=CASES)
def test_new_sets_and_switches_are_judged_alike(admission, variation, errors):
    assert admission.create(variation).allowed
    admission.expect(admission.create(variation | COHERENT).errors, errors)
    admission.expect(admission.update(variation, COHERENT).errors, errors)


def test_a_budget_cannot_be_lowered_later(admission):
    verdict = admission.update(COHERENT, {"front.rollingUpdate.maxUnavailable": 1})
    admission.expect(verdict.errors, "front.rollingUpdate.maxUnavailable: Invalid")


@pytest.mark.parametrize(
    ("change", "warnings"),
    [
        ({"metadata.finalizers": ["grove.io/podcliqueset.grove.io"]}, ""),
        ({"pod.containers[0].image": "new"}, ""),
        ({"spec.replicas": 11}, "group.name: Warning: by 2"),
    ],
)
def test_a_set_that_the_go_operator_admitted_stays_editable(admission, change, warnings):
    stored = {
        "apiVersion": "grove.io/v1beta1",
        "group.name": "g" * 36,
        "front.rollingUpdate.maxUnavailable": 1,
    }
    verdict = admission.update(COHERENT | stored, change)
    assert verdict.errors == []
    admission.expect(verdict.warnings, warnings)
