"""Partitions, percentages, the scope of an update, and volumeClaimTemplates."""

import pytest

SPEC = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
CLAIM = {"metadata": {"name": "weights"}, "spec": SPEC}
CLAIMS = "front.volumeClaimTemplates"
STRATEGY = "spec.updateStrategy"

CASES = {
    "percentages": (
        {"group.rollingUpdate": dict.fromkeys(("partition", "maxSurge", "maxUnavailable"), "25%")},
        "",
    ),
    "a quoted count": (
        {"group.rollingUpdate.partition": "2"},
        "group.rollingUpdate.partition: Invalid: such as 25%",
    ),
    "a negative partition": ({f"{STRATEGY}.partition": -1}, f"{STRATEGY}.partition: Invalid"),
    "more than all": (
        {"front.rollingUpdate.partition": "101%"},
        "front.rollingUpdate.partition: Invalid: 100%",
    ),
    "no budget at all": (
        {"front.rollingUpdate.maxUnavailable": "0%"},
        "front.rollingUpdate.maxUnavailable: Invalid",
    ),
    "a partition under OnDelete": (
        {STRATEGY: {"type": "OnDelete", "partition": 1}},
        f"{STRATEGY}.partition: Forbidden",
    ),
    "all components": ({STRATEGY: {"type": "Coherent", "updateScope": "AllComponents"}}, ""),
    "not without Coherent": (
        {f"{STRATEGY}.updateScope": "AllComponents"},
        f"{STRATEGY}.updateScope: Forbidden",
    ),
    "a claim template": ({CLAIMS: [CLAIM]}, ""),
    "the same twice": ({CLAIMS: [CLAIM, CLAIM]}, f"{CLAIMS}[1].metadata.name: Duplicate"),
    "an empty spec": (
        {CLAIMS: [CLAIM | {"spec": {}}]},
        f"{CLAIMS}[0].spec.accessModes: Required\n{CLAIMS}[0].spec.resources.requests.storage: Required",
    ),
}


@pytest.mark.parametrize(("variation", "errors"), CASES.values(), ids=CASES)
def test_errors_on_create_and_on_update(admission, variation, errors):
    admission.expect(admission.create(variation).errors, errors)
    admission.expect(admission.update({}, variation).errors, errors)
