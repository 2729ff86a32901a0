"""The commands on a set whose gangs are named by epoch."""

import json
import re

import pytest

from grovectl.commands.tree.folding import fit
from grovectl.commands.tree.rows import Row
from harness.waiting import eventually
from harness.workloads import Workloads, clique, group, pod_clique_set

EPOCH = r"\d{19}"


def runner(grove, where):
    def run(line, code=0, stdin=""):
        flags = "--kubeconfig", where.cluster.kubeconfig, "-n", where.namespace
        outcome = grove(*line.split(), *flags, stdin=stdin)
        assert outcome.code == code, outcome
        return outcome

    return run


def manifest(front, back):
    entries = (
        clique("fe", 2, minAvailable=1, container={"image": front}),
        clique("w", container={"image": back}),
    )
    body = pod_clique_set(*entries, group("g", "w", replicas=5))
    body["spec"]["updateStrategy"] = {"type": "Coherent"}
    return json.dumps(body)


def gangs(run, name="app"):
    (root,) = json.loads(run(f"tree {name} -o json").out)
    return {row["name"]: row for row in root["children"][-1]["children"]}


def causes(run, name):
    return json.loads(run(f"why {name} -o json").out)["causes"]


def test_a_stuck_step_is_shown_and_its_correction_goes_as_the_diff_says(grove, here):
    run = runner(grove, here)
    run("apply -f -", stdin=manifest("server:1", "server:1"))
    run("tree app --until-ready --timeout=60s")
    run("apply -f -", stdin=manifest("no-such-image:2", "server:2"))

    def stuck():
        found = causes(run, "app")
        assert [cause["reason"] for cause in found] == ["ImagePull", "RolloutInProgress"]
        root, update = found
        assert "Step 1 of 2 waits for fe to be" in update["message"]
        assert root["chain"][0]["relation"] == "has a step that waits for"
        return root["chain"][0]["name"]

    anchor = eventually(stuck)
    eventually(lambda: gangs(run)[anchor]["state"] == ["Starting", "revision 2", "in flight"])
    rows = gangs(run)
    assert rows[anchor]["children"][0]["state"] == ["0/1 ready", "of 2 in all"]
    assert rows["app-0"]["state"] == ["Running", "revision 1"]
    assert rows["app-0"]["children"][0]["state"] == ["1/1 ready", "of 2 in all"]
    assert list(gangs(run, f"pg/{anchor}")) == [anchor]
    assert f"in flight: {anchor}*; in scope: fe, g" in run("rollout status app --no-watch").out
    assert f"in flight: {anchor}*" in run("describe pcs/app").out

    # The old gang shares a clique with the broken one, and none of its trouble.
    assert run("why app-0").out == "pg/app-0 is healthy: 1 pod ready.\n"
    assert causes(run, "pcsg/app-0-g")[0]["reason"] == "ImagePull"
    run("wait pg/app-0 --timeout=0")
    run("tree pg/app-0 --until-ready --timeout=0")
    assert "app-0-fe" in run(f"wait pg/{anchor} --timeout=0", code=1).err
    entries = run("describe pgm app-0").out
    assert re.search(r"0 +Anchor +\S+ +app-0 +fe=1 ", entries)
    assert re.search(rf"Anchor +\S+ +{anchor} +fe=1 g\[0\]", entries)

    # The group replica in the broken anchor is current, and goes all the same.
    corrected, before = manifest("server:3", "server:2"), here.pod_uids()
    diff = run("diff -f -", code=1, stdin=corrected).out
    assert "restart 7 pods in a Coherent update" in diff
    assert diff.splitlines()[-4:] == [
        "  replica 0 takes 2 steps",
        "    each step starts an anchor gang with 1 pod of fe, 1 replica of g",
        "    and then replaces 1 replica of g",
        "    at the end it replaces 1 replica of g",
    ]
    run("apply -f -", stdin=corrected)
    run("rollout status app --timeout=60s")
    rows = eventually(lambda: len(found := gangs(run)) == 5 and found)
    kinds = ["anchor" if re.fullmatch(f"app-0-{EPOCH}", name) else "scaled" for name in rows]
    assert kinds == ["anchor", "scaled", "anchor", "scaled", "scaled"]
    assert {row["state"][1] for row in rows.values()} == {"revision 3"}
    assert not set(before.values()) & set(here.pod_uids().values())
    assert run("why app").out == "pcs/app is healthy: 7 pods ready.\n"
    assert run("get pgm").out.splitlines()[1].split()[:4] == ["app-0", "0", "5", "2"]

    # An unchanged clique keeps its pods, in whichever anchors they are.
    diff = run("diff -f -", code=1, stdin=manifest("server:4", "server:2")).out
    assert "restart 2 pods in a Coherent update: app-0-fe-0, app-0-fe-1\n  replica 0 takes 1 step\n" in diff
    assert "A step that has begun" in run("rollout pause app").err


