import pytest

CASES = {
    "surge alone": ({"group.rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0, "minReadySeconds": 0}}, ""),
    "no way to move": (
        {"front.rollingUpdate": {"maxSurge": 0, "maxUnavailable": 0}},
        "front.rollingUpdate.maxUnavailable: Invalid: needs a maxSurge",
    ),
    "negative beside surge": (
        {"front.rollingUpdate": {"maxSurge": 1, "maxUnavailable": -1}},
        "front.rollingUpdate.maxUnavailable: Invalid: at least 0",
    ),
    "negative": (
        {"group.rollingUpdate": {"maxSurge": -1, "minReadySeconds": -1}},
        """group.rollingUpdate.maxSurge: Invalid: at least 0
        group.rollingUpdate.minReadySeconds: Invalid: at least 0""",
    ),
    "no history": ({"spec.revisionHistoryLimit": 0}, ""),
    "negative history": ({"spec.revisionHistoryLimit": -1}, "spec.revisionHistoryLimit: Invalid: at least 0"),
}


@pytest.mark.parametrize(("variation", "errors"), CASES.values(), ids=CASES)
def test_new_sets(admission, variation, errors):
    admission.expect(admission.create(variation).errors, errors)


def test_surge_cannot_be_taken_from_under_a_budget_of_zero(admission):
    before = {"front.rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    verdict = admission.update(before, {"front.rollingUpdate.maxSurge": 0})
    admission.expect(verdict.errors, "front.rollingUpdate.maxUnavailable: Invalid")


@pytest.mark.parametrize(
    ("kind", "warnings"),
    [("OnDelete", "spec.updateStrategy.paused: Warning: no effect"), ("RollingRecreate", "")],
)
def test_pausing_what_never_rolls_gets_a_warning(admission, kind, warnings):
    verdict = admission.create({"spec.updateStrategy": {"type": kind, "paused": True}})
    assert verdict.allowed
    admission.expect(verdict.warnings, warnings)


# Without spares the set has 10 pods.
@pytest.mark.parametrize(("part", "surge", "pods"), [("front", 1, 11), ("group", 1, 14), ("group", 99, 18)])
def test_spares_count_towards_the_limits(admission, part, surge, pods):
    variation = {f"{part}.rollingUpdate.maxSurge": surge}
    assert admission.create(variation, limits={"podsPerSet": pods}).allowed
    assert f"{pods} pods" in admission.create(variation, limits={"podsPerSet": pods - 1}).message


def test_a_spare_whose_index_is_longer_must_fit_its_hostname(admission):
    roomy = dict.fromkeys(("podsPerSet", "podsPerGang", "bytesPerSet"), 10**40)
    full = {"group.name": "g" * 36, "spec.replicas": 2**31 - 1, "group.replicas": 100}
    assert admission.create(full, limits=roomy).allowed
    verdict = admission.create(full | {"group.rollingUpdate.maxSurge": 1}, limits=roomy)
    admission.expect(verdict.errors, "worker.name: Invalid: by 1")
