import pytest

from grove_api.defaults import default_pod_clique_set
from grove_api.validation import validate_pod_clique_set

MNNVL = "annotations[grove.io/mnnvl-group]"
QUEUE = "annotations[scheduling.grove.io/volcano-queue]"
SHARED = [{"name": "gpus", "scope": "AllReplicas"}]
RACK = {"topologyName": "site", "pack": {"required": "rack"}}
EXPLICIT = {"T.cliqueStartupType": "CliqueStartupTypeExplicit"}
NAMELESS = {"T.topologyConstraint.packDomain": "zone", "group.topologyConstraint.packDomain": "rack"}
NAMED = {"T.topologyConstraint.topologyName": "site", "group.topologyConstraint.topologyName": "site"}
MIGRATED = {"group.topologyConstraint": RACK}
TWO_QUEUES = {
    "scheduler": "kai-scheduler",
    "front.labels[kai.scheduler/queue]": "a",
    "head.labels[kai.scheduler/queue]": "b",
}


def claim(memory, config=None, **more):
    request = {"name": "d", "exactly": {"capacity": {"requests": {"memory": memory}}}}
    devices = {"requests": [request], "config": [{"opaque": {"parameters": config}}]}
    return {
        "T.resourceClaimTemplates": [{"name": "t", "templateSpec": {"spec": {"devices": devices}, **more}}],
        "front.resourceSharing": [{"name": "t", "scope": "AllReplicas"}],
    }


