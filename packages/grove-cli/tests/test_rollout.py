"""`grove rollout`, with the real operator."""

import json

import yaml

from harness.waiting import eventually
from harness.workloads import clique, group, image_of, pod_clique_set, uid_of


def apply(run, *entries, strategy=None, **template):
    manifest = pod_clique_set(*entries, **template)
    if strategy:
        manifest["spec"]["updateStrategy"] = {"type": strategy}
    run("apply", "-f", "-", stdin=json.dumps(manifest))


def rolled_out(run):
    assert "successfully rolled out" in run("rollout", "status", "pcs/app", "--timeout=30s").out


def template(here):
    return here.get("pcs", "app")["spec"]["template"]


def test_undo_restores_the_pods_but_not_the_counts_and_the_file_applies_again(run, here):
    first = clique("a", container={"env": [{"name": "OLD", "value": "1"}]}, labels={"old": "1"})
    second = clique("a", 2, container={"image": "server:2"}, annotations={"new": "1"})
    apply(run, first, clique("b"), group("g", "b"))
    rolled_out(run)
    assert "no earlier revision" in run("rollout", "undo", "app", code=1).err
    original = template(here)
    apply(run, second, clique("b"), group("g", "b"))
    rolled_out(run)
    assert {p["spec"]["containers"][0]["image"] for p in here.pods("app-0-a").values()} == {"server:2"}
    edited = template(here)

    _, one, two = (line.split() for line in run("rollout", "history", "app").out.splitlines())
    assert (one[0], one[2:]) == ("1", ["0", "server:1"])
    assert two[:2] == ["2", "(current)"]
    assert " ".join(two[3:]) == "3 a: image server:2, podSpec, labels, annotations"
    shown = yaml.safe_load(run("rollout", "history", "app", "--revision=1").out)
    assert shown["cliques"]["a"]["labels"] == {"old": "1"}
    assert "no revision 7" in run("rollout", "undo", "app", "--to-revision=7", code=1).err
    assert "already has" in run("rollout", "undo", "app", "--to-revision=2").out

    assert "rolled back to revision 1" in run("rollout", "undo", "app").out
    original["cliques"][0]["spec"]["replicas"] = 2
    assert template(here) == original
    apply(run, second, clique("b"), group("g", "b"))
    assert template(here) == edited


def test_a_stall_fails_status_and_undo_ends_it(run):
    pace = {"rollingUpdate": {"progressDeadline": "1s", "maxSurge": 1}}
    apply(run, clique("a") | pace)
    rolled_out(run)
    apply(run, clique("a", container={"image": "never-ready"}) | pace)
    stalled = run("rollout", "status", "app", "--timeout=30s", code=1)
    assert "ProgressDeadlineExceeded" in stalled.err
    assert "successfully" not in stalled.out

    def spare_runs():
        pods = [line.split("pod ")[1].split() for line in run("tree").out.splitlines() if "─ pod " in line]
        assert [(words[1], words[-1]) for words in pods] == [("Ready", "old"), ("NotReady", "spare")]

    # The deadline may pass before the spare has started.
    eventually(spare_runs)
    run("rollout", "undo", "app")
    rolled_out(run)


def test_a_paused_restart_waits_for_resume_and_survives_an_apply(run, here):
    apply(run, clique("a"), clique("b"))
    rolled_out(run)
    before = here.pod_uids()
    assert "choose from a, b" in run("rollout", "restart", "app", "--clique=c", code=1).err
    run("rollout", "pause", "app")
    assert "is paused" in run("rollout", "restart", "app", "--clique=a").err
    apply(run, clique("a"), clique("b"))
    eventually(lambda: "update is paused" in run("rollout", "status", "app", "--watch=false").out)
    assert "not rolled out after" in run("rollout", "status", "app", "--timeout=1ms", code=1).err
    assert here.pod_uids() == before
    run("rollout", "resume", "app")
    rolled_out(run)
    assert [name for name, uid in here.pod_uids().items() if uid != before[name]] == ["app-0-a-0"]


def test_under_on_delete_status_waits_for_the_old_pods(run, here):
    apply(run, clique("a"), strategy="OnDelete")
    rolled_out(run)
    assert "nothing to pause" in run("rollout", "pause", "app", code=1).err
    assert "only when you delete it" in run("rollout", "restart", "app").err
    eventually(lambda: "1 of 1 pod still on an old" in run("rollout", "status", "app", "--watch=false").out)
    here.delete("pod", here.pods()["app-0-a-0"]["metadata"]["name"])
    rolled_out(run)


def test_undo_refuses_a_strangers_revision_and_an_unknown_format(run, here):
    pcs = here.run(clique("a"))
    (real,) = here.all("revision")
    labels = real["metadata"]["labels"]
    owner = {"apiVersion": pcs["apiVersion"], "kind": pcs["kind"], "name": "app", "uid": uid_of(pcs)}
    stranger = {"name": "stranger", "labels": labels}
    here.create("revision", {"metadata": stranger, "revision": 7, "data": real["data"]})
    newer = {"name": "newer", "labels": labels, "ownerReferences": [owner]}
    here.create("revision", {"metadata": newer, "revision": 8, "data": {"format": 2}})
    assert "no revision 7" in run("rollout", "undo", "app", "--to-revision=7", code=1).err
    assert "has format 2" in run("rollout", "undo", "app", code=1).err
    assert "cannot read it" in run("rollout", "history", "app").out


