import pytest

FRONT, GROUP = "front.disruptionBudget.maxUnavailable", "group.disruptionBudget.maxUnavailable"
COHERENT = {"spec.updateStrategy.type": "Coherent"}
RECREATE = {"group.recovery.policy": "RecreateReplica"}

# The variation, its errors and its warnings. `front` has a minAvailable of 2.
CASES = {
    "budgets": ({FRONT: 1, GROUP: 5}, "", ""),
    "on a member": (
        {"head.disruptionBudget.maxUnavailable": 0},
        "head.disruptionBudget: Forbidden: model",
        "",
    ),
    "empty": ({"group.disruptionBudget": {}}, f"{GROUP}: Required", ""),
    "a percentage": ({GROUP: "25%"}, f"{GROUP}: Invalid", ""),
    "negative": ({FRONT: -1, GROUP: -1}, f"{GROUP}: Invalid: at least 0\n{FRONT}: Invalid: at least 0", ""),
    "zero": ({GROUP: 0, "group.rollingUpdate.maxUnavailable": 2}, "", f"{GROUP}: Warning: drained"),
    "below a Coherent step": (COHERENT | {FRONT: 1}, f"{FRONT}: Invalid: minAvailable (2)", ""),
    "below a group's step": (
        COHERENT | {GROUP: 1, "group.minAvailable": 2},
        f"{GROUP}: Invalid: minAvailable (2)",
        "",
    ),
    "a Coherent step": (COHERENT | {FRONT: 2, GROUP: 1}, "", ""),
    "zero under Coherent": (COHERENT | {FRONT: 0}, "", f"{FRONT}: Warning: drained"),
    "below the pace": ({FRONT: 1, "front.rollingUpdate.maxUnavailable": 2}, "", f"{FRONT}: Warning: lower"),
    "at the pace": ({FRONT: 2, "front.rollingUpdate.maxUnavailable": 2}, "", ""),
    "no recreation at all": (RECREATE | {"group.recovery.limit": 0}, "", ""),
    "negative limit": (
        RECREATE | {"group.recovery.limit": -1},
        "group.recovery.limit: Invalid: at least 0",
        "",
    ),
    "idle limit": ({"group.recovery.limit": 3}, "", "group.recovery.limit: Warning: no effect"),
    "unknown container": (
        RECREATE | {"group.recovery.containers": ["absent"]},
        "group.recovery.containers[0]: Not: use one of",
        "",
    ),
    "unknown policy": ({"group.recovery.policy": "Restart"}, "group.recovery.policy: Unsupported", ""),
}


@pytest.mark.parametrize(("variation", "errors", "warnings"), CASES.values(), ids=CASES)
def test_new_sets(admission, variation, errors, warnings):
    verdict = admission.create(variation)
    admission.expect(verdict.errors, errors)
    admission.expect(verdict.warnings, warnings)


def test_all_can_be_added_changed_and_removed(admission):
    first = RECREATE | {FRONT: 1, GROUP: 1, "group.recovery.limit": 1, "spec.suspend": True}
    second = {FRONT: 2, GROUP: 2, "group.recovery": {"policy": "ReplacePod"}, "spec.suspend": False}
    none = dict.fromkeys(
        ("front.disruptionBudget", "group.disruptionBudget", "group.recovery", "spec.suspend")
    )
    for before, change in (({}, first), (first, second), (first, none)):
        assert admission.update(before, change).errors == []


def test_a_switch_to_coherent_needs_room_for_a_step(admission):
    admission.expect(admission.update({FRONT: 1}, COHERENT).errors, f"{FRONT}: Invalid: minAvailable")
