"""The operator starts on what Grove 0.2 has left."""

import pytest

from harness.coherent import NEW, OLD, coherent_set, gang_of, updated
from harness.grove_0_2 import EPOCH, THEN, Legacy, entry, generation
from harness.waiting import eventually
from harness.workloads import clique, group, image_of, name_of, uid_of

pytestmark = pytest.mark.slow


def model(image):
    return (
        clique("cache", container={"image": "cache"}),
        clique("front", 3, minAvailable=1, container={"image": image}),
        clique("ldr", container={"image": image}),
        clique("w", container={"image": image}),
        group("g", "ldr", "w", replicas=3),
    )


def hostnames(index, front=3, g=3):
    return [
        f"app-{index}-cache-0",
        *(f"app-{index}-front-{k}" for k in range(front)),
        *(f"app-{index}-g-{j}-{member}-0" for j in range(g) for member in ("ldr", "w")),
    ]


def as_created(epoch):
    return (
        entry(epoch, "Anchor", 1, g=(0,), cache=1, front=3),
        entry(epoch + 1, "Tail", 1, g=(1, 2), after=epoch),
        entry(epoch + 2, "ScaleOut", 1, after=epoch),
    )


def identities(objects):
    return {name_of(found): uid_of(found) for found in objects}


def check_budget(moments, *indices):
    for moment in moments:
        short = set()
        for index in indices:
            serving = {pod["spec"]["hostname"] for pod in moment.serving()}
            missing = set(hostnames(index)) - serving
            assert sum("front" in hostname for hostname in missing) <= 1, missing
            assert len({hostname.split("-")[3] for hostname in missing if "-g-" in hostname}) <= 1, missing
            short |= {index} if missing else set()
        assert len(short) <= 1


def test_a_set_at_rest_is_adopted_as_it_is_and_can_then_be_scaled_repaired_and_updated(user, cluster):
    cluster.stop("operator")
    legacy = Legacy(user, coherent_set(*model(OLD), replicas=2), version=1)
    legacy.replica(0, *as_created(0), owners_version="grove.io/v1alpha1")
    legacy.replica(
        2,
        entry(10, "Anchor", 1, cache=1),
        entry(20, "Anchor", 1, g=(1,), front=2),
        entry(21, "Tail", 1, g=(0,), after=20),
        entry(30, "Anchor", 1, g=(2,), front=1),
        entry(31, "ScaleOut", 1, after=30),
    )
    legacy.report()
    before = user.ready(*hostnames(0), *hostnames(2))
    with user.recording("pg", "pgm") as moments:
        cluster.start("operator")
        user.settled()
        eventually(lambda: {gang["status"]["phase"] for gang in user.all("pg")} == {"Running"})
    status = user.status("pcs", "app")
    assert status["currentGenerationHash"] == generation(1)
    assert "lastErrors" not in status
    assert "TemplateUnverified" not in [each["type"] for each in status["conditions"]]
    for moment in moments:
        assert moment.status("pcs", "app")["updatedReplicas"] == 2
        assert identities(moment.serving()) == identities(before.values())
        for kind in ("pg", "pgm", "pclq", "pcsg"):
            assert identities(moment.all(kind)) == identities(moments[0].all(kind))
        assert all(gang_of(pod) == gang_of(before[pod["spec"]["hostname"]]) for pod in moment.pods())
        assert all(m["spec"] == moments[0].get("pgm", name_of(m))["spec"] for m in moment.all("pgm"))

    for hostname in "app-2-front-0", "app-2-g-0-w-0", "app-0-g-0-ldr-0":
        lost = before.pop(hostname)
        user.delete("pod", name_of(lost))
        assert gang_of(user.replacement(lost)) == gang_of(lost)

    user.scale("pclq", "app-2-front", 4)
    user.scale("pcsg", "app-2-g", 4)
    user.scale("pcs", "app", 3)
    grown = user.ready(*hostnames(0), *hostnames(1), *hostnames(2, front=4, g=4))
    assert gang_of(grown["app-2-front-3"]) == f"app-2-{EPOCH + 30}"
    assert gang_of(grown["app-2-g-3-w-0"]) == f"app-2-{EPOCH + 31}-g-3"
    assert gang_of(grown["app-1-front-0"]) == "app-1"
    assert identities(grown.values()).items() >= identities(before.values()).items()
    user.scale("pclq", "app-2-front", 3)
    user.scale("pcsg", "app-2-g", 2)
    eventually(lambda: (len(user.pods("app-2-front")), "app-2-g-2-w-0" in user.pods()) == (3, False))
    eventually(lambda: user.names("pg") == set(map(gang_of, user.pods().values())))

    # Only now, or a slow replacement above would count as a breach.
    user.patch("pcs", "app", {"spec": {"template": {"terminationDelay": "1s"}}})
    user.crash(grown["app-2-cache-0"], recovers=False)
    assert gang_of(user.replacement(grown["app-2-cache-0"])) == "app-2"
    user.ready(*hostnames(0), *hostnames(1), *hostnames(2, g=2))
    eventually(lambda: user.names("pgm") == {"app-0"})
    eventually(
        lambda: {name for name in user.names("pg") if name.startswith("app-2")} == {"app-2", "app-2-g-0"}
    )

    user.scale("pcs", "app", 1)
    user.ready(*hostnames(0))
    with user.recording() as moments:
        user.edit(*model(NEW))
        updated(user)
    check_budget(moments, 0)
    after = user.ready(*hostnames(0))
    assert uid_of(after.pop("app-0-cache-0")) == uid_of(before["app-0-cache-0"])
    assert set(map(image_of, after.values())) == {NEW}


def test_a_coherent_update_goes_on_from_where_it_was(user, cluster):
    cluster.stop("operator")
    legacy = Legacy(user, coherent_set(*model(NEW), replicas=2), version=2)
    legacy.replica(
        0,
        entry(0, "Anchor", 1, cache=1, front=2),
        entry(1, "Tail", 1, g=(1, 2), after=0),
        entry(20, "Anchor", 2, g=(0,), front=1),
        entry(21, "ScaleOut", 2, after=20),
    )
    legacy.replica(2, *as_created(10))
    turn = {"replicaIndex": 0, "updateStartedAt": THEN, "inFlightEpochs": [str(EPOCH + 20)]}
    progress = {
        "updateStartedAt": THEN,
        "inScopeStandalonePodCliques": ["front"],
        "inScopePodCliqueScalingGroups": ["g"],
        "currentlyUpdating": [turn],
    }
    legacy.report(updatedReplicas=0, updateProgress=progress)
    before = user.ready(*hostnames(0), *hostnames(2))
    done = {hostname: pod for hostname, pod in before.items() if image_of(pod) != OLD}
    with user.recording() as moments:
        cluster.start("operator")
        eventually(lambda: user.status("pcs", "app")["updateProgress"].get("updateEndedAt", ""), timeout=90)
        user.settled()
    check_budget(moments, 0, 2)
    after = user.ready(*hostnames(0), *hostnames(2))
    assert set(map(image_of, after.values())) == {NEW, "cache"}
    for hostname, pod in done.items():
        assert (uid_of(after[hostname]), gang_of(after[hostname])) == (uid_of(pod), gang_of(pod))
    assert len({uid_of(pod) for moment in moments for pod in moment.pods()}) == 2 * len(before) - len(done)
    for index in 0, 2:
        fronts = set(map(gang_of, user.pods(f"app-{index}-front").values()))
        assert fronts == {gang_of(after[f"app-{index}-g-{j}-w-0"]) for j in range(3)}
        assert len(fronts) == 3