def test_only_sets_roll_out(grove):
    assert grove("rollout", "status", "deployment/app").code == 2


def test_resizing_a_member_is_an_update_that_diff_shows_and_undo_takes_back(run, here):
    def model(workers):
        return clique("ldr"), clique("w", workers, minAvailable=1), group("g", "ldr", "w", replicas=2)

    apply(run, *model(2))
    rolled_out(run)
    before = here.pod_uids()
    assert "restart 4 pods" in run("diff", "-f", "-", code=1, stdin=json.dumps(pod_clique_set(*model(1)))).out

    apply(run, *model(1))
    rolled_out(run)
    assert len(here.pods()) == 4
    assert not set(here.pod_uids().values()) & set(before.values())
    assert run("rollout", "history", "app").out.splitlines()[-1].endswith("w: replicas 1")

    assert "w: replicas 2" in run("rollout", "undo", "app").out
    rolled_out(run)
    assert here.pods().keys() == before.keys()


def test_undo_lowers_the_minimum_of_a_member_that_it_shrinks(run, here):
    for workers in 1, 2:
        apply(run, clique("w", workers, minAvailable=workers), group("g", "w"))
        rolled_out(run)
    run("rollout", "undo", "app")
    rolled_out(run)
    for spec in template(here)["cliques"][0]["spec"], here.get("pclq", "app-0-g-0-w")["spec"]:
        assert (spec["replicas"], spec["minAvailable"]) == (1, 1)


def test_undo_brings_back_roles_members_minimums_and_the_start_order(run, here):
    apply(run, clique("old"), clique("ldr"), clique("w", 2), group("g", "ldr", "w", replicas=2))
    rolled_out(run)
    original, hostnames = template(here), here.pods().keys()
    second = clique("new"), clique("w"), group("g", "w", replicas=2, minAvailable=2)
    apply(run, *second, cliqueStartupType="CliqueStartupTypeInOrder")
    rolled_out(run)
    edited = template(here)
    change = run("rollout", "history", "app").out.splitlines()[-1]
    assert all(
        each in change for each in ("new: added", "old: removed", "group g: cliqueNames, minAvailable 2")
    )
    run("rollout", "undo", "app")
    rolled_out(run)
    assert (template(here), here.pods().keys()) == (original, hostnames)
    # The member's minimum still follows its size, and nothing conflicts.
    apply(run, *second, cliqueStartupType="CliqueStartupTypeInOrder")
    assert template(here) == edited


def test_undo_to_revision_0_aborts_a_canary_as_undo_alone_does(run):
    for image in "v1", "v2":
        held = group("g", "w", replicas=2, rollingUpdate={"partition": 1})
        apply(run, clique("w", container={"image": image}), held)
        run("rollout", "status", "app", "--timeout=30s")
    assert "The canary is aborted" in run("rollout", "undo", "app", "--to-revision=0").err


def test_a_canary_is_shown_as_held_and_is_aborted_or_promoted(run, here):
    def canary(image):
        apply(
            run,
            clique("w", container={"image": image}),
            group("g", "w", replicas=2, rollingUpdate={"partition": 1}),
        )
        return run("rollout", "status", "app", "--timeout=30s").out

    def images():
        return [image_of(pod) for _, pod in sorted(here.pods().items())]

    canary("v1")
    assert "no update that a partition holds" in run("rollout", "promote", "app").out
    for image in "v2", "v3":
        assert "as far as its partition" in canary(image)
        assert images() == ["v1", image]
    assert "grove rollout promote" in run("why", "app").out
    assert "revision 1" in run("rollout", "undo", "app").out
    rolled_out(run)
    assert images() == ["v1", "v1"]
    assert "aborted already" in run("rollout", "undo", "app", code=1).err
    canary("v2")
    run("rollout", "promote", "app")
    rolled_out(run)
    assert "successfully" in canary("v2")
    assert images() == ["v2", "v2"]
    assert "partition removed" in run("rollout", "undo", "app").out
    rolled_out(run)
    assert images() == ["v1", "v1"]


def test_one_group_replica_is_restarted_once(run, here):
    apply(run, clique("ldr"), clique("w"), group("g", "ldr", "w", replicas=2), replicas=2)
    rolled_out(run)
    restart, before = ("rollout", "restart", "app", "--group=g"), here.pod_uids()
    assert "name the set replica too" in run(*restart, "--replica=1", code=1).err
    assert "has no replica 2" in run(*restart, "--replica=2", "--set-replica=1", code=1).err
    assert "name its group" in run("rollout", "restart", "app", "--replica=1", code=1).err
    run(*restart, "--replica=0", "--set-replica=1")
    eventually(lambda: here.pod_uids() != before)
    rolled_out(run)
    here.ready(*before)
    assert {host for host, _ in before.items() - here.pod_uids().items()} == {
        "app-1-g-0-ldr-0",
        "app-1-g-0-w-0",
    }
    assert len(here.all("revision")) == 1
