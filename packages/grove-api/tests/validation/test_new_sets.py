import itertools
from unittest.mock import Mock

import pytest

from grove_api.validation import _names

EXPLICIT = {"T.cliqueStartupType": "CliqueStartupTypeExplicit"}
IN_ORDER = {"T.cliqueStartupType": "CliqueStartupTypeInOrder"}
WAITERS_NAMES = {
    "pod.initContainers": [{"name": "grove-initc"}],
    "pod.volumes": [{"name": "pod-info-vol"}, {"name": "sa-token-secret-vol"}],
}
DEVICES = {"spec": {"devices": {"requests": [{"name": "d"}]}}}
INLINE = {"T.resourceClaimTemplates": [{"name": "gpus", "templateSpec": DEVICES}]}
GPU = {"pod.containers[0].resources": {"limits": {"nvidia.com/gpu": 8}}}
MNNVL = "annotations[grove.io/mnnvl-group]"


def shared(name="gpus", scope="AllReplicas", **more):
    return {"name": name, "scope": scope, **more}


CASES = {
    "plain": ({}, ""),
    "all errors come at once, malformed values among them": (
        {"front.spec.replicas": "two", "spec.replicas": -1, "group.cliqueNames[1]": "wroker"},
        """front.spec.replicas: Invalid: whole number
        group.cliqueNames[1]: Invalid: did you mean "worker"?
        spec.replicas: Invalid: at least 0""",
    ),
    "count beyond 32 bits": ({"spec.replicas": 2**31}, "spec.replicas: Invalid: less than 2147483648"),
    "other integers beyond 32 bits": (
        {
            "pod.containers[0].ports": [{"containerPort": 2**31}],
            "pod.containers[0].readinessProbe.tcpSocket.port": -(2**31) - 1,
            "group.scaleConfig": {
                "maxReplicas": 2,
                "behavior": {"scaleUp": {"stabilizationWindowSeconds": 2**31}},
            },
        },
        """pod.containers[0].ports[0].containerPort: Invalid: 32 bits
        pod.containers[0].readinessProbe.tcpSocket.port: Invalid: 32 bits
        group.scaleConfig.behavior.scaleUp.stabilizationWindowSeconds: Invalid: 32 bits""",
    ),
    "integers that may be large": (
        {"pod.containers[0].resources.limits.memory": 2**40, "pod.securityContext.runAsUser": 2**31},
        "",
    ),
    "no container": ({"pod.containers": []}, "pod.containers: Required"),
    "container and volume names": (
        {
            "pod.containers": [{"name": "Engine"}, {"name": "c"}, {}],
            "pod.initContainers": [{"name": "c"}],
            "pod.volumes": [{"name": "model_cache"}, {"name": "v" * 64}, {"name": "c"}],
        },
        """pod.containers[0].name: Invalid: lower-case
        pod.containers[2].name: Required
        pod.initContainers[0].name: Duplicate
        pod.volumes[0].name: Invalid: lower-case
        pod.volumes[1].name: Invalid: at most 63""",
    ),
    "ephemeral container": (
        {"pod.ephemeralContainers": [{"name": "d"}]},
        "pod.ephemeralContainers: Forbidden",
    ),
    "the waiter's names in a clique that waits": (
        WAITERS_NAMES | EXPLICIT | {"front.spec.startsAfter": ["head"]},
        """pod.initContainers[0].name: Invalid: Grove adds a container
        pod.volumes[0].name: Invalid: Grove adds a volume
        pod.volumes[1].name: Invalid: Grove adds a volume""",
    ),
    "the waiter's names in order": (
        WAITERS_NAMES | IN_ORDER | {"head.spec.podSpec.containers[0].name": "grove-initc"},
        "head.spec.podSpec.containers[0].name: Invalid: Grove adds a container",
    ),
    "the waiter's names in a clique that is waited for": (
        WAITERS_NAMES | EXPLICIT | {"head.spec.startsAfter": ["front"]},
        "",
    ),
    "the waiter's names without a start order": (WAITERS_NAMES | {"front.spec.startsAfter": ["head"]}, ""),
    "unknown startup type": ({"T.cliqueStartupType": "InOrder"}, "T.cliqueStartupType: Unsupported"),
    "label that YAML made a number": ({"front.labels": {"v": 1.5}}, "front.labels[v]: Invalid: in quotes"),
    "null label and junk status": ({"front.labels": {"v": None}, "status": 7}, ""),
    "no name": ({"metadata.name": None}, "metadata.name: Required"),
    "generated name": ({"metadata": {"generateName": "llm-"}}, ""),
    "dot in the set's name": ({"metadata.name": "llama3.1"}, "metadata.name: Invalid: dots"),
    "digit first": ({"metadata.name": "8b"}, "metadata.name: Invalid: start with a letter"),
    "bad namespace": ({"metadata.namespace": "Team"}, "metadata.namespace: Invalid"),
    "blank clique name": ({"front.name": " "}, "front.name: Required"),
    "newline after a name": ({"front.name": "front\n"}, "front.name: Invalid"),
    "upper case group": ({"group.name": "Model"}, "group.name: Invalid: lower-case"),
    "name budget used up": ({"front.name": "f" * 42, "group.name": "g" * 36}, ""),
    "standalone over budget": ({"front.name": "f" * 70}, "front.name: Invalid: shorten them by 28"),
    "member over budget": ({"group.name": "g" * 37}, "worker.name: Invalid: shorten them by 1"),
    "clique named like a later member": (
        {"front.name": "model-9-head"},
        "head.name: Invalid: llm-0-model-9-head",
    ),
    "clique only resembling a member": ({"front.name": "model-09-head"}, ""),
    "members of two groups collide": (
        {
            "front.name": "b-1-head",
            "group.name": "a-0-b",
            "T.podCliqueScalingGroups[1]": {"name": "a", "cliqueNames": ["b-1-head"]},
        },
        "head.name: Invalid: llm-0-a-0-b-1-head",
    ),
    "clique and group of one name": ({"front.name": "model"}, ""),
    "two autoscalers of one name": (
        {
            "front.name": "model",
            "front.spec.autoScalingConfig.maxReplicas": 4,
            "group.scaleConfig.maxReplicas": 4,
        },
        "front.name: Invalid: HorizontalPodAutoscaler",
    ),
    "no cliques": ({"T.cliques": [], "T.podCliqueScalingGroups": None}, "T.cliques: Required"),
    "repeated role": ({"head.spec.roleName": "front"}, "head.spec.roleName: Duplicate"),
    "group without members": ({"group.cliqueNames": []}, "group.cliqueNames: Required"),
    "repeated group and member": (
        {"T.podCliqueScalingGroups[1]": {"name": "model", "cliqueNames": ["head"]}},
        """T.podCliqueScalingGroups[1].name: Duplicate
        T.podCliqueScalingGroups[1].cliqueNames[0]: Duplicate""",
    ),
    "faulty dependencies": (
        EXPLICIT | {"front.spec.startsAfter": ["", "front", "haed", "head", "head"]},
        """front.spec.startsAfter[0]: Required
        front.spec.startsAfter[1]: Invalid: itself
        front.spec.startsAfter[2]: Invalid: did you mean "head"?
        front.spec.startsAfter[4]: Duplicate""",
    ),
    "dependencies count only when explicit": ({"front.spec.startsAfter": ["nobody"]}, ""),
    "cycle": (
        EXPLICIT | {"head.spec.startsAfter": ["worker"], "worker.spec.startsAfter": ["head"]},
        "head.spec.startsAfter: Invalid: head after worker after head",
    ),
    "minimum above size": ({"front.spec.minAvailable": 3}, "front.spec.minAvailable: Invalid: replicas (2)"),
    "zero clique with a minimum of one": ({"front.spec.replicas": 0, "front.spec.minAvailable": 1}, ""),
    "zero clique with a higher minimum": (
        {"front.spec.replicas": 0, "front.spec.minAvailable": 2},
        "front.spec.minAvailable: Invalid: 0 means 1",
    ),
    "idle group": ({"group.replicas": 0, "group.minAvailable": 2, "group.scaleConfig.maxReplicas": 4}, ""),
    "group minimum of zero": ({"group.minAvailable": 0}, "group.minAvailable: Invalid"),
    "autoscaler bounds": (
        {"front.spec.autoScalingConfig": {"minReplicas": 1, "maxReplicas": 0}},
        """front.spec.autoScalingConfig.minReplicas: Invalid: minAvailable (2)
        front.spec.autoScalingConfig.maxReplicas: Invalid: minReplicas (1)
        front.spec.autoScalingConfig.maxReplicas: Invalid: replicas (2)""",
    ),
    "group above its maximum": (
        {"group.scaleConfig": {"minReplicas": 1, "maxReplicas": 1}},
        "group.scaleConfig.maxReplicas: Invalid",
    ),
    "autoscaled member": (
        {"head.spec.autoScalingConfig.maxReplicas": 2},
        "head.spec.autoScalingConfig: Invalid",
    ),
    "no delay": ({"T.terminationDelay": "0"}, "T.terminationDelay: Invalid: above 0"),
    "delay in days": ({"T.terminationDelay": "2d"}, "T.terminationDelay: Invalid: not a duration"),
    "pace": ({"front.rollingUpdate.maxUnavailable": 9, "group.rollingUpdate.progressDeadline": "5m"}, ""),
    "no pace": (
        {"front.rollingUpdate": {"maxUnavailable": 0, "progressDeadline": "-1s"}},
        """front.rollingUpdate.maxUnavailable: Invalid
        front.rollingUpdate.progressDeadline: Invalid""",
    ),
    "pace of a member": ({"head.rollingUpdate": {}}, "head.rollingUpdate: Forbidden"),
    "pace under OnDelete": (
        {"spec.updateStrategy.type": "OnDelete", "group.rollingUpdate": {}},
        "group.rollingUpdate: Forbidden",
    ),
    "labels": (
        {"front.labels": {"A.com/x": "", "ok": "a b", "a.com/X_y": "Z.1"}},
        """front.labels[A.com/x]: Invalid: a key
        front.labels[ok]: Invalid: value""",
    ),
    "annotations": (
        {"group.annotations": {"A.com/x": "a b", "a/b/c": ""}},
        "group.annotations[a/b/c]: Invalid",
    ),
    "too many annotation bytes": (
        {"front.annotations": {"a": "é" * 2**17}},
        "front.annotations: Too: 1 more",
    ),
    "variables": (
        {"pod.initContainers": [{"name": "i", "env": [{"name": n} for n in (".", "9", ".a", "-b", ".a")]}]},
        """pod.initContainers[0].env[0].name: Invalid
        pod.initContainers[0].env[1].name: Invalid
        pod.initContainers[0].env[4].name: Duplicate""",
    ),
    "node name": ({"pod.nodeName": "n1"}, "pod.nodeName: Invalid: nodeSelector"),
    "spread constraints": ({"pod.topologySpreadConstraints": [{"maxSkew": 1}]}, ""),
    "claim templates": (
        {
            "T.resourceClaimTemplates": [
                {"name": "", "templateSpec": DEVICES},
                {"name": "", "templateSpec": {}},
            ]
        },
        """T.resourceClaimTemplates[0].name: Required
        T.resourceClaimTemplates[1].name: Required
        T.resourceClaimTemplates[1].templateSpec.spec.devices.requests: Required
        T.resourceClaimTemplates[1].name: Duplicate""",
    ),
    "one claim at every level": ({f"{at}.resourceSharing": [shared()] for at in ("T", "group", "head")}, ""),
    "claim listed twice": (
        {"T.resourceSharing": [shared(), shared(scope="PerReplica")]},
        "T.resourceSharing[1].name: Duplicate",
    ),
    "namespace of an inline template": (
        INLINE | {"front.resourceSharing": [shared(namespace="x"), shared("other", namespace="x")]},
        "front.resourceSharing[0].namespace: Invalid",
    ),
    "dot in a claim": ({"T.resourceSharing": [shared("a.b")]}, "T.resourceSharing[0].name: Invalid: dots"),
    "longest claim": ({"front.resourceSharing": [shared("c" * 49, "PerReplica")]}, ""),
    "claim too long at the autoscaler's maximum": (
        {
            "front.resourceSharing": [shared("c" * 49, "PerReplica")],
            "front.spec.autoScalingConfig.maxReplicas": 11,
        },
        "front.resourceSharing[0].name: Invalid: by 1",
    ),
    "claims collide": (
        {"T.resourceSharing": [shared("front-all-gpus", "PerReplica")], "front.resourceSharing": [shared()]},
        "front.resourceSharing[0].name: Invalid: llm-0-front-all-gpus",
    ),
    "filters": (
        {
            "T.resourceSharing": [
                shared(filter={"childCliqueNames": ["head"], "childScalingGroupNames": ["modle"]}),
                shared("b", filter={}),
            ],
            "group.resourceSharing": [shared(filter={"childCliqueNames": ["front"]})],
        },
        """T.resourceSharing[0].filter.childScalingGroupNames[0]: Not: did you mean "model"?
        T.resourceSharing[1].filter: Required
        group.resourceSharing[0].filter.childCliqueNames[0]: Not""",
    ),
    "claim template in an impossible namespace": (
        {"T.resourceSharing": [shared(namespace="Team_A"), shared("nics", namespace="team-a")]},
        "T.resourceSharing[0].namespace: Invalid: lower-case",
    ),
    "what claims would get from their template": (
        INLINE
        | {
            "T.resourceClaimTemplates[0].templateSpec.metadata": {
                "labels": {"a": "b c"},
                "annotations": {"a b": "c"},
            }
        },
        """T.resourceClaimTemplates[0].templateSpec.metadata.labels[a]: Invalid
        T.resourceClaimTemplates[0].templateSpec.metadata.annotations[a b]: Invalid""",
    ),
    "NVLink group": ({f"group.{MNNVL}": "a.b"}, "group.annotations.grove.io/mnnvl-group: Invalid"),
    "long NVLink group that nothing joins": (
        GPU | {f"metadata.{MNNVL}": "n" * 63, f"front.{MNNVL}": "none"},
        "",
    ),
    "long ComputeDomain": (
        GPU | {f"metadata.{MNNVL}": "n" * 57, "spec.replicas": 11},
        "metadata.annotations.grove.io/mnnvl-group: Invalid: by 1",
    ),
}


