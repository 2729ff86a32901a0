"""`grove convert`, through the command. Every output is read back as kubectl would, and validated."""

import json

import pytest
import yaml

from grovectl import manifests

LWS = "leaderworkerset.sigs.k8s.io/"
GROUP = "grove.io/podcliquescalinggroup"
RANK, REPLICA = f"{GROUP}-pod-index", f"{GROUP}-replica-index"
APP = "app.kubernetes.io/name"
TEMPLATES = "spec.leaderWorkerTemplate"
WORKER = f"{TEMPLATES}.workerTemplate"


def template(metadata=None, spec=None, **container):
    pod = {"containers": [{"name": "main", "image": "server:1", **container}], **(spec or {})}
    return {"metadata": metadata or {}, "spec": pod}


def lws_spec(spec=None, **templates):
    return {"leaderWorkerTemplate": {"size": 3, "workerTemplate": template(), **templates}, **(spec or {})}


def lws(name="llm", metadata=None, spec=None, **templates):
    """`spec` adds to its spec, and other keywords to its `leaderWorkerTemplate`."""
    own = other("LeaderWorkerSet", lws_spec(spec, **templates), name, "leaderworkerset.x-k8s.io/v1")
    own["metadata"] |= metadata or {}
    return own


def role(name, spec=None, **fields):
    return {"name": name, "spec": lws_spec(spec), **fields}


def disaggregated(*roles, name="llm", **spec):
    spec["roles"] = list(roles or (role("prefill"), role("decode")))
    return other("DisaggregatedSet", spec, name, "disaggregatedset.x-k8s.io/v1")


def other(kind, spec, name="front", version="v1", **metadata):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def update(**settings):
    return {"rolloutStrategy": {"type": "RollingUpdate", "rollingUpdateConfiguration": settings}}


def from_field(name, path):
    return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}}


def as_text(*documents):
    return "\n---\n".join(json.dumps(each, indent=1) for each in documents)


class Converted:
    def __init__(self, documents, err):
        self.documents, self.err = documents, err
        self.warnings = [line.partition("warning: ")[2] for line in err.splitlines() if "warning: " in line]
        self.set = next(each for each in documents if each["kind"] == "PodCliqueSet")
        self.template = self.set["spec"]["template"]
        self.groups = self.template["podCliqueScalingGroups"]
        self.cliques = {each["name"]: each for each in self.template["cliques"]}

    def pod(self, clique):
        return self.cliques[clique]["spec"]["podSpec"]

    def variables(self, clique):
        variables = self.pod(clique)["containers"][0]["env"]
        return {
            each["name"]: each.get("value") or each["valueFrom"]["fieldRef"]["fieldPath"]
            for each in variables
        }


@pytest.fixture
def convert(grove, tmp_path):
    def run(*documents, arguments=("-f", "-")):
        outcome = grove("convert", *arguments, stdin=as_text(*documents))
        assert outcome.code == 0, outcome.err
        (saved := tmp_path / "converted.out").write_text(outcome.out)
        checked = grove("validate", saved)
        assert checked.code == 0, checked.out
        return Converted([each.body for each in manifests.scan([str(saved)]).manifests], outcome.err)

    return run


def test_a_leader_and_workers_become_one_group(convert):
    command = ["sh", "-c", "serve $(LWS_LEADER_ADDRESS) \\\n  --rank=${LWS_WORKER_INDEX} \n"]
    done = convert(
        lws(
            metadata={"namespace": "models", "labels": {"team": "a"}, "annotations": {"note": "b"}},
            spec={"replicas": 4},
            leaderTemplate=template(
                {"labels": {"role": "leader"}, "annotations": {"scrape": "yes"}}, image="head:1"
            ),
            workerTemplate=template(command=command, ports=[{"containerPort": 80}]),
        )
    )
    assert done.warnings == []
    assert done.set["metadata"] == {
        "name": "llm",
        "namespace": "models",
        "labels": {"team": "a"},
        "annotations": {"note": "b"},
    }
    assert done.set["spec"]["replicas"] == 1
    assert done.groups == [
        {
            "name": "model",
            "cliqueNames": ["leader", "worker"],
            "replicas": 4,
            "recovery": {"policy": "RecreateReplica"},
        }
    ]
    assert [each["spec"]["replicas"] for each in done.cliques.values()] == [1, 2]
    assert done.cliques["leader"]["labels"] == {"role": "leader", "lws.grove.io/name": "llm"}
    assert done.cliques["leader"]["annotations"] == {"scrape": "yes"}
    assert done.pod("leader")["containers"][0]["image"] == "head:1"
    [worker] = done.pod("worker")["containers"]
    del worker["env"]
    assert worker == {
        "name": "main",
        "image": "server:1",
        "command": command,
        "ports": [{"containerPort": 80}],
    }


