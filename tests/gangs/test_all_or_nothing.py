"""A gang takes all the room that its minimum needs, or none."""

from harness.gangs import RESERVED_NODE, holds_nothing, of, released, workers
from harness.waiting import eventually
from harness.workloads import group, image_of, is_ready


def test_four_gpus_on_three_bind_nothing_until_a_fourth_appears(user, site):
    *_, last = site.nodes(2, 1, 0)
    with user.watching(holds_nothing("app")):
        user.submit("app", workers(1, "leader"), workers(3))
        message = user.waits("app-0", saying="needs 4 nvidia.com/gpu")
    assert "3 free" in message

    with user.watching(site.never_overbooked):
        site.resize(last, 1)
        pods = user.runs("app", 4)
    for pod in pods:
        assert pod["metadata"]["annotations"][RESERVED_NODE] == pod["spec"]["nodeName"]
        assert "affinity" not in pod["spec"]
    eventually(lambda: user.status("pg", "app-0")["placement"]["phase"] == "Bound")
    user.condition("pg", "app-0", "Scheduled", "True")


def test_of_two_gangs_that_each_need_most_of_the_cluster_one_runs_and_the_other_holds_nothing(user, site):
    def only_one_holds_room(pods):
        assert not (released(of("a", pods)) and released(of("b", pods)))

    site.nodes(2, 2, 2, 2, 2)
    with user.watching(only_one_holds_room, site.never_overbooked):
        for name in "ab":
            user.submit(name, workers(6))
        [winner] = eventually(lambda: [name for name in "ab" if released(user.members(name))])
        [loser] = {"a", "b"} - {winner}
        user.runs(winner, 6)
        user.waits(f"{loser}-0", saying="4 free")
    user.remove(winner)
    user.runs(loser, 6)


def test_pods_beyond_the_minimum_are_released_as_they_fit(user, site):
    [node] = site.nodes(3)
    with user.watching(site.never_overbooked):
        user.submit("app", workers(5, minAvailable=2))
        for gpus in (3, 4):
            site.resize(node, gpus)
            user.runs("app", gpus)
            user.condition("pg", "app-0", "Scheduled", "True", "the next pod needs 1 nvidia.com/gpu")
            assert len(released(user.members("app"))) == gpus
        site.resize(node, 5)
        user.runs("app", 5)


def test_a_group_rolls_out_with_no_gpu_to_spare(user, site):
    def entries(image):
        cliques = [workers(1, "leader"), workers(2)]
        for each in cliques:
            each["spec"]["podSpec"]["containers"][0]["image"] = image
        return *cliques, group("g", "leader", "w", replicas=2, minAvailable=1)

    def one_replica_serves(pods):
        assert any(sum(map(is_ready, of(f"app-0-g-{index}", pods))) == 3 for index in (0, 1))

    site.nodes(3, 3)
    user.run(*entries("server:1"))
    user.runs("app", 6)
    with user.watching(site.never_overbooked, one_replica_serves):
        user.edit(*entries("server:2"))
        eventually(lambda: [image_of(pod) for pod in user.runs("app", 6)] == ["server:2"] * 6)
    eventually(lambda: user.status("pcs", "app").get("updateProgress", {}).get("updateEndedAt", False))
    assert not user.events("PlacementRetried")