CASES = {
    "what may change": (
        {},
        {
            "spec.replicas": 3,
            "spec.updateStrategy.type": "OnDelete",
            "T.terminationDelay": "1m",
            "front.spec.replicas": 5,
            "front.annotations": {"restart": "now"},
            "pod.containers[0].image": "engine:2",
            "group.scaleConfig.maxReplicas": 9,
        },
        "",
    ),
    "group goes idle": ({"group.minAvailable": 2}, {"group.replicas": 0}, ""),
    "group wakes too small": (
        {"group.minAvailable": 2, "group.replicas": 0},
        {"group.replicas": 1},
        "group.minAvailable: Invalid",
    ),
    "below a defaulted minimum": ({}, {"front.spec.replicas": 1}, ""),
    "below a written minimum": (
        {"front.spec.minAvailable": 2},
        {"front.spec.replicas": 1},
        "front.spec.minAvailable: Invalid",
    ),
    "a member needs all its pods": ({"worker.spec.minAvailable": 1}, {"worker.spec.minAvailable": 3}, ""),
    "a minimum is raised": (
        {"front.spec.minAvailable": 1},
        {"front.spec.minAvailable": 2, "group.minAvailable": 2},
        "",
    ),
    "but not above the size": ({}, {"front.spec.minAvailable": 3}, "front.spec.minAvailable: Invalid"),
    "clique renamed": ({}, {"front.name": "door"}, ""),
    "to a name that is taken": ({}, {"front.name": "head"}, "head.name: Duplicate"),
    "member renamed without its group": ({}, {"head.name": "lead"}, "group.cliqueNames[0]: Invalid"),
    "to the PodClique name of a role that still runs": (
        {"front.name": "pool-0-x"},
        {"front.name": "x", "T.podCliqueScalingGroups[1]": {"name": "pool", "cliqueNames": ["x"]}},
        "front.name: Invalid: the removed",
    ),
    "a group too long for Coherent is added": (
        {"spec.updateStrategy.type": "Coherent", "metadata.name": "a" * 26},
        {"T.podCliqueScalingGroups[1]": {"name": "b" * 14, "cliqueNames": ["front"]}},
        "T.podCliqueScalingGroups[1].name: Invalid: Coherent",
    ),
    "group removed": ({}, {"T.podCliqueScalingGroups": []}, ""),
    "members changed": ({}, {"group.cliqueNames": ["worker", "front"]}, ""),
    "role name changed": ({}, {"front.spec.roleName": "x"}, ""),
    "to another clique's": ({}, {"front.spec.roleName": "head"}, "head.spec.roleName: Duplicate"),
    "start order added": ({}, EXPLICIT | {"front.spec.startsAfter": ["head"]}, ""),
    "a cycle in it": (
        EXPLICIT | {"front.spec.startsAfter": ["head"]},
        {"head.spec.startsAfter": ["front"]},
        "front.spec.startsAfter: Invalid",
    ),
    "an awaited clique renamed": (
        EXPLICIT | {"head.spec.startsAfter": ["front"]},
        {"front.name": "door"},
        "head.spec.startsAfter[0]: Invalid",
    ),
    "frozen fields of the set": ({}, {"T.resourceSharing": SHARED}, "T.resourceSharing: Invalid"),
    "frozen fields of a clique": (
        {},
        {"pod.schedulerName": "default-scheduler", "front.resourceSharing": SHARED},
        "pod.schedulerName: Invalid\nfront.resourceSharing: Invalid",
    ),
    "frozen fields of a group": (
        {"group.resourceSharing": SHARED},
        {"group.resourceSharing[0].filter": {"childCliqueNames": ["head"]}},
        "group.resourceSharing: Invalid",
    ),
    "a filter follows a renamed clique": (
        {"T.resourceSharing": SHARED, "T.resourceSharing[0].filter": {"childCliqueNames": ["front"]}},
        {"front.name": "door", "T.resourceSharing[0].filter": {"childCliqueNames": ["door"]}},
        "",
    ),
    "empty is absent": (
        {},
        {"front.spec.startsAfter": [], "pod.schedulerName": "", "T.resourceSharing": []},
        "",
    ),
    "claim template respelt": (claim("1Gi"), claim("1024Mi", metadata={}), ""),
    "claim template changed": (claim("1Gi"), claim("1G"), "T.resourceClaimTemplates: Invalid"),
    "a driver's parameters are exact": (
        claim(1, {"a": ""}),
        claim(1, {}),
        "T.resourceClaimTemplates: Invalid",
    ),
    "NVLink annotations": (
        {f"group.{MNNVL}": "a", f"front.{MNNVL}": "a"},
        {f"metadata.{MNNVL}": "none", "group.annotations": {}, f"front.{MNNVL}": "b"},
        """metadata.annotations.grove.io/mnnvl-group: Forbidden: added
        group.annotations.grove.io/mnnvl-group: Forbidden: removed
        front.annotations.grove.io/mnnvl-group: Invalid""",
    ),
    "constraint added": ({}, {"T.topologyConstraint": RACK}, ""),
    "with an unknown domain": (
        {},
        {"T.topologyConstraint": RACK | {"pack": {"required": "hall"}}},
        "T.topologyConstraint.pack.required: Invalid",
    ),
    "wider than its parent's": (
        {"T.topologyConstraint": RACK},
        {"group.topologyConstraint": RACK | {"pack": {"required": "zone"}}},
        "T.topologyConstraint: Invalid",
    ),
    "constraint removed": (MIGRATED, {"group.topologyConstraint": None}, ""),
    "binding deleted": ({"T.topologyConstraint": RACK | {"topologyName": "gone"}}, {"spec.replicas": 2}, ""),
    "nameless constraints stay editable": (NAMELESS, {"spec.replicas": 2}, ""),
    "they gain a name": (NAMELESS, NAMED, ""),
    "then move to the new spelling": (NAMELESS | NAMED, MIGRATED, ""),
    "but not back": (
        MIGRATED,
        {"group.topologyConstraint": {"topologyName": "site", "packDomain": "rack"}},
        "group.topologyConstraint.packDomain: Forbidden",
    ),
    "the gained name must exist": (
        NAMELESS,
        {"T.topologyConstraint.topologyName": "gone"},
        "T.topologyConstraint.topologyName: Invalid",
    ),
    "a closed queue is kept": (
        {"scheduler": "volcano", f"metadata.{QUEUE}": "shut"},
        {"spec.replicas": 2},
        "",
    ),
    "but not chosen": ({"scheduler": "volcano"}, {f"metadata.{QUEUE}": "shut"}, f"metadata.{QUEUE}: Invalid"),
    "the only queue is removed": (
        TWO_QUEUES,
        {"front.labels": None, "head.labels": None},
        "metadata.labels[kai.scheduler/queue]: Invalid",
    ),
    "node name changed": ({"pod.nodeName": "a"}, {"pod.nodeName": "b"}, "pod.nodeName: Invalid"),
    "a fault spreads": (
        {"pod.nodeName": "a"},
        {"head.spec.podSpec.nodeName": "a"},
        "head.spec.podSpec.nodeName: Invalid",
    ),
    "a pod spec that Kubernetes refuses stays editable": (
        {
            "pod.containers": [{"name": "Engine", "ports": [{"containerPort": 2**31}]}],
            "head.spec.podSpec.containers": [],
        },
        {"pod.containers[0].image": "engine:2"},
        "",
    ),
    "a container gets a bad name": (
        {},
        {"pod.containers[0].name": "Engine"},
        "pod.containers[0].name: Invalid",
    ),
    "a fault lessens": ({"front.spec.minAvailable": 5}, {"front.spec.replicas": 4}, ""),
    "a fault worsens": (
        {"front.spec.minAvailable": 5},
        {"front.spec.replicas": 1},
        "front.spec.minAvailable: Invalid",
    ),
    "scale lengthens a name": (
        {"T.resourceSharing": [{"name": "c" * 57, "scope": "PerReplica"}]},
        {"spec.replicas": 11},
        "T.resourceSharing[0].name: Invalid",
    ),
    "OnDelete needs no clean-up": ({}, {"spec.updateStrategy.type": "OnDelete"}, ""),
}