@pytest.mark.parametrize(("variation", "errors"), CASES.values(), ids=CASES)
def test_errors(admission, variation, errors):
    admission.expect(admission.create(variation).errors, errors)


WARNINGS = {
    "none": ({f"metadata.{MNNVL}": "fabric"}, ""),
    "restart policy": ({"pod.restartPolicy": "Never"}, "pod.restartPolicy: Warning: is kept"),
    "NVLink without GPUs": ({f"front.{MNNVL}": "fabric"}, "pod: Warning: does not join"),
    "NVLink with claimed GPUs": (
        {
            f"metadata.{MNNVL}": "fabric",
            "group.resourceSharing": [shared(filter={"childCliqueNames": ["head"]})],
        },
        "head.spec.podSpec: Warning: resource claims",
    ),
    "topology": (
        {"T.topologyConstraint": {"topologyName": "site", "pack": {"required": "rack", "preferred": "zone"}}},
        "T.topologyConstraint.pack.preferred: Warning: spec.template.topologyConstraint.pack.required",
    ),
}


@pytest.mark.parametrize(("variation", "warnings"), WARNINGS.values(), ids=WARNINGS)
def test_warnings(admission, variation, warnings):
    verdict = admission.create(variation)
    assert verdict.allowed
    admission.expect(verdict.warnings, warnings)