def test_the_variables_come_first_in_every_container(convert):
    own = [{"name": "URL", "value": "http://$(LWS_LEADER_ADDRESS)"}, {"name": "LWS_GROUP_SIZE", "value": "9"}]
    done = convert(
        lws(workerTemplate=template(spec={"initContainers": [{"name": "fetch", "image": "a"}]}, env=own))
    )
    added = [
        {
            "name": "LWS_LEADER_ADDRESS",
            "value": "$(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)-leader-0.$(GROVE_HEADLESS_SERVICE)",
        },
        {"name": "LWS_GROUP_SIZE", "value": "$(GROVE_PCSG_TEMPLATE_NUM_PODS)"},
        {"name": "LWS_WORKER_INDEX", "value": "$(GROVE_PCSG_POD_INDEX)"},
    ]
    for clique in ("leader", "worker"):
        assert done.pod(clique)["containers"][0]["env"] == [*added, own[0]]
        assert done.pod(clique)["initContainers"][0]["env"] == added
    assert done.groups[0]["recovery"]["containers"] == ["fetch", "main"]
    [warning] = done.warnings
    assert warning.startswith(f"{WORKER}.spec.containers[0].env[1]: is replaced")


def test_a_pod_reads_the_labels_that_stand_for_the_old_ones(convert):
    keys = {
        "RANK": f"{LWS}worker-index",
        "GROUP": f"{LWS}group-index",
        "SET": f"{LWS}name",
        "ORDINAL": "apps.kubernetes.io/pod-index",
    }
    variables = [from_field(name, f"metadata.labels['{key}']") for name, key in keys.items()]
    variables.append(from_field("SIZE", f"metadata.annotations['{LWS}size']"))
    term = {
        "topologyKey": "rack",
        "labelSelector": {"matchLabels": {f"{LWS}name": "llm"}},
        "matchLabelKeys": [f"{LWS}group-key"],
    }
    affinity = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    done = convert(lws(workerTemplate=template(spec={"affinity": affinity}, env=variables)))

    assert done.warnings == []
    new = {"RANK": RANK, "GROUP": REPLICA, "SET": "lws.grove.io/name", "ORDINAL": RANK}
    assert (
        done.variables("worker").items()
        >= {name: f"metadata.labels['{key}']" for name, key in new.items()}.items()
    )
    assert done.variables("leader")["ORDINAL"] == f"metadata.labels['{REPLICA}']"
    assert done.variables("worker")["SIZE"] == "$(GROVE_PCSG_TEMPLATE_NUM_PODS)"
    assert done.pod("worker")["affinity"]["podAffinity"][
        "requiredDuringSchedulingIgnoredDuringExecution"
    ] == [
        {
            "topologyKey": "rack",
            "labelSelector": {"matchLabels": {"lws.grove.io/name": "llm"}},
            "matchLabelKeys": [GROUP, REPLICA],
        }
    ]


@pytest.mark.parametrize("size", [1, None])
def test_a_group_of_one_has_no_workers(convert, size):
    done = convert(lws(size=size, spec={"startupPolicy": "LeaderReady"}))
    assert (list(done.cliques), done.groups[0]["cliqueNames"], done.warnings) == (["leader"], ["leader"], [])


@pytest.mark.parametrize(
    ("original", "field", "value"),
    [
        (lws(spec={"replicas": 0}), "replicas", 0),
        (lws(), "replicas", None),
        (lws(restartPolicy="RecreateGroupAfterStart"), "recovery", {"policy": "RecreateReplica"}),
        (lws(restartPolicy="None"), "recovery", {"policy": "ReplacePod"}),
        (lws(restartPolicy="Default"), "recovery", {"policy": "ReplacePod"}),
        (lws(spec=update(maxSurge=2)), "rollingUpdate", {"maxUnavailable": 1, "maxSurge": 2}),
        (
            lws(spec=update(maxSurge="50%", maxUnavailable=0, partition=1)),
            "rollingUpdate",
            {"maxUnavailable": 0, "maxSurge": "50%", "partition": 1},
        ),
    ],
)
def test_the_settings_of_the_group(convert, original, field, value):
    assert convert(original).groups[0].get(field) == value


