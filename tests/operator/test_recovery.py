"""Gang termination takes what has run and stays broken, once, and nothing else."""

from datetime import datetime

from harness.disruptions import ranks
from harness.waiting import eventually
from harness.workloads import GATE, clique, condition, gates, group, name_of, pod_clique_set, uid_of

BREACHED = "MinAvailableBreached"
NOWHERE = {"nodeSelector": {"example.com/absent": "true"}}


def outlast_the_delay(user):
    """Returns once another set, which breaks only now, has been terminated after a longer delay than 1 s."""
    user.run(clique("a"), name="canary", terminationDelay="2s")
    pod = user.pods()["canary-0-a-0"]
    user.crash(pod, recovers=False)
    user.replacement(pod)


def clique_uids(moments, name):
    return {uid_of(found) for moment in moments if (found := moment.get("pclq", name))}


def test_what_was_scaled_from_two_to_five_is_back_at_five_after_gang_termination(user):
    user.run(
        clique("a", 2), clique("w", 2), group("g", "w", replicas=2), clique("front"), terminationDelay="1s"
    )
    for kind, name in ("pclq", "app-0-a"), ("pcsg", "app-0-g"), ("pclq", "app-0-g-1-w"):
        user.scale(kind, name, 5)
    hostnames = [
        "app-0-front-0",
        *(f"app-0-a-{n}" for n in range(5)),
        *(f"app-0-g-{j}-w-{n}" for j in range(5) for n in range(5 if j == 1 else 2)),
    ]
    before = user.ready(*hostnames)
    with user.recording() as moments:
        user.crash(before["app-0-front-0"], recovers=False)
        for pod in before.values():
            user.replacement(pod)
        user.ready(*hostnames)
    for moment in moments:
        for kind, name in ("pclq", "app-0-a"), ("pcsg", "app-0-g"), ("pclq", "app-0-g-1-w"):
            assert not (found := moment.get(kind, name)) or found["spec"]["replicas"] == 5
    assert {len(clique_uids(moments, name)) for name in user.names("pclq")} == {2}
    eventually(lambda: not condition(user.get("pcsg", "app-0-g"), "GangTerminationInProgress"))


def test_a_broken_group_replica_is_recreated_alone_while_the_others_make_up_the_minimum(user):
    user.run(
        clique("front"), clique("ldr"), clique("w"), group("g", "ldr", "w", replicas=2), terminationDelay="1s"
    )
    before = user.ready("app-0-front-0", *ranks(0, 1))
    with user.watching() as watch:
        user.crash(before["app-0-g-0-w-0"], recovers=False)
        user.replacement(before["app-0-g-0-w-0"])
        user.replacement(before["app-0-g-0-ldr-0"])
    assert {pod["spec"]["hostname"] for _, pod in watch.events} == {"app-0-g-0-w-0", "app-0-g-0-ldr-0"}


def test_workers_that_are_scaled_away_or_were_never_scheduled_cost_the_frontend_no_pod(user):
    workers = (clique("a", 2), clique("b", 2), clique("v"), group("g", "v"), clique("w"), group("h", "w"))
    user.run(clique("front", 2), *workers, terminationDelay="1s")
    homeless = (clique("front"), clique("a", pod=NOWHERE), clique("w", pod=NOWHERE), group("g", "w"))
    user.create("pcs", pod_clique_set(*homeless, name="pending", terminationDelay="1s"))
    user.condition("pclq", "pending-0-a", BREACHED, "True")
    user.condition("pcsg", "pending-0-g", BREACHED, "True")
    with user.recording() as moments:
        for kind, name in ("pclq", "app-0-a"), ("pcsg", "app-0-g"), ("pclq", "app-0-h-0-w"):
            user.scale(kind, name, 0)
        user.scale("pclq", "app-0-b", 1)
        user.condition("pclq", "app-0-b", BREACHED, "True", "scaled below minAvailable")
        outlast_the_delay(user)
    for prefix, count in ("app-0-front", 2), ("pending", 3):
        (kept,) = {
            frozenset(map(uid_of, moment.pods(prefix))) for moment in moments if moment.pods(prefix)
        } or [()]
        assert len(kept) == count
    assert all(len(moment.serving("app-0-front")) == 2 for moment in moments)
    counting = {
        name
        for m in moments
        for (_, name), found in m.objects.items()
        if "failingSince" in found.get("status", {})
    }
    assert counting == {"canary-0-a"}