def test_gang_scheduling_is_the_remedy_for_ignored_constraints(admission):
    packed = {"T.topologyConstraint": {"topologyName": "site", "pack": {"required": "rack"}}}
    profile = {"name": "default-scheduler", "config": {"gangScheduling": False}}
    verdict = admission.create(packed, scheduler={"profiles": [profile]})
    admission.expect(verdict.warnings, "T.topologyConstraint: Warning: gangScheduling: true")
    assert not admission.create(packed).warnings


def test_only_opting_out_is_possible_while_nvlink_is_off(admission):
    verdict = admission.create({f"metadata.{MNNVL}": "none", f"front.{MNNVL}": "fabric"}, network={})
    admission.expect(verdict.errors, "front.annotations.grove.io/mnnvl-group: Invalid: autoMNNVLEnabled")


def test_the_message_has_the_form_of_kubernetes_field_errors(admission):
    one = "spec.replicas: Invalid value: -1: must be at least 0"
    assert admission.create({}).message == ""
    assert admission.create({"spec.replicas": -1}).message == one
    assert admission.create({"spec.replicas": -1, "front.name": ""}).message == (
        f"[spec.template.cliques[0].name: Required value: give the clique a name, {one}]"
    )


def test_a_message_stays_short_and_shows_no_other_values(admission):
    env = [{"name": f"{index}{'x' * 5000}", "value": "hunter2"} for index in range(500)]
    verdict = admission.create({"pod.containers[0].env": env, "head.spec.podSpec": env})
    assert "hunter2" not in verdict.message
    assert len(verdict.message) < 40_000
    assert verdict.errors[-1].detail.startswith("401 more errors")


def test_names_contrived_to_look_alike_are_not_all_compared_in_pairs(admission, monkeypatch):
    names = map("-".join, itertools.product(["<n>", "0"], repeat=10))
    monkeypatch.setattr(_names, "_matches", comparisons := Mock(wraps=_names._matches))
    assert not admission.create({"T.resourceSharing": [shared(name) for name in names]}).allowed
    assert 0 < comparisons.call_count < 2**10