def test_why_names_the_anchor_gang_that_the_operator_waits_for(grove, here):
    """A scaled-out replica depends on the base gang, but first yields to a step that is not scheduled yet."""

    def text(image, **pod):
        entries = clique("fe", 2, minAvailable=1, container={"image": image}, pod=pod), clique("w")
        body = pod_clique_set(*entries, group("g", "w"))
        body["spec"]["updateStrategy"] = {"type": "Coherent"}
        return json.dumps(body)

    run = runner(grove, here)
    run("apply -f -", stdin=text("server:1"))
    run("tree app --until-ready --timeout=60s")
    run("apply -f -", stdin=text("server:2", nodeSelector={"pool": "absent"}))
    (anchor,) = eventually(lambda: here.names("pg") - {"app-0"})
    here.scale("pcsg", "app-0-g", 2)
    eventually(lambda: here.pods("app-0-g-1-w"))
    here.condition("pclq", "app-0-g-1-w", "PodCliqueScheduled", "False", saying=f"gang {anchor} is scheduled")

    (root,) = causes(run, "pclq/app-0-g-1-w")
    assert root["reason"] == "NoSuitableNode"
    assert {"relation": "waits for the anchor", "kind": "PodGang", "name": anchor} in root["chain"]


def test_the_gangs_and_statuses_of_grove_0_2_are_understood(grove, control_plane, scratch):
    """Without an operator: the test writes them."""
    there = Workloads(control_plane, scratch)
    run = runner(grove, there)
    first, second, tail = (str(1_700_000_000 * 10**9 + n) for n in range(3))
    own = {
        "app.kubernetes.io/managed-by": "grove-operator",
        "app.kubernetes.io/part-of": "app",
        "grove.io/podcliqueset-replica-index": "0",
    }
    pod_spec = {"containers": [{"name": "main", "image": "server:1"}]}

    def owned_by(short, name):
        owner = there.get(short, name)
        reference = {key: owner[key] for key in ("apiVersion", "kind")} | {"controller": True}
        return {"ownerReferences": [reference | {"name": name, "uid": owner["metadata"]["uid"]}]}

    def create(short, kind, name, spec, marks, status=None, owner=("pcs", "app")):
        version = {"pg": "scheduler.grove.io/v1alpha1", "pod": "v1"}.get(short, "grove.io/v1alpha1")
        metadata = {"name": name, "labels": own | {f"grove.io/{k}": v for k, v in marks.items()}}
        metadata |= owned_by(*owner)
        there.create(short, {"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})
        if status:
            there.patch(short, f"{name}/status", {"status": status})

    there.create("pcs", json.loads(manifest("server:1", "server:1")))
    started = {"updateStartedAt": "2026-01-01T00:00:00Z"}
    turn = {"replicaIndex": 0, "inFlightEpochs": [second], "message": "waiting for a gang", **started}
    progress = {"currentlyUpdating": [turn], "inScopeStandalonePodCliques": ["fe"], **started}
    status = {"observedGeneration": 1, "currentGenerationHash": "new", "updateProgress": progress}
    there.patch("pcs", "app/status", {"status": status})
    member = {"podcliquescalinggroup": "app-0-g", "podcliquescalinggroup-replica-index": "1"}
    scaled = f"app-0-{tail}-g-1"
    create("pclq", "PodClique", "app-0-fe", {"roleName": "fe", "replicas": 2, "podSpec": pod_spec}, {})
    spec = {"roleName": "w", "replicas": 1, "podSpec": pod_spec}
    create("pcsg", "PodCliqueScalingGroup", "app-0-g", {"replicas": 2, "cliqueNames": ["w"]}, {})
    create("pclq", "PodClique", "app-0-g-1-w", spec, member | {"podgang": scaled}, owner=("pcsg", "app-0-g"))
    gated = {"schedulingGates": [{"name": "grove.io/podgang-pending-creation"}]}
    for gang, parent, revision, marks, more in (
        (f"app-0-{first}", "app-0-fe", "old", {}, {"nodeName": "node-0"}),
        (f"app-0-{second}", "app-0-fe", "new", {}, {"schedulerName": "absent"}),
        (scaled, "app-0-g-1-w", "new", member, gated),
    ):
        ready = {"type": "Ready", "status": str(revision == "old"), "reason": "Some", "message": "too few"}
        conditions = [ready | {"lastTransitionTime": started["updateStartedAt"]}]
        spec = {"podgroups": [{"name": parent, "minReplicas": 1, "podReferences": []}]}
        status = {"phase": "Pending", "conditions": conditions}
        create("pg", "PodGang", gang, spec, {"podcliqueset-generation-hash": revision}, status)
        place = marks | {"podclique": parent, "podgang": gang}
        create("pod", "Pod", f"{gang}-x", pod_spec | more, place, owner=("pclq", parent))
    entries = [
        {"epoch": epoch, "role": role, "podCliqueSetGenerationHash": "new", "dependsOn": after, **holds}
        for epoch, role, after, holds in (
            (first, "Anchor", [], {"podCliques": {"fe": 1}}),
            (second, "Anchor", [], {"podCliques": {"fe": 1}, "pcsgReplicaIndices": {"g": [0]}}),
            (tail, "Tail", [first, second], {"pcsgReplicaIndices": {"g": [1]}}),
        )
    ]
    gang_map = {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodGangMap",
        "metadata": {"name": "app-0", "labels": own, **owned_by("pcs", "app")},
    }
    gang_map["spec"] = {"podCliqueSetReplicaIndex": 0, "entries": entries}
    control_plane.request("POST", f"/apis/grove.io/v1alpha1/namespaces/{scratch}/podgangmaps", gang_map)

    states = [
        ["Running", "old revision old"],
        ["Pending", "revision new", "in flight"],
        ["Pending", "revision new"],
    ]
    eventually(lambda: [row["state"] for row in gangs(run, "pgm/app-0").values()] == states)
    said = f"waiting for a gang; in flight: app-0-{second}*; in scope: fe"
    assert said in run("rollout status app --no-watch").out
    run(f"wait pg/app-0-{first} --timeout=0")
    assert "too few" in run(f"wait pg/app-0-{second} --timeout=0", code=1).err
    links = [link for cause in causes(run, f"pg/{scaled}") for link in cause["chain"]]
    assert {"relation": "waits for the anchor", "kind": "PodGang", "name": f"app-0-{second}"} in links
    assert "has no status" in run("wait pgm/app-0", code=1).err
    assert "only lists gangs" in run("why pgm/app-0", code=1).err


def test_gangs_of_different_revisions_are_folded_apart():
    marks = [((f"revision {n}", "dim"),) for n in (1, 2) for _ in range(20)]
    drawn = [Row("gang", str(i), [("Running", ""), *own], marks=own) for i, own in enumerate(marks)]
    summaries = [row.as_data()["state"][:2] for row in fit(drawn, 25) if not row.kind]
    assert summaries[:2] == [["... 12 more gangs", "revision 1"], ["... 12 more gangs", "revision 2"]]


@pytest.mark.parametrize("line", ["get pcs -o jsonpath=x", "why app -o jsonpath=x"])
def test_a_bad_choice_is_refused_in_plain_words(grove, line):
    outcome = grove(*line.split())
    assert outcome.code == 2
    assert "'-o': 'jsonpath=x' is not one of" in outcome.err