@pytest.mark.parametrize(("before", "change", "errors"), CASES.values(), ids=CASES)
def test_errors(admission, before, change, errors):
    admission.expect(admission.update(before, change).errors, errors)


def test_the_old_spelling_is_warned_about(admission):
    admission.expect(
        admission.update(NAMELESS | NAMED, MIGRATED).warnings,
        "T.topologyConstraint.packDomain: Warning: pack.required",
    )


def reversed_cliques(admission, variation):
    manifest = admission.manifest(variation)
    manifest["spec"]["template"]["cliques"].reverse()
    return admission.judge(manifest, default_pod_clique_set(admission.manifest(variation)))


def test_faults_are_forgiven_wherever_their_clique_moves(admission):
    faults = TWO_QUEUES | {
        "front.name": "a.b",
        "front.spec.roleName": "worker",
        "front.spec.minAvailable": 7,
        "front.spec.replicas": 10**6,
        "front.rollingUpdate.progressDeadline": "soon",
        "pod.nodeName": "n",
        "pod.containers[0].env": [{"name": "1"}, {"name": "1"}],
    }
    assert len(admission.create(faults).errors) >= 9
    assert reversed_cliques(admission, faults).errors == []


def test_an_order_that_matters_may_change(admission):
    assert reversed_cliques(admission, {"T.cliqueStartupType": "CliqueStartupTypeInOrder"}).errors == []


@pytest.mark.parametrize("version", ["v1alpha1", "v1beta1"])
def test_a_set_stored_without_defaults_can_lose_its_finalizer(admission, version):
    stored = admission.manifest({"metadata.finalizers": ["a/b"], "head.spec.replicas": 0})
    manifest = default_pod_clique_set(stored | {"metadata": {"name": "llm"}}, version=version, stored=stored)
    assert validate_pod_clique_set(manifest, stored=stored).errors == []


def test_a_set_whose_scheduler_is_off_can_lose_its_first_clique(admission):
    verdict = admission.update({"scheduler": "lpx-scheduler"}, {"front": None}, scheduler={"profiles": []})
    assert verdict.errors == []
