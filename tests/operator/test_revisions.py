"""Only a real change of the template makes a new revision, and history is bounded."""

from harness.waiting import eventually
from harness.workloads import clique, group, name_of, uid_of


def hashes(user):
    cliques = {name_of(c): c["metadata"]["labels"]["grove.io/pod-template-hash"] for c in user.all("pclq")}
    return cliques | {"app": user.status("pcs", "app")["currentGenerationHash"]}


def numbers(user):
    return sorted(revision["revision"] for revision in user.all("revision"))


def test_a_respelt_and_reordered_template_is_the_same_revision(user):
    terse = {"resources": {"requests": {"cpu": "0.5", "memory": "1Gi"}}}
    wordy = {
        "resources": {"requests": {"memory": "1024Mi", "cpu": "500m"}, "limits": {}},
        "env": [],
        "tty": False,
    }
    user.run(clique("a", container=terse), clique("w"), group("g", "w"))
    before = (hashes(user), user.pod_uids(), user.names("revision"))
    edited = user.edit(
        clique("w", container={"resources": {}}, pod={"securityContext": {}}),
        clique("a", container=wordy),
        group("g", "w"),
    )
    assert edited["metadata"]["generation"] == 2
    assert user.settled()["status"]["updatedReplicas"] == 1
    assert (hashes(user), user.pod_uids(), user.names("revision")) == before


def test_a_change_moves_only_its_cliques_hash_and_undoing_it_reuses_the_revision(user):
    user.run(clique("a"), clique("b"))
    first, (revision,) = hashes(user), user.all("revision")
    user.edit(clique("a", annotations={"restarted-at": "noon"}), clique("b"))
    user.settled()
    assert {name for name, value in hashes(user).items() if value != first[name]} == {"app", "app-0-a"}
    assert numbers(user) == [1, 2]

    user.edit(clique("a"), clique("b"))
    user.settled()
    assert hashes(user) == first
    assert numbers(user) == [2, 3]
    assert uid_of(user.get("revision", name_of(revision))) == uid_of(revision)


def test_a_lost_or_damaged_revision_is_rebuilt_and_restarts_nothing(user):
    user.run(clique("a"), clique("w"), group("g", "w"))
    before, (revision,) = (hashes(user), user.pod_uids()), user.all("revision")

    def is_rebuilt():
        found = user.get("revision", name_of(revision))
        assert found["data"] == revision["data"]
        assert found["metadata"].get("annotations") == revision["metadata"]["annotations"]

    user.delete("revision", name_of(revision))
    eventually(is_rebuilt)
    user.patch("revision", name_of(revision), {"metadata": {"annotations": None}})
    eventually(is_rebuilt)
    assert (hashes(user), user.pod_uids()) == before


def test_old_revisions_are_pruned_unless_a_pod_still_runs_them(user):
    user.run(clique("a"))
    user.patch("pcs", "app", {"spec": {"updateStrategy": {"type": "OnDelete"}}})
    for version in range(2, 15):
        user.edit(clique("a", container={"image": f"server:{version}"}))
        eventually(lambda version=version: numbers(user)[-1] == version)
    eventually(lambda: numbers(user) == [1, *range(4, 15)])

    user.settled()
    old = user.pods()["app-0-a-0"]
    user.delete("pod", name_of(old))
    assert user.replacement(old)["spec"]["containers"][0]["image"] == "server:14"
    eventually(lambda: numbers(user) == list(range(4, 15)))