def test_workers_start_after_a_ready_leader(convert):
    done = convert(lws(spec={"startupPolicy": "LeaderReady"}))
    assert done.template["cliqueStartupType"] == "CliqueStartupTypeExplicit"
    assert [each["spec"].get("startsAfter") for each in done.cliques.values()] == [None, ["leader"]]


def test_each_clique_gets_the_claim_templates(convert):
    claim = {
        "metadata": {"name": "cache"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    }
    stored = claim | {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": {"phase": "Pending"}}
    mounts = template(volumeMounts=[{"name": "cache", "mountPath": "/cache"}])
    retention = {"whenDeleted": "Delete"}
    done = convert(
        lws(
            workerTemplate=mounts,
            volumeClaimTemplates=[stored],
            persistentVolumeClaimRetentionPolicy=retention,
        )
    )
    for clique in done.cliques.values():
        assert (clique["volumeClaimTemplates"], clique["persistentVolumeClaimRetentionPolicy"]) == (
            [claim],
            retention,
        )
    assert "no data is carried over" in done.err


@pytest.mark.parametrize("leader_has_tpus", [True, False])
def test_tpu_hosts_are_listed_and_numbered_from_0(convert, leader_has_tpus):
    host = template(resources={"limits": {"google.com/tpu": 4}})
    variables = convert(
        lws(workerTemplate=host, leaderTemplate=host if leader_has_tpus else template())
    ).variables("worker")
    pods = ["leader-0", "worker-0", "worker-1"][not leader_has_tpus :]
    hosts = [f"$(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)-{pod}.$(GROVE_HEADLESS_SERVICE)" for pod in pods]
    assert variables["TPU_WORKER_HOSTNAMES"].split(",") == hosts
    assert variables["TPU_PROCESS_ADDRESSES"].split(",") == [f"{each}:8476" for each in hosts]
    assert variables["TPU_WORKER_ID"] == (
        "$(GROVE_PCSG_POD_INDEX)" if leader_has_tpus else "$(GROVE_PCLQ_POD_INDEX)"
    )


def test_queues_are_kept(convert):
    queue = {"kueue.x-k8s.io/queue-name": "gpus"}
    for original in (
        lws(metadata={"labels": queue}),
        disaggregated(role("a", metadata={"labels": queue}), role("b")),
    ):
        done = convert(original)
        assert done.set["metadata"]["labels"] == queue
        assert {done.pod(name)["schedulerName"] for name in done.cliques} == {"kueue"}
    annotations = {"scheduling.volcano.sh/queue-name": "gpus"}
    done = convert(
        lws(metadata={"annotations": annotations}, workerTemplate=template(spec={"schedulerName": "volcano"}))
    )
    assert done.set["metadata"]["annotations"] == {"scheduling.grove.io/volcano-queue": "gpus"}


def test_kueues_required_topology_packs_the_group_if_leader_and_workers_share_it(convert):
    def original(leader_group):
        def pod(group):
            annotations = {"podset-required-topology": "example.com/rack", "podset-group-name": group}
            own = {f"kueue.x-k8s.io/{key}": value for key, value in annotations.items()}
            return template({"annotations": own, "labels": {"kueue.x-k8s.io/queue-name": "gpus"}})

        return lws(leaderTemplate=pod(leader_group), workerTemplate=pod("all"))

    together, apart = convert(original("all")), convert(original("leader"))
    assert together.set["metadata"]["labels"] == {"kueue.x-k8s.io/queue-name": "gpus"}
    assert together.groups[0]["topologyConstraint"]["pack"] == {"required": "rack"}
    assert "affinity" not in together.pod("worker")
    assert "left out" not in together.err
    assert "topologyConstraint" not in apart.groups[0]
    assert "podset-required-topology: is left out" in apart.err


def test_sets_with_one_exclusive_key_share_a_binding_and_a_given_one_is_used(convert):
    exclusive = {"annotations": {f"{LWS}exclusive-topology": "example.com/rack"}}
    done = convert(lws("a", exclusive), lws("b", exclusive))
    assert [each["kind"] for each in done.documents] == [
        "ClusterTopologyBinding",
        "PodCliqueSet",
        "PodCliqueSet",
    ]
    assert done.documents[0]["spec"] == {"levels": [{"domain": "rack", "key": "example.com/rack"}]}
    assert done.groups[0]["topologyConstraint"] == {
        "topologyName": "example-com-rack",
        "pack": {"required": "rack"},
    }
    assert "topologyAwareScheduling.enabled" in done.err

    levels = {"levels": [{"domain": "cabinet", "key": "example.com/rack"}]}
    done = convert(lws("a", exclusive), other("ClusterTopologyBinding", levels, "ours", "grove.io/v1alpha1"))
    assert len(done.documents) == 2
    assert done.groups[0]["topologyConstraint"] == {"topologyName": "ours", "pack": {"required": "cabinet"}}


def test_roles_become_groups_and_slices_become_replicas(convert):
    prefill = role(
        "prefill", {"replicas": 2} | update(maxUnavailable=2), metadata={"annotations": {"a": "b"}}
    )
    done = convert(disaggregated(prefill, role("decode", {"replicas": 3}), slices=2))
    assert done.warnings == []
    assert done.set["spec"]["replicas"] == 2
    assert done.set["spec"]["updateStrategy"] == {"type": "Coherent", "updateScope": "AllComponents"}
    assert [(each["name"], each["replicas"], *each["cliqueNames"]) for each in done.groups] == [
        ("prefill", 2, "prefill-leader", "prefill-worker"),
        ("decode", 3, "decode-leader", "decode-worker"),
    ]
    assert (done.groups[0]["rollingUpdate"], done.groups[0]["annotations"]) == (
        {"maxUnavailable": 2},
        {"a": "b"},
    )
    assert "-decode-leader-0." in done.variables("decode-worker")["LWS_LEADER_ADDRESS"]
    assert done.cliques["decode-worker"]["labels"] == {
        "disaggregatedset.x-k8s.io/name": "llm",
        "disaggregatedset.x-k8s.io/role": "decode",
    }


def test_a_roles_label_that_its_pods_have_too_is_not_lost(convert):
    own = {"labels": {"tier": "gpu"}}
    done = convert(disaggregated(role("a", metadata=own) | {"spec": lws_spec(workerTemplate=template(own))}))
    assert (done.cliques["a-leader"]["labels"]["tier"], done.warnings) == ("gpu", [])


@pytest.mark.parametrize("length", [34, 35, 38, 39, 43])
def test_a_long_name_is_kept_if_any_naming_has_room(convert, length):
    done = convert(lws("a" * length, spec={"replicas": 999}))
    assert (done.set["metadata"]["name"], done.warnings) == ("a" * length, [])
    leader, worker = done.groups[0]["cliqueNames"]
    assert f"-{leader}-0." in done.variables(worker)["LWS_LEADER_ADDRESS"]


@pytest.mark.parametrize(
    "make",
    [
        lws,
        lambda name: disaggregated(role("p" * 63, {"replicas": 999}), role("p" * 62), name=name, slices=20),
    ],
)
def test_names_that_are_too_long_stay_apart(convert, make):
    done = convert(make("a" * 60 + "-1"), make("a" * 60 + "-2"))
    first, second = (each["metadata"]["name"] for each in done.documents)
    assert first != second
    assert (
        f"metadata.name: does not fit into the names of Grove's pods: the set is named {first}"
        in done.warnings
    )


@pytest.mark.parametrize(
    ("original", "path"),
    [
        (lws(spec={"futureField": 1}), "spec.futureField"),
        (lws(workerTemplate=template(zzz=1)), f"{WORKER}.spec.containers[0].zzz"),
        (lws(workerTemplate=template({"name": "pod"})), f"{WORKER}.metadata.name"),
        (lws(workerTemplate=template(spec={"subdomain": "ours"})), f"{WORKER}.spec.subdomain"),
        (lws(workerTemplate=template({"labels": {APP: "x"}})), f"{WORKER}.metadata.labels.{APP}"),
        (
            lws(workerTemplate=template(env=[from_field("KEY", f"metadata.labels['{LWS}group-key']")])),
            f"{WORKER}.spec.containers[0].env[0].valueFrom.fieldRef.fieldPath",
        ),
        (lws(workerTemplate=template(args=["--head=llm-0.llm:80"])), f"{WORKER}.spec.containers[0].args[0]"),
        (lws(workerTemplate=template(args=["rank=${HOSTNAME##*-}"])), f"{WORKER}.spec.containers[0].args[0]"),
        (lws(size=1, leaderTemplate=template(), workerTemplate={}), WORKER),
        (lws(metadata={"finalizers": ["example.com/keep"]}), "metadata.finalizers"),
        (
            lws(metadata={"annotations": {f"{LWS}subgroup-exclusive-topology": "rack"}}),
            f"metadata.annotations.{LWS}subgroup-exclusive-topology",
        ),
        (
            lws(spec={"networkConfig": {"subdomainPolicy": "UniquePerReplica"}}),
            "spec.networkConfig.subdomainPolicy",
        ),
        (
            disaggregated(role("a", update(maxSurge=1)), role("b")),
            "spec.roles[0].spec.rolloutStrategy.rollingUpdateConfiguration.maxSurge",
        ),
        (
            disaggregated(role("a", update(maxUnavailable=0)), role("b")),
            "spec.roles[0].spec.rolloutStrategy.rollingUpdateConfiguration.maxUnavailable",
        ),
        (
            disaggregated(role("a"), role("b", metadata={"labels": {"x": "y"}})),
            "spec.roles[1].metadata.labels.x",
        ),
        (disaggregated(role("a"), role("b", scaling={"mode": "External"})), "spec.roles[1].scaling"),
    ],
)
def test_a_field_with_no_equal_is_named_once(convert, original, path):
    assert [warning.partition(": ")[0] for warning in convert(original).warnings] == [path]


@pytest.mark.parametrize(
    ("original", "message"),
    [
        (lws(subGroupPolicy={"subGroupSize": 1}), f"{TEMPLATES}.subGroupPolicy: has no equivalent in Grove"),
        (lws(spec={"replica": 2}), "spec.replica: unknown field: did you mean replicas?"),
        (lws(spec={"size": 2}), "spec.size: unknown field: it belongs under leaderWorkerTemplate"),
        (lws(size="2"), f"{TEMPLATES}.size: must be an integer"),
        (lws(size=0), f"{TEMPLATES}.size: must be at least 1"),
        (lws(restartPolicy="Always"), f"{TEMPLATES}.restartPolicy: must be"),
        (lws(workerTemplate=None), f"{WORKER}: is required"),
        (lws(workerTemplate={}), f"{WORKER}.spec: is required"),
        (lws(workerTemplate=template(spec={"nodeName": "a"})), f"{WORKER}.spec.nodeName: "),
        (
            lws(spec=update(maxUnavailable=0)),
            "spec.rolloutStrategy.rollingUpdateConfiguration.maxUnavailable: ",
        ),
        (lws(name=None), "metadata.name: is required"),
        (lws(name="Chät"), "metadata.name: must be at most 63 lower-case"),
        (lws() | {"kind": "leaderworkerset"}, "kind: must be LeaderWorkerSet or DisaggregatedSet"),
        (lws(name="good"), "metadata.name: the object at stdin:"),
        (lws() | {"apiVersion": "v1"}, "apiVersion: must be leaderworkerset.x-k8s.io/v1"),
        (disaggregated(role("a"), role("a")), "spec.roles[1]"),
        (
            disaggregated(placementPolicy={"type": "ExclusiveSlice"}),
            "spec.placementPolicy.topology: is required",
        ),
    ],
)
def test_an_error_names_the_field_and_nothing_is_printed(grove, original, message):
    outcome = grove("convert", "-f", "-", stdin=as_text(lws("good"), original))
    assert (outcome.code, outcome.out) == (1, "")
    [error] = outcome.err.splitlines()
    assert error.startswith("error: stdin:")
    assert message in error


def test_a_message_has_the_line_of_its_field(grove, tmp_path):
    text = yaml.safe_dump(lws(workerTemplate=template(spec={"nodeName": "a"})))
    (path := tmp_path / "llm.yaml").write_text(text)
    line = text[: text.index("nodeName")].count("\n") + 1
    assert grove("convert", "-f", path).err.startswith(f"error: {path}:{line}: ")


def test_selectors_follow_the_pods(convert):
    old, new = {f"{LWS}name": "llm", f"{LWS}worker-index": "0"}, {"lws.grove.io/name": "llm", RANK: "0"}
    expression = {"key": f"{LWS}name", "operator": "In", "values": ["llm"]}
    done = convert(
        other("Service", {"selector": old}),
        other("PodDisruptionBudget", {"selector": {"matchExpressions": [expression]}}),
        other(
            "NetworkPolicy",
            {"podSelector": {}, "ingress": [{"from": [{"podSelector": {"matchLabels": old}}]}]},
        ),
        lws(),
    )
    assert done.warnings == []
    assert [each["spec"] for each in done.documents[:3]] == [
        {"selector": new},
        {"selector": {"matchExpressions": [expression | {"key": "lws.grove.io/name"}]}},
        {"podSelector": {}, "ingress": [{"from": [{"podSelector": {"matchLabels": new}}]}]},
    ]
    assert "service/front changed" in done.err


def test_a_selector_of_a_label_that_grove_overwrites_follows_only_if_it_selects_no_other_pods(convert):
    own = {APP: "chat"}
    given = [
        lws(workerTemplate=template({"labels": own})),
        other("Service", {"selector": own}),
        other("ServiceMonitor", {"selector": {"matchLabels": own}}),
    ]
    done = convert(*given)
    assert done.cliques["leader"]["labels"]["lws.grove.io/app-name"] == "chat"
    assert done.documents[1:] == [other("Service", {"selector": {"lws.grove.io/app-name": "chat"}}), given[2]]

    given.append(
        other("Deployment", {"selector": {"matchLabels": own}, "template": template({"labels": own})})
    )
    done = convert(*given)
    assert done.documents[1:] == given[1:]
    assert "spec.selector: is unchanged, since it also selects other pods" in done.err


@pytest.mark.parametrize(
    ("original", "kind", "name", "group"),
    [
        (lws(), "LeaderWorkerSet", "llm", "llm-0-model"),
        (disaggregated(), "DisaggregatedSetRoleScaler", "llm-decode", "llm-0-decode"),
    ],
)
def test_an_autoscaler_scales_the_group(convert, original, kind, name, group):
    target = {"apiVersion": original["apiVersion"], "kind": kind, "name": name}
    done = convert(original, other("HorizontalPodAutoscaler", {"scaleTargetRef": target, "maxReplicas": 4}))
    target = {"apiVersion": "grove.io/v1alpha1", "kind": "PodCliqueScalingGroup", "name": group}
    assert (done.documents[1]["spec"], done.warnings) == ({"scaleTargetRef": target, "maxReplicas": 4}, [])


@pytest.mark.parametrize(
    ("given", "path"),
    [
        (other("Service", {"selector": {f"{LWS}name": "another"}}), "spec.selector"),
        (other("Service", {"selector": {f"{LWS}name": "llm"}}, namespace="elsewhere"), "spec.selector"),
        (other("Service", {"selector": {f"{LWS}name": "llm", f"{LWS}group-key": "abc"}}), "spec.selector"),
        (
            other("ScaledObject", {"scaleTargetRef": {"kind": "LeaderWorkerSet", "name": "another"}}),
            "spec.scaleTargetRef",
        ),
        (other("ConfigMap", None) | {"data": {"run": f"kubectl get pods -l {LWS}name=llm"}}, "data.run"),
    ],
)
def test_a_reference_that_cannot_follow_is_unchanged_and_named(convert, given, path):
    done = convert(lws(metadata={"namespace": "models"}), given)
    assert done.documents[1] == given
    assert {warning.partition(": ")[0] for warning in done.warnings} == {path}


def test_other_objects_keep_every_value(convert):
    texts = [
        "y",
        "N",
        "on",
        "1e3",
        "0o17",
        "010",
        "1_000",
        "1:30",
        "2024-01-02",
        "",
        "~",
        "<<",
        "a\n b \n\n",
        "\tü🙂\x1b",
    ]
    given = other("ConfigMap", {"numbers": [1, 0.5, 1e-9, True, None]}) | {
        "data": {text: text for text in texts}
    }
    assert convert(lws(), given).documents[1] == given


def test_what_kubectl_get_prints_gives_the_same_set(convert):
    state = {"uid": "1", "resourceVersion": "7", "generation": 2, "creationTimestamp": "2025-01-01T00:00:00Z"}
    applied = {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(lws())}}
    defaults = {"startupPolicy": "LeaderCreated", "networkConfig": {"subdomainPolicy": "Shared"}}
    stored = lws(
        metadata=state | applied, spec=defaults, workerTemplate=template({"creationTimestamp": None})
    )
    owner = {"apiVersion": stored["apiVersion"], "kind": "LeaderWorkerSet", "name": "llm", "uid": "1"}
    headless = other("Service", {"selector": {f"{LWS}name": "llm"}}, "llm", ownerReferences=[owner])
    front = other("Service", {"selector": {f"{LWS}name": "llm"}}, **state)

    done = convert(
        {"apiVersion": "v1", "kind": "List", "items": [stored | {"status": {"replicas": 1}}, headless, front]}
    )
    assert done.documents == [
        convert(lws()).set,
        other("Service", {"selector": {"lws.grove.io/name": "llm"}}),
    ]
    assert done.warnings == [
        "metadata.ownerReferences: service/llm is left out: it was made for a converted object"
    ]
    assert "without the stored object's status, uid" in done.err


def test_the_leader_worker_sets_of_a_disaggregated_set_are_not_converted_twice(convert):
    owner = {
        "apiVersion": "disaggregatedset.x-k8s.io/v1",
        "kind": "DisaggregatedSet",
        "name": "llm",
        "uid": "1",
    }
    done = convert(lws("llm-0-abc-decode", {"ownerReferences": [owner]}), disaggregated())
    assert done.documents == [convert(disaggregated()).set]


def test_files_and_folders_are_converted_together(convert, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/deep/llm.yaml").write_bytes(
        yaml.safe_dump(lws()).replace("\n", "\r\n").encode("utf-8-sig")
    )
    (tmp_path / "front.json").write_text(as_text(other("Service", {"selector": {f"{LWS}name": "llm"}})))
    done = convert(arguments=("-f", tmp_path / "front.json", "-R", "-f", tmp_path / "in"))
    assert done.documents == [
        other("Service", {"selector": {"lws.grove.io/name": "llm"}}),
        convert(lws()).set,
    ]


def test_converting_again_changes_nothing(grove):
    first = grove(
        "convert",
        "-f",
        "-",
        stdin=as_text(disaggregated(), lws("one"), other("Service", {"selector": {f"{LWS}name": "one"}})),
    )
    second = grove("convert", "-f", "-", stdin=first.out)
    assert (second.code, second.out) == (0, first.out)
    assert second.err == "warning: no LeaderWorkerSet or DisaggregatedSet in -\n"


@pytest.mark.parametrize(("text", "message"), [("", "no objects in -"), ("a: [", "not valid YAML")])
def test_input_without_objects_is_an_error(grove, text, message):
    outcome = grove("convert", "-f", "-", stdin=text)
    assert (outcome.code, outcome.out) == (1, "")
    assert message in outcome.err


@pytest.mark.parametrize(
    ("selector", "words"),
    [
        ({"statefulset.kubernetes.io/pod-name": "llm-0"}, "will select no converted pod"),
        ({f"{LWS}name": "llm", "apps.kubernetes.io/pod-index": "0"}, "will select no converted pod"),
        ({f"{LWS}worker-index": "0"}, "every scaling group of the namespace"),
    ],
)
def test_a_selector_that_would_select_other_pods_gets_a_warning(convert, selector, words):
    assert any(words in each for each in convert(lws(), other("Service", {"selector": selector})).warnings)


@pytest.mark.parametrize(
    "variable",
    [
        {"name": "SELF", "value": "$(POD).llm.default.svc"},
        from_field("HASH", "metadata.labels['controller-revision-hash']"),
    ],
)
def test_a_variable_that_relies_on_a_stateful_set_gets_a_warning(convert, variable):
    assert len(convert(lws(workerTemplate=template(env=[variable]))).warnings) == 1


def test_the_sets_can_be_printed_without_what_selects_them(convert):
    service = other("Service", {"selector": {f"{LWS}name": "llm"}})
    done = convert(lws(), service, arguments=("-f", "-", "--only-sets"))
    assert [each["kind"] for each in done.documents] == ["PodCliqueSet"]


def test_a_pod_that_admission_completes_is_converted_on_request(grove):
    text = as_text(lws(workerTemplate=template(volumeMounts=[{"name": "injected", "mountPath": "/secrets"}])))
    assert grove("convert", "-f", "-", stdin=text).code == 1
    assert "kind: PodCliqueSet" in grove("convert", "-f", "-", "--lenient-pods", stdin=text).out


def test_validate_points_to_the_conversion(grove):
    outcome = grove("validate", "-", stdin=as_text(lws()))
    assert "run `grove convert -f`" in outcome.out + outcome.err