def test_waking_a_member_that_was_recreated_while_idle_is_no_failure(user):
    def entries(image):
        return (
            clique("front"),
            clique("ldr", container={"image": image}),
            clique("w", pod=NOWHERE),
            group("g", "ldr", "w"),
        )

    user.create("pcs", pod_clique_set(*entries("server:1"), terminationDelay="1s"))
    eventually(lambda: user.scale("pclq", "app-0-g-0-w", 0))
    user.settled()
    user.edit(*entries("server:2"))
    user.settled()
    assert "establishedAt" in user.status("pcsg", "app-0-g")

    with user.recording() as moments:
        user.scale("pclq", "app-0-g-0-w", 1)
        user.condition("pcsg", "app-0-g", BREACHED, "True")
    assert not any("terminationDueAt" in moment.status("pcsg", "app-0-g") for moment in moments)


def test_the_countdown_is_shown_survives_a_kill_and_takes_a_replica_once(user, cluster):
    # Nobody lifts this gate for the replacements, so the breach outlives the termination.
    gated = {"schedulingGates": [{"name": "example.com/hold"}]}
    user.create(
        "pcs",
        pod_clique_set(
            clique("a", pod=gated), clique("w", pod=gated), group("g", "w"), terminationDelay="3s"
        ),
    )
    eventually(lambda: [gates(pod) for pod in user.pods().values()] == [["example.com/hold"]] * 2)
    for pod in user.pods().values():
        user.patch("pod", name_of(pod), {"spec": {"schedulingGates": None}})
    user.settled()
    first = set(user.pod_uids().values())
    with user.recording() as moments:
        user.crash(user.pods()["app-0-a-0"], recovers=False)
        breach = user.condition("pclq", "app-0-a", BREACHED, "True", "gang termination is due at")
        cluster.stop("operator")
        cluster.start("operator")
        eventually(lambda: first.isdisjoint(user.pod_uids().values()))
        user.condition("pcsg", "app-0-g", "GangTerminationInProgress", "True", "app-0-a")
        user.condition("pclq", "app-0-a", BREACHED, "True", "example.com/hold")
        user.condition("pclq", "app-0-g-0-w", BREACHED, "True", "example.com/hold")

    statuses = [
        moment.status(*key) for moment in moments for key in (("pclq", "app-0-a"), ("pcsg", "app-0-g"))
    ]
    ((since, due),) = {(s["failingSince"], s["terminationDueAt"]) for s in statuses if "failingSince" in s}
    assert due in breach["message"]
    assert (datetime.fromisoformat(due) - datetime.fromisoformat(since)).total_seconds() == 3
    assert user.get("pclq", "app-0-a")["metadata"]["creationTimestamp"] >= due
    assert not {"establishedAt", "failingSince"} & user.status("pclq", "app-0-a").keys()
    assert len(clique_uids(moments, "app-0-a")) == len(clique_uids(moments, "app-0-g-0-w")) == 2


def test_recovering_ends_the_countdown(user):
    user.run(clique("a"), terminationDelay="1h")
    pod = user.pods()["app-0-a-0"]
    user.crash(pod, recovers=False)
    user.condition("pclq", "app-0-a", BREACHED, "True", "gang termination is due at")
    user.set_ready(pod, True)
    user.condition("pclq", "app-0-a", BREACHED, "False")
    assert not {"failingSince", "terminationDueAt"} & user.status("pclq", "app-0-a").keys()


def test_new_ranks_stay_gated_until_every_old_rank_is_gone_or_past_its_grace_period(user):
    def entries(image):
        patient = {"terminationGracePeriodSeconds": 600}
        return clique("ldr", container={"image": image}), clique("w", pod=patient), group("g", "ldr", "w")

    user.run(*entries("server:1"))
    leader, worker = (user.pods()[f"app-0-g-0-{name}-0"] for name in ("ldr", "w"))
    user.patch("pod", name_of(worker), {"metadata": {"finalizers": ["example.com/hold"]}})
    with user.recording() as moments:
        with user.slow_shutdowns():
            user.edit(*entries("server:2"))
            eventually(lambda: list(map(gates, user.pods().values())) == [[GATE], [GATE]])
            user.delete("pod", name_of(leader), gracePeriodSeconds=0)
            user.condition("pclq", "app-0-g-0-ldr", "PodCliqueScheduled", "False", name_of(worker))
        # Its kubelet reports that the worker has ended, and only the finalizer keeps the object.
        user.settled()
    user.patch("pod", name_of(worker), {"metadata": {"finalizers": None}})

    old = {uid_of(leader), uid_of(worker)}
    for moment in moments:
        pods = moment.all("pod")
        running = [pod for pod in pods if uid_of(pod) in old and pod["status"]["phase"] == "Running"]
        if any(pod["metadata"].get("deletionGracePeriodSeconds") != 0 for pod in running):
            assert all(GATE in gates(pod) for pod in pods if uid_of(pod) not in old)
    assert len(moments[-1].serving()) == 2
    assert moments[-1].get("pod", name_of(worker))
