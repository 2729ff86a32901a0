import pytest

from grove_api.defaults import default_pod_clique_set
from grove_api.validation import Needs, needed_facts, validate_pod_clique_set

KAI = {"scheduler": "kai-scheduler"}
VOLCANO = {"scheduler": "volcano"}
KAI_QUEUE = "[kai.scheduler/queue]"
QUEUE = "annotations[scheduling.grove.io/volcano-queue]"


def packed(at, name=None, **pack):
    return {f"{at}.topologyConstraint": {"topologyName": name, "pack": pack}}


ZONE = packed("T", "site", required="zone")

CASES = {
    "names are inherited": (packed("group", "site", required="rack") | packed("head", required="host"), ""),
    "but not by siblings": (
        packed("head", "site", required="rack") | packed("worker", required="rack"),
        "worker.topologyConstraint.topologyName: Required",
    ),
    "child names another binding": (
        ZONE | packed("head", "other", required="rack"),
        "head.topologyConstraint.topologyName: Invalid: only one binding",
    ),
    "siblings disagree": (
        packed("front", "site", required="rack") | packed("head", "other", required="rack"),
        """front.topologyConstraint.topologyName: Invalid
        head.topologyConstraint.topologyName: Invalid""",
    ),
    "no such binding": (
        packed("head", "gone", required="a"),
        "head.topologyConstraint.topologyName: Invalid",
    ),
    "impossible binding": (
        packed("T", "../x", required="a"),
        "T.topologyConstraint.topologyName: Invalid: can have",
    ),
    "unreadable binding": (
        packed("T", "hidden", required="a"),
        "T.topologyConstraint.topologyName: Internal: timed",
    ),
    "unknown domain": (
        packed("T", "site", preferred="rak"),
        'T.topologyConstraint.pack.preferred: Invalid: mean "rack"',
    ),
    "malformed domain": (
        packed("T", "site", required="Rack"),
        "T.topologyConstraint.pack.required: Invalid: pattern",
    ),
    "parents narrower than a member": (
        packed("T", "site", required="host")
        | packed("group", required="host", preferred="host")
        | packed("head", required="rack", preferred="rack"),
        """group.topologyConstraint: Invalid
        group.topologyConstraint.pack.preferred: Invalid
        T.topologyConstraint: Invalid""",
    ),
    "required is not compared with preferred": (
        packed("T", "site", required="host") | packed("front", preferred="zone"),
        "",
    ),
    "no pack": ({"T.topologyConstraint.topologyName": "site"}, "T.topologyConstraint.pack: Required"),
    "empty pack": (packed("T", "site"), "T.topologyConstraint.pack: Required"),
    "old spelling": (
        ZONE | {"T.topologyConstraint.packDomain": "zone"},
        """T.topologyConstraint.pack.required: Invalid
        T.topologyConstraint.packDomain: Forbidden""",
    ),
    "default scheduler spelt out": ({"pod.schedulerName": "default-scheduler"}, ""),
    "schedulers differ": (
        {"head.spec.podSpec.schedulerName": "volcano"},
        "head.spec.podSpec.schedulerName: Invalid",
    ),
    "unknown scheduler": ({"scheduler": "vulcano"}, 'pod.schedulerName: Invalid: did you mean "volcano"?'),
    "kai without a queue": (KAI, f"metadata.labels{KAI_QUEUE}: Invalid"),
    "kai queue on one clique": (KAI | ZONE | {f"head.annotations{KAI_QUEUE}": "a"}, ""),
    "kai label beats annotation": (
        KAI | {f"metadata.labels{KAI_QUEUE}": "a", f"metadata.annotations{KAI_QUEUE}": "b"},
        "",
    ),
    "kai queues differ": (
        KAI | {f"metadata.labels{KAI_QUEUE}": "a", f"head.labels{KAI_QUEUE}": "b"},
        f"head.labels{KAI_QUEUE}: Invalid",
    ),
    "kai subgroups collide": (
        KAI
        | packed("group", "site", required="rack")
        | {f"metadata.labels{KAI_QUEUE}": "a", "front.name": "model-0"},
        "front.name: Invalid: subgroup",
    ),
    "lpx with a constraint": ({"scheduler": "lpx-scheduler"} | ZONE, "T.topologyConstraint: Invalid"),
    "volcano with a constraint": (VOLCANO | ZONE, "T.topologyConstraint: Invalid"),
    "volcano queue is trimmed": (VOLCANO | {f"metadata.{QUEUE}": " batch ", f"head.{QUEUE}": "batch"}, ""),
    "volcano queue misspelt": (
        VOLCANO | {f"metadata.{QUEUE}": "A_b"},
        f"metadata.{QUEUE}: Invalid: lower-case",
    ),
    "volcano queue on one clique": (VOLCANO | {f"head.{QUEUE}": "batch"}, f"head.{QUEUE}: Invalid: only one"),
    "volcano queue missing": (
        VOLCANO | {f"metadata.{QUEUE}": "gone"},
        f"metadata.{QUEUE}: Invalid: not exist",
    ),
    "volcano queue closed": (VOLCANO | {f"metadata.{QUEUE}": "shut"}, f"metadata.{QUEUE}: Invalid: Closed"),
    "volcano queue unreadable": (
        VOLCANO | {f"metadata.{QUEUE}": "hidden"},
        f"metadata.{QUEUE}: Invalid: timed out",
    ),
}


