"""Coherent updates, judged at every event."""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

from harness.coherent import (
    ANCHOR,
    NEW,
    OLD,
    anchors,
    check_budget,
    check_proportion,
    coherent_set,
    component_of,
    gang_of,
    hostnames,
    model,
    tally,
    updated,
)
from harness.waiting import eventually
from harness.workloads import Watch, clique, condition, image_of, is_ready, name_of, uid_of

BROKEN = "never-ready"
EARLIER = {"decode": "prefill", "front": "decode"}
SMALL = {"front": 2, "prefill": 2, "decode": 2}


def start(user, sizes):
    user.create("pcs", coherent_set(*model(sizes=sizes)))
    user.settled()
    return user.ready(*hostnames(sizes))


def stall(user):
    """Begin an update of a `SMALL` set whose pods turn Ready only when told to. Returns the first step's."""
    user.edit(*model(BROKEN, SMALL))
    return running(user, 3)


def running(user, count):
    def found():
        pods = [p for p in user.pods().values() if image_of(p) == BROKEN and not is_ready(p)]
        assert [pod["status"]["phase"] for pod in pods] == ["Running"] * count
        return pods

    return eventually(found)


def let_the_operator_act(user):
    user.run(clique("a"), name="later")
    user.delete("pcs", "later")
    eventually(lambda: "later-0-a-0" not in user.pods())


def test_four_prefill_and_eight_decode_update_in_proportion_and_in_order_despite_kills(user, cluster):
    user.create("pcs", coherent_set(*model(), cliqueStartupType="CliqueStartupTypeInOrder"))
    user.settled()
    cache = user.ready(*hostnames())["app-0-cache-0"]
    with user.recording("pgm") as moments, closing(Watch(user, "pgm")) as maps, user.watching() as pods:
        user.edit(*model(NEW))
        # First when a step is only on record, then when a later anchor has some of its pods.
        for watch, is_due in (maps, maps.added), (pods, lambda: len(pods.added()) >= 5):
            watch.until(is_due)
            cluster.stop("operator")
            assert tally(user.pods().values(), OLD)["decode"]
            cluster.start("operator")
        status = updated(user)["status"]
    check_budget(moments)
    check_proportion(moments)
    after = user.ready(*hostnames())
    assert uid_of(after.pop("app-0-cache-0")) == uid_of(cache)
    assert set(map(image_of, after.values())) == {NEW}
    assert len(pods.added()) == 16

    opened = anchors(user)
    assert [tally(p for p in after.values() if gang_of(p) == gang) for gang in opened] == [ANCHOR] * 4
    eventually(lambda: user.names("pg") == {"app-0", *map(gang_of, after.values())})
    assert list(user.pod_groups("app-0")) == ["app-0-cache"]
    entries = user.get("pgm", "app-0")["spec"]["entries"]
    assert [f"app-0-{e['epoch']}" for e in entries if e["role"] == "Anchor"] == ["app-0-0", *opened]

    for moment in moments:
        for pod in moment.pods():
            earlier = EARLIER.get(component_of(pod))
            if earlier and gang_of(pod) in opened and pod["status"]["phase"] == "Running":
                assert tally(p for p in moment.serving() if gang_of(p) == gang_of(pod))[earlier]
    for gang in opened:
        own = {component_of(pod): pod for pod in after.values() if gang_of(pod) == gang}
        for later, earlier in EARLIER.items():
            [waiter] = own[later]["spec"]["initContainers"]
            awaited = own[earlier]["metadata"]["labels"]["grove.io/podclique"]
            assert waiter["args"] == [f"--podcliques={awaited}:1"]

    assert status["updatedReplicas"] == 1
    assert "updateEndedAt" in status["updateProgress"]
    assert not [key for key in status["updateProgress"] if key.startswith("inScope")]
    assert "lastErrors" not in status


def test_a_step_that_never_turns_ready_stops_the_loss_and_says_so_until_it_is_undone(user, cluster):
    before = start(user, SMALL)
    with user.recording() as moments:
        broken = stall(user)
        message = user.condition("pcs", "app", "UpdateInProgress", "True", "Step 1 of 2 waits for")["message"]
        assert all(name in message for name in SMALL)
        progress = user.status("pcs", "app")["updateProgress"]
        assert progress["inScopeStandalonePodCliques"] == ["front"]
        assert progress["inScopePodCliqueScalingGroups"] == ["decode", "prefill"]
        [turn] = progress["currentlyUpdating"]
        assert {f"app-0-{epoch}" for epoch in turn["inFlightEpochs"]} == set(map(gang_of, broken))
        let_the_operator_act(user)
        where = ["-n", user.namespace, f"--kubeconfig={cluster.kubeconfig}"]
        subprocess.run(
            [Path(sys.executable).with_name("grove"), "rollout", "undo", "app", *where], check=True
        )
        updated(user)
    check_budget(moments, SMALL)
    after = user.ready(*hostnames(SMALL))
    assert set(map(image_of, after.values())) == {OLD}
    replaced = {hostname for hostname, pod in after.items() if uid_of(pod) != uid_of(before[hostname])}
    assert replaced == {pod["spec"]["hostname"] for pod in broken}


def test_a_pause_holds_the_next_step_and_scaling_goes_on_meanwhile(user):
    start(user, SMALL)
    first = stall(user)
    user.strategy(paused=True)
    eventually(lambda: condition(user.get("pcs", "app"), "UpdateInProgress")["reason"] == "Paused")
    for pod in first:
        user.set_ready(pod, True)
    held = user.ready(*hostnames(SMALL))
    user.scale("pcsg", "app-0-decode", 3)
    user.scale("pclq", "app-0-front", 3)
    grown = user.ready(*hostnames(SMALL | {"decode": 3, "front": 3}))
    assert tally(grown.values(), BROKEN) == ANCHOR
    let_the_operator_act(user)
    assert user.pod_uids().items() >= {hostname: uid_of(pod) for hostname, pod in held.items()}.items()

    user.strategy(paused=False)
    second = running(user, 3)
    assert tally(second) == ANCHOR
    assert set(map(gang_of, second)) == set(anchors(user)[1:])

    # In the middle of a step, and together with a second edit.
    user.scale("pcsg", "app-0-decode", 1)
    user.scale("pcsg", "app-0-prefill", 3)
    user.edit(*model(NEW, SMALL))
    updated(user)
    after = user.ready(*hostnames({"front": 3, "prefill": 3, "decode": 1}))
    assert tally(after.values(), OLD) == {"cache": 1}
    eventually(lambda: user.names("pg") == set(map(gang_of, after.values())))


def test_a_set_that_is_never_updated_has_no_map(user):
    with closing(Watch(user, "pgm")) as maps:
        pod = start(user, SMALL)["app-0-decode-1-d-0"]
        user.scale("pcsg", "app-0-prefill", 3)
        user.delete("pod", name_of(pod))
        user.replacement(pod)
        user.ready(*hostnames(SMALL | {"prefill": 3}))
        maps.catch_up()
    assert not maps.events
    assert user.names("pg") == {"app-0", "app-0-prefill-0", "app-0-prefill-1", "app-0-decode-0"}
