"""`grove render` and `grove diff`, held against what the operator then does."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import yaml

from grove_api import labels
from harness.waiting import eventually
from harness.workloads import CHILD_KINDS, Workloads, clique, condition, group, name_of, pod_clique_set

SAMPLES = Path(__file__).parents[3] / "samples"


def app(*, router="router:1", worker="worker:1", cpu="1", routers=2, groups=2, replicas=1, **strategy):
    gpus = {"resources": {"limits": {"nvidia.com/gpu": "2"}}}
    manifest = pod_clique_set(
        clique(
            "router",
            routers,
            minAvailable=1,
            container={"image": router, "resources": {"requests": {"cpu": cpu}}},
        ),
        clique("leader", container=gpus),
        clique("worker", container={"image": worker, **gpus}),
        group("model", "leader", "worker", replicas=groups, minAvailable=1),
        replicas=replicas,
    )
    manifest["spec"]["updateStrategy"] = {"type": "RollingRecreate"} | strategy
    return json.dumps(manifest)


@pytest.fixture
def live(cluster, namespace):
    return Workloads(cluster, namespace)


@pytest.fixture
def run(grove, cluster, namespace):
    return lambda command, text, *flags: grove(
        command, "-f", "-", "-n", namespace, "--kubeconfig", cluster.kubeconfig, *flags, stdin=text
    )


def foretold(outcome):
    assert outcome.code == 1, outcome
    found = re.findall(r"^  (restart|delete|create|keep) \d+ pod.*: (.*)$", outcome.out, re.MULTILINE)
    return {verb: set(hosts.split(", ")) for verb, hosts in found}


def carried_out(run, live, text, pods):
    """Applies `text`, waits for that many pods, and says what became of each hostname."""
    before = live.pod_uids()
    assert run("apply", text).code == 0

    def done():
        owner = live.get("pcs", "app")
        if owner["spec"]["updateStrategy"].get("paused"):
            assert condition(owner, "UpdateInProgress").get("reason") == "Paused"
        else:
            assert owner.get("status", {}).get("observedGeneration") == owner["metadata"]["generation"]
            assert condition(owner, "UpdateInProgress").get("status") != "True"
        assert len(live.pods()) == pods

    eventually(done)
    after = live.pod_uids()
    restarted = {host for host in before.keys() & after.keys() if before[host] != after[host]}
    fates = {
        "restart": restarted,
        "delete": before.keys() - after.keys(),
        "create": after.keys() - before.keys(),
    }
    return {verb: hosts for verb, hosts in fates.items() if hosts}


def test_render_and_the_diff_of_a_new_set_name_what_the_operator_then_makes(grove, run, live):
    text = app(replicas=2, groups=3)
    new = run("diff", text)
    assert (new.code, live.all("pcs")) == (1, [])
    assert "create 16 pods, 24 GPUs" in new.out
    summary = grove("render", "-f", "-", "-n", live.namespace, stdin=text).out
    items = json.loads(grove("render", "-f", "-", "-n", live.namespace, "-o", "json", stdin=text).out)[
        "items"
    ]
    carried_out(run, live, text, 16)

    real = {name for kind in CHILD_KINDS if kind != "pod" for name in live.names(kind)}
    assert {name_of(item) for item in items if item["kind"] != "Pod"} == real
    pods = live.pods()
    for pod in (item for item in items if item["kind"] == "Pod"):
        made = pods.pop(pod["spec"]["hostname"])
        assert pod["metadata"]["labels"] == made["metadata"]["labels"]
        assert [v["name"] for v in pod["spec"]["containers"][0]["env"]] == [
            v["name"] for v in made["spec"]["containers"][0]["env"]
        ]
    assert not pods

    assert "podcliqueset.grove.io/app: 16 pods, 24 GPUs" in summary
    counted = {kind: int(n) for n, kind in re.findall(r"(\d+) (\w+?)s?\b", summary.partition("Objects:")[2])}
    assert counted == Counter(item["kind"] for item in items)
    patterns = " ".join(re.findall(r" (app-\S+)$", summary, re.MULTILINE))
    expanded = subprocess.run(["bash", "-c", f"echo {patterns}"], capture_output=True, text=True).stdout
    assert sorted(expanded.split()) == sorted(live.pods())
    same = run("diff", text)
    assert (same.code, same.out) == (0, "")


def test_diff_foretells_each_edit(run, live):
    carried_out(run, live, app(), 6)
    members = {f"app-0-model-{index}-{role}-0" for index in (0, 1) for role in ("leader", "worker")}
    smaller = {"worker": "worker:2", "routers": 3, "groups": 1}
    routers = {f"app-0-router-{index}" for index in range(3)}
    # The edit; the pods after it; what is foretold; whether that happens now.
    for edit, pods, expected, happens in (
        ({"cpu": "1000m"}, 6, {}, True),
        (
            smaller,
            5,
            {
                "restart": {host for host in members if "model-0" in host},
                "delete": {host for host in members if "model-1" in host},
                "create": {"app-0-router-2"},
            },
            True,
        ),
        (smaller | {"router": "router:2", "type": "OnDelete"}, 5, {"keep": routers}, False),
        (smaller | {"router": "router:2", "paused": True}, 5, {"restart": routers}, False),
        (smaller | {"router": "router:2"}, 5, {"restart": routers}, True),
    ):
        generation = live.get("pcs", "app")["metadata"]["generation"]
        outcome = run("diff", app(**edit))
        assert live.get("pcs", "app")["metadata"]["generation"] == generation
        assert foretold(outcome) == expected
        assert ("once the update is resumed" in outcome.out) == ("paused" in edit)
        assert carried_out(run, live, app(**edit), pods) == (expected if happens else {})

    refused = run("diff", app().replace('"roleName": "router"', '"roleName": "leader"'))
    assert refused.code == 2
    assert "roleName" in refused.err


def test_diff_and_scale_on_the_parts_of_a_set(grove, run, live, cluster):
    def scale(*words):
        return grove("scale", *words, "-n", live.namespace, "--kubeconfig", cluster.kubeconfig).err

    carried_out(run, live, app(), 6)
    assert "scale pcsg/app-0-model" in scale("pclq/app-0-model-0-worker", "--replicas=0", "--dry-run")
    assert "warning" not in scale("pclq/app-0-router", "--replicas=1", "--dry-run")
    part = {key: live.get("pcsg", "app-0-model")[key] for key in ("apiVersion", "kind")}
    part |= {"metadata": {"name": "app-0-model"}, "spec": {"replicas": 1}}
    assert "pods may restart or go" in run("diff", json.dumps(part), "--force-conflicts").err

    assert "limits.podsPerSet" in scale("pcsg/app-0-model", "--replicas=200000")
    eventually(lambda: "ERR_LIMIT_EXCEEDED" in str(live.get("pcsg", "app-0-model")["status"]))
    assert foretold(run("diff", app(router="router:2"))) == {"restart": {"app-0-router-0", "app-0-router-1"}}


def test_diff_foretells_deletes_that_wait_for_a_status(run, live):
    def text(workers, groups):
        model = group("model", "worker", recovery={"policy": "RecreateReplica"})
        idle = group("idle", "helper", replicas=groups)
        manifest = pod_clique_set(clique("worker", workers, minAvailable=1), clique("helper"), model, idle)
        manifest["spec"]["updateStrategy"] = {"type": "RollingRecreate"}
        return json.dumps(manifest)

    carried_out(run, live, text(2, 1), 3)
    eventually(lambda: "readyRanks" in live.status("pclq", "app-0-model-0-worker"))
    eventually(lambda: "establishedAt" in live.status("pcsg", "app-0-idle"))
    expected = {
        "delete": {"app-0-model-0-worker-1", "app-0-idle-0-helper-0"},
        "restart": {"app-0-model-0-worker-0"},
    }
    assert foretold(run("diff", text(1, 0))) == expected
    assert carried_out(run, live, text(1, 0), 1) == expected

    expected = {
        "create": {"app-0-model-0-worker-1", "app-0-model-0-worker-2"},
        "restart": {"app-0-model-0-worker-0"},
    }
    assert foretold(run("diff", text(3, 0))) == expected
    assert carried_out(run, live, text(3, 0), 3) == expected


def test_diff_adopts_another_operators_hashes(run, live, cluster):
    carried_out(run, live, app(groups=1), 4)
    cluster.stop("operator")
    try:
        live.delete("revision", *live.names("revision"))
        for kind in ("pclq", "pod"):
            for name in live.names(kind):
                live.patch(kind, name, {"metadata": {"labels": {labels.POD_TEMPLATE_HASH: "5555"}}})
        live.patch("pcs", "app/status", {"status": {"currentGenerationHash": "9999"}})
        outcome = run("diff", app(groups=1, router="router:2"))
    finally:
        cluster.start("operator")
    assert "Go operator" in outcome.err
    assert foretold(outcome) == {"restart": {"app-0-router-0", "app-0-router-1"}}
    eventually(lambda: live.names("revision"))
    assert carried_out(run, live, app(groups=1, router="router:2"), 4) == foretold(outcome)


def test_diff_hides_secrets_spells_out_escapes_and_goes_on_after_a_conflict(run, live):
    live.create("secret", {"metadata": {"name": "key"}, "stringData": {"a": "old", "b": "same"}})
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "data": {"a": "bmV3"}}
    other = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"x": "\x1b[2J"}}
    text = yaml.safe_dump_all([secret, other])
    refused = run("diff", text)
    assert refused.code == 2
    assert "--force-conflicts" in refused.err
    assert r'x: "\e[2J"' in refused.out
    forced = run("diff", text, "--force-conflicts")
    assert forced.code == 1
    assert "+  a: '*** (after)'" in forced.out
    assert not re.search("bmV3|b2xk|c2FtZQ", forced.out)


def test_diff_without_a_cluster_is_not_taken_for_a_difference(grove):
    outcome = grove("diff", "-f", "-", stdin=app())
    assert outcome.code == 2
    assert "no cluster is configured" in outcome.err


def test_a_set_under_kueue_is_rendered_as_if_it_were_admitted(grove):
    summary = grove("render", "-f", SAMPLES / "kueue.yaml").out
    assert "queued: 4 pods, 32 GPUs" in summary
    assert "2 Workloads" in summary


def test_samples_that_need_more_than_pods_render_whole(grove):
    files = [
        f"-f{SAMPLES / name}.yaml"
        for name in ("disaggregated", "nvlink", "shared-claims", "start-order", "kai")
    ]
    summary, names = grove("render", *files), grove("render", *files, "-o", "name")
    assert "would not be created whole" not in summary.err
    assert f"Total: {len(re.findall('^pod/', names.out, re.MULTILINE))} pods" in summary.out
    for kind in ("computedomain.resource.nvidia.com/", "resourceclaim.resource.k8s.io/", "podgroup."):
        assert kind in names.out
    assert "llm: 9 pods, 56 GPUs" in summary.out
    documents = grove("render", "-f", SAMPLES / "topology.yaml", "-o", "yaml").out
    assert any(
        "topologyConstraint" in each["spec"]
        for each in yaml.safe_load_all(documents)
        if each["kind"] == "PodGang"
    )


@pytest.mark.parametrize(("gang_scheduling", "gated"), [(False, 2), (True, 6)])
def test_render_gates_every_pod_under_gang_scheduling(grove, tmp_path, gang_scheduling, gated):
    profile = {"name": "default-scheduler", "config": {"gangScheduling": gang_scheduling}}
    (config := tmp_path / "operator.yaml").write_text(json.dumps({"scheduler": {"profiles": [profile]}}))
    items = json.loads(grove("render", "-f", "-", "--config", config, "-o", "json", stdin=app()).out)["items"]
    pods = [item for item in items if item["kind"] == "Pod"]
    assert (len(pods), sum("schedulingGates" in pod["spec"] for pod in pods)) == (6, gated)


def test_a_large_set_renders_in_a_few_lines(grove):
    outcome = grove("render", "-f", "-", stdin=app(replicas=100, groups=400))
    assert "80200 pods, 160000 GPUs" in outcome.out
    assert "app-{0..99}-model-{0..399}-worker-0" in outcome.out
    assert len(outcome.out.splitlines()) < 10


def test_render_refuses_what_validate_or_the_limits_refuse(grove, tmp_path):
    invalid = app().replace('"minAvailable": 1', '"minAvailable": 9')
    refused, (reason, *_) = (
        grove("render", "-f", "-", stdin=invalid),
        grove("validate", "-", stdin=invalid).out.splitlines(),
    )
    assert (refused.code, refused.out) == (1, "")
    assert reason in refused.err
    assert "podsPerSet" in grove("render", "-f", "-", stdin=app(replicas=10**6)).err
    config = tmp_path / "operator.yaml"
    config.write_text("clusterDomain: example.test")
    assert "app-0.default.svc.example.test" in grove("render", "-f", "-", "--config", config, stdin=app()).out


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"metadata": {"name": "gpu", "labels": None}}, ""),
        ({"metadata": {"name": "gpu", "labels": {"v": 1}}}, "metadata.labels[v]: must be a string"),
        ({"spec": [{"spec": {}}]}, "spec: must be a mapping"),
        ({"spec": {"metadata": {"labels": ["a"]}}}, "spec.metadata.labels: must be a mapping"),
    ],
)
def test_render_says_what_is_malformed_in_a_claim_template(grove, fields, problem):
    sharing = pod_clique_set(clique("a"), resourceSharing=[{"name": "gpu", "scope": "AllReplicas"}])
    template = {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "ResourceClaimTemplate",
        "metadata": {"name": "gpu"},
        "spec": {"spec": {"devices": {"requests": [{"name": "given"}]}}},
    }
    text = f"{json.dumps(sharing)}\n{json.dumps(template | fields)}"
    outcome = grove("render", "-f", "-", "-o", "yaml", stdin=text)
    if problem:
        assert outcome.code == 1
        assert f"error: stdin:2: {problem}" in outcome.err
    else:
        assert "name: given" in outcome.out


def test_diff_and_apply_keep_the_counts_that_a_manifest_drops(run, live):
    manifest = pod_clique_set(clique("a", 2), clique("w"), group("g", "w", replicas=2))
    run("apply", json.dumps(manifest))
    spec = live.settled()["spec"]
    del manifest["spec"]["replicas"], manifest["spec"]["template"]["cliques"][0]["spec"]["replicas"]
    del manifest["spec"]["template"]["podCliqueScalingGroups"][0]["replicas"]
    for command in ("diff", "apply"):
        assert run(command, json.dumps(manifest)).code == 0
    assert live.get("pcs", "app")["spec"] == spec


def test_diff_as_json_and_as_a_guard_against_restarts(run, live):
    carried_out(run, live, app(), 6)
    assert run("diff", app(routers=3), "--fail-on-restart").code == 0
    assert run("diff", app(routers=1), "--fail-on-restart").code == 1
    canary = json.loads(app(worker="worker:2"))
    canary["spec"]["template"]["podCliqueScalingGroups"][0]["rollingUpdate"] = {"partition": 1}
    canary["spec"]["template"]["cliques"].append(clique("cache"))
    outcome = run("diff", json.dumps(canary), "--fail-on-restart", "-o", "json")
    [found] = json.loads(outcome.out)["objects"]
    assert (outcome.code, found["name"], found["changed"]) == (1, "app", True)
    assert any("worker:2" in line for line in found["diff"])
    assert found["pods"] == {
        "restart": ["app-0-model-1-leader-0", "app-0-model-1-worker-0"],
        "delete": [],
        "create": ["app-0-cache-0"],
        "keepOld": ["app-0-model-0-leader-0", "app-0-model-0-worker-0"],
    }