@pytest.mark.parametrize(("variation", "errors"), CASES.values(), ids=CASES)
def test_errors(admission, variation, errors):
    admission.expect(admission.create(variation).errors, errors)


CONFIGURED = {
    "topology off": (ZONE, {"topologyAwareScheduling": {}}, "T.topologyConstraint: Invalid: is off"),
    "back end off": (VOLCANO, {"scheduler": {}}, "pod.schedulerName: Invalid: not enabled"),
    "another default": (
        {},
        {"scheduler": {"profiles": [{"name": "kai-scheduler"}], "defaultProfileName": "kai-scheduler"}},
        f"metadata.labels{KAI_QUEUE}: Invalid",
    ),
}


@pytest.mark.parametrize(("variation", "config", "errors"), CONFIGURED.values(), ids=CONFIGURED)
def test_the_configuration_refuses_new_sets_but_freezes_no_stored_one(admission, variation, config, errors):
    admission.expect(admission.create(variation, **config).errors, errors)
    assert admission.update(variation, {"spec.replicas": 2}, **config).allowed


UNKNOWN = {
    "default scheduler": ({}, ["default scheduler"]),
    "nothing": ({"scheduler": "default-scheduler"}, []),
    "topology": (ZONE | {"scheduler": "default-scheduler"}, ["topology-aware", 'Binding "site"']),
    "volcano": (VOLCANO, ["volcano is enabled", 'Queue "default"']),
    "one clique names a scheduler": ({"pod.schedulerName": "lpx-scheduler"}, ["lpx", "default scheduler"]),
    "NVLink": (
        {"scheduler": "default-scheduler", "metadata.annotations[grove.io/mnnvl-group]": "a"},
        ["NVLink"],
    ),
    "account": (
        {"scheduler": "default-scheduler", "pod.serviceAccountName": "grove-operator"},
        ["ServiceAccount"],
    ),
}


@pytest.mark.parametrize(("variation", "topics"), UNKNOWN.values(), ids=UNKNOWN)
def test_what_lacks_facts_is_named_and_not_refused(admission, variation, topics):
    verdict = validate_pod_clique_set(default_pod_clique_set(admission.manifest(variation)))
    assert verdict.allowed
    assert len(verdict.unchecked) == len(topics)
    assert all(topic in words for topic, words in zip(topics, verdict.unchecked, strict=True))


NEEDS = {
    "plain": (None, {}, Needs()),
    "binding": (None, ZONE, Needs(bindings=("site",))),
    "queue": (None, VOLCANO, Needs(queues=("default",))),
    "no invalid names": (None, VOLCANO | {f"metadata.{QUEUE}": "../x"} | packed("T", "a/b"), Needs()),
    "nothing that is unchanged": (VOLCANO | ZONE, {"spec.replicas": 2}, Needs()),
    "a changed queue": (VOLCANO, {f"metadata.{QUEUE}": "batch"}, Needs(queues=("batch",))),
}


@pytest.mark.parametrize(("before", "change", "needs"), NEEDS.values(), ids=NEEDS)
def test_needed_facts(admission, before, change, needs):
    stored = before and admission.manifest(before)
    assert needed_facts(admission.manifest(before or {}, change), stored=stored, config=None) == needs


def test_volcano_pods_without_requests_are_admitted_with_a_warning(admission):
    requests = {
        "pod.containers[0].resources": {"requests": {"cpu": "1"}},
        "head.spec.podSpec.containers[0].resources": {"limits": {"nvidia.com/gpu": "1"}},
    }
    verdict = admission.create(VOLCANO | requests)
    assert verdict.allowed
    admission.expect(verdict.warnings, "worker.spec.podSpec.containers: Warning: request some CPU")


def test_a_time_for_kai_that_is_no_duration_is_admitted_with_a_warning(admission):
    key = "metadata.annotations[kai.scheduler/staleness-grace-period]"
    queued = KAI | {f"metadata.labels{KAI_QUEUE}": "a"}
    assert admission.create(queued | {key: "-1s"}).warnings == []
    verdict = admission.create(queued | {key: "60"})
    assert verdict.allowed
    admission.expect(verdict.warnings, f"{key}: Warning: is not a duration")
