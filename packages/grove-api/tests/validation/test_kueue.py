import pytest

QUEUE = "labels[kueue.x-k8s.io/queue-name]"
KUEUE = {"scheduler": "kueue", f"metadata.{QUEUE}": "models"}


def packed(at, **pack):
    return {f"{at}.topologyConstraint": {"topologyName": "site", "pack": pack}}


NO_GROUP = {"T.podCliqueScalingGroups": []}
REQUIRED = "topologyConstraint.pack.required"

CASES = {
    "a queue": ({}, ""),
    "no queue": ({f"metadata.{QUEUE}": None}, f"metadata.{QUEUE}: Required: LocalQueue"),
    "an impossible queue": ({f"metadata.{QUEUE}": "A_b"}, f"metadata.{QUEUE}: Invalid"),
    "a clique repeats the queue": ({f"front.{QUEUE}": "models"}, ""),
    "a clique names another": ({f"front.{QUEUE}": "other"}, f"front.{QUEUE}: Forbidden"),
    "a clique asks Kueue for a topology": (
        {"head.annotations[kueue.x-k8s.io/podset-required-topology]": "rack"},
        "head.annotations[kueue.x-k8s.io/podset-required-topology]: Forbidden: topologyConstraint",
    ),
    "17 pod sets": ({"group.replicas": 8, "group.minAvailable": 8}, ""),
    "19 pod sets": ({"group.replicas": 9, "group.minAvailable": 9}, "T.cliques: Invalid: has 19"),
    "a leader and workers": (packed("group", required="rack") | packed("front", required="zone"), ""),
    "two leaders": (
        packed("group", required="rack") | {"head.spec.replicas": 2},
        f"group.{REQUIRED}: Invalid: a leader of one pod",
    ),
    "two leaders that only prefer": (packed("group", preferred="rack") | {"head.spec.replicas": 2}, ""),
    "a level within another": (
        packed("group", required="rack") | packed("worker", required="host"),
        f"worker.{REQUIRED}: Invalid: one level",
    ),
    "several gangs": (packed("T", required="zone"), f"T.{REQUIRED}: Invalid: several gangs"),
    "three cliques": (packed("T", required="zone") | NO_GROUP, f"T.{REQUIRED}: Invalid: only two cliques"),
}


@pytest.mark.parametrize(("variation", "errors"), CASES.values(), ids=CASES)
def test_errors(admission, variation, errors):
    admission.expect(admission.create(KUEUE | variation).errors, errors)


def test_a_preferred_level_beside_a_required_one_gets_a_warning(admission):
    verdict = admission.create(KUEUE | packed("group", required="zone", preferred="rack"))
    assert verdict.allowed
    assert any("only the required one" in str(each) for each in verdict.warnings)


@pytest.mark.parametrize("queue", ["other", None])
def test_the_queue_is_immutable(admission, queue):
    verdict = admission.update(KUEUE, {f"metadata.{QUEUE}": queue})
    admission.expect(verdict.errors, f"metadata.{QUEUE}: Invalid: immutable")


def test_a_set_from_before_kueue_became_the_default_stays_editable(admission):
    scheduler = {"profiles": [{"name": "kueue"}], "defaultProfileName": "kueue"}
    assert not admission.create({}, scheduler=scheduler).allowed
    assert admission.update(packed("T", required="zone"), {"spec.replicas": 2}, scheduler=scheduler).allowed
